/** The singular value decomposition of a square matrix, by one-sided Jacobi rotations. */
import { RunError } from "../../errors.js";
import { type Columns, dot, Factored, identity, norm } from "./householder.js";

/** The matrix is `u · diag(values) · vᵀ`, and the values fall. */
export interface Decomposition {
  readonly u: Columns;
  readonly values: number[];
  readonly v: Columns;
}

/** It converges quadratically, in about ten. */
const MAX_SWEEPS = 100;
/** In a matrix whose longest column has length 1, a column with a smaller square is rounding error. */
const NEGLIGIBLE = 1e-200;

export function decompose(matrix: Columns): Decomposition {
  const scale = matrix.reduce((most, column) => Math.max(most, norm(column)), 0) || 1;
  if (!matrix.every((column) => column.every(Number.isFinite))) {
    throw new RunError("bad-value", "a matrix with NaN or an infinity has no singular values", {
      hint: "replace them first, with `where` and `isFinite`",
    });
  }
  const columns = matrix.map((column) => column.map((value) => value / scale));
  const v = identity(columns.length);
  for (let sweeps = 1; sweep(columns, v); sweeps++) {
    if (sweeps === MAX_SWEEPS) throw new RunError("no-convergence", "the singular values didn't converge");
  }
  const lengths = columns.map((column) => norm(column));
  const order = [...lengths.keys()].sort((a, b) => lengths[b] - lengths[a]);
  // Dividing by the lengths would leave no direction for a zero column; a QR factorization completes the basis.
  const u = new Factored(order.map((c) => columns[c])).timesQ(identity(columns.length));
  return { u, values: order.map((c) => lengths[c] * scale), v: order.map((c) => v[c]) };
}

/** Makes each pair of columns orthogonal in turn, and says whether any wasn't. */
function sweep(columns: Columns, v: Columns): boolean {
  const tolerance = Number.EPSILON * Math.sqrt(columns.length);
  let rotated = false;
  for (let i = 0; i < columns.length; i++) {
    for (let j = i + 1; j < columns.length; j++) {
      const [a, b] = [columns[i], columns[j]];
      const [first, second, shared] = [dot(a, a), dot(b, b), dot(a, b)];
      const isSettled = Math.abs(shared) <= tolerance * Math.sqrt(first) * Math.sqrt(second);
      if (isSettled || Math.min(first, second) < NEGLIGIBLE) continue;
      const ratio = (second - first) / (2 * shared);
      const tangent = (ratio < 0 ? -1 : 1) / (Math.abs(ratio) + Math.hypot(1, ratio));
      rotate(a, b, tangent);
      rotate(v[i], v[j], tangent);
      rotated = true;
    }
  }
  return rotated;
}

function rotate(a: Float64Array, b: Float64Array, tangent: number): void {
  const cosine = 1 / Math.hypot(1, tangent);
  const sine = cosine * tangent;
  for (let row = 0; row < a.length; row++) {
    const first = a[row];
    a[row] = cosine * first - sine * b[row];
    b[row] = sine * first + cosine * b[row];
  }
}
