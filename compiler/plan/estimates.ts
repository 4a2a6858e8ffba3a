import { fieldsOf, layoutOf } from "../../runtime/vector/column.js";
import { type DataType, isNumeric, isTemporal, isTimestamp, type Schema } from "../../runtime/vector/types.js";
import type { Value } from "../../runtime/vector/value.js";
import { type CallExpr, type ColumnExpr, columnsOf, conjunctsOf, type Expr } from "./expr.js";
import type { ColumnStatistics, Statistics } from "./source.js";

/** The unfiltered table that a column comes from. Columns of one table share the object. */
export interface Origin {
  readonly rows: number;
  /** For the groups of an aggregate: how many keys, which together never repeat. */
  readonly keyCount?: number;
}

export interface ColumnEstimate extends ColumnStatistics {
  readonly distinct: number;
  /** The distinct values before any filter. Joins divide by this, so a filter on one side thins their output. */
  readonly domain: number;
  /** The share of the domain that filters on this very column have kept. */
  readonly kept: number;
  /** Nobody counted `domain`: it is only an upper bound. */
  readonly guessed: boolean;
  readonly origin: Origin;
}

/** What is expected of some rows. Every column has an entry. */
export interface RowsEstimate {
  readonly rows: number;
  readonly columns: ReadonlyMap<string, ColumnEstimate>;
}

const DEFAULT_WIDTH = 16;

/** Fills the gaps in what a source knows of a column. */
export function columnFrom(type: DataType, origin: Origin, known: ColumnStatistics = {}): ColumnEstimate {
  const possible = Math.min(known.distinct ?? Number.POSITIVE_INFINITY, valuesBetween(type, known.min, known.max));
  const distinct = Math.max(1, Math.min(origin.rows, possible));
  return { ...known, distinct, domain: distinct, kept: 1, guessed: known.distinct === undefined, origin };
}

/** What a source's statistics say of these of its columns. */
export function estimateFrom({ rows, columns }: Statistics, schema: Schema): RowsEstimate {
  const origin = { rows };
  return {
    rows,
    columns: new Map(schema.map(({ name, type }) => [name, columnFrom(type, origin, columns.get(name))])),
  };
}

/** Infinite unless the type is discrete and both ends are known. */
export function valuesBetween(type: DataType, min: Value | undefined, max: Value | undefined): number {
  if (type.kind === "bool") return 2;
  const [low, high] = [numberOf(min), numberOf(max)];
  return isDiscrete(type) && low !== undefined && high !== undefined ? high - low + 1 : Number.POSITIVE_INFINITY;
}

function isDiscrete(type: DataType): boolean {
  return isTemporal(type) || (isNumeric(type) && type.kind !== "float");
}

/** A value's place on the number line, if it has one. */
export function numberOf(value: Value | undefined): number | undefined {
  const number = typeof value === "bigint" ? Number(value) : value;
  return typeof number === "number" && Number.isFinite(number) ? number : undefined;
}

export function columnOf({ columns }: RowsEstimate, name: string): ColumnEstimate {
  return columns.get(name) as ColumnEstimate;
}

/** A random share of the rows. A value survives unless every one of its rows is dropped. */
export function thinned(input: RowsEstimate, share: number): RowsEstimate {
  if (share >= 1) return input;
  const columns = new Map<string, ColumnEstimate>();
  for (const [name, column] of input.columns) {
    const survives = 1 - (1 - share) ** Math.max(1, input.rows / column.distinct);
    columns.set(name, { ...column, distinct: Math.max(1, column.distinct * survives) });
  }
  return { rows: Math.max(Math.min(1, input.rows), input.rows * share), columns };
}

/** The distinct combinations of some columns. Those of one table can't make more than that table has rows. */
export function combinationsOf(input: RowsEstimate, names: readonly string[]): number {
  const byOrigin = new Map<Origin, number>();
  for (const name of names) {
    const { origin, distinct } = columnOf(input, name);
    byOrigin.set(origin, (byOrigin.get(origin) ?? 1) * distinct);
  }
  let combinations = 1;
  for (const [origin, count] of byOrigin) combinations *= Math.min(count, Math.max(1, origin.rows));
  return Math.min(combinations, input.rows);
}

/** The distinct values of some columns together. Those of one table with one domain are taken to draw on the same values. */
export function distinctIn(columns: readonly ColumnEstimate[]): number {
  const drawn = new Map<Origin, Map<number, number>>();
  let total = 0;
  for (const { origin, domain, distinct } of columns) {
    const byDomain = drawn.get(origin) ?? new Map<number, number>();
    const before = byDomain.get(domain) ?? 0;
    const after = Math.min(before + distinct, Math.max(before, distinct, domain));
    drawn.set(origin, byDomain.set(domain, after));
    total += after - before;
  }
  return total;
}

function bytesOf(type: DataType, width = DEFAULT_WIDTH): number {
  const layout = layoutOf(type);
  if (layout === "number") return 8;
  return layout === "record" ? fieldsOf(type).reduce((sum, field) => sum + bytesOf(field.type), 0) : 4 + width;
}

/** The bytes of one row in memory. */
export function rowBytes(schema: Schema, { columns }: RowsEstimate): number {
  return schema.reduce((sum, { name, type }) => sum + bytesOf(type, columns.get(name)?.width), 0);
}

export interface Estimate extends RowsEstimate {
  /** In memory. */
  readonly bytes: number;
}

export function limited(input: RowsEstimate, count: number): RowsEstimate {
  const rows = Math.min(input.rows, count);
  const cap = (column: ColumnEstimate): ColumnEstimate => ({
    ...column,
    distinct: Math.max(1, Math.min(column.distinct, rows)),
  });
  return { rows, columns: new Map([...input.columns].map(([name, column]) => [name, cap(column)])) };
}

/** The rows that `explode` and `upsample` are taken to make of one. */
const EXPANSION = 4;

/** Several rows for each one, with new values in a column. */
export function expanded({ rows, columns }: RowsEstimate, column: string): RowsEstimate {
  return { rows: rows * EXPANSION, columns: new Map([...columns].filter(([name]) => name !== column)) };
}

/** The rows of `left`, with the columns of both. */
export function widened(left: RowsEstimate, right: RowsEstimate): RowsEstimate {
  return { rows: left.rows, columns: new Map([...right.columns, ...left.columns]) };
}

/** A function has no more values than its arguments have together. */
export function computed(input: RowsEstimate, expr: Expr): ColumnEstimate {
  if (expr.kind === "column") return columnOf(input, expr.name);
  const names = [...columnsOf(expr)];
  const only = names.length === 1 ? columnOf(input, names[0]) : undefined;
  const origin: Origin = only?.origin ?? { rows: input.rows };
  const most = Math.min(resultCount(input, expr), expr.type.kind === "bool" ? 2 : Number.POSITIVE_INFINITY);
  const distinct = Math.max(1, Math.min(most, combinationsOf(input, names)));
  const domain = Math.max(distinct, Math.min(most, only?.domain ?? 1));
  const guessed = names.some((name) => columnOf(input, name).guessed);
  return { distinct, domain, kept: only?.kept ?? 1, guessed, origin, width: only?.width };
}

/** A bound on the results of the functions that are commonly used to make few groups of many values. */
function resultCount(input: RowsEstimate, expr: Expr): number {
  if (expr.kind !== "call") return expr.kind === "literal" ? 1 : columnOf(input, expr.name).distinct;
  if (expr.estimates?.givesBranch) {
    const branches = expr.args.filter((_, i) => i % 2 === 1 || i === expr.args.length - 1);
    return branches.reduce((sum, branch) => sum + resultCount(input, branch), 0);
  }
  const [arg] = expr.args;
  // Time functions cut a `timestamp(9)` to microseconds first.
  const first = arg?.kind === "call" && arg.name === "timestamp" && isTimestamp(arg.args[0].type) ? arg.args[0] : arg;
  const isDayOfTime = expr.type.kind === "date" && expr.args.length === 1 && isTimestamp(first.type);
  const { distinct = Number.POSITIVE_INFINITY, periodDays = isDayOfTime ? 1 : undefined } = expr.estimates ?? {};
  if (periodDays === undefined || first.kind !== "column") return distinct;
  const { min, max } = columnOf(input, first.name);
  const unitsPerDay = first.type.kind === "date" ? 1 : first.type.kind === "timestamp" ? 86_400e6 : 86_400e9;
  const span = ((numberOf(max) ?? Number.NaN) - (numberOf(min) ?? Number.NaN)) / unitsPerDay;
  return Math.min(distinct, Math.ceil(Number.isNaN(span) ? 30 : span / periodDays + 1));
}

/** The shares of rows that conditions are taken to keep when statistics say nothing. */
const UNKNOWN = 0.5;
const EQUALITY = 0.05;
const RANGE = 1 / 3;
const NULLS = 0.1;

const MIRRORED: Readonly<Record<string, string>> = { lt: "gt", le: "ge", gt: "lt", ge: "le" };

/** What one term does: the share of rows that it keeps, and the bounds that it leaves on a column that it tests. */
interface Effect {
  readonly share: number;
  readonly bounds?: Pick<ColumnEstimate, "min" | "max">;
}

/** The rows that pass a condition. Terms are taken in turn, so two bounds on one column make a range. */
export function filtered(input: RowsEstimate, predicate: Expr): RowsEstimate {
  let current = input;
  for (const term of conjunctsOf(predicate)) {
    const { share, bounds } = effectOf(current, term);
    const [column, ...others] = columnsOf(term);
    const before = current;
    current = thinned(before, share);
    if (column === undefined || others.length > 0) continue;
    const tested = columnOf(before, column);
    const distinct = Math.max(1, tested.distinct * share);
    const narrowed = { ...tested, ...bounds, distinct, kept: tested.kept * share };
    current = { rows: current.rows, columns: new Map(current.columns).set(column, narrowed) };
  }
  return current;
}

/** The share of rows that pass a condition. */
export function selectivity(input: RowsEstimate, predicate: Expr): number {
  if (conjunctsOf(predicate).length === 1) return effectOf(input, predicate).share;
  return input.rows > 0 ? filtered(input, predicate).rows / input.rows : 1;
}

function effectOf(input: RowsEstimate, term: Expr): Effect {
  if (term.kind === "literal") return { share: term.value === true ? 1 : 0 };
  if (term.kind === "column") return { share: UNKNOWN };
  const [first, second] = term.args;
  switch (term.name) {
    case "or":
      return { share: 1 - term.args.reduce((missed, arg) => missed * (1 - selectivity(input, arg)), 1) };
    case "not":
      return { share: 1 - selectivity(input, first) };
    case "is_null":
      return { share: (first.kind === "column" ? columnOf(input, first.name).nullFraction : undefined) ?? NULLS };
    case "eq":
      return equality(input, first, second);
    case "ne":
      return { share: Math.max(UNKNOWN, 1 - equality(input, first, second).share) };
    case "is_in":
      return membership(input, first, itemCount(second));
    default:
      if (Object.hasOwn(MIRRORED, term.name)) return comparison(input, term);
      return { share: term.estimates?.selectivity ?? UNKNOWN };
  }
}

function itemCount(list: Expr): number {
  if (list.kind === "literal") return (list.value as readonly Value[] | null)?.length ?? 0;
  return list.kind === "call" ? list.args.length : 1;
}

function equality(input: RowsEstimate, a: Expr, b: Expr): Effect {
  if (a.kind !== "column" || b.kind !== "column") return membership(input, a.kind === "literal" ? b : a, 1);
  return { share: 1 / Math.max(columnOf(input, a.name).distinct, columnOf(input, b.name).distinct) };
}

function membership(input: RowsEstimate, tested: Expr, values: number): Effect {
  if (tested.kind !== "column") return { share: Math.min(UNKNOWN, values * EQUALITY) };
  const { distinct, guessed, min } = columnOf(input, tested.name);
  const uninformed = guessed && numberOf(min) === undefined;
  const each = uninformed ? Math.max(EQUALITY, 1 / distinct) : 1 / distinct;
  return { share: Math.min(1, values * each) };
}

function boundOf(expr: Expr): number | undefined {
  return expr.kind === "literal" ? numberOf(expr.value) : undefined;
}

function comparison(input: RowsEstimate, { name, args: [a, b] }: CallExpr): Effect {
  const [tested, bound, operator] = a.kind === "column" ? [a, boundOf(b), name] : [b, boundOf(a), MIRRORED[name]];
  if (tested.kind !== "column" || bound === undefined) return { share: RANGE };
  const step = isDiscrete(tested.type) && (operator === "lt" || operator === "gt") ? 1 : 0;
  return operator === "lt" || operator === "le"
    ? range(input, tested, Number.NEGATIVE_INFINITY, bound - step)
    : range(input, tested, bound + step, Number.POSITIVE_INFINITY);
}

function range(input: RowsEstimate, tested: ColumnExpr, low: number, high: number): Effect {
  const column = columnOf(input, tested.name);
  const [least, most] = [numberOf(column.min), numberOf(column.max)];
  // Two floats can lie further apart than any float says.
  if (least === undefined || most === undefined || !Number.isFinite(most - least)) return { share: RANGE };
  const [min, max] = [Math.max(least, low), Math.min(most, high)];
  if (min > max) return { share: 0 };
  const step = isDiscrete(tested.type) ? 1 : 0;
  const covered = most > least ? (max - min + step) / (most - least + step) : 1;
  return { share: Math.max(covered, 1 / column.distinct), bounds: { min, max } };
}
