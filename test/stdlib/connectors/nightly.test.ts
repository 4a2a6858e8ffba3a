import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { jsonRows } from "../../support/queries.js";
import { enterScratch, tableOf } from "./files/support.js";

const EXAMPLE = join(import.meta.dirname, "../../../examples/nightly");

const run = (name: string) => tableOf(readFileSync(join(EXAMPLE, name), "utf8"));
const linesOf = async (program: string) =>
  jsonRows(await tableOf(program)).map((row) => row.join().replaceAll('"', ""));

test("the nightly example writes a database, a folder and a workbook, and the same rows when it runs again", async () => {
  enterScratch();
  await run("seed.tdq");
  for (let night = 0; night < 2; night++) {
    await run("nightly.tdq");
    assert.equal(await linesOf('from "nightly-data/sales" | sort(sale) | select(sale, day, units)'), [
      "1,2024-03-01,2",
      "2,2024-03-01,4",
      "3,2024-03-01,1",
      "4,2024-03-02,3",
    ]);
    assert.equal(await linesOf('from sqlite("nightly-data/shop.db", table: "daily") | sort(day, department)'), [
      "2024-03-01,garden,4,72.00",
      "2024-03-01,kitchen,3,104.30",
      "2024-03-02,kitchen,3,73.50",
    ]);
    const results = 'from excel("nightly-data/plan.xlsx", sheet: "Results") | select(daily_target, on_target)';
    assert.equal(await linesOf(results), ["50,true", "100,true", "100,false"]);
  }
});

test.run();
