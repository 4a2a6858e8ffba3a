import { test } from "uvu";
import * as assert from "uvu/assert";
import { heapBytes, Region } from "../../../runtime/kernels/heap.js";
import { kernels, viewAt } from "../../../runtime/kernels/module.js";
import { addressOf, withScratch } from "../../../runtime/kernels/scratch.js";
import { columnFromValues } from "../../../runtime/vector/builder/index.js";
import { BATCH_ROWS, type TextColumn } from "../../../runtime/vector/column.js";
import { ColumnGatherer } from "../../../runtime/vector/gather.js";
import { addressesOfText } from "../../../runtime/vector/text-addresses.js";
import { STRING } from "../../../runtime/vector/types.js";
import { seeded } from "../../support/seeded.js";

test("arrays keep their content while others are made, grown and freed", () => {
  const random = seeded(1);
  const before = heapBytes();
  const region = new Region();
  const live: { array: Int32Array; mark: number }[] = [];
  for (let mark = 1; mark < 2000; mark++) {
    const [old] = random.below(2) ? live.splice(random.below(live.length), 1) : [];
    if (old) assert.ok(old.array.every((item) => item === old.mark));
    if (old && random.below(2)) region.free(old.array);
    else if (old) {
      const array = region.grown(old.array, old.array.length + 1);
      assert.ok(array.subarray(0, old.array.length).every((item) => item === old.mark));
      live.push({ array: array.fill(mark), mark });
    } else {
      const array = region.zeros(Int32Array, 1 + random.below(300));
      assert.ok(array.every((item) => item === 0));
      live.push({ array: array.fill(mark), mark });
    }
  }
  region.release();
  assert.is(heapBytes(), before);
  assert.throws(() => region.array(Uint8Array, 1), /after its release/);
});

test("a region lasts as long as one that keeps it", () => {
  const before = heapBytes();
  const [table, task] = [new Region(), new Region()];
  const array = table.child().array(Float64Array, 4).fill(7);
  task.keep(table);
  table.release();
  assert.equal([...array], [7, 7, 7, 7]);
  task.release();
  assert.is(heapBytes(), before);
});

test("a copy that is too large for the scratch stack is whole, and is freed", () => {
  const before = heapBytes();
  const large = new Float64Array(1 << 20).fill(3);
  withScratch(() => assert.is(viewAt(Float64Array, addressOf(large, large.length), large.length).at(-1), 3));
  assert.is(heapBytes(), before);
});

test("kernels see the same text whether rows are adjacent, scattered or in their memory", () => {
  const texts = Array.from({ length: 2000 }, (_, i) => `é${i}`.repeat(i % 9));
  const plain = columnFromValues(STRING, texts) as TextColumn;
  const region = new Region();
  const bytes = region.array(Uint8Array, plain.bytes.length);
  bytes.set(plain.bytes);
  for (const source of [plain, { ...plain, bytes }]) {
    for (const rows of [Int32Array.of(700, 701, 702), Int32Array.of(1999, 0, 5, 1999)]) {
      const column = new ColumnGatherer().gather(source, rows, rows.length) as TextColumn;
      const seen = withScratch(() => {
        const text = addressesOfText(column, rows.length);
        const [starts, ends] = [text.starts, text.ends].map((address) => viewAt(Int32Array, address, rows.length));
        return [...starts].map((at, i) => Buffer.from(viewAt(Uint8Array, text.bytes + at, ends[i] - at)).toString());
      });
      assert.equal(
        seen,
        [...rows].map((row) => texts[row]),
      );
    }
  }
  region.release();
});

test("the kernels' own arrays hold a batch", () => {
  assert.is(kernels.vectors.MAX_ROWS, BATCH_ROWS);
});

test.run();
