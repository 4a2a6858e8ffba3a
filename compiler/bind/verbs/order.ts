/** Verbs that order rows, and look them up by their index. */
import { compareValues } from "../../../runtime/column/compare.js";
import { type DataType, fieldOf, formatType, listOf } from "../../../runtime/column/types.js";
import type { Value } from "../../../runtime/column/value.js";
import { filterOf } from "../../plan/build.js";
import { columnRef, conjunction, literal } from "../../plan/expr.js";
import { type Call, requireOption } from "../arguments.js";
import { LIMITS } from "../binder.js";
import { applyScalar } from "../expression.js";
import { constantOf, countOption, distanceOf, exactly, typedValue } from "../options.js";
import { rowScope } from "../scope.js";
import { bindSortKeys, withoutTypes } from "../special-forms.js";
import { ANY, columnArgument, columnsOption, type Verb, withRows } from "./verb.js";

const sort: Verb = {
  name: "sort",
  signature: "sort(a, desc(b), …, nulls:)",
  summary: 'Sorts rows. Ties keep their order, and nulls go last unless `nulls:` is `"first"`.',
  arity: [1, ANY],
  options: ["nulls"],
  keepsColumns: true,
  bind(call, table) {
    const scope = rowScope(call.binder, table, call.span);
    const all = withoutTypes(bindSortKeys(call, call.items, scope));
    const keys = all.filter((key, i) => all.findIndex((other) => other.column === key.column) === i);
    const input = scope.draft.over(table.plan);
    return {
      ...withRows(table, { kind: "sort", input, keys, schema: input.schema, span: call.span }),
      unorderedBy: undefined,
    };
  },
};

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

function bindDivisions({ binder, options }: Call, type: DataType, partitions: number | undefined): Value[] | undefined {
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
  summary: "Keeps the rows whose index is from `lo` to `hi`, both included; with one argument, those that equal it.",
  arity: [1, 2],
  keepsColumns: true,
  bind({ binder, items, span }, table) {
    if (table.index === undefined) {
      return binder.problems.fail(
        "no-index",
        "`loc` needs an index",
        span,
        "put `set_index(column)` before it, or use `filter`",
      );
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
      const value = exactly(binder, constant, index.type);
      const comparison = items.length === 1 ? "eq" : i === 0 ? "ge" : "le";
      return applyScalar(
        binder,
        comparison,
        [index, value === undefined ? constant : literal(index.type, value)],
        item.syntax.span,
      );
    });
    return withRows(table, filterOf(table.plan, conjunction(terms), span));
  },
};

const upsample: Verb = {
  name: "upsample",
  signature: "upsample(t, every:, by:)",
  summary:
    "Inserts a row of nulls for each missing time between a group's first and last, and sorts by group and time.",
  arity: [1, 1],
  options: ["every", "by"],
  keepsColumns: true,
  bind(call, table) {
    const { binder, span } = call;
    const { name: column, type } = columnArgument(call, table, call.items[0]);
    if (!["date", "timestamp", "int", "int64"].includes(type.kind)) {
      const message = `\`upsample\` needs dates, timestamps or whole numbers, but this is ${formatType(type)}`;
      binder.problems.fail("type-mismatch", message, call.items[0].syntax.span, "cast it in a `derive` first");
    }
    const step = requireOption(call, "every", 'duration("1d")');
    const every = distanceOf(binder, "every", step, type, "positive");
    if (type.kind === "date" && (every as Value[])[2] !== 0) {
      binder.problems.fail(
        "bad-value",
        "dates can only step by whole days or months",
        step.syntax.span,
        "cast the column to a timestamp first",
      );
    }
    const by = columnsOption(call, table, "by");
    if (by.includes(column))
      binder.problems.fail("bad-value", `\`${column}\` can't be in \`by:\` too`, span, "remove it from `by:`");
    const plan = { kind: "upsample", input: table.plan, column, every, by, schema: table.plan.schema, span } as const;
    return { ...table, plan, unorderedBy: undefined };
  },
};

export const orderVerbs: readonly Verb[] = [sort, setIndex, resetIndex, loc, upsample];
