import { findColumn, NULL, type Schema, sameSchema } from "../../runtime/vector/types.js";
import { ANY } from "../bind/arguments.js";
import { LIMITS } from "../bind/binder.js";
import { unify } from "../bind/expression.js";
import { compileError } from "../diagnostics.js";
import { type Flow, makeFlow } from "../lower/flow.js";
import { coalesce, oneAfterAnother, runsOf } from "../lower/partitions.js";
import { columnFrom, columnOf, distinctIn } from "../plan/estimates.js";
import { columnRef, literal } from "../plan/expr.js";
import { namesOf, type PlanNode } from "../plan/plan.js";
import { keepAbove, type NodeDefinition, withWantedColumns } from "./common/node.js";
import { memoised, projectOf } from "./common/plans.js";
import type { Verb } from "./common/verb.js";
import type { Plan } from "./index.js";

/** All inputs have the node's schema. */
export interface Concat extends PlanNode {
  readonly kind: "concat";
  readonly inputs: readonly Plan[];
}

const concat: Verb = {
  name: "concat",
  signature: "concat(table, …)",
  summary: "Appends the rows of other tables. Columns are matched by name; one that a table lacks is null there.",
  arity: [1, ANY],
  takesTables: true,
  bind(call, first) {
    const { binder, span } = call;
    const tables = [first, ...binder.problems.each(call.items, binder.table)];
    if (tables.some((table) => table.broken)) binder.problems.abandon();
    const names = [...new Set(tables.flatMap(({ plan }) => namesOf(plan.schema)))];
    const columns = binder.problems.each(names, (name) => {
      const cells = tables.map(({ plan: { schema } }) => {
        const position = findColumn(schema, name);
        return position < 0 ? literal(NULL, null) : columnRef(schema[position]);
      });
      return unify(binder, cells, `the columns named \`${name}\``, span);
    });
    const inputs = tables.map(({ plan }, t) =>
      projectOf(
        plan,
        names.map((name, c) => ({ name, expr: columns[c][t] })),
        span,
      ),
    );
    const unorderedBy = tables.find((table) => table.unorderedBy)?.unorderedBy;
    return { plan: { kind: "concat", inputs: spliced(inputs), schema: inputs[0].schema, span }, unorderedBy };
  },
};

/**
 * The inputs, with the longest `concat` among them replaced by its own, so that a chain is one node. Replacing all would
 * double the list each time that a table is appended to itself.
 */
function spliced(inputs: readonly Plan[]): readonly Plan[] {
  const tables = inputs.map((input) =>
    input.kind === "concat" && inputs.indexOf(input) === inputs.lastIndexOf(input) ? input.inputs : [input],
  );
  const longest = tables.reduce((best, { length }, i) => (length > tables[best].length ? i : best), 0);
  return inputs.slice(0, longest).concat(tables[longest], inputs.slice(longest + 1));
}

/** How many `concat`s lie below a node in a row, with other verbs between them, and how many tables they append. */
const nesting = memoised<{ readonly depth: number; readonly tables: number }>((node, inputs) => {
  const depth = inputs.reduce((most, input) => Math.max(most, input.depth), 0);
  if (node.kind !== "concat") return inputs.length === 0 ? { depth, tables: 1 } : inputs[0];
  return { depth: depth + 1, tables: inputs.reduce((sum, input) => sum + input.tables, 0) };
});

const LONG_CHAIN = 8;
const MOST_TABLES_PER_LINK = 16;

/**
 * In a chain such as `concat(a) | filter(…) | concat(b) | filter(…)`, each table would get all later filters, and each
 * verb a task for every table so far. A table that doubles is no such chain, and is left to reach the limit.
 */
function endsLongChain(node: Plan): boolean {
  const { depth, tables } = nesting(node);
  return depth >= LONG_CHAIN && tables <= MOST_TABLES_PER_LINK * depth;
}

/** Each task lists all inputs of its stage, so many tables are appended in levels. */
const MAX_INPUTS = 16;

function concatFlows(flows: readonly Flow[], schema: Schema): Flow {
  if (flows.length > MAX_INPUTS) {
    const parts = runsOf(flows.length, Math.ceil(flows.length / MAX_INPUTS)).map((run) => run.map((i) => flows[i]));
    return concatFlows(
      parts.map((part) => concatFlows(part, schema)),
      schema,
    );
  }
  const isCounted = flows.every((flow) => flow.rowCounts);
  const rowCounts = isCounted ? ([] as number[]).concat(...flows.map((flow) => flow.rowCounts ?? [])) : undefined;
  return makeFlow({ name: "concat", ...oneAfterAnother(flows), schema, rowCounts });
}

export const concatNode: NodeDefinition<Concat> = {
  kind: "concat",
  verbs: [concat],
  verify: ({ inputs, schema }) => inputs.every((input) => sameSchema(input.schema, schema)),
  columnsRead: (_, wanted) => wanted,
  prune: withWantedColumns,
  pushFilters: (node, terms) =>
    endsLongChain(node) ? keepAbove(node, terms) : { node, below: node.inputs.map(() => terms) },
  readsOrder: (_, isRead) => isRead,
  checksRows: () => false,
  estimate({ schema }, parts) {
    const origin = { rows: parts.reduce((rows, part) => rows + part.rows, 0) };
    const columns = schema.map(({ name, type }) => {
      const pieces = parts.map((part) => columnOf(part, name));
      const distinct = distinctIn(pieces);
      const width = pieces.reduce((widest, piece) => Math.max(widest, piece.width ?? 0), 0) || undefined;
      const guessed = pieces.some((piece) => piece.guessed);
      return [name, { ...columnFrom(type, origin, { distinct, width }), guessed }] as const;
    });
    return { rows: origin.rows, columns: new Map(columns) };
  },
  lower(node, flows, context) {
    const { schema, span } = node;
    const partitions = flows.reduce((count, flow) => count + flow.stage.partitions, 0);
    if (partitions > LIMITS.partitions) {
      const message = `this \`concat\` makes ${partitions} partitions, and a table can have at most ${LIMITS.partitions}`;
      throw compileError("too-large", message, "a table that is appended to itself doubles each time", span);
    }
    const flow = concatFlows(flows, schema);
    const suited = endsLongChain(node) ? context.partitionsFor(context.estimate(node).bytes) : partitions;
    return suited < partitions ? coalesce(flow, suited, "a long chain of `concat`s keeps its partitions few") : flow;
  },
  print: () => [],
};
