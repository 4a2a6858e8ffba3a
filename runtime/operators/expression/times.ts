import type { Exact } from "../../vector/value.js";
import {
  dayOf,
  firstDayOfMonth,
  floorModulo,
  MICROS_PER_DAY,
  microsAt,
  monthIndexOf,
  timeOfDay,
} from "../../vector/values/calendar.js";
import { type Duration, makeDuration } from "../../vector/values/duration.js";
import {
  addExact,
  decimalToFloat,
  floorDivide,
  multiplyExact,
  quotientExact,
  remainderExact,
  subtractExact,
} from "../../vector/values/exact.js";
import { NANOS_PER_MICRO } from "../../vector/values/nanos.js";
import type { TimeZone } from "../../vector/values/zone.js";

/** Buckets of days and less count from Monday 2000-01-03, and those of months from January 2000, as in DuckDB. */
const FIRST_DAY = 10_959;
export const BUCKET_ORIGIN: number = FIRST_DAY * MICROS_PER_DAY;
const FIRST_MONTH = 2000 * 12;

/** The first day of the bucket of some months, or else of some days, that holds a day. */
export function bucketDay(day: number, months: number, days: number): number {
  if (months === 0) return day - floorModulo(day - FIRST_DAY, days);
  const month = monthIndexOf(day);
  return firstDayOfMonth(month - floorModulo(month - FIRST_MONTH, months));
}

/** The first instant of the local day that starts a bucket. */
export function bucketByCalendar(instant: Exact, months: number, days: number, zone: TimeZone): Exact {
  return zone.firstInstantFrom(microsAt(bucketDay(dayOf(zone.toLocal(instant)), months, days)));
}

/** The start of the bucket of `width` microseconds that holds a time. */
export function bucketInUtc(time: Exact, width: Exact): Exact {
  const buckets = floorDivide(addExact(time, -BUCKET_ORIGIN), width);
  return addExact(multiplyExact(buckets, width), BUCKET_ORIGIN);
}

/** The latest instant, up to this one, at which the zone's clocks reached the start of such a bucket. */
export function bucketByClock(instant: Exact, width: Exact, zone: TimeZone): Exact {
  const offset = zone.offsetAt(instant);
  const local = bucketInUtc(addExact(instant, offset), width);
  const start = addExact(local, -offset);
  if (zone.offsetAt(start) === offset) return start;
  const latest = zone.fromLocal(local);
  return latest <= instant && zone.toLocal(latest) === local ? latest : zone.firstInstantFrom(local);
}

/** Whole days of 24 hours, and the rest. */
export function elapsedBetween(later: Exact, earlier: Exact): Duration {
  const micros = subtractExact(later, earlier);
  return [0, Number(quotientExact(micros, MICROS_PER_DAY)), remainderExact(micros, MICROS_PER_DAY)];
}

/** The same for `timestamp(9)`s. What is left of a microsecond is dropped. */
export function elapsedBetweenNanos(later: Exact, earlier: Exact): Duration {
  return elapsedBetween(quotientExact(subtractExact(later, earlier), NANOS_PER_MICRO), 0);
}

/** The time of day a duration later, or earlier with a `times` of -1. It wraps around at midnight. */
export function addDurationToTime(time: number, [, , micros]: Duration, times: number): number {
  return timeOfDay(addExact(time, multiplyExact(micros, times)));
}

/** `a + b * times`. */
export function combineDurations(a: Duration, b: Duration, times: Exact): Duration | undefined {
  const [months, days, micros] = a.map((part, i) => addExact(part, multiplyExact(b[i], times)));
  return makeDuration(months, days, micros);
}

/** A month counts as 30 days, as it does when durations compare. */
export function totalMicros([months, days, micros]: Duration): Exact {
  return addExact(microsAt(months * 30 + days), micros);
}

export function totalSeconds(duration: Duration): number {
  return decimalToFloat(totalMicros(duration), 6);
}
