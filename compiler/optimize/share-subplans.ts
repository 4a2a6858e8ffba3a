/**
 * Computes equal subplans once, and reads a source once for all who need it.
 *
 *   before:  outputs(write(scan(a)), write(scan(b)))
 *   after:   outputs(write(project(s, a)), write(project(s, b))), with s = scan(a, b)
 *   not:     two scans of a columnar source within one output: each reads only its own columns and row groups
 */

import type { Catalog } from "../lower/connector.js";
import { namesOf, type Scan } from "../plan/plan.js";
import { inputsOf, keepColumns, nodesOf, planHash, rewriteInSteps } from "../verbs/common/plans.js";
import type { Plan } from "../verbs/index.js";
import type { Rule } from "./optimize.js";

export const shareSubplans: Rule = {
  name: "share-subplans",
  apply(plan, catalog) {
    const common = commonScans(plan, catalog);
    const known = new Map<string, Plan>();
    return rewriteInSteps(plan, (node) => {
      const scan = node.kind === "scan" && common.get(node.source.id);
      const result = scan ? keepColumns(scan, namesOf(node.schema)) : node;
      if (result.kind === "write") return result;
      const first = known.get(planHash(result)) ?? result;
      known.set(planHash(result), first);
      return first;
    });
  },
};

/** For each source that is better read once, a scan that serves all of its readers. */
function commonScans(plan: Plan, catalog: Catalog): Map<string, Scan> {
  const readers = new Map<string, { readonly scans: Map<string, Scan>; readonly outputs: Set<Plan> }>();
  for (const output of inputsOf(plan)) {
    for (const node of nodesOf(output)) {
      if (node.kind !== "scan" || !catalog.connectors.has(node.source.connector)) continue;
      const found = readers.get(node.source.id) ?? { scans: new Map(), outputs: new Set() };
      found.scans.set(planHash(node), node);
      found.outputs.add(output);
      readers.set(node.source.id, found);
    }
  }
  const common = new Map<string, Scan>();
  for (const [id, { scans, outputs }] of readers) {
    const [first, ...others] = scans.values();
    if (others.length === 0 || (outputs.size === 1 && catalog.connectors.get(first.source.connector)?.pushdown.columns))
      continue;
    const names = new Set([first, ...others].flatMap((scan) => namesOf(scan.schema)));
    common.set(id, { ...first, schema: first.source.schema.filter(({ name }) => names.has(name)), hints: [] });
  }
  return common;
}
