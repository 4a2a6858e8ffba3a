import type { ScanFilter } from "../../exec/scan-filters.js";
import type { DataType } from "../../vector/types.js";
import { compareValues, type Value } from "../../vector/value.js";
import { castValue } from "../../vector/values/cast.js";

/** What is certain of a column in some rows. The ends are inclusive, and need not be values that occur. */
export interface Bounds {
  readonly min?: Value;
  readonly max?: Value;
  /** Absent when unknown. */
  readonly nulls?: "none" | "some" | "all";
  /** NaN may occur, though it is above `max`. */
  readonly nan?: boolean;
}

/** For a cast that keeps the order of values. */
export function castBounds(from: DataType, to: DataType, { min, max, nulls }: Bounds): Bounds {
  const cast = (end: Value | undefined): Value | undefined => (end === undefined ? end : castValue(from, to, end));
  return { min: cast(min), max: cast(max), nulls };
}

/** False only if a filter wants no row within the bounds. */
export function mayPass(type: DataType, filter: ScanFilter, { min, max, nulls, nan }: Bounds): boolean {
  if (filter.keepsNulls && nulls !== "none") return true;
  if (nulls === "all") return false;
  if (nan && (filter.max === undefined || Number.isNaN(filter.max))) return true;
  const isAbove = (a: Value | undefined, b: Value | undefined): boolean =>
    a !== undefined && b !== undefined && compareValues(type, a, b) > 0;
  return !isAbove(min, filter.max) && !isAbove(filter.min, max);
}
