import { RunError } from "../../errors.js";
import type { Codec } from "../../io/codecs/index.js";
import { Region } from "../../kernels/heap.js";
import { copyBlock, kernels, viewAt } from "../../kernels/module.js";
import { OutputBuffer } from "../../kernels/output-buffer.js";
import { addressOf, scratch, withScratch } from "../../kernels/scratch.js";
import { BatchBuilder } from "../../vector/builder/index.js";
import { copyLocated, locateRows } from "../../vector/builder/text-copy.js";
import { BATCH_ROWS, type Batch, type Column, fieldsOf, type TextColumn } from "../../vector/column.js";
import { EVERY_ROW } from "../../vector/selections.js";
import { inBatches, sliceColumn } from "../../vector/slice.js";
import type { DataType, Field, Schema } from "../../vector/types.js";
import { bytesOf } from "../binary/bytes.js";
import { storeTypes, TYPES_KEY } from "../stored-types.js";
import { textSize } from "../write/text-size.js";
import { appendNumbers } from "../write/values.js";
import { type FlatFields, writeFlat } from "./flatbuffers.js";
import {
  CONTINUATION,
  FieldTable,
  HeaderType,
  KeyValue,
  Message,
  RecordBatch,
  SchemaTable,
  TimeUnit,
  TypeId,
  VERSION,
} from "./format.js";

export const END_OF_STREAM = bytesOf(Int32Array.of(CONTINUATION, 0));
export const BATCH_ROW_LIMIT = 1 << 16;

/** Each type's id and its table, whose fields go by position. */
const SIMPLE_TYPES: Readonly<Record<string, readonly [number, FlatFields]>> = {
  null: [TypeId.null, {}],
  bool: [TypeId.bool, {}],
  int: [TypeId.int, [64, 1]],
  int64: [TypeId.int, [64, 1]],
  float: [TypeId.float, [2]],
  string: [TypeId.utf8, {}],
  bytes: [TypeId.binary, {}],
  date: [TypeId.date, [0]],
  timestamp: [TypeId.timestamp, [TimeUnit.micro, "UTC"]],
  "timestamp(9)": [TypeId.timestamp, [TimeUnit.nano, "UTC"]],
  time: [TypeId.time, [TimeUnit.micro, 64]],
  list: [TypeId.list, {}],
  record: [TypeId.struct, {}],
  // Arrow's durations have no months or days, and Polars can't open its intervals.
  duration: [TypeId.struct, {}],
};

function fieldTable({ name, type }: Field): FlatFields {
  const [typeId, table] =
    type.kind === "decimal" ? [TypeId.decimal, [type.precision, type.scale, 128]] : SIMPLE_TYPES[type.kind];
  const children =
    type.kind === "list" ? [{ name: "item", type: type.item }] : typeId === TypeId.struct ? fieldsOf(type) : [];
  return {
    [FieldTable.name]: name,
    [FieldTable.nullable]: 1,
    [FieldTable.typeId]: typeId,
    [FieldTable.type]: { table },
    [FieldTable.children]: { tables: children.map(fieldTable) },
  };
}

export function schemaTable(schema: Schema): FlatFields {
  return {
    [SchemaTable.fields]: { tables: schema.map(fieldTable) },
    [SchemaTable.metadata]: { tables: [{ [KeyValue.key]: TYPES_KEY, [KeyValue.value]: storeTypes(schema) }] },
  };
}

function messageBytes(headerType: number, header: FlatFields, bodyLength: number): Uint8Array {
  const metadata = writeFlat({
    [Message.version]: VERSION,
    [Message.headerType]: headerType,
    [Message.header]: { table: header },
    [Message.bodyLength]: bodyLength,
  });
  return Buffer.concat([bytesOf(Int32Array.of(CONTINUATION, metadata.length)), metadata]);
}

export function schemaMessage(schema: Schema): Uint8Array {
  return messageBytes(HeaderType.schema, schemaTable(schema), 0);
}

/** Encodes record batches, one at a time. */
export class RecordEncoder {
  private readonly body: OutputBuffer;
  private arrays: number[] = [];
  private buffers: number[] = [];

  constructor(
    private readonly schema: Schema,
    region: Region,
    private readonly compression?: { readonly id: number; readonly codec: Codec },
  ) {
    this.body = new OutputBuffer(region);
  }

  /** The rows must come from a builder in a region, which lays list items end to end. The body is good until the next call. */
  encode({ length, columns }: Batch): readonly [metadata: Uint8Array, body: Uint8Array] {
    [this.arrays, this.buffers, this.body.length] = [[], [], 0];
    for (const [i, { type }] of this.schema.entries()) this.array(type, columns[i]);
    const header = {
      [RecordBatch.rows]: length,
      [RecordBatch.nodes]: { longs: this.arrays, size: 2 },
      [RecordBatch.buffers]: { longs: this.buffers, size: 2 },
      [RecordBatch.compression]: this.compression && { table: [this.compression.id] },
    };
    return [messageBytes(HeaderType.records, header, this.body.length), this.body.contents()];
  }

  private array(type: DataType, column: Column): void {
    const { body } = this;
    const { length } = column;
    this.arrays.push(length, type.kind === "null" ? length : this.validity(column));
    if (type.kind === "null") return;
    if (column.layout === "number") this.buffer(() => appendNumbers(type, column, widthOf(type), body));
    else if (column.layout === "text") withScratch(() => this.text(column));
    else if (type.kind === "list" && column.layout === "list") {
      this.buffer(() => {
        body.appendZeros(4);
        body.append(column.ends, length);
      });
      this.array(type.item, column.items);
    } else if (column.layout === "record") {
      for (const [i, field] of fieldsOf(type).entries()) this.array(field.type, column.fields[i]);
    }
  }

  /** Gives the number of nulls. */
  private validity({ length, valid }: Column): number {
    return withScratch(() => {
      const bits = viewAt(Uint8Array, scratch(length / 8), Math.ceil(length / 8));
      const nulls = valid ? kernels.writeValues.packValidity(addressOf(valid, length), length, bits.byteOffset) : 0;
      this.buffer(() => nulls > 0 && this.body.append(bits));
      return nulls;
    });
  }

  private text(column: TextColumn): void {
    const { length } = column;
    const size = textSize(column);
    if (size >= 2 ** 31) {
      throw new RunError("text-too-large", "one column of an Arrow batch holds more than 2 GiB of text");
    }
    const offsets = viewAt(Int32Array, scratch(4 * length + 4), length + 1);
    const bytes = viewAt(Uint8Array, scratch(size), size);
    offsets[0] = 0;
    for (let start = 0; start < length; start += BATCH_ROWS) {
      const count = Math.min(BATCH_ROWS, length - start);
      locateRows(sliceColumn(column, start, start + count) as TextColumn, EVERY_ROW, count);
      copyLocated(column.bytes, count, bytes, offsets, start);
    }
    this.buffer(() => this.body.append(offsets));
    this.buffer(() => this.body.append(bytes));
  }

  private buffer(fill: () => void): void {
    const { body, compression } = this;
    const start = body.length;
    fill();
    if (compression && body.length > start) {
      const size = body.length - start;
      const compressed = compression.codec.compress(body.contents().subarray(start));
      body.length = start;
      body.append(BigInt64Array.of(BigInt(size)));
      body.append(compressed);
    }
    this.buffers.push(start, body.length - start);
    body.appendZeros(-body.length & 7);
  }
}

/** The bytes that a number takes. */
function widthOf({ kind }: DataType): number {
  return kind === "date" ? 4 : kind === "decimal" ? 16 : 8;
}

const MAX_BATCH_BYTES = 64 << 20;

/** The bytes of an IPC stream. */
export function encodeArrow(schema: Schema, batches: Iterable<Batch>): Uint8Array {
  const region = new Region();
  try {
    return encodeStream(schema, batches, region);
  } finally {
    region.release();
  }
}

function encodeStream(schema: Schema, batches: Iterable<Batch>, region: Region): Uint8Array {
  const builder = new BatchBuilder(
    schema.map(({ type }) => type),
    region,
  );
  const encoder = new RecordEncoder(schema, region);
  const pieces = [schemaMessage(schema)];
  const flush = (): void => {
    const [metadata, body] = encoder.encode(builder.view());
    const copy = new Uint8Array(body.length);
    copyBlock(body, copy, 0);
    pieces.push(metadata, copy);
    builder.clear();
  };
  for (const rows of batches) {
    for (const batch of inBatches(rows)) {
      builder.append(batch);
      if (builder.length >= BATCH_ROW_LIMIT || builder.byteLength >= MAX_BATCH_BYTES) flush();
    }
  }
  if (builder.length > 0) flush();
  // A small Buffer lies in a shared pool, which isn't to be handed out.
  const bytes = Buffer.concat([...pieces, END_OF_STREAM]);
  return bytes.length === bytes.buffer.byteLength ? new Uint8Array(bytes.buffer) : new Uint8Array(bytes);
}
