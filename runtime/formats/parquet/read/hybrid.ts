import { viewOf } from "../../binary/bytes.js";

/** The widest value that a 32-bit word holds at any bit offset. */
const WORD_WIDTH = 25;
const SHORT_RUN = 4;

export function widthFor(largest: number): number {
  return 32 - Math.clz32(largest);
}

/** Up to 32 bits from any bit offset, as an unsigned number. */
export function bitsAt(bytes: Uint8Array, bit: number, width: number): number {
  const at = Math.floor(bit / 8);
  const shift = bit & 7;
  let bits = width === 0 ? 0 : bytes[at] >> shift;
  for (let filled = 8 - shift, next = at + 1; filled < width; filled += 8) bits |= bytes[next++] << filled;
  return width === 32 ? bits >>> 0 : (bits & ((1 << width) - 1)) >>> 0;
}

/** Unpacks values from bit `shift` of byte `at`. Gives a negative number if one is above `largest`. */
function unpackWords(
  view: DataView,
  at: number,
  shift: number,
  width: number,
  largest: number,
  target: Int32Array,
  from: number,
  to: number,
): number {
  const mask = (1 << width) - 1;
  let margins = 0;
  let i = from;
  let bit = shift;
  // A load costs more than all else here, so narrow values come four or two to a word.
  for (; 4 * width <= WORD_WIDTH && i + 4 <= to; i += 4, bit = (bit + 4 * width) | 0) {
    const word = view.getInt32((at + (bit >> 3)) | 0, true) >> (bit & 7);
    target[i] = word & mask;
    target[i + 1] = (word >> width) & mask;
    target[i + 2] = (word >> (2 * width)) & mask;
    target[i + 3] = (word >> (3 * width)) & mask;
    margins |= (largest - (word & mask)) | (largest - ((word >> width) & mask));
    margins |= (largest - ((word >> (2 * width)) & mask)) | (largest - ((word >> (3 * width)) & mask));
  }
  for (; 2 * width <= WORD_WIDTH && i + 2 <= to; i += 2, bit = (bit + 2 * width) | 0) {
    const word = view.getInt32((at + (bit >> 3)) | 0, true) >> (bit & 7);
    target[i] = word & mask;
    target[i + 1] = (word >> width) & mask;
    margins |= (largest - (word & mask)) | (largest - ((word >> width) & mask));
  }
  for (; i < to; i++, bit = (bit + width) | 0) {
    const value = (view.getInt32((at + (bit >> 3)) | 0, true) >> (bit & 7)) & mask;
    margins |= largest - value;
    target[i] = value;
  }
  return margins;
}

/** Reads Parquet's mix of repeated and bit-packed runs, in which levels and dictionary codes are stored. */
export class HybridDecoder {
  private readonly view: DataView;
  /** The next run's header. */
  private at = 0;
  /** Values left in this run. */
  private left = 0;
  /** The run's value, or -1 if it is packed, from this bit on. */
  private repeated = -1;
  private bit = 0;

  constructor(
    private readonly bytes: Uint8Array,
    private readonly width: number,
    private readonly largest: number,
  ) {
    if (!(width <= 32)) throw new Error("a bit width is over 32");
    this.view = viewOf(bytes);
  }

  /** Skips `count` values if one run of `value` holds them all. */
  skipRun(value: number, count: number): boolean {
    while (this.left === 0) this.startRun();
    if (this.repeated !== value || this.left < count) return false;
    this.left -= count;
    return true;
  }

  read(target: Int32Array, count: number): void {
    for (let done = 0; done < count; ) {
      if (this.left === 0) {
        done = this.readShortRuns(target, done, count);
        if (done === count) return;
        this.startRun();
      }
      const end = Math.min(count, done + this.left);
      const { repeated } = this;
      if (repeated < 0) this.unpack(target, done, end);
      else for (let i = done; i < end; i++) target[i] = repeated;
      this.left -= end - done;
      done = end;
    }
  }

  /** Some writers never pack, and give nearly every value a run of its own. This takes such runs without ado. */
  private readShortRuns(target: Int32Array, from: number, to: number): number {
    const { view, width, largest } = this;
    const valueBytes = (width + 7) >> 3;
    const mask = (1 << (8 * valueBytes)) - 1;
    const lastWord = valueBytes < 4 ? view.byteLength - 4 : -1;
    let { at } = this;
    let done = from;
    for (; at <= lastWord && done + SHORT_RUN <= to; at += 1 + valueBytes) {
      const word = view.getInt32(at, true);
      const length = (word & 0xff) >> 1;
      const value = (word >> 8) & mask;
      if ((word & 1) !== 0 || length > SHORT_RUN || value > largest) break;
      // Writing too many is harmless, and spares a branch that can't be predicted.
      target[done] = target[done + 1] = target[done + 2] = target[done + 3] = value;
      done += length;
    }
    this.at = at;
    return done;
  }

  private startRun(): void {
    const { bytes, width } = this;
    let header = 0;
    for (let shift = 0, byte = 0x80; byte >= 0x80; shift += 7) {
      if (this.at >= bytes.length || shift > 28) throw new Error("levels or codes end too soon");
      byte = bytes[this.at++];
      header |= (byte & 0x7f) << shift;
    }
    const count = header >>> 1;
    this.bit = 8 * this.at;
    if (header & 1) {
      this.repeated = -1;
      this.left = 8 * count;
      this.at += count * width;
    } else {
      if (8 * (bytes.length - this.at) < width) throw new Error("levels or codes end too soon");
      this.repeated = 0;
      for (let shift = 0; shift < width; shift += 8) this.repeated |= bytes[this.at++] << shift;
      this.left = count;
      if (this.repeated < 0 || this.repeated > this.largest) throw new Error("a level or code is out of range");
    }
  }

  private unpack(target: Int32Array, from: number, to: number): void {
    const { bytes, width, bit, largest } = this;
    this.bit += (to - from) * width;
    let margins = 0;
    if (width <= WORD_WIDTH && this.bit + 32 <= 8 * bytes.length) {
      margins = unpackWords(this.view, Math.floor(bit / 8), bit & 7, width, largest, target, from, to);
    } else {
      if (this.bit > 8 * bytes.length) throw new Error("levels or codes end too soon");
      for (let i = from; i < to; i++) {
        target[i] = bitsAt(bytes, bit + (i - from) * width, width);
        margins |= target[i] | (largest - target[i]);
      }
    }
    if (margins < 0) throw new Error("a level or code is out of range");
  }
}
