// Reads the rows of a sheet's XML, and the merged cells that are listed after them.
import type { FileReader } from "../../../io/storage.js";
import { Region } from "../../../kernels/heap.js";
import { kernels, viewAt } from "../../../kernels/module.js";
import { OutputBuffer } from "../../../kernels/output-buffer.js";
import type { Schema } from "../../../vector/types.js";
import type { Epoch } from "../calendar.js";
import { type Area, parseArea, SHEET_COLUMNS, SHEET_ROWS, WHOLE_SHEET } from "../grid.js";
import { notedTypes } from "../types-note.js";
import { Cell, type FormatKind } from "./cell.js";
import { CellDecoder, INLINE_TYPE, NUMBER_TYPE, type StringLengths } from "./decode.js";
import type { Part } from "./parts.js";
import { codeOf, windowsOf, XmlCursor } from "./xml.js";

/** What a task needs to read a sheet. */
export interface Sheet {
  readonly name: string;
  readonly part: Part;
  readonly sharedStrings: Part | undefined;
  /** For each style. */
  readonly formats: readonly FormatKind[];
  readonly epoch: Epoch;
}

/** The first `length` cells are those that hold anything. They are reused when the row is. */
export class Row {
  number = 0;
  length = 0;
  /** Of its XML. */
  size = 0;
  readonly cells: Cell[] = [];
}

const [SHEET_DATA, ROW, CELL, MERGED_CELL] = ["sheetData", "row", "c", "mergeCell"].map(codeOf);
const [VALUE, FORMULA, INLINE] = ["v", "f", "is"].map(codeOf);
const [POSITION, STYLE, TYPE, REFERENCE] = ["r", "s", "t", "ref"].map(codeOf);

const { sheetCells } = kernels;
const { CELL_WORDS, MOST_CELLS } = sheetCells;
const FOUND = viewAt(Int32Array, sheetCells.CELLS, CELL_WORDS * MOST_CELLS);
const NUMBERS = viewAt(Float64Array, sheetCells.NUMBERS, MOST_CELLS);
const END = viewAt(Int32Array, sheetCells.END, 1);
const KERNEL_SENTINEL = Buffer.from("<<");

const ZERO = 0x30;
const LOWER_A = 0x61;
const LOWER_CASE = 0x20;

/** The column of a name such as `AB12`, or -1. */
function columnAt(bytes: Uint8Array, start: number): number {
  let column = 0;
  for (let at = start; at < start + 4; at++) {
    const letter = (bytes[at] | LOWER_CASE) - LOWER_A;
    if (letter < 0 || letter >= 26) break;
    column = 26 * column + letter + 1;
  }
  return column - 1;
}

export class RowReader {
  /** Those of a sheet that is as tdq wrote it. */
  writtenTypes: Schema | undefined;
  /** The number of the last row so far, whether or not it holds anything. */
  lastRow = 0;
  private readonly cursor = new XmlCursor();
  private state: "start" | "head" | "rows" | "tail" = "start";
  private column = -1;
  private readonly decoder: CellDecoder;
  /** The address of the kernel's copy of the window. */
  private window = 0;

  /** Only cells in `area` are given. */
  constructor(
    private readonly sheet: Sheet,
    private readonly area: Area,
    strings: StringLengths,
    private readonly onMerged: (area: Area) => void = () => {},
  ) {
    this.decoder = new CellDecoder(sheet.formats, sheet.epoch, strings);
  }

  /** Pauses each time that `next` has more to give. */
  async *windows(file: FileReader): AsyncGenerator<void> {
    const { cursor } = this;
    const region = new Region();
    try {
      const copy = new OutputBuffer(region);
      for await (const _ of windowsOf(file, this.sheet.part, cursor)) {
        copy.append(cursor.bytes, cursor.limit);
        copy.append(KERNEL_SENTINEL);
        this.window = copy.take().byteOffset;
        yield;
      }
    } finally {
      region.release();
    }
    if (this.state !== "tail") throw new Error(`${this.sheet.part.name} is no whole sheet`);
  }

  /** Fills in the next row that holds anything. False at the end of the window. */
  next(row: Row): boolean {
    const { cursor, area } = this;
    for (let start = cursor.at; cursor.next(); start = cursor.at) {
      if (this.state !== "rows" || cursor.name !== ROW) this.passTag();
      else if (this.readRow(row)) {
        row.size = cursor.at - start;
        if (row.length > 0 && row.number >= area.top && row.number <= area.bottom) return true;
      } else {
        cursor.at = start;
        break;
      }
    }
    return false;
  }

  private passTag(): void {
    const { cursor, state } = this;
    if (state === "start") {
      this.writtenTypes = notedTypes(cursor.bytes.toString("latin1", cursor.textStart, cursor.textEnd));
      this.decoder.isOwn = this.writtenTypes !== undefined;
      this.state = "head";
    } else if (state === "tail") {
      if (cursor.name === MERGED_CELL && !cursor.isEnd) this.passMerged();
    } else if (cursor.name === SHEET_DATA) this.state = cursor.isEnd || cursor.isEmpty ? "tail" : "rows";
    else if (cursor.name === CELL) throw new Error("a cell lies outside all rows");
  }

  private passMerged(): void {
    const attribute = this.cursor.attribute(REFERENCE);
    const area = attribute < 0 ? undefined : parseArea(this.cursor.valueAt(attribute));
    if (area?.bottom !== undefined && area.right !== undefined) this.onMerged({ ...WHOLE_SHEET, ...area });
  }

  /** NaN unless it is a whole number. */
  private numberIn(attribute: number): number {
    const { bytes, valueStarts, valueEnds } = this.cursor;
    let number = 0;
    for (let at = valueStarts[attribute]; at < valueEnds[attribute]; at++) {
      const digit = bytes[at] - ZERO;
      number = digit >= 0 && digit <= 9 ? 10 * number + digit : Number.NaN;
    }
    return number;
  }

  private readRow(row: Row): boolean {
    const { cursor } = this;
    const position = cursor.attribute(POSITION);
    const number = position < 0 ? this.lastRow + 1 : this.numberIn(position);
    if (cursor.isEnd || !Number.isInteger(number) || number <= this.lastRow) {
      throw new Error(`the row after row ${this.lastRow} is out of order`);
    }
    if (number > SHEET_ROWS) throw new Error(`it has more than the ${SHEET_ROWS} rows of a sheet`);
    row.number = number;
    row.length = 0;
    this.column = -1;
    if (!cursor.isEmpty && !this.readCells(row)) return false;
    this.lastRow = number;
    return true;
  }

  private readCells(row: Row): boolean {
    const { cursor } = this;
    do {
      while (this.readUsualCells(row) === MOST_CELLS);
      if (!cursor.next()) return false;
      if (cursor.isEnd) {
        cursor.expectEnd(ROW);
        return true;
      }
    } while (cursor.name === CELL ? this.readCell(row) : cursor.skipElement());
    return false;
  }

  /** Takes those that the kernel can read, and gives their number. */
  private readUsualCells(row: Row): number {
    const { cursor } = this;
    const count = sheetCells.readCells(this.window, cursor.at);
    for (let i = 0, at = 0; i < count; i++, at += CELL_WORDS) {
      const cell = this.startCell(row, FOUND[at]);
      cell.isFormula = FOUND[at + 3] !== 0;
      cell.bytes = cursor.bytes;
      cell.start = FOUND[at + 6];
      cell.end = FOUND[at + 7];
      if (FOUND[at + 2] === sheetCells.NO_CONTENT) continue;
      const type = FOUND[at + 2] === sheetCells.INLINE ? INLINE_TYPE : cursor.codeIn(FOUND[at + 4], FOUND[at + 5]);
      this.endCell(row, cell, type, FOUND[at + 1], NUMBERS[i]);
    }
    cursor.at = END[0];
    return count;
  }

  private readCell(row: Row): boolean {
    const { cursor } = this;
    let column = this.column + 1;
    let style = 0;
    let type = NUMBER_TYPE;
    for (let i = 0; i < cursor.attributes; i++) {
      const name = cursor.attributeNames[i];
      if (name === POSITION) column = columnAt(cursor.bytes, cursor.valueStarts[i]);
      else if (name === STYLE) style = this.numberIn(i) | 0;
      else if (name === TYPE) type = cursor.codeIn(cursor.valueStarts[i], cursor.valueEnds[i]);
    }
    const cell = this.startCell(row, column);
    let content = 0;
    for (let isOpen = !cursor.isEmpty; isOpen; ) {
      if (!cursor.next()) return false;
      const { name } = cursor;
      if (cursor.isEnd) {
        cursor.expectEnd(CELL);
        isOpen = false;
      } else if (name === INLINE || (name === VALUE && content !== INLINE)) {
        if (!(name === VALUE ? cursor.readText(cell) : cursor.readRichText(cell))) return false;
        content = name;
      } else if (!cursor.skipElement()) return false;
      cell.isFormula ||= name === FORMULA;
    }
    this.endCell(
      row,
      cell,
      content === VALUE ? type : content === INLINE ? INLINE_TYPE : NUMBER_TYPE,
      style,
      Number.NaN,
    );
    return true;
  }

  private startCell(row: Row, column: number): Cell {
    if (column <= this.column || column >= SHEET_COLUMNS) {
      throw new Error(`a cell of row ${row.number} is out of order, or past the last column`);
    }
    this.column = column;
    if (row.length === row.cells.length) row.cells.push(new Cell());
    const cell = row.cells[row.length];
    cell.column = column;
    cell.end = cell.start;
    cell.isFormula = false;
    return cell;
  }

  private endCell(row: Row, cell: Cell, type: number, style: number, parsed: number): void {
    const isInside = cell.column >= this.area.left && cell.column <= this.area.right;
    if (isInside && this.decoder.decode(cell, row.number, type || NUMBER_TYPE, style, parsed)) row.length++;
  }
}
