// Reads the rows of a sheet's XML, and the merged cells that are listed after them.
import type { FileReader } from "../../../io/storage.js";
import type { Schema } from "../../../vector/types.js";
import { dayOf, microsAt, timeOfDay } from "../../../vector/values/calendar.js";
import { type Duration, parseDuration } from "../../../vector/values/duration.js";
import { parseTime, parseTimestamp } from "../../../vector/values/iso-time.js";
import { FITS_FLOAT, FITS_INT64, typesThatFit } from "../../../vector/values/text.js";
import { shown } from "../../text/errors.js";
import { type Epoch, MILLISECOND } from "../calendar.js";
import { type Area, cellName, parseArea, SHEET_COLUMNS, SHEET_ROWS, WHOLE_SHEET } from "../grid.js";
import { notedTypes } from "../types-note.js";
import * as kinds from "./cell.js";
import { Cell, type FormatKind } from "./cell.js";
import type { Part } from "./parts.js";
import { codeOf, stringOf, windowsOf, XmlCursor } from "./xml.js";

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

export interface StringLengths {
  readonly count: number;
  isEmpty(index: number): boolean;
}

const [SHEET_DATA, ROW, CELL, MERGED_CELL] = ["sheetData", "row", "c", "mergeCell"].map(codeOf);
const [VALUE, FORMULA, INLINE] = ["v", "f", "is"].map(codeOf);
const [POSITION, STYLE, TYPE, REFERENCE] = ["r", "s", "t", "ref"].map(codeOf);
const [NUMBER, SHARED_STRING, BOOLEAN, ERROR, ISO_TIME] = ["n", "s", "b", "e", "d"].map(codeOf);
const [FORMULA_STRING, INLINE_STRING] = ["str", "inlineStr"].map(codeOf);

const MINUS = 0x2d;
const POINT = 0x2e;
const ZERO = 0x30;
const LOWER_A = 0x61;
const LOWER_CASE = 0x20;
const POWERS_OF_TEN = Float64Array.from({ length: 23 }, (_, exponent) => Number(`1e${exponent}`));
const ANY_NUMBER = /^[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?$/i;

/** NaN unless it is a number without an exponent, whose digits a double holds: one division then rounds it correctly. */
function shortNumber(bytes: Uint8Array, start: number, end: number): number {
  const first = bytes[start] === MINUS ? start + 1 : start;
  let digits = 0;
  let point = end - 1;
  for (let at = first; at < end; at++) {
    const digit = bytes[at] - ZERO;
    if (digit >= 0 && digit <= 9) digits = 10 * digits + digit;
    else if (bytes[at] === POINT && point === end - 1 && at > first) point = at;
    else return Number.NaN;
  }
  const places = end - 1 - point;
  if (first === end || digits > Number.MAX_SAFE_INTEGER || places >= POWERS_OF_TEN.length) return Number.NaN;
  return (first > start ? 0 - digits : digits) / POWERS_OF_TEN[places];
}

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

  /** Only cells in `area` are given. */
  constructor(
    private readonly sheet: Sheet,
    private readonly area: Area,
    private readonly strings: StringLengths,
    private readonly onMerged: (area: Area) => void = () => {},
  ) {}

  /** Pauses each time that `next` has more to give. */
  async *windows(file: FileReader): AsyncGenerator<void> {
    yield* windowsOf(file, this.sheet.part, this.cursor);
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
      this.state = "head";
    } else if (state === "tail") {
      if (cursor.name === MERGED_CELL && !cursor.isEnd) this.passMerged();
    } else if (cursor.name === SHEET_DATA) this.state = cursor.isEnd || cursor.isEmpty ? "tail" : "rows";
    else if (cursor.name === CELL) throw new Error("a cell lies outside all rows");
  }

  private passMerged(): void {
    const attribute = this.cursor.attribute(REFERENCE);
    const area = attribute < 0 ? undefined : parseArea(this.cursor.valueOf(attribute));
    if (area?.bottom !== undefined && area.right !== undefined) this.onMerged({ ...WHOLE_SHEET, ...area });
  }

  private numberIn(attribute: number): number {
    const { bytes, valueStarts, valueEnds } = this.cursor;
    return shortNumber(bytes, valueStarts[attribute], valueEnds[attribute]);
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
    while (cursor.next()) {
      if (cursor.isEnd) {
        cursor.expectEnd(ROW);
        return true;
      }
      if (!(cursor.name === CELL ? this.readCell(row) : cursor.skipElement())) break;
    }
    return false;
  }

  private readCell(row: Row): boolean {
    const { cursor } = this;
    let column = this.column + 1;
    let style = 0;
    let type = NUMBER;
    for (let i = 0; i < cursor.attributes; i++) {
      const name = cursor.attributeNames[i];
      if (name === POSITION) column = columnAt(cursor.bytes, cursor.valueStarts[i]);
      else if (name === STYLE) style = this.numberIn(i) | 0;
      else if (name === TYPE) type = cursor.codeAt(i) || NUMBER;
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
    this.endCell(row, cell, content === VALUE ? type : content === INLINE ? INLINE_STRING : NUMBER, style);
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

  private endCell(row: Row, cell: Cell, type: number, style: number): void {
    if (cell.column < this.area.left || cell.column > this.area.right) return;
    if (type === INLINE_STRING || type === FORMULA_STRING) {
      cell.kind = kinds.TEXT;
      // Empty text looks like an empty cell, and formulas give it for one.
      if (cell.start === cell.end && !this.writtenTypes) return;
    } else if (cell.start === cell.end) {
      if (!cell.isFormula) return;
      cell.kind = kinds.UNCALCULATED;
    } else if (type === NUMBER) this.setNumber(cell, style);
    else if (type === SHARED_STRING) {
      const index = shortNumber(cell.bytes, cell.start, cell.end);
      if (!Number.isInteger(index) || index < 0 || index >= this.strings.count)
        throw badCell(row, cell, "shared string");
      if (this.strings.isEmpty(index)) return;
      cell.kind = kinds.SHARED;
      cell.value = index;
    } else if (type === ERROR) cell.kind = kinds.ERROR;
    else if (type === BOOLEAN) setBoolean(row, cell);
    else if (type === ISO_TIME) setIsoTime(row, cell, this.sheet.formats[style]);
    else throw badCell(row, cell, "value of a known type");
    row.length++;
  }

  private setNumber(cell: Cell, style: number): void {
    const { formats, epoch } = this.sheet;
    let number = shortNumber(cell.bytes, cell.start, cell.end);
    if (Number.isNaN(number)) {
      const text = cell.bytes.toString("latin1", cell.start, cell.end).trim();
      number = ANY_NUMBER.test(text) ? Number(text) : Number.NaN;
      if (!(Math.abs(number) <= Number.MAX_SAFE_INTEGER)) {
        setOddNumber(cell, text, number);
        return;
      }
    }
    const format = style >= 0 && style < formats.length ? formats[style] : kinds.FRACTION;
    cell.setNumber(number, format, epoch, this.writtenTypes !== undefined);
  }
}

/** Exporters write whole numbers of any length, NaN and the infinities, and even words as numbers. */
function setOddNumber(cell: Cell, text: string, number: number): void {
  cell.value = number;
  if (Number.isFinite(number)) {
    const types = typesThatFit(text);
    if (types & FITS_INT64) cell.kind = types & FITS_FLOAT ? kinds.LONG : kinds.IDENTIFIER;
    else cell.kind = types & FITS_FLOAT ? kinds.FRACTION : kinds.TEXT;
  } else cell.kind = /^[-+]?(?:nan|inf|infinity)$/i.test(text) ? kinds.ERROR : kinds.TEXT;
}

function setBoolean(row: Row, cell: Cell): void {
  const word = ["0", "1", "false", "true"].indexOf(stringOf(cell).trim().toLowerCase());
  if (word < 0) throw badCell(row, cell, "boolean");
  cell.kind = kinds.BOOLEAN;
  cell.value = word % 2;
}

/** Strict workbooks hold times in ISO 8601. */
function setIsoTime(row: Row, cell: Cell, format: FormatKind | undefined): void {
  const text = stringOf(cell).trim();
  const [instant, clock] = [parseTimestamp(text), parseTime(text.replace(/^T|Z$/g, ""))];
  const [months, days, past]: Duration = (text.includes("P") && parseDuration(text)) || [Number.NaN, 0, 0];
  const micros = instant ?? clock ?? (months === 0 ? microsAt(days, past) : undefined);
  if (micros === undefined) throw badCell(row, cell, "time");
  const rounded = Math.round(timeOfDay(micros) / MILLISECOND) * MILLISECOND;
  const exact = microsAt(dayOf(micros), rounded);
  [cell.value, cell.micros] = [dayOf(exact), timeOfDay(exact)];
  if (instant === undefined)
    cell.kind = clock === undefined || format === kinds.ELAPSED || cell.value > 0 ? kinds.ELAPSED : kinds.CLOCK;
  else cell.kind = cell.micros === 0 && format !== kinds.INSTANT ? kinds.DAY : kinds.INSTANT;
}

function badCell({ number }: Row, cell: Cell, noun: string): Error {
  return new Error(`${shown(stringOf(cell))} in ${cellName(number, cell.column)} is no ${noun}`);
}
