// Arrow's arrays as columns, a range of rows at a time.

import { isUtf8 } from "node:buffer";
import { checkBlockSize } from "../../io/codecs/index.js";
import type { Region } from "../../kernels/heap.js";
import { scratch, withScratch } from "../../kernels/scratch.js";
import { copyBytes, grown, viewOf } from "../../vector/arrays.js";
import type { ColumnBuilder } from "../../vector/builder/base.js";
import { builderFor, columnFromValues } from "../../vector/builder/index.js";
import { bytesAt } from "../../vector/cells.js";
import {
  type Column,
  listColumn,
  type NumberColumn,
  numberColumn,
  recordColumn,
  type TextColumn,
  textColumn,
} from "../../vector/column.js";
import { ColumnGatherer } from "../../vector/gather.js";
import { charge } from "../../vector/slicer.js";
import { DURATION } from "../../vector/types.js";
import { toExact, type Value } from "../../vector/value.js";
import { floorDivide } from "../../vector/values/exact.js";
import { spreadBits } from "../binary/blocks.js";
import { ByteBuffer } from "../binary/bytes.js";
import { invalidText } from "../binary/columns.js";
import { type Bytes, ByteWindow } from "../binary/large-blocks.js";
import { durationsOf, FLAGS, NumberDecoder } from "../binary/numbers.js";
import { UuidPrinter } from "../binary/uuids.js";
import { IntervalUnit } from "./format.js";
import { childrenOf, type Node } from "./nodes.js";

export interface ArrayData {
  readonly length: number;
  /** Null when no row is null. */
  readonly validity: Bytes | null;
  /** Where the first row is in bitmaps. */
  readonly firstBit: number;
  /** Those after the validity bitmap. */
  readonly buffers: readonly Bytes[];
  readonly children: readonly ArrayData[];
  readonly dictionary?: Dictionary;
}

/** The entries that are decoded already, and then those that memory has no room for, which are decoded as rows use them. */
export interface Dictionary {
  readonly decoded: Column;
  readonly stored: readonly ArrayData[];
}

/** The most items that the lists of one batch may hold. */
const MAX_ITEMS = 1 << 26;
const VIEW_BYTES = 16;
const MAX_INLINE_BYTES = 12;
const VIEW_READ_AHEAD = 16 << 10;
const ITEM_BYTES = 8;
/** So many entries that follow each other are read at once. */
const MOST_ENTRY_RUN = 64;

/** Decodes into memory that it reuses: a result is good until the next call, and as long as the buffers are. */
export class ArrayDecoder {
  private readonly children: readonly ArrayDecoder[];
  private readonly numbers: NumberDecoder;
  private readonly gatherer: ColumnGatherer;
  private readonly text = new ByteBuffer();
  /** For the first buffer, for the others, and for bitmaps. */
  private readonly windows: readonly ByteWindow[];
  private uuids: UuidPrinter | undefined;
  private entries: StoredEntries | undefined;
  private valid: Uint8Array = new Uint8Array(0);
  private starts = new Int32Array(0);
  private ends = new Int32Array(0);

  constructor(
    private readonly node: Node,
    private readonly region: Region,
  ) {
    this.gatherer = new ColumnGatherer(region);
    this.windows = [0, node.kind === "view" ? VIEW_READ_AHEAD : 0, 0].map((ahead) => new ByteWindow(region, ahead));
    this.children = childrenOf(node).map((child) => new ArrayDecoder(child, region));
    this.numbers = new NumberDecoder("numbers" in node ? node.numbers : FLAGS, region);
  }

  decode(data: ArrayData, start: number, count: number): Column {
    const { node } = this;
    if (count > MAX_ITEMS) throw new Error(`a batch's lists hold more than the limit of ${MAX_ITEMS} items`);
    if (!(start >= 0 && count >= 0 && start + count <= data.length)) throw new Error("an array is too short");
    if (count === 0) return columnFromValues(node.type, []);
    if (node.kind === "dictionary") return this.lookUp(node.entries, data, start, count);
    if (node.kind === "runEnd") return this.expandRuns(data, start, count);
    const valid = this.validity(data, start, count);
    switch (node.kind) {
      case "null":
        return numberColumn(count, new Uint8Array(count), new Float64Array(count));
      case "bool":
        return withScratch(() => {
          const flags = scratch(count);
          this.spread(data.buffers[0], data.firstBit + start, count, flags);
          return this.numbers.decodeAt(flags, count, valid);
        });
      case "number":
      case "duration": {
        const column = this.numbers.decode(this.items(data, 0, node.numbers.width, start, count), 0, count, valid);
        return node.kind === "number" ? column : durationsOf(column);
      }
      case "interval": {
        const view = viewOf(this.items(data, 0, 4 << node.unit, start, count));
        const cell = (_: unknown, row: number): Value => (valid?.[row] === 0 ? null : intervalAt(view, row, node.unit));
        return columnFromValues(DURATION, Array.from({ length: count }, cell));
      }
      case "record": {
        const fields = this.children.map((child, i) => child.decode(data.children[i], start, count));
        return recordColumn(count, valid, fields);
      }
      case "view":
        return checked(node, this.joinViews(data, start, count, valid));
      default:
        return this.ranges(node, data, start, count, valid);
    }
  }

  /** Some items of one of an array's first two buffers. */
  private items({ buffers }: ArrayData, buffer: number, width: number, start: number, count: number): Uint8Array {
    return this.windows[buffer].show(buffers[buffer], start * width, count * width);
  }

  private spread(bits: Bytes, first: number, count: number, target: number): void {
    const used = this.windows[2].show(bits, Math.floor(first / 8), Math.ceil(((first % 8) + count) / 8));
    spreadBits(used, first % 8, count, target);
  }

  private validity({ validity, firstBit }: ArrayData, start: number, count: number): Uint8Array | null {
    if (validity === null) return null;
    this.valid = this.region.grown(this.valid, count);
    this.spread(validity, firstBit + start, count, this.valid.byteOffset);
    return this.valid;
  }

  /** Text and lists: each row is a range of bytes or of items. */
  private ranges(node: Node, data: ArrayData, start: number, count: number, valid: Uint8Array | null): Column {
    this.starts = grown(this.starts, count);
    this.ends = grown(this.ends, count);
    const { starts, ends } = this;
    let span: Span;
    if ("size" in node) span = evenRanges(node.size, start, count, starts, ends);
    else if (node.kind === "listView") {
      const [offsets, sizes] = [0, 1].map((buffer) => viewOf(this.items(data, buffer, node.width, start, count)));
      span = viewRanges(offsets, sizes, node.width, count, valid, starts, ends);
    } else {
      const width = "width" in node ? node.width : 4;
      span = offsetRanges(viewOf(this.items(data, 0, width, start, count + 1)), width, count, starts, ends);
    }
    if ("item" in node) {
      charge(ITEM_BYTES * span[1]);
      return listColumn(count, valid, starts, ends, this.children[0].decode(data.children[0], ...span));
    }
    const column = textColumn(count, valid, this.items(data, node.kind === "binary" ? 1 : 0, 1, ...span), starts, ends);
    if (node.kind === "binary" || node.type.kind === "bytes") return checked(node, column);
    this.uuids ??= new UuidPrinter(this.region);
    return this.uuids.print(column);
  }

  private joinViews(data: ArrayData, start: number, count: number, valid: Uint8Array | null): TextColumn {
    const { text } = this;
    const views = this.items(data, 0, VIEW_BYTES, start, count);
    const view = viewOf(views);
    this.starts = grown(this.starts, count);
    this.ends = grown(this.ends, count);
    text.length = 0;
    for (let row = 0, at = 0; row < count; row++, at += VIEW_BYTES) {
      const length = valid?.[row] === 0 ? 0 : view.getInt32(at, true);
      const isInline = length <= MAX_INLINE_BYTES;
      const source = isInline ? views : data.buffers[1 + view.getUint32(at + 8, true)];
      const from = isInline ? at + 4 : view.getUint32(at + 12, true);
      if (length < 0 || from + length > source.length) throw new Error("a value lies outside its buffer");
      if (source instanceof Uint8Array) charge(length);
      checkBlockSize(text.length + length);
      this.starts[row] = text.extend(length);
      this.ends[row] = text.length;
      if (source instanceof Uint8Array) copyBytes(source, from, from + length, text.bytes, this.starts[row]);
      else copyBytes(this.windows[1].show(source, from, length), 0, length, text.bytes, this.starts[row]);
    }
    return textColumn(count, valid, text.contents(), this.starts, this.ends);
  }

  private lookUp(node: Node, data: ArrayData, start: number, count: number): Column {
    const dictionary = data.dictionary ?? { decoded: columnFromValues(node.type, []), stored: [] };
    const size = dictionary.stored.reduce((entries, { length }) => entries + length, dictionary.decoded.length);
    const { values, valid } = this.children[0].decode(data, start, count) as NumberColumn;
    this.starts = grown(this.starts, count);
    const rows = this.starts;
    for (let row = 0; row < count; row++) {
      if (valid !== null && valid[row] === 0) rows[row] = -1;
      else if (values[row] >= 0 && values[row] < size) rows[row] = values[row];
      else throw new Error("a code is outside its dictionary");
    }
    if (dictionary.stored.length === 0) return this.gatherer.gather(dictionary.decoded, rows, count, valid !== null);
    this.entries ??= new StoredEntries(node, this.region);
    return this.entries.pick(dictionary, rows, count);
  }

  private expandRuns({ children: [ends, values] }: ArrayData, start: number, count: number): Column {
    const endsFrom = (run: number, runs: number): Float64Array =>
      (this.children[0].decode(ends, run, runs) as NumberColumn).values;
    let first = 0;
    for (let past = ends.length; first < past; ) {
      const middle = (first + past) >>> 1;
      if (endsFrom(middle, 1)[0] <= start) first = middle + 1;
      else past = middle;
    }
    const runs = Math.min(count, ends.length - first);
    const runEnds = endsFrom(first, runs);
    this.starts = grown(this.starts, count);
    let run = 0;
    for (let row = 0; row < count; row++) {
      if (runEnds[run] <= start + row) run++;
      if (run >= runs || runEnds[run] <= start + row) throw new Error("runs end out of order");
      this.starts[row] = run;
    }
    return this.gatherer.gather(this.children[1].decode(values, first, run + 1), this.starts, count);
  }
}

/** Copies entries out of a dictionary that isn't all decoded. */
class StoredEntries {
  private readonly decoder: ArrayDecoder;
  private readonly builder: ColumnBuilder;

  constructor(node: Node, region: Region) {
    this.decoder = new ArrayDecoder(node, region);
    this.builder = builderFor(node.type, region);
  }

  /** A code of -1 gives a null. */
  pick(dictionary: Dictionary, codes: Int32Array, count: number): Column {
    const { builder } = this;
    builder.clear();
    while (builder.length < count) {
      const [row, bytes] = [builder.length, builder.byteLength];
      let run = 1;
      while (run < MOST_ENTRY_RUN && row + run < count && codes[row + run] === codes[row] + run) run++;
      if (codes[row] < 0) builder.appendValue(null);
      else this.append(dictionary, codes[row], run);
      charge(builder.byteLength - bytes);
    }
    return builder.view();
  }

  /** Appends up to `count` entries from the `first` on. */
  private append({ decoded, stored }: Dictionary, first: number, count: number): void {
    let [part, start] = [0, first - decoded.length];
    while (start >= stored[part].length) start -= stored[part++].length;
    if (start < 0) this.builder.append(decoded, first, Math.min(first + count, decoded.length));
    else this.builder.append(this.decoder.decode(stored[part], start, Math.min(count, stored[part].length - start)));
  }
}

function intervalAt(view: DataView, row: number, unit: number): Value {
  if (unit === IntervalUnit.yearMonth) return [view.getInt32(4 * row, true), 0, 0];
  if (unit === IntervalUnit.dayTime) return [0, view.getInt32(8 * row, true), 1000 * view.getInt32(8 * row + 4, true)];
  const nanos = toExact(view.getBigInt64(16 * row + 8, true));
  return [view.getInt32(16 * row, true), view.getInt32(16 * row + 4, true), floorDivide(nanos, 1000)];
}

/** Rows lie end to end, so one check of all bytes, and that no row starts inside a character, does for all. */
function checked({ type }: Node, column: TextColumn): TextColumn {
  if (type.kind !== "string") return column;
  const { length, valid, bytes, starts } = column;
  let isSound = isUtf8(bytes);
  for (let row = 0; isSound && row < length; row++)
    isSound = starts[row] === bytes.length || (bytes[starts[row]] & 0xc0) !== 0x80;
  if (isSound) return column;
  for (let row = 0; row < length; row++) {
    if (valid?.[row] === 0) column.ends[row] = starts[row];
    else if (!isUtf8(bytesAt(column, row))) throw invalidText();
  }
  return column;
}

// The three ways in which Arrow says which bytes or items are each row's. Each counts them from the start of its span.
/** The bytes or items that some rows cover. */
export type Span = readonly [first: number, count: number];

const MAX_SPAN = 2 ** 31 - 1;

function spanOf(first: number, end: number): Span {
  if (!(first >= 0 && end >= first && end - first <= MAX_SPAN)) throw new Error("offsets are out of range");
  return [first, end - first];
}

function offsetAt(view: DataView, width: number, row: number): number {
  if (width === 4) return view.getInt32(4 * row, true);
  return view.getInt32(8 * row + 4, true) * 2 ** 32 + view.getUint32(8 * row, true);
}

function evenRanges(size: number, start: number, count: number, starts: Int32Array, ends: Int32Array): Span {
  for (let row = 0; row < count; row++) {
    starts[row] = row * size;
    ends[row] = (row + 1) * size;
  }
  return spanOf(start * size, (start + count) * size);
}

function offsetRanges(offsets: DataView, width: number, count: number, starts: Int32Array, ends: Int32Array): Span {
  const first = offsetAt(offsets, width, 0);
  let previous = first;
  for (let row = 0; row < count; row++) {
    const end = offsetAt(offsets, width, row + 1);
    if (end < previous) throw new Error("offsets are out of order");
    starts[row] = previous - first;
    ends[row] = end - first;
    previous = end;
  }
  return spanOf(first, previous);
}

/** An offset and a size for each row, in any order. */
function viewRanges(
  offsets: DataView,
  sizes: DataView,
  width: number,
  count: number,
  valid: Uint8Array | null,
  starts: Int32Array,
  ends: Int32Array,
): Span {
  const spans = Array.from({ length: count }, (_, row): Span => {
    const size = valid?.[row] === 0 ? 0 : offsetAt(sizes, width, row);
    const offset = size === 0 ? 0 : offsetAt(offsets, width, row);
    return spanOf(offset, offset + size);
  });
  const end = spans.reduce((most, [offset, size]) => Math.max(most, offset + size), 0);
  const first = spans.reduce((least, [offset, size]) => (size > 0 ? Math.min(least, offset) : least), end);
  for (const [row, [offset, size]] of spans.entries()) {
    starts[row] = size > 0 ? offset - first : 0;
    ends[row] = starts[row] + size;
  }
  return spanOf(first, end);
}
