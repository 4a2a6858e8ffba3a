import { TIMESTAMP, TIMESTAMP_NS } from "../types.js";
import type { Exact } from "../value.js";
import {
  addMonths,
  checkedDays,
  dayOf,
  dayOfMonth,
  MICROS_PER_DAY,
  MICROS_PER_HOUR,
  MICROS_PER_MINUTE,
  MICROS_PER_SECOND,
  microsAt,
  monthOf,
  timeOfDay,
  yearOf,
} from "./calendar.js";
import { addExact, withinRange } from "./exact.js";
import { NANOS_PER_MICRO, toNanos } from "./nanos.js";
import { type Clocks, parseOffset, UTC } from "./zone.js";

export function padded(value: number, width = 2): string {
  return String(value).padStart(width, "0");
}

/** A year outside 0 to 9999 has a sign and six digits, as in JavaScript. */
export function formatDate(days: number): string {
  const year = yearOf(days);
  const yearText = year >= 0 && year <= 9999 ? padded(year, 4) : (year < 0 ? "-" : "+") + padded(Math.abs(year), 6);
  return `${yearText}-${padded(monthOf(days))}-${padded(dayOfMonth(days))}`;
}

/** A point and the digits of a part of a second, without trailing zeros; nothing for 0. */
export function formatFraction(micros: number, nanos = 0): string {
  return micros + nanos === 0 ? "" : `.${padded(micros * NANOS_PER_MICRO + nanos, 9).replace(/0+$/, "")}`;
}

/** `nanos` are those past the microsecond. */
export function formatTimestamp(micros: Exact, nanos = 0): string {
  return `${formatDate(dayOf(micros))}T${formatTime(timeOfDay(micros), nanos)}Z`;
}

export function formatTime(time: number, nanos = 0): string {
  const seconds = Math.floor(time / MICROS_PER_SECOND);
  const clock = `${padded(Math.floor(seconds / 3600))}:${padded(Math.floor(seconds / 60) % 60)}:${padded(seconds % 60)}`;
  return clock + formatFraction(time - seconds * MICROS_PER_SECOND, nanos);
}

const DATE_TIME =
  /^([+-]?\d{4,6})([-/])(\d\d?)\2(\d\d?)(?:[Tt ](\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?([-+][\d:]+|[A-Za-z]+)?)?$/;

/** Reads `2024-01-31` or `2024/1/31`, with no time. */
export function parseDate(text: string): number | undefined {
  const match = DATE_TIME.exec(text);
  return match && match[5] === undefined ? daysOf(match) : undefined;
}

function daysOf(match: RegExpExecArray): number | undefined {
  return checkedDays(Number(match[1]), Number(match[3]), Number(match[4]));
}

/** Reads a date, perhaps with a time and an offset. Without an offset it is in `zone`. Nanoseconds are cut. */
export function parseTimestamp(text: string, zone: Clocks = UTC): Exact | undefined {
  const match = DATE_TIME.exec(text.trim());
  if (!match) return undefined;
  const days = daysOf(match);
  const time = clockMicros(Number(match[5] ?? 0), Number(match[6] ?? 0), Number(match[7] ?? 0), microsOf(match[8]));
  if (days === undefined || time === undefined) return undefined;
  const local = microsAt(days, time);
  if (match[9] === undefined) return withinRange(TIMESTAMP, zone.fromLocal(local));
  const offset = parseOffset(match[9]);
  return offset === undefined ? undefined : withinRange(TIMESTAMP, addExact(local, -offset));
}

const FRACTION = /:\d\d[.,](\d+)/;

/** The nanoseconds past its microsecond that the text of a time shows. */
export function nanosShown(text: string): number {
  return nanosOf(FRACTION.exec(text)?.[1]);
}

/** As `parseTimestamp`, for a `timestamp(9)`. */
export function parseNanos(text: string, zone: Clocks = UTC): Exact | undefined {
  const micros = parseTimestamp(text, zone);
  return micros === undefined ? undefined : withinRange(TIMESTAMP_NS, toNanos(micros, nanosShown(text)));
}

const CLOCK = /^(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?$/;

/** Reads `9:30`, `09:30:00` or `09:30:00.25`. Nanoseconds are cut. */
export function parseTime(text: string): number | undefined {
  const match = CLOCK.exec(text);
  if (!match || match[3] === "60") return undefined;
  return clockMicros(Number(match[1]), Number(match[2]), Number(match[3] ?? 0), microsOf(match[4]));
}

/** Whether a text is a time just as it is printed. Only such text is inferred as one, so that it can still serve as text. */
export function isPrintedTime(text: string): boolean {
  const time = parseTime(text);
  return time !== undefined && time < MICROS_PER_DAY && formatTime(time) === text;
}

/** The instants from the first up to the second, which is left out. */
export type Period = readonly [start: Exact, end: Exact];

const PARTIAL_TIME =
  /^(\d{4}|[+-]\d{4,6})(?:[-/](\d\d?)(?:[-/](\d\d?)(?:[Tt ](\d\d?)(?::(\d\d))?( ?[-+A-Za-z].*)?)?)?)?$/;

/** The year, month, day, hour or minute that a time without seconds names. */
export function parsePeriod(text: string): Period | undefined {
  const [, year, month, day, hour, minute, offset = ""] = PARTIAL_TIME.exec(text.trim()) ?? [];
  const start = year
    ? parseTimestamp(`${year}-${month ?? 1}-${day ?? 1}T${hour ?? 0}:${minute ?? "00"}${offset}`)
    : undefined;
  if (start === undefined) return undefined;
  if (!day) return [start, microsAt(addMonths(dayOf(start), month ? 1 : 12))];
  return [start, addExact(start, minute ? MICROS_PER_MINUTE : hour ? MICROS_PER_HOUR : MICROS_PER_DAY)];
}

/** The microseconds in the digits after a second's point. */
export function microsOf(fraction: string | undefined): number {
  return fraction === undefined ? 0 : Number(fraction.slice(0, 6).padEnd(6, "0"));
}

/** The nanoseconds that those digits have beyond `microsOf`. */
export function nanosOf(fraction: string | undefined): number {
  return fraction === undefined ? 0 : Number(fraction.slice(6, 9).padEnd(3, "0"));
}

/**
 * Microseconds since midnight; undefined for a time that no clock shows. 24:00:00 is the end of the day. A leap second, which
 * ends a quarter of an hour in any zone, is the second after it, as in POSIX.
 */
export function clockMicros(hour: number, minute: number, second: number, micros: number): number | undefined {
  const exists =
    hour < 24 ? minute < 60 && second < (minute % 15 === 14 ? 61 : 60) : hour === 24 && minute + second + micros === 0;
  return exists ? (hour * 3600 + minute * 60 + second) * MICROS_PER_SECOND + micros : undefined;
}
