/** Stages that evaluate expressions for each row. */

import type { Span } from "../../runtime/errors.js";
import { positionOf, type Schema } from "../../runtime/vector/types.js";
import { callOperator } from "../../runtime/worker.js";
import { compilePredicate, compileProjection } from "../codegen/expression/index.js";
import { callSpecOf } from "../codegen/expression/user-call.js";
import { scalarFunction } from "../codegen/functions.js";
import { contentHash } from "../content-hash.js";
import { type CallExpr, columnRef, conjunction, type Expr, findCall, literal, safeCall } from "../plan/expr.js";
import { NameSupply } from "../plan/plan.js";
import type { UserCall } from "../plan/user-function.js";
import { finish, type Steps } from "../steps.js";
import type { LowerContext } from "./context.js";
import { type Flow, mapFlow, propertiesAfter, propertiesWithin } from "./flow.js";

/** `schema` can name just the columns that are needed afterwards, which saves gathering the others. */
export function filterFlow(
  input: Flow,
  predicate: Expr,
  schema: Schema,
  span: Span | undefined,
  { catalog }: LowerContext,
): Flow {
  const keep = schema === input.schema ? undefined : schema.map(({ name }) => positionOf(input.schema, name));
  const operator = callOperator("filter", { ...compilePredicate(input.schema, predicate, catalog), keep });
  return mapFlow(input, { name: "filter", operator, schema, ...propertiesWithin(input, schema), span });
}

/** `exprs[i]` gives the column `schema[i]`. */
export function projectFlow(...args: Parameters<typeof projectInSteps>): Flow {
  return finish(projectInSteps(...args));
}

export function* projectInSteps(
  input: Flow,
  exprs: readonly Expr[],
  schema: Schema,
  span: Span | undefined,
  { catalog }: LowerContext,
): Steps<Flow> {
  const newNames = new Map<string, string>();
  for (const [i, expr] of exprs.entries()) {
    if (expr.kind !== "column") continue;
    const { name } = schema[i];
    if (name === expr.name || !newNames.has(expr.name)) newNames.set(expr.name, name);
  }
  const operator = callOperator("project", yield* compileProjection(input.schema, exprs, catalog));
  yield;
  const kept = propertiesAfter(input, (name) => newNames.get(name));
  return mapFlow(input, { name: "project", operator, schema, ...kept, rowCounts: input.rowCounts, span });
}

// Stages for users' functions. A plain one is called from generated code, and needs none. One that must be awaited is
// taken out of its expression, and computed into a column just for the rows that would have reached it.
//
//   before:  project(y = if(x > 0, lookup(x), 0))
//   after:   project(wanted = x > 0) | call(lookup(x)) where wanted | project(y = if(x > 0, result, 0))

/** The calls that one task has under way, when the function sets no `concurrency`. */
const DEFAULT_LANES = 16;

export function awaits(root: Expr): boolean {
  return findCall(root, (call) => call.user?.awaiting) !== undefined;
}

export class AwaitedCalls {
  private readonly names: NameSupply;
  private readonly results = new Map<string, Expr>();

  constructor(
    public flow: Flow,
    private readonly span: Span | undefined,
    private readonly context: LowerContext,
  ) {
    this.names = new NameSupply(flow.schema);
  }

  /** The expression without awaited calls. It is worked out only for rows where all `conditions` hold. */
  extract(expr: Expr, conditions: readonly Expr[] = []): Expr {
    if (expr.kind !== "call" || !awaits(expr)) return expr;
    const key = contentHash([expr, conditions]);
    const known = this.results.get(contentHash([expr, []])) ?? this.results.get(key);
    if (known) return known;
    const args: Expr[] = [];
    const lazy = expr.user ? undefined : scalarFunction(this.context.catalog, expr.name).lazy;
    for (const arg of expr.args) args.push(this.extract(arg, [...conditions, ...(lazy?.(args) ?? [])]));
    const result = expr.user?.awaiting ? this.call({ ...expr, args }, expr.user, conditions) : { ...expr, args };
    this.results.set(key, result);
    return result;
  }

  project(exprs: readonly Expr[], schema: Flow["schema"]): Flow {
    return projectFlow(this.flow, exprs, schema, this.span, this.context);
  }

  private call(call: CallExpr, user: UserCall, conditions: readonly Expr[]): Expr {
    const { callee, takesNull, row, awaiting: { batch, concurrency, retries = 0 } = {} } = user;
    const passed = this.flow.schema;
    const present = call.args.flatMap((arg, i) => (takesNull[i] ? [] : safeCall("not", [safeCall("is_null", [arg])])));
    const reached = (arg: Expr): Expr =>
      conditions.length === 0 || arg.kind !== "call"
        ? arg
        : safeCall("if", [conjunction(conditions), arg, literal(arg.type, null)], arg.type);
    const added = [conjunction([...conditions, ...present]), ...call.args.map(reached)];
    const fields = added.map(({ type }) => ({ name: this.names.fresh("argument"), type }));
    const input = this.project([...passed.map(columnRef), ...added], [...passed, ...fields]);

    const tasks = Math.min(input.stage.partitions, this.context.capacity.threads);
    const lanes = concurrency === undefined ? DEFAULT_LANES : Math.max(1, Math.floor(concurrency / tasks));
    const types = input.schema.map((field) => field.type);
    const spec = { ...callSpecOf(call, user), types, passed: passed.length, row, batch, lanes, retries };
    const result = { name: this.names.fresh("result"), type: call.type };
    const quota = concurrency && { name: callee.code.id, amount: lanes, supply: concurrency };
    this.flow = mapFlow(input, {
      ...this.flow,
      name: "await-calls",
      operator: callOperator("awaitCalls", spec),
      schema: [...passed, result],
      annotations: quota ? { quota } : undefined,
      reason: quota
        ? `each task takes ${lanes} of the ${concurrency} calls that ${callee.name} allows at once`
        : undefined,
      span: call.span ?? this.span,
    });
    return columnRef(result);
  }
}
