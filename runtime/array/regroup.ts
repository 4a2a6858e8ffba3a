/** Slicing, transposing and rechunking are one thing: blocks are cut into pieces, and pieces are joined into blocks. */
import { type Block, type Blocks, type Box, blockOperator, extract, onlyBlock, paste, zeroBlock } from "./block.js";
import type { DType } from "./dtype.js";
import { combinations, offsetOf, type Shape, sizeOf, stridesOf } from "./shape.js";

/** An axis of a view moves along this axis of its input by this step. With a step of 0 it repeats an element. */
export interface ViewAxis {
  readonly axis: number;
  readonly step: number;
}

/** Along one axis: `count` elements, from `from` in a source block, that go to `at` in chunk `chunk` of the result. */
export interface Segment {
  readonly from: number;
  readonly count: number;
  readonly chunk: number;
  readonly at: number;
}

export interface CutSpec {
  readonly axes: readonly ViewAxis[];
  /** The number of chunks along each axis of the result. */
  readonly grid: Shape;
}

export interface Cuts {
  /** The index in the block along the axes that the view doesn't move along, and 0 along the others. */
  readonly origin: readonly number[];
  /** For each axis of the result. */
  readonly segments: readonly (readonly Segment[])[];
}

export async function* cutBlock(
  { axes, grid }: CutSpec,
  [input]: readonly Blocks[],
  _task: unknown,
  { origin, segments }: Cuts,
): AsyncGenerator<Block> {
  const block = await onlyBlock(input);
  const own = stridesOf(block.shape);
  const units = axes.map(({ axis, step }) => (step === 0 ? 0 : own[axis]));
  const strides = axes.map(({ step }, axis) => step * units[axis]);
  for (const piece of combinations(segments)) {
    const field = (name: keyof Segment): number[] => piece.map((segment) => segment[name]);
    const shape = field("count");
    const start = offsetOf(origin, own) + offsetOf(field("from"), units);
    const isRun = stridesOf(shape).every((stride, axis) => shape[axis] === 1 || stride === strides[axis]);
    const data = isRun
      ? block.data.subarray(start, start + sizeOf(shape))
      : extract(block, { start, strides }, shape).data;
    const target = { partition: offsetOf(field("chunk"), stridesOf(grid)), at: field("at") };
    yield { dtype: block.dtype, shape, data, target };
  }
}

export async function* joinPieces(
  dtype: DType,
  [pieces]: readonly Blocks[],
  _task: unknown,
  { shape }: Box,
): AsyncGenerator<Block> {
  const size = sizeOf(shape);
  let whole: Block | undefined;
  let filled = 0;
  for await (const piece of pieces) {
    filled += piece.data.length;
    if (piece.data.length === size) {
      yield { dtype, shape, data: piece.data };
      return;
    }
    whole ??= zeroBlock(dtype, shape);
    paste(piece, whole, piece.target?.at ?? []);
  }
  if (filled !== size) throw new Error(`a block of ${size} elements was sent ${filled}`);
  yield whole ?? zeroBlock(dtype, shape);
}

/** The same elements in the same order, under another shape. */
export const reshapeBlock = blockOperator((_spec: null, [{ dtype, data }], { shape }: Box) => ({ dtype, shape, data }));
