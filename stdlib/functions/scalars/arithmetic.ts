import { literalOperand, type Operand, type RowCode } from "../../../compiler/codegen/expression/row-code.js";
import type { CallSite, SimdForm } from "../../../compiler/codegen/functions.js";
import {
  cappedDecimal,
  commonType,
  convert,
  decimalTypeOf,
  fitLiteral,
  numberLiteral,
  timeWidensTo,
  wholeDigits,
} from "../../../compiler/plan/coerce.js";
import { type CallExpr, type Expr, type LiteralExpr, literal } from "../../../compiler/plan/expr.js";
import type { SupportName } from "../../../runtime/operators/expression/support.js";
import {
  DATE,
  type DataType,
  type DecimalType,
  DURATION,
  FLOAT,
  formatType,
  INT,
  isNumeric,
  isTemporal,
  MAX_DECIMAL_PRECISION,
  TIME,
  TIMESTAMP,
  TIMESTAMP_NS,
} from "../../../runtime/vector/types.js";
import type { Exact } from "../../../runtime/vector/value.js";
import { scaleOf } from "../../../runtime/vector/values/cast.js";
import {
  addExact,
  formatDecimal,
  multiplyExact,
  shiftExact,
  subtractExact,
} from "../../../runtime/vector/values/exact.js";
import type { Example } from "../define.js";
import { callOf, type Definition, formula, inCategory, numberArgument } from "./define.js";
import {
  checkRange,
  type ExactOperator,
  exactOperation,
  exactTerm,
  hasRoomFor,
  magnitudeOf,
  overflow,
  rescaled,
  rescaledTerm,
} from "./exact.js";

type Overload = readonly [left: DataType, right: DataType, result: DataType];

/** The first that fits is taken. `+` and `*` take their operands either way round. */
const OVERLOADS: Readonly<Record<ExactOperator, readonly Overload[]>> = {
  "+": [
    [DURATION, DURATION, DURATION],
    [DATE, INT, DATE],
    [TIMESTAMP, DURATION, TIMESTAMP],
    [TIMESTAMP_NS, DURATION, TIMESTAMP_NS],
    [TIME, DURATION, TIME],
    [DATE, TIME, TIMESTAMP],
  ],
  "-": [
    [DURATION, DURATION, DURATION],
    [DATE, DATE, INT],
    [DATE, INT, DATE],
    [TIMESTAMP, TIMESTAMP, DURATION],
    [TIMESTAMP, DURATION, TIMESTAMP],
    [TIMESTAMP_NS, TIMESTAMP_NS, DURATION],
    [TIMESTAMP_NS, DURATION, TIMESTAMP_NS],
    [TIME, TIME, DURATION],
    [TIME, DURATION, TIME],
  ],
  "*": [[DURATION, INT, DURATION]],
};

/** Beside a date, a `Date` at local midnight is its day. */
function dayOrSame(expr: Expr): Expr {
  return expr.kind === "literal" && expr.day !== undefined ? convert(expr, DATE) : expr;
}

function fits({ type }: Expr, wanted: DataType): boolean {
  return type.kind === "null" || timeWidensTo(type, wanted) || (type.kind === "int64" && wanted.kind === "int");
}

function bindTimeArithmetic(site: CallSite, operator: ExactOperator): Expr | undefined {
  const orders = operator === "-" ? [site.args] : [site.args, site.args.toReversed()];
  for (const [left, right, result] of OVERLOADS[operator]) {
    const args = orders.find(([a, b]) => fits(a, left) && fits(b, right));
    if (!args) continue;
    const [first, second] = args.some(({ type }) => type.kind === "date") ? args.map(dayOrSame) : args;
    const converted = [convert(first, left, site.span), convert(second, right, site.span)];
    // Only the difference of two times is sure to fit.
    const magnitude = magnitudeOf(converted[0]) + magnitudeOf(converted[1]);
    return callOf(site, result, converted, left !== right || left === result ? { canFail: true } : { magnitude });
  }
  return undefined;
}

/** What adds a duration to each kind. */
const ADDERS: Readonly<Record<string, SupportName>> = {
  duration: "combineDurations",
  timestamp: "addDuration",
  "timestamp(9)": "addDurationToNanos",
  time: "addDurationToTime",
};

function emitTimeArithmetic(call: CallExpr, code: RowCode, operator: ExactOperator, args: readonly Operand[]): Operand {
  const [a, b] = args;
  const failure = overflow(call.type, `{0} ${operator} {1}`);
  if (a.type.kind === "date" && b.type.kind !== "time")
    return checkRange(code, call, args, exactOperation(code, call.type, a, operator, b), failure);
  const [left, right] = [code.value(a), code.value(b)];
  if (a.type.kind === "date")
    return checkRange(code, call, args, code.guarded(call, args, code.call("microsAt", left, right)), failure);
  if (isTemporal(b.type)) {
    const between = b.type.kind === "timestamp(9)" ? "elapsedBetweenNanos" : "elapsedBetween";
    return code.guarded(call, args, code.call(between, left, right));
  }
  if (operator === "*")
    return code.checked(call, args, code.call("combineDurations", "[0, 0, 0]", left, right), failure);
  const add = ADDERS[a.type.kind];
  return code.checked(call, args, code.call(add, left, right, operator === "+" ? 1 : -1), failure);
}

/** An int, int64, decimal or written fraction as the narrowest decimal that holds it. */
export function asDecimal(expr: Expr): Expr & { readonly type: DecimalType } {
  return convert(expr, decimalTypeOf(expr) as DecimalType) as Expr & { readonly type: DecimalType };
}

function isNumberOrNull({ type }: Expr): boolean {
  return isNumeric(type) || type.kind === "null";
}

function bindArithmetic(site: CallSite, operator: ExactOperator): Expr {
  if (!site.args.every(isNumberOrNull)) return bindTimeArithmetic(site, operator) ?? refuseOperands(site, operator);
  const [a, b] = [numberArgument(site, 0), numberArgument(site, 1)];
  const type = commonType([a, b]) as DataType;
  if (type.kind === "decimal") return bindDecimals(site, operator);
  if (type.kind === "float") {
    return foldFractions(a, operator, b) ?? callOf(site, type, [convert(a, type), convert(b, type)]);
  }
  const magnitude = operator === "*" ? magnitudeOf(a) * magnitudeOf(b) : magnitudeOf(a) + magnitudeOf(b);
  const canFail = !hasRoomFor(type, magnitude);
  const call = callOf(site, type, [convert(a, type), convert(b, type)], { canFail, magnitude });
  // As a literal, `1 + 2` can go on to meet a fraction exactly.
  return a.kind === "literal" && b.kind === "literal" && !canFail ? (site.constant(call) as Expr) : call;
}

function refuseOperands(site: CallSite, operator: string): never {
  const [a, b] = site.args.map((arg) => arg.type);
  const has = (...kinds: readonly string[]): boolean => kinds.includes(a.kind) || kinds.includes(b.kind);
  let hint = "cast to a number with `float(x)` or `int(x)`";
  if (has("duration") || [a, b].some(isTemporal)) hint = 'times take a duration, as in `t + duration("3h")`';
  else if (operator === "+" && has("string", "list")) hint = `to join them, write \`concat(a, b)\`; or ${hint}`;
  return site.fail("type-mismatch", `\`${operator}\` can't take ${formatType(a)} and ${formatType(b)}`, { hint });
}

function bindDecimals(site: CallSite, operator: ExactOperator): Expr {
  const [a, b] = site.args.map(asDecimal);
  const wholes = [wholeDigits(a.type), wholeDigits(b.type)];
  const whole = operator === "*" ? wholes[0] + wholes[1] : Math.max(...wholes) + 1;
  const scale = operator === "*" ? a.type.scale + b.type.scale : Math.max(a.type.scale, b.type.scale);
  if (scale > MAX_DECIMAL_PRECISION) {
    const hint = "lower a scale first with `round(x, digits)`, or use `float(x)`";
    site.fail("decimal-scale", `this product has ${scale} decimal places, but a decimal holds 38`, { hint });
  }
  return callOf(site, cappedDecimal(whole, scale), [a, b], { canFail: whole + scale > MAX_DECIMAL_PRECISION });
}

/** Arithmetic on written numbers is a float, which keeps its exact digits in case it meets a decimal. */
function foldFractions(a: Expr, operator: ExactOperator, b: Expr): LiteralExpr | undefined {
  if (a.kind !== "literal" || b.kind !== "literal" || a.value === null || b.value === null) return undefined;
  const [typeA, typeB] = [decimalTypeOf(a), decimalTypeOf(b)];
  if (!typeA || !typeB) return undefined;
  const [x, y] = [fitLiteral(a, typeA)?.value as Exact, fitLiteral(b, typeB)?.value as Exact];
  const [nearA, nearB] = [Number(a.value), Number(b.value)];
  if (operator === "*") return fraction(nearA * nearB, multiplyExact(x, y), typeA.scale + typeB.scale);
  const scale = Math.max(typeA.scale, typeB.scale);
  const [left, right] = [shiftExact(x, scale - typeA.scale), shiftExact(y, scale - typeB.scale)];
  if (operator === "+") return fraction(nearA + nearB, addExact(left, right), scale);
  return fraction(nearA - nearB, subtractExact(left, right), scale);
}

function fraction(value: number, scaled: Exact, scale: number): LiteralExpr {
  const digits = numberLiteral(formatDecimal(scaled, scale) + (scale === 0 ? "." : ""))?.digits;
  return digits === undefined ? literal(FLOAT, value) : { ...literal(FLOAT, value), digits };
}

function emitArithmetic(call: CallExpr, code: RowCode, operator: ExactOperator): Operand {
  const args = code.evaluateAll(call.args);
  if (!args.every((arg) => isNumeric(arg.type))) return emitTimeArithmetic(call, code, operator, args);
  if (call.type.kind === "float")
    return code.pure(call, args, args.map((arg) => code.value(arg)).join(` ${operator} `));
  const [a, b] = operator === "*" ? args : args.map((arg) => rescaled(code, arg, scaleOf(call.type)));
  const result = exactOperation(code, call.type, a, operator, b);
  return checkRange(code, call, args, result, overflow(call.type, `{0} ${operator} {1}`));
}

function arithmeticForm({ type, args }: CallExpr, operator: ExactOperator): SimdForm | undefined {
  if (type.kind === "float") return { value: [operator, ...args] };
  // A time can leave its range well below 2^53.
  if (!isNumeric(type)) return undefined;
  const [a, b] = operator === "*" ? args : args.map((arg) => rescaledTerm(arg, scaleOf(type)));
  return a === undefined || b === undefined ? undefined : { value: exactTerm(a, operator, b) };
}

function arithmetic(name: string, operator: ExactOperator, summary: string, example: Example): Definition {
  return {
    operator: name,
    signature: `a ${operator} b`,
    summary,
    example,
    types: operator === "*" ? "Multiplicative<Numeric | Duration>" : "Additive",
    bind: (site) => bindArithmetic(site, operator),
    emit: (call, code) => emitArithmetic(call, code, operator),
    simd: (call) => arithmeticForm(call, operator),
  };
}

/** Whether negating can fail, which only the least int64 makes it do. */
export function lacksOpposite(x: Expr): boolean {
  return x.type.kind === "int64" && !hasRoomFor(x.type, magnitudeOf(x));
}

function bindNegation(site: CallSite): Expr {
  if (site.args[0].type.kind === "duration") {
    return callOf(site, DURATION, [site.args[0], literal(INT, -1)], { name: "mul", canFail: true });
  }
  const x = numberArgument(site, 0);
  if (x.kind === "literal" && x.digits !== undefined) {
    return { ...x, value: -(x.value as number), digits: x.digits.startsWith("-") ? x.digits.slice(1) : `-${x.digits}` };
  }
  const call = callOf(site, x.type, [x], { canFail: lacksOpposite(x), magnitude: magnitudeOf(x) });
  return x.kind === "literal" && !call.canFail ? (site.constant(call) as Expr) : call;
}

export const arithmeticOperators = inCategory("Operators", [
  arithmetic("add", "+", "Adds numbers, a duration to a time or a duration, or days to a date.", ["1 + 2.5", "3.5"]),
  arithmetic("sub", "-", "Subtracts. Two dates give the days between them, and two timestamps give a duration.", [
    'date("2024-03-01") - date("2024-02-01")',
    "29",
  ]),
  arithmetic("mul", "*", "Multiplies numbers, or a duration by an int. Decimals add their scales.", [
    'decimal("19.99", 10, 2) * (1 - 0.05)',
    "18.9905",
  ]),
  {
    operator: "div",
    signature: "a / b",
    summary: "Divides as floats. A zero divisor gives an infinity or NaN.",
    example: ["7 / 2", "3.5"],
    types: { takes: [FLOAT, FLOAT], gives: FLOAT },
    bind(site) {
      if (!site.args.every(isNumberOrNull)) {
        const timed = site.args.some((arg) => arg.type.kind === "duration");
        if (timed) site.fail("type-mismatch", "`/` can't take a duration", { hint: "divide `total_seconds(d)`" });
        refuseOperands(site, "/");
      }
      return callOf(site, FLOAT, [convert(site.args[0], FLOAT), convert(site.args[1], FLOAT)]);
    },
    emit: formula("pure", (_, a, b) => `${a} / ${b}`),
    simd: ({ args }) => ({ value: ["/", ...args] }),
  },
  {
    operator: "neg",
    signature: "-x",
    summary: "Negates a number or a duration.",
    example: ['-duration("90m")', '"PT-1H-30M"'],
    arity: [1, 1],
    types: { takes: ["Input<Numeric | Duration>"], gives: "Same" },
    bind: bindNegation,
    emit(call, code) {
      const x = code.evaluate(call.args[0]);
      if (call.type.kind === "float") return code.pure(call, [x], `-${code.value(x)}`);
      const result = exactOperation(code, call.type, literalOperand(call.type, 0), "-", x);
      return checkRange(code, call, [x], result, overflow(call.type, "-({0})"));
    },
    simd: ({ type, args: [x] }) => ({ value: type.kind === "float" ? ["*", x, -1] : ["-", 0, x] }),
  },
]);
