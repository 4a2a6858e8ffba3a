import {
  literalOperand,
  mayBeBig,
  type Operand,
  type RowCode,
  rangeArguments,
} from "../../../compiler/codegen/expression/row-code.js";
import type { CallSite, SelectionForm, Term, VectorForm } from "../../../compiler/codegen/functions.js";
import { convert, decimalTypeOf, wholeDigits } from "../../../compiler/plan/coerce.js";
import { type CallExpr, type Expr, literal } from "../../../compiler/plan/expr.js";
import { CONSTANT_LIMIT, type Outcome } from "../../../runtime/operators/expression/selection.js";
import { totalMicros } from "../../../runtime/operators/expression/times.js";
import { layoutOf } from "../../../runtime/vector/column.js";
import { BOOL, type DataType, INT, INT64 } from "../../../runtime/vector/types.js";
import type { Exact, Value } from "../../../runtime/vector/value.js";
import { scaleOf } from "../../../runtime/vector/values/cast.js";
import type { Duration } from "../../../runtime/vector/values/duration.js";
import { absExact } from "../../../runtime/vector/values/exact.js";
import type { Example } from "../define.js";
import { asDecimal } from "./arithmetic.js";
import { callOf, type Definition, inCategory, refuseArgument, requireCommonType, spelling } from "./define.js";
import { exactOperation, isElapsed, rescaled } from "./exact.js";

export type Comparison = "eq" | "ne" | "lt" | "le" | "gt" | "ge";

const JS_OPERATORS: Readonly<Record<Comparison, string>> = {
  eq: "===",
  ne: "!==",
  lt: "<",
  le: "<=",
  gt: ">",
  ge: ">=",
};

/** Two expressions of one type that compare as these do. A column keeps its own type where it can. */
function comparable(site: CallSite, a: Expr, b: Expr): Expr[] {
  const what = site.name in JS_OPERATORS ? `the sides of \`${spelling(site.name)}\`` : `the values in \`${site.name}\``;
  const common = requireCommonType(site, [a, b], what);
  const converted = [convert(a, common, site.span), convert(b, common, site.span)];
  if (common.kind !== "decimal") return converted;
  const fitsCommon = (expr: Expr): boolean => wholeDigits(decimalTypeOf(expr) ?? common) <= wholeDigits(common);
  if (fitsCommon(a) && fitsCommon(b)) return converted;
  // No decimal type holds both, and a comparison must not fail.
  return [callOf(site, INT, [asDecimal(a), asDecimal(b)], { name: "compare_decimals" }), literal(INT, 0)];
}

export function comparisonOf(site: CallSite, name: Comparison, a: Expr, b: Expr): Expr {
  return callOf(site, BOOL, comparable(site, a, b), { name });
}

/** Code that compares two operands of one type, neither of them null. */
export function comparisonCode(code: RowCode, a: Operand, name: Comparison, b: Operand): string {
  const operator = JS_OPERATORS[name];
  const layout = layoutOf(a.type);
  if (layout === "text" && (a.form === "range" || b.form === "range")) {
    const ranges = [rangeArguments(code.range(a)), rangeArguments(code.range(b))];
    if (name !== "eq" && name !== "ne") return `${code.call("compareBytes", ...ranges)} ${operator} 0`;
    return (name === "ne" ? "!" : "") + code.call("equalBytes", ...ranges);
  }
  const [left, right] = [code.value(a), code.value(b)];
  if (layout !== "number")
    return `${code.call("compareValues", code.constant("type", a.type), left, right)} ${operator} 0`;
  if (a.type.kind !== "float") return `${left} ${operator} ${right}`;
  if (name === "gt" || name === "ge") return floatComparison(code, b, name === "gt" ? "lt" : "le", a);
  return floatComparison(code, a, name, b);
}

/** NaN equals itself, and is above all else. Only NaN differs from itself in JavaScript. */
function floatComparison(code: RowCode, a: Operand, name: Comparison, b: Operand): string {
  const [left, right] = [code.value(a), code.value(b)];
  const [leftIsNumber, rightIsNumber] = [a, b].map((x) => x.form === "literal" && !Number.isNaN(x.value));
  if (rightIsNumber || (leftIsNumber && (name === "eq" || name === "ne")))
    return `${left} ${JS_OPERATORS[name]} ${right}`;
  if (name === "lt") return leftIsNumber ? `!(${left} >= ${right})` : `(!(${left} >= ${right}) && ${left} === ${left})`;
  if (name === "le") return leftIsNumber ? `!(${left} > ${right})` : `(${left} <= ${right} || ${right} !== ${right})`;
  return `${name === "ne" ? "!" : ""}(${left} === ${right} || (${left} !== ${left} && ${right} !== ${right}))`;
}

const OUTCOMES: Readonly<Record<Comparison, readonly Outcome[]>> = {
  eq: ["equal"],
  ne: ["less", "greater"],
  lt: ["less"],
  le: ["less", "equal"],
  gt: ["greater"],
  ge: ["equal", "greater"],
};

const MIRRORED: Readonly<Record<Outcome, Outcome>> = { less: "greater", equal: "equal", greater: "less" };

/** Whether a kernel can test a column of this type against a constant. */
export function suitsKernel(type: DataType, value: Value): value is Exact {
  if (typeof value === "number") return !Number.isNaN(value);
  const isNarrow = type.kind !== "decimal" || type.precision <= 18;
  return typeof value === "bigint" && isNarrow && absExact(value) < CONSTANT_LIMIT;
}

function selectionOf(accepts: readonly Outcome[], a: Expr, b: Expr): SelectionForm | undefined {
  if (b.kind === "literal")
    return suitsKernel(a.type, b.value) ? { args: [a], test: { accepts, constant: b.value } } : undefined;
  if (a.kind === "literal")
    return selectionOf(
      accepts.map((outcome) => MIRRORED[outcome]),
      b,
      a,
    );
  const isPlain = ({ type }: Expr): boolean =>
    ["int", "date", "time", "decimal"].includes(type.kind) && !mayBeBig(type);
  return isPlain(a) && isPlain(b) ? { args: [a, b], test: { accepts } } : undefined;
}

function comparisonTerm(a: Term, name: Comparison, b: Term): Term {
  if (name === "eq") return ["equal", a, b];
  if (name === "ne") return ["not", ["equal", a, b]];
  if (name === "lt" || name === "gt") return name === "lt" ? ["less", a, b] : ["less", b, a];
  return ["not", comparisonTerm(a, name === "le" ? "gt" : "lt", b)];
}

/** Text that an expression makes is better compared in the loop that makes it. */
function textComparison(accepts: readonly Outcome[], args: readonly Expr[]): VectorForm | undefined {
  const areStored = args.some(({ kind }) => kind === "column") && args.every(({ kind }) => kind !== "call");
  return areStored && layoutOf(args[0].type) === "text" ? { name: "compare", settings: { accepts } } : undefined;
}

/** The sides of `later - earlier > duration` in microseconds, so that no row makes a duration. */
function elapsedMicros({ args: [elapsed, limit] }: CallExpr, code: RowCode): Operand[] | undefined {
  if (!isElapsed(elapsed) || limit.kind !== "literal" || limit.value === null) return undefined;
  const [later, earlier] = code.evaluateAll(elapsed.args);
  return [
    exactOperation(code, INT64, later, "-", earlier),
    literalOperand(INT64, totalMicros(limit.value as Duration)),
  ];
}

function refuseNullLiteral(site: CallSite): void {
  const at = site.args.findIndex((arg) => arg.kind === "literal" && arg.type.kind === "null");
  if (at < 0) return;
  site.fail("null-comparison", `\`${spelling(site.name)} null\` is never true`, {
    at,
    hint: site.name === "eq" ? "write `x is null`" : "write `x is not null`, the opposite of `x is null`",
  });
}

function comparison(name: Comparison, summary: string, example: Example): Definition {
  return {
    operator: name,
    signature: `a ${spelling(name)} b`,
    summary,
    example,
    types: "Comparison",
    bind(site) {
      if (name === "eq" || name === "ne") refuseNullLiteral(site);
      return comparisonOf(site, name, site.args[0], site.args[1]);
    },
    emit(call, code) {
      const [a, b] = elapsedMicros(call, code) ?? code.evaluateAll(call.args);
      const result = comparisonCode(code, a, name, b);
      return layoutOf(a.type) === "number" ? code.pure(call, [a, b], result) : code.guarded(call, [a, b], result);
    },
    vectorized: ({ args }) => textComparison(OUTCOMES[name], args),
    selection: ({ args: [a, b] }) => selectionOf(OUTCOMES[name], a, b),
    simd: ({ args: [a, b] }) => (layoutOf(a.type) === "number" ? { value: comparisonTerm(a, name, b) } : undefined),
  };
}

export const comparisonOperators = inCategory("Operators", [
  comparison("eq", "Whether two values are equal; null if either is null. NaN equals itself.", ["0.0 == -0.0", "true"]),
  comparison("ne", "Whether two values differ; null if either is null.", ['"a" != "A"', "true"]),
  comparison("lt", "Whether `a` sorts before `b`. Strings go by code point.", ['"Z" < "a"', "true"]),
  comparison("le", "Whether `a` sorts before `b` or equals it.", ["[1, 2] <= [1, 2, 0]", "true"]),
  comparison("gt", "Whether `a` sorts after `b`. NaN is above every number.", ["sqrt(-1) > 1e308", "true"]),
  comparison("ge", "Whether `a` sorts after `b` or equals it.", ['date("2024-05-01") >= "2024-01-01"', "true"]),
  {
    operator: "compare_decimals",
    signature: "compare_decimals(a, b)",
    summary: "-1, 0 or 1 for decimals that no one type holds.",
    types: null,
    bind(site) {
      const args = site.args.map((arg, at) =>
        arg.type.kind === "decimal" ? arg : refuseArgument(site, at, "a decimal"),
      );
      return callOf(site, INT, args);
    },
    emit(call, code) {
      const args = code.evaluateAll(call.args);
      const scale = Math.max(...args.map((arg) => scaleOf(arg.type)));
      const [a, b] = args.map((arg) => code.value(rescaled(code, arg, scale)));
      return code.pure(call, args, `${a} < ${b} ? -1 : ${a} > ${b} ? 1 : 0`);
    },
  },
]);
