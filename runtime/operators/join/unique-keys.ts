import { RunError } from "../../errors.js";
import type { TaskContext } from "../../exec/operator.js";
import { KeyTable } from "../../keys/key-table.js";
import { valueAt } from "../../vector/cells.js";
import { BATCH_ROWS, type Batch, type Batches, withColumns } from "../../vector/column.js";
import { Reservation } from "../../vector/memory.js";
import { formatName, type Schema } from "../../vector/types.js";
import { formatJson } from "../../vector/values/text.js";
import { SPILL_SHARDS } from "../spilled-rows.js";
import { SpilledSide } from "./build-side.js";

/** So many keys are held whatever the budget. */
const FEW_KEYS = BATCH_ROWS / 4;

export interface UniqueKeysSpec {
  readonly keys: readonly number[];
  /** The keys' names and types. */
  readonly fields: Schema;
  readonly side: "left" | "right";
  readonly validate: string;
}

/** Passes its input on, and fails if a key repeats. Null keys match nothing, so they may. */
export async function* requireUniqueKeys(
  spec: UniqueKeysSpec,
  [input]: readonly Batches[],
  task: TaskContext,
): AsyncGenerator<Batch> {
  const { fields, side, validate } = spec;
  const repeated = (key: string): RunError => {
    const which = fields.length > 0 ? `with ${key}` : "and the join has no keys";
    return new RunError("repeated-key", `the join is not ${validate}: its ${side} side has several rows ${which}`, {
      hint: `keep one row for each key on the ${side} side, with \`distinct\` or \`agg\`, or change \`validate:\``,
    });
  };
  const checker = new RepeatChecker({ fields, repeated }, task, 0);
  try {
    for await (const batch of input) {
      checker.add(withColumns(batch, spec.keys));
      yield batch;
    }
    await checker.finish();
  } finally {
    checker.release();
  }
}

/** Reads the keys of a merge's new rows, and fails if one is null or repeats. It gives no rows. */
export async function* requireMergeKeys(fields: Schema, [input]: readonly Batches[], task: TaskContext): Batches {
  const names = fields.map(({ name }) => formatName(name)).join(", ");
  const repeated = (key: string): RunError =>
    new RunError("repeated-key", `the rows to merge repeat a key: several have ${key}`, {
      hint: `keep one row for each key, as \`distinct(${names}, keep: "last")\` does, or add a column to \`key:\``,
    });
  const checker = new RepeatChecker({ fields, repeated }, task, 0);
  try {
    for await (const keys of input) {
      const row = Math.max(...keys.columns.map(({ valid }) => valid?.subarray(0, keys.length).indexOf(0) ?? -1));
      if (row >= 0) {
        throw new RunError("null-key", `a row to merge has a null in its key: ${describeKey(fields, keys, row)}`, {
          hint: "a null matches no row: leave such rows out with `filter`, or give them a value with `??`",
        });
      }
      checker.add(keys);
    }
    await checker.finish();
  } finally {
    checker.release();
  }
}

interface Uniqueness {
  readonly fields: Schema;
  /** The error for a key, as `describeKey` shows it. */
  repeated(key: string): RunError;
}

class RepeatChecker {
  private readonly reservation: Reservation;
  private seen: KeyTable | SpilledSide;

  constructor(
    private readonly spec: Uniqueness,
    private readonly task: TaskContext,
    private readonly level: number,
  ) {
    this.reservation = Reservation.forTable(task.memory);
    const types = spec.fields.map((field) => field.type);
    this.seen = new KeyTable(types, task.region, task.memory.limit);
  }

  add(keys: Batch): void {
    const { seen } = this;
    if (seen instanceof SpilledSide) {
      seen.add(keys);
      return;
    }
    let fresh = seen.size;
    const ids = seen.insert(keys.columns, keys.length);
    for (let row = 0; row < keys.length; row++) {
      if (ids[row] === fresh) fresh++;
      else if (keys.columns.every(({ valid }) => valid === null || valid[row] !== 0)) {
        throw this.spec.repeated(describeKey(this.spec.fields, keys, row));
      }
    }
    if (seen.size > FEW_KEYS && !this.reservation.tryGrowTo(2 * seen.byteLength)) this.spill(seen);
  }

  /** Checks what was spilled, a shard at a time. */
  async finish(): Promise<void> {
    const { seen } = this;
    this.release();
    if (seen instanceof KeyTable) return;
    await seen.finish();
    for (let shard = 0; shard < SPILL_SHARDS; shard++) {
      const checker = new RepeatChecker(this.spec, this.task, this.level + 1);
      for (const keys of seen.read(shard)) checker.add(keys);
      await checker.finish();
    }
    seen.discard();
  }

  release(): void {
    if (this.seen instanceof KeyTable) this.seen.clear();
    this.reservation.release();
  }

  private spill(table: KeyTable): void {
    const { fields } = this.spec;
    const types = fields.map((field) => field.type);
    const spilled = new SpilledSide(types, [...fields.keys()], this.level, this.task);
    for (let start = 0; start < table.size; start += BATCH_ROWS) {
      const end = Math.min(start + BATCH_ROWS, table.size);
      spilled.add({ length: end - start, columns: table.keys(start, end) });
    }
    this.release();
    this.seen = spilled;
  }
}

/** Such as `day = 3, shop = "north"`. */
function describeKey(fields: Schema, { columns }: Batch, row: number): string {
  const cells = fields.map(({ type }, i) => formatJson(type, valueAt(type, columns[i], row)));
  return fields.map(({ name }, i) => `${formatName(name)} = ${cells[i]}`).join(", ");
}
