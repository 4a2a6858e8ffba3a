import type { CallSyntax, PipelineSyntax } from "../syntax/ast.js";
import { type Call, readCall } from "./arguments.js";
import { type Binder, LIMITS } from "./binder.js";
import type { Environment } from "./environment.js";
import type { BoundTable } from "./table.js";
import { groupby } from "./verbs/aggregate.js";
import { VERBS } from "./verbs/index.js";

/** What people who know SQL, pandas or dplyr will try first. */
const OTHER_NAMES: ReadonlyMap<string, string> = new Map(
  Object.entries({
    where: "filter",
    limit: "take",
    head: "take",
    order_by: "sort",
    sort_values: "sort",
    mutate: "derive",
    assign: "derive",
    with_columns: "derive",
    summarize: "agg",
    aggregate: "agg",
    merge: "join",
    union: "concat",
    melt: "unpivot",
    drop_duplicates: "distinct",
    unique: "distinct",
  }),
);

/** Binds pipelines, each once, so that a frame that the builder uses twice is one plan. */
export class Pipelines {
  private readonly bound = new Map<Environment, Map<PipelineSyntax, BoundTable>>();
  private verbCount = 0;

  constructor(private readonly binder: Binder) {}

  bind(pipeline: PipelineSyntax, env: Environment): BoundTable {
    const bound = this.bound.get(env) ?? new Map<PipelineSyntax, BoundTable>();
    this.bound.set(env, bound);
    // The builder nests a pipeline for each verb: a loop unwinds that, where recursion would overflow.
    const links: PipelineSyntax[] = [];
    let start: PipelineSyntax["source"] = pipeline;
    for (; start.kind === "pipeline" && !bound.has(start); start = start.source) links.push(start);
    let table = (start.kind === "pipeline" && bound.get(start)) || this.binder.table({ syntax: start, env });

    const verbs = links.toReversed().flatMap((link) => link.verbs.map((call) => ({ call, link })));
    let groups: Call | undefined;
    for (const [i, { call, link }] of verbs.entries()) {
      this.admit(call, table);
      if (call.name.text === groupby.name && VERBS.get(verbs[i + 1]?.call.name.text)?.takesGroups) {
        groups = readCall(this.binder, call, env, groupby);
        continue;
      }
      table = this.applyVerb(call, env, table, groups);
      groups = undefined;
      if (call === link.verbs.at(-1)) bound.set(link, table);
    }
    return table;
  }

  private admit(call: CallSyntax, input: BoundTable): void {
    const { problems, observer } = this.binder;
    problems.fallbackSpan = call.span;
    observer?.onVerb?.(call, input.plan.schema);
    if (++this.verbCount > LIMITS.verbs) {
      const span = this.verbCount === LIMITS.verbs + 1 ? call.name.span : problems.abandon();
      problems.fail(
        "too-large",
        `a program can have at most ${LIMITS.verbs} verbs`,
        span,
        "write a result to a file, and go on from there",
      );
    }
    if (input.plan.kind === "write") {
      problems.fail(
        "after-write",
        "nothing can follow `write`",
        call.name.span,
        "name the table with `let`, and use it in two pipelines",
      );
    }
  }

  private applyVerb(syntax: CallSyntax, env: Environment, input: BoundTable, groups: Call | undefined): BoundTable {
    const { binder } = this;
    const { text: name, span } = syntax.name;
    const verb = VERBS.get(name);
    if (!verb) {
      const ours = OTHER_NAMES.get(name);
      return binder.problems.unknown("verb", name, span, VERBS.keys(), ours && `did you mean \`${ours}\`?`);
    }
    const output = binder.problems.attempt(() => verb.bind(readCall(binder, syntax, env, verb), input, groups));
    return output ?? (verb.keepsColumns ? input : binder.problems.abandon());
  }
}
