// The kernels that read CSV and JSON, against the slow readers that decide whatever they decline.
import { isDeepStrictEqual } from "node:util";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { CellReader, type CsvColumn } from "../../../runtime/formats/csv/cells.js";
import { CsvParser } from "../../../runtime/formats/csv/parser.js";
import { JsonParser } from "../../../runtime/formats/json/parser.js";
import { type Framing, RowChecker } from "../../../runtime/formats/json/rows.js";
import type { RowParser } from "../../../runtime/formats/text/scan.js";
import { TextWindow } from "../../../runtime/formats/text/window.js";
import { Region } from "../../../runtime/kernels/heap.js";
import { valueAt } from "../../../runtime/vector/cells.js";
import {
  BOOL,
  DATE,
  type DataType,
  FLOAT,
  INT,
  INT64,
  listOf,
  recordOf,
  type Schema,
  STRING,
  TIMESTAMP,
} from "../../../runtime/vector/types.js";
import type { Value } from "../../../runtime/vector/value.js";
import { seeded } from "../../support/seeded.js";

const { below, pick } = seeded(Number(process.env.TDQ_SEED ?? 1));
const digits = (count: number): string => Array.from({ length: count }, () => below(10)).join("");
const two = (limit: number): string => String(below(limit)).padStart(2, "0");
const whole = (most: number): string => `${pick(["", "", "-"])}${BigInt(digits(1 + below(most)))}`;
const date = (): string => `${pick([digits(4), `20${digits(2)}`, `${digits(2)}00`])}-${two(14)}-${two(33)}`;
const yearLast = (mark = pick([..."/.-"])): string => `${below(32)}${mark}${two(14)}${mark}${digits(pick([2, 4, 4]))}`;
const clock = (): string =>
  `${pick([..."T "])}${two(25)}:${two(61)}${pick(["", `:${two(61)}`, `:${two(60)}.${digits(below(10))}`])}`;
const offset = (): string => pick(["", "", "Z", `+${two(25)}`, `-${two(24)}:${two(61)}`]);
const float = (): string =>
  `${whole(pick([1, 3, 21]))}${pick(["", `.${digits(1 + below(25))}`, `.${"0".repeat(below(9))}${digits(1 + below(6))}`])}` +
  pick(["", "", `e${whole(1)}`, `E+${digits(2)}`, `e${whole(3)}`]);

function mutated(text: string, letters: string): string {
  const at = below(text.length + 1);
  return text.slice(0, at) + pick(["", pick([...letters])]) + text.slice(at + below(2));
}

/** Each row's values, or the kind of stop that it caused. */
type Outcome = readonly Value[] | string;

async function parsed(text: string, schema: Schema, makeParser: (region: Region) => RowParser): Promise<Outcome[]> {
  const region = new Region();
  const parser = makeParser(region);
  const window = await TextWindow.over(Buffer.from(text), parser.cutsAtLines, region);
  const outcomes: Outcome[] = [];
  for (let more = true; more; ) {
    parser.stop = undefined;
    const length = parser.fill(window);
    const { columns } = parser.batch(window, length);
    for (let row = 0; row < length; row++) outcomes.push(schema.map(({ type }, i) => valueAt(type, columns[i], row)));
    more = passOver(parser.stop, window, outcomes) || (length > 0 && !parser.stop);
  }
  region.release();
  return outcomes;
}

function passOver(stop: RowParser["stop"], window: TextWindow, outcomes: Outcome[]): boolean {
  if (!stop) return false;
  outcomes.push(stop.kind);
  if (stop.kind === "open-quote" || (stop.kind === "bad" && stop.rowError.fatal)) return false;
  window.at = stop.end;
  return true;
}

function assertSame(found: readonly Outcome[], wanted: readonly Outcome[], texts: readonly string[]): void {
  const row = wanted.findIndex((outcome, i) => !isDeepStrictEqual(found[i], outcome));
  if (row >= 0) assert.unreachable(`row ${row}, near ${texts[row]}, gave ${found[row]} and not ${wanted[row]}`);
  assert.is(found.length, wanted.length);
}

const TIES = [
  "4503599627370496.5",
  "4503599627370497.5",
  "9007199254740993.0",
  "9007199254740992.5",
  "1125899906842624.125",
  "0.5000000000000000555",
  "9007199254740993.00000000000000000001",
];
const INFERRED_FLOAT = { type: FLOAT, mark: ".", candidates: new CellReader({}).candidates("0.5e99") } as const;
const CELLS: readonly (readonly [Omit<CsvColumn, "name">, () => string])[] = [
  [{ type: INT, mark: "." }, () => whole(17)],
  [{ type: INT64, mark: "." }, () => pick([whole(20), `${pick(["", "-"])}922337203685477580${below(10)}`])],
  [{ type: FLOAT, mark: "." }, () => (below(50) ? float() : pick(TIES))],
  [{ type: FLOAT, mark: "." }, () => String((below(1e9) / 7) * 10 ** (below(60) - 30))],
  [INFERRED_FLOAT, float],
  [{ type: FLOAT, mark: ".", currency: "€" }, () => pick([`€${float()}`, `${float()} €`, `${whole(4)}€`, "€", "NA"])],
  [
    INFERRED_FLOAT,
    () => ((below(1e9) / 7) * 10 ** (below(12) - 8)).toPrecision(15 + below(20)) + pick(["", "00", "1"]),
  ],
  [{ type: FLOAT, mark: "," }, () => float().replace(".", ",")],
  [{ type: { kind: "decimal", precision: 9, scale: 3 }, mark: "." }, () => `${whole(8)}.${digits(below(5))}`],
  [{ type: { kind: "decimal", precision: 38, scale: 6 }, mark: "." }, () => `${whole(24)}.${digits(below(7))}`],
  [{ type: BOOL }, () => pick(["true", "FALSE", "Yes", "nO", "t", "0", "NA"])],
  [{ type: DATE }, date],
  [{ type: DATE, dates: "day-first" }, yearLast],
  [{ type: TIMESTAMP }, () => date() + pick(["", clock() + offset(), clock() + offset()])],
  [{ type: TIMESTAMP, dates: "month-first" }, () => yearLast() + pick(["", clock() + offset()])],
];

test("CSV cells of each type get the values that the slow reader gives", async () => {
  const cells = new CellReader({});
  for (const [rest, make] of CELLS) {
    const column = { name: "x", ...rest };
    const texts = Array.from({ length: 2200 }, () => (below(8) ? make() : mutated(make(), "0-+.,e:Z é")));
    const text = texts.map((cell) => (below(5) ? `${cell};1\n` : ` "${cell}";1\r\n`)).join("");
    const syntax = { separator: 0x3b, quote: 0x22, escape: -1, trim: true };
    const rules = { syntax, width: 2, comment: "", shortRows: "error", emptyRows: "keep", undecided: [] } as const;
    const layout = { rules, spelling: {}, columns: [column], fields: [0], output: [0] };
    const wanted = texts
      .map((cell) => cells.read(column, cell))
      .map((value) => (value !== undefined ? [value] : column.candidates ? "unlike-sample" : "bad"));
    assertSame(await parsed(text, [column], (region) => new CsvParser(region, layout, true)), wanted, texts);
  }
});

const POINT = recordOf([
  { name: "x", type: FLOAT },
  { name: "é\n", type: listOf(listOf(INT)) },
]);
const KEYS: Schema = [
  { name: "id", type: INT64 },
  { name: "a key that is longer than one vector", type: STRING },
  { name: "at", type: TIMESTAMP },
  { name: "point", type: POINT },
  { name: "path", type: listOf(POINT) },
  { name: "ok", type: BOOL },
  { name: "tags", type: listOf(STRING) },
];
const PIECES = ["a", "é", "some longer text", "\\n", '\\"', "\\\\", "\\u00e9", "\\ud83d\\ude00", "{", ","];

/** With `variety`, the chance in a hundred that a key is missing, moved or spelled otherwise. */
function jsonOf(type: DataType, variety: number, gap: string): string {
  if (below(15) === 0) return "null";
  const several = (make: () => string): string[] => Array.from({ length: below(4) }, make);
  if (type.kind === "list") return `[${several(() => jsonOf(type.item, variety, gap)).join(`,${gap}`)}]`;
  if (type.kind === "record") return objectOf(type.fields, variety, gap);
  if (type.kind === "string")
    return below(20) ? `"${several(() => pick(PIECES)).join("")}"` : jsonOf(POINT, variety, gap);
  if (type.kind === "timestamp") return `"2024-02-1${below(10)}T10:${two(60)}:00${pick(["", "Z", ".25+01:00"])}"`;
  if (type.kind === "float")
    return pick([`${whole(3)}.${digits(1 + below(30))}`, whole(4), "1e-7", "NaN", "-Infinity"]);
  return type.kind === "bool" ? pick(["true", "false"]) : whole(type.kind === "int" ? 3 : 18);
}

function objectOf(fields: Schema, variety: number, gap: string): string {
  const varies = (): boolean => below(100) < variety;
  const spelled = (name: string): string => JSON.stringify(name).replace(varies() ? "i" : "\0", "\\u0069");
  const members = fields.flatMap(({ name, type }) =>
    varies() ? [] : `${spelled(name)}:${gap}${jsonOf(type, variety, gap)}`,
  );
  return `{${(varies() ? members.reverse() : members).join(`,${gap}`)}}`;
}

function damaged(row: string): string {
  const extra = pick(['"id":1,', '"x":1,', '"new":[],', '"tags":["\\ud83d"],']);
  return below(4) ? mutated(row, '{}[]",:\\ 0-.e\t') : row.replace(pick([/(?<=^\{)/, /(?<=.\{)/]), extra);
}

test("JSON rows get the values and the faults that the slow reader gives", async () => {
  for (let round = 0; round < 16; round++) {
    const framing: Framing = round % 4 === 3 ? "array" : "lines";
    const [variety, gap] = [pick([0, 2, 30]), pick(["", " ", framing === "lines" ? "" : "\n  "])];
    const rows = Array.from({ length: round < 4 ? 2500 : 300 }, () => objectOf(KEYS, variety, gap));
    const texts = rows.map((row) => (round >= 4 && below(framing === "lines" ? 20 : 200) === 0 ? damaged(row) : row));
    const text = framing === "lines" ? texts.join(pick(["\n", "\r\n", "\r", "\n\n", " \n"])) : `[${texts.join(",")}]`;
    const decoded = [...KEYS.keys()].filter(() => round < 2 || below(3) > 0);
    const reading = { keys: KEYS, declared: KEYS.map(() => below(2) === 0), decoded, output: [...decoded.keys()] };

    const checker = new RowChecker(reading, framing);
    const window = await TextWindow.over(Buffer.from(text), checker.cutsAtLines);
    const wanted: Outcome[] = [];
    for (let more = true; more; ) {
      const end = checker.findRow(window) ? checker.checkRow(window) : -1;
      more = end >= 0 || passOver(checker.stop, window, wanted);
      if (end < 0) continue;
      wanted.push(decoded.map((key) => (checker.cursor.result as Value[])[key]));
      checker.passRow(window, end);
    }
    const schema = decoded.map((key) => KEYS[key]);
    assertSame(await parsed(text, schema, (region) => new JsonParser(region, reading, framing)), wanted, texts);
  }
});

test.run();
