/** What follows for a whole plan from the definitions of its nodes. Each fact is worked out once for a node. */

import { columnFrom, type Estimate, rowBytes } from "../plan/estimates.js";
import { type Expr, findCall } from "../plan/expr.js";
import { readsOnly, type Scan } from "../plan/plan.js";
import { postOrder } from "../post-order.js";
import type { PlanFacts } from "./common/node.js";
import { inputsOf, memoised } from "./common/plans.js";
import { definitionOf, type Plan } from "./index.js";

/** A guess at the size of a plan's result, from its sources' statistics. No answer may depend on it. */
export const estimate = memoised<Estimate>((node, inputs) => {
  const { rows, columns } = definitionOf(node).estimate(node, inputs);
  const origin = { rows };
  // Nothing is assumed of the columns that are new.
  const own = new Map(node.schema.map(({ name, type }) => [name, columns.get(name) ?? columnFrom(type, origin)]));
  return { rows, columns: own, bytes: rows * rowBytes(node.schema, { rows, columns: own }) };
});

/** Whether no row below a node may go unread: a check must see it, or it could still widen a source's types. */
export const mustReadAll = memoised<boolean>(
  (node, inputs) => definitionOf(node).checksRows(node) || inputs.includes(true),
);

/** Bounds the work on long pipelines. A forgotten term only loses an optimization. */
const MOST_TERMS = 64;

/** Conditions that filters below have made true of every row of a plan. */
const termsHolding = memoised<readonly Expr[]>((node, inputs) =>
  (definitionOf(node).termsHolding?.(node, inputs) ?? []).filter((term) => readsOnly(term, node)).slice(0, MOST_TERMS),
);

export const FACTS: PlanFacts = { estimate, mustReadAll, termsHolding };

/** The scan under a chain of nodes that each treat a row on its own; undefined for any other plan. */
export function rowwiseScan(root: Plan): Scan | undefined {
  let node = root;
  while (definitionOf(node).isRowwise) [node] = inputsOf(node);
  return node.kind === "scan" ? node : undefined;
}

/** The expressions that some plans evaluate. */
export function exprsIn(plans: readonly Plan[]): Expr[] {
  const found: Expr[] = [];
  for (const node of postOrder(plans, inputsOf)) {
    definitionOf(node).rewriteExprs?.(node, (expr) => {
      found.push(expr);
      return expr;
    });
  }
  return found;
}

/** Whether a plan gives rows to a function of the user's. */
const callsUsers = memoised<boolean>((node, inputs) => {
  let isCalled = node.kind === "mapPartitions" || inputs.includes(true);
  definitionOf(node).rewriteExprs?.(node, (expr) => {
    isCalled ||= findCall(expr, (call) => call.user) !== undefined;
    return expr;
  });
  return isCalled;
});

/** Whether a plan does far more with a scan's rows than read them: it calls users' functions, or writes most of them. */
export function outweighsReading(root: Plan, scan: Scan): boolean {
  if (callsUsers(root)) return true;
  return (
    root.kind === "write" && rowwiseScan(root.input) === scan && 2 * estimate(root.input).rows > estimate(scan).rows
  );
}
