// Results that kernels read straight from the tallies, so that no finisher has to be compiled for them.
import type { Region } from "../../kernels/heap.js";
import { kernels } from "../../kernels/module.js";
import { type Column, numberColumn } from "../../vector/column.js";
import { type GroupNumbers, isExtreme, type TallySpec } from "./tallies.js";

const { extremes, findings, tallies } = kernels;

export interface PlainResult extends TallySpec {
  /** The position of a count. It divides a sum, and tells whether an extreme of floats has met any. */
  readonly countOffset?: number;
}

/** Reads one result into memory that it reuses. */
export class PlainResults {
  private values: Float64Array = new Float64Array(0);
  private valid: Uint8Array = new Uint8Array(0);
  private low: BigInt64Array = new BigInt64Array(0);

  constructor(
    private readonly spec: PlainResult,
    private readonly region: Region,
  ) {}

  /** Undefined if one of these groups has a sum that has outgrown its double, or an extreme of 128 bits. */
  read({ state, width, limbs, limbWidth }: GroupNumbers, start: number, count: number): Column | undefined {
    const { spec, region } = this;
    const firstLimb = limbs.byteOffset + 8 * (start * limbWidth + spec.limbOffset);
    if (tallies.usesLimbs(firstLimb, 8 * limbWidth, spec.limbs, count)) return undefined;
    this.values = region.grown(this.values, count);
    this.valid = region.grown(this.valid, count);
    if (spec.wide[0]) this.low = region.grown(this.low, count);
    const { values, valid, low } = this;
    const first = state.byteOffset + 8 * start * width;
    const slots = first + 8 * spec.offset;
    const counts = spec.countOffset === undefined ? 0 : first + 8 * spec.countOffset;
    const common = [8 * width, count, values.byteOffset, valid.byteOffset] as const;
    let found: number;
    if (!isExtreme(spec)) found = tallies.finish(slots, counts, ...common) ? findings.HAS_NULLS : 0;
    else if (counts !== 0) found = extremes.finishFloats(slots, counts, ...common);
    else found = extremes.finishIntegers(slots, ...common, spec.wide[0] ? low.byteOffset : 0);
    if (found & findings.PASSES_64_BITS) return undefined;
    return numberColumn(
      count,
      found & findings.HAS_NULLS ? valid : null,
      values,
      found & findings.HAS_UNSAFE_INTEGERS ? low : null,
    );
  }
}
