import type { Span } from "../../runtime/errors.js";
import {
  type DataType,
  type DecimalType,
  decimalOf,
  FLOAT,
  findColumn,
  INT,
  INT64,
  isNumeric,
  type ListType,
  listOf,
  MAX_DECIMAL_PRECISION,
  NULL,
  positionOf,
  type RecordType,
  recordOf,
  STRING,
  sameType,
  TIMESTAMP,
  TIMESTAMP_NS,
} from "../../runtime/vector/types.js";
import { type Exact, toExact, type Value } from "../../runtime/vector/value.js";
import { castValue, scaleOf } from "../../runtime/vector/values/cast.js";
import { absExact, withinRange } from "../../runtime/vector/values/exact.js";
import { parseValue } from "../../runtime/vector/values/text.js";
import { type CallExpr, castName, columnRef, type Expr, type LiteralExpr, literal } from "./expr.js";

/** The literal for a number as written, in the narrowest type that holds it; undefined if none does. */
export function numberLiteral(text: string): LiteralExpr | undefined {
  if (/^-?\d+$/.test(text)) {
    const value = text.length < 16 ? Number(text) + 0 : toExact(BigInt(text));
    if (typeof value === "number") return literal(INT, value);
    if (withinRange(INT64, value) !== undefined) return literal(INT64, value);
    const precision = String(absExact(value)).length;
    return precision <= MAX_DECIMAL_PRECISION ? literal(decimalOf(precision, 0), value) : undefined;
  }
  const value = Number(text);
  if (!Number.isFinite(value)) return undefined;
  const exact = /^-?\d*\.\d*$/.test(text) && typeOfDigits(text).precision <= MAX_DECIMAL_PRECISION;
  return exact ? { ...literal(FLOAT, value), digits: text } : literal(FLOAT, value);
}

function typeOfDigits(digits: string): DecimalType {
  const [whole, fraction = ""] = digits.replace(/^-?0*/, "").split(".");
  return decimalOf(Math.max(1, whole.length + fraction.length), fraction.length);
}

/** The narrowest decimal that holds all that an expression can give; undefined for a true float or a non-number. */
export function decimalTypeOf(expr: Expr): DecimalType | undefined {
  const { type } = expr;
  if (type.kind === "decimal") return type;
  if (type.kind === "null") return decimalOf(1, 0);
  if (type.kind === "float") return expr.kind === "literal" && expr.digits ? typeOfDigits(expr.digits) : undefined;
  if (type.kind !== "int" && type.kind !== "int64") return undefined;
  if (expr.kind === "literal") return decimalOf(String(absExact((expr.value ?? 0) as Exact)).length, 0);
  return decimalOf(type.kind === "int" ? 16 : 19, 0);
}

/** The digits before the point. */
export function wholeDigits({ precision, scale }: DecimalType): number {
  return precision - scale;
}

/** A decimal type with these digits before and after the point, or as many before it as there is room for. */
export function cappedDecimal(whole: number, scale: number): DecimalType {
  return decimalOf(Math.max(1, Math.min(MAX_DECIMAL_PRECISION, whole + scale)), scale);
}

/** The type that all the expressions widen to, as operands, branches or keys; undefined if there is none. */
export function commonType(exprs: readonly Expr[]): DataType | undefined {
  const typed = exprs.filter((expr) => expr.type.kind !== "null");
  if (typed.length === 0) return NULL;
  const first = typed[0].type;
  if (typed.every((expr) => sameType(expr.type, first))) return first;
  const kinds = new Set(typed.map((expr) => expr.type.kind));
  if (typed.every((expr) => isNumeric(expr.type))) return commonNumber(typed, kinds);
  if (kinds.size > 1) return commonTime(typed);
  if (first.kind === "record") return commonRecord(typed);
  const item = commonType(typed.flatMap(itemsOf));
  return item && listOf(item);
}

function commonNumber(exprs: readonly Expr[], kinds: ReadonlySet<DataType["kind"]>): DataType {
  if (!kinds.has("decimal")) return kinds.has("float") ? FLOAT : INT64;
  let [whole, scale] = [0, 0];
  for (const expr of exprs) {
    const type = decimalTypeOf(expr);
    if (!type) return FLOAT;
    whole = Math.max(whole, wholeDigits(type));
    scale = Math.max(scale, type.scale);
  }
  return cappedDecimal(whole, scale);
}

/** What each kind of time widens to, narrowest first. A time of day is also its text, which sorts as it does. */
const WIDER_TIMES: Readonly<Partial<Record<DataType["kind"], readonly DataType[]>>> = {
  date: [TIMESTAMP, TIMESTAMP_NS],
  timestamp: [TIMESTAMP_NS],
  "timestamp(9)": [],
  time: [STRING],
  duration: [],
};

/** Whether a type is another, or a time that widens to it. */
export function timeWidensTo({ kind }: DataType, wider: DataType): boolean {
  return kind === wider.kind || (WIDER_TIMES[kind] ?? []).some((type) => type.kind === wider.kind);
}

/** A string literal takes the type of a time that it meets, as a local midnight does. */
function commonTime(exprs: readonly Expr[]): DataType | undefined {
  const isDay = (expr: Expr): boolean => expr.kind === "literal" && expr.day !== undefined;
  const timed = exprs.find((expr) => !isDay(expr) && expr.type.kind in WIDER_TIMES) ?? exprs.find(isDay);
  if (!timed) return undefined;
  const widensTo = (type: DataType, expr: Expr): boolean => {
    if (expr.type.kind === "string" && expr.kind === "literal") return fitLiteral(expr, type) !== undefined;
    return (type.kind === "date" && isDay(expr)) || timeWidensTo(expr.type, type);
  };
  const candidates = [timed.type, ...(WIDER_TIMES[timed.type.kind] ?? [])];
  return candidates.find((type) => exprs.every((expr) => widensTo(type, expr)));
}

function commonRecord(records: readonly Expr[]): DataType | undefined {
  const members = new Map<string, Expr[]>();
  for (const record of records) {
    for (const { name } of (record.type as RecordType).fields) {
      if (!members.has(name)) members.set(name, []);
      members.get(name)?.push(fieldExpr(record, name));
    }
  }
  const fields = [...members].map(([name, exprs]) => ({ name, type: commonType(exprs) as DataType }));
  return fields.every((field) => field.type) ? recordOf(fields) : undefined;
}

/** The items of a list that is written out; undefined for one that is computed. */
export function writtenItems(list: Expr): readonly Expr[] | undefined {
  if (list.kind === "call") return list.name === "make_list" ? list.args : undefined;
  if (list.kind !== "literal" || list.type.kind !== "list" || list.value === null) return undefined;
  const { item } = list.type;
  return (list.value as readonly Value[]).map((value) => literal(item, value));
}

/** Expressions that stand for a list's items in `commonType`. */
export function itemsOf(list: Expr): readonly Expr[] {
  return writtenItems(list) ?? [columnRef({ name: "item", type: (list.type as ListType).item })];
}

/** A literal as another type, if it fits there. It goes by its `digits` to a type that holds them. */
export function fitLiteral(expr: LiteralExpr, type: DataType): LiteralExpr | undefined {
  if (expr.day !== undefined && type.kind === "date") return literal(type, expr.day);
  const byDigits = expr.digits !== undefined && (type.kind === "decimal" || type.kind === "timestamp(9)");
  const value = byDigits ? parseValue(type, expr.digits) : castValue(expr.type, type, expr.value);
  if (value === undefined) return undefined;
  // A whole number among fractions, as in `[1, 0.5]`, stays as exact as they do.
  const keepsDigits = expr.type.kind === "int" && type.kind === "float" && value !== null;
  return keepsDigits ? { ...literal(type, value), digits: String(value) } : literal(type, value);
}

/** Widens an expression to a type that `commonType` gave for it. */
export function convert(expr: Expr, type: DataType, span?: Span): Expr {
  if (sameType(expr.type, type)) return expr;
  const fitted = expr.kind === "literal" && fitLiteral(expr, type);
  if (fitted) return fitted;
  if (expr.kind === "call" && expr.name === "make_list" && type.kind === "list") {
    return nested(
      "make_list",
      type,
      expr.args.map((item) => convert(item, type.item, span)),
    );
  }
  if (expr.kind === "call" && expr.name === "make_record" && type.kind === "record") {
    const { fields } = expr.type as RecordType;
    const member = (name: string): Expr => expr.args[findColumn(fields, name)] ?? literal(NULL, null);
    return nested(
      "make_record",
      type,
      type.fields.map((field) => convert(member(field.name), field.type, span)),
    );
  }
  return castExpr(expr, type, span ?? (expr.kind === "call" ? expr.span : undefined));
}

/** A call of the cast that gives `type`. */
export function castExpr(expr: Expr, type: DataType, span?: Span): CallExpr {
  return { kind: "call", type, name: castName(type), args: [expr], canFail: !alwaysFits(expr.type, type), span };
}

function alwaysFits(from: DataType, to: DataType): boolean {
  if (from.kind === "null" || sameType(from, to)) return true;
  if (to.kind === "string") return from.kind !== "bytes";
  if (to.kind === "bytes") return true;
  if (from.kind === "string") return false;
  if (from.kind === "list" && to.kind === "list") return alwaysFits(from.item, to.item);
  if (from.kind === "record" && to.kind === "record") {
    return to.fields.every(({ name, type }) =>
      alwaysFits(from.fields[findColumn(from.fields, name)]?.type ?? NULL, type),
    );
  }
  if (to.kind !== "int" && to.kind !== "int64" && to.kind !== "decimal") return true;
  if (from.kind === "int" && to.kind === "int64") return true;
  const source = from.kind === "bool" ? decimalOf(1, 0) : decimalTypeOf(columnRef({ name: "value", type: from }));
  if (!source) return false;
  if (to.kind !== "decimal") return wholeDigits(source) <= (to.kind === "int" ? 15 : 18);
  // Rounding to fewer places can carry into one more digit.
  return wholeDigits(source) + Number(to.scale < scaleOf(from)) <= wholeDigits(to);
}

/** A list or record of plain literals is a literal. One with `digits` or a `day` isn't, so as to keep them. */
function nested(name: "make_list" | "make_record", type: DataType, args: readonly Expr[]): Expr {
  const plain = (arg: Expr): arg is LiteralExpr => arg.kind === "literal" && (arg.digits ?? arg.day) === undefined;
  if (!args.every(plain)) return { kind: "call", type, name, args, canFail: false };
  return literal(
    type,
    args.map((arg) => arg.value),
  );
}

/** A list of items that have one type. */
export function listExpr(items: readonly Expr[]): Expr {
  return nested("make_list", listOf(items[0]?.type ?? NULL), items);
}

export function recordExpr(names: readonly string[], values: readonly Expr[]): Expr {
  return nested("make_record", recordOf(names.map((name, i) => ({ name, type: values[i].type }))), values);
}

/** A field that the record is known to have. */
export function fieldExpr(record: Expr, name: string): Expr {
  const { fields } = record.type as RecordType;
  const position = positionOf(fields, name);
  const { type } = fields[position];
  if (record.kind === "literal") return literal(type, (record.value as readonly Value[] | null)?.[position] ?? null);
  if (record.kind === "call" && record.name === "make_record") return record.args[position];
  return { kind: "call", type, name: "field", args: [record], settings: { name }, canFail: false };
}
