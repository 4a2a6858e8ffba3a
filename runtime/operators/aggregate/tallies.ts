// Counts, sums and extremes. They are the commonest states, so kernels keep them, and no loop has to be compiled for a query.
import { kernels, viewAt } from "../../kernels/module.js";
import { addressOf, scratch, withScratch } from "../../kernels/scratch.js";
import { threshold } from "../../thresholds.js";
import { type Batch, columnsAt, type NumberColumn, type RecordColumn } from "../../vector/column.js";
import { writeExcess } from "../../vector/wide.js";
import { selectRows } from "./collectors/collector.js";

const { extremes, tallies } = kernels;

/** Up to so many groups, states stay in the cache, and counts share a histogram. */
const FEW_GROUPS = threshold(512, 16);

export type TallyKind = "count" | "floatSum" | "exactSum" | "least" | "greatest";

export interface TallySpec {
  readonly kind: TallyKind;
  /** Its position among a group's numbers; and its first among the limbs, and how many it has. */
  readonly offset: number;
  readonly limbOffset: number;
  readonly limbs: number;
  /** An extreme of a wide type has three numbers. */
  readonly isWide: boolean;
  /** The columns that must not be null, of which a sum or an extreme reads the first. Absent when it only merges. */
  readonly args?: readonly number[];
  /** A sum reads this field of a duration. */
  readonly field?: number;
  readonly where?: number;
}

/** The numbers of `size` groups, in the kernels' memory. Each group has `width` in `state`, and `limbWidth` in `limbs`. */
export interface GroupNumbers {
  readonly size: number;
  readonly state: Float64Array;
  readonly width: number;
  readonly limbs: Float64Array;
  readonly limbWidth: number;
  /** For each exact sum, by its offset: the magnitudes of all the terms that it has had, which bound every group's sum. */
  readonly magnitudes: Float64Array;
}

export function isExtreme({ kind }: Pick<TallySpec, "kind">): boolean {
  return kind === "least" || kind === "greatest";
}

export function updateTallies(specs: readonly TallySpec[], numbers: GroupNumbers, batch: Batch, ids: Int32Array): void {
  const { length, columns } = batch;
  withScratch(() => {
    const tallier = new Tallier(numbers, ids, length);
    for (const spec of specs) {
      const { args, field, where } = spec;
      if (!args) continue;
      const condition = where === undefined ? undefined : columns[where];
      const selection = selectRows(length, ids, condition, columnsAt(batch, args));
      const rows = selection.count === length ? 0 : addressOf(selection.rows, selection.count);
      if (spec.kind === "count") tallier.count(spec, rows, selection.count);
      else if (isExtreme(spec)) tallier.offer(spec, rows, selection.count, columns[args[0]] as NumberColumn);
      else {
        const column = field === undefined ? columns[args[0]] : (columns[args[0]] as RecordColumn).fields[field];
        tallier.sum(spec, rows, selection.count, column as NumberColumn, 0);
      }
    }
    tallier.finish();
  });
}

/** The partials have a column for each of a group's numbers, then one for each limb. */
export function mergeTallies(
  specs: readonly TallySpec[],
  numbers: GroupNumbers,
  partials: Batch,
  ids: Int32Array,
): void {
  const { length, columns } = partials;
  const { limbs, limbWidth, width } = numbers;
  withScratch(() => {
    const tallier = new Tallier(numbers, ids, length);
    for (const spec of specs) {
      const own = columns[spec.offset] as NumberColumn;
      if (spec.isWide) tallier.mergeWide(spec, columns.slice(spec.offset, spec.offset + 3) as NumberColumn[]);
      else if (isExtreme(spec)) tallier.offer(spec, 0, length, own);
      else tallier.sum(spec, 0, length, own, -0);
      const first = limbs.byteOffset + 8 * spec.limbOffset;
      for (let limb = 0; limb < spec.limbs; limb++) {
        const values = addressOf((columns[width + spec.limbOffset + limb] as NumberColumn).values, length);
        tallies.mergeLimb(tallier.groups, length, first, 8 * limbWidth, spec.limbs, limb, values);
      }
    }
    tallier.finish();
  });
}

/**
 * Adds one batch to tallies. `rows` is the address of the `count` rows that count, or 0 for all. Where there are groups,
 * the tallies of all rows wait for `finish`, which does them together. Use it inside `withScratch`.
 */
class Tallier {
  /** The address of each row's group, or 0 if there is only one. */
  readonly groups: number;
  private readonly jobs: number[] = [];
  private histogram = 0;

  constructor(
    private readonly numbers: GroupNumbers,
    ids: Int32Array,
    private readonly length: number,
  ) {
    this.groups = numbers.size === 1 ? 0 : addressOf(ids, length);
  }

  count({ offset }: TallySpec, rows: number, count: number): void {
    const { groups, numbers } = this;
    const { size, state, width } = numbers;
    const slots = state.byteOffset + 8 * offset;
    // A count that follows a sum is added with it, at no further cost.
    const followsJob = this.jobs.at(1 - tallies.JOB_WORDS) === slots - 8;
    if (groups === 0 || rows !== 0) tallies.count(slots, 8 * width, groups, rows, count);
    else if (size > FEW_GROUPS || followsJob) this.jobs.push(tallies.COUNT_JOB, slots, 0, 0);
    else {
      this.histogram ||= histogramOf(groups, count, size);
      tallies.addHistogram(slots, 8 * width, this.histogram, size);
    }
  }

  /** A sum of nothing is -0. Each value has `zero` added, so 0 makes any row count as a term, and -0 keeps that mark. */
  sum(spec: TallySpec, rows: number, count: number, { values, low, high }: NumberColumn, zero: number): void {
    const { groups, numbers, length } = this;
    const slots = numbers.state.byteOffset + 8 * spec.offset;
    const stride = 8 * numbers.width;
    const isExact = spec.kind === "exactSum";
    const source = addressOf(isExact && low ? low : values, length);
    const isMerging = Object.is(zero, -0);
    if (isExact) numbers.magnitudes[spec.offset] += low ? Infinity : tallies.sumMagnitudes(source, length);
    if (isExact && !(numbers.magnitudes[spec.offset] <= Number.MAX_SAFE_INTEGER)) {
      const limbs = numbers.limbs.byteOffset + 8 * spec.limbOffset;
      const common = [slots, stride, groups, rows, count, limbs, 8 * numbers.limbWidth, spec.limbs, source] as const;
      if (low) tallies.sumIntegers(...common, spec.limbs > 1 ? addressOf(high, length) : 0);
      else tallies.sumSafeIntegers(...common, zero);
    } else if (rows === 0 && groups !== 0) this.jobs.push(tallies.SUM_JOB, slots, source, Number(isMerging));
    else if (rows === 0 && isExact && !isMerging) tallies.sumInAnyOrder(slots, source, length);
    else tallies.sumFloats(slots, stride, groups, rows, count, source, zero);
  }

  offer(spec: TallySpec, rows: number, count: number, column: NumberColumn): void {
    const { groups, numbers, length } = this;
    const slots = numbers.state.byteOffset + 8 * spec.offset;
    const [isLeast, isWide] = [spec.kind === "least", spec.isWide && column.low !== null];
    if (rows === 0 && !isWide && groups !== 0) {
      this.jobs.push(isLeast ? tallies.LEAST_JOB : tallies.GREATEST_JOB, slots, addressOf(column.values, length), 0);
      return;
    }
    withScratch(() => {
      const common = [slots, 8 * numbers.width, groups, rows, count, addressOf(column.values, length)] as const;
      if (!isWide) return extremes.offer(...common, isLeast);
      const excess = writeExcess(column, length, viewAt(Float64Array, scratch(16 * length), 2 * length)).byteOffset;
      extremes.offerWide(...common, excess, excess + 8, 16, isLeast);
    });
  }

  /** Offers the three numbers of other extremes. */
  mergeWide({ kind, offset }: TallySpec, parts: readonly NumberColumn[]): void {
    const { groups, numbers, length } = this;
    const [slots, stride] = [numbers.state.byteOffset + 8 * offset, 8 * numbers.width];
    withScratch(() => {
      const [values, middles, lasts] = parts.map(({ values }) => addressOf(values, length));
      extremes.offerWide(slots, stride, groups, 0, length, values, middles, lasts, 8, kind === "least");
    });
  }

  finish(): void {
    const { jobs, numbers } = this;
    if (jobs.length === 0) return;
    const words = viewAt(Uint32Array, scratch(4 * jobs.length), jobs.length);
    words.set(jobs);
    const count = jobs.length / tallies.JOB_WORDS;
    tallies.doJobs(words.byteOffset, count, 8 * numbers.width, this.groups, this.length);
  }
}

function histogramOf(groups: number, length: number, size: number): number {
  const histogram = scratch(4 * size);
  tallies.makeHistogram(groups, length, histogram, size);
  return histogram;
}
