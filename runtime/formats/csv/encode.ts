import { kernels, viewAt } from "../../kernels/module.js";
import { withScratch } from "../../kernels/scratch.js";
import { columnFromValues } from "../../vector/builder/index.js";
import { layoutOf } from "../../vector/column.js";
import { type DataType, formatName, type Schema, STRING } from "../../vector/types.js";
import { formatValue } from "../../vector/values/text.js";
import { QUOTE } from "../text/ascii.js";
import {
  type ColumnPrinter,
  emptyCells,
  numberPrinter,
  printBare,
  RowTemplate,
  sizeOf,
  textPrinter,
  valuePrinter,
} from "../text/cells.js";
import { shown } from "../text/errors.js";
import type { RowEncoder } from "../text/output.js";
import { type Refusal, type TextWriteSpec, textEncoder } from "../text/write.js";
import { CellReader } from "./cells.js";
import { FieldCursor, splitRow } from "./fields.js";
import { kindOf } from "./inference.js";

export interface CsvStyle {
  /** One ASCII character; a comma by default. */
  readonly separator?: string;
  readonly header?: boolean;
  /** Starts with a byte order mark, and puts an apostrophe before text that would be taken for a formula. */
  readonly spreadsheet?: boolean;
}

const BYTE_ORDER_MARK = "\ufeff";

/** Between semicolons, 1.125 could be a thousand and more, so it is written 1.1250. */
function withoutThousands(print: ColumnPrinter): ColumnPrinter {
  return (column) => {
    const numbers = print(column);
    const cells = emptyCells(column.length, sizeOf(numbers) + column.length);
    kernels.printText.withoutThousands(numbers.byteOffset, column.length, cells.byteOffset);
    return cells;
  };
}

function fieldPrinter(type: DataType, printText: ColumnPrinter, separator: string): ColumnPrinter {
  if (layoutOf(type) === "number") {
    const print = numberPrinter(type, { marksWhole: true, isJson: false });
    return separator === ";" && (type.kind === "float" || type.kind === "decimal") ? withoutThousands(print) : print;
  }
  return type.kind === "string" ? printText : valuePrinter(type, formatValue, printText);
}

/** A name that could be a value is in quotes, which tells a reader that the row is a header. */
function headerOf(schema: Schema, printText: ColumnPrinter, template: RowTemplate): Buffer {
  return withScratch(() => {
    const cells = new CellReader({});
    const names = schema.map(({ name }) => {
      const printed = printText(columnFromValues(STRING, [name]));
      const isBare = sizeOf(printed) === Buffer.byteLength(name);
      const isValue = isBare && kindOf(cells.candidates(name), name) !== "text";
      return isValue ? printBare(columnFromValues(STRING, [`"${name}"`])) : printed;
    });
    const row = template.join(names, 1, null);
    return Buffer.from(viewAt(Uint8Array, row[0], sizeOf(row)));
  });
}

/** Null is an empty field, and "" is two quotes. */
export function csvEncoder(
  schema: Schema,
  { separator = ",", header = true, spreadsheet = false }: CsvStyle = {},
): RowEncoder {
  const { CSV, SPREADSHEET } = kernels.printText;
  const printText = textPrinter(spreadsheet ? SPREADSHEET : CSV, separator.charCodeAt(0));
  // A blank line at the end is no row, so the null of a table with one column needs some text.
  const nullText = schema.length > 1 ? "" : layoutOf(schema[0]?.type ?? STRING) === "text" ? " " : '""';
  const template = new RowTemplate([...schema.map((_, i) => (i === 0 ? "" : separator)), "\n"], nullText);
  const mark = Buffer.from(spreadsheet ? BYTE_ORDER_MARK : "");
  return {
    head: header ? Buffer.concat([mark, headerOf(schema, printText, template)]) : mark,
    printers: schema.map(({ type }) => fieldPrinter(type, printText, separator)),
    template,
  };
}

export interface CsvWriteSpec extends TextWriteSpec {
  readonly style: CsvStyle;
}

export const csvFileEncoder = textEncoder<CsvWriteSpec>({
  rows: ({ schema, style }) => csvEncoder(schema, style),
  appendRefusal: headerMismatch,
});

function headerMismatch({ schema, style }: CsvWriteSpec, head: Buffer): Refusal | undefined {
  const bytes = Buffer.from(`${head.toString().replace(/^\ufeff/, "")}\n`);
  const cursor = new FieldCursor({
    separator: (style.separator ?? ",").charCodeAt(0),
    quote: QUOTE,
    escape: -1,
    trim: true,
  });
  const cells = splitRow(cursor, bytes, 0, bytes.length)?.cells ?? [];
  const isNamed = style.header === false || schema.every(({ name }, i) => name === (cells[i] ?? ""));
  if (isNamed && cells.length === schema.length) return undefined;
  const names = schema.map(({ name }) => formatName(name)).join(", ");
  return [
    `its first row is ${shown(cells.join(", "))}, but the columns are ${names}`,
    "select the same columns in the same order, and set the same `separator:`",
  ];
}
