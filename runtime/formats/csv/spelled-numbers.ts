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
