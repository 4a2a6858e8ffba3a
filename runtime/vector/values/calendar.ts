// The proleptic Gregorian calendar. Days count from 1970-01-01, and the year before 1 is 0.
import type { Exact } from "../value.js";
import { addExact, floorDivide, MAX_DAYS, multiplyExact, subtractExact } from "./exact.js";

export const MICROS_PER_SECOND = 1_000_000;
export const MICROS_PER_MINUTE = 60_000_000;
export const MICROS_PER_HOUR = 3_600_000_000;
export const MICROS_PER_DAY = 86_400_000_000;

/** The calendar repeats after 400 years. */
export const DAYS_PER_ERA = 146_097;
const MONTHS_PER_ERA = 4800;
/** From the start of the year 0, which starts an era. */
const DAYS_BEFORE_1970 = 719_528;

/** The days in an era before each of its months. */
const MONTH_STARTS = new Int32Array(MONTHS_PER_ERA + 1);
for (let month = 0; month < MONTHS_PER_ERA; month++) {
  MONTH_STARTS[month + 1] = MONTH_STARTS[month] + daysInMonth((month / 12) | 0, (month % 12) + 1);
}

export function daysFromCivil(year: number, month: number, day: number): number {
  return firstDayOfMonth(12 * year + month - 1) + day - 1;
}

/** Whole months since the start of the year 0: twelve times the year, plus the month counted from 0. */
export function monthIndexOf(days: number): number {
  const era = Math.floor((days + DAYS_BEFORE_1970) / DAYS_PER_ERA);
  const dayOfEra = (days + DAYS_BEFORE_1970 - era * DAYS_PER_ERA) | 0;
  // Months start within a few days of where months of equal length would, so this is the month or the one before.
  const guess = ((dayOfEra - 15) * (MONTHS_PER_ERA / DAYS_PER_ERA)) | 0;
  // The shift gives -1 before the next month's start, without a branch to mispredict.
  return era * MONTHS_PER_ERA + guess + 1 + ((dayOfEra - MONTH_STARTS[guess + 1]) >> 31);
}

export function firstDayOfMonth(monthIndex: number): number {
  const era = Math.floor(monthIndex / MONTHS_PER_ERA);
  return era * DAYS_PER_ERA + MONTH_STARTS[(monthIndex - era * MONTHS_PER_ERA) | 0] - DAYS_BEFORE_1970;
}

export function yearOf(days: number): number {
  return Math.floor(monthIndexOf(days) / 12);
}

export function monthOf(days: number): number {
  return floorModulo(monthIndexOf(days), 12) + 1;
}

export function quarterOf(days: number): number {
  return Math.ceil(monthOf(days) / 3);
}

export function dayOfMonth(days: number): number {
  return days - firstDayOfMonth(monthIndexOf(days)) + 1;
}

export function dayOfYear(days: number): number {
  return days - daysFromCivil(yearOf(days), 1, 1) + 1;
}

/** Monday is 1. */
export function weekdayOf(days: number): number {
  return floorModulo(days + 3, 7) + 1;
}

/** An ISO week belongs to the year of its Thursday. */
export function isoYearOf(days: number): number {
  return yearOf(days + 4 - weekdayOf(days));
}

export function isoWeekOf(days: number): number {
  return Math.ceil(dayOfYear(days + 4 - weekdayOf(days)) / 7);
}

function daysInMonth(year: number, month: number): number {
  if (month !== 2) return month === 4 || month === 6 || month === 9 || month === 11 ? 30 : 31;
  return year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0) ? 29 : 28;
}

/** Like `daysFromCivil`, but undefined for a day that the calendar lacks or that is out of range. */
export function checkedDays(year: number, month: number, day: number): number | undefined {
  const exists = month >= 1 && month <= 12 && day >= 1 && day <= daysInMonth(year, month);
  const days = daysFromCivil(year, month, day);
  return exists && Math.abs(days) <= MAX_DAYS ? days : undefined;
}

/** Keeps the day of the month, or takes the last one of a shorter month. */
export function addMonths(days: number, months: number): number {
  const index = monthIndexOf(days);
  return Math.min(
    firstDayOfMonth(index + months) + days - firstDayOfMonth(index),
    firstDayOfMonth(index + months + 1) - 1,
  );
}

export function floorModulo(value: number, divisor: number): number {
  return value - Math.floor(value / divisor) * divisor;
}

/** The day that a timestamp falls on. */
export function dayOf(micros: Exact): number {
  return typeof micros === "number" ? Math.floor(micros / MICROS_PER_DAY) : Number(floorDivide(micros, MICROS_PER_DAY));
}

/** Microseconds since midnight. */
export function timeOfDay(micros: Exact): number {
  if (typeof micros === "number" && micros >= 0) return floorModulo(micros, MICROS_PER_DAY);
  return Number(subtractExact(micros, multiplyExact(dayOf(micros), MICROS_PER_DAY)));
}

/** The timestamp that is `time` microseconds into a day. */
export function microsAt(days: number, time: Exact = 0): Exact {
  return addExact(multiplyExact(days, MICROS_PER_DAY), time);
}
