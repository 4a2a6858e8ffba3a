import type { TaskContext } from "../../exec/operator.js";
import { loadCodec } from "../../io/codecs/index.js";
import { openFile } from "../../io/index.js";
import type { FileReader } from "../../io/storage.js";
import type { Region } from "../../kernels/heap.js";
import { rowsForWidth } from "../../vector/batch-bytes.js";
import type { Batch, Column } from "../../vector/column.js";
import type { SpillFile } from "../../vector/page.js";
import { Slicer } from "../../vector/slicer.js";
import type { DataType } from "../../vector/types.js";
import { located } from "../binary/columns.js";
import { blockChunks, type DiskBytes, ScanMemory, SpilledBytes, type StoredBlock } from "../binary/large-blocks.js";
import { checkedScan, columnReaders, type Fail, type FileColumns, type RowSelection } from "../binary/scan.js";
import { type ArrayData, ArrayDecoder } from "./arrays.js";
import {
  type Allocate,
  Body,
  type BufferMemory,
  codecOf,
  Dictionaries,
  type DictionaryChange,
  newBytes,
} from "./batches.js";
import { HeaderType } from "./format.js";
import { type IpcIndex, messageAt, type Reading, readIndex } from "./messages.js";
import type { ColumnNode } from "./nodes.js";

export interface ArrowPartition extends FileColumns<ColumnNode> {
  /** The rows before it in the file. */
  readonly firstRow: number;
  /** Where its messages start: record batches, and before them the dictionaries that they need. */
  readonly messages: readonly number[];
}

/** Runs a reading over a file. `allocate` gives the memory for each read. */
export async function fromFile<Result>(
  reader: FileReader,
  reading: Reading<Result>,
  allocate: Allocate = newBytes,
): Promise<Result> {
  let step = reading.next();
  while (!step.done) {
    const [position, length] = step.value;
    if (position < 0 || position + length > reader.file.size) throw new Error("it is cut short");
    const bytes = allocate(length);
    if (length > 0) await reader.readInto(bytes, position);
    step = reading.next(bytes);
  }
  return step.value;
}

export function indexFile(reader: FileReader): Promise<IpcIndex> {
  return fromFile(reader, readIndex(reader.file.size)).catch((error: unknown) => {
    throw located(error, "Arrow", reader.file.name);
  });
}

/** Decoding a dictionary takes so many times its buffers: builders keep room to grow. */
const DECODED_FACTOR = 2;

/** The buffers of a record batch or a dictionary: in memory while there is room, else in their own file or a spill file. */
class Buffers implements BufferMemory {
  private readonly region: Region;
  private spill: SpillFile | undefined;
  private readonly unfilled: (readonly [SpilledBytes, StoredBlock])[] = [];
  private heldBytes = 0;
  private decodedBytes = 0;
  /** Some buffers must last until `clear`. */
  private isInUse = false;

  constructor(
    private readonly reader: FileReader,
    private readonly memory: ScanMemory,
  ) {
    this.region = memory.task.region.child();
  }

  readonly allocate: Allocate = (length) => this.region.array(Uint8Array, length);

  admit(bytes: number): boolean {
    const fits = this.memory.admit(bytes);
    if (fits) this.heldBytes += bytes;
    return fits;
  }

  leaveOnDisk(block: StoredBlock): DiskBytes {
    const { readNow, file } = this.reader;
    if (block.position + block.storedBytes > file.size) throw new Error("it is cut short");
    this.isInUse = true;
    if (readNow && !block.codec)
      return { length: block.bytes, readInto: (target, start) => readNow(target, block.position + start) };
    this.spill ??= this.memory.task.spillFile();
    const bytes = new SpilledBytes(this.spill, block.bytes);
    this.unfilled.push([bytes, block]);
    return bytes;
  }

  async load(body: Body, { root, first }: Pick<ColumnNode, "root" | "first">): Promise<ArrayData> {
    const data = await fromFile(this.reader, body.column(root, first, this), this.allocate);
    for (const [bytes, block] of this.unfilled.splice(0)) await bytes.fill(blockChunks(this.reader, block));
    return data;
  }

  /** Decodes a dictionary's new entries if there is room for that, and otherwise keeps their buffers. */
  async loadDictionary(body: Body, change: DictionaryChange, dictionaries: Dictionaries): Promise<void> {
    if (!change.isDelta) this.clear();
    const data = await this.load(body, change);
    this.isInUse ||= !this.memory.admit(DECODED_FACTOR * this.heldBytes);
    dictionaries.apply(change, data, !this.isInUse);
    if (this.isInUse) return;
    this.decodedBytes += DECODED_FACTOR * this.heldBytes;
    this.freeHeld();
  }

  clear(): void {
    this.freeHeld();
    this.memory.forget(this.decodedBytes);
    this.spill?.discard();
    [this.spill, this.decodedBytes, this.isInUse] = [undefined, 0, false];
  }

  private freeHeld(): void {
    this.region.clear();
    this.memory.forget(this.heldBytes);
    this.heldBytes = 0;
  }
}

/** Reads one column, record batch after record batch. */
class Cursor {
  private readonly decoder: ArrayDecoder;
  private data: ArrayData | undefined;

  constructor(
    readonly node: ColumnNode,
    private readonly fail: Fail,
    region: Region,
  ) {
    this.decoder = new ArrayDecoder(node.root, region);
  }

  async load(buffers: Buffers, body: Body): Promise<void> {
    this.data = await buffers.load(body, this.node).catch(this.fail);
  }

  read({ start, length }: RowSelection): Column {
    return this.decoder.decode(this.data as ArrayData, start, length);
  }
}

export async function* scanArrow(
  types: readonly DataType[],
  _inputs: unknown,
  task: TaskContext,
  partition: ArrowPartition,
): AsyncGenerator<Batch> {
  const { file, firstRow, messages } = partition;
  const reader = await openFile(file);
  const memory = new ScanMemory(task);
  const buffers = new Buffers(reader, memory);
  const dictionaryBuffers = new Map<number, Buffers>();
  try {
    const cursors: Cursor[] = [];
    const readers = columnReaders("Arrow", partition, types, (node, fail) => {
      const cursor = new Cursor(node, fail, task.region);
      cursors.push(cursor);
      return (selection) => cursor.read(selection);
    });
    const dictionaries = new Dictionaries(cursors.map(({ node }) => node.root));
    const slicer = new Slicer(rowsForWidth(types.length), task.batchBytes);
    let row = firstRow;
    for (const offset of messages) {
      const message = await fromFile(reader, messageAt(offset));
      const codec = codecOf(message);
      const body = new Body(message, codec && (await loadCodec(codec)), dictionaries);
      buffers.clear();
      if (message.headerType === HeaderType.dictionary) {
        const change = dictionaries.changeBy(body);
        if (!change) continue;
        const own = dictionaryBuffers.get(change.id) ?? new Buffers(reader, memory);
        dictionaryBuffers.set(change.id, own);
        await own.loadDictionary(body, change, dictionaries);
        continue;
      }
      for (const cursor of cursors) await cursor.load(buffers, body);
      for (let start = 0; start < body.rows; ) {
        const batch = slicer.take(body.rows - start, (length) => {
          const selection = { start, length, rows: null, count: length };
          return { length, columns: readers.map((read) => read(selection, row)) };
        });
        start += batch.length;
        yield batch;
      }
      row += body.rows;
    }
  } catch (error) {
    throw located(error, "Arrow", file.name);
  } finally {
    for (const each of [buffers, ...dictionaryBuffers.values()]) each.clear();
    memory.release();
    await reader.close();
  }
}

export const scanArrowChecked = checkedScan(scanArrow);
