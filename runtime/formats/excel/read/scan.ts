// Streams the table of one sheet. The client has surveyed the sheet, so its rows, types and merged cells are known.
import { RunError } from "../../../errors.js";
import type { Operator, TaskContext } from "../../../exec/operator.js";
import { openFile } from "../../../io/index.js";
import type { FileReader, StoredFile } from "../../../io/storage.js";
import { rowsForWidth } from "../../../vector/batch-bytes.js";
import { BatchBuilder } from "../../../vector/builder/index.js";
import type { Batch } from "../../../vector/column.js";
import type { Value } from "../../../vector/value.js";
import { located } from "../../binary/columns.js";
import type { CsvColumn } from "../../csv/cells.js";
import type { Spelling } from "../../csv/inference.js";
import { REJECT_SCHEMA } from "../../rejects.js";
import { MAX_ROW_BYTES } from "../../text/window.js";
import { type Area, cellName, SHEET_COLUMNS, sheetPlace } from "../grid.js";
import { type Cell, copyOf } from "./cell.js";
import { Row, RowReader, type Sheet } from "./rows.js";
import { SharedStrings } from "./shared-strings.js";
import { ValueReader } from "./values.js";
import { rowTooLong } from "./xml.js";

export interface ExcelScanSpec {
  /** The columns to read. The first `given` are the scan's, and the others are only checked. */
  readonly columns: readonly CsvColumn[];
  readonly given: number;
  /** `list` gives the bad rows in place of the others, as `REJECT_SCHEMA`. */
  readonly badRows: "fail" | "skip" | "list";
  readonly spelling: Spelling;
}

/** The rows below its first that a merged cell covers take its value, in its first column. */
export type MergedRows = readonly [column: number, top: number, bottom: number];

export interface SheetPartition {
  readonly file: StoredFile;
  readonly sheet: Sheet;
  /** The table without its header. */
  readonly body: Area;
  readonly keepsEmptyRows: boolean;
  /** For each of the spec's columns, its column in the sheet, or -1. */
  readonly positions: readonly number[];
  /** In the order of their tops. */
  readonly merged: readonly MergedRows[];
}

const NO_ROW = new Row();

/** Makes batches of a sheet's rows. */
class TableBuilder {
  /** The number of the next row of the table. */
  next: number;
  readonly rows: BatchBuilder;
  private textBytes = 0;
  private readonly mostRows: number;
  /** For each column of the sheet, its position among the spec's, or -1. */
  private readonly slots = new Int32Array(SHEET_COLUMNS).fill(-1);
  private readonly cells: (Cell | undefined)[];
  private readonly values: Value[];
  private readonly merging = new Map<number, { readonly cell: Cell; readonly bottom: number }>();
  private nextMerged = 0;

  constructor(
    private readonly spec: ExcelScanSpec,
    private readonly partition: SheetPartition,
    private readonly reader: ValueReader,
    private readonly task: TaskContext,
  ) {
    const schema = spec.badRows === "list" ? REJECT_SCHEMA : spec.columns.slice(0, spec.given);
    this.rows = new BatchBuilder(schema.map(({ type }) => type));
    this.mostRows = rowsForWidth(schema.length);
    this.next = partition.body.top;
    this.cells = spec.columns.map(() => undefined);
    this.values = spec.columns.map(() => null);
    for (const [slot, column] of partition.positions.entries()) if (column >= 0) this.slots[column] = slot;
  }

  /** Adds the empty rows above a row, and then the row. False if the batch is full first. */
  addUpTo(row: Row): boolean {
    while (this.next <= row.number) {
      if (this.rows.length >= this.mostRows || this.textBytes >= this.task.batchBytes) return false;
      const own = this.next === row.number ? row : NO_ROW;
      if (own.length > 0 || this.partition.keepsEmptyRows) this.add(own);
      this.next++;
    }
    return true;
  }

  *flush(): Generator<Batch> {
    if (this.rows.length > 0) yield this.rows.view();
    this.rows.clear();
    this.textBytes = 0;
  }

  private add(row: Row): void {
    const { cells, values, slots, spec } = this;
    for (let slot = 0; slot < cells.length; slot++) cells[slot] = undefined;
    for (let i = 0; i < row.length; i++) {
      const cell = row.cells[i];
      if (slots[cell.column] >= 0) cells[slots[cell.column]] = cell;
    }
    if (this.partition.merged.length > 0) this.fillMerged();
    let textBytes = 0;
    for (let slot = 0; slot < cells.length; slot++) {
      const cell = cells[slot];
      const value = cell ? this.reader.read(spec.columns[slot], cell) : null;
      if (value === undefined) {
        this.reject(slot, cell as Cell);
        return;
      }
      values[slot] = value;
      if (typeof value === "string" || value instanceof Uint8Array) textBytes += value.length;
      // A few bytes of XML can point at much shared text.
      if (textBytes > MAX_ROW_BYTES) throw rowTooLong(`${this.place()}: row ${this.next}`);
    }
    if (spec.badRows === "list") return;
    this.rows.appendValues(values);
    this.textBytes += textBytes;
  }

  private fillMerged(): void {
    const { cells, merging, next } = this;
    const { merged } = this.partition;
    for (; this.nextMerged < merged.length && merged[this.nextMerged][1] <= next; this.nextMerged++) {
      const [column, top, bottom] = merged[this.nextMerged];
      const cell = top === next && this.slots[column] >= 0 ? cells[this.slots[column]] : undefined;
      if (cell) merging.set(this.slots[column], { cell: copyOf(cell), bottom });
    }
    for (const [slot, { cell, bottom }] of merging) {
      if (bottom < next) merging.delete(slot);
      else cells[slot] ??= cell;
    }
  }

  private reject(slot: number, cell: Cell): void {
    const { spec, reader, cells, next } = this;
    const { code, message, hint, fatal, column = null, value = null } = reader.conflict(spec.columns[slot], cell);
    if (spec.badRows === "fail" || fatal) {
      const remedy = fatal ? hint : `${hint}; or set such rows aside with \`rejects: "bad.jsonl"\``;
      throw new RunError(code, `${this.place()}:${cellName(next, cell.column)}: ${message}`, { hint: remedy });
    }
    if (spec.badRows === "skip") return;
    const texts = spec.columns.map(({ name }, i) => [name, cells[i] ? reader.textOf(cells[i]) : null]);
    const row = JSON.stringify(Object.fromEntries(texts));
    // The lines of rejects count from 0.
    this.rows.appendValues([this.partition.file.name, next - 1, column, value, message, row]);
    this.textBytes += row.length;
  }

  private place(): string {
    return sheetPlace(this.partition.file.name, this.partition.sheet.name);
  }
}

async function* scanSheet(
  spec: ExcelScanSpec,
  partition: SheetPartition,
  file: FileReader,
  strings: SharedStrings,
  task: TaskContext,
): AsyncGenerator<Batch> {
  const { sheet, body } = partition;
  await strings.load(file, sheet.sharedStrings);
  const reader = new RowReader(sheet, body, strings);
  const table = new TableBuilder(spec, partition, new ValueReader(spec.spelling, strings, sheet.epoch), task);
  const row = new Row();
  for await (const _ of reader.windows(file)) {
    while (reader.next(row)) while (!table.addUpTo(row)) yield* table.flush();
    if (reader.lastRow >= body.bottom) break;
    await task.checkpoint();
  }
  Object.assign(row, { number: body.bottom, length: 0 });
  while (!table.addUpTo(row)) yield* table.flush();
  yield* table.flush();
}

/** The input, if there is one, is the stage that writes the rejects. */
export const scanExcel: Operator<ExcelScanSpec, Batch, Batch, SheetPartition> = async function* (
  spec,
  waits,
  task,
  partition,
) {
  for (const written of waits) for await (const _ of written);
  const file = await openFile(partition.file);
  const strings = new SharedStrings(task);
  try {
    yield* scanSheet(spec, partition, file, strings, task);
  } catch (error) {
    throw located(error, "workbook", sheetPlace(partition.file.name, partition.sheet.name));
  } finally {
    strings.release();
    await file.close();
  }
};
