import { type Codec, checkBlockSize } from "../../io/codecs/index.js";
import { Region } from "../../kernels/heap.js";
import { viewOf } from "../../vector/arrays.js";
import type { ColumnBuilder } from "../../vector/builder/base.js";
import { builderFor, columnFromValues } from "../../vector/builder/index.js";
import { BATCH_ROWS, type Column, textColumn } from "../../vector/column.js";
import { sameType } from "../../vector/types.js";
import type { Bytes, DiskBytes, StoredBlock } from "../binary/large-blocks.js";
import { type ArrayData, ArrayDecoder, type Dictionary } from "./arrays.js";
import type { FlatTable } from "./flatbuffers.js";
import { CODECS, DictionaryBatch, HeaderType, RecordBatch } from "./format.js";
import type { IpcMessage, Reading } from "./messages.js";
import { type ColumnNode, childrenOf, type Extent, type Node } from "./nodes.js";

/** Besides the validity bitmap. */
const BUFFER_COUNTS: Partial<Record<Node["kind"], number>> = { record: 0, fixedList: 0, binary: 2, listView: 2 };
const NO_EXTENT: Extent = { arrays: 0, buffers: 0, views: 0 };
/** In place of a compressed buffer's size, when it was left as it is. */
const NOT_COMPRESSED = -1;
const SIZE_BYTES = 8;

export type Allocate = (length: number) => Uint8Array;

export const newBytes: Allocate = (length) => new Uint8Array(length);

/** Where a column's buffers go. */
export interface BufferMemory {
  /** For each that is decompressed. */
  readonly allocate: Allocate;
  /** Whether this many more bytes may be held. */
  admit(bytes: number): boolean;
  /** For a buffer that may not. */
  leaveOnDisk(block: StoredBlock): DiskBytes;
}

/** The record batch in a message: its own, or that of a dictionary. */
function batchOf({ headerType, header }: IpcMessage): FlatTable {
  const batch = headerType === HeaderType.dictionary ? header.table(DictionaryBatch.data) : header;
  if (!batch) throw new Error("a dictionary is incomplete");
  return batch;
}

export function codecOf(message: IpcMessage): (typeof CODECS)[number] | undefined {
  const number = batchOf(message).table(RecordBatch.compression)?.int(0, 1);
  if (number !== undefined && !CODECS[number]) throw new Error(`the compression ${number} isn't supported`);
  return number === undefined ? undefined : CODECS[number];
}

/** Reads arrays from the body of one message, and only the buffers that they need. */
export class Body {
  private readonly arrays: number[];
  private readonly buffers: number[];
  private readonly variadicCounts: number[];
  private next = { ...NO_EXTENT };
  private memory: BufferMemory | undefined;
  readonly rows: number;

  constructor(
    readonly message: IpcMessage,
    private readonly codec: Codec | undefined,
    private readonly dictionaries: Dictionaries,
  ) {
    const batch = batchOf(message);
    this.rows = batch.int(RecordBatch.rows, 8);
    this.arrays = batch.longs(RecordBatch.nodes, 2);
    this.buffers = batch.longs(RecordBatch.buffers, 2);
    this.variadicCounts = batch.longs(RecordBatch.variadicCounts, 1);
  }

  *column(node: Node, first: Extent, memory?: BufferMemory): Reading<ArrayData> {
    this.memory = memory;
    const variadic = this.variadicCounts.slice(0, first.views).reduce((sum, count) => sum + count, 0);
    this.next = { ...first, buffers: first.buffers + variadic };
    const data = yield* this.array(node);
    if (data.length !== this.rows) throw new Error("a column has other rows than its batch");
    return data;
  }

  private *array(node: Node): Reading<ArrayData> {
    const { next } = this;
    if (node.kind === "dictionary")
      return { ...(yield* this.array(node.codes)), dictionary: this.dictionaries.get(node.id) };
    const [length, nulls] = this.arrays.slice(2 * next.arrays, 2 * ++next.arrays);
    const buffers: Bytes[] = [];
    let validity: Bytes | null = null;
    if (node.kind !== "null" && node.kind !== "runEnd") {
      if (nulls === 0) next.buffers++;
      else validity = yield* this.buffer();
      const count = (BUFFER_COUNTS[node.kind] ?? 1) + (node.kind === "view" ? this.variadicCounts[next.views++] : 0);
      while (buffers.length < count) buffers.push(yield* this.buffer());
    }
    const children: ArrayData[] = [];
    for (const child of childrenOf(node)) children.push(yield* this.array(child));
    return { length, validity, firstBit: 0, buffers, children };
  }

  private *buffer(): Reading<Bytes> {
    const { offset, metadataLength, bodyLength } = this.message;
    const index = 2 * this.next.buffers++;
    const [start, length] = this.buffers.slice(index, index + 2);
    if (!(start >= 0 && length >= 0 && start + length <= bodyLength))
      throw new Error("a buffer lies outside its batch");
    const { codec, memory } = this;
    const position = offset + metadataLength + start;
    const isHeld = !memory || length === 0 || memory.admit(length);
    if (!codec || length === 0)
      return isHeld ? yield [position, length] : memory.leaveOnDisk({ position, storedBytes: length, bytes: length });
    const bytes = yield [position, isHeld ? length : Math.min(length, SIZE_BYTES)];
    const size = Number(viewOf(bytes).getBigInt64(0, true));
    const stored = { position: position + SIZE_BYTES, storedBytes: length - SIZE_BYTES };
    if (size === NOT_COMPRESSED)
      return isHeld ? bytes.subarray(SIZE_BYTES) : memory.leaveOnDisk({ ...stored, bytes: stored.storedBytes });
    checkBlockSize(size);
    if (memory && !(isHeld && memory.admit(size))) return memory.leaveOnDisk({ ...stored, bytes: size, codec });
    const output = (memory?.allocate ?? newBytes)(size);
    if (size > 0) codec.decompress(bytes.subarray(SIZE_BYTES), output);
    return output;
  }
}

/** A dictionary's entries, in memory of their own that never changes. */
export function dictionaryFrom(node: Node, earlier: Column | undefined, arrays: readonly ArrayData[]): Dictionary {
  const builder = builderFor(node.type);
  if (earlier) builder.append(earlier);
  for (const data of arrays) appendArray(builder, node, data);
  const column = builder.view();
  if (column.layout !== "text") return { decoded: column, stored: [] };
  const { length, valid, bytes, starts, ends, codes } = column;
  return { decoded: textColumn(length, valid, bytes, starts, ends, codes, true), stored: [] };
}

export function appendArray(builder: ColumnBuilder, node: Node, data: ArrayData): void {
  const region = new Region();
  try {
    const decoder = new ArrayDecoder(node, region);
    for (let start = 0; start < data.length; start += BATCH_ROWS) {
      builder.append(decoder.decode(data, start, Math.min(BATCH_ROWS, data.length - start)));
    }
  } finally {
    region.release();
  }
}

export interface DictionaryChange extends Pick<ColumnNode, "root" | "first"> {
  readonly id: number;
  /** Its entries follow the earlier ones, instead of replacing them. */
  readonly isDelta: boolean;
}

/** The dictionaries that some columns use, as the messages so far have set them. */
export class Dictionaries {
  private readonly nodes = new Map<number, Node>();
  private readonly entries = new Map<number, Dictionary>();

  constructor(columns: readonly Node[]) {
    const pending = [...columns];
    for (const node of pending) {
      pending.push(...(node.kind === "dictionary" ? [node.entries] : childrenOf(node)));
      if (node.kind !== "dictionary") continue;
      const known = this.nodes.get(node.id);
      if (known && !sameType(known.type, node.type)) throw new Error("one dictionary has two types");
      this.nodes.set(node.id, node.entries);
    }
  }

  get(id: number): Dictionary | undefined {
    return this.entries.get(id);
  }

  /** What a message does to the dictionary that it is for, if that is used. */
  changeBy({ message: { header }, rows }: Body): DictionaryChange | undefined {
    const id = header.int(DictionaryBatch.id, 8);
    const root = this.nodes.get(id);
    if (!root) return undefined;
    checkBlockSize(8 * rows);
    return { id, root, first: NO_EXTENT, isDelta: header.int(DictionaryBatch.isDelta, 1) !== 0 };
  }

  /** Takes a message's entries. Unless they are to be decoded now, their buffers must last. */
  apply({ id, root, isDelta }: DictionaryChange, data: ArrayData, decodes: boolean): void {
    const earlier = isDelta ? this.entries.get(id) : undefined;
    const { decoded = columnFromValues(root.type, []), stored = [] } = earlier ?? {};
    this.entries.set(id, decodes ? dictionaryFrom(root, decoded, [data]) : { decoded, stored: [...stored, data] });
  }
}
