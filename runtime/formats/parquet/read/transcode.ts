// The rarer encodings, each turned into the plain one so that one set of decoders serves them all.

import { checkBlockSize } from "../../../io/codecs/index.js";
import { kernels } from "../../../kernels/module.js";
import { scratch, withScratch } from "../../../kernels/scratch.js";
import type { BlockBuffer } from "../../binary/blocks.js";
import { Encoding, Physical } from "../format.js";
import type { LeafNode } from "./schema.js";

const { encodings } = kernels;

/** Whether a page holds the lengths of its values, or of their prefixes and suffixes, and then their bytes. */
export function isInPieces(physical: number, encoding: number): boolean {
  const isBytes = physical === Physical.bytes || physical === Physical.fixed;
  return isBytes && (encoding === Encoding.deltaLengthByteArray || encoding === Encoding.deltaByteArray);
}

/** `slots` counts a page's values and its nulls. */
export function toPlain(
  { physical, width }: LeafNode,
  encoding: number,
  bytes: Uint8Array,
  slots: number,
  output: BlockBuffer,
): Uint8Array {
  const isInteger = physical === Physical.int32 || physical === Physical.int64;
  if (encoding === Encoding.plain || bytes.length === 0) return bytes;
  if (encoding === Encoding.byteStreamSplit && width > 0) {
    if (bytes.length % width !== 0) throw new Error("split streams differ in length");
    const plain = output.take(bytes.length);
    encodings.joinStreams(bytes.byteOffset, width, bytes.length / width, plain.byteOffset);
    return plain;
  }
  if (encoding === Encoding.deltaBinaryPacked && isInteger) {
    const plain = output.take(width * countDeltas(bytes, slots, width));
    readDeltas(bytes, width, plain.byteOffset);
    return plain;
  }
  if (isInPieces(physical, encoding)) {
    return withScratch(() => joinPieces(bytes, encoding === Encoding.deltaByteArray, slots, width, output));
  }
  throw new Error(`encoding ${encoding} isn't supported for this type`);
}

export function countDeltas(bytes: Uint8Array, slots: number, width: number): number {
  const count = encodings.countDeltas(bytes.byteOffset, bytes.length);
  if (count > slots) throw new Error("a delta header is wrong");
  checkBlockSize(width * count);
  return count;
}

/** Gives the bytes that follow the run. */
export function readDeltas(bytes: Uint8Array, width: number, target: number): Uint8Array {
  const length = encodings.readDeltas(bytes.byteOffset, bytes.length, width, target);
  if (length < 0) throw new Error(`a delta block ${length === encodings.MALFORMED ? "is malformed" : "ends too soon"}`);
  return bytes.subarray(length);
}

function joinPieces(
  bytes: Uint8Array,
  hasPrefixes: boolean,
  slots: number,
  width: number,
  output: BlockBuffer,
): Uint8Array {
  const count = countDeltas(bytes, slots, 4);
  const [prefixes, suffixes] = [hasPrefixes ? scratch(4 * count) : 0, scratch(4 * count)];
  const rest = hasPrefixes ? readDeltas(bytes, 4, prefixes) : bytes;
  if (countDeltas(rest, slots, 4) !== count) throw new Error("prefixes and suffixes differ in number");
  const pieces = readDeltas(rest, 4, suffixes);
  const total = encodings.measurePieces(prefixes, suffixes, count, pieces.length, width);
  if (total < 0) throw new Error("a value has an impossible length");
  checkBlockSize(total);
  const plain = output.take(total);
  encodings.joinPieces(prefixes, suffixes, count, pieces.byteOffset, width, plain.byteOffset);
  return plain;
}
