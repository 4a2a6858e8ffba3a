import { sameShape } from "../../../runtime/array/shape.js";
import { refine } from "../chunks.js";
import { axisOf, shapeMismatch } from "../errors.js";
import { type ArrayNode, layout } from "../node.js";
import { promote } from "../promotion.js";
import { astype } from "./elementwise.js";
import { insertAxes, rechunk } from "./views.js";

export function concatenate(parts: readonly ArrayNode[], along: number): ArrayNode {
  const [{ shape }] = parts;
  const axis = axisOf(along, shape);
  const odd = parts.find(
    (part) => part.shape.length !== shape.length || !sameShape(part.shape.with(axis, shape[axis]), shape),
  );
  if (odd) throw shapeMismatch("concatenate", shape, odd.shape, `they may differ only along axis ${axis}`);
  const dtype = parts.map((part) => part.dtype).reduce(promote);
  const chunks = shape.map((_, i) => {
    const chunkings = parts.map((part) => part.chunks[i]);
    return i === axis ? chunkings.flat() : refine(chunkings);
  });
  const inputs = parts.map((part) => rechunk(astype(part, dtype), chunks.with(axis, part.chunks[axis])));
  return inputs.length === 1 ? inputs[0] : { ...layout(dtype, chunks), kind: "concatenate", axis, inputs };
}

export function stack(parts: readonly ArrayNode[], along: number): ArrayNode {
  const [{ shape }] = parts;
  const axis = axisOf(along, shape, shape.length + 1);
  const odd = parts.find((part) => !sameShape(part.shape, shape));
  if (odd) throw shapeMismatch("stack", shape, odd.shape, "they must be equal");
  return concatenate(
    parts.map((part) => insertAxes(part, axis)),
    axis,
  );
}
