// zstd, for blocks and for streams. Both feed the same reader of frames.
import { Region } from "../../kernels/heap.js";
import { copyBlock, copyTo, kernels, viewAt } from "../../kernels/module.js";
import { decodeInPlace } from "./in-place.js";
import type { Chunks, Expansion, FileCodec } from "./index.js";
import { compressFrame } from "./zstd-compress.js";
import { type FrameOutput, type Reader, readFrame } from "./zstd-frames.js";

const { STATE, STATE_BYTES, BLOCK_BYTES } = kernels.zstd;
const CUT_SHORT = "unexpected end of file";

const MAX_WINDOW_BYTES = 128 << 20;
/** The room after a window. The more there is, the less often the window has to be moved back. */
const [MIN_SPARE_BYTES, MAX_SPARE_BYTES] = [2 * BLOCK_BYTES, 32 << 20];
/** A checksum looks back at a few bytes, however small the window is. */
const MIN_WINDOW_BYTES = 1 << 10;
const JUDGED_BYTES = 8 * BLOCK_BYTES;

function decodeFrames(from: number, end: number, output: FrameOutput): boolean {
  for (let at = from; at < end; ) {
    const reader = readFrame(output);
    for (let step = reader.next(); !step.done; step = reader.next(at - step.value)) {
      at += step.value;
      if (at > end) throw new Error(CUT_SHORT);
    }
  }
  return output.at === output.limit;
}

function decompress(input: Uint8Array, output: Uint8Array): void {
  const isFilled = decodeInPlace(input, output, (from, at) =>
    decodeFrames(from, from + input.length, { at, limit: at + output.length, kept: output.length }),
  );
  if (!isFilled) throw new Error("a compressed block has the wrong size");
}

/** The latest output of a stream, which its next blocks can refer to. */
class SlidingWindow implements FrameOutput {
  at = 0;
  limit = 0;
  private start = 0;
  private windowBytes = 0;
  /** The end of what has been handed out. */
  private taken = 0;
  private readonly chunk = Buffer.allocUnsafeSlow(BLOCK_BYTES);

  constructor(private readonly region: Region) {}

  get kept(): number {
    return this.at - this.start;
  }

  get byteLength(): number {
    return this.limit - this.start;
  }

  startFrame(windowBytes: number): void {
    if (windowBytes > MAX_WINDOW_BYTES)
      throw new Error(`its window is over the limit of ${MAX_WINDOW_BYTES >> 20} MiB`);
    this.windowBytes = Math.max(windowBytes, MIN_WINDOW_BYTES);
    const size = this.windowBytes + Math.min(Math.max(windowBytes, MIN_SPARE_BYTES), MAX_SPARE_BYTES);
    this.region.clear();
    this.start = this.at = this.taken = this.region.array(Uint8Array, size).byteOffset;
    this.limit = this.start + size;
  }

  /** The block that was just decoded, if any. It makes room for the next. */
  take(): Uint8Array | undefined {
    const size = this.at - this.taken;
    if (size === 0) return undefined;
    copyBlock(viewAt(Uint8Array, this.taken, size), this.chunk, 0);
    if (this.limit - this.at < BLOCK_BYTES) {
      kernels.bytes.copy(this.start, this.at - this.windowBytes, this.windowBytes);
      this.at = this.start + this.windowBytes;
    }
    this.taken = this.at;
    return this.chunk.subarray(0, size);
  }
}

/** Gathers the pieces that a reader of frames asks for, from chunks that end anywhere. */
class StreamDecoder {
  readonly window: SlidingWindow;
  /** The bytes that have been decoded, or gathered for the next block. */
  consumed = 0;
  private readonly piece: number;
  /** The kernel's state, since other streams and blocks can be decoded between two pieces. */
  private readonly state: number;
  private reader: Reader | undefined;
  private wanted = 0;
  private gathered = 0;

  constructor(region: Region) {
    this.window = new SlidingWindow(region.child());
    this.piece = region.array(Uint8Array, BLOCK_BYTES).byteOffset;
    this.state = region.array(Uint8Array, STATE_BYTES).byteOffset;
  }

  get isBetweenFrames(): boolean {
    return this.reader === undefined;
  }

  *decode(chunk: Uint8Array): Generator<Uint8Array> {
    for (let at = 0; at < chunk.length || (this.reader && this.wanted === 0); ) {
      const part = chunk.subarray(at, at + this.wanted - this.gathered);
      copyTo(this.piece + this.gathered, part);
      this.gathered += part.length;
      this.consumed += part.length;
      at += part.length;
      if (this.gathered < this.wanted) return;
      this.advance();
      const block = this.window.take();
      if (block) yield block;
    }
  }

  private advance(): void {
    this.reader ??= readFrame(this.window);
    kernels.bytes.copy(STATE, this.state, STATE_BYTES);
    const step = this.reader.next(this.piece);
    kernels.bytes.copy(this.state, STATE, STATE_BYTES);
    if (step.done) this.reader = undefined;
    this.wanted = step.value ?? 0;
    this.gathered = 0;
  }
}

async function* stream(chunks: Chunks): AsyncGenerator<Uint8Array> {
  const region = new Region();
  try {
    const decoder = new StreamDecoder(region);
    for await (const chunk of chunks) yield* decoder.decode(chunk);
    if (!decoder.isBetweenFrames) throw new Error(CUT_SHORT);
  } finally {
    region.release();
  }
}

function expansion(head: Uint8Array): Expansion {
  const region = new Region();
  try {
    const decoder = new StreamDecoder(region);
    let [decoded, ratio] = [0, 1];
    for (const block of decoder.decode(head)) {
      decoded += block.length;
      ratio = decoded / decoder.consumed;
      if (decoded >= JUDGED_BYTES) break;
    }
    return { ratio, memoryBytes: decoder.window.byteLength };
  } finally {
    region.release();
  }
}

export const zstd: FileCodec = { compress: compressFrame, decompress, stream, expansion };
