import { test } from "uvu";
import * as assert from "uvu/assert";
import { runDifferential } from "./runner.js";

test("random pipelines match DuckDB at any partition count, optimized or not", async () => {
  const count = 20;
  const { failure, compared, withRows, selfCompared } = await runDifferential({ count, seed: 2024 });
  assert.is(failure, undefined, failure);
  assert.is(compared + selfCompared, count);
  assert.ok(withRows > count / 2, "most pipelines must give rows, or they show little");
});

test.run();
