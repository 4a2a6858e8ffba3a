// Fixed-width values, as Parquet and Arrow store them, into columns.

import type { Region } from "../../kernels/heap.js";
import { kernels, viewAt } from "../../kernels/module.js";
import { addressOf, scratch, withScratch } from "../../kernels/scratch.js";
import { viewOf } from "../../vector/arrays.js";
import { type NumberColumn, numberColumn, type RecordColumn, recordColumn } from "../../vector/column.js";
import { withinBound } from "../../vector/timestamp-columns.js";
import { type DataType, formatType, INT } from "../../vector/types.js";
import type { Exact } from "../../vector/value.js";
import { firstDayOfMonth, floorModulo, monthIndexOf } from "../../vector/values/calendar.js";
import { MAX_DAYS, withinRange } from "../../vector/values/exact.js";
import { NANOS_PER_MICRO } from "../../vector/values/nanos.js";
import { exactAt } from "../../vector/wide.js";
import { TypeConflict } from "./columns.js";

export interface NumberLayout {
  /** `big-endian` is signed. `int96` is nanoseconds into a day, then a Julian day. */
  readonly storage: "signed" | "unsigned" | "float" | "big-endian" | "int96";
  /** In bytes. */
  readonly width: number;
  readonly type: DataType;
  /** One of these turns the stored unit into the type's. Division rounds down. */
  readonly multiplier?: number;
  readonly divisor?: number;
  /** For a date that is stored as a count of other steps than days. */
  readonly steps?: CalendarSteps;
}

/** The count n stands for `first + n * size` units since 1970. Weekdays leave out Saturdays and Sundays. */
export interface CalendarSteps {
  readonly unit: "month" | "day" | "weekday";
  readonly size: number;
  readonly first: number;
}

/** Whether it stores nanoseconds for a type that has none: a time or a duration. */
export function losesNanoseconds({ divisor }: NumberLayout): boolean {
  return divisor === NANOS_PER_MICRO;
}

/** Booleans, once their bits are spread over a byte each. */
export const FLAGS: NumberLayout = { storage: "unsigned", width: 1, type: INT };

const { unpack } = kernels;
const MAX_SAFE = Number.MAX_SAFE_INTEGER;
const MONTH_1970 = monthIndexOf(0);

function dayAt({ unit, size, first }: CalendarSteps, count: number): number {
  const units = first + count * size;
  if (unit !== "weekday") return unit === "month" ? firstDayOfMonth(MONTH_1970 + units) : units;
  // 1970 began three days after a Monday.
  return 7 * Math.floor((units + 3) / 5) + floorModulo(units + 3, 5) - 3;
}

/** Durations without months or days. */
export function durationsOf(microseconds: NumberColumn): RecordColumn {
  const { length, valid } = microseconds;
  const zeros = numberColumn(length, null, new Float64Array(length));
  return recordColumn(length, valid, [zeros, zeros, microseconds]);
}

/** Sizes below this are certainly within the type's range. */
function surelyInRange(type: DataType): number {
  if (type.kind === "decimal") return Number(`1e${type.precision}`);
  if (type.kind === "time") return 0;
  if (type.kind === "timestamp(9)") return MAX_DAYS * 86_400e9;
  return type.kind === "date" ? MAX_DAYS : type.kind === "timestamp" ? MAX_DAYS * 86_400e6 : 2 ** 63;
}

const NO_VALUES = new Float64Array(0);
const NO_INTEGERS = new BigInt64Array(0);

/** The arrays of a number column, in a region. They are reused, and only those that some batch needs are made. */
export class NumberArrays {
  private values: Float64Array = NO_VALUES;
  private low: BigInt64Array = NO_INTEGERS;
  private high: BigInt64Array = NO_INTEGERS;

  constructor(private readonly region: Region) {}

  valuesFor(count: number): Float64Array {
    this.values = this.region.grown(this.values, count);
    return this.values;
  }

  lowFor(count: number): BigInt64Array {
    this.low = this.region.grown(this.low, count);
    return this.low;
  }

  highFor(count: number): BigInt64Array {
    this.high = this.region.grown(this.high, count);
    return this.high;
  }

  /** The entries of a dictionary in the kernels' memory, whose checked codes are at an address. */
  lookUp(entries: NumberColumn, codes: number, count: number, valid: Uint8Array | null): NumberColumn {
    const values = this.valuesFor(count);
    const [low, high] = [entries.low && this.lowFor(count), entries.high && this.highFor(count)];
    kernels.vectors.pick64(entries.values.byteOffset, codes, count, values.byteOffset);
    if (entries.low && low) kernels.vectors.pick64(entries.low.byteOffset, codes, count, low.byteOffset);
    if (entries.high && high) kernels.vectors.pick64(entries.high.byteOffset, codes, count, high.byteOffset);
    return numberColumn(count, valid, values, low, high);
  }
}

/** Decodes into memory that it reuses: a result is good until the next call. */
export class NumberDecoder {
  private readonly arrays: NumberArrays;
  private readonly limit: number;

  constructor(
    private readonly layout: NumberLayout,
    region: Region,
  ) {
    this.arrays = new NumberArrays(region);
    this.limit = surelyInRange(layout.type);
  }

  /** The values from an offset of any bytes on. What a null row stores is ignored. */
  decode(bytes: Uint8Array, at: number, count: number, valid: Uint8Array | null = null): NumberColumn {
    const { width, type } = this.layout;
    if (at + count * width > bytes.length) throw new Error("the values end too soon");
    return withScratch(() => {
      const source = addressOf(bytes.subarray(at), count * width);
      if (valid === null || type.kind === "float" || type.kind === "int") return this.decodeAt(source, count, valid);
      const cleared = scratch(count * width);
      unpack.clearNulls(source, width, addressOf(valid, count), count, cleared);
      return this.decodeAt(cleared, count, valid);
    });
  }

  /** The values at an address, which must be sound for null rows too. */
  decodeAt(source: number, count: number, valid: Uint8Array | null): NumberColumn {
    const { storage, width, type, steps } = this.layout;
    const values = this.arrays.valuesFor(count);
    if (storage === "float") {
      if (width === 8) kernels.bytes.copy(values.byteOffset, source, 8 * count);
      else (width === 4 ? unpack.fromFloat32 : unpack.fromFloat16)(source, count, values.byteOffset);
      return numberColumn(count, valid, values);
    }
    const column = this.integers(source, count, valid);
    if (type.kind === "bool") for (let row = 0; row < count; row++) values[row] = Number(values[row] !== 0);
    if (steps) {
      for (let row = 0; row < count; row++) values[row] = dayAt(steps, values[row]);
      checkRange(type, column);
    }
    return column;
  }

  private integers(source: number, count: number, valid: Uint8Array | null): NumberColumn {
    const { arrays } = this;
    const { storage, width, type, multiplier, divisor } = this.layout;
    const isSigned = storage === "signed";
    const values = arrays.valuesFor(count);
    if (isSigned && width === 4 && !multiplier && !divisor) {
      return this.checked(numberColumn(count, valid, values), unpack.fromInt32(source, count, values.byteOffset));
    }
    if (isSigned && width === 8) return this.fromInt64(source, count, valid);
    if (storage === "int96") return this.fromInt96(source, count, valid);
    const low = arrays.lowFor(count).byteOffset;
    if (storage !== "big-endian" && width < 8) unpack.widen(source, width, isSigned, count, low);
    else {
      const high = arrays.highFor(count).byteOffset;
      const needed =
        storage === "big-endian"
          ? unpack.splitBigEndian(source, width, count, low, high)
          : unpack.splitWide(source, width, isSigned, count, low, high);
      if (needed > 16) throw outOfRange(type, "of over 128 bits");
      if (needed > 8) return this.fromInt128(count, valid);
    }
    return this.fromInt64(low, count, valid);
  }

  private fromInt64(source: number, count: number, valid: Uint8Array | null): NumberColumn {
    const values = this.arrays.valuesFor(count);
    const integers = this.rescaled(source, count);
    const bound = unpack.fromInt64(integers, count, values.byteOffset);
    const low = bound > MAX_SAFE ? this.arrays.lowFor(count) : null;
    if (low && low.byteOffset !== integers) kernels.bytes.copy(low.byteOffset, integers, 8 * count);
    return this.checked(numberColumn(count, valid, values, low), bound);
  }

  /** The address of some 64-bit integers in the type's unit. */
  private rescaled(source: number, count: number): number {
    const { type, multiplier, divisor } = this.layout;
    if (!multiplier && !divisor) return source;
    const low = this.arrays.lowFor(count).byteOffset;
    if (divisor) unpack.divide(source, count, divisor, low);
    else if (multiplier) {
      const row = unpack.multiply(source, count, multiplier, low);
      if (row < count) {
        const stored = viewOf(viewAt(Uint8Array, source + 8 * row, 8)).getBigInt64(0, true);
        throw outOfRange(type, stored * BigInt(multiplier));
      }
    }
    return low;
  }

  private fromInt96(source: number, count: number, valid: Uint8Array | null): NumberColumn {
    const [values, low, high] = [this.arrays.valuesFor(count), this.arrays.lowFor(count), this.arrays.highFor(count)];
    const bound = kernels.nanos.fromInt96(source, count, values.byteOffset, low.byteOffset, high.byteOffset);
    return this.checked(withinBound(numberColumn(count, valid, values, low, high), bound), bound);
  }

  private fromInt128(count: number, valid: Uint8Array | null): NumberColumn {
    const [values, low, high] = [this.arrays.valuesFor(count), this.arrays.lowFor(count), this.arrays.highFor(count)];
    for (let row = 0; row < count; row++) values[row] = Number((high[row] << 64n) | BigInt.asUintN(64, low[row]));
    return this.checked(numberColumn(count, valid, values, low, high), Number.POSITIVE_INFINITY);
  }

  /** No value's size is above `bound`. */
  private checked(column: NumberColumn, bound: number): NumberColumn {
    if (bound >= this.limit) checkRange(this.layout.type, column);
    return column;
  }
}

function checkRange(type: DataType, column: NumberColumn): void {
  const { length, valid, values } = column;
  const limit = surelyInRange(type);
  for (let row = 0; row < length; row++) {
    if (Math.abs(values[row]) < limit || valid?.[row] === 0) continue;
    const value = exactAt(column, row);
    if (withinRange(type, value) === undefined) throw outOfRange(type, value);
  }
}

function outOfRange(type: DataType, value: Exact | string): TypeConflict {
  const message = `the stored value ${value} is beyond the range of ${formatType(type)}`;
  return new TypeConflict(message, "leave the column out");
}
