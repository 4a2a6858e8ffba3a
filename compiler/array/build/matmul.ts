import { upTo } from "../../../runtime/array/shape.js";
import { refine, withinReason } from "../chunks.js";
import { shapeMismatch } from "../errors.js";
import { type ArrayNode, layout } from "../node.js";
import { promote } from "../promotion.js";
import { alignedChunks, astype, BROADCAST_RULE, broadcastShape, commonChunks, elementwise } from "./elementwise.js";
import { reduce } from "./reduce.js";
import { insertAxes, rechunk, sliceAxis, withRank } from "./views.js";

/** A task multiplies at most so many pairs of blocks. Longer sums become trees. */
const FAN_IN = 8;

export function matmul(a: ArrayNode, b: ArrayNode): ArrayNode {
  const batch = checkedBatch(a, b);
  const rank = batch.length + 2;
  const left = withRank(a, rank);
  const right = withRank(b.shape.length === 1 ? insertAxes(b, 1) : b, rank);
  const dtype = promote(a.dtype, b.dtype);
  const shared = refine([left.chunks[rank - 1], right.chunks[rank - 2]]);
  const chunks = withinReason(
    [...commonChunks([left, right], batch), left.chunks[rank - 2], right.chunks[rank - 1]],
    [left.chunks, right.chunks],
  );
  const inputs = [
    rechunk(astype(left, dtype), [...alignedChunks(left, batch, chunks), chunks[rank - 2], shared]),
    rechunk(astype(right, dtype), [...alignedChunks(right, batch, chunks), shared, chunks[rank - 1]]),
  ];
  const groups = upTo(Math.ceil(shared.length / FAN_IN)).map(() => 1);
  const products: ArrayNode = { ...layout(dtype, [groups, ...chunks]), kind: "products", fanIn: FAN_IN, inputs };
  let result = groups.length === 1 ? sliceAxis(products, 0, 0) : astype(reduce("sum", products, { axis: 0 }), dtype);
  if (b.shape.length === 1) result = sliceAxis(result, rank - 1, 0);
  return a.shape.length === 1 ? sliceAxis(result, rank - 2, 0) : result;
}

function checkDepth({ shape: a }: ArrayNode, { shape: b }: ArrayNode): void {
  if (a.length === 0 || b.length === 0) throw shapeMismatch("multiply", a, b, "use `mul` for a single number");
  const [columns, rows] = [a.at(-1), b.at(-2) ?? b[0]];
  if (columns === rows) return;
  throw shapeMismatch("multiply", a, b, `the first has ${columns} columns, but the second has ${rows} rows`);
}

/** The shape of the stack of matrices in a product. */
function checkedBatch(a: ArrayNode, b: ArrayNode): readonly number[] {
  checkDepth(a, b);
  return broadcastShape([a.shape.slice(0, -2), b.shape.slice(0, -2)], () =>
    shapeMismatch("multiply", a.shape, b.shape, `their leading axes must broadcast: ${BROADCAST_RULE}`),
  );
}

/** Unlike `matmul`, it pairs every row of the first with every matrix of the second. */
export function dot(a: ArrayNode, b: ArrayNode): ArrayNode {
  if (a.shape.length === 0 || b.shape.length === 0) return elementwise("mul", [a, b]);
  if (a.shape.length === 1 || b.shape.length <= 2) return matmul(a, b);
  checkDepth(a, b);
  const product = matmul(insertAxes(a, a.shape.length - 1, b.shape.length - 1), b);
  return sliceAxis(product, product.shape.length - 2, 0);
}
