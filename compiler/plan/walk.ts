import { contentHash } from "../content-hash.js";
import { postOrder } from "../post-order.js";
import { inputsOf, type Plan, type Scan, withInputs } from "./plan.js";

/** Each node once, inputs first. */
export function nodesOf(root: Plan): Plan[] {
  return postOrder([root], inputsOf);
}

/**
 * Rewrites from the scans up, keeping shared nodes shared. `rewrite` gets each node over its rewritten inputs, and the
 * node as it was.
 */
export function rewritePlan(root: Plan, rewrite: (node: Plan, original: Plan) => Plan): Plan {
  const done = new Map<Plan, Plan>();
  for (const node of nodesOf(root)) {
    const inputs = inputsOf(node).map((input) => done.get(input) as Plan);
    done.set(node, rewrite(withInputs(node, inputs), node));
  }
  return done.get(root) as Plan;
}

/** How often each node is read. The root counts once. */
export function countParents(root: Plan): Map<Plan, number> {
  const counts = new Map<Plan, number>([[root, 1]]);
  for (const node of nodesOf(root)) {
    for (const input of inputsOf(node)) counts.set(input, (counts.get(input) ?? 0) + 1);
  }
  return counts;
}

/** Remembers `derive` for each node. It gets the results for the node's inputs, and never recurses. */
function memoised<Result>(derive: (node: Plan, inputs: readonly Result[]) => Result): (root: Plan) => Result {
  const results = new WeakMap<Plan, Result>();
  const resultOf = (node: Plan): Result => results.get(node) as Result;
  return (root) => {
    for (const node of postOrder([root], (plan) => (results.has(plan) ? [] : inputsOf(plan)))) {
      if (!results.has(node)) results.set(node, derive(node, inputsOf(node).map(resultOf)));
    }
    return resultOf(root);
  };
}

/** Whether no row below a node may go unread: a check must see it, or it could still widen a source's types. */
export const mustReadAll = memoised<boolean>((node, inputs) => {
  if (node.kind === "scan") return node.source.provisional === true;
  return node.kind === "assert" || (node.kind === "join" && node.validate !== undefined) || inputs.includes(true);
});

/** Equal for plans that do the same. */
export const planHash = memoised<string>((node, inputs) => {
  const own = { ...node, input: undefined, left: undefined, right: undefined, inputs };
  return contentHash(node.kind === "scan" ? { ...own, source: node.source.id } : own);
});

/** The scan under a chain of nodes that each treat a row on its own; undefined for any other plan. */
export function rowwiseScan(root: Plan): Scan | undefined {
  let node = root;
  while (node.kind === "filter" || node.kind === "project" || node.kind === "explode" || node.kind === "assert")
    node = node.input;
  return node.kind === "scan" ? node : undefined;
}
