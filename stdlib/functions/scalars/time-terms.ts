// The calendar and the clock in UTC, as SIMD forms. The floor of a quotient of safe integers is exact in doubles.

import type { SimdForm, Term } from "../../../compiler/codegen/functions.js";
import type { CallExpr } from "../../../compiler/plan/expr.js";
import { BUCKET_ORIGIN } from "../../../runtime/operators/expression/times.js";
import { DAYS_PER_ERA, MICROS_PER_DAY, MICROS_PER_SECOND } from "../../../runtime/vector/values/calendar.js";
import type { Duration } from "../../../runtime/vector/values/duration.js";
import { exactTerm, isElapsed } from "./exact.js";

/** From March 1st of the year 0. A year that starts in March has its leap day last. */
const DAYS_BEFORE_1970 = 719_468;
const DAYS_PER_FOUR_YEARS = 1461;
/** From March on, each five months have so many days. */
const DAYS_PER_FIVE_MONTHS = 153;

const quotient = (x: Term, divisor: number): Term => ["floor", ["/", x, divisor]];
const modulo = (x: Term, divisor: number): Term => ["-", x, ["*", quotient(x, divisor), divisor]];
const line = (x: Term, slope: number, offset: number): Term => ["+", ["*", x, slope], offset];

/** Which period a day is in, and which day of it it is, where each four periods have `length` days and the last is the long one. */
function periodOf(day: Term, length: number): [period: Term, day: Term] {
  const period = quotient(line(day, 4, 3), length);
  return [period, ["-", day, ["floor", ["*", period, length / 4]]]];
}

function civilOf(day: Term): Readonly<Record<"year" | "month" | "day", Term>> {
  const [century, dayOfCentury] = periodOf(["+", day, DAYS_BEFORE_1970], DAYS_PER_ERA);
  const [year, dayOfYear] = periodOf(dayOfCentury, DAYS_PER_FOUR_YEARS);
  const fromMarch = quotient(line(dayOfYear, 5, 2), DAYS_PER_FIVE_MONTHS);
  const isNextYear: Term = ["less", 9, fromMarch];
  return {
    year: ["+", ["+", ["*", century, 100], year], isNextYear],
    month: ["+", fromMarch, line(isNextYear, -12, 3)],
    day: ["-", dayOfYear, quotient(line(fromMarch, DAYS_PER_FIVE_MONTHS, -3), 5)],
  };
}

const PARTS = {
  date: (day: Term): Term => day,
  year: (day: Term): Term => civilOf(day).year,
  quarter: (day: Term): Term => quotient(["+", civilOf(day).month, 2], 3),
  month: (day: Term): Term => civilOf(day).month,
  day: (day: Term): Term => civilOf(day).day,
  weekday: (day: Term): Term => ["+", modulo(["+", day, 3], 7), 1],
};

/** The `simd` of a function that gives a part of the day that a date is, or that a timestamp falls on. */
export function calendarForm(part: keyof typeof PARTS): (call: CallExpr) => SimdForm | undefined {
  return ({ args: [t], settings }) => {
    if (t.type.kind === "date") return { value: PARTS[part](t) };
    if (t.type.kind !== "timestamp" || settings?.tz !== undefined) return undefined;
    return { value: PARTS[part](quotient(t, MICROS_PER_DAY)) };
  };
}

/** The same for a unit of the clock, of which the next larger has `count`. */
export function clockForm(micros: number, count: number): (call: CallExpr) => SimdForm | undefined {
  return ({ args: [t], settings }) =>
    t.type.kind !== "date" && settings?.tz === undefined ? { value: modulo(quotient(t, micros), count) } : undefined;
}

export function bucketForm({ args: [t], settings = {} }: CallExpr): SimdForm | undefined {
  const [months, days, micros] = settings.width as Duration;
  const width = days * MICROS_PER_DAY + Number(micros);
  if (t.type.kind !== "timestamp" || settings.tz !== undefined || months !== 0 || !Number.isSafeInteger(width))
    return undefined;
  const buckets = quotient(exactTerm(t, "-", BUCKET_ORIGIN), width);
  return { value: exactTerm(exactTerm(buckets, "*", width), "+", BUCKET_ORIGIN) };
}

export function totalSecondsForm({ args: [duration] }: CallExpr): SimdForm | undefined {
  if (!isElapsed(duration)) return undefined;
  const { args } = duration;
  return { args, value: ["/", exactTerm(args[0], "-", args[1]), MICROS_PER_SECOND] };
}
