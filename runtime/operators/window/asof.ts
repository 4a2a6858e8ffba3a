import type { TaskContext } from "../../exec/operator.js";
import { RowReader, RowStore } from "../../exec/row-store.js";
import { isNull } from "../../vector/cells.js";
import { BATCH_ROWS, type Batch, type Batches, type NumberColumn } from "../../vector/column.js";
import { BatchGatherer, ColumnGatherer } from "../../vector/gather.js";
import type { Value } from "../../vector/value.js";
import { compareRows, type KeyColumn, keyColumns, type OrderKey, type OrderSpec, pickKeys } from "../order/keys.js";
import { sortRows } from "../order/sort.js";
import { AsofIndex, type Direction, dropNullKeys } from "./asof-index.js";
import { Axis } from "./axis.js";

export interface AsofSpec {
  /** Each side's `by` columns and then its `on` column, ascending with nulls last. The right rows are in that order. */
  readonly left: OrderSpec;
  readonly right: OrderSpec;
  readonly direction: "backward" | "forward" | "nearest";
  readonly tolerance?: Value;
}

/** The right rows, as the left ones look for their matches. Results are good until the next call for that direction. */
interface RightSide {
  /** For each left row, the closest right row of its group in a direction, or -1. */
  neighbours(left: Batch, direction: Direction): Int32Array;
  /** The `on` column of some rows. */
  pointsOf(rows: Int32Array, count: number, direction: Direction): NumberColumn;
  /** A row of -1 gives nulls. */
  gather(rows: Int32Array, count: number): Batch;
}

/** Appends to each sorted left row the columns of its match. The inputs after the first, in turn, are the right rows. */
export async function* asofMerge(
  spec: AsofSpec,
  [left, ...rights]: readonly Batches[],
  task: TaskContext,
): AsyncGenerator<Batch> {
  const store = new RowStore(spec.right.types, task);
  try {
    for (const right of rights) for await (const batch of right) store.append(batch);
    yield* appendMatches(spec, left, storedSide(spec, store));
  } finally {
    store.clear();
  }
}

/**
 * The same for left rows in any order, which look their matches up in an index that is made once for each thread. The
 * right rows come twice: the second time is for a merge, in case the index doesn't fit in memory.
 */
export async function* asofLookUp(
  spec: AsofSpec & { readonly sharedAs: string },
  [left, right, rightAgain]: readonly Batches[],
  task: TaskContext,
): AsyncGenerator<Batch> {
  const index = await task.once(spec.sharedAs, (region) => AsofIndex.of(spec.right, right, task.memory, region));
  if (index) yield* appendMatches(spec, left, indexedSide(spec, index, task));
  else yield* asofMerge(spec, [sortRows(spec.left, [left], task), rightAgain], task);
}

function storedSide(spec: AsofSpec, store: RowStore): RightSide {
  const on = spec.right.keys.slice(-1).map((key) => key.column);
  const cursors = eachWay((direction) => new Cursor(spec.right, store, direction));
  const points = eachWay(() => RowReader.of(store, on));
  const reader = new RowReader(store);
  return {
    neighbours: (left, direction) => cursors[direction].findAll(keyColumns(spec.left, left), left.length),
    pointsOf: (rows, count, direction) => points[direction].gather(rows, count, true).columns[0] as NumberColumn,
    gather: (rows, count) => reader.gather(rows, count, true),
  };
}

function indexedSide(spec: AsofSpec, index: AsofIndex, task: TaskContext): RightSide {
  const found = eachWay(() => task.region.array(Int32Array, BATCH_ROWS));
  const points = eachWay(() => new ColumnGatherer(task.region));
  const gatherer = new BatchGatherer(task.region);
  return {
    neighbours: (left, direction) => index.findNeighbours(pickKeys(spec.left, left), direction, found[direction]),
    pointsOf: (rows, count, direction) => points[direction].gather(index.points, rows, count, true) as NumberColumn,
    gather: (rows, count) => gatherer.gather(index.rows, rows, count, true),
  };
}

function eachWay<Item>(make: (direction: Direction) => Item): Record<Direction, Item> {
  return { backward: make("backward"), forward: make("forward") };
}

async function* appendMatches(spec: AsofSpec, left: Batches, right: RightSide): AsyncGenerator<Batch> {
  const matcher = new Matcher(spec, right);
  for await (const batch of left) {
    const { columns } = right.gather(matcher.match(batch), batch.length);
    yield { length: batch.length, columns: [...batch.columns, ...columns] };
  }
}

/** Of tied right rows, looking backward finds the last, and looking forward the first. */
class Matcher {
  private readonly axis: Axis;
  /** The position of the left `on` column. */
  private readonly on: number;

  constructor(
    private readonly spec: AsofSpec,
    private readonly right: RightSide,
  ) {
    this.on = spec.left.keys[spec.left.keys.length - 1].column;
    this.axis = new Axis(spec.left.types[this.on], spec.tolerance ?? null);
  }

  /** The matching right row for each left one, or -1. */
  match(left: Batch): Int32Array {
    const { spec, axis, right } = this;
    if (spec.direction !== "nearest") return this.withinTolerance(left, spec.direction);
    const own = left.columns[this.on] as NumberColumn;
    const rows = eachWay((direction) => this.withinTolerance(left, direction));
    const points = eachWay((direction) => right.pointsOf(rows[direction], left.length, direction));
    for (let row = 0; row < left.length; row++) {
      if (rows.forward[row] < 0) continue;
      const point = axis.pointAt(own, row);
      const isCloser =
        rows.backward[row] < 0 ||
        axis.distance(point, axis.pointAt(points.forward, row)) <
          axis.distance(axis.pointAt(points.backward, row), point);
      if (isCloser) rows.backward[row] = rows.forward[row];
    }
    return rows.backward;
  }

  private withinTolerance(left: Batch, direction: Direction): Int32Array {
    const { spec, axis, right } = this;
    const rows = right.neighbours(left, direction);
    if (spec.tolerance === undefined || spec.tolerance === null) return rows;
    const own = left.columns[this.on] as NumberColumn;
    const points = right.pointsOf(rows, left.length, direction);
    const sign = direction === "forward" ? 1 : -1;
    for (let row = 0; row < left.length; row++) {
      if (rows[row] >= 0 && !axis.reaches(axis.pointAt(own, row), axis.pointAt(points, row), sign)) rows[row] = -1;
    }
    return rows;
  }
}

/** Walks the right rows in step with the left ones, looking one way. */
class Cursor {
  private readonly reader: RowReader;
  private readonly keys: readonly OrderKey[];
  private readonly groupKeys: readonly OrderKey[];
  private readonly matches = new Int32Array(BATCH_ROWS);
  /** Looking backward, the first row after the left one; looking forward, the first that isn't before it. */
  private next = 0;

  constructor(
    right: OrderSpec,
    private readonly store: RowStore,
    private readonly direction: Direction,
  ) {
    this.reader = new RowReader(store, [], (rows) => ({ length: rows.length, columns: keyColumns(right, rows) }));
    this.keys = right.keys;
    this.groupKeys = right.keys.slice(0, -1);
  }

  findAll(left: readonly KeyColumn[], count: number): Int32Array {
    const { matches } = this;
    dropNullKeys(left, count, matches.fill(0, 0, count));
    for (let row = 0; row < count; row++) if (matches[row] === 0) matches[row] = this.find(left, row);
    return matches;
  }

  private find(left: readonly KeyColumn[], row: number): number {
    const { store } = this;
    const passed = this.direction === "backward" ? 0 : -1;
    while (this.next < store.length && this.compare(this.keys, this.next, left, row) <= passed) this.next++;
    const found = this.next - 1 - passed;
    if (found < 0 || found === store.length || this.compare(this.groupKeys, found, left, row) !== 0) return -1;
    const at = this.reader.seek(found);
    return isNull(this.reader.rows.columns[this.groupKeys.length], at) ? -1 : found;
  }

  private compare(keys: readonly OrderKey[], right: number, left: readonly KeyColumn[], row: number): number {
    const at = this.reader.seek(right);
    return compareRows(keys, this.reader.rows.columns as readonly KeyColumn[], at, left, row);
  }
}
