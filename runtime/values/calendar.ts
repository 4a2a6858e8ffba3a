// The proleptic Gregorian calendar. Days count from 1970-01-01, and the year before 1 is 0.
import type { Exact } from "../column/value.js";
import { addExact, floorDivide, MAX_DAYS, multiplyExact, subtractExact } from "./exact.js";

export const MICROS_PER_SECOND = 1_000_000;
export const MICROS_PER_MINUTE = 60_000_000;
export const MICROS_PER_HOUR = 3_600_000_000;
export const MICROS_PER_DAY = 86_400_000_000;

/** The calendar repeats after 400 years. */
export const DAYS_PER_ERA = 146_097;
/** From 0000-03-01. Years that start in March have their leap day last, which makes month lengths regular. */
const DAYS_BEFORE_1970 = 719_468;

export function daysFromCivil(year: number, month: number, day: number): number {
  const marchYear = month <= 2 ? year - 1 : year;
  const leapDays = Math.floor(marchYear / 4) - Math.floor(marchYear / 100) + Math.floor(marchYear / 400);
  const daysBeforeMonth = ((153 * (month <= 2 ? month + 9 : month - 3) + 2) / 5) | 0;
  return marchYear * 365 + leapDays + daysBeforeMonth + day - 1 - DAYS_BEFORE_1970;
}

/** Whole months since the start of the year 0: twelve times the year, plus the month counted from 0. */
export function monthIndexOf(days: number): number {
  const era = Math.floor((days + DAYS_BEFORE_1970) / DAYS_PER_ERA);
  const dayOfEra = (days + DAYS_BEFORE_1970 - era * DAYS_PER_ERA) | 0;
  const leapDays = ((dayOfEra / 1460) | 0) - ((dayOfEra / 36_524) | 0) + ((dayOfEra / 146_096) | 0);
  const year = ((dayOfEra - leapDays) / 365) | 0;
  const dayOfYear = dayOfEra - (365 * year + (year >> 2) - ((year / 100) | 0));
  return (era * 400 + year) * 12 + (((5 * dayOfYear + 2) / 153) | 0) + 2;
}

export function firstDayOfMonth(monthIndex: number): number {
  const year = Math.floor(monthIndex / 12);
  return daysFromCivil(year, monthIndex - 12 * year + 1, 1);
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

export function daysInMonth(year: number, month: number): number {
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
  return Number(subtractExact(micros, multiplyExact(dayOf(micros), MICROS_PER_DAY)));
}

/** The timestamp that is `time` microseconds into a day. */
export function microsAt(days: number, time = 0): Exact {
  return addExact(multiplyExact(days, MICROS_PER_DAY), time);
}
