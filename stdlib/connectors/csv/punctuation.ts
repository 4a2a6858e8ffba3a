/**
 * Finds a file's separator, quote and escape. Each candidate cuts the first lines into rows, and scores the lines that lie in
 * sound rows of the table's width. The best wins, and of equals the plainest.
 */

import type { CellReader } from "../../../runtime/formats/csv/cells.js";
import {
  ALIGNED,
  escapedCharacter,
  FieldCursor,
  isBlankLine,
  type SplitRow,
  startsWith,
} from "../../../runtime/formats/csv/fields.js";
import { SPACED_COMMENT_MARK } from "../../../runtime/formats/csv/notes.js";
import { splitRowOrComment } from "../../../runtime/formats/csv/rows.js";
import { plainNumber } from "../../../runtime/formats/csv/spellings.js";
import { countLineEnds } from "../../../runtime/formats/text/lines.js";
import { CLEAN, type Given, type Punctuation, syntaxOf } from "./dialect.js";
import { hasGap, MARKS_ABOVE, RowJudge } from "./header.js";

/** In order of preference, as text holds commas most often. */
const SEPARATORS = ["\t", ";", "|", ","];
const LINES_JUDGED = 60;
/** Passing over lines costs this much, since one of them could be the header. */
const TITLES = 0.5;
/** A row that lacks its last fields counts this much. */
const SHORT_ROW = 0.3;
/** A field that quotes would wrap whole counts this much against reading them as text. */
const WRAPPED_FIELD = 0.25;
const ESCAPED_NULL = /(?:^|[\t,;|])\\N[\t,;|\r\n]/;

/** The first rows of a text, as one candidate cuts them. */
export interface Trial {
  readonly punctuation: Punctuation;
  readonly judge: RowJudge;
  /** Those above the table, and its own. Blank lines are left out. */
  readonly above: readonly SplitRow[];
  readonly rows: readonly SplitRow[];
  readonly score: number;
}

/** Files with these separators often have no quoting at all. */
export function mayLackQuoting(separator: string): boolean {
  return separator === "\t" || separator === "|";
}

/** The usual quoting first, and then those for which the text has the characters. */
function quotings(separator: string, given: Given, texts: readonly Buffer[]): Punctuation[] {
  const has = (character: string): boolean => texts.some((text) => text.includes(character));
  const { quote = CLEAN.quote, escape: escapeMark = CLEAN.escape, trim = CLEAN.trim } = given;
  const quotes = given.quote === undefined && mayLackQuoting(separator) && has(quote) ? [quote, ""] : [quote];
  const escapes = given.escape === undefined && separator !== "\\" && has("\\") ? [escapeMark, "\\"] : [escapeMark];
  return escapes.flatMap((mark) => quotes.map((each) => ({ separator, quote: each, escape: mark, trim })));
}

/** Up to a quote that is never closed. */
function firstRows(text: Buffer, from: number, punctuation: Punctuation): SplitRow[] {
  const cursor = new FieldCursor(syntaxOf(punctuation));
  const rows: SplitRow[] = [];
  for (let at = from; at < text.length && rows.length < LINES_JUDGED; ) {
    const row = splitRowOrComment(cursor, text, at, text.length);
    if (!row) break;
    if (!isBlankLine(row, text)) rows.push(row);
    at = row.next;
  }
  return rows;
}

/** The characters that follow backslashes. */
export function escapesIn(text: Buffer): Set<string> {
  const matches = text.includes("\\") ? text.toString("latin1").matchAll(/\\(.)/gs) : [];
  return new Set([...matches].map((match) => match[1]));
}

export function isKnownEscape(character: string): boolean {
  return character === "N" || escapedCharacter(character) !== undefined;
}

function costOfIgnoringQuotes(cells: SplitRow["cells"]): number {
  const opening = cells.findIndex((cell) => /^"(?:[^"]|"")*$/.test(cell ?? ""));
  // Quotes around a separator are what quotes are for.
  if (opening >= 0 && cells.slice(opening + 1).some((cell) => /^(?:[^"]|"")*"$/.test(cell ?? ""))) return 1;
  return cells.some((cell) => /^"(?:[^"]|"")*"$/.test(cell ?? "")) ? WRAPPED_FIELD : 0;
}

function scoreOf(text: Buffer, rows: readonly SplitRow[], width: number, punctuation: Punctuation): number {
  let [judged, score] = [0, 0];
  let [hasNulls, hasOthers] = [false, false];
  for (const { cells, malformed, spansLines, start, next } of rows) {
    const lines = Math.min(spansLines ? countLineEnds(text.subarray(start, next)) : 1, LINES_JUDGED - judged);
    judged += lines;
    const isEven = cells.length === width || (cells.length === width + 1 && cells[width] === null);
    if (startsWith(text, start, SPACED_COMMENT_MARK)) continue;
    if (malformed >= 0 || !(isEven || (cells.length > 1 && cells.length < width))) continue;
    score += isEven ? lines : SHORT_ROW;
    if (punctuation.quote === "") score -= costOfIgnoringQuotes(cells);
    if (punctuation.escape === "") continue;
    const found = [...escapesIn(text.subarray(start, next))];
    if (!found.every(isKnownEscape)) score--;
    hasNulls ||= found.includes("N") && ESCAPED_NULL.test(text.toString("latin1", start, next));
    hasOthers ||= found.some((character) => character !== "N");
  }
  // Rows are as even without the escapes, but only a database writes `\N` beside others.
  return hasNulls && hasOthers ? score + 0.5 : score;
}

/** Spaces are in any text, so they separate only under a sign of it: wide gaps, quoted names or columns of values. */
function looksAligned({ judge, above, rows }: Omit<Trial, "score">, width: number): boolean {
  // Else the last lines of any column of text could be a table.
  const titles = above.filter(({ start }) => !MARKS_ABOVE.some((mark) => startsWith(judge.text, start, mark)));
  if (titles.length >= rows.length) return false;
  const body = judge.plainRows(rows.slice(1), width);
  if (body.length === 0 || 2 * body.length < rows.length - 1) return false;
  if (body.every((row) => judge.isValue(judge.lineOf(row)))) return false;
  const isGapped = (row: SplitRow): boolean => hasGap(judge.lineOf(row));
  if (isGapped(rows[0]) || body.every(isGapped) || judge.quoted(rows[0]).every(Boolean)) return true;
  const valued = body[0].cells.filter((_, field) => !["null", "text"].includes(judge.columnKind(body, field)));
  return valued.length > 1 && body.length === rows.length - 1;
}

function trialOf(text: Buffer, from: number, punctuation: Punctuation, given: Given, cells: CellReader): Trial {
  const judge = new RowJudge(text, syntaxOf(punctuation), cells);
  const all = firstRows(text, from, punctuation);
  const first = judge.firstRow(all, given);
  const trial = { punctuation, judge, above: all.slice(0, first), rows: all.slice(first) };
  const { rows } = trial;
  const width = rows.length === 0 ? 0 : rows[0].cells.length + Number(judge.hasRowNames(rows));
  const isTable = width > 1 && (!ALIGNED.has(punctuation.separator) || looksAligned(trial, width));
  if (!isTable) return { ...trial, score: 0 };
  // A poor table still beats one column, unless it takes ignoring quotes to see it.
  const least = punctuation.quote === (given.quote ?? CLEAN.quote) ? 0.1 : 0;
  return { ...trial, score: Math.max(least, scoreOf(text, rows, width, punctuation) - (first > 0 ? TITLES : 0)) };
}

function shareOfValues({ judge, rows }: Trial): number {
  const cells = rows.flatMap((row) => row.cells);
  return cells.filter((cell) => judge.isValue(cell)).length / cells.length;
}

function bestOf<Scored extends { readonly score: number }>(candidates: readonly Scored[]): Scored {
  return candidates.reduce((best, other) => (other.score > best.score ? other : best));
}

/** The best reading of whole lines of text, and any other separator that does just as well. */
export function detectPunctuation(
  text: Buffer,
  from: number,
  given: Given,
  cells: CellReader,
): { best: Trial; rival?: string } {
  const trials = (separator: string): Trial[] =>
    quotings(separator, given, [text]).map((each) => trialOf(text, from, each, given, cells));
  if (given.separator !== undefined) return { best: bestOf(trials(given.separator)) };
  const possible = SEPARATORS.filter((each) => each !== given.quote && each !== given.escape && text.includes(each));
  const winners = (separators: readonly string[]): Trial[] => {
    const found = separators.map((separator) => bestOf(trials(separator)));
    const most = Math.max(...found.map(({ score }) => score));
    return found.filter(({ score }) => score > 0 && score === most).sort((a, b) => shareOfValues(b) - shareOfValues(a));
  };
  const tied = winners(possible);
  const most = tied.at(0)?.score ?? 0;
  const isDoubtful = most < 2 || tied[0].above.length > 0;
  const aligned = isDoubtful && text.includes(" ") ? winners([...ALIGNED.keys()]) : [];
  // Where no cell has a space so far, a later value that fills its column is likelier than one with a space.
  const best = aligned.findLast(({ rows }) => rows[0].cells.length === aligned[0].rows[0].cells.length);
  if (best && best.score > most) return { best };
  if (tied.length > 0) return { best: tied[0], rival: tied[1]?.punctuation.separator };
  // Commas below a header of one word are stray separators, unless they are all decimal commas.
  const [lines] = trials(";");
  const withCommas = lines.rows.slice(1).filter((row) => row.cells[0]?.includes(",") && !lines.judge.quoted(row)[0]);
  const areDecimal = withCommas.length > 0 && withCommas.every((row) => plainNumber(row.cells[0] ?? "", ","));
  return { best: areDecimal ? lines : trials(",")[0] };
}

/** The best quoting for texts that each start with a row of a known table. */
export function detectQuoting(texts: readonly Buffer[], separator: string, width: number, given: Given): Punctuation {
  const scored = quotings(separator, given, texts).map((punctuation) => {
    const scores = texts.map((text) => scoreOf(text, firstRows(text, 0, punctuation), width, punctuation));
    return { punctuation, score: scores.reduce((sum, score) => sum + score) };
  });
  return bestOf(scored).punctuation;
}
