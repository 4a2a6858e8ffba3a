/**
 * Timestamps and days as `Date`s. A `Date` shows only milliseconds: the rest of a timestamp travels with it unseen, so a
 * round trip loses nothing. tdq's days are at midnight in UTC, and those of `pg` or `new Date(y, m, d)` are local.
 */

import { type DataType, TIMESTAMP, TIMESTAMP_NS } from "../types.js";
import type { Exact } from "../value.js";
import { addExact, floorDivide, multiplyExact, subtractExact } from "./exact.js";
import { NANOS_PER_MICRO, toMicros } from "./nanos.js";
import { timeZone } from "./zone.js";

class Given {
  constructor(object: object) {
    // biome-ignore lint/correctness/noConstructorReturn: a subclass's private fields then land on the object
    return object;
  }
}

/** Private fields, since no comparison or printing sees them, and a `WeakMap` is far slower. */
class Remainder extends Given {
  readonly #milliseconds: number;
  readonly #nanoseconds: number;

  constructor(date: Date, nanoseconds: number) {
    super(date);
    this.#milliseconds = date.getTime();
    this.#nanoseconds = nanoseconds;
  }

  static of(date: Date): number {
    return #milliseconds in date && date.#milliseconds === date.getTime() ? date.#nanoseconds : 0;
  }
}

export function dateWithRemainder(milliseconds: number, nanoseconds: number): Date {
  const date = new Date(milliseconds);
  if (nanoseconds !== 0) new Remainder(date, nanoseconds);
  return date;
}

/** The nanoseconds past a date's time. Setting the date drops them. */
export function remainderOf(date: Date): number {
  return Remainder.of(date);
}

/** `nanos` are those past the microsecond. */
export function timestampToDate(timestamp: Exact, nanos = 0): Date {
  const milliseconds = floorDivide(timestamp, 1000);
  const micros = Number(subtractExact(timestamp, multiplyExact(milliseconds, 1000)));
  return dateWithRemainder(Number(milliseconds), micros * NANOS_PER_MICRO + nanos);
}

export function dateToTimestamp(date: Date): Exact {
  return addExact(multiplyExact(date.getTime(), 1000), toMicros(remainderOf(date)));
}

export function dateToNanos(date: Date): Exact {
  return addExact(multiplyExact(date.getTime(), 1000 * NANOS_PER_MICRO), remainderOf(date));
}

/** The type that holds all of a `Date`. */
export function timestampTypeOf(date: Date): DataType {
  return remainderOf(date) % NANOS_PER_MICRO === 0 ? TIMESTAMP : TIMESTAMP_NS;
}

export const MS_PER_DAY = 86_400_000;

/** The null type stands for one that isn't known yet. */
function mayHoldDates(type: DataType): boolean {
  if (type.kind === "record") return type.fields.some((field) => mayHoldDates(field.type));
  return type.kind === "list" ? mayHoldDates(type.item) : type.kind === "date" || type.kind === "null";
}

/** This process's zone, for workers that will make a type of its `Date`s. It takes 25 ms to learn, so only if need be. */
export function zoneFor(type: DataType): string | undefined {
  return mayHoldDates(type) ? new Intl.DateTimeFormat().resolvedOptions().timeZone : undefined;
}

/** The day that starts at this instant in this process's zone. Where clocks skip midnight, a day starts later. */
export function localDay(date: Date): number | undefined {
  if (new Date(date).setHours(0, 0, 0, 0) !== date.getTime()) return undefined;
  return Math.round((date.getTime() - 60_000 * date.getTimezoneOffset()) / MS_PER_DAY);
}

function dayIn(name: string, date: Date): number | undefined {
  const [zone, instant] = [timeZone(name), multiplyExact(date.getTime(), 1000)];
  const day = Math.round(Number(zone?.toLocal(instant)) / 1000 / MS_PER_DAY);
  return zone?.firstInstantFrom(multiplyExact(day * MS_PER_DAY, 1000)) === instant ? day : undefined;
}

/** The day that starts at a valid `Date` in UTC, in this process's zone or in the client's; undefined unless there is one. */
export function dayStartingAt(date: Date, clientZone?: string): number | undefined {
  if (date.getTime() % MS_PER_DAY === 0) return date.getTime() / MS_PER_DAY;
  const [own, clients] = [localDay(date), clientZone === undefined ? undefined : dayIn(clientZone, date)];
  // Zones can be 24 hours apart.
  return own !== undefined && clients !== undefined && own !== clients ? undefined : (own ?? clients);
}
