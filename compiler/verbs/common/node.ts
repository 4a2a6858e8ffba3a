/** What each kind of plan node tells the passes of the compiler, and the answers that several kinds share. */

import {
  type Field,
  fieldOf,
  findColumn,
  formatName,
  formatType,
  type Schema,
  sameSchema,
  sameType,
} from "../../../runtime/vector/types.js";
import type { Catalog, PendingWrite } from "../../lower/connector.js";
import type { LowerContext } from "../../lower/context.js";
import type { Flow } from "../../lower/flow.js";
import type { Estimate, RowsEstimate } from "../../plan/estimates.js";
import { canFail, columnsOf, type Expr, walkExpr } from "../../plan/expr.js";
import { type ColumnCall, equalMeansIdentical, namesOf, type PlanNode } from "../../plan/plan.js";
import type { Steps } from "../../steps.js";
import type { Plan } from "../index.js";
import { inputsOf } from "./plans.js";
import type { Verb } from "./verb.js";

export interface Unary extends PlanNode {
  readonly input: Plan;
}

export interface Binary extends PlanNode {
  readonly left: Plan;
  readonly right: Plan;
}

/** A member is optional only if leaving it out can't change an answer. */
export interface NodeDefinition<Node extends PlanNode> {
  readonly kind: Node["kind"];
  /** The verbs that are bound to this node, with their documentation. */
  readonly verbs: readonly Verb[];
  /** Whether the node fits the columns of its inputs, which `input` has one after another. */
  verify(node: Node, input: Schema): boolean;
  /** The columns that it needs from its inputs in order to give `wanted`. */
  columnsRead(node: Node, wanted: ReadonlySet<string>): Iterable<string>;
  /** The node, whose inputs have been cut down to those columns, giving at least `wanted`. */
  prune(node: Node, wanted: ReadonlySet<string>, facts: PlanFacts): Plan;
  /** Where the terms of the filters above it can be tested. They come in the order in which they run. */
  pushFilters(node: Node, terms: readonly Expr[], facts: PlanFacts, catalog: Catalog): Pushdown;
  /** Whether it depends on the order of the rows of an input, given whether its own order is read. */
  readsOrder(node: Node, isRead: boolean, catalog: Catalog, input: number): boolean;
  /** Whether it must see every row, even those that no result needs. */
  checksRows(node: Node): boolean;
  estimate(node: Node, inputs: readonly Estimate[]): RowsEstimate;
  lower(node: Node, inputs: readonly Flow[], context: Lowering): Flow | Steps<Flow>;
  /** Whether `lower` makes the stages of its only input too, if no other node reads that. It is then given no flow. */
  absorbsInput?(node: Node): boolean;
  /** Phrases for `explain`, in the language's own words. Empty ones are left out. */
  print(node: Node): string[];

  /** It treats each row on its own, so a result can be computed a few partitions at a time. */
  readonly isRowwise?: boolean;
  /** A cheaper plan, for when nothing reads the order of its rows. */
  unordered?(node: Node): Plan;
  /** The node with each of its expressions rewritten; the same object if none changes. */
  rewriteExprs?(node: Node, rewrite: (expr: Expr) => Expr): Plan;
  /** Conditions that are true of all of its rows, given those of each input. */
  termsHolding?(node: Node, inputs: readonly (readonly Expr[])[]): readonly Expr[];
  /**
   * For advice: why a term on these columns stays above it, or "earliest" if it could be tested no sooner.
   * `isComputed` says that a projection in between computes one of them.
   */
  obstacle?(node: Node, columns: readonly string[], isComputed: boolean): Obstacle | "earliest" | undefined;
}

/** The facts of `../facts.ts`. They are handed to a definition, as they depend on all definitions. */
export interface PlanFacts {
  estimate(plan: Plan): Estimate;
  mustReadAll(plan: Plan): boolean;
  termsHolding(plan: Plan): readonly Expr[];
}

/** The state of one lowering. */
export interface Lowering extends Omit<LowerContext, "estimate">, PlanFacts {
  /** Of a node below the one that is being lowered. */
  flowOf(plan: Plan): Flow;
  isShared(plan: Plan): boolean;
  /** Present if filters may skip partitions by their known divisions. It is called when one does. */
  readonly onCulled?: () => void;
  readonly writes: PendingWrite[];
}

export interface Pushdown {
  /** Absent for a filter, which dissolves into its terms. */
  readonly node?: Plan;
  /** The terms for each input. */
  readonly below?: readonly (readonly Expr[])[];
  readonly above?: readonly Expr[];
}

export interface Obstacle {
  readonly why: string;
  readonly hint?: string;
  /** It is the reason even for a term that can fail, which few nodes let pass. */
  readonly comesFirst?: boolean;
}

/** Whether a schema has all of these columns. */
export function hasColumns(schema: Schema, names: readonly string[]): boolean {
  return names.every((name) => findColumn(schema, name) >= 0);
}

export function hasField(schema: Schema, { name, type }: Field): boolean {
  const position = findColumn(schema, name);
  return position >= 0 && sameType(schema[position].type, type);
}

/** Whether a schema has the columns that an expression reads, with their types. */
export function canEvaluate(schema: Schema, root: Expr): boolean {
  if (root.kind === "column") return hasField(schema, root);
  let sound = true;
  walkExpr(root, (expr) => {
    sound &&= expr.kind !== "column" || hasField(schema, expr);
  });
  return sound;
}

/** For a node that gives the columns of its input, and itself reads those that `keysOf` lists. */
export function passesColumns<Node extends Plan & Unary>(
  keysOf: (node: Node) => readonly string[],
): Pick<NodeDefinition<Node>, "verify" | "columnsRead" | "prune"> {
  return {
    verify: (node, input) => sameSchema(node.schema, input) && hasColumns(input, keysOf(node)),
    columnsRead: (node, wanted) => [...wanted, ...keysOf(node)],
    prune: (node) => (node.schema === node.input.schema ? node : { ...node, schema: node.input.schema }),
  };
}

/** `prune` for a node that can give any of its columns. */
export function withWantedColumns<Node extends PlanNode>(node: Node, wanted: ReadonlySet<string>): Node {
  const schema = node.schema.filter(({ name }) => wanted.has(name));
  return schema.length === node.schema.length ? node : { ...node, schema };
}

/** `pushFilters` for a node that no term may pass. */
export function keepAbove(node: Plan, terms: readonly Expr[]): Pushdown {
  return { node, above: terms };
}

/** Passes to the first input the terms that can't fail and read only these columns. */
export function pushOnlyOn(node: Plan, terms: readonly Expr[], columns: readonly string[]): Pushdown {
  const allowed = new Set(columns);
  const passes = (term: Expr): boolean =>
    allowed.size > 0 && !canFail(term) && [...columnsOf(term)].every((name) => allowed.has(name));
  return { node, below: [terms.filter(passes)], above: terms.filter((term) => !passes(term)) };
}

/** For a node that keeps rows by their position. */
export const PICKS_BY_POSITION: Pick<NodeDefinition<Plan>, "pushFilters" | "obstacle" | "readsOrder"> = {
  pushFilters: keepAbove,
  obstacle: () => ({ why: "that would keep other rows", comesFirst: true }),
  readsOrder: () => true,
};

/** For a node that takes all of its inputs' columns and rows, in order, and gives none. */
export const ENDS_PLAN: Omit<NodeDefinition<Plan>, "kind" | "verbs" | "lower" | "print"> = {
  verify: ({ schema }) => schema.length === 0,
  columnsRead: (node) => inputsOf(node).flatMap(({ schema }) => namesOf(schema)),
  prune: (node) => node,
  pushFilters: keepAbove,
  readsOrder: () => true,
  checksRows: () => false,
  estimate: () => ({ rows: 0, columns: new Map() }),
};

/** For a node that works on groups of rows: a term can pass if it keeps or drops whole groups. */
export function groupsBy<Node extends Plan & { readonly calls?: readonly ColumnCall[] }>(
  keysOf: (node: Node) => readonly string[],
): Pick<NodeDefinition<Node>, "pushFilters" | "obstacle"> {
  return {
    pushFilters(node, terms) {
      const exact = keysOf(node).filter((key) => equalMeansIdentical(fieldOf(node.schema, key).type));
      return pushOnlyOn(node, terms, exact);
    },
    obstacle(node, columns) {
      if (node.calls?.some(({ output }) => columns.includes(output))) return "earliest";
      const other = columns.find((name) => !keysOf(node).includes(name));
      if (other !== undefined)
        return { why: `${formatName(other)} is not one of its keys, so its groups would lose rows` };
      const loose = columns.map((name) => fieldOf(node.schema, name).type).find((type) => !equalMeansIdentical(type));
      return loose && { why: `equal keys of type ${formatType(loose)} can differ, as 0.0 and -0.0 do` };
    },
  };
}

export function dependsOnOrder({ name }: ColumnCall, catalog: Catalog): boolean {
  const definition = catalog.functions.get(name);
  return definition?.kind !== "aggregate" || definition.readsOrder;
}
