import type { DataType } from "../types.js";
import { type Exact, toExact } from "../value.js";

const MAX_SAFE = Number.MAX_SAFE_INTEGER;
const powers: Exact[] = [];

export function powerOfTen(exponent: number): Exact {
  powers[exponent] ??= toExact(10n ** BigInt(exponent));
  return powers[exponent];
}

export function addExact(a: Exact, b: Exact): Exact {
  if (typeof a === "number" && typeof b === "number" && Math.abs(a + b) <= MAX_SAFE) return a + b;
  return toExact(BigInt(a) + BigInt(b));
}

export function subtractExact(a: Exact, b: Exact): Exact {
  return addExact(a, -b);
}

export function multiplyExact(a: Exact, b: Exact): Exact {
  // Adding 0 turns -0 into 0.
  if (typeof a === "number" && typeof b === "number" && Math.abs(a * b) <= MAX_SAFE) return a * b + 0;
  return toExact(BigInt(a) * BigInt(b));
}

function negateExact(a: Exact): Exact {
  return typeof a === "number" ? 0 - a : -a;
}

export function absExact(a: Exact): Exact {
  return a < 0 ? -a : a;
}

/** Truncates. The rounded quotient of two safe integers never crosses a whole number, so doubles are exact here. */
export function quotientExact(a: Exact, b: Exact): Exact {
  if (typeof a === "number" && typeof b === "number") return Math.trunc(a / b) + 0;
  return toExact(BigInt(a) / BigInt(b));
}

/** Has the sign of `a`. */
export function remainderExact(a: Exact, b: Exact): Exact {
  if (typeof a === "number" && typeof b === "number") return a - Math.trunc(a / b) * b;
  return toExact(BigInt(a) % BigInt(b));
}

export function floorDivide(a: Exact, b: Exact): Exact {
  if (typeof a === "number" && typeof b === "number") return Math.floor(a / b) + 0;
  const quotient = quotientExact(a, b);
  return remainderExact(a, b) !== 0 && a < 0 !== b < 0 ? addExact(quotient, -1) : quotient;
}

export function ceilDivide(a: Exact, b: Exact): Exact {
  return negateExact(floorDivide(negateExact(a), b));
}

/** Rounds half away from zero. */
export function roundDivide(a: Exact, b: Exact): Exact {
  const quotient = quotientExact(a, b);
  if (multiplyExact(absExact(remainderExact(a, b)), 2) < absExact(b)) return quotient;
  return addExact(quotient, a < 0 === b < 0 ? 1 : -1);
}

/** Moves the decimal point `places` to the right; when they are negative, to the left, rounding. */
export function shiftExact(value: Exact, places: number): Exact {
  return places >= 0 ? multiplyExact(value, powerOfTen(places)) : roundDivide(value, powerOfTen(-places));
}

/** Dates reach as far from 1970 as JavaScript's do. */
export const MAX_DAYS = 100_000_000;
const MAX_MICROS = BigInt(MAX_DAYS) * 86_400_000_000n;
const MAX_NANOS = 1000n * MAX_MICROS;
/** 24:00:00, which SQL's times include. */
const END_OF_DAY = 86_400_000_000;
const INT64_END = 2n ** 63n;

/** The value if it is within the range of an int, int64, decimal, date, timestamp or time type. */
export function withinRange(type: DataType, value: Exact): Exact | undefined {
  switch (type.kind) {
    case "decimal":
      return absExact(value) < powerOfTen(type.precision) ? value : undefined;
    case "date":
      return absExact(value) <= MAX_DAYS ? value : undefined;
    case "timestamp":
      return typeof value === "number" || absExact(value) <= MAX_MICROS ? value : undefined;
    case "timestamp(9)":
      return typeof value === "number" || absExact(value) <= MAX_NANOS ? value : undefined;
    case "time":
      return value >= 0 && value <= END_OF_DAY ? value : undefined;
    case "int64":
      return typeof value === "number" || (value >= -INT64_END && value < INT64_END) ? value : undefined;
    default:
      return typeof value === "number" ? value : undefined;
  }
}

/** The float that equals an integer, if there is one. */
export function exactFloat(value: Exact): number | undefined {
  const float = Number(value);
  return typeof value === "number" || (Number.isFinite(float) && BigInt(float) === value) ? float : undefined;
}

/** The digits after the point are always `scale` in number. */
export function formatDecimal(value: Exact, scale: number): string {
  if (scale === 0) return String(value);
  const digits = String(absExact(value)).padStart(scale + 1, "0");
  return `${value < 0 ? "-" : ""}${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
}

const NUMBER = /^([+-]?)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+))?$/;
/** More digits before the point than any exact type has. */
const TOO_MANY_DIGITS = 80;

/** The number times 10^scale. Further digits round half away from zero, or are cut. */
export function parseDecimal(text: string, scale: number, extraDigits: "round" | "cut" = "round"): Exact | undefined {
  const match = NUMBER.exec(text);
  if (!match) return undefined;
  const [, sign, whole, fraction = "", exponent = "0"] = match;
  if (whole === "" && fraction === "") return undefined;
  const places = scale + Number(exponent) - fraction.length;
  const digits = (whole + fraction).replace(/^0+/, "");
  const kept = digits.length + places;
  if (digits === "" || kept < 0) return 0;
  if (kept > TOO_MANY_DIGITS) return undefined;
  // One digit past the last kept is all that rounding half away from zero reads.
  const tenfold = sign + digits.slice(0, kept + 1).padEnd(kept + 1, "0");
  const divide = extraDigits === "round" ? roundDivide : quotientExact;
  return divide(kept < 15 ? Number(tenfold) : toExact(BigInt(tenfold)), 10);
}

/** The nearest double. */
export function decimalToFloat(value: Exact, scale: number): number {
  const divisor = powerOfTen(scale);
  if (typeof value === "number" && typeof divisor === "number") return value / divisor;
  return Number(`${value}e-${scale}`);
}
