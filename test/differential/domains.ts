// The values that a column can have: those that engines get wrong, and as many ordinary ones as a table needs.
import { type Kind, MAX_INT, sqlType, type Term, term } from "./terms.js";

/** Values are plain text, and lists and records are JSON. */
export interface Domain {
  readonly kind: Kind;
  readonly type: string;
  readonly bound: number;
  readonly scale: number;
  readonly edges: readonly string[];
  /** Its `k`th ordinary value, for `k` below `MOST_VALUES`. Tables share these, so their keys meet. */
  nth(k: number): string;
}

export const MOST_VALUES = 50_000;

function domain(kind: Kind, edges: string | readonly string[], nth: (k: number) => unknown, bound = 0): Domain {
  const type = { list: "list(int)", record: "{a: int, b: string}" }[kind as string] ?? kind;
  const listed = typeof edges === "string" ? edges.split(" ") : edges;
  return { kind, type, bound, scale: 0, edges: listed, nth: (k) => String(nth(k)) };
}

function decimals(precision: number, scale: number, edges: string, unscaled: (k: number) => bigint, bound: number) {
  const spell = (k: number): string => {
    const [, sign, digits] = /(-?)(.*)/.exec(String(unscaled(k))) as string[];
    const padded = digits.padStart(scale + 1, "0");
    return `${sign}${padded.slice(0, -scale)}.${padded.slice(-scale)}`;
  };
  return { ...domain("decimal", edges, spell, bound), type: `decimal(${precision}, ${scale})`, scale };
}

/** 64 bits that look random. */
const scattered = (k: number): bigint => BigInt.asIntN(64, BigInt(k + 1) * 0x9e3779b97f4a7c15n);
const hex = (k: number): string => BigInt.asUintN(64, scattered(k)).toString(16);
const isoTime = (milliseconds: number): string => new Date(milliseconds).toISOString().slice(0, -1);
const DAY = 86_400_000;

const STRINGS = ["a", "", "b", "ab", "A b", " a ", "é", "\u{ffff}", "😀", "a😀b", "%_", "it's", "12", "-7"];
const LONG_STRINGS = ["", "0", "1", "é"].map((end) => `the same long beginning of a key ${end}`);
/** Around the lengths that fit in a word and in a key's row, and what text formats must escape. */
const AWKWARD_STRINGS = [7, 8, 9, 15, 16, 17, 300]
  .map((length) => "k".repeat(length))
  .concat('say "a,b"', "two\nlines", "a\\b\t", "NULL", "ÉCOLE Ж");
const WORDS = ["ab", "Green", "tea", "é", "b", "ЖУК", "12", "a😀", "-7", "x_y"];
const wordsOf = (k: number): string => [...String(k)].map((digit) => WORDS[Number(digit)]).join(" ");

const INT64_EDGES =
  `0 1 -2 ${MAX_INT} 9007199254740992 9007199254740993 -9007199254740993 ` +
  "9223372036854775807 9223372036854775806 -9223372036854775808";
const WIDE_DECIMAL_EDGES =
  "0.0 1.0 0.0001 900719925474.0992 900719925474.0993 -900719925474.0993 " +
  "99999999999999999999.9999 99999999999999999999.9998 -12345678901234567890.5";
const DATE_EDGES = "2024-01-31 2024-02-29 2023-12-31 1970-01-01 1969-12-31 1900-03-01 0100-01-01 9000-12-31";
const TIMESTAMP_EDGES =
  "2024-01-31T00:00:00 2024-01-31T09:30:00.5 2024-02-29T23:59:59.999999 1969-12-31T23:59:59.999999 " +
  "1970-01-01T00:00:00 1600-02-29T12:00:00.000001 8999-12-31T23:59:59.999998 8999-12-31T23:59:59.999999";
/** Within DuckDB's 64 bits, and around 2^53. */
const NANOS_EDGES =
  "2024-01-31T00:00:00 2024-01-31T09:30:00.123456789 2024-01-31T09:30:00.123456788 1969-12-31T23:59:59.999999999 " +
  "1970-01-01T00:00:00 1970-04-15T05:59:59.254740993 1700-03-01T12:00:00.0000001 2250-12-31T23:59:59.999999999";
const TIME_EDGES = "00:00:00 09:30:00 09:30:00.5 12:00:00.000001 23:59:59.999999";
/** Under a month, since DuckDB's `least` puts 40 days before one month, although its `<` doesn't. */
const DURATION_EDGES = ["0s", "90m", "2d", "1mo", "20d 1us"];
const RECORD_EDGES = ['{"a": 1, "b": "x"}', '{"a": 1, "b": ""}', '{"a": null, "b": "x"}', '{"a": 2, "b": null}'];

/** The first is that of every table's first column. */
export const DOMAINS: readonly Domain[] = [
  domain("int", "0 1 2 3", (k) => k, MOST_VALUES),
  domain("int", "0 1 2 3", (k) => k % 4, 3),
  domain("int", "1 0 -1 2 5 -7 10 42 100 -1000", (k) => ((7 * k) % 2000) - 1000, 1000),
  domain(
    "int",
    `0 1 -1 2147483648 -2147483649 4294967296 94906267 ${MAX_INT} -${MAX_INT}`,
    (k) => scattered(k) >> 24n,
    MAX_INT,
  ),
  domain("int64", INT64_EDGES, scattered, 2 ** 63),
  domain("int64", INT64_EDGES, (k) => 2n ** 53n - 20n + BigInt(k), 2 ** 63),
  domain("int64", "0 1 -2", (k) => 3 * k, 3 * MOST_VALUES),
  domain("float", "0 -0.0 1 0.5 -2.5 3.25 0.1 100 NaN Infinity -Infinity", (k) => (((37 * k) % 9999) - 999) / 100, 100),
  domain("float", "0 -0.0 0.5 NaN", (k) => k, MOST_VALUES),
  domain(
    "float",
    "0 1 1e308 -1e308 5e-324 9007199254740992 0.3 NaN",
    (k) => Number(scattered(k)) / 7 ** (k % 40),
    Number.MAX_VALUE,
  ),
  decimals(7, 2, "0.00 1.00 0.05 -0.05 2.50 -2.50 19.99 99999.99", (k) => BigInt(25 * k - 500), 1e5),
  decimals(18, 3, "0.0 9007199254740.993 -999999999999999.999", (k) => scattered(k) / 16n, 1e15),
  decimals(38, 4, WIDE_DECIMAL_EDGES, (k) => scattered(k) * 1000n ** BigInt(k % 2), 1e20),
  domain("bool", "true false", (k) => k % 2 === 0),
  domain("string", [...STRINGS, ...LONG_STRINGS], wordsOf),
  domain("string", [...STRINGS, ...AWKWARD_STRINGS], (k) =>
    hex(k)
      .repeat(2)
      .slice(0, 4 + (k % 20)),
  ),
  domain("string", LONG_STRINGS, (k) => `https://example.org/${WORDS[k % 3]}/the/same/long/path?id=${k}`),
  domain("string", STRINGS, (k) => k - 20),
  domain("bytes", ["", "a", "ab", "é"], (k) => hex(k) + "é".repeat(k % 5)),
  domain("date", DATE_EDGES, (k) => isoTime((19_700 + k) * DAY).slice(0, 10)),
  domain("timestamp", TIMESTAMP_EDGES, (k) => isoTime(19_750 * DAY + k * 25_000_500)),
  domain("timestamp", TIMESTAMP_EDGES, (k) => isoTime(Number(scattered(k) >> 18n)) + (100 + (k % 900))),
  domain("timestamp(9)", NANOS_EDGES, (k) => isoTime(19_750 * DAY + (k >> 9)) + (100_000 + (k % 512))),
  domain("timestamp(9)", NANOS_EDGES, (k) => isoTime(Number(scattered(k) >> 21n)) + (100_000 + k)),
  domain("time", TIME_EDGES, (k) => isoTime(k * 1700).slice(11)),
  domain("duration", DURATION_EDGES, (k) => `${k % 20}d ${k}s`),
  domain(
    "list",
    ["[]", "[1]", "[1, 2]", "[2, 1, 0]", "[1, null]", "[null]"],
    (k) => JSON.stringify(Array.from({ length: k % 50 === 49 ? 40 : k % 5 }, (_, i) => (k >> (i % 8)) % 1000)),
    1000,
  ),
  domain("record", RECORD_EDGES, (k) => JSON.stringify({ a: k % 1000, b: wordsOf(k >> 2) }), 1000),
];

/** A value as tdq spells it where its type is declared. */
export function tdqOf({ kind }: Domain, value: string): string {
  if (kind === "string") return JSON.stringify(value);
  if (kind === "timestamp(9)") return `timestamp("${value}", 9)`;
  if (kind === "record") return value.replace(/"([ab])":/g, "$1:");
  return ["int", "int64", "decimal", "bool", "list"].includes(kind) ? value : `${kind}(${JSON.stringify(value)})`;
}

export function jsonOf({ kind }: Domain, value: string): string {
  if (kind === "bytes") return `"${Buffer.from(value).toString("base64")}"`;
  return /^(string|date|time|duration)/.test(kind) ? JSON.stringify(value) : value;
}

/** The SQL that reads a value from the text that `text` gives. */
export function sqlFromText({ kind, scale }: Domain, text: string): string {
  if (kind === "bytes") return `encode(${text})`;
  if (kind === "duration") return `replace(${text}, 'mo', ' month')::INTERVAL`;
  return `${text}${kind === "list" || kind === "record" ? "::JSON" : ""}::${sqlType(kind, scale)}`;
}

/** Whether a value has its domain's type when it stands alone. */
export function canStandAlone({ kind }: Domain, value: string): boolean {
  return !(kind === "list" || kind === "record") || !/^\[(null)?\]$|: null/.test(value);
}

export function constantOf(domain: Domain, value: string): Term {
  const { kind, type, bound, scale } = domain;
  const bare = tdqOf(domain, value);
  const tdq = kind === "decimal" ? type.replace("(", `("${bare}", `) : `${kind === "int64" ? kind : ""}(${bare})`;
  return term(kind, tdq, sqlFromText(domain, `'${value.replaceAll("'", "''")}'`), bound, scale);
}
