// Brings a text column within the kernels' reach, copying only what isn't in their memory already.
import { viewAt } from "../kernels/module.js";
import { addressOf, scratch } from "../kernels/scratch.js";
import { addressOfDenseText, copyLocated, locateRows } from "./builder/text-copy.js";
import type { TextColumn } from "./column.js";
import { pick } from "./pick.js";
import { EVERY_ROW } from "./selections.js";

/** Row `i` lies from `bytes + starts[i]` up to `bytes + ends[i]`. `bytes` can be below 0, so add it first. */
export interface TextAddresses {
  readonly bytes: number;
  readonly starts: number;
  readonly ends: number;
}

/** The addresses of up to a batch of rows, with codes resolved. Call it inside `withScratch`. */
export function addressesOfText(column: TextColumn, length: number): TextAddresses {
  const starts = addressByRow(column.starts, column.codes, length);
  const ends = addressByRow(column.ends, column.codes, length);
  const bytes = addressOfDenseText(column.bytes, starts, ends, length);
  return bytes === undefined ? compacted(column, length) : { bytes, starts, ends };
}

function addressByRow(entries: Int32Array, codes: Int32Array | null, length: number): number {
  if (codes === null) return addressOf(entries, length);
  const target = scratch(4 * length);
  pick(entries, codes, length, viewAt(Int32Array, target, length));
  return target;
}

function compacted(column: TextColumn, length: number): TextAddresses {
  const size = locateRows(column, EVERY_ROW, length);
  const bytes = scratch(size);
  const starts = scratch(4 * length + 4);
  const offsets = viewAt(Int32Array, starts, length + 1);
  offsets[0] = 0;
  copyLocated(column.bytes, length, viewAt(Uint8Array, bytes, size), offsets, 0);
  return { bytes, starts, ends: starts + 4 };
}
