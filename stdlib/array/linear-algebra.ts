/** Factorizations of matrices that have many rows and few columns. Compute their parts together, to share the work. */
import * as factor from "../../compiler/array/build/factor.js";
import type { ArrayNode } from "../../compiler/array/node.js";
import type { DType } from "../../runtime/array/dtype.js";
import { NDArray } from "./array.js";
import { nodeOf } from "./array-base.js";
import type { Averaged, Promoted } from "./types.js";

function arraysOf<Parts>(nodes: Readonly<Record<string, ArrayNode>>): Parts {
  return Object.fromEntries(Object.entries<ArrayNode>(nodes).map(([name, node]) => [name, new NDArray(node)])) as Parts;
}

/** `q` has orthonormal columns, `r` is upper triangular with no negative entry on its diagonal, and their product is the matrix. */
export function qr<Type extends DType>(matrix: NDArray<Type>): Record<"q" | "r", NDArray<Averaged<Type>>> {
  return arraysOf(factor.qr(nodeOf(matrix)));
}

/** The thin decomposition: the matrix is `u.mul(s).matmul(vt)`, and the singular values `s` fall. */
export function svd<Type extends DType>(matrix: NDArray<Type>): Record<"u" | "s" | "vt", NDArray<Averaged<Type>>> {
  return arraysOf(factor.svd(nodeOf(matrix)));
}

/**
 * The shortest `x` that brings `a.matmul(x)` nearest to `b`; the sum of squared `residuals` for each column of `b`; and
 * the `rank` and singular values `s` of `a`.
 */
export function lstsq<A extends DType, B extends DType>(
  a: NDArray<A>,
  b: NDArray<B>,
): Record<"x" | "residuals" | "s", NDArray<Promoted<Averaged<A>, { dtype: Averaged<B> }>>> & {
  rank: NDArray<"int32">;
} {
  return arraysOf(factor.lstsq(nodeOf(a), nodeOf(b)));
}
