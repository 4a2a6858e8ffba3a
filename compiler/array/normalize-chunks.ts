import { type DType, widthOf } from "../../runtime/array/dtype.js";
import { formatShape, type Shape, sizeOf } from "../../runtime/array/shape.js";
import { parseSize } from "../../runtime/sizes.js";
import { BLOCK_BYTES, type Chunks, longest, regular, shapeOf } from "./chunks.js";
import { arrayError, axisOf, show } from "./errors.js";

/** A length; each chunk's length; -1 for the whole axis; or `"auto"` or a size such as `"8MB"` for a whole block. */
export type AxisChunks = number | readonly number[] | string;

/** The same for all axes, a list with an entry for each, or a map from some axes to theirs. */
export type ChunksSpec =
  number | string | readonly AxisChunks[] | Readonly<Record<number, AxisChunks>> | ReadonlyMap<number, AxisChunks>;

const MAX_BLOCKS = 1_000_000;

type Refuse = (problem: string) => never;

/** Explicit sizes, as Dask makes them. An axis that a map leaves out keeps its `current` chunks, or is whole. */
export function normalizeChunks(spec: ChunksSpec, shape: Shape, dtype: DType, current?: Chunks): Chunks {
  const refuse: Refuse = (problem) => {
    throw arrayError("bad-chunks", `the chunks ${show(spec)} don't fit the shape ${formatShape(shape)}`, problem);
  };
  const wanted = byAxis(spec, shape, refuse).map((entry, axis) => entry ?? current?.[axis] ?? -1);
  const fixed = wanted.map((entry, axis) =>
    typeof entry === "string" ? undefined : checked(entry, shape[axis], axis, refuse),
  );
  const automatic = autoSize(fixed, shape, blockBytes(wanted, refuse) / widthOf(dtype));
  const sizes = fixed.map((entry) => entry ?? automatic);
  const blocks = sizeOf(
    sizes.map((size, axis) => (typeof size === "number" ? Math.ceil(shape[axis] / size) || 1 : size.length)),
  );
  if (blocks > MAX_BLOCKS) refuse(`they make ${blocks} blocks, and at most ${MAX_BLOCKS} can be run: use larger ones`);
  return sizes.map((size, axis) => (typeof size === "number" ? regular(shape[axis], size) : [...size]));
}

function byAxis(spec: ChunksSpec, shape: Shape, refuse: Refuse): readonly (AxisChunks | undefined)[] {
  if (typeof spec === "number" || typeof spec === "string") return shape.map(() => spec);
  if (Array.isArray(spec)) {
    if (shape.length === 1 && spec.length > 1 && spec.every((size) => typeof size === "number")) return [spec];
    return spec.length === shape.length ? spec : refuse(`give one entry for each of its ${shape.length} axes`);
  }
  if (typeof spec !== "object" || spec === null) refuse('give a size, a list, a map from axis to size, or "auto"');
  const entries: [unknown, AxisChunks][] = spec instanceof Map ? [...spec] : Object.entries(spec);
  const named = new Map(entries.map(([axis, entry]) => [axisOf(Number(axis), shape), entry]));
  return shape.map((_, axis) => named.get(axis));
}

function checked(entry: unknown, length: number, axis: number, refuse: Refuse): number | readonly number[] {
  const isLength = (size: unknown): size is number => Number.isSafeInteger(size) && (size as number) >= 0;
  if (entry === -1) return length;
  if (isLength(entry) && (entry > 0 || length === 0)) return Math.min(entry, length);
  if (!Array.isArray(entry) || entry.length === 0 || !entry.every(isLength)) {
    refuse(`axis ${axis} needs a whole number from 1, -1, "auto", or a list of lengths`);
  }
  const [total] = shapeOf([entry]);
  return total === length ? entry : refuse(`along axis ${axis} they add up to ${total}, not ${length}`);
}

function blockBytes(wanted: readonly AxisChunks[], refuse: Refuse): number {
  const sizes = new Set(
    wanted
      .filter((entry): entry is string => typeof entry === "string" && entry !== "auto")
      .map((text) => parseSize(text) ?? refuse(`${show(text)} is neither "auto" nor a size such as "8MB"`)),
  );
  return sizes.size > 1
    ? refuse("a size in bytes is for a whole block, so give only one")
    : ([...sizes][0] ?? BLOCK_BYTES);
}

/** The side of the largest cube along the open axes that keeps a block within so many elements. Short axes are whole. */
function autoSize(fixed: readonly (number | readonly number[] | undefined)[], shape: Shape, elements: number): number {
  const taken = fixed.map((entry) => (typeof entry === "object" ? longest(entry) : entry) || 1);
  const open = shape.filter((_, axis) => fixed[axis] === undefined).sort((a, b) => a - b);
  let room = elements / sizeOf(taken);
  let side = 1;
  for (const [i, length] of open.entries()) {
    side = room ** (1 / (open.length - i));
    if (length >= side) break;
    room /= length || 1;
  }
  return Math.max(1, Math.floor(side));
}
