import { INT64, TIMESTAMP, TIMESTAMP_NS } from "../types.js";
import type { Exact } from "../value.js";
import {
  addMonths,
  dayOf,
  MICROS_PER_DAY,
  MICROS_PER_HOUR,
  MICROS_PER_MINUTE,
  MICROS_PER_SECOND,
  microsAt,
  timeOfDay,
} from "./calendar.js";
import {
  absExact,
  addExact,
  multiplyExact,
  parseDecimal,
  quotientExact,
  remainderExact,
  roundDivide,
  withinRange,
} from "./exact.js";
import { formatFraction } from "./iso-time.js";
import { NANOS_PER_MICRO, nanosPastMicro, toMicros, toNanos } from "./nanos.js";
import { type TimeZone, UTC } from "./zone.js";

export type Duration = readonly [months: number, days: number, micros: Exact];

export const MAX_CALENDAR_PART = 2 ** 31 - 1;

/** Undefined unless the months and days fit 32 bits, and the microseconds 64. */
export function makeDuration(months: Exact, days: Exact, micros: Exact): Duration | undefined {
  if (absExact(months) > MAX_CALENDAR_PART || absExact(days) > MAX_CALENDAR_PART) return undefined;
  return withinRange(INT64, micros) === undefined ? undefined : [Number(months), Number(days), micros];
}

/** The instant a duration later, or earlier with a `times` of -1. Months and days go by the clocks of `zone`. */
export function addDuration(
  instant: Exact,
  [months, days, micros]: Duration,
  times = 1,
  zone: TimeZone = UTC,
): Exact | undefined {
  let moved = instant;
  if (months !== 0 || days !== 0) {
    const local = zone.toLocal(instant);
    const day = months === 0 ? dayOf(local) : addMonths(dayOf(local), months * times);
    moved = zone.fromLocal(microsAt(day + days * times, timeOfDay(local)));
  }
  return withinRange(TIMESTAMP, addExact(moved, multiplyExact(micros, times)));
}

/** The same for a `timestamp(9)`. */
export function addDurationToNanos(instant: Exact, duration: Duration, times = 1, zone = UTC): Exact | undefined {
  const [months, days, micros] = duration;
  // Each step on an instant makes a BigInt, so a fixed length is added in one.
  if (months === 0 && (days === 0 || zone === UTC))
    return withinRange(TIMESTAMP_NS, addExact(instant, multiplyExact(microsAt(days, micros), NANOS_PER_MICRO * times)));
  const moved = addDuration(toMicros(instant), duration, times, zone);
  return moved === undefined ? undefined : withinRange(TIMESTAMP_NS, toNanos(moved, nanosPastMicro(instant)));
}

/** ISO 8601, such as `P1Y2M3DT4H5M6.5S`. Each negative part has its own sign. */
export function formatDuration([months, days, micros]: Duration): string {
  const part = (count: Exact, unit: string): string => (count === 0 ? "" : `${count}${unit}`);
  const belowHour = Number(remainderExact(micros, MICROS_PER_HOUR));
  const belowMinute = Math.abs(belowHour % MICROS_PER_MINUTE);
  const seconds = `${Math.floor(belowMinute / MICROS_PER_SECOND)}${formatFraction(belowMinute % MICROS_PER_SECOND)}S`;
  const calendar = part(Math.trunc(months / 12), "Y") + part(months % 12, "M") + part(days, "D");
  const clock =
    part(quotientExact(micros, MICROS_PER_HOUR), "H") +
    part(Math.trunc(belowHour / MICROS_PER_MINUTE), "M") +
    (belowMinute === 0 ? "" : (micros < 0 ? "-" : "") + seconds);
  return clock === "" && calendar !== "" ? `P${calendar}` : `P${calendar}T${clock || "0S"}`;
}

const UNITS: ReadonlyMap<string, Duration> = new Map<string, Duration>([
  ["y", [12, 0, 0]],
  ["mo", [1, 0, 0]],
  ["w", [0, 7, 0]],
  ["d", [0, 1, 0]],
  ["h", [0, 0, MICROS_PER_HOUR]],
  ["m", [0, 0, MICROS_PER_MINUTE]],
  ["s", [0, 0, MICROS_PER_SECOND]],
  ["ms", [0, 0, 1000]],
  ["us", [0, 0, 1]],
]);

const AMOUNT = String.raw`-?\d+(?:\.\d+)?`;
const isoParts = (units: string): string => [...units].map((unit) => `(?:(${AMOUNT})${unit})?`).join("");
const ISO = new RegExp(`^P${isoParts("YMWD")}(?:T(?=.)${isoParts("HMS")})?$`);
const ISO_UNITS = ["y", "mo", "w", "d", "h", "m", "s"];
const SHORT_PART = /(\d+(?:\.\d+)?) ?([a-z]+) ?/gy;

type Part = readonly [amount: string, unit: string];

function partsOf(text: string): Part[] {
  const iso = ISO.exec(text);
  if (iso) return ISO_UNITS.flatMap((unit, i): Part[] => (iso[i + 1] === undefined ? [] : [[iso[i + 1], unit]]));
  const matches = [...text.matchAll(SHORT_PART)];
  const whole = matches.reduce((length, match) => length + match[0].length, 0) === text.length;
  return whole ? matches.map((match) => [match[1], match[2]]) : [];
}

const AMOUNT_SCALE = 15;
const ONE = 10 ** AMOUNT_SCALE;

/** Reads ISO 8601, or amounts with units such as `1h30m`. A leading `-` negates all of it. */
export function parseDuration(text: string): Duration | undefined {
  const sign = text.startsWith("-") ? -1 : 1;
  const parts = partsOf(text.replace(/^[-+]/, ""));
  let totals: Exact[] = [0, 0, 0];
  for (const [digits, name] of parts) {
    const amount = parseDecimal(digits, AMOUNT_SCALE);
    const unit = UNITS.get(name);
    if (amount === undefined || unit === undefined) return undefined;
    totals = totals.map((total, i) => addExact(total, multiplyExact(amount, multiplyExact(unit[i], sign))));
  }
  const [months, days, micros] = totals;
  // A part of a day is some hours, but a part of a month has no length.
  if (parts.length === 0 || remainderExact(months, ONE) !== 0) return undefined;
  const clock = addExact(micros, multiplyExact(remainderExact(days, ONE), MICROS_PER_DAY));
  return makeDuration(quotientExact(months, ONE), quotientExact(days, ONE), roundDivide(clock, ONE));
}
