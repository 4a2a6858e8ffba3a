// Values in Parquet's plain encoding, as columns.

import { isUtf8 } from "node:buffer";
import type { Region } from "../../../kernels/heap.js";
import { kernels } from "../../../kernels/module.js";
import { scratch } from "../../../kernels/scratch.js";
import { viewOf } from "../../../vector/arrays.js";
import { columnFromValues } from "../../../vector/builder/index.js";
import { bytesAt } from "../../../vector/cells.js";
import { type Column, type NumberColumn, type TextColumn, textColumn } from "../../../vector/column.js";
import type { Value } from "../../../vector/value.js";
import { NO_BYTES, spreadBits } from "../../binary/blocks.js";
import { invalidText } from "../../binary/columns.js";
import { durationsOf, FLAGS, NumberDecoder, type NumberLayout } from "../../binary/numbers.js";
import { UuidPrinter } from "../../binary/uuids.js";
import { Physical } from "../format.js";
import type { LeafNode } from "./schema.js";

const { encodings, unpack, vectors } = kernels;

/** Which of a page's next values make the rows of a column. */
export interface Picks {
  /** How many values to pass. There is at least one, unless there are no rows. */
  readonly values: number;
  /** The address of each row's position among them; 0 if the rows are just the values. */
  readonly positions: number;
  readonly rows: number;
  readonly valid: Uint8Array | null;
}

export function everyValue(count: number): Picks {
  return { values: count, positions: 0, rows: count, valid: null };
}

/** The address of the rows' items, given that of the values'. Call it inside `withScratch`. */
export function picked(source: number, width: number, { positions, rows }: Picks): number {
  if (positions === 0) return source;
  const target = scratch(width * rows);
  if (width === 8) vectors.pick64(source, positions, rows, target);
  else if (width === 4) vectors.pick32(source, positions, rows, target);
  else unpack.pickAnyWidth(source, width, positions, rows, target);
  return target;
}

const NO_OFFSETS = new Int32Array(0);

export class PlainDecoder {
  private readonly numbers: NumberDecoder;
  private uuids: UuidPrinter | undefined;
  private starts: Int32Array = NO_OFFSETS;
  private ends: Int32Array = NO_OFFSETS;
  private bytes = NO_BYTES;
  /** The next byte, or for booleans the next bit. */
  private at = 0;

  constructor(
    private readonly leaf: LeafNode,
    private readonly region: Region,
  ) {
    this.numbers = new NumberDecoder(leaf.numbers ?? FLAGS, region);
  }

  /** The bytes must be in the kernels' memory. It may write to them. */
  start(bytes: Uint8Array): void {
    this.bytes = bytes;
    this.at = 0;
  }

  skip(count: number): void {
    const { physical, width } = this.leaf;
    if (physical === Physical.boolean) this.at += count;
    else if (width > 0) this.advance(count * width);
    else this.moveTo(encodings.skipValues(this.bytes.byteOffset, this.bytes.length, this.at, count));
  }

  /** The column is good until the next call. Call it inside `withScratch`. */
  read(picks: Picks): Column {
    const { type, width, numbers, isUuid } = this.leaf;
    if (numbers) {
      const column = width > 0 ? this.fixedNumbers(picks) : this.unevenNumbers(picks, numbers);
      return type.kind === "duration" ? durationsOf(column) : column;
    }
    if (type.kind === "null") return columnFromValues(type, new Array<Value>(picks.rows).fill(null));
    if (type.kind === "bool") return this.booleans(picks);
    const text = this.text(picks);
    if (isUuid) {
      this.uuids ??= new UuidPrinter(this.region);
      return this.uuids.print(text);
    }
    if (type.kind !== "duration") return text;
    const cell = (_: unknown, row: number): Value => (text.valid?.[row] === 0 ? null : intervalOf(bytesAt(text, row)));
    return columnFromValues(type, Array.from({ length: text.length }, cell));
  }

  /** Gives the offset before the step. */
  private advance(step: number): number {
    if (step > this.bytes.length - this.at) throw new Error("the values end too soon");
    this.at += step;
    return this.at - step;
  }

  private moveTo(offset: number): void {
    if (offset < 0) throw new Error("a value runs past its page");
    this.at = offset;
  }

  private fixedNumbers(picks: Picks): NumberColumn {
    const { width } = this.leaf;
    const source = this.bytes.byteOffset + this.advance(picks.values * width);
    return this.numbers.decodeAt(picked(source, width, picks), picks.rows, picks.valid);
  }

  /** Big-endian integers of any length, which are first brought to the layout's one width. */
  private unevenNumbers(picks: Picks, { width }: NumberLayout): NumberColumn {
    const column = this.text(picks);
    const padded = new Uint8Array(column.length * width);
    for (let row = 0; row < column.length; row++) {
      const value = bytesAt(column, row);
      const sign = value[0] >= 0x80 ? 0xff : 0;
      const kept = value.subarray(-width);
      const isCut = value.subarray(0, -width).some((byte) => byte !== sign) || (kept[0] ^ sign) >= 0x80;
      if (isCut) throw new Error("a decimal has more digits than its type");
      padded.fill(sign, row * width, (row + 1) * width).set(kept, (row + 1) * width - kept.length);
    }
    return this.numbers.decode(padded, 0, column.length, column.valid);
  }

  private booleans(picks: Picks): NumberColumn {
    const flags = scratch(picks.values);
    spreadBits(this.bytes, this.at, picks.values, flags);
    this.at += picks.values;
    return this.numbers.decodeAt(picked(flags, 1, picks), picks.rows, picks.valid);
  }

  private text(picks: Picks): TextColumn {
    const { values, positions, rows, valid } = picks;
    const { width, type } = this.leaf;
    const { bytes, at } = this;
    this.starts = this.region.grown(this.starts, Math.max(rows, values));
    this.ends = this.region.grown(this.ends, Math.max(rows, values));
    const { starts, ends } = this;
    if (width > 0) {
      this.advance(values * width);
      kernels.vectors.countUp(at, width, values, starts.byteOffset);
      kernels.vectors.countUp(at + width, width, values, ends.byteOffset);
    } else {
      this.moveTo(encodings.findValues(bytes.byteOffset, bytes.length, at, values, starts.byteOffset, ends.byteOffset));
      if (type.kind === "string" && !isUtf8(bytes.subarray(at, this.at))) throw invalidText();
    }
    if (positions !== 0) {
      kernels.bytes.copy(starts.byteOffset, picked(starts.byteOffset, 4, picks), 4 * rows);
      kernels.bytes.copy(ends.byteOffset, picked(ends.byteOffset, 4, picks), 4 * rows);
    }
    return textColumn(rows, valid, bytes, starts, ends);
  }
}

/** Months, days and milliseconds. Writers store negative months and days as if the fields were signed. */
function intervalOf(bytes: Uint8Array): Value {
  const view = viewOf(bytes);
  return [view.getInt32(0, true), view.getInt32(4, true), view.getUint32(8, true) * 1000];
}
