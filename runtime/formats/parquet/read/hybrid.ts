import { viewOf } from "../../binary/bytes.js";

/** The widest value that a 32-bit word holds at any bit offset. */
const WORD_WIDTH = 25;

export function widthFor(largest: number): number {
  return 32 - Math.clz32(largest);
}

/** Up to 32 bits from any bit offset, as an unsigned number. Bytes past the end count as 0. */
export function bitsAt(bytes: Uint8Array, bit: number, width: number): number {
  const at = Math.floor(bit / 8);
  const shift = bit & 7;
  const word = bytes[at] | (bytes[at + 1] << 8) | (bytes[at + 2] << 16) | (bytes[at + 3] << 24);
  const bits = shift === 0 ? word : (word >>> shift) | (bytes[at + 4] << (32 - shift));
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
  for (let i = from, bit = shift; i < to; i++, bit = (bit + width) | 0) {
    const value = (view.getInt32((at + (bit >> 3)) | 0, true) >>> (bit & 7)) & mask;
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
      if (this.left === 0) this.startRun();
      const end = Math.min(count, done + this.left);
      const { repeated } = this;
      if (repeated < 0) this.unpack(target, done, end);
      else for (let i = done; i < end; i++) target[i] = repeated;
      this.left -= end - done;
      done = end;
    }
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
      this.repeated = bitsAt(bytes, this.bit, 8 * ((width + 7) >> 3));
      this.left = count;
      this.at += (width + 7) >> 3;
      if (this.repeated > this.largest || this.at > bytes.length) throw new Error("a level or code is out of range");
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
