// Numbers and dates as people spell them, turned into the plain forms that tdq parses.
import { MONTH_NAMES } from "../../vector/values/strftime.js";
import { fullYear } from "../../vector/values/strptime.js";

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

export const CURRENCIES = ["$", "€", "£", "¥", "₹"] as const;
export type Currency = (typeof CURRENCIES)[number];

const SIGN = `([${CURRENCIES.join("")}])`;
const AMOUNT = new RegExp(`^([-−]?)(?:${SIGN}\\s?([-−]?[\\d.].*)|([\\d.].*?)\\s?${SIGN})$`);

/** Takes the sign off an amount such as `-$5` or `5 €`. One in brackets is negative. */
export function amountOf(text: string): { currency: Currency; number: string } | undefined {
  const isBracketed = text[0] === "(" && text.endsWith(")");
  const match = AMOUNT.exec(isBracketed ? `-${text.slice(1, -1)}` : text);
  return match
    ? { currency: (match[2] ?? match[5]) as Currency, number: match[1] + (match[3] ?? match[4]) }
    : undefined;
}

export type DateOrder = "day-first" | "month-first";

const YEAR_FIRST = /^(\d{4})([-/.])(\d\d?)\2(\d\d?)(?!\d)(.*)$/;
const YEAR_LAST = /^(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?!\d)(.*)$/;
const DAY_THEN_NAME = /^(\d\d?)\.?[ -]([a-z]{3,9})\.?,?[ -](\d{4}|(?<=-)\d\d)(?!\d)(.*)$/i;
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
    const [, first, mark, second, year, time] = match;
    // As in the number of a version.
    if (mark === "." && year.length === 2 && first.length + second.length < 4) return undefined;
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
  const date = `${year.length === 2 ? fullYear(year) : year}-${month.padStart(2, "0")}-${day.padStart(2, "0")}`;
  if (time === "") return date;
  const match = CLOCK.exec(time);
  if (!match) return undefined;
  const [, shown, rest, half, offset] = match;
  if (half !== undefined && Number(shown) > 12) return undefined;
  const hour = half === undefined ? Number(shown) : (Number(shown) % 12) + (half.toLowerCase() === "p" ? 12 : 0);
  return `${date}T${String(hour).padStart(2, "0")}${rest.replace(",", ".")}${offset}`;
}
