// Selections, which are ascending row numbers, and the tests of numbers that kernels narrow them by.
import { copyTo, isInMemory, kernels, viewAt } from "../../kernels/module.js";
import { addressOf, scratch, withScratch } from "../../kernels/scratch.js";
import type { Column, NumberColumn } from "../../vector/column.js";
import { EVERY_ROW } from "../../vector/selections.js";
import type { Exact } from "../../vector/value.js";

const { filter } = kernels;

/** A kernel of `filter.ts`, with its own arguments already given. */
export type Narrowing = (rows: number, count: number, isWhole: boolean) => number;

/** Applies each narrowing in turn. A selection of all `length` rows needn't be in `rows` beforehand. */
export function narrow(rows: Int32Array, count: number, length: number, steps: readonly Narrowing[]): number {
  return withScratch(() => {
    const address = count < length || isInMemory(rows) ? addressOf(rows, count) : scratch(4 * length);
    let left = count;
    for (const step of steps) left = step(address, left, left === length);
    if (!isInMemory(rows)) rows.set(viewAt(Int32Array, address, left));
    return left;
  });
}

/** The narrowings that drop the rows where any of the columns is null. */
export function withoutNulls(columns: readonly Column[], length: number): Narrowing[] {
  return columns
    .filter(({ valid }) => valid !== null)
    .map(({ valid }): Narrowing => {
      return (rows, count, isWhole) => filter.dropNulls(addressOf(valid, length), rows, count, isWhole);
    });
}

function keepAll(rows: number, count: number, isWhole: boolean): number {
  if (isWhole) copyTo(rows, EVERY_ROW, count);
  return count;
}

export type Outcome = "less" | "equal" | "greater";

/** A constant's size is below this, so a row that passes 64 bits compares as this or its negative does. */
export const CONSTANT_LIMIT = 2n ** 63n - 1n;

/** The address of a column's rows as 64-bit integers. */
function clampedIntegers({ values, low, high }: NumberColumn, length: number): number {
  if (low === null || high === null) return addressOf(low, length);
  const clamp = (lower: bigint, row: number): bigint =>
    high[row] === lower >> 63n ? lower : values[row] < 0 ? -CONSTANT_LIMIT : CONSTANT_LIMIT;
  return addressOf(low.subarray(0, length).map(clamp), length);
}

/** Constants are within `CONSTANT_LIMIT`, and aren't NaN. */
export type NumberTest =
  /** Without a constant, two columns are compared. They hold neither NaN nor wide numbers. */
  | { readonly accepts: readonly Outcome[]; readonly constant?: Exact }
  | { readonly members: readonly Exact[] }
  /** Any value passes, in a column of any layout. */
  | { readonly isPresent: true };

const OUTCOME_BITS: Readonly<Record<Outcome, number>> = {
  less: filter.LESS,
  equal: filter.EQUAL,
  greater: filter.GREATER,
};

/** The outcomes as kernels take them. */
export function bitsOf(outcomes: readonly Outcome[]): number {
  return outcomes.reduce((bits, outcome) => bits | OUTCOME_BITS[outcome], 0);
}

type Tester = (columns: readonly NumberColumn[], length: number) => Narrowing;

/** A row's nearest double compares with a safe integer as the row does, so only a bigint calls for `low`. */
function comparer(accepts: readonly Outcome[], constant: Exact | undefined): Tester {
  const outcomes = bitsOf(accepts);
  return ([column, right], length) =>
    (rows, count, isWhole) => {
      const { values, low } = column;
      if (typeof constant === "bigint" && low !== null)
        return filter.compareIntegers(clampedIntegers(column, length), outcomes, constant, rows, count, isWhole);
      const left = addressOf(values, length);
      return constant === undefined
        ? filter.compareColumns(left, outcomes, addressOf(right.values, length), rows, count, isWhole)
        : filter.compareDoubles(left, outcomes, Number(constant), rows, count, isWhole);
    };
}

function searcher(members: readonly Exact[]): Tester {
  const size = members.length;
  const doubles = Float64Array.from(members, Number).sort();
  const isWide = members.some((member) => typeof member === "bigint");
  const integers = isWide ? BigInt64Array.from(members, BigInt).sort() : null;
  return ([column], length) =>
    (rows, count, isWhole) =>
      integers !== null && column.low !== null
        ? filter.searchIntegers(clampedIntegers(column, length), addressOf(integers, size), size, rows, count, isWhole)
        : filter.searchDoubles(addressOf(column.values, length), addressOf(doubles, size), size, rows, count, isWhole);
}

type Selector = (columns: readonly NumberColumn[], length: number, rows: Int32Array, count: number) => number;

/** Keeps the rows that pass a test, and so aren't null. */
export function numberSelector(test: NumberTest): Selector {
  if ("isPresent" in test) {
    return (columns, length, rows, count) => narrow(rows, count, length, [keepAll, ...withoutNulls(columns, length)]);
  }
  const tester = "members" in test ? searcher(test.members) : comparer(test.accepts, test.constant);
  return (columns, length, rows, count) =>
    narrow(rows, count, length, [tester(columns, length), ...withoutNulls(columns, length)]);
}
