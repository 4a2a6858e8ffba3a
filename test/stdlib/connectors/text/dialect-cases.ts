// Random tables, saved in random dialects, and read without options. TDQ_ROUNDS and TDQ_SEED try others.
import { isDeepStrictEqual } from "node:util";
import { gzipSync } from "node:zlib";
import { suite } from "uvu";
import * as assert from "uvu/assert";
import { RunError } from "../../../../runtime/errors.js";
import { seeded } from "../../../support/seeded.js";
import { put, read } from "./support.js";

export const test = suite("dialects");

type Random = ReturnType<typeof seeded>;
type Cell = string | number | null;
type Kind = "text" | "int" | "float" | "date";

interface Style {
  readonly separator: string;
  readonly quoting: "needed" | "all" | "backslash" | "mysql" | "none";
  readonly mark: string;
  readonly currency: string;
  readonly date: (year: string, month: string, day: string) => string;
}

const WORDS = ["fig", "leek", "Köln", "x7", "oak-tree", "#tag"];
const ODD_PIECES = [",", ";", "|", "\t", '"', '"', "\n", "\r\n", " ", "\\", "'", ", "];
const DATES: readonly Style["date"][] = [
  (year, month, day) => `${year}-${month}-${day}`,
  (year, month, day) => `${day}.${month}.${year}`,
  (year, month, day) => `${Number(month)}/${Number(day)}/${year.slice(2)}`,
];
/** The warnings by which tdq says that it may have read something else. */
const DOUBTS = ["ambiguous-dates", "ambiguous-numbers", "ambiguous-escapes", "guessed-header"];

function styleOf({ pick }: Random, width: number): Style {
  const separator = width === 1 ? "," : pick([",", ",", ";", "\t", "\t", "|", "   "]);
  const lacksQuotes = separator === "\t" || separator === "|";
  return {
    separator,
    quoting: pick(["needed", "needed", "all", "backslash", ...(lacksQuotes ? (["none", "mysql"] as const) : [])]),
    mark: separator === "," ? "." : pick([".", ","]),
    currency: pick(["", "", "", "€"]),
    date: pick(DATES),
  };
}

function randomValue({ below, pick }: Random, kind: Kind, { separator, quoting }: Style): Cell {
  if (kind === "int") return below(900) - 100;
  if (kind === "float") return (25 * (2 * below(2000) + 1)) / 100;
  if (kind === "date") return new Date(Date.UTC(1990 + below(40), below(12), 1 + below(28))).toISOString().slice(0, 10);
  const pieces = ODD_PIECES.filter((piece) => quoting !== "none" || !(piece === separator || piece.endsWith("\n")));
  const word = pick(WORDS) + (below(3) === 0 ? pick(pieces) + pick(WORDS) : "");
  return below(12) === 0 ? pick([`"${word}`, `${word}"`, `"${word}" too`]) : word;
}

function spelled(cell: Cell, kind: Kind, { separator, quoting, mark, currency, date }: Style): string {
  if (cell === null) return quoting === "mysql" ? "\\N" : separator === "   " ? (kind === "text" ? "" : "NA") : "";
  let text = String(cell);
  if (kind === "float") text = text.replace(".", mark) + currency;
  if (kind === "date") text = date(...(text.split("-") as [string, string, string]));
  if (quoting === "none") return text;
  if (quoting === "mysql") return text.replace(new RegExp(`\r\n|[\n\\\\${separator}]`, "g"), "\\$&");
  const isNeeded = /["\r\n]/.test(text) || (separator === "   " ? /\s/.test(text) : text.includes(separator));
  if (quoting === "backslash")
    return kind === "text" ? `"${text.replace(/["\\]/g, "\\$&")}"` : isNeeded ? `"${text}"` : text;
  return quoting === "all" || isNeeded ? `"${text.replaceAll('"', '""')}"` : text;
}

/** With `filler`, that many plain rows lie above the random ones, which puts those beyond any sample. */
function savedTable(random: Random, filler: number): { text: string; rows: Cell[][]; style: Style } {
  const { below, pick } = random;
  const kinds = Array.from({ length: 1 + below(5) }, () => pick<Kind>(["text", "text", "int", "float", "date"]));
  const style = styleOf(random, kinds.length);
  const { separator } = style;
  const isWide = kinds.length > 1;
  const mayBeNull = (kind: Kind): boolean => separator !== "   " || kind !== "text";
  const randomRow = (withNulls: boolean): Cell[] => {
    const row = kinds.map((kind) =>
      withNulls && mayBeNull(kind) && below(8) === 0 ? null : randomValue(random, kind, style),
    );
    return isWide && row[0] === null ? randomRow(withNulls) : row;
  };
  const plain = kinds.map(
    (kind) => ({ text: "a-plain-filler", int: 100_000, float: 1000.25, date: "2020-01-25" })[kind],
  );
  const own = [randomRow(false), ...Array.from({ length: below(12) }, () => randomRow(true)), randomRow(false)];
  // Beyond the sample, escapes are only noticed if a row can't be read without them.
  const telling = { backslash: 'a"b', mysql: `a${separator}b` }[style.quoting as string];
  if (filler > 0 && telling) own.push(plain.map((cell, i) => (kinds[i] === "text" ? telling : cell)));
  const rows = [...Array.from({ length: filler }, () => plain), ...own];

  const dropsNulls = below(4) === 0 && separator !== "   " && style.quoting !== "mysql";
  const lineOf = (row: readonly Cell[]): string => {
    // Alone on its line, `#tag` is a comment.
    const length =
      dropsNulls && !/^#/.test(String(row[0])) ? row.findLastIndex((cell) => cell !== null) + 1 : row.length;
    return row
      .slice(0, length)
      .map((cell, i) => spelled(cell, kinds[i], style))
      .join(separator);
  };
  const sometimes = (lines: string[]): string[] => (below(5) === 0 ? lines : []);
  const isNumber = (kind: Kind): boolean => kind === "int" || kind === "float";
  const hasTotals = kinds[0] === "text" && kinds.some(isNumber);
  const sums = kinds.map((kind, i) => (isNumber(kind) ? rows.reduce((sum, row) => sum + Number(row[i]), 0) : null));
  const comment = (): string => pick(["# paused", "# checked by Ann, 5 May", '# a lone " quote']);
  const hasComments = isWide && below(4) === 0;
  const lines = [
    ...(isWide
      ? sometimes(
          pick([
            [comment(), comment()],
            ["Stock report", ""],
          ]),
        )
      : []),
    kinds.map((_, i) => spelled(`name${i}`, "text", style)).join(separator),
    ...(kinds.some(isNumber) ? sometimes([kinds.map((kind) => (isNumber(kind) ? "kg" : "-")).join(separator)]) : []),
    ...Array.from({ length: filler }).fill(lineOf(plain)),
    ...own.flatMap((row) => [...(hasComments ? sometimes([comment()]) : []), lineOf(row)]),
    ...(hasTotals ? sometimes([lineOf(["Total", ...sums.slice(1)])]) : []),
    ...sometimes(
      pick([
        ["", `(${rows.length} rows)`],
        ["", ""],
      ]),
    ),
  ];
  const lineEnd = pick(["\n", "\n", "\r\n"]);
  return { text: pick(["", "", "\ufeff"]) + lines.join(lineEnd) + pick([lineEnd, lineEnd, ""]), rows, style };
}

test("a table in any dialect gives its rows or a message, at any block size", async () => {
  const [seed, rounds] = [Number(process.env.TDQ_SEED ?? 1), Number(process.env.TDQ_ROUNDS ?? 40)];
  let exact = 0;
  for (let round = seed; round < seed + rounds; round++) {
    const random = seeded(Math.imul(round, 0x9e3779b1));
    const filler = round % 30 === 0 ? 24_000 : 0;
    const { text, rows, style } = savedTable(random, filler);
    put("saved", random.below(filler > 0 ? 2 : 8) === 0 ? gzipSync(text) : text);
    const outcomeAt = (partitionSize?: number) =>
      read(`from csv("saved") | take(100, skip: ${filler})`, { partitionSize }).catch((error) => {
        assert.ok(
          error instanceof RunError && /^saved:\d+: /.test(error.message) && /`\w+:/.test(error.hint ?? ""),
          error,
        );
        return { rows: undefined, codes: [], said: error.message };
      });
    const outcome = await outcomeAt();
    const story = `round ${round}, ${style.quoting}: ${JSON.stringify(text.slice(0, 60))} … ${JSON.stringify(text.slice(-700))} gave ${JSON.stringify(outcome)}`;
    const size = filler > 0 ? 20_000 + random.below(50_000) : 8 + random.below(text.length);
    assert.equal(await outcomeAt(size), outcome, `in blocks of ${size}, ${story}`);
    const isExact = isDeepStrictEqual(outcome.rows, rows.slice(filler));
    assert.ok(isExact || !outcome.rows || outcome.codes.some((code) => DOUBTS.includes(code)), story);
    exact += Number(isExact);
  }
  assert.ok(exact > 0.8 * rounds, `only ${exact} were read`);
});
