/**
 * One pass over a sheet. A sample would not do: merged cells are listed after all rows, and a zip archive can't be read from
 * the middle. The first and last rows are kept for judging where the table starts and ends, and the others only tallied.
 */
import type { InspectContext } from "../../../compiler/lower/connector.js";
import type { Spelling } from "../../../runtime/formats/csv/inference.js";
import type { Area } from "../../../runtime/formats/excel/grid.js";
import { type Cell, FRACTION, SHARED, TEXT, textOf } from "../../../runtime/formats/excel/read/cell.js";
import type { StringLengths } from "../../../runtime/formats/excel/read/decode.js";
import { Row, RowReader, type Sheet } from "../../../runtime/formats/excel/read/rows.js";
import { visitSharedStrings } from "../../../runtime/formats/excel/read/shared-strings.js";
import { nullNumbersOf } from "../../../runtime/formats/excel/read/values.js";
import { stringOf } from "../../../runtime/formats/excel/read/xml.js";
import { pauseIfDue } from "../../../runtime/pause.js";
import { grown } from "../../../runtime/vector/arrays.js";
import type { Schema } from "../../../runtime/vector/types.js";
import type { Given } from "../csv/dialect.js";
import type { Field, SheetLine } from "./as-csv.js";
import { LISTED_NULL, PLACEHOLDER, Tally, TextKinds } from "./tally.js";
import type { Workbook } from "./workbook.js";

/** As many as are judged of a CSV file. */
const HEAD_ROWS = 60;
const TAIL_ROWS = 24;
/** Either end has fewer rows if they are longer than this. */
const KEPT_BYTES = 4 << 20;
const MAX_MERGED_CELLS = 1 << 20;
const EMPTY = 0xff;

type Skipped = Pick<Given, "skipAfterHeader" | "skipFooter">;

export class Survey implements StringLengths {
  /** Rows that hold anything. None of these is tallied until `tally` is called. */
  readonly head: Row[] = [];
  readonly tail: Row[] = [];
  /** The last row between those two, or 0. */
  lastTallied = 0;
  talliedRows = 0;
  readonly merged: Area[] = [];
  /** By column of the sheet. */
  readonly tallies: (Tally | undefined)[] = [];
  /** Of a sheet that is as tdq wrote it: its types, and its last row, which may be empty. */
  written: { readonly schema: Schema; readonly lastRow: number } | undefined;
  /** Of the shared strings. */
  count = 0;
  private sharedKinds = new Uint8Array(0);
  private readonly sharedTexts = new Map<number, string>();
  private readonly textKinds: TextKinds;
  private readonly nullNumbers: ReadonlySet<number>;

  constructor(
    private readonly workbook: Workbook,
    private readonly sheet: Sheet,
    spelling: Spelling,
    private readonly context: InspectContext,
  ) {
    this.textKinds = new TextKinds(spelling);
    this.nullNumbers = nullNumbersOf(spelling);
  }

  /** The rows that `skipped` counts are among those kept. */
  async run(area: Area, skipped: Skipped): Promise<void> {
    const { sheet } = this;
    const file = this.workbook.archive.reader;
    const classifying = visitSharedStrings(file, sheet.sharedStrings, (text, index) => {
      this.sharedKinds = grown(this.sharedKinds, index + 1);
      this.sharedKinds[index] = text.start === text.end ? EMPTY : this.textKinds.of(text);
    });
    for await (this.count of classifying) await this.pause();
    await this.readRows(area, skipped);
    await this.lookUpTexts();
  }

  isEmpty(index: number): boolean {
    return this.sharedKinds[index] === EMPTY;
  }

  tally({ number, length, cells }: Row): void {
    this.talliedRows++;
    for (let i = 0; i < length; i++) {
      const cell = cells[i];
      this.tallies[cell.column] ??= new Tally();
      this.tallies[cell.column]?.add(this.kindOf(cell), cell.value, number);
    }
  }

  /** For a row of the head or the tail. */
  lineOf({ number, cells, length }: Row): SheetLine {
    const fieldOf = (cell: Cell): Field => ({
      text: (cell.kind === SHARED ? this.sharedTexts.get(cell.value) : textOf(cell)) ?? "",
      isText: cell.kind >= TEXT,
    });
    return {
      top: number,
      bottom: number,
      fields: new Map(cells.slice(0, length).map((cell) => [cell.column, fieldOf(cell)])),
    };
  }

  private kindOf(cell: Cell): number {
    const { kind, value } = cell;
    if (kind === SHARED) return this.sharedKinds[value];
    if (kind === TEXT) return this.textKinds.of(cell);
    if (kind > FRACTION) return kind;
    if (this.nullNumbers.size > 0 && this.nullNumbers.has(value)) return LISTED_NULL;
    return cell.isFormula && value === 0 && this.workbook.awaitsCalculation ? PLACEHOLDER : kind;
  }

  private async readRows(area: Area, { skipAfterHeader = 0, skipFooter = 0 }: Skipped): Promise<void> {
    const { head, tail, merged } = this;
    const reader = new RowReader(this.sheet, area, this, (cells) => {
      if (merged.push(cells) > MAX_MERGED_CELLS) throw new Error(`it has over ${MAX_MERGED_CELLS} merged cells`);
    });
    let [row, headBytes, tailBytes] = [new Row(), 0, 0];
    for await (const _ of reader.windows(this.workbook.archive.reader)) {
      while (reader.next(row)) {
        let spare: Row | undefined;
        if (head.length < HEAD_ROWS + skipAfterHeader && (headBytes < KEPT_BYTES || skipAfterHeader > 0))
          headBytes += head[head.push(row) - 1].size;
        else tailBytes += tail[tail.push(row) - 1].size;
        while (tail.length > skipFooter + 1 && (tail.length > TAIL_ROWS || tailBytes > KEPT_BYTES)) {
          spare = tail.shift() as Row;
          tailBytes -= spare.size;
          this.lastTallied = spare.number;
          this.tally(spare);
        }
        row = spare ?? new Row();
      }
      await this.pause();
    }
    this.written = reader.writtenTypes && { schema: reader.writtenTypes, lastRow: reader.lastRow };
  }

  /** Reading the shared strings again takes less memory than keeping them. */
  private async lookUpTexts(): Promise<void> {
    const cells = [...this.head, ...this.tail].flatMap(({ cells, length }) => cells.slice(0, length));
    const wanted = new Set(cells.flatMap(({ kind, value }) => (kind === SHARED ? value : [])));
    if (wanted.size === 0) return;
    const looking = visitSharedStrings(this.workbook.archive.reader, this.sheet.sharedStrings, (text, index) => {
      if (wanted.delete(index)) this.sharedTexts.set(index, stringOf(text));
    });
    for await (const _ of looking) {
      if (wanted.size === 0) break;
      await this.pause();
    }
  }

  private async pause(): Promise<void> {
    await pauseIfDue();
    this.context.signal?.throwIfAborted();
  }
}
