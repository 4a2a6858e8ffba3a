// pandas stores an evenly spaced index as three numbers in a file's metadata, in place of a column.

import { parseObject } from "../../io/commit/markers.js";
import { columnFromValues } from "../../vector/builder/index.js";
import { type Column, numberColumn } from "../../vector/column.js";
import { DATE, INT64, TIMESTAMP, TIMESTAMP_NS } from "../../vector/types.js";
import { type Exact, toExact } from "../../vector/value.js";
import { type StoredColumn, Unsupported } from "./columns.js";
import type { CalendarSteps, NumberLayout } from "./numbers.js";

export const PANDAS_KEY = "pandas";
/** What pandas calls an index that it stores as a column, if it has no name or that of another column. */
const UNNAMED_INDEX = "__index_level_0__";

export interface RowRange {
  readonly kind: "range";
  readonly start: Exact;
  readonly step: Exact;
  /** It has no name and only numbers the rows, so by itself it makes no column. */
  readonly isDefault: boolean;
}

export function isRange(column: StoredColumn<unknown>): column is StoredColumn<RowRange> {
  return (column.node as Partial<RowRange>).kind === "range";
}

/** A column that numbers a file's rows from 0. */
export function rowNumbers(name: string): StoredColumn<RowRange> {
  const node = { kind: "range", start: 0, step: 1, isDefault: false } as const;
  return { name, type: INT64, decoded: INT64, isRounded: false, node };
}

/** The range indexes of a table with these columns. One of another length was left behind by a change of the rows. */
export function rangeIndexes(
  metadata: string | undefined,
  rows: number,
  names: readonly string[],
): StoredColumn<RowRange>[] {
  // As JSON numbers, large bounds would be rounded.
  const quoted = metadata?.replace(/("(?:start|stop|step)":\s*)(-?\d+)/g, '$1"$2"');
  const described = quoted === undefined ? undefined : parseObject(quoted)?.index_columns;
  if (!Array.isArray(described)) return [];
  return described.flatMap((index: Readonly<Record<string, unknown>> | null): StoredColumn<RowRange>[] => {
    const bounds = [index?.start, index?.stop, index?.step].map(String);
    if (index?.kind !== "range" || !bounds.every((bound) => /^-?\d+$/.test(bound))) return [];
    const [start, stop, step] = bounds.map(BigInt);
    if (step === 0n || lengthOf(start, stop, step) !== rows) return [];
    const given = index.name == null ? undefined : String(index.name);
    const name = given === undefined || names.includes(given) ? UNNAMED_INDEX : given;
    if (names.includes(name)) return [];
    const isDefault = given === undefined && (rows === 0 || (start === 0n && step === 1n));
    const node = { kind: "range", start: toExact(start), step: toExact(step), isDefault } as const;
    return [{ name, type: INT64, decoded: INT64, isRounded: false, node }];
  });
}

function lengthOf(start: bigint, stop: bigint, step: bigint): number {
  return step < 0n ? lengthOf(-start, -stop, -step) : Math.max(0, Number((stop - start + step - 1n) / step));
}

export function rangeColumn({ start, step }: RowRange, firstRow: number, count: number): Column {
  const [first, stride] = [Number(start), Number(step)];
  if (!Number.isSafeInteger(Math.abs(first) + Math.abs(stride) * (firstRow + count))) {
    const exact = (_: unknown, row: number): Exact => toExact(BigInt(start) + BigInt(step) * BigInt(firstRow + row));
    return columnFromValues(INT64, Array.from({ length: count }, exact));
  }
  const values = new Float64Array(count);
  for (let row = 0; row < count; row++) values[row] = first + stride * (firstRow + row);
  return numberColumn(count, null, values);
}

// pandas stores a period as its ordinal: how many periods of its frequency lie between 1970's first and it.
const MONTHS = "JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC".split(" ");
const WEEKDAYS = "SUN MON TUE WED THU FRI SAT".split(" ");
/** By the names that they have had since pandas 2.2, and before. */
const CLOCK_UNITS: readonly (readonly [RegExp, Partial<NumberLayout>])[] = [
  [/^(h|H)$/, { multiplier: 3600e6 }],
  [/^(min|T)$/, { multiplier: 60e6 }],
  [/^(s|S)$/, { multiplier: 1e6 }],
  [/^(ms|L)$/, { multiplier: 1000 }],
  [/^(us|U)$/, {}],
  [/^(ns|N)$/, { type: TIMESTAMP_NS }],
];

/** Reads periods as their starts. In a frequency such as `2M`, ordinals still count single months. */
export function periodLayout(frequency: string): NumberLayout {
  const [, unit = "", end] = /^\d*([a-z]+)(?:-([A-Z]{3}))?$/i.exec(frequency) ?? [];
  const stored = { storage: "signed", width: 8 } as const;
  const scale = CLOCK_UNITS.find(([names]) => names.test(unit))?.[1];
  if (scale) return { ...stored, type: TIMESTAMP, ...scale };
  const steps = calendarSteps(unit, end);
  if (!steps) throw new Unsupported(`period[${frequency}]`);
  return { ...stored, type: DATE, steps };
}

/** `end` is the last month of a year, or the last day of a week. */
function calendarSteps(unit: string, end: string | undefined): CalendarSteps | undefined {
  const [lastMonth, lastDay] = [MONTHS.indexOf(end ?? "DEC"), WEEKDAYS.indexOf(end ?? "SUN")];
  if (/^[YAQ]$/.test(unit) && lastMonth >= 0)
    return { unit: "month", size: unit === "Q" ? 3 : 12, first: lastMonth - 11 };
  if (unit === "W" && lastDay >= 0) return { unit: "day", size: 7, first: lastDay - 10 };
  if (unit === "M") return { unit: "month", size: 1, first: 0 };
  return unit === "D" || unit === "B" ? { unit: unit === "D" ? "day" : "weekday", size: 1, first: 0 } : undefined;
}
