import type { Exact } from "../value.js";
import { DAYS_PER_ERA, floorModulo, MICROS_PER_DAY, MICROS_PER_SECOND } from "./calendar.js";
import { addExact, floorDivide } from "./exact.js";

/** Offsets are looked up for this many seconds at a time: about seven weeks. */
const CHUNK = 2 ** 22;
/** No zone has changed its offset and changed it back within this many seconds. */
const STEP = 2 ** 17;
/** In 1779, before any zone's first change. */
const EARLIEST = -6e9;
/** In 2160, when only yearly rules are left, which repeat with the calendar. */
const SETTLED = 6e9;
const ERA = DAYS_PER_ERA * 86_400;

/** Each slot serves a quarter of a chunk, so that few have two offsets, and these cover 34 years. */
const RECENT_SLOTS = 1024;
const SLOTS_PER_MICROSECOND = 4 / (CHUNK * MICROS_PER_SECOND);

function slotOf(instant: number): number {
  return 3 * (Math.floor(instant * SLOTS_PER_MICROSECOND) & (RECENT_SLOTS - 1));
}

/** An offset in microseconds, and the second before which it holds. */
interface Period {
  readonly until: number;
  readonly offset: number;
}

/** A time zone. A local time is held like a timestamp: as what a clock in UTC would need to show the same. */
export class TimeZone {
  private readonly chunks = new Map<number, readonly Period[]>();
  /** For each slot, the instants from which and before which an offset was found to hold, and that offset. */
  private readonly recent = new Float64Array(3 * RECENT_SLOTS);

  constructor(private readonly rules: Intl.DateTimeFormat | number) {}

  /** Microseconds ahead of UTC. */
  offsetAt(instant: Exact): number {
    if (typeof this.rules === "number") return this.rules;
    if (typeof instant !== "number") return this.lookUp(this.rules, instant);
    const { recent } = this;
    const slot = slotOf(instant);
    return instant >= recent[slot] && instant < recent[slot + 1] ? recent[slot + 2] : this.lookUp(this.rules, instant);
  }

  private lookUp(format: Intl.DateTimeFormat, instant: Exact): number {
    const actual = Number(floorDivide(instant, MICROS_PER_SECOND));
    let second = Math.max(EARLIEST, actual);
    if (second > SETTLED + ERA) second = SETTLED + floorModulo(second - SETTLED, ERA);
    const chunk = Math.floor(second / CHUNK) | 0;
    const periods = this.chunks.get(chunk) ?? this.readChunk(format, chunk);
    let i = 0;
    while (second >= periods[i].until) i++;
    const { until, offset } = periods[i];
    if (second === actual && typeof instant === "number") {
      const slot = slotOf(instant);
      this.recent[slot] = (i > 0 ? periods[i - 1].until : chunk * CHUNK) * MICROS_PER_SECOND;
      this.recent[slot + 1] = Math.min(until, (chunk + 1) * CHUNK) * MICROS_PER_SECOND;
      this.recent[slot + 2] = offset;
    }
    return offset;
  }

  toLocal(instant: Exact): Exact {
    return addExact(instant, this.offsetAt(instant));
  }

  /** A skipped time moves forward by the length of the gap. A repeated time is the later one, unless asked. */
  fromLocal(local: Exact, repeated: "earlier" | "later" = "later"): Exact {
    const before = this.offsetAt(addExact(local, -MICROS_PER_DAY));
    const after = this.offsetAt(addExact(local, MICROS_PER_DAY));
    const early = addExact(local, -before);
    if (before === after) return early;
    const late = addExact(local, -after);
    if (this.offsetAt(late) !== after) return early;
    return repeated === "earlier" && this.offsetAt(early) === before ? early : late;
  }

  /** The first instant at which clocks show this time or a later one. */
  firstInstantFrom(local: Exact): Exact {
    const instant = this.fromLocal(local, "earlier");
    const offset = this.offsetAt(instant);
    if (addExact(instant, offset) === local) return instant;
    const gapStart = addExact(local, -offset);
    const gap = Number(addExact(instant, -gapStart));
    return addExact(
      gapStart,
      firstWhere(0, gap, (micros) => this.offsetAt(addExact(gapStart, micros)) === offset),
    );
  }

  private readChunk(format: Intl.DateTimeFormat, chunk: number): readonly Period[] {
    const read = (second: number): number => {
      const text = format.format(second * 1000);
      return parseOffset(text.slice(text.indexOf("GMT") + 3)) ?? 0;
    };
    const periods: Period[] = [];
    let offset = read(chunk * CHUNK);
    for (let second = chunk * CHUNK + STEP; second <= (chunk + 1) * CHUNK; second += STEP) {
      const next = read(second);
      if (next === offset) continue;
      periods.push({ until: firstWhere(second - STEP, second, (at) => read(at) === next), offset });
      offset = next;
    }
    periods.push({ until: Number.POSITIVE_INFINITY, offset });
    this.chunks.set(chunk, periods);
    return periods;
  }
}

/** What reading a local time needs of a zone. */
export type Clocks = Pick<TimeZone, "offsetAt" | "fromLocal">;

/** The least whole number above `failing` that passes, given that `passing` does. */
export function firstWhere(failing: number, passing: number, passes: (value: number) => boolean): number {
  let [low, high] = [failing, passing];
  while (high - low > 1) {
    const middle = Math.floor((low + high) / 2);
    if (passes(middle)) high = middle;
    else low = middle;
  }
  return high;
}

/** The microseconds in `Z`, `+02`, `-0330` or `+05:30`. */
export function parseOffset(text: string): number | undefined {
  if (/^(z|utc|gmt)$/i.test(text)) return 0;
  const match = /^([-+−])([01]\d|2[0-3])(?::?([0-5]\d)(?::?([0-5]\d))?)?$/.exec(text);
  if (!match) return undefined;
  const seconds = Number(match[2]) * 3600 + Number(match[3] ?? 0) * 60 + Number(match[4] ?? 0);
  return (match[1] === "+" ? seconds : 0 - seconds) * MICROS_PER_SECOND;
}

export const UTC = new TimeZone(0);
const zones = new Map<string, TimeZone>();

/** The short names that leave no doubt about a zone's rules. */
const SHORT_NAMES = /^(?:UCT|WET|CET|MET|EET|CAT|EAT|JST|HST|PRC|ROC|ROK)$/i;

/** Node would take many of these for some zone, and often a surprising one: `BST` for Dhaka, `AST` for Alaska. */
export function isAbbreviation(name: string): boolean {
  return /^(?:[a-z]{2}t|[a-z]{2}[sd]t)$/i.test(name) && !SHORT_NAMES.test(name);
}

/** The zone with an IANA name or a fixed offset such as `+05:30`; undefined if there is none. */
export function timeZone(name: string): TimeZone | undefined {
  let zone = zones.get(name);
  if (!zone) {
    const rules = parseOffset(name) ?? (isAbbreviation(name) ? undefined : formatFor(name));
    if (rules === undefined) return undefined;
    zone = rules === 0 ? UTC : new TimeZone(rules);
    zones.set(name, zone);
  }
  return zone;
}

function formatFor(name: string): Intl.DateTimeFormat | undefined {
  try {
    return new Intl.DateTimeFormat("en-US", { timeZone: name, timeZoneName: "longOffset", year: "numeric" });
  } catch {
    return undefined;
  }
}
