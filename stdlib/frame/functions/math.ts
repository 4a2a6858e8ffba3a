import { plain } from "../expression/define.js";
import type { Expr, Fn, Input, Same } from "../expression/types.js";
import type { Decimal, Numeric } from "../value-types.js";
import type { Multiplicative } from "./operators.js";

type Real = Fn<Input<Numeric>, [], number>;
type KeepsType = Fn<Input<Numeric>, [], Same>;

/** The absolute value. */
export const abs: KeepsType = plain("abs");
/** -1, 0 or 1. */
export const sign: Real = plain("sign");
/** Rounds half away from zero, to some digits after the point; 0 by default. */
export const round: Fn<Input<Numeric>, [digits?: Input<number>], Same> = plain("round");
/** Rounds down. */
export const floor: KeepsType = plain("floor");
/** Rounds up. */
export const ceil: KeepsType = plain("ceil");
/** `x / y` without its fraction; null when `y` is zero. */
export const quotient: Multiplicative<Numeric, null> = plain("quotient");
/** `x / y` as a decimal of this scale; null when `y` is zero. */
export const divExact: Fn<Input<Numeric>, [y: Input<Numeric>, scale: number], Decimal | null> = plain("div_exact");
/** `x` to a power. */
export const pow: Fn<Input<Numeric>, [exponent: Input<Numeric>], number> = plain("pow");
/** The square root. */
export const sqrt: Real = plain("sqrt");
/** The cube root. */
export const cbrt: Real = plain("cbrt");
/** e to the power `x`. */
export const exp: Real = plain("exp");
/** The natural logarithm. */
export const ln: Real = plain("ln");
/** The logarithm to base 10. */
export const log10: Real = plain("log10");
/** The logarithm to base 2. */
export const log2: Real = plain("log2");
/** The sine of an angle in radians. */
export const sin: Real = plain("sin");
/** The cosine of an angle in radians. */
export const cos: Real = plain("cos");
/** The tangent of an angle in radians. */
export const tan: Real = plain("tan");
/** The inverse sine, in radians. */
export const asin: Real = plain("asin");
/** The inverse cosine, in radians. */
export const acos: Real = plain("acos");
/** The inverse tangent, in radians. */
export const atan: Real = plain("atan");
/** The angle of the point (x, y), given `y` first. */
export const atan2: Fn<Input<Numeric>, [x: Input<Numeric>], number> = plain("atan2");
/** The hyperbolic sine. */
export const sinh: Real = plain("sinh");
/** The hyperbolic cosine. */
export const cosh: Real = plain("cosh");
/** The hyperbolic tangent. */
export const tanh: Real = plain("tanh");
/** Radians as degrees. */
export const degrees: Real = plain("degrees");
/** Degrees as radians. */
export const radians: Real = plain("radians");
/** The float nearest to π. */
export const pi: () => Expr<number> = plain("pi");
/** Whether a number is NaN. */
export const isNan: Fn<Input<Numeric>, [], boolean> = plain("is_nan");
/** Whether a number is neither infinite nor NaN. */
// biome-ignore lint/suspicious/noShadowRestrictedNames: each function keeps its name in the language
export const isFinite: Fn<Input<Numeric>, [], boolean> = plain("is_finite");
