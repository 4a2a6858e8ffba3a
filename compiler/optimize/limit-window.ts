/**
 * Tells a window that only the first rows of each group are read, so that it can drop most others before it sorts.
 *
 *   filter(n <= 2) over window(n = row_number())   ->   the same, with `limit: 2` on the window
 *
 * It must not fire when another call of the window, such as `sum` or `lead`, reads the later rows.
 */
import { canFail } from "../plan/expr.js";
import type { Filter, Window } from "../plan/plan.js";
import { rangeOf } from "../plan/ranges.js";
import { countParents, rewritePlan } from "../plan/walk.js";
import type { Rule } from "./rule.js";

export const limitWindow: Rule = {
  name: "limit-window",
  apply(plan) {
    const parents = countParents(plan);
    return rewritePlan(plan, (node, original) => {
      if (node.kind !== "filter" || node.input.kind !== "window") return node;
      if (parents.get((original as Filter).input) !== 1) return node;
      const limit = limitOf(node, node.input);
      return limit < (node.input.limit ?? Infinity) ? { ...node, input: { ...node.input, limit } } : node;
    });
  },
};

/** The later rows that remain get other numbers, which must not make the filter fail. */
function limitOf({ predicate }: Filter, { calls }: Window): number {
  if (canFail(predicate) || !calls.every(({ name }) => name === "row_number" || name === "rank")) return Infinity;
  let limit = Infinity;
  for (const { output } of calls) {
    const max = rangeOf([predicate], output)?.max;
    if (typeof max === "number") limit = Math.min(limit, Math.max(max, 1));
  }
  return limit;
}
