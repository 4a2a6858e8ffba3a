import type { DataType } from "./types.js";

/**
 * A whole number of any size: a `number` while it is a safe integer, and only otherwise a `bigint`.
 * Each value has one form, so `===` and `<` just work, and ordinary data never allocates.
 */
export type Exact = number | bigint;

/**
 * One cell, as literals, divisions and slow paths hold it.
 *
 * | type | value |
 * |---|---|
 * | bool, string, bytes | `boolean`, `string`, `Uint8Array` |
 * | int, float | `number` (an int is never -0) |
 * | date | days since 1970 |
 * | int64, timestamp, decimal | an `Exact`: the number, microseconds since 1970, or the number times 10^scale |
 * | timestamp(9) | an `Exact`: nanoseconds since 1970 |
 * | time | microseconds since midnight |
 * | duration | `[months, days, microseconds]` |
 * | list, record | an array of the items, or of the fields in order |
 */
export type Value = null | boolean | number | bigint | string | Uint8Array | readonly Value[];

const MAX_SAFE = BigInt(Number.MAX_SAFE_INTEGER);

export function toExact(value: bigint): Exact {
  return value >= -MAX_SAFE && value <= MAX_SAFE ? Number(value) : value;
}

/** Orders strings by code point. JavaScript's `<` goes by UTF-16 unit, which misplaces astral characters. */
export function compareStrings(a: string, b: string): number {
  const shared = Math.min(a.length, b.length);
  for (let i = 0; i < shared; i++) {
    if (a.charCodeAt(i) !== b.charCodeAt(i)) return (a.codePointAt(i) as number) - (b.codePointAt(i) as number);
  }
  return a.length - b.length;
}

/** Orders numbers with NaN equal to itself and above all others, and -0 equal to 0. */
export function compareNumbers(a: Exact, b: Exact): number {
  if (a < b) return -1;
  if (a > b) return 1;
  return Number(Number.isNaN(a)) - Number(Number.isNaN(b));
}

const MICROS_PER_DAY = 86_400_000_000n;

/** What durations compare and group by: their microseconds, counting a month as 30 days. */
export function durationLength(duration: readonly Value[]): Exact {
  const [months, days, micros] = duration as readonly Exact[];
  return toExact((BigInt(months) * 30n + BigInt(days)) * MICROS_PER_DAY + BigInt(micros));
}

/** The ascending order of two values of one type, nulls last at every depth. */
export function compareValues(type: DataType, a: Value, b: Value): number {
  if (a === null || b === null) return Number(a === null) - Number(b === null);
  switch (type.kind) {
    case "bool":
      return Number(a) - Number(b);
    case "string":
      return compareStrings(a as string, b as string);
    case "bytes":
      return Buffer.compare(a as Uint8Array, b as Uint8Array);
    case "duration":
      return compareNumbers(durationLength(a as Value[]), durationLength(b as Value[]));
    case "list":
      return compareSequences(() => type.item, a as Value[], b as Value[]);
    case "record":
      return compareSequences((i) => type.fields[i].type, a as Value[], b as Value[]);
    default:
      return compareNumbers(a as Exact, b as Exact);
  }
}

function compareSequences(typeAt: (i: number) => DataType, a: readonly Value[], b: readonly Value[]): number {
  const shared = Math.min(a.length, b.length);
  for (let i = 0; i < shared; i++) {
    const order = compareValues(typeAt(i), a[i], b[i]);
    if (order !== 0) return order;
  }
  return a.length - b.length;
}
