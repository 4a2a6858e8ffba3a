/** Arithmetic on chunk sizes. */
import type { Box } from "../../runtime/array/block.js";
import { combinations, type Shape, sameShape, sizeOf, upTo } from "../../runtime/array/shape.js";

/** For each axis, the length of each chunk. There is always at least one, and any may be 0. */
export type Chunks = readonly (readonly number[])[];

/** What `"auto"` aims for. A task has room for several such blocks under the least memory limit. */
export const BLOCK_BYTES = 4 << 20;

export function shapeOf(chunks: Chunks): number[] {
  return chunks.map((sizes) => sizes.reduce((sum, size) => sum + size, 0));
}

/** The number of chunks along each axis. */
export function gridOf(chunks: Chunks): number[] {
  return chunks.map((sizes) => sizes.length);
}

export function countBlocks(chunks: Chunks): number {
  return sizeOf(gridOf(chunks));
}

export function longest(sizes: readonly number[]): number {
  return sizes.reduce((most, size) => Math.max(most, size), 0);
}

/** In elements. */
export function largestBlock(chunks: Chunks): number {
  return sizeOf(chunks.map(longest));
}

export function sameChunks(a: Chunks, b: Chunks): boolean {
  return a.length === b.length && a.every((sizes, axis) => sameShape(sizes, b[axis]));
}

export function startsOf(sizes: readonly number[]): number[] {
  let end = 0;
  return sizes.map((size) => {
    end += size;
    return end - size;
  });
}

/** The index of each block in the grid, in the order of partitions. */
export function blockIndices(chunks: Chunks): number[][] {
  return combinations(gridOf(chunks).map(upTo));
}

export function boxesOf(chunks: Chunks): Box[] {
  const starts = chunks.map(startsOf);
  return blockIndices(chunks).map((index) => ({
    start: index.map((chunk, axis) => starts[axis][chunk]),
    shape: index.map((chunk, axis) => chunks[axis][chunk]),
  }));
}

/** Chunks of one size, and a shorter one for what is left. */
export function regular(length: number, size: number): number[] {
  return length === 0 ? [0] : upTo(Math.ceil(length / size)).map((i) => Math.min(size, length - i * size));
}

/** The fewest chunks that have all the edges of each chunking of one axis. */
export function refine(chunkings: readonly (readonly number[])[]): readonly number[] {
  if (chunkings.every((sizes) => sameShape(sizes, chunkings[0]))) return chunkings[0];
  const edges = [...new Set([...chunkings.flatMap(startsOf), ...shapeOf(chunkings)])].sort((a, b) => a - b);
  return edges.length === 1 ? [0] : edges.slice(1).map((edge, i) => edge - edges[i]);
}

export function runsOf<Item>(items: readonly Item[], length: number): Item[][] {
  return upTo(Math.ceil(items.length / length)).map((run) => items.slice(run * length, (run + 1) * length));
}

/** Splits the longest chunks in halves until no block has more than so many elements. */
export function limited(chunks: Chunks, elements: number): Chunks {
  let most: Shape = chunks.map(longest);
  while (sizeOf(most) > Math.max(1, elements)) {
    const axis = most.indexOf(longest(most));
    most = most.with(axis, Math.ceil(most[axis] / 2));
  }
  return chunks.map((sizes, axis) => sizes.flatMap((size) => regular(size, most[axis])));
}

/** Chunks for a result that can be far larger than its operands, such as a column times a row. */
export function withinReason(chunks: Chunks, operands: readonly Chunks[]): Chunks {
  const usual = Math.max(BLOCK_BYTES / 8, ...operands.map(largestBlock));
  return largestBlock(chunks) > 2 * usual ? limited(chunks, usual) : chunks;
}
