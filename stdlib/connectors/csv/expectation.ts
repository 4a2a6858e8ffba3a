// Tells whether a file is like those that were studied: with the same header, and cells of the same types.

import { CellReader, type CsvColumn } from "../../../runtime/formats/csv/cells.js";
import type { Spelling } from "../../../runtime/formats/csv/inference.js";
import { CsvParser } from "../../../runtime/formats/csv/parser.js";
import { CR } from "../../../runtime/formats/text/ascii.js";
import { countLineEnds } from "../../../runtime/formats/text/lines.js";
import { hasDate } from "../../../runtime/vector/types.js";
import { type Expectation, measureRows } from "../files/many-files.js";
import { offsetOf, type Sampler, wholeLines } from "../files/text-files.js";
import type { Inference } from "./columns.js";
import { ENOUGH_BYTES, ENOUGH_ROWS, type TableSample, TOTAL_WORDS } from "./table.js";

/** A row of nothing but separators, or of totals, may get a warning. */
const REMARKABLE_ROW = new RegExp(`^[^\\w\\r\\n]+$|^[^\\w\\r\\n]*(?:${TOTAL_WORDS})\\b`, "im");

export function expectTables(
  tables: readonly TableSample[],
  { columns, spelling }: Inference,
): Expectation<TableSample> {
  const key = JSON.stringify([spelling, columns.map(({ candidates, ...column }) => column)]);
  // A number in any column of any file could settle an ambiguous one.
  const isAmbiguous = columns.some(({ ambiguity }) => ambiguity === "mark");
  const models = isAmbiguous
    ? []
    : [...new Map(tables.filter(isModel).map((table) => [table.preamble.toString("latin1"), table])).values()];
  const checked = columns.map((column) => watched(column, spelling));
  const reading = { spelling, columns: checked, output: [], skipsEmptyRows: false };

  async function match(sample: Sampler): Promise<TableSample | undefined> {
    if (models.length === 0) return undefined;
    const found = await sample(({ head }) => head.length >= ENOUGH_BYTES || countLineEnds(head) > ENOUGH_ROWS);
    const { head, isComplete, textBytes } = found;
    const model = models.find(({ preamble }) => preamble.equals(head.subarray(0, preamble.length)));
    if (!model) return undefined;
    const { file, preamble } = model;
    const text = wholeLines(head, isComplete).subarray(preamble.length);
    if (REMARKABLE_ROW.test(text.toString("latin1"))) return undefined;
    const fields = checked.map(({ name }) => file.names.indexOf(name));
    const layout = { syntax: file.syntax, width: file.names.length, fields };
    const size = await measureRows(text, true, (region) => new CsvParser(region, reading, layout));
    if (!size) return undefined;
    const start = offsetOf(found, preamble.length);
    const hasQuotedLineEnds = text.includes(file.syntax.quote) && countLineEnds(text) > size.rows;
    return {
      file: { ...file, text: { ...found.file, start }, hasQuotedLineEnds },
      preamble,
      rows: [],
      estimatedRows: isComplete ? size.rows : (size.rows * textBytes) / size.bytes,
      isComplete,
      warnings: [],
      placeOf: () => found.file.stored.name,
    };
  }
  return { key, match };
}

/** Whether any file that starts as this one does has its layout. An unnamed last column depends on the rows. */
function isModel({ file: { names, hasHeader }, preamble }: TableSample): boolean {
  if (preamble.at(-1) === CR) return false;
  const last = names.at(-1);
  return hasHeader ? last !== null && last !== `column${names.length - 1}` : names.length > 1;
}

/** A declared column of times takes its order of day and month from the sample, so a cell that shows one must be seen. */
function watched(column: CsvColumn, spelling: Spelling): CsvColumn {
  const { type, dates, candidates } = column;
  if (candidates !== undefined || dates !== undefined || !hasDate(type)) return column;
  return { ...column, candidates: new CellReader(spelling).candidates("2000-01-02T03:04:05"), ambiguity: "order" };
}
