/**
 * Sets of row numbers as 64-bit Roaring bitmaps, in the form that Delta Lake stores. Each block of 65,536 rows that has
 * any is a container: a list of its members, a bit for each row, or runs.
 */
import { viewOf } from "../../vector/arrays.js";
import { bytesOf } from "../binary/bytes.js";

const BLOCK_ROWS = 1 << 16;
const BLOCKS_IN_BUCKET = 1 << 16;
const BITSET_BYTES = BLOCK_ROWS / 8;
/** A container with more members than this is a bitset. */
const MOST_LISTED = 4096;
const PORTABLE_MAGIC = 1681511377;
/** An older layout, with a bitmap for each bucket from 0 on. */
const NATIVE_MAGIC = 1681511376;
const COOKIE = 12346;
const COOKIE_WITH_RUNS = 12347;
/** A bitmap with runs lists its containers' offsets only if it has this many. */
const LEAST_WITH_OFFSETS = 4;

interface Container {
  readonly kind: "list" | "bitset" | "runs";
  readonly count: number;
  readonly data: DataView;
}

/** A stored set. It unpacks one block at a time, and throws plain errors for damage. */
export class RowSet {
  /** By block, in order. */
  private readonly containers = new Map<number, Container>();
  private readonly view: DataView;
  private offset = 0;
  private lastBlock = -1;
  private readonly marks = new Uint8Array(BLOCK_ROWS);
  private markedBlock = -1;

  constructor(bytes: Uint8Array) {
    this.view = viewOf(bytes);
    const magic = this.take(4);
    if (magic.getUint32(0, true) === PORTABLE_MAGIC) {
      const buckets = this.take(8).getBigUint64(0, true);
      for (let i = 0; i < buckets; i++) this.readBucket(this.take(4).getUint32(0, true));
      return;
    }
    const isLittle = magic.getUint32(0, true) === NATIVE_MAGIC;
    if (magic.getUint32(0, isLittle) !== NATIVE_MAGIC) throw new Error("it starts with an unknown magic number");
    const buckets = this.take(4).getUint32(0, isLittle);
    for (let bucket = 0; bucket < buckets; bucket++) {
      this.take(4);
      this.readBucket(bucket);
    }
  }

  get size(): number {
    return [...this.containers.values()].reduce((size, { count }) => size + count, 0);
  }

  /** The row after its last. */
  get end(): number {
    return this.lastBlock < 0 ? 0 : this.lastBlock * BLOCK_ROWS + this.marksOf(this.lastBlock).lastIndexOf(1) + 1;
  }

  /** Lists those of `length` rows from `start` on that it lacks, counted from `start`, and gives their number. */
  listOthers(start: number, length: number, rows: Int32Array): number {
    let count = 0;
    for (let row = 0; row < length; ) {
      const marks = this.marksOf(Math.floor((start + row) / BLOCK_ROWS));
      const shift = ((start + row) % BLOCK_ROWS) - row;
      for (const end = Math.min(length, BLOCK_ROWS - shift); row < end; row++) {
        rows[count] = row;
        count += 1 - marks[row + shift];
      }
    }
    return count;
  }

  private take(length: number): DataView {
    const { view, offset } = this;
    if (length > view.byteLength - offset) throw new Error("it ends too soon");
    this.offset += length;
    return new DataView(view.buffer, view.byteOffset + offset, length);
  }

  private readBucket(bucket: number): void {
    const cookie = this.take(4).getUint32(0, true);
    const hasRuns = (cookie & 0xffff) === COOKIE_WITH_RUNS;
    if (!hasRuns && cookie !== COOKIE) throw new Error("it holds no Roaring bitmap");
    const length = hasRuns ? (cookie >>> 16) + 1 : this.take(4).getUint32(0, true);
    const areRuns = hasRuns ? this.take(Math.ceil(length / 8)) : undefined;
    const header = this.take(4 * length);
    if (!hasRuns || length >= LEAST_WITH_OFFSETS) this.take(4 * length);
    for (let i = 0; i < length; i++) {
      const block = bucket * BLOCKS_IN_BUCKET + header.getUint16(4 * i, true);
      if (block <= this.lastBlock) throw new Error("its containers are out of order");
      this.lastBlock = block;
      const count = header.getUint16(4 * i + 2, true) + 1;
      const isRuns = areRuns !== undefined && ((areRuns.getUint8(i >> 3) >> (i & 7)) & 1) === 1;
      const kind = isRuns ? "runs" : count > MOST_LISTED ? "bitset" : "list";
      const bytes = isRuns ? 4 * this.take(2).getUint16(0, true) : Math.min(2 * count, BITSET_BYTES);
      this.containers.set(block, { kind, count, data: this.take(bytes) });
    }
  }

  /** For each row of a block, 1 if it is a member. */
  private marksOf(block: number): Uint8Array {
    const { marks } = this;
    if (block === this.markedBlock) return marks;
    const container = this.containers.get(block);
    marks.fill(0);
    if (container && mark(container, marks) !== container.count) throw new Error("a container miscounts its rows");
    this.markedBlock = block;
    return marks;
  }
}

/** Gives how many rows it has marked. */
function mark({ kind, data }: Container, marks: Uint8Array): number {
  let count = 0;
  if (kind === "bitset") {
    for (let row = 0; row < BLOCK_ROWS; row++) {
      marks[row] = (data.getUint8(row >> 3) >> (row & 7)) & 1;
      count += marks[row];
    }
    return count;
  }
  for (let at = 0, end = 0; at < data.byteLength; at += kind === "runs" ? 4 : 2) {
    const start = data.getUint16(at, true);
    if (start < end) throw new Error("its rows are out of order");
    end = start + 1 + (kind === "runs" ? data.getUint16(at + 2, true) : 0);
    if (end > BLOCK_ROWS) throw new Error("a run leaves its container");
    for (let row = start; row < end; row++) marks[row] = 1;
    count += end - start;
  }
  return count;
}

interface PackedBlock {
  readonly block: number;
  readonly count: number;
  readonly data: Uint8Array;
}

/** Packs rows that come in ascending order. It holds at most a bit for each row up to the last. */
export class RowSetWriter {
  size = 0;
  private blocks: PackedBlock[] = [];
  private block = -1;
  private readonly members = new Uint16Array(BLOCK_ROWS);
  private count = 0;

  add(row: number): void {
    const block = Math.floor(row / BLOCK_ROWS);
    if (block !== this.block) this.packBlock();
    this.block = block;
    this.members[this.count++] = row % BLOCK_ROWS;
    this.size++;
  }

  /** Gives the set's bytes, and starts another. */
  finish(): Uint8Array {
    this.packBlock();
    const buckets = new Map<number, PackedBlock[]>();
    for (const packed of this.blocks) {
      const bucket = Math.floor(packed.block / BLOCKS_IN_BUCKET);
      if (!buckets.has(bucket)) buckets.set(bucket, []);
      buckets.get(bucket)?.push(packed);
    }
    [this.blocks, this.size] = [[], 0];
    const head = bytesOf(Uint32Array.of(PORTABLE_MAGIC, buckets.size, 0));
    return Buffer.concat([head, ...[...buckets].flatMap(([bucket, blocks]) => bucketBytes(bucket, blocks))]);
  }

  private packBlock(): void {
    const { block, count } = this;
    if (count === 0) return;
    const members = this.members.subarray(0, count);
    const data = count > MOST_LISTED ? new Uint8Array(BITSET_BYTES) : bytesOf(members.slice());
    if (count > MOST_LISTED) for (const row of members) data[row >> 3] |= 1 << (row & 7);
    this.blocks.push({ block, count, data });
    this.count = 0;
  }
}

function bucketBytes(bucket: number, blocks: readonly PackedBlock[]): Uint8Array[] {
  const header = Uint16Array.from(blocks.flatMap(({ block, count }) => [block % BLOCKS_IN_BUCKET, count - 1]));
  let end = 8 + 8 * blocks.length;
  const offsets = Uint32Array.from(blocks, ({ data }) => {
    end += data.length;
    return end - data.length;
  });
  const heads = [Uint32Array.of(bucket, COOKIE, blocks.length), header, offsets].map(bytesOf);
  return [...heads, ...blocks.map(({ data }) => data)];
}
