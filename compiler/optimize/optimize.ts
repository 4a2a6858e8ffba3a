import { type Field, formatSchema, sameSchema } from "../../runtime/vector/types.js";
import type { Catalog } from "../lower/connector.js";
import type { Steps } from "../steps.js";
import { inputsOf, nodesOf, planHash } from "../verbs/common/plans.js";
import { definitionOf, type Plan } from "../verbs/index.js";
import type { Outputs } from "../verbs/outputs.js";
import { computeJoinKeys } from "./compute-join-keys.js";
import { foldConstants } from "./fold-constants.js";
import { joinBeforeAggregate } from "./join-before-aggregate.js";
import { lengthenPartitions } from "./lengthen-partitions.js";
import { limitWindow } from "./limit-window.js";
import { mergeProjects } from "./merge-projects.js";
import { pruneColumns } from "./prune-columns.js";
import { pruneFields } from "./prune-fields.js";
import { pushFilters } from "./push-filters.js";
import { pushJoinKeys } from "./push-join-keys.js";
import { pushLimits } from "./push-limits.js";
import { pushTopKBounds } from "./push-top-k-bounds.js";
import { removeDependentKeys } from "./remove-dependent-keys.js";
import { removeUnreadOrder } from "./remove-unread-order.js";
import { reorderJoins } from "./reorder-joins.js";
import { shareSubplans } from "./share-subplans.js";
import { topK } from "./top-k.js";
import { unshareScans } from "./unshare-scans.js";

/** A rewrite of a whole plan that keeps its rows and columns. It may remove an error, but never add one. */
export interface Rule {
  /** As `explain` shows it and `--disable-rule` takes it. */
  readonly name: string;
  /** Gives the same object when it finds nothing to do. */
  apply(plan: Plan, catalog: Catalog): Plan | Steps<Plan>;
}

/** In order. A rule comes again where a later one can give it more to do. */
export const RULES: readonly Rule[] = [
  unshareScans,
  pruneColumns,
  foldConstants,
  pushFilters,
  computeJoinKeys,
  reorderJoins,
  pushFilters,
  joinBeforeAggregate,
  removeDependentKeys,
  removeUnreadOrder,
  pushLimits,
  topK,
  pruneColumns,
  limitWindow,
  mergeProjects,
  foldConstants,
  shareSubplans,
  pushJoinKeys,
  lengthenPartitions,
  pushTopKBounds,
  pruneFields,
];

export interface Optimized {
  readonly plan: Outputs;
  /** The names of the rules that changed the plan, in order, if they were to be listed. */
  readonly fired: readonly string[];
}

/** Applies the enabled rules to an `outputs` node, and checks the plan after each. */
export function* optimize(
  root: Outputs,
  catalog: Catalog,
  isEnabled: (rule: string) => boolean,
  listsRules = false,
): Steps<Optimized> {
  const fired = new Set<string>();
  let plan = root;
  for (const rule of RULES.filter(({ name }) => isEnabled(name))) {
    const applied = rule.apply(plan, catalog);
    const next = ("kind" in applied ? applied : yield* applied) as Outputs;
    yield;
    const keptColumns = next.inputs.every((output, i) => sameSchema(output.schema, root.inputs[i].schema));
    const fault = keptColumns ? yield* findFault(next) : "the result has other columns";
    if (fault) {
      throw new Error(
        `a bug in tdq: after the rule ${rule.name}, ${fault}. Run with --disable-rule ${rule.name}, and please report this.`,
      );
    }
    if (listsRules && next !== plan && (rule === shareSubplans || (yield* differ(next, plan)))) fired.add(rule.name);
    plan = next;
  }
  return { plan, fired: [...fired] };
}

function* differ(a: Plan, b: Plan): Steps<boolean> {
  for (const node of [...nodesOf(a), ...nodesOf(b)]) {
    planHash(node);
    yield;
  }
  return planHash(a) !== planHash(b);
}

const verified = new WeakSet<Plan>();

/** What is inconsistent in a plan, if anything. A fault here is a bug in the binder or in a rule. */
function* findFault(root: Plan): Steps<string | undefined> {
  for (const node of nodesOf(root)) {
    if (verified.has(node)) continue;
    const schemas = inputsOf(node).map((input) => input.schema);
    if (!definitionOf(node).verify(node, schemas.length === 1 ? schemas[0] : ([] as Field[]).concat(...schemas))) {
      const inputs = schemas.map((schema) => formatSchema(schema));
      return `the ${node.kind} that gives ${formatSchema(node.schema)} doesn't fit its inputs ${inputs.join(" and ")}`;
    }
    verified.add(node);
    yield;
  }
  return undefined;
}
