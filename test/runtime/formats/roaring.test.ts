import { deepStrictEqual, throws } from "node:assert";
import { test } from "uvu";
import { RowSet, RowSetWriter } from "../../../runtime/formats/parquet/roaring.js";
import { Choices } from "../../support/choices.js";

function othersIn(set: RowSet, start: number, length: number) {
  const rows = new Int32Array(length);
  return [...rows.subarray(0, set.listOthers(start, length, rows))].map((row) => start + row);
}

test("lists and bitsets come back, across blocks and buckets", () => {
  const choices = new Choices("roaring");
  const writer = new RowSetWriter();
  for (const [start, oneIn] of [
    [60_000, 2],
    [2 ** 32 - 10_000, 50],
  ]) {
    const window = Array.from({ length: 20_000 }, (_, i) => start + i);
    const members = new Set(window.filter(() => choices.oneIn(oneIn)));
    for (const row of members) writer.add(row);
    const set = new RowSet(writer.finish());
    deepStrictEqual([set.size, set.end], [members.size, Math.max(...members) + 1]);
    const others = window.filter((row) => !members.has(row));
    deepStrictEqual(othersIn(set, start, window.length), others);
  }
});

test("runs are read, and must add up", () => {
  const withCount = (count: string) =>
    Buffer.from(
      `d1d33964 0100000000000000 00000000 3b300000 01 0000${count} 0200 01000200 06000000`.replaceAll(" ", ""),
      "hex",
    );
  deepStrictEqual(othersIn(new RowSet(withCount("0300")), 0, 8), [0, 4, 5, 7]);
  throws(() => new RowSet(withCount("0400")).end, /miscounts/);
  throws(() => new RowSet(withCount("0300").subarray(0, -1)), /ends too soon/);
});

test.run();
