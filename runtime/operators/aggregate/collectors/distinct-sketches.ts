import type { Region } from "../../../kernels/heap.js";
import { kernels, viewAt } from "../../../kernels/module.js";
import { addressOf, withScratch } from "../../../kernels/scratch.js";
import { RowKeys } from "../../../keys/row-keys.js";
import { type Column, numberColumn, type TextColumn, textColumn } from "../../../vector/column.js";
import { addressesOfText } from "../../../vector/text-addresses.js";
import type { DataType } from "../../../vector/types.js";
import { type Collector, grownWithZeros, type Selection } from "./collector.js";

const { hyperloglog } = kernels;
const { REGISTERS, MAX_RANK, HEADER_WORDS } = hyperloglog;
const poolState = viewAt(Uint32Array, hyperloglog.POOL, 3);
const rankCounts = viewAt(Uint32Array, hyperloglog.RANK_COUNTS, MAX_RANK + 1);

const SEEDS = { place: 0x452821e6, rank: 0x38d01377 };

/** Estimates each group's distinct values, by the sketches of `kernels/assembly/hyperloglog.ts`. A partial is one's bytes. */
export class DistinctSketches implements Collector {
  private readonly keys: RowKeys;
  private groups = 0;
  private headers: Uint32Array = new Uint32Array(0);
  private pool: Uint8Array = new Uint8Array(0);
  private used = 0;
  private saved: Uint8Array = new Uint8Array(0);
  private offsets: Int32Array = new Int32Array(0);
  private counts: Float64Array = new Float64Array(0);

  constructor(
    type: DataType,
    private readonly region: Region,
  ) {
    this.keys = new RowKeys([type]);
  }

  get byteLength(): number {
    return this.headers.byteLength + this.used;
  }

  resize(groups: number): void {
    this.headers = grownWithZeros(this.headers, HEADER_WORDS * this.groups, HEADER_WORDS * groups, this.region);
    this.groups = groups;
  }

  update([column]: readonly Column[], { rows, count, groups }: Selection): void {
    const { length } = column;
    withScratch(() => {
      const keys = this.keys.pack([column], length);
      const [places, ranks] = [this.keys.hash(keys, length, SEEDS.place), this.keys.hash(keys, length, SEEDS.rank)];
      const batch = [addressOf(groups, length), addressOf(rows, count), count, places, ranks] as const;
      this.addAll(count, (first) => hyperloglog.update(this.headers.byteOffset, ...batch, first));
    });
  }

  merge([partial]: readonly Column[], length: number, groups: Int32Array): void {
    withScratch(() => {
      const { bytes, starts, ends } = addressesOfText(partial as TextColumn, length);
      const batch = [addressOf(groups, length), length, bytes, starts, ends] as const;
      this.addAll(length, (first) => hyperloglog.merge(this.headers.byteOffset, ...batch, first));
    });
  }

  partials(start: number, end: number): Column[] {
    const [headers, count] = [this.headers.byteOffset + 4 * HEADER_WORDS * start, end - start];
    this.saved = this.region.grown(this.saved, hyperloglog.measure(headers, count) + 1);
    this.offsets = this.region.grown(this.offsets, count + 1);
    const { saved, offsets } = this;
    this.showPool();
    hyperloglog.save(headers, count, saved.byteOffset, offsets.byteOffset);
    return [textColumn(count, null, saved, offsets.subarray(0, count), offsets.subarray(1, count + 1))];
  }

  results(start: number, end: number): Column {
    this.counts = this.region.grown(this.counts, end - start);
    this.showPool();
    for (let group = start; group < end; group++) {
      const listed = hyperloglog.summarize(this.headers.byteOffset, group);
      this.counts[group - start] = listed < 0 ? Math.round(estimateCount(rankCounts)) : listed;
    }
    return numberColumn(end - start, null, this.counts);
  }

  /** The kernel gives the row at which it ran out of room. */
  private addAll(count: number, addFrom: (first: number) => number): void {
    for (let done = 0; done < count; ) {
      this.pool = this.region.grown(this.pool, this.used + hyperloglog.GROWTH_BYTES);
      this.showPool();
      done = addFrom(done);
      this.used = poolState[2];
    }
  }

  private showPool(): void {
    poolState.set([this.pool.byteOffset, this.pool.length, this.used]);
  }
}

/** Ertl's estimator, which needs no table of biases. No count comes near enough to 2^46 to need its upper correction. */
function estimateCount(counts: Uint32Array): number {
  let sum = 0;
  for (let rank = MAX_RANK; rank > 0; rank--) sum = (sum + counts[rank]) / 2;
  let power = counts[0] / REGISTERS;
  let series = power;
  for (let weight = 1; power > 1e-20 && power < 1; weight *= 2) {
    power *= power;
    series += power * weight;
  }
  return REGISTERS ** 2 / (2 * Math.LN2 * (sum + REGISTERS * series));
}
