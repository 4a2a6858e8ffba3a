/** The rows at the edges of a partition, which its neighbours need. */
import { isNull } from "../../column/cells.js";
import type { Batch, Batches, NumberColumn } from "../../column/column.js";
import { sliceBatch } from "../../column/slice.js";
import { compareNumbers, type Exact, type Value } from "../../column/value.js";
import type { TaskContext } from "../../kernel/operator.js";
import { keyColumns, type OrderSpec } from "../order/keys.js";
import { Axis } from "./axis.js";
import { RowStore } from "./row-store.js";

export async function* leadingRows(count: number, [input]: readonly Batches[]): AsyncGenerator<Batch> {
  let wanted = count;
  if (wanted === 0) return;
  for await (const batch of input) {
    yield sliceBatch(batch, 0, Math.min(wanted, batch.length));
    wanted -= batch.length;
    if (wanted <= 0) return;
  }
}

export interface TrailingSpec extends OrderSpec {
  readonly rows: number;
  /** Ranges of the one key, which the rows are sorted by. */
  readonly ranges: readonly Value[];
}

/** Gives the last `rows` rows, and any more that a frame of one of `ranges` could reach from a later row. */
export async function* trailingRows(
  spec: TrailingSpec,
  [input]: readonly Batches[],
  task: TaskContext,
): AsyncGenerator<Batch> {
  const store = new RowStore(spec.types, task);
  const reach = new Reach(spec);
  try {
    for await (const batch of input) {
      reach.endAt(batch);
      const start = Math.min(batch.length - spec.rows, reach.firstIn(batch));
      if (start > 0) store.clear();
      if (start < batch.length) store.append(sliceBatch(batch, Math.max(start, 0), batch.length));
    }
    let after = store.length;
    for (const batch of store.batches(0, store.length)) {
      const start = Math.min(after - spec.rows, reach.firstIn(batch));
      if (start < batch.length) yield sliceBatch(batch, Math.max(start, 0), batch.length);
      after -= batch.length;
    }
  } finally {
    store.clear();
  }
}

/** How far back the ranges go from the last row. */
class Reach {
  private readonly axes: readonly Axis[];
  private readonly direction: number;
  /** For each axis. Empty if the last key is null, as no frame of a later row has such rows, or those before them. */
  private bounds: readonly Exact[] = [];

  constructor(private readonly spec: TrailingSpec) {
    const [key] = spec.keys;
    this.axes = spec.ranges.map((range) => new Axis(spec.types[key.column], widened(range)));
    this.direction = key?.descending ? -1 : 1;
  }

  endAt(batch: Batch): void {
    if (this.axes.length === 0) return;
    const key = this.keyOf(batch);
    const last = batch.length - 1;
    this.bounds = isNull(key, last) ? [] : this.axes.map((axis) => axis.move(axis.pointAt(key, last), -this.direction));
  }

  /** The first row of the batch that is within reach, or its length. */
  firstIn(batch: Batch): number {
    let first = batch.length;
    for (const [i, bound] of this.bounds.entries()) {
      const key = this.keyOf(batch);
      const isReached = (row: number): boolean =>
        !isNull(key, row) && this.direction * compareNumbers(this.axes[i].pointAt(key, row), bound) >= 0;
      while (first > 0 && isReached(first - 1)) first--;
    }
    return first;
  }

  private keyOf(batch: Batch): NumberColumn {
    return keyColumns(this.spec, batch)[0] as NumberColumn;
  }
}

/** A fixed length that a range never passes, wherever in the calendar it starts. */
function widened(range: Value): Value {
  if (!Array.isArray(range)) return range;
  const [months, days, micros] = range;
  return [0, days + 31 * months, micros];
}
