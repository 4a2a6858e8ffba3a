/** The matrix product of floats: packs panels for the WebAssembly kernel in assembly/. */
import { setFlagsFromString } from "node:v8";
import { instantiate, type Wasm } from "../formats/text/wasm.js";
import { WASM_BASE64 as FUSED_BASE64 } from "./fused-product.wasm.js";
import { WASM_BASE64 } from "./product.wasm.js";

type Floats = Float32Array | Float64Array;
type Multiply = (rows: number, columns: number, depth: number) => void;
type Kernel = Wasm<"left" | "right" | "sums", Readonly<Record<"float32" | "float64", Multiply>>>;

/** The sizes of a product: `rows` by `depth`, times `depth` by `columns`. */
export interface ProductSizes {
  readonly rows: number;
  readonly depth: number;
  readonly columns: number;
}

// The kernel's own sizes.
const SIDE = 512;
const DEPTH = 256;
const STRIP_ROWS = 4;
const STRIP_BYTES = 32;

let kernel: Kernel | undefined;

/** Fused multiply-adds more than double the speed. They are part of relaxed SIMD, which Node 20 keeps behind a flag. */
function loadKernel(): Kernel {
  // The flag stays set, or one thread could clear it while another compiles.
  if (process.versions.node.startsWith("20.")) setFlagsFromString("--experimental-wasm-relaxed-simd");
  try {
    return instantiate<Kernel>(FUSED_BASE64);
  } catch {
    return instantiate<Kernel>(WASM_BASE64);
  }
}

/** Adds the product of `a` and `b` to `c`. All are row-major, and of one type. */
export function addFloatProduct(a: Floats, b: Floats, c: Floats, { rows, depth, columns }: ProductSizes): void {
  kernel ??= loadKernel();
  const { buffer } = kernel.memory;
  const [Panel, multiply] = c instanceof Float32Array ? [Float32Array, kernel.float32] : [Float64Array, kernel.float64];
  const [left, right, sums] = [kernel.left, kernel.right, kernel.sums].map(({ value }) => new Panel(buffer, value));
  const stripColumns = STRIP_BYTES / c.BYTES_PER_ELEMENT;
  for (const [row, height] of evenRuns(rows, SIDE)) {
    for (const [column, width] of evenRuns(columns, SIDE)) {
      const [fullHeight, fullWidth] = [roundUp(height, STRIP_ROWS), roundUp(width, stripColumns)];
      const corner = row * columns + column;
      copyRows(c.subarray(corner), columns, sums, fullWidth, height, width);
      for (const [first, count] of evenRuns(depth, DEPTH)) {
        pack(a.subarray(row * depth + first), depth, 1, height, count, left, STRIP_ROWS);
        pack(b.subarray(first * columns + column), 1, columns, width, count, right, stripColumns);
        multiply(fullHeight, fullWidth, count);
      }
      copyRows(sums, fullWidth, c.subarray(corner), columns, height, width);
    }
  }
}

function roundUp(count: number, unit: number): number {
  return Math.ceil(count / unit) * unit;
}

/** The start and length of each of the fewest runs of at most `most`. */
function evenRuns(length: number, most: number): [start: number, length: number][] {
  const count = Math.ceil(length / most);
  const size = roundUp(length / count, 8);
  return Array.from({ length: count }, (_, i) => [i * size, Math.min(size, length - i * size)]);
}

function copyRows(from: Floats, fromStep: number, to: Floats, toStep: number, rows: number, width: number): void {
  for (let row = 0; row < rows; row++) to.set(from.subarray(row * fromStep, row * fromStep + width), row * toStep);
}

/**
 * Interleaves lines (rows of the left matrix, or columns of the right one) in strips, four at a time. The last line
 * stands in for those beyond it, whose sums are never read.
 */
function pack(
  source: Floats,
  lineStep: number,
  depthStep: number,
  lines: number,
  depth: number,
  panel: Floats,
  strip: number,
): void {
  const last = lines - 1;
  for (let line = 0; line < lines; line += 4) {
    const first = line * lineStep;
    const second = Math.min(line + 1, last) * lineStep;
    const third = Math.min(line + 2, last) * lineStep;
    const fourth = Math.min(line + 3, last) * lineStep;
    let to = (line - (line % strip)) * depth + (line % strip);
    for (let k = 0, from = 0; k < depth; k++, from += depthStep, to += strip) {
      panel[to] = source[first + from];
      panel[to + 1] = source[second + from];
      panel[to + 2] = source[third + from];
      panel[to + 3] = source[fourth + from];
    }
  }
}
