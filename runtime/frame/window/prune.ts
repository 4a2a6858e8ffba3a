import { grown } from "../../column/arrays.js";
import { BATCH_ROWS, type Batch, type Batches, type NumberColumn } from "../../column/column.js";
import { BatchGatherer } from "../../column/gather.js";
import type { TaskContext } from "../../kernel/operator.js";
import { KeyTable } from "../keys/key-table.js";
import { Holding } from "../order/holding.js";
import type { GroupedSpec } from "./runs.js";

const ONE_GROUP = new Int32Array(BATCH_ROWS);

/** The first key after those of the group has the number layout. The rows need not be sorted. */
export interface PruneSpec extends GroupedSpec {
  readonly limit: number;
}

/**
 * Drops rows that can't be among the first `limit` of their group, since that many have come strictly before them.
 * It may keep more, so when memory is refused it just forgets what it has seen.
 */
export async function* pruneGroups(
  spec: PruneSpec,
  [input]: readonly Batches[],
  task: TaskContext,
): AsyncGenerator<Batch> {
  const by = spec.keys.slice(0, spec.groupKeys).map((key) => key.column);
  const types = by.map((column) => spec.types[column]);
  const { column, descending } = spec.keys[spec.groupKeys];
  const holding = new Holding(task.memory);
  const gatherer = new BatchGatherer();
  const rows = new Int32Array(BATCH_ROWS);
  let table = new KeyTable(types, task.memory.limit);
  let leaders = new Leaders(spec.limit, descending);
  try {
    for await (const batch of input) {
      const keys = by.map((key) => batch.columns[key]);
      const groups = keys.length === 0 ? ONE_GROUP : table.insert(keys, batch.length);
      leaders.resize(Math.max(table.size, 1));
      const count = leaders.admit(batch.columns[column] as NumberColumn, groups, rows);
      if (count > 0) yield gatherer.gather(batch, rows, count);
      if (holding.allows(table.byteLength + leaders.byteLength)) continue;
      [table, leaders] = [new KeyTable(types, task.memory.limit), new Leaders(spec.limit, descending)];
      holding.release();
    }
  } finally {
    holding.release();
  }
}

/** The least `limit` keys of each group so far, greatest first. Descending keys are negated. */
class Leaders {
  private keys = new Float64Array(0);

  constructor(
    private readonly limit: number,
    private readonly descending: boolean,
  ) {}

  get byteLength(): number {
    return this.keys.byteLength;
  }

  resize(groups: number): void {
    const filled = this.keys.length;
    this.keys = grown(this.keys, groups * this.limit).fill(Infinity, filled);
  }

  /** Lists the rows to keep. Nulls and NaN are kept without being counted. */
  admit({ values, valid, length }: NumberColumn, groups: Int32Array, rows: Int32Array): number {
    const { keys, limit } = this;
    const sign = this.descending ? -1 : 1;
    let count = 0;
    for (let row = 0; row < length; row++) {
      const key = valid === null || valid[row] !== 0 ? sign * values[row] : Number.NaN;
      let at = groups[row] * limit;
      if (key > keys[at]) continue;
      rows[count++] = row;
      if (Number.isNaN(key)) continue;
      for (const last = at + limit - 1; at < last && keys[at + 1] > key; at++) keys[at] = keys[at + 1];
      keys[at] = key;
    }
    return count;
  }
}
