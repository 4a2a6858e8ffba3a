import type { OperatorCall } from "../../runtime/exec/task.js";
import type { AsofSpec } from "../../runtime/operators/window/asof.js";
import { findColumn, formatName, formatType, isNumeric, isTemporal } from "../../runtime/vector/types.js";
import type { Value } from "../../runtime/vector/value.js";
import { callOperator } from "../../runtime/worker.js";
import { requireOption } from "../bind/arguments.js";
import { choiceOption, distanceOf } from "../bind/options.js";
import { contentHash } from "../content-hash.js";
import { type Flow, isSortedBy, mapFlow } from "../lower/flow.js";
import { edgesBeside, lastRowEdge, leadingEdge } from "../lower/neighbours.js";
import {
  ascending,
  type KeyedFlow,
  orderSpec,
  pickColumns,
  rangeExchange,
  sampleRanges,
  sortPartitions,
} from "../lower/ordering.js";
import { gather } from "../lower/partitions.js";
import { allOf, blockwise, type StageInput } from "../lower/stage.js";
import { widened } from "../plan/estimates.js";
import { namesOf } from "../plan/plan.js";
import { labelled, listPairs } from "../plan/print.js";
import {
  type Binary,
  hasColumns,
  hasField,
  type Lowering,
  type NodeDefinition,
  pushOnlyOn,
  withWantedColumns,
} from "./common/node.js";
import { projectOf } from "./common/plans.js";
import type { Verb } from "./common/verb.js";
import { JoinSides, keyNames } from "./join/bind.js";

/** Keeps each left row once, in no set order. Names, types and `schema` are as for `Join`. */
export interface AsofJoin extends Binary {
  readonly kind: "asofJoin";
  readonly leftOn: string;
  readonly rightOn: string;
  readonly leftBy: readonly string[];
  readonly rightBy: readonly string[];
  readonly direction: "backward" | "forward" | "nearest";
  /** A duration for times; otherwise of the `on` columns' type. */
  readonly tolerance?: Value;
}

const joinAsof: Verb = {
  name: "join_asof",
  signature: "join_asof(table, on:, by:, direction:, tolerance:, suffix:)",
  summary: "Pairs each row with the other table's latest row at or before it. Every left row is kept.",
  arity: [1, 1],
  takesTables: true,
  options: ["on", "by", "direction", "tolerance", "suffix"],
  bind(call, input) {
    const { binder, span } = call;
    const sides = new JoinSides(call, input);
    const written = requireOption(call, "on", "time");
    const on = sides.sharedKey(written);
    const { type } = on.left;
    if (!isNumeric(type) && !isTemporal(type)) {
      const message = `\`on:\` must be a number, date or timestamp, but is ${formatType(type)}`;
      binder.problems.fail("type-mismatch", message, written.syntax.span, "cast it in a `derive` first");
    }
    const by = sides.sharedKeys(call.options.get("by"));
    const direction = choiceOption(call, "direction", ["backward", "forward", "nearest"]) ?? "backward";
    const gap = call.options.get("tolerance");
    const tolerance = gap && distanceOf(binder, "tolerance", gap, type, "not negative");
    const { leftKeys: leftBy, rightKeys: rightBy } = keyNames(by);
    const keys = { leftOn: on.left.name, rightOn: on.right.name, leftBy, rightBy };
    const node = { kind: "asofJoin", ...sides.plans(), ...keys, direction, tolerance, span } as const;
    const merged = new Map([on, ...by].map((key) => [key.name, key.left]));
    return { plan: projectOf(node, sides.outputs(merged), span), unorderedBy: "join_asof" };
  },
};

export const asofJoinNode: NodeDefinition<AsofJoin> = {
  kind: "asofJoin",
  verbs: [joinAsof],
  verify: (node, input) => hasColumns(input, keysOf(node)) && node.schema.every((field) => hasField(input, field)),
  columnsRead: (node, wanted) => [...wanted, ...keysOf(node)],
  prune: withWantedColumns,
  pushFilters: (node, terms) => pushOnlyOn(node, terms, namesOf(node.left.schema)),
  obstacle: ({ right }, columns) =>
    columns.some((name) => findColumn(right.schema, name) >= 0)
      ? { why: "without those rows of the right side, others would be the nearest" }
      : undefined,
  readsOrder: (_node, _isRead, _catalog, input) => input === 1,
  checksRows: () => false,
  estimate: (_, [left, right]) => widened(left, right),
  lower(node, [leftInput, rightInput], context) {
    const left = { flow: leftInput, keys: [...node.leftBy, node.leftOn].map(ascending) };
    const right = { flow: rightInput, keys: [...node.rightBy, node.rightOn].map(ascending) };
    const spec = {
      left: orderSpec(leftInput.schema, left.keys),
      right: orderSpec(rightInput.schema, right.keys),
      direction: node.direction,
      tolerance: node.tolerance,
    };
    const sides = isRightSmall(node, context)
      ? broadcastRight(node, spec, left, right)
      : divideBoth(node, spec, left, right, context);
    const joined = mapFlow(sides.left, {
      name: "asof-join",
      inputs: [blockwise(sides.left), ...sides.right],
      operator: sides.operator,
      schema: [...leftInput.schema, ...rightInput.schema],
      partitionings: sides.left.partitionings,
      rowCounts: sides.left.rowCounts,
      reason: sides.reason,
      span: node.span,
    });
    return pickColumns(joined, namesOf(node.schema));
  },
  print: ({ direction, leftOn, leftBy, rightBy, tolerance }) => [
    `${direction} on ${formatName(leftOn)}`,
    labelled("by", listPairs(leftBy, rightBy)),
    labelled("within", tolerance?.toString()),
  ],
};

function keysOf({ leftOn, rightOn, leftBy, rightBy }: AsofJoin): string[] {
  return [leftOn, rightOn, ...leftBy, ...rightBy];
}

/** The left side, and the streams that give each of its partitions the sorted right rows that it can match. */
interface Sides {
  readonly left: Flow;
  readonly right: readonly StageInput[];
  readonly operator: OperatorCall;
  readonly reason: string;
}

/** An index takes over twice the bytes of its rows, and may have half of a task's memory. */
const INDEXED_SHARE = 1 / 6;

/** One task sorts a small side, and every thread indexes it. That must cost less than to sort the left side too. */
function isRightSmall(node: AsofJoin, context: Lowering): boolean {
  const { bytes } = context.estimate(node.right);
  if (context.partitionsFor(bytes) === 1) return true;
  const { threads, taskBytes } = context.capacity;
  const most = Math.min(context.partitionBytes ?? Infinity, INDEXED_SHARE * taskBytes);
  return bytes <= most && bytes * threads <= context.estimate(node.left).bytes;
}

function broadcastRight(node: AsofJoin, spec: AsofSpec, left: KeyedFlow, right: KeyedFlow): Sides {
  const reason = "the right side is small, so every left partition searches all of it";
  const rows = allOf(sorted(node, right, gather(right.flow, reason)));
  const sharedAs = `asof-${contentHash([rows.stage.key, spec.right])}`;
  return { left: left.flow, right: [rows, rows], operator: callOperator("asofLookUp", { ...spec, sharedAs }), reason };
}

/** Ranges of all the keys, not a hash of `by`, so that one frequent key is shared out too. */
function divideBoth(node: AsofJoin, spec: AsofSpec, left: KeyedFlow, right: KeyedFlow, context: Lowering): Sides {
  const partitions = context.partitionsFor(context.estimate(node.left).bytes + context.estimate(node.right).bytes);
  const ranges = sampleRanges([left, right], partitions, node.span);
  const reason = "the right side is large, so both sides are cut into the same ranges of their keys";
  const [leftRanges, rightRanges] = [left, right].map((side) =>
    sorted(node, side, rangeExchange(side, ranges, reason, context, node.span)),
  );
  const why = "the match of a row can lie in another range";
  const before =
    node.direction === "forward" ? [] : [edgesBeside(rightRanges, "before", lastRowEdge(rightRanges, why))];
  const after = node.direction === "backward" ? [] : [edgesBeside(rightRanges, "after", leadingEdge(1, why))];
  return {
    left: leftRanges,
    right: [...before, blockwise(rightRanges), ...after],
    operator: callOperator("asofMerge", spec),
    reason,
  };
}

/** `moved` has the rows of `side`, which keep their order within each partition. */
function sorted(node: AsofJoin, side: KeyedFlow, moved: Flow): Flow {
  return isSortedBy(side.flow, side.keys) ? moved : sortPartitions(moved, side.keys, node.span);
}
