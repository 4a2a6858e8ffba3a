// The values of a page that is too large to hold, a few at a time and in their plain form.
import type { ChunkReader } from "../../../io/chunk-reader.js";
import type { Region } from "../../../kernels/heap.js";
import { kernels } from "../../../kernels/module.js";
import { OutputBuffer } from "../../../kernels/output-buffer.js";
import { viewOf } from "../../../vector/arrays.js";
import { BATCH_ROWS } from "../../../vector/column.js";
import { type Bytes, ByteWindow } from "../../binary/large-blocks.js";
import { HybridDecoder } from "./hybrid.js";
import { countDeltas, readDeltas } from "./transcode.js";

/** Appends the next `count` values, or fewer once they take `mostBytes`, and gives their number. */
export type AppendValues = (count: number, mostBytes: number, output: OutputBuffer) => Promise<number> | number;

const LENGTH_BYTES = 4;

/** A chunk's distinct values, each in its plain form. */
export class Dictionary {
  private readonly window: ByteWindow;
  /** For values that carry their length. */
  private readonly offsets: Int32Array | undefined;

  constructor(
    readonly bytes: Bytes,
    readonly count: number,
    private readonly width: number,
    region: Region,
  ) {
    if (count * (width || LENGTH_BYTES) > bytes.length) throw new Error("a dictionary ends too soon");
    this.window = new ByteWindow(region, 4 << 10);
    if (width > 0) return;
    this.offsets = region.zeros(Int32Array, count + 1);
    for (let entry = 0, at = 0; entry < count; this.offsets[++entry] = at) {
      at += LENGTH_BYTES + viewOf(this.window.show(bytes, at, LENGTH_BYTES)).getUint32(0, true);
      if (at > bytes.length) throw new Error("a value runs past its page");
    }
  }

  append(entry: number, output: OutputBuffer): void {
    const { bytes, offsets, width } = this;
    const start = offsets ? offsets[entry] : entry * width;
    const length = offsets ? offsets[entry + 1] - start : width;
    if (bytes instanceof Uint8Array) kernels.bytes.copy(output.extend(length), bytes.byteOffset + start, length);
    else output.append(this.window.show(bytes, start, length));
  }
}

export function plainValues(input: ChunkReader, width: number): AppendValues {
  return async (count, mostBytes, output) => {
    let taken = width > 0 ? Math.min(count, Math.ceil(mostBytes / width)) : 0;
    let size = taken * width;
    for (let view = viewOf(await input.peek(0)); taken < count && size < mostBytes; taken++) {
      if (view.byteLength < size + LENGTH_BYTES) view = viewOf(await input.peek(size + LENGTH_BYTES));
      size += LENGTH_BYTES + view.getUint32(size, true);
    }
    output.append(await input.take(size));
    return taken;
  };
}

export function codedValues(bytes: Uint8Array, dictionary: Dictionary, region: Region): AppendValues {
  const runs = new HybridDecoder(region);
  runs.start(bytes.subarray(1), bytes[0] ?? 0, dictionary.count - 1);
  const codes = region.array(Int32Array, BATCH_ROWS);
  let [next, end] = [0, 0];
  return (count, mostBytes, output) => {
    if (next === end && count > 0) {
      runs.read(count, codes.byteOffset);
      [next, end] = [0, count];
    }
    const first = next;
    while (next < end && output.length < mostBytes) dictionary.append(codes[next++], output);
    return next - first;
  };
}

/** A run of deltas takes at most this for each value, with room for its headers and padding. */
const MOST_DELTA_BYTES = 5;
const DELTA_SPARE_BYTES = 64 << 10;

async function takeLengths(input: ChunkReader, slots: number, region: Region): Promise<Int32Array> {
  const bytes = await input.peek(MOST_DELTA_BYTES * slots + DELTA_SPARE_BYTES);
  const lengths = region.array(Int32Array, countDeltas(bytes, slots, LENGTH_BYTES));
  input.skip(bytes.length - readDeltas(bytes, LENGTH_BYTES, lengths.byteOffset).length);
  return lengths;
}

/** Each value is a prefix of the one before, if it `hasPrefixes`, and then a suffix. All their lengths come first. */
export async function piecedValues(
  input: ChunkReader,
  hasPrefixes: boolean,
  slots: number,
  width: number,
  region: Region,
): Promise<AppendValues> {
  const prefixes = hasPrefixes ? await takeLengths(input, slots, region) : undefined;
  const suffixes = await takeLengths(input, slots, region);
  if (prefixes && prefixes.length !== suffixes.length) throw new Error("prefixes and suffixes differ in number");
  const length = region.array(Int32Array, 1);
  const value = new OutputBuffer(region);
  let next = 0;
  return async (count, mostBytes, output) => {
    const first = next;
    if (first + count > suffixes.length) throw new Error("the data ends too soon");
    for (let bytes = await input.peek(0), at = 0; next < first + count && output.length < mostBytes; next++) {
      const [prefix, suffix] = [prefixes?.[next] ?? 0, suffixes[next]];
      if (prefix < 0 || prefix > value.length || suffix < 0 || (width > 0 && prefix + suffix !== width))
        throw new Error("a value has an impossible length");
      if (at + suffix > bytes.length) [bytes, at] = [await input.peek(suffix), 0];
      if (suffix > bytes.length) throw new Error("the data ends too soon");
      value.length = prefix;
      kernels.bytes.copy(value.extend(suffix), bytes.byteOffset + at, suffix);
      input.skip(suffix);
      at += suffix;
      length[0] = value.length;
      if (width === 0) output.append(length);
      output.append(value.contents());
    }
    return next - first;
  };
}
