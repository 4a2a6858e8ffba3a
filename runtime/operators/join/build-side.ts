import type { TaskContext } from "../../exec/operator.js";
import type { Region } from "../../kernels/heap.js";
import { inBoundedBatches } from "../../vector/batch-bytes.js";
import { BatchBuilder } from "../../vector/builder/index.js";
import type { Batch, Column } from "../../vector/column.js";
import { Reservation } from "../../vector/memory.js";
import { type AnyBatches, SpilledRows } from "../spilled-rows.js";
import type { SideSpec } from "./spec.js";
import { JoinTable, keyTypesOf, tableBytes } from "./table.js";

/** Whatever the budget, this keeps a column's text below 2 GiB, and a key table's ids below 2^27. */
const MOST_BYTES = 3 * 2 ** 30;

async function* iterate(input: AnyBatches): AsyncGenerator<Batch> {
  yield* input;
}

/** Reads a build side in blocks, each as large as memory allows. */
export class BuildSide {
  /** The block holds the side's last row. */
  exhausted = false;
  /** What a table of the block takes. */
  private bytes = 0;
  /** For all that lasts as long as the block. */
  region: Region;
  private readonly batches: AsyncGenerator<Batch>;
  private reservation: Reservation;
  private block: BatchBuilder;

  constructor(
    private readonly side: SideSpec,
    private readonly input: AnyBatches,
    private readonly task: TaskContext,
  ) {
    this.batches = iterate(input);
    this.reservation = Reservation.forTable(task.memory);
    this.region = task.region.child();
    this.block = new BatchBuilder(side.types, this.region);
  }

  /** Adds rows to the block until they end or memory is refused. */
  async fill(): Promise<void> {
    const keyTypes = keyTypesOf(this.side);
    while (!this.exhausted && this.bytes <= MOST_BYTES && this.reservation.tryGrowTo(this.bytes)) {
      const { done, value } = await this.batches.next();
      if (done) this.exhausted = true;
      else this.add(value);
      const { byteLength, length, columns } = this.block;
      const keyBytes = this.side.keys.reduce((bytes, key) => bytes + columns[key].byteLength, 0);
      this.bytes = tableBytes(byteLength, length, keyTypes, keyBytes);
    }
  }

  /** A table of the whole side, if it fits. Its memory then stays with `owner`, for every task that uses it. */
  async sharedTable(owner: Region): Promise<JoinTable | undefined> {
    await this.fill();
    if (!this.exhausted) {
      this.reservation.release();
      return undefined;
    }
    const table = this.table();
    owner.keep(this.region);
    this.region = this.task.region.child();
    this.reservation = Reservation.forTable(this.task.memory);
    return table;
  }

  table(): JoinTable {
    return new JoinTable(this.block.view(), this.side, this.region, this.task.memory.limit);
  }

  dropBlock(): void {
    this.region.clear();
    this.block = new BatchBuilder(this.side.types, this.region);
    this.bytes = 0;
    this.reservation.release();
  }

  /** The block's rows, then all that are unread. */
  async *drain(): AsyncGenerator<Batch> {
    yield* inBoundedBatches(this.block.view());
    this.dropBlock();
    yield* this.batches;
  }

  async close(): Promise<void> {
    this.dropBlock();
    await this.batches.return(undefined);
  }

  private add(batch: Batch): void {
    const { block, input } = this;
    block.append(batch);
    if (block.length === batch.length && Symbol.asyncIterator in input)
      block.expect(input.knownRows ?? 0, this.task.memory.limit / 8);
  }
}

/** One side of a join on disk. Null keys match nothing, so they are dealt out evenly and make no hot shard. */
export class SpilledSide extends SpilledRows {
  private nullRows = 0;

  protected override shardsOf(keys: readonly Column[], length: number): Int32Array {
    const shards = super.shardsOf(keys, length);
    for (const { valid } of keys) {
      for (let row = 0; valid !== null && row < length; row++) {
        if (valid[row] === 0) shards[row] = this.nullRows++ % this.shardCount;
      }
    }
    return shards;
  }
}
