import { BATCH_ROWS, type Batch, layoutOf } from "../../column/column.js";
import { type GeneratedCode, link } from "../../kernel/generated.js";
import type { Fault } from "../text/faults.js";
import type { RowParser } from "../text/scan.js";
import { NumberSlots, type Slots, TextSlots, ValueSlots } from "../text/slots.js";
import type { TextWindow } from "../text/window.js";
import { CellReader, type CsvColumn } from "./cells.js";
import type { Spelling } from "./evidence.js";
import { isBlankLine, type SplitRow, type Syntax, splitRow } from "./fields.js";
import { OddFields } from "./odd-fields.js";
import { misfit, shapeProblem } from "./problems.js";

/** How the rows of some files map to the columns that are read. */
export interface CsvLayout {
  readonly syntax: Syntax;
  /** The number of fields in a row. */
  readonly width: number;
  /** For each column, its field, or -1 if these files lack it. */
  readonly fields: readonly number[];
  /** Gives a `Scanner`. */
  readonly scanner: GeneratedCode;
}

export interface CsvReading {
  readonly spelling: Spelling;
  readonly columns: readonly CsvColumn[];
  /** The positions of the columns that batches hold. The others are read only to find bad rows. */
  readonly output: readonly number[];
  /** Leaves out rows of nothing but separators. */
  readonly skipsEmptyRows: boolean;
}

/** Reads rows from `row` on until the batch is full, the window ends or a row is odd, and gives the new length. */
type Scanner = (window: TextWindow, row: number) => number;

/** The method of `OddFields` that reads a column. */
export function oddReaderOf({ type, doubt }: CsvColumn): "text" | "value" | "other" {
  if (type.kind === "string" && !doubt) return "text";
  return layoutOf(type) === "number" ? "value" : "other";
}

function undoubleQuotes(quote: number, bytes: Buffer, start: number, end: number): number {
  let to = start;
  for (let at = start; at < end; at += bytes[at] === quote ? 2 : 1) bytes[to++] = bytes[at];
  return to;
}

export class CsvParser implements RowParser {
  readonly cutsAtLines = true;
  fault: Fault | undefined;
  private readonly cells: CellReader;
  private readonly slots: readonly Slots[];
  private readonly odd: OddFields;
  private readonly scan: Scanner;
  /** The columns that the files have, in the order of their fields. */
  private readonly present: readonly number[];

  constructor(
    private readonly reading: CsvReading,
    private readonly layout: CsvLayout,
  ) {
    const { spelling, columns } = reading;
    const { syntax, fields } = layout;
    this.cells = new CellReader(spelling);
    this.slots = columns.map(({ type }) => {
      if (type.kind === "string") return new TextSlots((...text) => undoubleQuotes(syntax.quote, ...text));
      return layoutOf(type) === "number" ? new NumberSlots() : new ValueSlots(type);
    });
    this.odd = new OddFields(syntax, spelling, this.cells, columns, this.slots);
    this.scan = link<Scanner>(layout.scanner, { slots: this.slots, odd: this.odd });
    this.present = [...fields.keys()].filter((column) => fields[column] >= 0).sort((a, b) => fields[a] - fields[b]);
    for (const [column, field] of fields.entries()) {
      if (field < 0) for (let row = 0; row < BATCH_ROWS; row++) this.slots[column].setNull(row);
    }
  }

  fill(window: TextWindow): number {
    this.odd.limit = window.limit;
    this.clear(0, BATCH_ROWS);
    let row = 0;
    for (;;) {
      if (window.valid) row = this.scan(window, row);
      if (row === BATCH_ROWS || window.at >= window.limit) return row;
      this.clear(row, row + 1);
      const split = splitRow(this.odd.cursor, window.bytes, window.at, window.limit);
      if (!split) {
        if (window.last) this.fault = { kind: "open-quote" };
        return row;
      }
      if (!this.isSkipped(split, window)) {
        this.fault = this.check(split, window);
        if (this.fault) return row;
        this.store(window.bytes, split, row++);
      }
      window.at = split.next;
    }
  }

  batch({ bytes }: TextWindow, length: number): Batch {
    return { length, columns: this.reading.output.map((column) => this.slots[column].column(length, bytes)) };
  }

  private clear(start: number, end: number): void {
    for (const column of this.present) this.slots[column].reset(start, end);
  }

  private isSkipped(split: SplitRow, { bytes }: TextWindow): boolean {
    if (isBlankLine(split, bytes, this.layout.width)) return true;
    return this.reading.skipsEmptyRows && split.malformed < 0 && split.cells.every((cell) => !cell);
  }

  /** A row's shape comes first and inferred types last, so that a bad row never widens a type. */
  private check(split: SplitRow, window: TextWindow): Fault | undefined {
    const { start, end, next, cells } = split;
    if (!window.isUtf8(start, end)) return { kind: "not-utf8", end, next };
    const problem = shapeProblem(split, this.layout.width);
    if (problem) return { kind: "bad", problem, at: start, end, next };
    let fault: Fault | undefined;
    for (const position of this.present) {
      const column = this.reading.columns[position];
      const field = this.layout.fields[position];
      if (this.cells.read(column, cells[field]) !== undefined) continue;
      if (column.evidence === undefined) {
        const at = this.skipFields(window.bytes, start, field);
        return { kind: "bad", problem: misfit(this.cells, column, cells[field] ?? ""), at, end, next };
      }
      fault = { kind: "unlike-sample", end };
    }
    return fault;
  }

  private store(bytes: Buffer, { start }: SplitRow, row: number): void {
    let at = start;
    let field = 0;
    for (const column of this.present) {
      at = this.skipFields(bytes, at, this.layout.fields[column] - field);
      at = this.odd[oddReaderOf(this.reading.columns[column])](bytes, at, column, row) + 1;
      field = this.layout.fields[column] + 1;
    }
  }

  private skipFields(bytes: Buffer, from: number, count: number): number {
    let at = from;
    for (let field = 0; field < count; field++) at = this.odd.skip(bytes, at) + 1;
    return at;
  }
}
