import { TIMESTAMP } from "../types.js";
import type { Exact } from "../value.js";
import { checkedDays, daysFromCivil, MICROS_PER_HOUR, MICROS_PER_SECOND, microsAt, yearOf } from "./calendar.js";
import { addExact, multiplyExact, withinRange } from "./exact.js";
import { clockMicros, microsOf, nanosOf } from "./iso-time.js";
import { toNanos } from "./nanos.js";
import { formatTokens, MONTH_NAMES, WEEKDAY_NAMES } from "./strftime.js";
import { type Clocks, parseOffset, timeZone, UTC } from "./zone.js";

/** What a text says. */
class Parts {
  year = 1900;
  month = 1;
  day = 1;
  dayOfYear: number | undefined;
  hour = 0;
  afternoon: boolean | undefined;
  minute = 0;
  second = 0;
  micros = 0;
  nanos = 0;
  offset: number | undefined;
  zoneName: string | undefined;
  epochSeconds: number | undefined;
}

type Reader = readonly [pattern: string, store: (text: string) => Partial<Parts>];

const SHORT = String.raw`\d\d?`;
const anyName = (names: readonly string[]): string => [...names, ...names.map((name) => name.slice(0, 3))].join("|");
const MONTH: Reader = [
  anyName(MONTH_NAMES),
  (text) => ({ month: MONTH_NAMES.findIndex((name) => name.toLowerCase().startsWith(text.toLowerCase())) + 1 }),
];
const WEEKDAY: Reader = [anyName(WEEKDAY_NAMES), () => ({})];
const DAY: Reader = [` ?${SHORT}`, (text) => ({ day: Number(text) })];

const FRACTION: Reader = [String.raw`\d{1,9}`, (text) => ({ micros: microsOf(text), nanos: nanosOf(text) })];

/** A year of two digits is one from 1969 to 2068, as in POSIX. */
export function fullYear(digits: string): number {
  return Number(digits) + (Number(digits) < 69 ? 2000 : 1900);
}

const READERS: Readonly<Record<string, Reader>> = {
  Y: [String.raw`\d{4}`, (text) => ({ year: Number(text) })],
  y: [String.raw`\d\d`, (text) => ({ year: fullYear(text) })],
  m: [SHORT, (text) => ({ month: Number(text) })],
  B: MONTH,
  b: MONTH,
  d: DAY,
  e: DAY,
  j: [String.raw`\d{1,3}`, (text) => ({ dayOfYear: Number(text) })],
  A: WEEKDAY,
  a: WEEKDAY,
  H: [SHORT, (text) => ({ hour: Number(text) })],
  I: ["1[0-2]|0?[1-9]", (text) => ({ hour: Number(text) })],
  p: ["[ap]m", (text) => ({ afternoon: text.toLowerCase() === "pm" })],
  M: [SHORT, (text) => ({ minute: Number(text) })],
  S: [SHORT, (text) => ({ second: Number(text) })],
  f: FRACTION,
  n: FRACTION,
  g: [String.raw`\d{1,3}`, (text) => ({ micros: microsOf(text) })],
  z: [String.raw`Z|[-+](?:[01]\d|2[0-3])(?::?[0-5]\d)?`, (text) => ({ offset: parseOffset(text) })],
  Z: [String.raw`[a-z][-+\w/]*`, (text) => ({ zoneName: text })],
  s: [String.raw`-?\d{1,13}`, (text) => ({ epochSeconds: Number(text) })],
  "%": ["%", () => ({})],
};

function readerFor(directive: string): Reader | undefined {
  return READERS[directive.replace(/^%[-:]?/, "")];
}

/** The first directive of a format that can't be read. */
export function unreadableDirective(format: string): string | undefined {
  return formatTokens(format).find((token) => token[0] === "%" && !readerFor(token));
}

/** How many lengths the text of a directive can have, where that is over two. */
const LENGTHS: Readonly<Record<string, number>> = { j: 3, g: 3, z: 3, f: 9, n: 9, s: 13, Z: 32 };
const MAX_CUTS = 2 ** 24;
const MAX_FORMAT_LENGTH = 1000;

/** Whether a text that doesn't fit a format could be cut into its parts in too many ways to try them all. */
export function isTooLongToRead(format: string): boolean {
  const directives = formatTokens(format).filter((token) => token[0] === "%" && token !== "%%");
  const cuts = directives.reduce((product, directive) => product * (LENGTHS[directive.slice(-1)] ?? 2), 1);
  return cuts > MAX_CUTS || format.length > MAX_FORMAT_LENGTH;
}

/** Whether a format reads a time of day, and not just a date. */
export function readsTime(format: string): boolean {
  return formatTokens(format).some((token) => /^%[-:]?[HIMSfgnzZs]$/.test(token));
}

/**
 * Reads texts in a strptime format, which has passed the checks above, as timestamps of a `type`; `dayOf` makes a date of one.
 * A text that names no offset or zone is in `zone`.
 */
export function timeParser(format: string, zone: Clocks = UTC, type = TIMESTAMP): (text: string) => Exact | undefined {
  const stores: Reader[1][] = [];
  const pieces = formatTokens(format).map((token) => {
    if (token[0] !== "%") return token.replace(/[^\w\s]/g, "\\$&").replace(/\s+/g, "\\s+");
    const [pattern, store] = readerFor(token) as Reader;
    stores.push(store);
    return `(${pattern})`;
  });
  const whole = new RegExp(`^\\s*${pieces.join("")}\\s*$`, "i");
  return (text) => {
    const match = whole.exec(text);
    if (!match) return undefined;
    const parts = new Parts();
    for (let i = 0; i < stores.length; i++) Object.assign(parts, stores[i](match[i + 1]));
    const instant = instantOf(parts, zone);
    if (instant === undefined) return undefined;
    return withinRange(type, type.kind === "timestamp(9)" ? toNanos(instant, parts.nanos) : instant);
  };
}

function instantOf(parts: Parts, zone: Clocks): Exact | undefined {
  if (parts.epochSeconds !== undefined) {
    return addExact(multiplyExact(parts.epochSeconds, MICROS_PER_SECOND), parts.micros);
  }
  const hour = parts.afternoon === undefined ? parts.hour : (parts.hour % 12) + (parts.afternoon ? 12 : 0);
  const time = clockMicros(hour, parts.minute, parts.second, parts.micros);
  const days = daysOf(parts);
  if (days === undefined || time === undefined) return undefined;
  const local = microsAt(days, time);
  if (parts.offset !== undefined) return addExact(local, -parts.offset);
  return parts.zoneName === undefined ? zone.fromLocal(local) : fromNamedZone(local, parts.zoneName, zone);
}

function daysOf({ year, month, day, dayOfYear }: Parts): number | undefined {
  if (dayOfYear === undefined) return checkedDays(year, month, day);
  const days = daysFromCivil(year, 1, dayOfYear);
  return yearOf(days) === year ? days : undefined;
}

// In a text, an abbreviation such as `PDT` stands for an offset, and not for a zone with its changes.

/** Hours ahead of UTC, for those that have one usual meaning. */
const USUAL: Readonly<Record<string, number>> = {
  ...{ UT: 0, WEST: 1, CEST: 2, MEST: 2, EEST: 3, MSK: 3, WAT: 1, CAT: 2, SAST: 2, EAT: 3 },
  ...{ PKT: 5, WIB: 7, HKT: 8, SGT: 8, JST: 9, KST: 9 },
  ...{ AWST: 8, ACST: 9.5, ACDT: 10.5, AEST: 10, AEDT: 11, NZST: 12, NZDT: 13 },
  ...{ NST: -3.5, NDT: -2.5, ADT: -3, ART: -3, BRT: -3, EST: -5, EDT: -4, CDT: -5, MST: -7, MDT: -6 },
  ...{ PST: -8, PDT: -7, AKST: -9, AKDT: -8, HST: -10, HDT: -9 },
};

/** Meanings that hold only where the reader's zone has that offset at the time. */
const REGIONAL: Readonly<Record<string, readonly number[]>> = {
  ...{ AST: [-4, 3], BST: [1, 6], CDT: [-4], CST: [-6, 8], IST: [5.5, 1, 2], PST: [8], SST: [-11, 8] },
  ...{ WET: [0, 1], CET: [1, 2], MET: [1, 2], EET: [2, 3] },
};

/** Meanings that hold only while a zone has that offset. In summer, `CET` could be the zone or its winter time. */
const SEASONAL: Readonly<Record<string, readonly [zone: string, hours: number]>> = {
  BST: ["Europe/London", 1],
  WET: ["WET", 0],
  CET: ["CET", 1],
  MET: ["MET", 1],
  EET: ["EET", 2],
};

/**
 * The instant of a local time that a text follows with a zone's name or an abbreviation; undefined if that is unknown
 * or ambiguous. `home` is the zone that the reader named, which settles an ambiguous one.
 */
function fromNamedZone(local: Exact, name: string, home: Clocks): Exact | undefined {
  const key = name.toUpperCase();
  const instantAt = (hours: number): Exact => addExact(local, -hours * MICROS_PER_HOUR);
  const holds = (zone: Clocks | undefined, hours: number): boolean =>
    zone?.offsetAt(instantAt(hours)) === hours * MICROS_PER_HOUR;
  const hours = (home === UTC ? undefined : REGIONAL[key]?.find((each) => holds(home, each))) ?? USUAL[key];
  if (hours !== undefined) return instantAt(hours);
  if (!(key in SEASONAL)) return timeZone(name)?.fromLocal(local);
  const [zone, seasonal] = SEASONAL[key];
  return holds(timeZone(zone), seasonal) ? instantAt(seasonal) : undefined;
}
