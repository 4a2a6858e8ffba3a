// Makes columns of the values that the JSON kernel has found, a key at a time.
import type { Region } from "../../kernels/heap.js";
import { kernels } from "../../kernels/module.js";
import { type Column, listColumn, recordColumn } from "../../vector/column.js";
import { type DataType, isTemporal, mapValueType, type Schema } from "../../vector/types.js";
import type { Value } from "../../vector/value.js";
import { OPEN_BRACE, OPEN_BRACKET, POINT, QUOTE } from "../text/ascii.js";
import { ScalarSlots, SLOT_ROWS, Slots } from "../text/slots.js";
import type { JsonCursor } from "./cursor.js";
import { KeyTable, type ObjectKeys } from "./key-table.js";
import { isObjectMap, readerFor, type ValueReader } from "./values.js";

const { json } = kernels;

export interface ColumnReader {
  /** They hold the starts and ends of its values before `read`. */
  readonly slots: Slots;
  readonly members?: ObjectKeys;
  /** Reads the first `count` values from the cursor's text, and gives how many precede a bad one or a type conflict. */
  read(cursor: JsonCursor, count: number): number;
  /** It undoes escapes in place, so the rows can't be read again. */
  take(length: number, text: Buffer): Column;
  reserve(rows: number): void;
}

export function columnReaderFor(region: Region, type: DataType, isDeclared: boolean): ColumnReader {
  if (type.kind === "string") return new TextReader(region);
  const value = mapValueType(type);
  // A declared map takes objects and arrays alike, which only the reader of single values does.
  if (value && isDeclared) return new ScalarReader(region, type, true);
  if (value && isObjectMap(type))
    return new ListReader(region, columnReaderFor(region, value, false), new TextReader(region));
  if (type.kind === "list") return new ListReader(region, columnReaderFor(region, type.item, isDeclared));
  if (type.kind === "record") return new RecordReader(region, type.fields, isDeclared);
  return new ScalarReader(region, type, isDeclared);
}

/** Reads the same rows of several columns. */
export function readAll(readers: readonly ColumnReader[], cursor: JsonCursor, count: number): number {
  return readers.reduce((fitting, reader) => reader.read(cursor, fitting), count);
}

function findCells({ starts, ends, states }: Slots, { bytes }: JsonCursor, count: number, opener: number): number {
  return json.findCells(bytes.byteOffset, starts.byteOffset, ends.byteOffset, states.byteOffset, count, opener);
}

/** Strings, and any other value as its JSON. */
class TextReader implements ColumnReader {
  readonly slots: Slots;

  constructor(region: Region) {
    this.slots = new Slots(region);
  }

  read(cursor: JsonCursor, count: number): number {
    return findCells(this.slots, cursor, count, QUOTE);
  }

  take(length: number, text: Buffer): Column {
    const { starts, ends, states } = this.slots;
    json.undoEscapes(text.byteOffset, starts.byteOffset, ends.byteOffset, states.byteOffset, length);
    return this.slots.textColumn(length, text);
  }

  reserve(rows: number): void {
    this.slots.reserve(rows);
  }
}

class ScalarReader implements ColumnReader {
  readonly slots: ScalarSlots;
  /** Times are strings. A number or a boolean keeps any quotes, which make it odd. */
  private readonly opener: number;
  private readonly readValue: ValueReader;

  constructor(region: Region, type: DataType, isDeclared: boolean) {
    this.slots = ScalarSlots.of(region, type, { mark: POINT, dates: "iso", inUtc: true, isDeclared });
    this.opener = isTemporal(type) ? QUOTE : 0;
    this.readValue = readerFor(type, { path: "", depth: 0, isDeclared });
  }

  read(cursor: JsonCursor, count: number): number {
    const found = findCells(this.slots, cursor, count, this.opener);
    return this.slots.read(cursor.bytes, 0, found, (row) => this.readOdd(cursor, this.slots.starts[row]));
  }

  take(length: number): Column {
    return this.slots.column(length);
  }

  reserve(rows: number): void {
    this.slots.reserve(rows);
  }

  private readOdd(cursor: JsonCursor, start: number): Value | undefined {
    cursor.isUnlikeSample = false;
    const end = this.readValue(cursor, cursor.bytes[start - 1] === QUOTE ? start - 1 : start);
    return end < 0 || cursor.isUnlikeSample ? undefined : cursor.result;
  }
}

/** The kernel finds a record's fields as it walks the object that holds the record. */
class RecordReader implements ColumnReader {
  readonly slots: Slots;
  readonly members: ObjectKeys;
  private readonly readers: readonly ColumnReader[];

  constructor(region: Region, fields: Schema, isDeclared: boolean) {
    this.slots = new Slots(region);
    this.readers = fields.map(({ type }) => columnReaderFor(region, type, isDeclared));
    const keys = this.readers.map(({ slots, members }, i) => ({ name: fields[i].name, slots, members }));
    this.members = { keys, isOpen: isDeclared };
  }

  read(cursor: JsonCursor, count: number): number {
    return readAll(this.readers, cursor, findCells(this.slots, cursor, count, OPEN_BRACE));
  }

  take(length: number, text: Buffer): Column {
    const fields = this.readers.map((reader) => reader.take(length, text));
    return recordColumn(length, this.slots.validity(length), fields);
  }

  reserve(rows: number): void {
    this.slots.reserve(rows);
    for (const reader of this.readers) reader.reserve(rows);
  }
}

/**
 * The kernel walks a list again to find its items, and once more if they are records. With `keys` it reads objects as maps,
 * and the items are their values.
 */
class ListReader implements ColumnReader {
  readonly slots: Slots;
  /** Row `i` ends where row `i + 1` starts. */
  private offsets: Int32Array;
  private readonly itemKeys: KeyTable | undefined;
  private room = SLOT_ROWS;

  constructor(
    private readonly region: Region,
    private readonly items: ColumnReader,
    private readonly keys?: TextReader,
  ) {
    this.slots = new Slots(region);
    this.offsets = region.array(Int32Array, SLOT_ROWS + 1);
    this.itemKeys = items.members && new KeyTable(region, items.members);
  }

  read(cursor: JsonCursor, count: number): number {
    const { items, keys, itemKeys, offsets } = this;
    const text = cursor.bytes.byteOffset;
    let rows = findCells(this.slots, cursor, count, keys ? OPEN_BRACE : OPEN_BRACKET);
    let found = this.findItems(text, rows);
    if (itemKeys)
      found = json.findFields(text, items.slots.starts.byteOffset, found, itemKeys.root, itemKeys.decodedCount);
    const fitting = readAll(keys ? [keys, items] : [items], cursor, found);
    while (offsets[rows] > fitting) rows--;
    return rows;
  }

  take(length: number, text: Buffer): Column {
    const { offsets } = this;
    const count = offsets[length];
    const values = this.items.take(count, text);
    const items = this.keys ? recordColumn(count, null, [this.keys.take(count, text), values]) : values;
    const [starts, ends] = [offsets.subarray(0, length), offsets.subarray(1, length + 1)];
    return listColumn(length, this.slots.validity(length), starts, ends, items);
  }

  reserve(rows: number): void {
    this.slots.reserve(rows);
    this.offsets = this.region.grown(this.offsets, rows + 1);
  }

  private findItems(text: number, rows: number): number {
    const { starts, states } = this.slots;
    const { items, keys, offsets, room } = this;
    const [itemStarts, itemEnds] = [items.slots.starts.byteOffset, items.slots.ends.byteOffset];
    const found = json.findItems(
      text,
      starts.byteOffset,
      states.byteOffset,
      rows,
      offsets.byteOffset,
      itemStarts,
      itemEnds,
      keys?.slots.starts.byteOffset ?? 0,
      keys?.slots.ends.byteOffset ?? 0,
      room,
    );
    if (found <= room) return found;
    this.room = Math.max(found, 2 * room);
    items.reserve(this.room);
    keys?.reserve(this.room);
    this.itemKeys?.direct();
    return this.findItems(text, rows);
  }
}
