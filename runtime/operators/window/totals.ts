import type { TaskContext } from "../../exec/operator.js";
import { RowReader, RowStore } from "../../exec/row-store.js";
import { KeyTable } from "../../keys/key-table.js";
import { BATCH_ROWS, type Batch, type Batches } from "../../vector/column.js";
import { BatchGatherer } from "../../vector/gather.js";
import { Reservation } from "../../vector/memory.js";
import { sliceBatch } from "../../vector/slice.js";
import { type DataType, INT } from "../../vector/types.js";
import {
  compareRows,
  type KeyColumn,
  keyColumns,
  keysAlone,
  type OrderKey,
  type OrderSpec,
  pickKeys,
} from "../order/keys.js";
import { sortRows } from "../order/sort.js";
import { pickColumns } from "../rows/pass.js";
import { tagPositions } from "../rows/positions.js";

/** `keys` are those of the groups. */
export interface TotalsSpec extends OrderSpec {
  /** The types of the second input, which has a row for each group: its keys, and then its totals. */
  readonly totalTypes: readonly DataType[];
}

/** Appends to each row the totals of its group, through a hash table. The rows keep their order. */
export async function* lookUpTotals(
  spec: TotalsSpec,
  [input, totals]: readonly Batches[],
  task: TaskContext,
): AsyncGenerator<Batch> {
  const keyCount = spec.keys.length;
  const reservation = new Reservation(task.memory);
  const store = new RowStore(spec.totalTypes, task);
  let table: KeyTable | undefined = new KeyTable(spec.totalTypes.slice(0, keyCount), task.region, task.memory.limit);
  try {
    for await (const batch of totals) {
      store.append(batch);
      table?.insert(batch.columns.slice(0, keyCount), batch.length);
      if (table && (store.isOnDisk || !reservation.tryGrowTo(table.byteLength))) {
        table.clear();
        table = undefined;
      }
    }
    if (!table) {
      reservation.release();
      yield* attachBySorting(spec, input, store, task);
      return;
    }
    const reader = RowReader.of(store, [...spec.totalTypes.keys()].slice(keyCount));
    for await (const batch of input) {
      const { length, columns } = batch;
      const groups = table.find(pickKeys(spec, batch).columns, length);
      yield { length, columns: [...columns, ...reader.gather(groups, length).columns] };
    }
  } finally {
    reservation.release();
    store.clear();
  }
}

/** For more groups than fit in memory: sorts both sides by key, merges them, and sorts the rows back. */
function attachBySorting(spec: TotalsSpec, input: Batches, totals: RowStore, task: TaskContext): Batches {
  const position = spec.types.length;
  const tagged = { ...spec, types: [...spec.types, INT] };
  const stored = (async function* (): AsyncGenerator<Batch> {
    yield* totals.batches(0, totals.length);
  })();
  const sides = [
    sortRows(tagged, [tagPositions(null, [input], task, 0)], task),
    sortRows({ types: spec.totalTypes, keys: keysAlone(spec).keys }, [stored], task),
  ];
  const types = [...tagged.types, ...spec.totalTypes.slice(spec.keys.length)];
  const byPosition = { types, keys: [{ column: position, descending: false, nullsFirst: false }] };
  const restored = sortRows(byPosition, [mergeTotals(tagged, sides)], task);
  return pickColumns([...types.keys()].toSpliced(position, 1), [restored]);
}

/** As `lookUpTotals`, where both inputs are sorted by the keys. The totals may have groups that the rows lack. */
export async function* mergeTotals(spec: TotalsSpec, [input, totals]: readonly Batches[]): AsyncGenerator<Batch> {
  const gatherer = new BatchGatherer();
  const groups = new Int32Array(BATCH_ROWS);
  const pending = totals[Symbol.asyncIterator]();
  let current: Batch = { length: 0, columns: [] };
  let keys: readonly KeyColumn[] = [];
  let group = 0;
  try {
    for await (const batch of input) {
      for (let start = 0; start < batch.length; ) {
        if (group === current.length) {
          const next = await pending.next();
          if (next.done) throw new Error("a window has a group that its aggregate lacks");
          const { length, columns } = next.value;
          keys = keyColumns(keysAlone(spec), next.value);
          [current, group] = [{ length, columns: columns.slice(keys.length) }, 0];
        }
        const rest = sliceBatch(batch, start, batch.length);
        const count = matchGroups(spec.keys, keyColumns(spec, rest), rest.length, keys, group, current.length, groups);
        group = count < rest.length ? current.length : groups[count - 1];
        start += count;
        if (count === 0) continue;
        const { columns } = sliceBatch(rest, 0, count);
        yield { length: count, columns: [...columns, ...gatherer.gather(current, groups, count).columns] };
      }
    }
  } finally {
    await pending.return?.();
  }
}

/** Finds the rows' groups among those from `first` up to `end`. Gives how many rows have one there. */
function matchGroups(
  keys: readonly OrderKey[],
  rows: readonly KeyColumn[],
  count: number,
  totals: readonly KeyColumn[],
  first: number,
  end: number,
  groups: Int32Array,
): number {
  for (let row = 0, group = first; row < count; row++) {
    while (compareRows(keys, totals, group, rows, row) < 0) if (++group === end) return row;
    groups[row] = group;
  }
  return count;
}
