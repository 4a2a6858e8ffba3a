import { test } from "uvu";
import * as assert from "uvu/assert";
import { heapBytes, Region } from "../../../runtime/kernels/heap.js";
import { JoinTable, tableBytes } from "../../../runtime/operators/join/table.js";
import { BATCH_BYTES, rowsForWidth, withinBytes } from "../../../runtime/vector/batch-bytes.js";
import { BatchBuilder, columnFromValues } from "../../../runtime/vector/builder/index.js";
import { valueAt } from "../../../runtime/vector/cells.js";
import { BATCH_ROWS, listColumn, type TextColumn, textColumn } from "../../../runtime/vector/column.js";
import { ColumnGatherer } from "../../../runtime/vector/gather.js";
import { INT, listOf, recordOf, STRING } from "../../../runtime/vector/types.js";
import { rowsOf } from "../../support/queries.js";

const LARGE = "x".repeat(BATCH_BYTES / 4);
/** Rows 10 to 19 are the second value, and all others the first. */
const PICKS = Int32Array.from({ length: 100 }, (_, row) => Number(row >= 10 && row < 20));
const lengthsOf = (column) => withinBytes({ length: column.length, columns: [column] }).map(({ length }) => length);
const picked = (column) => new ColumnGatherer().gather(column, PICKS, PICKS.length);

test("a batch that repeats a large cell is halved until its parts fit, whatever holds the cell", () => {
  const text = columnFromValues(STRING, ["", LARGE]) as TextColumn;
  for (const column of [
    text,
    textColumn(2, null, text.bytes, text.starts, text.ends, null, true),
    columnFromValues(listOf(STRING), [null, [LARGE]]),
    columnFromValues(listOf(INT), [[], Array(BATCH_BYTES / 32).fill(1)]),
    columnFromValues(recordOf([{ name: "s", type: STRING }]), [[""], [LARGE]]),
  ]) {
    assert.equal(lengthsOf(picked(column)), [12, 3, 3, 7, 25, 50]);
  }
});

test("a large cell that no row has cuts nothing, and one beyond the bound is a batch by itself", () => {
  const column = columnFromValues(STRING, ["a", "b", LARGE.repeat(5), "c"]);
  assert.equal(lengthsOf(picked(column)), [100]);
  const parts = withinBytes({ length: 4, columns: [column] });
  assert.equal(
    parts.map(({ length, columns }) => [length, (valueAt(STRING, columns[0], 0) as string)[0]]),
    [
      [2, "a"],
      [1, "x"],
      [1, "c"],
    ],
  );
});

test("lists that overlap are cut by their bytes, with one look at each item", () => {
  const text = columnFromValues(STRING, Array(2000).fill("x".repeat(BATCH_BYTES / 2 ** 16))) as TextColumn;
  let looks = 0;
  const items = Object.defineProperty({ ...text }, "codes", { get: () => void looks++ });
  const starts = Int32Array.from({ length: 160 }, (_, row) => row);
  assert.equal(
    lengthsOf(
      listColumn(
        160,
        null,
        starts,
        starts.map((start) => start + 1024),
        items,
      ),
    ),
    [40, 40, 40, 40],
  );
  assert.is(looks, 2000);
});

test("a wide batch has fewer rows", () => {
  assert.equal(
    [0, 1, 16, 2048, 1e6].map((columns) => rowsForWidth(columns)),
    [BATCH_ROWS, BATCH_ROWS, BATCH_ROWS, 256, 64],
  );
});

test("cells that grow and shrink along a table all arrive, in order", async () => {
  const program = `from range(3000) | derive(s = repeat("ab", if(i % 1000 < 30, 150000, i % 7)))
    | derive(before = over(lag(s))) | select(n = length(s), m = length(before))`;
  const sizes = Array.from({ length: 3000 }, (_, i) => 2 * (i % 1000 < 30 ? 150000 : i % 7));
  assert.equal(
    await rowsOf(program),
    sizes.map((size, i) => [size, sizes[i - 1] ?? null]),
  );
});

/** A program's rows, and the most that the kernels' memory held more than before, each time that it was asked for an array. */
async function rowsAndPeak(program: string): Promise<[unknown[][], number]> {
  const { array } = Region.prototype;
  const before = heapBytes();
  let peak = 0;
  Region.prototype.array = function (this: Region, ...args: Parameters<typeof array>) {
    const made = array.apply(this, args);
    peak = Math.max(peak, heapBytes() - before);
    return made;
  } as typeof array;
  try {
    return [await rowsOf(program, { taskBytes: 2e6 }), peak];
  } finally {
    Region.prototype.array = array;
  }
}

test("an operator holds far less than its rows take, wherever the large cells or the many columns come from", async () => {
  const grown = 'repeat("a", if(i < 2700, 1, 100000))';
  const wide = Array.from({ length: 400 }, (_, c) => `c${c}`);
  const sumOfAll = `agg(n = count(), total = sum(${wide.join(" + ")}))`;
  const cases: [string, unknown[]][] = [
    [`from range(3000) | agg(n = sum(length(upper(${grown}))))`, [2700 + 300 * 100_000]],
    [`from range(3000) | filter(i % 2 == 0 and contains(${grown}, "aa")) | agg(n = count(), i = min(i))`, [150, 2700]],
    [
      `let wide = from range(2) | select(k = i, ${wide.map((name) => `${name} = i * 1`).join(", ")})
      from range(10000) | select(k = i % 2) | join(wide, on: k) | ${sumOfAll}`,
      [10_000, 400 * 5000],
    ],
    [
      `from range(300) | select(i, s = pad_end(string(i), 100000)) | select(i, s = over(lag(s, 2)))
      | agg(n = count(where: trim(s) == string(i - 2)))`,
      [298],
    ],
  ];
  for (const [program, row] of cases) {
    const [rows, peak] = await rowsAndPeak(program);
    assert.equal(rows, [row]);
    assert.ok(peak < 16e6, `${peak} bytes for ${program.slice(0, 100)}`);
  }
});

test("a dictionary's entries keep their own results when a slice is tried again", async () => {
  const program = `let names = from range(40) | select(k = i, name = string(i))
    from range(400) | select(i, k = if(i < 300, 0, i % 40)) | join(names, on: k)
    | select(k, s = repeat(name, if(name == "0", 1, 50000)))
    | agg(n = count(where: s == repeat(string(k), if(k == 0, 1, 50000))))`;
  assert.equal(await rowsOf(program, { taskBytes: 1e6 }), [[400]]);
});

test("a sort by large keys thins its samples, and is still right", async () => {
  const program = `from range(300, partitions: 6) | select(k = i * 7 % 300) | derive(s = pad_end(pad_start(string(k), 3, "0"), 60000))
    | sort(s) | select(k)`;
  assert.equal(
    await rowsOf(program, { taskBytes: 1e6, partitionSize: 1000 }),
    Array.from({ length: 300 }, (_, k) => [k]),
  );
});

test("a join's table takes no more than is reserved for it, however long its keys", () => {
  const region = new Region();
  const rows = new BatchBuilder([STRING], region);
  for (let i = 0; i < 5000; i++) rows.appendValues(["k".repeat(900) + i]);
  const before = heapBytes();
  new JoinTable(rows.view(), { types: [STRING], keys: [0] }, region, 20e6);
  const taken = heapBytes() - before + 2 * rows.byteLength;
  assert.ok(taken <= tableBytes(rows.byteLength, rows.length, [STRING], rows.byteLength), `${taken} bytes`);
  region.release();
});

test.run();
