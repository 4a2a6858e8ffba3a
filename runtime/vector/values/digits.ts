// Which types hold a number that text spells plainly, with all of its digits.
import { MAX_DECIMAL_PRECISION } from "../types.js";

export const WHOLE = /^[+-]?\d+$/;
/** No more than the 15 digits that a float always gives back. */
const SHORT = /^-?[\d.]{1,15}$/;

/** The types that can be inferred, as bits. */
export const FITS_INT = 1;
export const FITS_INT64 = 2;
export const FITS_FLOAT = 4;
export const FITS_DECIMAL = 8;
export const FITS_ALL: number = FITS_INT | FITS_INT64 | FITS_FLOAT | FITS_DECIMAL;

/** A float always gives back this many digits. */
const KEPT_DIGITS = 15;
/** It is never printed with more than this many. */
export const PRINTED_DIGITS = 17;

/** A whole number that neither an `int64` nor a float holds is likely an identifier, and so no decimal. */
export function typesThatFit(plain: string): number {
  if (SHORT.test(plain)) return plain.includes(".") ? FITS_FLOAT | FITS_DECIMAL : FITS_ALL;
  if (!/\d/.test(plain)) return FITS_FLOAT;
  const value = Number(plain);
  if (!Number.isFinite(value)) return 0;
  const types = WHOLE.test(plain) ? wholeTypes(plain, value) : floatKeepsDigits(plain, value) ? FITS_FLOAT : 0;
  const isIdentifier = types === 0 && WHOLE.test(plain);
  return types | (!isIdentifier && fitDecimal(digitsOf(plain)) ? FITS_DECIMAL : 0);
}

function wholeTypes(plain: string, value: number): number {
  if (Number.isSafeInteger(value)) return FITS_ALL;
  const exact = BigInt(plain);
  const survives = BigInt(value) === exact || String(value) === plain;
  return (BigInt.asIntN(64, exact) === exact ? FITS_INT64 : 0) | (survives ? FITS_FLOAT : 0);
}

/** Whether the nearest float gives a number's digits back, when it is printed to as many or to as few as it needs. */
function floatKeepsDigits(plain: string, value: number): boolean {
  if (String(value) === plain) return true;
  const significant = significantDigits(plain);
  // What has an exponent was a float, even if whatever printed it didn't pick the nearest digits.
  if (significant.length <= (/e/i.test(plain) ? PRINTED_DIGITS : KEPT_DIGITS)) return true;
  const printed = [String(value), value.toPrecision(Math.min(100, significant.length))];
  return printed.some((text) => significantDigits(text) === significant);
}

/** Without zeros at either end. */
export function significantDigits(plain: string): string {
  const digits = plain.replace(/e.*|\D/gi, "");
  let end = digits.length;
  while (digits[end - 1] === "0") end--;
  return digits.slice(digits.search(/[^0]|$/), end);
}

/** How many digits there are before and after a point. */
export interface Digits {
  readonly whole: number;
  readonly places: number;
}

export function digitsOf(plain: string): Digits {
  const end = plain.search(/e|$/i);
  const exponent = Number(plain.slice(end + 1));
  const point = plain.includes(".") ? plain.indexOf(".") : end;
  return {
    whole: Math.max(0, point - plain.search(/[^-+0]|$/) + exponent),
    places: Math.max(0, Math.max(0, end - point - 1) - exponent),
  };
}

export function widerDigits(a: Digits, b: Digits): Digits {
  return { whole: Math.max(a.whole, b.whole), places: Math.max(a.places, b.places) };
}

export function fitDecimal({ whole, places }: Digits): boolean {
  return whole + places <= MAX_DECIMAL_PRECISION;
}
