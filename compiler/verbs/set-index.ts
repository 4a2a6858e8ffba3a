import { type DataType, fieldOf, formatName, hasDate, listOf, TIMESTAMP } from "../../runtime/vector/types.js";
import { compareValues, type Exact, type Value } from "../../runtime/vector/value.js";
import { castValue } from "../../runtime/vector/values/cast.js";
import { subtractExact } from "../../runtime/vector/values/exact.js";
import { formatDate, type Period, parsePeriod } from "../../runtime/vector/values/iso-time.js";
import { LIMITS } from "../bind/binder.js";
import { applyScalar } from "../bind/expression.js";
import { constantOf, countOption, exactly, typedValue } from "../bind/options.js";
import { MAX_PARTITIONS } from "../lower/context.js";
import { ascending } from "../lower/ordering.js";
import { fewerPartitions } from "../lower/partitions.js";
import { columnRef, conjunction, type LiteralExpr, literal } from "../plan/expr.js";
import { formatLiteral, labelled } from "../plan/print.js";
import { rangeOf } from "../plan/ranges.js";
import { type NodeDefinition, passesColumns, type Unary } from "./common/node.js";
import { filterOf } from "./common/plans.js";
import { columnArgument, type Verb, type VerbCall, withRows } from "./common/verb.js";
import { liesInRanges, redivide, sortIntoRanges } from "./sort.js";

/** A stable sort into range partitions, ascending with nulls last. Equal keys share a partition. */
export interface SetIndex extends Unary {
  readonly kind: "setIndex";
  readonly column: string;
  readonly partitions?: number;
  /** As in Dask: the least key of each partition, then the greatest of the last. Keys beyond them go to the ends. */
  readonly divisions?: readonly Value[];
}

const setIndex: Verb = {
  name: "set_index",
  signature: "set_index(a, partitions:, divisions:)",
  summary: "Sorts rows into range partitions by a column, which `loc` then looks at. Equal keys share a partition.",
  arity: [1, 1],
  options: ["partitions", "divisions"],
  bind(call, table) {
    const { name: column, type } = columnArgument(call, table, call.items[0]);
    const partitions = countOption(call, "partitions", 1, LIMITS.partitions);
    const divisions = bindDivisions(call, type, partitions);
    const { schema } = table.plan;
    const plan = {
      kind: "setIndex",
      input: table.plan,
      column,
      partitions,
      divisions,
      schema,
      span: call.span,
    } as const;
    return { ...table, plan, index: column, unorderedBy: undefined };
  },
};

function bindDivisions(
  { binder, options }: VerbCall,
  type: DataType,
  partitions: number | undefined,
): Value[] | undefined {
  const closure = options.get("divisions");
  if (!closure) return undefined;
  const values = (typedValue(binder, "`divisions:`", closure, listOf(type)) ?? []) as Value[];
  // The last partition includes its upper bound, so the last two may be equal.
  const rises = (value: Value, i: number): boolean =>
    value !== null && (i === 0 || compareValues(type, values[i - 1], value) < (i === values.length - 1 ? 1 : 0));
  const hint = "list the least key of each partition, then the greatest key of the last";
  if (values.length < 2 || !values.every(rises)) {
    binder.problems.fail("bad-value", "`divisions:` must be two or more rising values", closure.syntax.span, hint);
  }
  if (partitions !== undefined && partitions !== values.length - 1) {
    const message = `these divisions make ${values.length - 1} partitions, not ${partitions}`;
    binder.problems.fail("conflicting-options", message, closure.syntax.span, "remove `partitions:`");
  }
  return values;
}

const resetIndex: Verb = {
  name: "reset_index",
  signature: "reset_index()",
  summary: "Forgets the index. Rows and columns stay as they are.",
  arity: [0, 0],
  keepsColumns: true,
  bind: (_call, table) => ({ ...table, index: undefined }),
};

const loc: Verb = {
  name: "loc",
  signature: "loc(lo, hi)",
  summary:
    "Keeps the rows whose index is from `lo` to `hi`, both included; with one argument, those that equal it. " +
    'A date, or a part of a time such as `"2024-01"`, stands for all of its times.',
  arity: [1, 2],
  keepsColumns: true,
  bind(call, table) {
    const { binder, items, span } = call;
    if (table.index === undefined) {
      return call.fail("no-index", "`loc` needs an index", "put `set_index(column)` before it, or use `filter`");
    }
    const index = columnRef(fieldOf(table.plan.schema, table.index));
    const terms = binder.problems.each(items, (item, i) => {
      const constant = constantOf(binder, item);
      if (constant.value === null) {
        binder.problems.fail(
          "bad-value",
          "a bound of `loc` can't be null",
          item.syntax.span,
          "use `filter` for nulls or an open end",
        );
      }
      const compare = (comparison: string, bound: LiteralExpr) =>
        applyScalar(binder, comparison, [index, bound], item.syntax.span);
      const period = periodOf(constant, index.type);
      if (period) {
        const [start, end] = period.map((value) => literal(index.type, value));
        const bounds = [compare("ge", start), compare("lt", end)];
        return items.length === 1 ? bounds : [bounds[i]];
      }
      const value = exactly(binder, constant, index.type);
      const comparison = items.length === 1 ? "eq" : i === 0 ? "ge" : "le";
      return [compare(comparison, value === undefined ? constant : literal(index.type, value))];
    });
    return withRows(table, filterOf(table.plan, conjunction(terms.flat()), span));
  },
};

/** The keys that a date or a partial time stands for, where that is more than one. */
function periodOf({ type, value }: LiteralExpr, index: DataType): Period | undefined {
  const text = type.kind === "date" ? formatDate(value as number) : value;
  const period = typeof text === "string" ? parsePeriod(text) : undefined;
  if (!period || !hasDate(index)) return undefined;
  const [start, end] = period.map((instant) => castValue(TIMESTAMP, index, instant) as Exact);
  return subtractExact(end, start) > 1 ? [start, end] : undefined;
}

export const setIndexNode: NodeDefinition<SetIndex> = {
  kind: "setIndex",
  verbs: [setIndex, resetIndex, loc],
  ...passesColumns<SetIndex>(({ column }) => [column]),
  pushFilters(node, terms) {
    // Terms on known divisions stay above as well, where they cull whole partitions.
    return { node, below: [terms], above: node.divisions && terms.filter((term) => rangeOf([term], node.column)) };
  },
  obstacle: ({ divisions }, _, isComputed) => (divisions && !isComputed ? "earliest" : undefined),
  readsOrder: (_, isRead) => isRead,
  unordered: ({ input }) => input,
  checksRows: () => false,
  estimate: (_, [input]) => input,
  lower(node, [input], context) {
    const keys = [ascending(node.column)];
    const splits = node.divisions?.slice(1, -1);
    const partitions = splits ? splits.length + 1 : node.partitions;
    const sorted =
      partitions === undefined || (!splits && partitions === input.stage.partitions && liesInRanges(input, keys))
        ? sortIntoRanges(node, input, keys, context)
        : redivide(
            partitions > MAX_PARTITIONS ? fewerPartitions(input, context.estimate(node.input).bytes, context) : input,
            keys,
            { partitions, splits, span: node.span },
            context,
          );
    if (splits && sorted.stage.partitions > 1) return sorted;
    const isKnown = sorted.partitionings.some(
      ({ kind, columns }) => kind === "range" && columns.every((name) => name === node.column),
    );
    if (isKnown) return sorted;
    return { ...sorted, partitionings: [...sorted.partitionings, { kind: "range", columns: [node.column], splits }] };
  },
  print({ schema, column, partitions, divisions }) {
    const bounds = divisions?.map((value) => formatLiteral(fieldOf(schema, column).type, value)).join(", ");
    return [formatName(column), labelled("partitions", partitions), labelled("divisions", bounds)];
  },
};
