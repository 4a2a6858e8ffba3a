import type { Region } from "../../kernels/heap.js";
import { kernels, viewAt } from "../../kernels/module.js";
import type { Batch } from "../../vector/column.js";
import type { ParserStop } from "../text/errors.js";
import { lineRange, skimLines } from "../text/lines.js";
import { type BlockSpec, nextRunRows, type RowParser, scanOperator } from "../text/scan.js";
import { SLOT_ROWS } from "../text/slots.js";
import type { TextWindow } from "../text/window.js";
import { type ColumnReader, columnReaderFor, readAll } from "./column-readers.js";
import { KeyTable } from "./key-table.js";
import { type Framing, RowChecker, type RowKeys } from "./rows.js";

const { json, jsonSkim } = kernels;
const rowEnds = viewAt(Int32Array, json.ROW_ENDS, SLOT_ROWS);

export interface JsonReading extends RowKeys {
  /** The positions in `decoded` of the columns that batches hold. The others are read only to find bad rows. */
  readonly output: readonly number[];
}

/** Has the kernel find a run of sound rows, and reads it a key at a time. A row that no run starts with is looked into. */
export class JsonParser implements RowParser {
  readonly cutsAtLines: boolean;
  stop: ParserStop | undefined;
  private readonly rows: RowChecker;
  private readonly readers: readonly ColumnReader[];
  private readonly table: KeyTable;
  private runRows = SLOT_ROWS;

  constructor(
    region: Region,
    private readonly reading: JsonReading,
    private readonly framing: Framing,
  ) {
    const { keys, declared, decoded } = reading;
    const readers = new Map(decoded.map((key) => [key, columnReaderFor(region, keys[key].type, declared[key])]));
    const known = keys.map(({ name }, key) => ({
      name,
      slots: readers.get(key)?.slots,
      members: readers.get(key)?.members,
    }));
    this.table = new KeyTable(region, { keys: known, isOpen: false });
    this.readers = [...readers.values()];
    this.rows = new RowChecker(reading, framing);
    this.cutsAtLines = this.rows.cutsAtLines;
  }

  fill(window: TextWindow): number {
    const { rows } = this;
    if (rows.findRow(window)) {
      const count = this.readRun(window);
      if (count > 0) return count;
      if (rows.checkRow(window) >= 0) throw new Error("a bug in tdq: the JSON kernel refused a sound row");
    }
    this.stop = rows.stop;
    return 0;
  }

  batch({ bytes }: TextWindow, length: number): Batch {
    return { length, columns: this.reading.output.map((column) => this.readers[column].take(length, bytes)) };
  }

  skim(window: TextWindow, position: number, isTrial: boolean): boolean {
    if (this.cutsAtLines) return skimLines(window, position);
    const rows = isTrial ? this.rows.copy() : this.rows;
    while (rows.findRow(window)) {
      const { bytes, at, limit, last } = window;
      if (at >= position) return true;
      const skimmed = rows.isLoneRow ? at : jsonSkim.afterValues(bytes.byteOffset, at, Math.min(position, limit));
      const end = skimmed > at ? skimmed : rows.cursor.value(at, 0);
      if (end < 0 || (end >= limit && !last)) break;
      rows.passRow(window, end);
    }
    return false;
  }

  private readRun(window: TextWindow): number {
    const { bytes, at, limit } = window;
    const { root, decodedCount } = this.table;
    const isLines = this.cutsAtLines;
    const isArray = !isLines && this.framing !== "sequence";
    const most = this.rows.isLoneRow ? 1 : this.runRows;
    const found = json.findRows(bytes.byteOffset, at, limit, most, root, decodedCount, isLines, isArray);
    const count = readAll(this.readers, this.rows.cursor, window.validRows(rowEnds, found));
    if (count > 0) this.rows.passRow(window, rowEnds[count - 1]);
    this.runRows = nextRunRows(this.runRows, count === found);
    return count;
  }
}

export interface JsonScanSpec extends BlockSpec, JsonReading {
  /** For each file. */
  readonly framings: readonly Framing[];
}

export const scanJson = scanOperator<JsonScanSpec>(async (spec, block) => ({
  range: await lineRange(block),
  makeParser: (region) => new JsonParser(region, spec, spec.framings[block.index]),
}));
