// Random tables, with the values that engines get wrong.
import fc from "fast-check";
import { type Kind, MAX_INT, sqlType, type Term } from "./terms.js";

/** A value as tdq and as SQL spell it. */
export type Cell = readonly [tdq: string, sql: string];

export interface ColumnSample {
  readonly kind: Kind;
  readonly type: string;
  readonly bound: number;
  readonly scale: number;
  readonly cells: readonly Cell[];
}

const sqlText = (text: string): string => `'${text.replaceAll("'", "''")}'`;
const words = (text: string): string[] => text.split(" ");
const number = (text: string): Cell => [text, sqlText(text)];
const cast = (name: string) => (text: string) => [`${name}(${JSON.stringify(text)})`, sqlText(text)] as const;

function sample(kind: Kind, cells: readonly Cell[], bound = 0, type: string = kind, scale = 0): ColumnSample {
  return { kind, type, bound, scale, cells };
}

const STRINGS = ["a", "", "b", "ab", "A b", " a ", "é", "\u{ffff}", "😀", "a😀b", "%_", "it's", "12", "-7"];
const LONG_STRINGS = ["", "0", "1", "é"].map((end) => `the same long beginning of a key ${end}`);

export const SAMPLES: readonly ColumnSample[] = [
  sample("int", words("0 1 2 3").map(number), 3),
  sample("int", words("1 0 -1 2 5 -7 10 42 100 -1000").map(number), 1000),
  sample("int", words(`0 1 -1 2147483648 -2147483649 4294967296 94906267 ${MAX_INT} -${MAX_INT}`).map(number), MAX_INT),
  sample(
    "int64",
    words(
      `0 1 -2 ${MAX_INT} 9007199254740992 9007199254740993 -9007199254740993 ` +
        "9223372036854775807 9223372036854775806 -9223372036854775808",
    ).map(number),
    2 ** 63,
  ),
  sample("float", words("0 -0.0 1 0.5 -2.5 3.25 0.1 100 NaN Infinity -Infinity").map(cast("float")), 100),
  sample("float", words("0 1 1e308 -1e308 5e-324 9007199254740992 0.3 NaN").map(cast("float")), Number.MAX_VALUE),
  sample("decimal", words("0.00 1.00 0.05 -0.05 2.50 -2.50 19.99 99999.99").map(number), 1e5, "decimal(7, 2)", 2),
  sample(
    "decimal",
    words(
      "0.0 1.0 0.0001 900719925474.0992 900719925474.0993 -900719925474.0993 " +
        "99999999999999999999.9999 99999999999999999999.9998 -12345678901234567890.5",
    ).map(number),
    1e20,
    "decimal(38, 4)",
    4,
  ),
  sample("bool", words("true false").map(number)),
  sample(
    "string",
    [...STRINGS, ...LONG_STRINGS].map((text) => [JSON.stringify(text), sqlText(text)]),
  ),
  sample(
    "bytes",
    ["", "a", "ab", "é"].map((text) => [`bytes("${text}")`, `encode('${text}')`]),
  ),
  sample(
    "date",
    words("2024-01-31 2024-02-29 2023-12-31 1970-01-01 1969-12-31 1900-03-01 0100-01-01 9000-12-31").map(cast("date")),
  ),
  sample(
    "timestamp",
    words(
      "2024-01-31T00:00:00 2024-01-31T09:30:00.5 2024-02-29T23:59:59.999999 1969-12-31T23:59:59.999999 " +
        "1970-01-01T00:00:00 1600-02-29T12:00:00.000001 8999-12-31T23:59:59.999998 8999-12-31T23:59:59.999999",
    ).map(cast("timestamp")),
  ),
  sample("duration", [
    ['duration("0s")', "'0 seconds'"],
    ['duration("90m")', "'90 minutes'"],
    ['duration("2d")', "'2 days'"],
    ['duration("1mo")', "'1 month'"],
    // Under a month, since DuckDB's `least` puts 40 days before one month, although its `<` doesn't.
    ['duration("20d 1us")', "'20 days 1 microsecond'"],
  ]),
  sample(
    "list",
    ["[]", "[1]", "[1, 2]", "[2, 1, 0]", "[1, null]", "[null]"].map((text) => [text, text]),
    1000,
    "list(int)",
  ),
  sample(
    "record",
    [
      ['{a: 1, b: "x"}', "{a: 1, b: 'x'}"],
      ['{a: 1, b: ""}', "{a: 1, b: ''}"],
      ['{a: null, b: "x"}', "{a: null, b: 'x'}"],
      ["{a: 2, b: null}", "{a: 2, b: null}"],
    ],
    1000,
    "{a: int, b: string}",
  ),
];

export interface TableChoice {
  /** Positions in `SAMPLES`. */
  readonly columns: readonly number[];
  /** For each row, a number for each sample that picks its cell. */
  readonly rows: readonly (readonly number[])[];
  /** Most rows have the same values. */
  readonly skewed: boolean;
}

const anyNumber = fc.noBias(fc.nat(9999));

export const tableChoices: fc.Arbitrary<TableChoice> = fc.record({
  columns: fc.array(fc.noBias(fc.nat(SAMPLES.length - 1)), { maxLength: 6, size: "max" }),
  rows: fc.array(fc.array(anyNumber, { minLength: 7, maxLength: 7 }), { maxLength: 30, size: "max" }),
  skewed: fc.boolean(),
});

export interface Source {
  readonly columns: readonly Term[];
  readonly rows: number;
  /** Has the position of each row as the column `o`. */
  readonly sql: string;
  /** A `rows` call, cut into partitions at these shares of its length. */
  tdq(cuts: readonly number[]): string;
}

export function sourceOf(prefix: string, choice: TableChoice): Source {
  const samples = [0, ...choice.columns].map((position) => SAMPLES[position]);
  const names = samples.map((_, i) => `${prefix}${i}`);
  const cells = choice.rows.map((row) =>
    samples.map(({ cells }, i): Cell => {
      if (choice.skewed && row[i] % 4 !== 3) return cells[1];
      return row[i] % 7 === 6 ? ["null", "NULL"] : cells[Math.floor(row[i] / 28) % cells.length];
    }),
  );
  const types = samples.map(({ kind, scale }) => sqlType(kind, scale));
  const blank = types.map((type) => `NULL::${type}`);
  const values = [[-1, ...blank], ...cells.map((row, o) => [o, ...row.map(([, sql], i) => `${sql}::${types[i]}`)])];
  const records = cells.map((row) => `{${row.map(([tdq], i) => `${names[i]}: ${tdq}`).join(", ")}}`);
  const schema = `{${samples.map(({ type }, i) => `${names[i]}: ${type}`).join(", ")}}`;
  return {
    columns: samples.map(({ kind, bound, scale }, i) => ({ kind, bound, scale, tdq: names[i], sql: names[i] })),
    rows: cells.length,
    sql: `SELECT * FROM (VALUES ${values.map((row) => `(${row})`)}) v(o, ${names}) WHERE o >= 0`,
    tdq(cuts) {
      const edges = [0, ...cuts.map((share) => Math.round((share / 100) * records.length)), records.length];
      edges.sort((a, b) => a - b);
      const partitions = edges.slice(1).map((end, i) => `[${records.slice(edges[i], end).join(", ")}]`);
      return `rows(${partitions.join(", ")}, schema: ${schema})`;
    },
  };
}
