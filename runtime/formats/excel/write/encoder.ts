// Writes a workbook of one sheet. Its columns' widths come before its rows, so the rows are held until all are measured.
import { RunError } from "../../../errors.js";
import { RowStore } from "../../../exec/row-store.js";
import { isNull, valueAt } from "../../../vector/cells.js";
import { type Batch, type Batches, numberColumn, type RecordColumn, recordColumn } from "../../../vector/column.js";
import { sliceColumn } from "../../../vector/slice.js";
import { formatName, INT, type Schema } from "../../../vector/types.js";
import { describeValue } from "../../../vector/values/text.js";
import { cannotAppend } from "../../stored-types.js";
import { type ColumnPrinter, numberPrinter, RowTemplate } from "../../text/cells.js";
import { encodeRows, type RowEncoder } from "../../text/output.js";
import type { FormatEncoder } from "../../write/encoder.js";
import { cellName, SHEET_ROWS, sheetPlace } from "../grid.js";
import { type ColumnWriter, columnWriter, MAX_WIDTH, textProblem, widthOf } from "./columns.js";
import { cellPhrases, FIRST_FORMAT_STYLE, packageParts, SHEET_END, SHEET_PART, sheetStart } from "./markup.js";
import { writeZip } from "./zip.js";

export interface ExcelWriteSpec {
  readonly schema: Schema;
  /** These two are names. */
  readonly sheet: string;
  readonly file: string;
}

/** The first below the header. */
const FIRST_ROW = 2;
/** A width counts digits, and letters in bold are wider. */
const WIDTH_PER_CHARACTER = 1.15;
const MARGIN = 2;

/** Refuses what the sheet can't hold. `first` is the row that the batch starts at. */
function admit(
  { schema, sheet, file }: ExcelWriteSpec,
  writers: readonly ColumnWriter[],
  batch: Batch,
  first: number,
): void {
  const place = sheetPlace(file, sheet);
  if (first + batch.length - 1 > SHEET_ROWS) {
    throw new RunError(
      "too-many-rows",
      `${place}: there are more rows than the ${SHEET_ROWS - 1} that a sheet holds below its header`,
      {
        hint: "filter or aggregate them, spread them over several sheets, or write CSV or Parquet",
      },
    );
  }
  for (const [position, column] of batch.columns.entries()) {
    const { name, type } = schema[position];
    for (let row = 0; row < batch.length; row++) {
      const problem = isNull(column, row) ? undefined : writers[position].admit(column, row);
      if (problem === undefined) continue;
      const [value, key] = [describeValue(type, valueAt(type, column, row)), formatName(name)];
      const isText = writers[position].cellType === "inlineStr";
      throw new RunError(
        "unwritable-value",
        `${place}:${cellName(first + row, position)}: can't write ${value} of the column ${key}: ${problem}`,
        {
          hint: isText
            ? "shorten it, or leave the column out"
            : `write the column as text, with \`derive(${key} = string(${key}))\`, or round or replace such values`,
        },
      );
    }
  }
}

/** It prints one column of records: each has its row's number, and then its cells. */
function rowEncoder(writers: readonly ColumnWriter[], formats: readonly string[]): RowEncoder {
  const printNumbers = numberPrinter(INT, { marksWhole: false, isJson: false });
  const templates = writers.map(
    ({ format, cellType }, column) =>
      new RowTemplate(cellPhrases(column, FIRST_FORMAT_STYLE + formats.indexOf(format), cellType), ""),
  );
  const rowTemplate = new RowTemplate(['<row r="', '">', ...writers.slice(1).map(() => ""), "</row>"], "");
  const printRows: ColumnPrinter = (records) => {
    const { length, fields } = records as RecordColumn;
    const [numbers, ...columns] = fields.map((field) => sliceColumn(field, 0, length));
    const printed = printNumbers(numbers);
    const cells = columns.map((column, i) =>
      templates[i].join([printed, writers[i].print(column)], length, column.valid),
    );
    return rowTemplate.join([printed, ...cells], length, null);
  };
  return { head: new Uint8Array(0), printers: [printRows], template: new RowTemplate(["", ""], "") };
}

async function* numbered(rows: RowStore): Batches {
  let first = FIRST_ROW;
  for (const { length, columns } of rows.batches(0, rows.length)) {
    const numbers = numberColumn(
      length,
      null,
      new Float64Array(length).map((_, row) => first + row),
    );
    yield { length, columns: [recordColumn(length, null, [numbers, ...columns])] };
    first += length;
  }
}

export const excelEncoder: FormatEncoder<ExcelWriteSpec> = {
  head: async () => new Uint8Array(0),

  async encode(spec, batches, sink, task) {
    const { schema, sheet, file } = spec;
    const problem = schema.map(({ name }) => textProblem(name)).find(Boolean);
    if (problem)
      throw new RunError("unwritable-value", `${file}: can't write a column's name: ${problem}`, { hint: "rename it" });
    const writers = schema.map(({ type }) => columnWriter(type));
    const rows = new RowStore(
      schema.map(({ type }) => type),
      task,
    );
    for await (const batch of batches) {
      admit(spec, writers, batch, FIRST_ROW + rows.length);
      rows.append(batch);
    }
    const formats = [...new Set(writers.map(({ format }) => format))];
    const widths = writers.map(
      ({ width }, i) =>
        Math.ceil(Math.min(MAX_WIDTH, Math.max(width, widthOf(schema[i].name))) * WIDTH_PER_CHARACTER) + MARGIN,
    );
    async function* sheetXml(): AsyncGenerator<Uint8Array> {
      yield Buffer.from(sheetStart(schema, widths, rows.length));
      for await (const chunk of encodeRows(rowEncoder(writers, formats), numbered(rows))) {
        await task.checkpoint();
        yield chunk;
      }
      yield Buffer.from(SHEET_END);
    }
    await writeZip(file, [...packageParts(sheet, formats), [SHEET_PART, sheetXml()]], sink);
    rows.clear();
    return null;
  },

  async resume({ file }) {
    throw cannotAppend(file, "a workbook is written whole");
  },
};
