/** What a partition's neighbours need of it: the rows at its edges, and a summary of the others. */

import type { TaskContext } from "../../exec/operator.js";
import { RowStore } from "../../exec/row-store.js";
import { BatchBuilder } from "../../vector/builder/index.js";
import { isNull } from "../../vector/cells.js";
import { type Batch, type Batches, type NumberColumn, numberColumn, withColumns } from "../../vector/column.js";
import { ZEROS } from "../../vector/selections.js";
import { sliceBatch } from "../../vector/slice.js";
import { compareNumbers, type Exact, type Value } from "../../vector/value.js";
import type { Duration } from "../../vector/values/duration.js";
import { absExact } from "../../vector/values/exact.js";
import { Accumulators } from "../aggregate/accumulators.js";
import { keyColumns, type OrderSpec } from "../order/keys.js";
import { Axis } from "./axis.js";
import type { SlidingSpec } from "./sliding.js";

/** The first or last `rows` rows, and any more that a frame could reach from a row beyond that end. */
export interface EdgeSpec extends OrderSpec {
  readonly side: "leading" | "trailing";
  readonly rows: number;
  /** How far frames reach along the one key, which the rows are sorted by. Signs don't count. */
  readonly ranges: readonly Value[];
}

export function edgeRows(spec: EdgeSpec, [input]: readonly Batches[], task: TaskContext): Batches {
  return splitEdge(spec, input, task);
}

/** Gives the rows of an edge, and hands all others to `rest`, in order. */
export function splitEdge(spec: EdgeSpec, input: Batches, task: TaskContext, rest?: (rows: Batch) => void): Batches {
  return spec.side === "leading" ? splitLeading(spec, input, rest) : splitTrailing(spec, input, task, rest);
}

async function* splitLeading(spec: EdgeSpec, input: Batches, rest?: (rows: Batch) => void): AsyncGenerator<Batch> {
  const reach = new Reach(spec);
  let seen = 0;
  for await (const batch of input) {
    if (seen === 0) reach.measureFrom(batch, 0);
    const end = Math.min(Math.max(spec.rows - seen, reach.countIn(batch)), batch.length);
    if (end > 0) yield sliceBatch(batch, 0, end);
    seen += batch.length;
    if (end === batch.length) continue;
    if (!rest) return;
    rest(sliceBatch(batch, end, batch.length));
  }
}

async function* splitTrailing(
  spec: EdgeSpec,
  input: Batches,
  task: TaskContext,
  rest?: (rows: Batch) => void,
): AsyncGenerator<Batch> {
  const store = new RowStore(spec.types, task);
  const reach = new Reach(spec);
  /** Where the edge starts in a batch that has so many rows after it. */
  const startIn = (batch: Batch, after: number): number =>
    Math.max(batch.length - Math.max(spec.rows - after, reach.countIn(batch)), 0);
  try {
    for await (const batch of input) {
      reach.measureFrom(batch, batch.length - 1);
      const start = startIn(batch, 0);
      if (start > 0) {
        if (rest) for (const held of store.batches(0, store.length)) rest(held);
        rest?.(sliceBatch(batch, 0, start));
        store.clear();
      }
      if (start < batch.length) store.append(sliceBatch(batch, start, batch.length));
    }
    let after = store.length;
    for (const batch of store.batches(0, store.length)) {
      after -= batch.length;
      const start = startIn(batch, after);
      if (start > 0) rest?.(sliceBatch(batch, 0, start));
      if (start < batch.length) yield sliceBatch(batch, start, batch.length);
    }
  } finally {
    store.clear();
  }
}

/** How far the ranges go inward from the outermost row. */
class Reach {
  private readonly axes: readonly Axis[];
  /** 1 if keys rise from the edge inward, and otherwise -1. */
  private readonly inward: number;
  /** For each axis. Empty if the outermost key is null: no range reaches such rows, or past them. */
  private bounds: readonly Exact[] = [];

  constructor(private readonly spec: EdgeSpec) {
    const [key] = spec.keys;
    this.axes = spec.ranges.map((range) => new Axis(spec.types[key.column], widened(range)));
    this.inward = (spec.side === "leading" ? 1 : -1) * (key?.descending ? -1 : 1);
  }

  measureFrom(batch: Batch, row: number): void {
    if (this.axes.length === 0) return;
    const key = this.keyOf(batch);
    this.bounds = isNull(key, row) ? [] : this.axes.map((axis) => axis.move(axis.pointAt(key, row), this.inward));
  }

  /** How many rows at the outer end of a batch are within reach. */
  countIn(batch: Batch): number {
    const isLeading = this.spec.side === "leading";
    let count = 0;
    for (const [i, bound] of this.bounds.entries()) {
      const key = this.keyOf(batch);
      const isReached = (row: number): boolean =>
        !isNull(key, row) && this.inward * compareNumbers(this.axes[i].pointAt(key, row), bound) <= 0;
      while (count < batch.length && isReached(isLeading ? count : batch.length - 1 - count)) count++;
    }
    return count;
  }

  private keyOf(batch: Batch): NumberColumn {
    return keyColumns(this.spec, batch)[0] as NumberColumn;
  }
}

/** A fixed length that a range never passes, wherever in the calendar it starts. */
function widened(range: Value): Value {
  if (!Array.isArray(range)) return absExact(range as Exact);
  const [months, days, micros] = range as unknown as Duration;
  return [0, Math.abs(days) + 31 * Math.abs(months), absExact(micros)];
}

/**
 * A frame with an open end covers whole partitions, so each hands on one row in place of its own: their number, and
 * then the partial state of each aggregate. It leaves out the rows of the edge, which its neighbour reads one by one.
 */
export interface SummarySpec {
  readonly edge: EdgeSpec;
  readonly calls: readonly SlidingSpec[];
}

/** What the partitions on one side add to an open frame. */
export interface Summary {
  readonly rows: number;
  /** One row of an aggregate's partial columns. */
  readonly partial: Batch;
}

function accumulatorsFor(call: SlidingSpec, task: TaskContext): Accumulators {
  const accumulators = new Accumulators(call.accumulators, task.region);
  accumulators.resize(1);
  return accumulators;
}

/** A second input has the edges of the partitions on the far side. What this one doesn't hand on of them, it sums up. */
export async function* summarizeRows(
  { edge, calls }: SummarySpec,
  [own, neighbours]: readonly Batches[],
  task: TaskContext,
): AsyncGenerator<Batch> {
  async function* inOrder(): AsyncGenerator<Batch> {
    if (edge.side === "leading") yield* own;
    if (neighbours) yield* splitEdge(edge, neighbours, task);
    if (edge.side === "trailing") yield* own;
  }
  const states = calls.map((call) => accumulatorsFor(call, task));
  let rows = 0;
  const add = (batch: Batch): void => {
    rows += batch.length;
    for (const [i, state] of states.entries()) state.update(withColumns(batch, calls[i].columns), ZEROS);
  };
  for await (const _ of splitEdge(edge, inOrder(), task, add));
  const count = numberColumn(1, null, Float64Array.of(rows));
  yield { length: 1, columns: [count, ...states.flatMap((state) => state.partials(0, 1))] };
}

/** Merges what `summarizeRows` gave for some partitions into a summary for each call. */
export async function mergeSummaries(
  calls: readonly SlidingSpec[],
  input: Batches,
  task: TaskContext,
): Promise<Summary[]> {
  const states = calls.map((call) => accumulatorsFor(call, task));
  let rows = 0;
  for await (const { length, columns } of input) {
    const [counts, ...partials] = columns;
    for (let row = 0; row < length; row++) rows += (counts as NumberColumn).values[row];
    for (const [i, state] of states.entries()) {
      state.merge({ length, columns: partials.splice(0, calls[i].accumulators.partialTypes.length) }, ZEROS);
    }
  }
  return states.map((state, i) => {
    const copy = new BatchBuilder(calls[i].accumulators.partialTypes);
    copy.append({ length: 1, columns: state.partials(0, 1) });
    return { rows, partial: copy.view() };
  });
}
