/** QR factorization by Householder reflections. A matrix is a list of its columns, so that loops run along memory. */
import { type Block, zeroBlock } from "../block.js";

export type Columns = Float64Array[];

/** The columns of a block, with zeros below them up to `height`. */
export function columnsOf({ data, shape: [rows, width] }: Block, height = rows): Columns {
  const columns = Array.from({ length: width }, () => new Float64Array(height));
  for (const [c, column] of columns.entries()) {
    for (let row = 0; row < rows; row++) column[row] = data[row * width + c] as number;
  }
  return columns;
}

export function blockOf(columns: Columns, rows: number): Block {
  const width = columns.length;
  const block = zeroBlock("float64", [rows, width]);
  for (const [c, column] of columns.entries()) {
    for (let row = 0; row < rows; row++) block.data[row * width + c] = column[row];
  }
  return block;
}

export function identity(size: number): Columns {
  return Array.from({ length: size }, (_, c) => new Float64Array(size).fill(1, c, c + 1));
}

export function dot(a: Float64Array, b: Float64Array, from = 0): number {
  // Two sums, since each addition waits for the one before it.
  let even = 0;
  let odd = 0;
  let i = from;
  for (; i + 1 < a.length; i += 2) {
    even += a[i] * b[i];
    odd += a[i + 1] * b[i + 1];
  }
  return even + odd + (i < a.length ? a[i] * b[i] : 0);
}

export function addMultiple(target: Float64Array, factor: number, source: Float64Array, from = 0): void {
  for (let i = from; i < target.length; i++) target[i] += factor * source[i];
}

/** The Euclidean length, even where the squares would overflow or vanish. */
export function norm(vector: Float64Array, from = 0): number {
  const squares = dot(vector, vector, from);
  if (squares > 1e-280 && squares < 1e280) return Math.sqrt(squares);
  return vector.subarray(from).reduce((length, value) => Math.hypot(length, value), 0);
}

/** A matrix with at least as many rows as columns, as Q times R. R's diagonal is never negative. */
export class Factored {
  /** Reflection `k` is `I - weights[k] v vᵀ`, where `v` is 1 and then what lies below the diagonal in column `k`. */
  private readonly weights: number[] = [];

  /** It takes over the columns. */
  constructor(private readonly columns: Columns) {
    for (const [k, column] of columns.entries()) {
      const [top, below] = [column[k], norm(column, k + 1)];
      if (below === 0) {
        this.weights.push(0);
        continue;
      }
      const diagonal = (top > 0 ? -1 : 1) * Math.hypot(top, below);
      for (let row = k + 1; row < column.length; row++) column[row] /= top - diagonal;
      column[k] = diagonal;
      this.weights.push((diagonal - top) / diagonal);
      for (const later of columns.slice(k + 1)) this.reflect(k, later);
    }
  }

  r(): Columns {
    const { columns } = this;
    return columns.map((column, c) =>
      Float64Array.from(columns, (_, row) => (row <= c ? this.sign(row) * column[row] + 0 : 0)),
    );
  }

  /** Q times a matrix that has a row for each column of Q. */
  timesQ(matrix: Columns): Columns {
    return matrix.map((short) => {
      const column = new Float64Array(this.columns[0].length);
      column.set(short.map((value, row) => this.sign(row) * value));
      for (let k = this.columns.length - 1; k >= 0; k--) this.reflect(k, column);
      return column;
    });
  }

  private sign(k: number): number {
    return this.columns[k][k] < 0 ? -1 : 1;
  }

  private reflect(k: number, target: Float64Array): void {
    const amount = this.weights[k] * (target[k] + dot(this.columns[k], target, k + 1));
    target[k] -= amount;
    addMultiple(target, -amount, this.columns[k], k + 1);
  }
}
