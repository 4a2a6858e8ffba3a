import { type CallExpr, castName, type Expr } from "../../../compiler/plan/expr.js";
import { type Bounds, castBounds } from "../../../runtime/formats/binary/bounds.js";
import { hasDate, isNumeric, sameType } from "../../../runtime/vector/types.js";
import type { Value } from "../../../runtime/vector/value.js";
import { compareValues } from "../../../runtime/vector/value.js";

export type BoundsLookup = (column: string) => Bounds | undefined;

const OPPOSITES: Readonly<Record<string, string>> = { eq: "ne", ne: "eq", lt: "ge", le: "gt", gt: "le", ge: "lt" };

export function boundsOfValue(value: Value): Bounds {
  return value === null ? { nulls: "all" } : { min: value, max: value, nulls: "none" };
}

/** False only if no row within the bounds can satisfy all the conditions. */
export function mayMatch(conditions: readonly Expr[], lookup: BoundsLookup): boolean {
  return conditions.every((condition) => mayBe(true, condition, lookup));
}

/** True only if every row within the bounds satisfies the condition. */
export function mustMatch(condition: Expr, lookup: BoundsLookup): boolean {
  return !mayBe(false, condition, lookup) && isNeverNull(condition, lookup);
}

function isNeverNull(expr: Expr, lookup: BoundsLookup): boolean {
  if (expr.kind !== "call" || keepsOrder(expr)) return boundsOf(expr, lookup).nulls === "none";
  if (expr.name === "is_null") return true;
  const isKnown = ["and", "or", "not"].includes(expr.name) || Object.hasOwn(OPPOSITES, expr.name);
  return isKnown && expr.args.every((arg) => isNeverNull(arg, lookup));
}

function mayBe(wanted: boolean, expr: Expr, lookup: BoundsLookup): boolean {
  if (expr.kind !== "call") {
    const { min, max, nulls } = boundsOf(expr, lookup);
    return nulls !== "all" && (wanted ? max !== false : min !== true);
  }
  const { name, args } = expr;
  if (name === "not") return mayBe(!wanted, args[0], lookup);
  if (name === "and" || name === "or") {
    const each = (arg: Expr): boolean => mayBe(wanted, arg, lookup);
    return (name === "and") === wanted ? args.every(each) : args.some(each);
  }
  if (name === "is_null") return boundsOf(args[0], lookup).nulls !== (wanted ? "none" : "all");
  if (name === "is_in" && wanted) return mayBeListed(args[0], args[1], lookup);
  return !Object.hasOwn(OPPOSITES, name) || mayCompare(wanted ? name : OPPOSITES[name], args[0], args[1], lookup);
}

function mayBeListed(item: Expr, list: Expr, lookup: BoundsLookup): boolean {
  if (list.kind !== "literal" || list.type.kind !== "list" || !Array.isArray(list.value)) return true;
  const type = list.type.item;
  return list.value.some((value) => mayCompare("eq", item, { kind: "literal", type, value }, lookup));
}

function mayCompare(operator: string, left: Expr, right: Expr, lookup: BoundsLookup): boolean {
  const { type } = left;
  if (!sameType(type, right.type) || type.kind === "list" || type.kind === "record") return true;
  const mayPrecede = (low: Bounds, high: Bounds, orEqual: boolean): boolean =>
    low.min === undefined || high.max === undefined || compareValues(type, low.min, high.max) < Number(orEqual);
  const holds = (a: Bounds, b: Bounds): boolean => {
    if (operator === "eq") return mayPrecede(a, b, true) && mayPrecede(b, a, true);
    if (operator === "ne") return mayPrecede(a, b, false) || mayPrecede(b, a, false);
    return operator.startsWith("l") ? mayPrecede(a, b, operator === "le") : mayPrecede(b, a, operator === "ge");
  };
  const [lefts, rights] = [left, right].map((side) => rangesOf(boundsOf(side, lookup)));
  return lefts.some((a) => rights.some((b) => holds(a, b)));
}

function rangesOf(bounds: Bounds): Bounds[] {
  if (bounds.nulls === "all") return [];
  return bounds.nan ? [bounds, boundsOfValue(Number.NaN)] : [bounds];
}

function boundsOf(expr: Expr, lookup: BoundsLookup): Bounds {
  if (expr.kind === "literal") return boundsOfValue(expr.value);
  if (expr.kind === "column") return lookup(expr.name) ?? {};
  if (!keepsOrder(expr)) return {};
  const [input] = expr.args;
  return castBounds(input.type, expr.type, boundsOf(input, lookup));
}

/** Whether a call is a cast that keeps order, such as the binder puts around a column that meets a wider type. */
function keepsOrder({ name, type, args, settings }: CallExpr): boolean {
  if (name !== castName(type) || args.length !== 1 || Object.keys(settings ?? {}).length > 0) return false;
  const from = args[0].type;
  return hasDate(from) ? hasDate(type) : from.kind !== "float" && isNumeric(from) && isNumeric(type);
}
