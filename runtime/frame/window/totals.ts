import { BATCH_ROWS, type Batch, type Batches } from "../../column/column.js";
import { BatchGatherer } from "../../column/gather.js";
import { sliceBatch } from "../../column/slice.js";
import { type GroupedSpec, NEW_GROUP, RunMarker } from "./runs.js";

/** Appends to each row the totals of its group. `totals` has one row for each group, in the same order. */
export async function* attachTotals(spec: GroupedSpec, [input, totals]: readonly Batches[]): AsyncGenerator<Batch> {
  const marker = new RunMarker(spec);
  const gatherer = new BatchGatherer();
  const groups = new Int32Array(BATCH_ROWS);
  const pending = totals[Symbol.asyncIterator]();
  let current: Batch = { length: 0, columns: [] };
  let group = -1;
  try {
    for await (const batch of input) {
      const marks = marker.mark(batch);
      for (let start = 0; start < batch.length; ) {
        if (marks[start] === NEW_GROUP && group === current.length - 1) {
          const next = await pending.next();
          if (next.done) throw new Error("a window has more groups than its aggregate");
          [current, group] = [next.value, -1];
        }
        const count = numberGroups(marks.subarray(start, batch.length), group, current.length, groups);
        const { columns } = sliceBatch(batch, start, start + count);
        yield { length: count, columns: [...columns, ...gatherer.gather(current, groups, count).columns] };
        group = groups[count - 1];
        start += count;
      }
    }
  } finally {
    await pending.return?.();
  }
}

/** Numbers the rows' groups, going on from `last`, and stops before the group `limit`. Gives the rows numbered. */
function numberGroups(marks: Uint8Array, last: number, limit: number, groups: Int32Array): number {
  let group = last;
  for (let row = 0; row < marks.length; row++) {
    if (marks[row] === NEW_GROUP && ++group === limit) return row;
    groups[row] = group;
  }
  return marks.length;
}
