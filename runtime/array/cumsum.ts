import { type Block, blockOperator, zeroBlock } from "./block.js";
import { sizeOf } from "./shape.js";

/** Bigints add and wrap through the same expressions as numbers. */
type Addable = Float64Array;

function extents({ shape }: Block, axis: number): [outer: number, length: number, inner: number] {
  return [sizeOf(shape.slice(0, axis)), shape[axis], sizeOf(shape.slice(axis + 1))];
}

/** A block's sums along an axis, which stays with length 1. */
export const blockTotals = blockOperator((axis: number, [block]) => {
  const [outer, length, inner] = extents(block, axis);
  const result = zeroBlock(block.dtype, block.shape.with(axis, 1));
  const [values, totals] = [block.data, result.data] as Addable[];
  for (let lane = 0, at = 0; lane < outer; lane++) {
    for (let step = 0; step < length; step++) {
      for (let i = lane * inner; i < (lane + 1) * inner; i++) totals[i] += values[at++];
    }
  }
  return result;
});

/** Running sums along an axis. A second block holds the sums of all that comes before the first. */
export const blockCumsum = blockOperator((axis: number, [block, carried]) => {
  const [outer, length, inner] = extents(block, axis);
  const sums = block.data.slice() as Addable;
  const before = carried?.data as Addable | undefined;
  for (let lane = 0; lane < outer && length > 0; lane++) {
    const start = lane * length * inner;
    if (before) for (let i = 0; i < inner; i++) sums[start + i] += before[lane * inner + i];
    for (let at = start + inner; at < start + length * inner; at++) sums[at] += sums[at - inner];
  }
  return { dtype: block.dtype, shape: block.shape, data: sums };
});
