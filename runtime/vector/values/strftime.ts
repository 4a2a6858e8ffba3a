import type { Exact } from "../value.js";
import {
  dayOf,
  dayOfMonth,
  dayOfYear,
  floorModulo,
  isoWeekOf,
  isoYearOf,
  MICROS_PER_DAY,
  MICROS_PER_HOUR,
  MICROS_PER_MINUTE,
  MICROS_PER_SECOND,
  monthOf,
  timeOfDay,
  weekdayOf,
  yearOf,
} from "./calendar.js";
import { addExact, floorDivide } from "./exact.js";
import { NANOS_PER_MICRO } from "./nanos.js";
import type { TimeZone } from "./zone.js";

export const MONTH_NAMES: readonly string[] =
  "January February March April May June July August September October November December".split(" ");
export const WEEKDAY_NAMES: readonly string[] = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split(" ");

const SHORTHANDS: Readonly<Record<string, string>> = {
  "%F": "%Y-%m-%d",
  "%T": "%H:%M:%S",
  "%R": "%H:%M",
  "%D": "%m/%d/%y",
  "%x": "%Y-%m-%d",
  "%X": "%H:%M:%S",
  "%c": "%Y-%m-%d %H:%M:%S",
  "%h": "%b",
};

/** Cuts a format into directives, which start with `%`, and the text between them. */
export function formatTokens(format: string): string[] {
  const tokens = format.match(/%[-:]?.?|[^%]+/gsu) ?? [];
  return tokens.flatMap((token) =>
    token[0] === "%" && token in SHORTHANDS ? formatTokens(SHORTHANDS[token]) : [token],
  );
}

interface Moment {
  readonly instant: Exact;
  readonly days: number;
  readonly time: number;
  /** Past the microsecond. */
  readonly nanos: number;
  readonly offset: number;
  readonly zoneName: string;
}

const hourOf = ({ time }: Moment): number => Math.floor(time / MICROS_PER_HOUR);

/** Each with its width. `%-d` and the like go without padding. */
const NUMBERS: Readonly<Record<string, readonly [number, (moment: Moment) => number]>> = {
  Y: [4, ({ days }) => yearOf(days)],
  y: [2, ({ days }) => floorModulo(yearOf(days), 100)],
  G: [4, ({ days }) => isoYearOf(days)],
  m: [2, ({ days }) => monthOf(days)],
  d: [2, ({ days }) => dayOfMonth(days)],
  j: [3, ({ days }) => dayOfYear(days)],
  V: [2, ({ days }) => isoWeekOf(days)],
  U: [2, ({ days }) => Math.floor((dayOfYear(days) + 6 - (weekdayOf(days) % 7)) / 7)],
  W: [2, ({ days }) => Math.floor((dayOfYear(days) + 7 - weekdayOf(days)) / 7)],
  u: [1, ({ days }) => weekdayOf(days)],
  w: [1, ({ days }) => weekdayOf(days) % 7],
  H: [2, hourOf],
  I: [2, (moment) => hourOf(moment) % 12 || 12],
  M: [2, ({ time }) => Math.floor(time / MICROS_PER_MINUTE) % 60],
  S: [2, ({ time }) => Math.floor(time / MICROS_PER_SECOND) % 60],
  g: [3, ({ time }) => Math.floor(time / 1000) % 1000],
  f: [6, ({ time }) => time % MICROS_PER_SECOND],
  n: [9, ({ time, nanos }) => (time % MICROS_PER_SECOND) * NANOS_PER_MICRO + nanos],
};

/** Where a format writes. */
export interface TextSink {
  appendString(text: string): void;
  appendInteger(value: number, width: number): void;
}

type Writer = (moment: Moment, sink: TextSink) => void;

function offsetWriter(separator: string): Writer {
  return ({ offset }, sink) => {
    const minutes = Math.floor(Math.abs(offset) / MICROS_PER_MINUTE);
    sink.appendString(offset < 0 ? "-" : "+");
    sink.appendInteger(Math.floor(minutes / 60), 2);
    sink.appendString(separator);
    sink.appendInteger(minutes % 60, 2);
  };
}

const OFFSETS: Readonly<Record<string, Writer>> = { "%z": offsetWriter(""), "%:z": offsetWriter(":") };

const WORDS: Readonly<Record<string, (moment: Moment) => string>> = {
  "%B": ({ days }) => MONTH_NAMES[monthOf(days) - 1],
  "%b": ({ days }) => MONTH_NAMES[monthOf(days) - 1].slice(0, 3),
  "%A": ({ days }) => WEEKDAY_NAMES[weekdayOf(days) - 1],
  "%a": ({ days }) => WEEKDAY_NAMES[weekdayOf(days) - 1].slice(0, 3),
  "%e": ({ days }) => String(dayOfMonth(days)).padStart(2),
  "%p": (moment) => (hourOf(moment) < 12 ? "AM" : "PM"),
  "%s": ({ instant }) => String(floorDivide(instant, MICROS_PER_SECOND)),
  "%Z": ({ zoneName }) => zoneName,
  "%%": () => "%",
};

function writerFor(token: string): Writer | undefined {
  if (token[0] !== "%") return (_, sink) => sink.appendString(token);
  const word = WORDS[token];
  if (word) return (moment, sink) => sink.appendString(word(moment));
  const letter = token.replace(/^%-?/, "");
  if (!(letter in NUMBERS)) return OFFSETS[token];
  const [padded, read] = NUMBERS[letter];
  const width = token[1] === "-" ? 1 : padded;
  return (moment, sink) => sink.appendInteger(read(moment), width);
}

/** The directives that show less than a day, with the microseconds in their units. */
const CLOCK_UNITS: readonly (readonly [RegExp, number])[] = [
  [/^%-?[fn]$/, 1],
  [/^%-?g$/, 1000],
  [/^%-?[Ss]$/, MICROS_PER_SECOND],
  [/^%-?M$/, MICROS_PER_MINUTE],
  [/^%-?[HIp]$/, MICROS_PER_HOUR],
];

/** The first directive of a format that can't be written. */
export function unwritableDirective(format: string): string | undefined {
  return formatTokens(format).find((token) => !writerFor(token));
}

export function showsNanos(format: string): boolean {
  return formatTokens(format).some((token) => /^%-?n$/.test(token));
}

/** Writes instants as clocks in `zone` show them. The format has passed `unwritableDirective`. */
export class TimeFormat {
  /** While the zone's offset is the same, the text changes only at local times that are multiples of this. */
  readonly unit: number;
  private readonly writers: readonly Writer[];

  constructor(
    format: string,
    private readonly zone: TimeZone,
    private readonly zoneName: string,
  ) {
    const tokens = formatTokens(format);
    this.unit = CLOCK_UNITS.find(([shown]) => tokens.some((token) => shown.test(token)))?.[1] ?? MICROS_PER_DAY;
    this.writers = tokens.map((token) => writerFor(token) as Writer);
  }

  /** `nanos` are those past the microsecond. */
  write(instant: Exact, sink: TextSink, nanos = 0): void {
    const offset = this.zone.offsetAt(instant);
    const local = addExact(instant, offset);
    const { zoneName } = this;
    const moment: Moment = { instant, days: dayOf(local), time: timeOfDay(local), nanos, offset, zoneName };
    for (const write of this.writers) write(moment, sink);
  }
}
