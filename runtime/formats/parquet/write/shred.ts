// Shredding: nested types and their values as flat leaves, with definition and repetition levels.

import type { Region } from "../../../kernels/heap.js";
import { kernels } from "../../../kernels/module.js";
import { addressOf, withScratch } from "../../../kernels/scratch.js";
import { type Column, fieldsOf, type ListColumn, layoutOf, numberColumn } from "../../../vector/column.js";
import type { ColumnGatherer } from "../../../vector/gather.js";
import { type DataType, NULL, type Schema } from "../../../vector/types.js";
import { PLACEHOLDER_FIELDS } from "../../stored-types.js";
import { Converted, DecimalType, Logical, Physical, Repetition, SchemaElement, TimeType, TimeUnit } from "../format.js";
import { type Fields, fieldsFrom } from "../thrift.js";

/** A column of the file. Every level above it is optional, and lists have the standard three levels. */
export interface Leaf {
  readonly path: readonly string[];
  readonly type: DataType;
  readonly physical: number;
  /** In bytes, for numbers. */
  readonly width: number;
  /** The highest definition and repetition levels. */
  readonly defined: number;
  readonly depth: number;
}

interface Storage {
  readonly physical: number;
  readonly width: number;
  readonly converted?: number;
  readonly logical?: Fields;
}

/** A timestamp is an instant, but a time of day is in no zone. */
function timeType(name: "timestamp" | "time", unit: keyof typeof TimeUnit): Fields {
  const details = { isUtc: name === "timestamp", unit: fieldsFrom(TimeUnit, { [unit]: {} }) };
  return fieldsFrom(Logical, { [name]: fieldsFrom(TimeType, details) });
}

function storageOf(type: DataType): Storage {
  const int32 = { physical: Physical.int32, width: 4 };
  const int64 = { physical: Physical.int64, width: 8 };
  const bytes = { physical: Physical.bytes, width: 0 };
  switch (type.kind) {
    case "bool":
      return { physical: Physical.boolean, width: 0 };
    case "float":
      return { physical: Physical.double, width: 8 };
    case "bytes":
      return bytes;
    case "string":
      return { ...bytes, converted: Converted.utf8, logical: fieldsFrom(Logical, { string: {} }) };
    case "null":
      return { ...int32, logical: fieldsFrom(Logical, { null: {} }) };
    case "date":
      return { ...int32, converted: Converted.date, logical: fieldsFrom(Logical, { date: {} }) };
    case "timestamp":
      return { ...int64, converted: Converted.timestampMicros, logical: timeType("timestamp", "micros") };
    case "timestamp(9)":
      return { ...int64, logical: timeType("timestamp", "nanos") };
    case "time":
      return { ...int64, logical: timeType("time", "micros") };
    case "decimal": {
      const storage =
        type.precision <= 9 ? int32 : type.precision <= 18 ? int64 : { physical: Physical.fixed, width: 16 };
      const decimal = fieldsFrom(DecimalType, type);
      return { ...storage, converted: Converted.decimal, logical: fieldsFrom(Logical, { decimal }) };
    }
    default:
      return int64;
  }
}

/** The schema's elements and its leaves, both depth first. */
export function layOut(schema: Schema): { readonly elements: readonly Fields[]; readonly leaves: readonly Leaf[] } {
  const elements = [fieldsFrom(SchemaElement, { name: "schema", children: schema.length })];
  const leaves: Leaf[] = [];
  const add = (path: readonly string[], type: DataType, defined: number, depth: number): void => {
    const named = { name: path.at(-1), repetition: Repetition.optional };
    if (type.kind === "list") {
      const logical = fieldsFrom(Logical, { list: {} });
      elements.push(fieldsFrom(SchemaElement, { ...named, children: 1, converted: Converted.list, logical }));
      elements.push(fieldsFrom(SchemaElement, { name: "list", repetition: Repetition.repeated, children: 1 }));
      add([...path, "list", "element"], type.item, defined + 2, depth + 1);
    } else if (layoutOf(type) === "record") {
      const fields = fieldsOf(type).length > 0 ? fieldsOf(type) : PLACEHOLDER_FIELDS;
      elements.push(fieldsFrom(SchemaElement, { ...named, children: fields.length }));
      for (const field of fields) add([...path, field.name], field.type, defined + 1, depth);
    } else {
      const storage = storageOf(type);
      const width = storage.physical === Physical.fixed ? storage.width : undefined;
      elements.push(
        fieldsFrom(SchemaElement, { ...named, ...storage, width, ...(type.kind === "decimal" ? type : {}) }),
      );
      leaves.push({ path, type, physical: storage.physical, width: storage.width, defined, depth });
    }
  };
  for (const { name, type } of schema) add([name], type, 1, 0);
  return { elements, leaves };
}

/** One leaf of some rows: a slot for each value, null and empty list. */
export interface Shredded {
  readonly slots: number;
  /** Null when every slot holds a value. */
  readonly definitions: Int32Array | null;
  /** Null outside lists. */
  readonly repetitions: Int32Array | null;
  /** Without nulls. */
  readonly values: Column;
}

interface Slots {
  /** The row of the column at hand that each slot has reached, or -1 if it ended above. */
  readonly rows: Int32Array;
  readonly definitions: Int32Array;
  readonly repetitions: Int32Array | null;
}

/** A column's leaves, depth first. Each is good until the next is asked for. */
export function* shred(type: DataType, column: Column, gatherer: ColumnGatherer, region: Region): Generator<Shredded> {
  const { length, layout } = column;
  if ((layout === "text" || layout === "number") && type.kind !== "null") {
    yield* shredFlat(column, gatherer, region);
    return;
  }
  const rows = new Int32Array(length);
  for (let row = 0; row < length; row++) rows[row] = row;
  yield* descend(type, column, { rows, definitions: new Int32Array(length), repetitions: null }, 0, gatherer);
}

function* shredFlat(column: Column, gatherer: ColumnGatherer, region: Region): Generator<Shredded> {
  const { length: slots, valid } = column;
  if (valid === null) {
    yield { slots, definitions: null, repetitions: null, values: column };
    return;
  }
  const [definitions, rows] = [region.array(Int32Array, slots), region.array(Int32Array, slots)];
  const count = withScratch(() =>
    kernels.writeValues.presentRows(addressOf(valid, slots), slots, definitions.byteOffset, rows.byteOffset),
  );
  yield { slots, definitions, repetitions: null, values: gatherer.gather({ ...column, valid: null }, rows, count) };
  region.free(definitions);
  region.free(rows);
}

/** It changes the rows and definitions of `slots`. */
function* descend(
  type: DataType,
  column: Column,
  slots: Slots,
  depth: number,
  gatherer: ColumnGatherer,
): Generator<Shredded> {
  endAtNulls(slots, type.kind === "null" ? new Uint8Array(column.length) : column.valid);
  if (type.kind === "list" && column.layout === "list") {
    yield* descend(type.item, column.items, intoItems(slots, column, depth + 1), depth + 1, gatherer);
  } else if (column.layout === "record") {
    if (fieldsOf(type).length === 0) {
      yield* descend(NULL, numberColumn(column.length, null, new Float64Array(column.length)), slots, depth, gatherer);
    }
    for (const [i, field] of fieldsOf(type).entries()) {
      const own = { ...slots, rows: slots.rows.slice(), definitions: slots.definitions.slice() };
      yield* descend(field.type, column.fields[i], own, depth, gatherer);
    }
  } else {
    const { rows, definitions, repetitions } = slots;
    const values = gatherer.gather({ ...column, valid: null }, rows, keepReached(rows));
    yield { slots: rows.length, definitions, repetitions, values };
  }
}

function keepReached(rows: Int32Array): number {
  let count = 0;
  for (let slot = 0; slot < rows.length; slot++) if (rows[slot] >= 0) rows[count++] = rows[slot];
  return count;
}

function endAtNulls({ rows, definitions }: Slots, valid: Uint8Array | null): void {
  for (let slot = 0; slot < rows.length; slot++) {
    if (rows[slot] < 0) continue;
    if (valid !== null && valid[rows[slot]] === 0) rows[slot] = -1;
    else definitions[slot]++;
  }
}

function intoItems(lists: Slots, { starts, ends }: ListColumn, depth: number): Slots {
  const lengthAt = (row: number): number => (row < 0 ? 0 : ends[row] - starts[row]);
  const count = lists.rows.reduce((sum, row) => sum + Math.max(1, lengthAt(row)), 0);
  const [rows, definitions, repetitions] = [0, 0, depth].map((level) => new Int32Array(count).fill(level));
  for (let list = 0, slot = 0; list < lists.rows.length; list++) {
    const row = lists.rows[list];
    const length = lengthAt(row);
    repetitions[slot] = lists.repetitions?.[list] ?? 0;
    for (let item = 0; item < Math.max(1, length); item++, slot++) {
      rows[slot] = length === 0 ? -1 : starts[row] + item;
      definitions[slot] = lists.definitions[list] + Number(length > 0);
    }
  }
  return { rows, definitions, repetitions };
}
