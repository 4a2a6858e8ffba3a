/**
 * Type inference. A cell's candidates are the types and spellings that it allows, as bits, and a column's are
 * those that all its cells allow. So the order in which a sample or any task meets cells can't change the result.
 */

import {
  BOOL,
  DATE,
  type DataType,
  FLOAT,
  INT,
  INT64,
  STRING,
  TIME,
  TIMESTAMP,
  TIMESTAMP_NS,
} from "../../vector/types.js";
import type { Exact } from "../../vector/value.js";
import { isPrintedTime, nanosShown, parseTimestamp } from "../../vector/values/iso-time.js";
import { nanosPastMicro } from "../../vector/values/nanos.js";
import { MONTH_NAMES } from "../../vector/values/strftime.js";
import { readsTime } from "../../vector/values/strptime.js";
import { FITS_FLOAT, FITS_INT, FITS_INT64, typesThatFit } from "../../vector/values/text.js";

/** The lowest bits are `typesThatFit` with a decimal point, then with a decimal comma. */
const COMMA_SHIFT = 3;
const WITH_POINT = 0b111;
const WITH_COMMA = WITH_POINT << COMMA_SHIFT;
const IS_BOOL = 1 << 6;
const DAY_FIRST = 1 << 7;
const MONTH_FIRST = 1 << 8;
const FITS_FORMAT = 1 << 9;
const NO_VALUE = 1 << 10;
const NO_NULL_WORD = 1 << 11;
const NO_POINT = 1 << 12;
const NO_COMMA = 1 << 13;
const NO_TIME = 1 << 14;
const SAME_IN_BOTH_ORDERS = 1 << 15;
/** "NO" alone is as likely to be Norway. */
const ONLY_THE_WORD_NO = 1 << 16;
const NO_NANOS = 1 << 17;
const IS_TIME_OF_DAY = 1 << 18;

export const ALL_CANDIDATES = (1 << 19) - 1;
export const NULL_WORD_CANDIDATES = ALL_CANDIDATES & ~NO_NULL_WORD;
export const NUMBER_BITS = WITH_POINT | WITH_COMMA;
export const DATE_BITS = DAY_FIRST | MONTH_FIRST | FITS_FORMAT;
const TYPED_BITS = NUMBER_BITS | DATE_BITS | IS_BOOL | IS_TIME_OF_DAY;

/** Longer cells are text, whatever they hold. */
const MAX_TYPED_LENGTH = 400;
const BOOL_WORD = /^(?:true|false|yes|no)$/i;
/** Shortcuts for the usual numbers. Three digits after a point could be thousands. */
const PLAIN_INT = /^-?(?:0|[1-9]\d{0,14})$/;
const PLAIN_FLOAT = /^-?(?:0|[1-9]\d{0,14})\.(?:\d\d?|\d{4,})$/;
/** The same for ISO 8601, on the days that every month has. */
const PLAIN_TIME =
  /^\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])(?:[T ](?:[01]\d|2[0-3])(?::[0-5]\d){2}(?:\.\d{1,6})?Z?)?$/;
/** Codes and telephone numbers. */
const NOT_A_QUANTITY = /^(?:[-+]?0\d|\+\d{7})/;

/** How a source spells its values: the options, and what its sample settled for all columns. */
export interface Spelling {
  /** The `nulls:` option. */
  readonly nulls?: readonly string[];
  /** The `decimal:` option. */
  readonly decimal?: DecimalMark;
  /** The decimal mark in a column whose numbers are all like 1.234, and in one whose numbers are all like 1,234. */
  readonly markGivenPoints?: DecimalMark;
  readonly markGivenCommas?: DecimalMark;
  readonly dateFormat?: string;
  readonly tz?: string;
}

/** What a column's candidates come to. */
export interface InferredType {
  readonly type: DataType;
  readonly mark?: DecimalMark;
  readonly dates?: DateOrder | "format";
  /** The column is text only until some cell settles this. */
  readonly ambiguity?: "values" | "mark" | "order";
}

/** The candidates of a trimmed cell that is not null. `byFormat` reads a time in nanoseconds. */
export function candidatesOf(text: string, byFormat?: (text: string) => Exact | undefined): number {
  if (text.length > MAX_TYPED_LENGTH) return 0;
  const formatted = byFormat?.(text);
  const nanos = formatted === undefined ? nanosShown(text) : nanosPastMicro(formatted);
  const format = (formatted === undefined ? 0 : FITS_FORMAT) | (nanos === 0 ? NO_NANOS : 0);
  if (isPrintedTime(text)) return format | NO_NULL_WORD | IS_TIME_OF_DAY;
  if (PLAIN_TIME.test(text)) {
    return format | NO_NULL_WORD | DAY_FIRST | MONTH_FIRST | SAME_IN_BOTH_ORDERS | (text.includes(":") ? 0 : NO_TIME);
  }
  return format | NO_NULL_WORD | (boolCandidates(text) || numberCandidates(text) || dateCandidates(text));
}

function boolCandidates(text: string): number {
  return BOOL_WORD.test(text) ? IS_BOOL | (text.length === 2 ? ONLY_THE_WORD_NO : 0) : 0;
}

function numberCandidates(text: string): number {
  if (PLAIN_INT.test(text)) return NUMBER_BITS | NO_POINT | NO_COMMA;
  if (PLAIN_FLOAT.test(text)) return FITS_FLOAT | NO_COMMA;
  if (NOT_A_QUANTITY.test(text)) return 0;
  const marks = (text.includes(".") ? 0 : NO_POINT) | (text.includes(",") ? 0 : NO_COMMA);
  const withPoint = fits(text, ".");
  const types = withPoint | ((marks === (NO_POINT | NO_COMMA) ? withPoint : fits(text, ",")) << COMMA_SHIFT);
  return types === 0 ? 0 : types | marks;
}

function fits(text: string, mark: DecimalMark): number {
  const plain = plainNumber(text, mark);
  return plain === undefined ? 0 : typesThatFit(plain);
}

function dateCandidates(text: string): number {
  const dayFirst = isoSpelling(text, "day-first");
  if (dayFirst === undefined) return 0;
  const monthFirst = isoSpelling(text, "month-first");
  const asDayFirst = parseTimestamp(dayFirst) === undefined ? 0 : DAY_FIRST;
  const time = dayFirst.includes("T") ? 0 : NO_TIME;
  if (monthFirst === dayFirst) return asDayFirst && DAY_FIRST | MONTH_FIRST | SAME_IN_BOTH_ORDERS | time;
  return asDayFirst | (parseTimestamp(monthFirst ?? "") === undefined ? 0 : MONTH_FIRST) | time;
}

/** What the options settle before any cell is read. */
export function initialCandidates({ decimal, dateFormat }: Spelling): number {
  let ruledOut = decimal === undefined ? 0 : decimal === "." ? WITH_COMMA : WITH_POINT;
  if (dateFormat === undefined) ruledOut |= FITS_FORMAT;
  else if (/^%-?[de].%-?m/.test(dateFormat)) ruledOut |= MONTH_FIRST;
  else if (/^%-?m.%-?[de]/.test(dateFormat)) ruledOut |= DAY_FIRST;
  return ALL_CANDIDATES & ~ruledOut;
}

/** Whether no further cell can make the column anything but text. */
export function isText(candidates: number): boolean {
  return (candidates & TYPED_BITS) === 0;
}

export function isBlank(candidates: number): boolean {
  return (candidates & NO_VALUE) !== 0 && (candidates & NO_NULL_WORD) !== 0;
}

/** The decimal mark, if the numbers can be read with only one. */
export function settledMark(candidates: number): DecimalMark | undefined {
  if (((candidates & WITH_POINT) === 0) === ((candidates & WITH_COMMA) === 0)) return undefined;
  return candidates & WITH_POINT ? "." : ",";
}

export function settledOrder(candidates: number): DateOrder | undefined {
  if (((candidates & DAY_FIRST) === 0) === ((candidates & MONTH_FIRST) === 0)) return undefined;
  return candidates & DAY_FIRST ? "day-first" : "month-first";
}

export function chooseType(candidates: number, spelling: Spelling): InferredType {
  if (candidates & (NO_VALUE | ONLY_THE_WORD_NO)) return { type: STRING, ambiguity: "values" };
  const timestamp = candidates & NO_NANOS ? TIMESTAMP : TIMESTAMP_NS;
  if (candidates & FITS_FORMAT)
    return { type: readsTime(spelling.dateFormat ?? "") ? timestamp : DATE, dates: "format" };
  if (candidates & IS_TIME_OF_DAY) return { type: TIME };
  if (candidates & IS_BOOL) return { type: BOOL };
  if (candidates & NUMBER_BITS) {
    const mark = settledMark(candidates) ?? likelyMark(candidates, spelling);
    if (mark === undefined) return { type: STRING, ambiguity: "mark" };
    const types = mark === "." ? candidates : candidates >> COMMA_SHIFT;
    return { type: types & FITS_INT ? INT : types & FITS_INT64 ? INT64 : FLOAT, mark };
  }
  if (candidates & DATE_BITS) {
    const dates = settledOrder(candidates) ?? (candidates & SAME_IN_BOTH_ORDERS ? "day-first" : undefined);
    return dates ? { type: candidates & NO_TIME ? DATE : timestamp, dates } : { type: STRING, ambiguity: "order" };
  }
  return { type: STRING };
}

function likelyMark(candidates: number, spelling: Spelling): DecimalMark | undefined {
  if (!(candidates & NO_COMMA)) return candidates & NO_POINT ? spelling.markGivenCommas : undefined;
  return candidates & NO_POINT ? "." : spelling.markGivenPoints;
}

// Numbers and dates as people spell them, turned into the plain forms that tdq parses.
/** The character before a fraction. The other of the two, a space or an apostrophe may stand between thousands. */
export type DecimalMark = "." | ",";

function numberPattern(mark: string, grouping: string): RegExp {
  const whole = `[1-9]\\d{0,2}([${grouping} \\u00a0\\u202f\\u2009'’])\\d{3}(?:\\3\\d{3})*|\\d*`;
  return new RegExp(`^([-+−]?)(${whole})(?:[${mark}](\\d*))?([eE][-+]?\\d+)?$`);
}

const PATTERNS = { ".": numberPattern(".", ","), ",": numberPattern(",", ".") };
const NOT_FINITE = /^[-+]?(?:NaN|nan|NAN|inf|Inf|INF|Infinity|infinity)$/;
const IP_ADDRESS = /^(?:(?:25[0-5]|2[0-4]\d|1?\d?\d)(?:\.|$)){4}$/;

/** A number as JavaScript spells it: no thousands separators, and a point. Undefined if the text is no number. */
export function plainNumber(text: string, mark: DecimalMark): string | undefined {
  const match = PATTERNS[mark].exec(text);
  if (!match) return NOT_FINITE.test(text) ? text : undefined;
  const [, sign, whole, grouping, fraction, exponent = ""] = match;
  if ((whole === "" && !fraction) || (grouping === "." && IP_ADDRESS.test(text))) return undefined;
  const digits = grouping === undefined ? whole : whole.replaceAll(grouping, "");
  return `${sign === "−" ? "-" : sign}${digits}${fraction === undefined ? "" : `.${fraction}`}${exponent}`;
}

export type DateOrder = "day-first" | "month-first";

const YEAR_FIRST = /^(\d{4})([-/.])(\d\d?)\2(\d\d?)(?!\d)(.*)$/;
const YEAR_LAST = /^(\d\d?)([-/.])(\d\d?)\2(\d{4})(?!\d)(.*)$/;
const DAY_THEN_NAME = /^(\d\d?)\.?[ -]([a-z]{3,9})\.?,?[ -](\d{4})(?!\d)(.*)$/i;
const NAME_THEN_DAY = /^([a-z]{3,9})\.? (\d\d?),? (\d{4})(?!\d)(.*)$/i;
const FAR_YEAR = /^[-+]\d{6}-\d\d-\d\d/;
const CLOCK = /^(?:T|,? +)(\d\d?)(:\d\d(?::\d\d(?:[.,]\d+)?)?)(?: ?([ap])m\b)?(.*)$/i;

const MONTHS = new Map(
  MONTH_NAMES.flatMap((name, i) => [name, name.slice(0, 3)].map((word) => [word.toLowerCase(), String(i + 1)])),
).set("sept", "9");

/** A date, perhaps with a time, in the order of ISO 8601. Whether the calendar has it is not checked. */
export function isoSpelling(text: string, order: DateOrder): string | undefined {
  let match = YEAR_FIRST.exec(text);
  if (match) return joined(match[1], match[3], match[4], match[5]);
  match = YEAR_LAST.exec(text);
  if (match) {
    const [, first, , second, year, time] = match;
    return order === "day-first" ? joined(year, second, first, time) : joined(year, first, second, time);
  }
  match = DAY_THEN_NAME.exec(text);
  if (match) return joined(match[3], MONTHS.get(match[2].toLowerCase()), match[1], match[4]);
  match = NAME_THEN_DAY.exec(text);
  if (match) return joined(match[3], MONTHS.get(match[1].toLowerCase()), match[2], match[4]);
  return FAR_YEAR.test(text) ? text : undefined;
}

function joined(year: string, month: string | undefined, day: string, time: string): string | undefined {
  if (month === undefined) return undefined;
  const date = `${year}-${month.padStart(2, "0")}-${day.padStart(2, "0")}`;
  if (time === "") return date;
  const match = CLOCK.exec(time);
  if (!match) return undefined;
  const [, shown, rest, half, offset] = match;
  if (half !== undefined && Number(shown) > 12) return undefined;
  const hour = half === undefined ? Number(shown) : (Number(shown) % 12) + (half.toLowerCase() === "p" ? 12 : 0);
  return `${date}T${String(hour).padStart(2, "0")}${rest.replace(",", ".")}${offset}`;
}
