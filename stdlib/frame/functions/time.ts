import { plain, withOptions } from "../expression/define.js";
import type { Fn, Input, Same } from "../expression/types.js";
import type { DateOnly, Duration, Numeric } from "../value-types.js";

interface ZoneOptions {
  /** An IANA time zone; UTC by default. */
  readonly tz?: string;
}

type Zone = [options?: ZoneOptions];
type Part = Fn<Input<Date>, Zone, number>;
type Unit = "year" | "quarter" | "month" | "week" | "day" | "hour" | "minute" | "second" | "millisecond";

/** The year. */
export const year: Part = withOptions("year");
/** The quarter, from 1 to 4. */
export const quarter: Part = withOptions("quarter");
/** The month, from 1 to 12. */
export const month: Part = withOptions("month");
/** The ISO 8601 week, from 1 to 53. */
export const week: Part = withOptions("week");
/** The day of the year, from 1. */
export const dayOfYear: Part = withOptions("day_of_year");
/** The day of the month, from 1. */
export const day: Part = withOptions("day");
/** The day of the week; Monday is 1. */
export const weekday: Part = withOptions("weekday");
/** The hour, from 0 to 23. */
export const hour: Part = withOptions("hour");
/** The minute of the hour. */
export const minute: Part = withOptions("minute");
/** The second of the minute. */
export const second: Part = withOptions("second");
/** The start of the unit that a time lies in. */
export const trunc: Fn<Input<Date>, [unit: Unit, ...Zone], Same> = withOptions("trunc");
/** The start of the interval of this length that a time lies in. */
export const bucket: Fn<Input<Date>, [width: Input<Duration>, ...Zone], Same> = withOptions("bucket");
/** Like `add`, but months and days go by the clocks of `tz`. */
export const addTime: Fn<Input<Date>, [duration: Input<Duration>, ...Zone], Date> = withOptions("add_time");
/** The date with these parts. */
export const makeDate: Fn<Input<number>, [month: Input<number>, day: Input<number>], DateOnly> = plain("make_date");
/** A time as text, by a strftime pattern. */
export const formatTime: Fn<Input<Date>, [pattern: string, ...Zone], string> = withOptions("format_time");
/** A length of time, such as `"3h"` or `"1mo 2d"`. The units are us, ms, s, m, h, d, w, mo and y. */
export const duration: Fn<Input<string>, [], Duration> = plain("duration");
/** A duration in seconds. */
export const totalSeconds: Fn<Input<Duration>, [], number> = plain("total_seconds");
/** Milliseconds since 1970. */
export const epochMs: Fn<Input<Date>, [], number> = plain("epoch_ms");
/** The timestamp that is this many milliseconds after 1970 began. */
export const fromEpochMs: Fn<Input<Numeric>, [], Date> = plain("from_epoch_ms");
/** Microseconds since 1970. */
export const epochUs: Fn<Input<Date>, [], bigint> = plain("epoch_us");
/** The timestamp that is this many microseconds after 1970 began. */
export const fromEpochUs: Fn<Input<Numeric>, [], Date> = plain("from_epoch_us");
