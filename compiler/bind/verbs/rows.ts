/** Verbs that keep or drop rows. */
import { filterOf, namesOf } from "../../plan/build.js";
import { LIMITS } from "../binder.js";
import { bindCondition } from "../expression.js";
import { choiceOption, countOf, countOption, numberOf, sizeOption, stringOf } from "../options.js";
import { noteOrderIsRead, rowScope, windowScope } from "../scope.js";
import { bindKey } from "../special-forms.js";
import { ANY, columnsOption, type Verb, withRows } from "./verb.js";

const filter: Verb = {
  name: "filter",
  signature: "filter(condition)",
  summary: "Keeps the rows where the condition is true.",
  arity: [1, 1],
  keepsColumns: true,
  bind({ binder, items, span }, input) {
    const scope = windowScope(binder, input, span);
    const predicate = bindCondition(binder, items[0], scope);
    return withRows(input, filterOf(scope.draft.over(input.plan), predicate, span));
  },
};

const assert: Verb = {
  name: "assert",
  signature: 'assert(condition, "why")',
  summary: "Fails the run if the condition is false or null for any row.",
  arity: [1, 2],
  keepsColumns: true,
  bind({ binder, items, span }, table) {
    const scope = windowScope(binder, table, span);
    const predicate = bindCondition(binder, items[0], scope);
    const message = items[1] ? stringOf(binder, "the reason", items[1]) : "the condition doesn't hold";
    const input = scope.draft.over(table.plan);
    return withRows(table, { kind: "assert", input, predicate, message, schema: input.schema, span });
  },
};

const take: Verb = {
  name: "take",
  signature: "take(n, skip:)",
  summary: "Keeps the first `n` rows, after any that are skipped.",
  arity: [1, 1],
  options: ["skip"],
  keepsColumns: true,
  bind(call, table) {
    const { binder, span } = call;
    const count = countOf(binder, "the number of rows", call.items[0]);
    const skip = countOption(call, "skip") ?? 0;
    noteOrderIsRead(binder, table, "take", span);
    return withRows(table, { kind: "take", input: table.plan, count, skip, schema: table.plan.schema, span });
  },
};

const distinct: Verb = {
  name: "distinct",
  signature: "distinct(a, …, keep:)",
  summary: "Keeps the first (or last) row for each key, in order. With no keys, all columns are the key.",
  arity: [0, ANY],
  options: ["keep"],
  keepsColumns: true,
  bind(call, table) {
    const { binder, span } = call;
    const scope = rowScope(binder, table, span);
    const given = binder.problems.each(call.items, (item) => scope.draft.column(bindKey(binder, item, scope)));
    const keys = [...new Set(namesOf(given.length > 0 ? given : table.plan.schema))];
    const keep = choiceOption(call, "keep", ["first", "last"]) ?? "first";
    const input = scope.draft.over(table.plan);
    if (keys.length < input.schema.length) noteOrderIsRead(binder, table, "distinct", span);
    return withRows(table, { kind: "distinct", input, keys, keep, keepsOrder: true, schema: input.schema, span });
  },
};

const sample: Verb = {
  name: "sample",
  signature: "sample(fraction, seed:)",
  summary: "Keeps each row with this probability, decided by the seed and the row's position.",
  arity: [1, 1],
  options: ["seed"],
  keepsColumns: true,
  bind(call, table) {
    const { binder, span } = call;
    const isFraction = (value: unknown): boolean => typeof value === "number" && value >= 0 && value <= 1;
    const fraction = numberOf(binder, "the fraction", call.items[0], "a number from 0 to 1", isFraction);
    const seed = countOption(call, "seed") ?? 0;
    noteOrderIsRead(binder, table, "sample", span);
    return withRows(table, { kind: "sample", input: table.plan, fraction, seed, schema: table.plan.schema, span });
  },
};

const repartition: Verb = {
  name: "repartition",
  signature: "repartition(partitions:, size:, by:)",
  summary: "Cuts the rows into this many partitions, or ones of about this size. With `by:`, equal keys share one.",
  arity: [0, 0],
  options: ["partitions", "size", "by"],
  keepsColumns: true,
  bind(call, table) {
    const { binder, span } = call;
    const partitions = countOption(call, "partitions", 1, LIMITS.partitions);
    const bytes = sizeOption(call, "size");
    const by = columnsOption(call, table, "by");
    if (partitions !== undefined && bytes !== undefined) {
      binder.problems.fail(
        "conflicting-options",
        "`repartition` takes `partitions:` or `size:`, not both",
        span,
        "remove one",
      );
    }
    if (partitions === undefined && bytes === undefined && by.length === 0) {
      binder.problems.fail(
        "missing-option",
        "`repartition` needs `partitions:`, `size:` or `by:`",
        span,
        "add `partitions: 8`",
      );
    }
    const plan = {
      kind: "repartition",
      input: table.plan,
      by,
      partitions,
      bytes,
      schema: table.plan.schema,
      span,
    } as const;
    return { ...table, plan, unorderedBy: by.length > 0 ? "repartition" : table.unorderedBy };
  },
};

export const rowVerbs: readonly Verb[] = [filter, assert, take, distinct, sample, repartition];
