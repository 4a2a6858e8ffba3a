/**
 * Moves each term of a filter as close to its source as it can go, and hands it to the scan as a hint.
 *
 *   before:  scan | sort(k) | filter(x > 0)
 *   after:   scan | filter(x > 0) | sort(k)
 *   not:     take(5) | filter(x > 0), which would keep other rows; nor past a window, an assert or a shared node.
 *            A term that can fail never passes a term or a node that drops rows.
 */

import type { Span } from "../../runtime/errors.js";
import { contentHash } from "../content-hash.js";
import { conjunction, type Expr } from "../plan/expr.js";
import type { Pushdown } from "../verbs/common/node.js";
import { countParents, filterOf, inputsOf, nodesOf, rewriteInSteps, withInputs } from "../verbs/common/plans.js";
import { FACTS } from "../verbs/facts.js";
import { definitionOf, type Plan } from "../verbs/index.js";
import type { Rule } from "./optimize.js";

/** Bounds the work on long pipelines. Later terms stay where they have got to. */
const MOST_TERMS = 128;

export const pushFilters: Rule = {
  name: "push-filters",
  apply(plan, catalog) {
    const nodes = nodesOf(plan);
    const parents = countParents(plan);
    const arriving = new Map<Plan, readonly Expr[]>();
    const spans = new Map<Plan, Span | undefined>();
    const steps = new Map<Plan, Pushdown>();
    for (const node of nodes.toReversed()) {
      if (node.kind === "filter") spans.set(node, node.span);
      const terms = arriving.get(node) ?? [];
      const step = definitionOf(node).pushFilters(node, withoutRepeats(terms.slice(0, MOST_TERMS)), FACTS, catalog);
      steps.set(node, { ...step, above: [...(step.above ?? []), ...terms.slice(MOST_TERMS)] });
      for (const [i, input] of inputsOf(node).entries()) {
        if (parents.get(input) !== 1 || !step.below?.[i]?.length) continue;
        arriving.set(input, step.below[i]);
        spans.set(input, spans.get(node) ?? node.span);
      }
    }

    return rewriteInSteps(plan, (rebuilt, original) => {
      const { node, below, above = [] } = steps.get(original) as Pushdown;
      const filtered = (input: Plan, terms: readonly Expr[]): Plan =>
        filterOf(input, conjunction(terms), spans.get(original));
      const inputs = inputsOf(original).map((input, i) =>
        filtered(inputsOf(rebuilt)[i], parents.get(input) === 1 ? [] : (below?.[i] ?? [])),
      );
      return filtered(node ? withInputs(node, inputs) : inputs[0], above);
    });
  },
};

function withoutRepeats(terms: readonly Expr[]): readonly Expr[] {
  return terms.length < 2 ? terms : [...new Map(terms.map((term) => [contentHash(term), term])).values()];
}
