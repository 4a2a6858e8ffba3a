/**
 * Drops each column as soon as nothing above needs it, down into the scans.
 *
 *   before:  scan(a, b, c) | sort(a) | project(b)
 *   after:   scan(a, b) | sort(a) | project(b)
 *   not:     the columns of `distinct()`, all of which are its keys
 */

import { namesOf } from "../plan/plan.js";
import type { Steps } from "../steps.js";
import { inputsOf, keepColumns, nodesOf, rewriteInSteps, withInputs } from "../verbs/common/plans.js";
import { FACTS } from "../verbs/facts.js";
import { definitionOf, type Plan } from "../verbs/index.js";
import type { Rule } from "./optimize.js";

export const pruneColumns: Rule = { name: "prune-columns", apply: withoutUnreadColumns };

export function* withoutUnreadColumns(plan: Plan): Steps<Plan> {
  const nodes = nodesOf(plan);
  const wanted = new Map(nodes.map((node) => [node, new Set<string>()]));
  const wantedOf = (node: Plan): Set<string> => wanted.get(node) as Set<string>;
  const reads = new Map<Plan, string[][]>();
  for (const node of nodes.toReversed()) {
    const read = new Set(definitionOf(node).columnsRead(node, wantedOf(node)));
    const byInput = inputsOf(node).map((input) => namesOf(input.schema).filter((name) => read.has(name)));
    for (const [i, input] of inputsOf(node).entries()) for (const name of byInput[i]) wantedOf(input).add(name);
    reads.set(node, byInput);
    yield;
  }

  return yield* rewriteInSteps(plan, (node, original) => {
    const read = reads.get(original) as string[][];
    const inputs = inputsOf(node).map((input, i) => (node.kind === "project" ? input : keepColumns(input, read[i])));
    return definitionOf(node).prune(withInputs(node, inputs), wantedOf(original), FACTS);
  });
}
