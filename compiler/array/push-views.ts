/**
 * Moves slices, transposes and rechunks towards the sources, and joins those that meet. Only the wanted elements are
 * then computed, and the elementwise steps on both sides of a view fuse.
 *
 *   before:  slice(add(transpose(x), 1))
 *   after:   add(view(x), 1)
 *   not:     past a step whose readers want different parts of it, which would then run twice
 */
import type { Span } from "../../runtime/errors.js";
import { contentHash } from "../content-hash.js";
import { everything, REPEAT, view } from "./build/views.js";
import { type ArrayNode, layout, locate, nodesUnder, type Selection } from "./node.js";

export function pushViews(root: ArrayNode): ArrayNode {
  const nodes = nodesUnder(root);
  const wanted = new Map(nodes.map((node) => [node, new Map<string, Selection>()]));
  const wantedOf = (node: ArrayNode): Map<string, Selection> => wanted.get(node) as Map<string, Selection>;
  /** The one selection that all of a node's readers want, if the node can pass it on. */
  function passedOn(node: ArrayNode): Selection | undefined {
    const selections = [...wantedOf(node).values()];
    const canPass = node.kind === "view" || node.kind === "elementwise";
    // A repeated element is better computed once.
    const repeats = ({ axes, chunks }: Selection): boolean =>
      axes.some(({ step }, i) => step === 0 && (chunks[i].length > 1 || chunks[i][0] !== 1));
    return canPass && selections.length === 1 && !repeats(selections[0]) ? selections[0] : undefined;
  }

  const requests = new Map<ArrayNode, string[]>();
  /** The line of the view that a selection stems from. */
  const spans = new Map<Selection, Span | undefined>();
  function request(node: ArrayNode, selection: Selection, span?: Span): string {
    spans.set(selection, span);
    const key = contentHash(selection);
    wantedOf(node).set(key, selection);
    return key;
  }
  const rootKey = request(root, everything(root.chunks));
  for (const node of nodes.toReversed()) {
    const selection = passedOn(node) ?? everything(node.chunks);
    const span = node.kind === "view" ? node.span : spans.get(selection);
    requests.set(
      node,
      node.inputs.map((input) => request(input, selectionOf(input, node, selection), span)),
    );
  }

  const built = new Map<ArrayNode, Map<string, ArrayNode>>();
  const find = (node: ArrayNode, key: string): ArrayNode => built.get(node)?.get(key) as ArrayNode;
  for (const node of nodes) {
    const inputs = node.inputs.map((input, i) => find(input, (requests.get(node) as string[])[i]));
    const passed = passedOn(node);
    const own = node.kind === "view" ? inputs[0] : { ...node, ...layout(node.dtype, (passed ?? node).chunks), inputs };
    const part = (selection: Selection): ArrayNode =>
      passed ? own : locate(view(own, selection), spans.get(selection));
    built.set(node, new Map([...wantedOf(node)].map(([key, selection]) => [key, part(selection)])));
  }
  return find(root, rootKey);
}

/** What a node needs of an input to give a selection of itself. */
function selectionOf(input: ArrayNode, node: ArrayNode, selection: Selection): Selection {
  if (node.kind === "view") return compose(node, selection);
  if (node.kind !== "elementwise") return everything(input.chunks);
  const isBroadcast = (axis: number): boolean => input.shape[axis] !== node.shape[axis];
  const { origin, axes, chunks } = selection;
  return {
    origin: origin.map((at, axis) => (isBroadcast(axis) ? 0 : at)),
    axes: axes.map((moving) => (isBroadcast(moving.axis) ? { axis: moving.axis, step: 1 } : moving)),
    chunks: chunks.map((sizes, i) => (isBroadcast(axes[i].axis) ? [1] : sizes)),
  };
}

function compose(inner: Selection, outer: Selection): Selection {
  const origin = [...inner.origin];
  for (const [i, { axis, step }] of inner.axes.entries()) if (step !== 0) origin[axis] += outer.origin[i] * step;
  const axes = outer.axes.map(({ axis, step }) => {
    const under = step === 0 ? REPEAT : inner.axes[axis];
    return under.step === 0 ? REPEAT : { axis: under.axis, step: step * under.step };
  });
  return { origin, axes, chunks: outer.chunks };
}
