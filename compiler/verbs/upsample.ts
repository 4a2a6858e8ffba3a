import type { GroupedSpec } from "../../runtime/operators/window/runs.js";
import {
  DATE,
  DURATION,
  fieldOf,
  formatName,
  formatType,
  hasDate,
  INT,
  isTimestamp,
  positionOf,
  TIMESTAMP,
} from "../../runtime/vector/types.js";
import { durationLength, type Value } from "../../runtime/vector/value.js";
import { MICROS_PER_DAY, MICROS_PER_HOUR } from "../../runtime/vector/values/calendar.js";
import { timeZone } from "../../runtime/vector/values/zone.js";
import { callOperator } from "../../runtime/worker.js";
import { requireOption } from "../bind/arguments.js";
import { applyScalar } from "../bind/expression.js";
import { distanceOf, stringOption, unknownZone } from "../bind/options.js";
import { type Flow, isGroupedBy, isSortedBy, makeFlow, mapFlow } from "../lower/flow.js";
import { edgesBeside } from "../lower/neighbours.js";
import { ascending, orderSpec } from "../lower/ordering.js";
import { fewerPartitions } from "../lower/partitions.js";
import { allOf, blockwise, type StageInput } from "../lower/stage.js";
import { convert } from "../plan/coerce.js";
import { expanded } from "../plan/estimates.js";
import { type Expr, literal } from "../plan/expr.js";
import { formatLiteral, labelled, listNames } from "../plan/print.js";
import { keepAbove, type NodeDefinition, passesColumns, type Unary } from "./common/node.js";
import {
  columnArgument,
  columnsOption,
  type ExtraColumnsBuilder,
  rowScope,
  type Verb,
  type VerbCall,
  withRows,
} from "./common/verb.js";
import { sortIntoRanges } from "./sort.js";

/** Inserts rows for the missing times of each group, and gives all rows sorted by `by`, then `column`. */
export interface Upsample extends Unary {
  readonly kind: "upsample";
  readonly column: string;
  /** Typed like `AsofJoin.tolerance`. */
  readonly every: Value;
  readonly by: readonly string[];
  readonly tz?: string;
  /** For steps of whole months: a column with the day to step by in a group that starts at the end of a month. */
  readonly monthDay?: string;
}

const upsample: Verb = {
  name: "upsample",
  signature: "upsample(t, every:, by:, tz:)",
  summary:
    "Inserts a row of nulls for each missing time between a group's first and last, and sorts by group and time.",
  arity: [1, 1],
  options: ["every", "by", "tz"],
  keepsColumns: true,
  bind(call, table) {
    const { binder, span } = call;
    const time = columnArgument(call, table, call.items[0]);
    const { name: column, type } = time;
    if (!hasDate(type) && type.kind !== "int" && type.kind !== "int64") {
      const message = `\`upsample\` needs dates, timestamps or whole numbers, but this is ${formatType(type)}`;
      binder.problems.fail("type-mismatch", message, call.items[0].syntax.span, "cast it in a `derive` first");
    }
    const step = requireOption(call, "every", 'duration("1d")');
    const every = distanceOf(binder, "every", step, type, "positive");
    const [, days, micros] = Array.isArray(every) ? (every as Value[]) : [];
    if (type.kind === "date" && micros !== 0) {
      const hint = "cast the column to a timestamp first";
      binder.problems.fail("bad-value", "dates can only step by whole days or months", step.syntax.span, hint);
    }
    const by = columnsOption(call, table, "by");
    if (by.includes(column)) call.fail("bad-value", `\`${column}\` can't be in \`by:\` too`, "remove it from `by:`");
    const tz = zoneOf(call, time);

    const { extras } = rowScope(binder, table, span);
    const monthDay = days === 0 && micros === 0 ? usualMonthDay(call, extras, dateOf(time, tz), by) : undefined;
    const input = extras.over(table.plan);
    const plan = { kind: "upsample", input, column, every, by, tz, monthDay, schema: input.schema, span } as const;
    return { ...withRows(table, plan), unorderedBy: undefined };
  },
};

/** Undefined for dates, which are the same in every zone. */
function zoneOf(call: VerbCall, { type }: Expr): string | undefined {
  const { problems } = call.binder;
  const name = stringOption(call, "tz");
  if (name === undefined) return undefined;
  const span = call.options.get("tz")?.syntax.span;
  if (!timeZone(name)) {
    const { message, hint } = unknownZone(name);
    problems.fail("unknown-time-zone", message, span, hint);
  }
  if (type.kind === "int" || type.kind === "int64") {
    problems.fail("type-mismatch", `\`tz:\` is for times, but the column is ${type.kind}`, span, "remove it");
  }
  return isTimestamp(type) ? name : undefined;
}

function dateOf(time: Expr, tz: string | undefined): Expr {
  if (time.type.kind === "date") return time;
  const args = [convert(time, TIMESTAMP)];
  return { kind: "call", type: DATE, name: "date", args, settings: tz ? { tz } : {}, canFail: false };
}

/**
 * 30 June can start a series of 30ths or one of month ends, and only the other rows can tell. Gives a column with the
 * day from 28 to 31 that most rows of a group fit, or 0 if no two fit one. A month's end fits the days that it lacks.
 */
function usualMonthDay(
  { binder, span }: VerbCall,
  extras: ExtraColumnsBuilder,
  date: Expr,
  by: readonly string[],
): string {
  const apply = (name: string, ...args: readonly (Expr | number)[]): Expr =>
    applyScalar(
      binder,
      name,
      args.map((arg) => (typeof arg === "number" ? literal(INT, arg) : arg)),
      span,
    );
  const day = apply("day", date);
  const isMonthEnd = apply("eq", apply("day", apply("add", date, 1)), 1);
  const candidates = [31, 30, 29, 28];
  const votes = candidates.map((candidate) => {
    const fits = apply("if", isMonthEnd, apply("le", day, candidate), apply("eq", day, candidate));
    return extras.window(by, [], { name: "count", type: INT, args: [], where: extras.column(fits, "fits").name, span });
  });
  const most = apply("greatest", 2, ...votes);
  const winners = candidates.map((candidate, i) => apply("if", apply("eq", votes[i], most), candidate, 0));
  return extras.column(apply("greatest", ...winners), "month_day").name;
}

export const upsampleNode: NodeDefinition<Upsample> = {
  kind: "upsample",
  verbs: [upsample],
  ...passesColumns<Upsample>(({ column, by, monthDay = [] }) => [column, ...by].concat(monthDay)),
  pushFilters: keepAbove,
  obstacle: () => ({ why: "other times would then be missing" }),
  readsOrder: (_, isRead) => isRead,
  checksRows: () => false,
  estimate: ({ column }, [input]) => expanded(input, column),
  /** Sorts by group and time. A gap between two partitions is filled by the later one. */
  lower(node, [input], context) {
    const { every, tz, span } = node;
    const monthDay = node.monthDay === undefined ? undefined : positionOf(input.schema, node.monthDay);
    const keys = [...node.by, node.column].map(ascending);
    const sorted = isSortedBy(input, keys)
      ? fewerPartitions(input, context.estimate(node.input).bytes, context)
      : sortIntoRanges(node, input, keys, context);
    const spec = { ...orderSpec(input.schema, keys), groupKeys: node.by.length };
    const ends = {
      name: "group-ends",
      operator: callOperator("lastGroupEnds", spec),
      reason: "a group can go on in a later partition, which needs its first time and its latest",
    };
    const inputs = [blockwise(sorted), ...(isGroupedBy(sorted, node.by) ? [] : [edgesBeside(sorted, "before", ends)])];
    return mapFlow(sorted, {
      name: "upsample",
      inputs: [...inputs, ...clockCheck(node, sorted, spec, inputs)],
      operator: callOperator("upsample", { ...spec, every, tz, monthDay }),
      schema: input.schema,
      sortedBy: keys,
      span,
    });
  },
  print: ({ column, every, by, tz }) => [
    formatName(column),
    `every ${formatLiteral(Array.isArray(every) ? DURATION : INT, every)}`,
    labelled("by", listNames(by)),
    labelled("in", tz),
  ],
};

/** Where the steps depend on a zone and none is named, an empty input that fails if the times are local ones. */
function clockCheck(node: Upsample, sorted: Flow, grouped: GroupedSpec, inputs: StageInput[]): StageInput[] {
  const { column, every, tz, span } = node;
  if (tz !== undefined || !isTimestamp(fieldOf(node.schema, column).type)) return [];
  const step = Number(durationLength(every as Value[]));
  if (step <= MICROS_PER_HOUR) return [];
  const spec = { ...grouped, period: step % MICROS_PER_DAY === 0 ? MICROS_PER_DAY : step, span };
  const reason = "without `tz:`, local times across a clock change are refused";
  const stage = { name: "check-clocks", schema: [{ name: column, type: TIMESTAMP }], reason, span };
  const inner = mapFlow(sorted, { ...stage, inputs, operator: callOperator("checkInnerGroups", spec) });
  const operator = callOperator("checkOuterGroups", spec);
  return [allOf(makeFlow({ ...stage, partitions: 1, inputs: [allOf(inner)], operator }))];
}
