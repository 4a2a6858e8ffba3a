import { postOrder } from "../post-order.js";
import { inputsOf, type Plan, withInputs } from "./plan.js";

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

const asserting = new WeakMap<Plan, boolean>();

/** Whether an `assert` lies at or below a node, so that none of its rows may be skipped. */
export function hasAssert(root: Plan): boolean {
  for (const node of postOrder([root], (plan) => (asserting.has(plan) ? [] : inputsOf(plan)))) {
    if (asserting.has(node)) continue;
    asserting.set(node, node.kind === "assert" || inputsOf(node).some((input) => asserting.get(input)));
  }
  return asserting.get(root) as boolean;
}
