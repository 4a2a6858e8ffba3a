import type { Diagnostic, Span } from "../../runtime/errors.js";
import type { Plan } from "../plan/plan.js";
import type { Syntax } from "../syntax/ast.js";
import { type Binder, type BindOptions, LIMITS } from "./binder.js";
import { type Closure, Environment } from "./environment.js";
import { warnOfFailingConstants } from "./failing-constants.js";
import { expand } from "./functions.js";
import { Pipelines } from "./pipeline.js";
import { Problems } from "./problems.js";
import { bindProgram } from "./program.js";
import { bindSource } from "./sources.js";
import { type BoundTable, HostTable, scanOf } from "./table.js";

export interface Bound {
  /** A table for each query; undefined if there are errors, or sources that haven't been inspected. */
  readonly tables: readonly BoundTable[] | undefined;
  /** The programs' other writes. */
  readonly effects: readonly Plan[];
  readonly diagnostics: readonly Diagnostic[];
}

/** Resolves the names in queries and checks their types. */
export function bind(queries: readonly Syntax[], options: BindOptions): Bound {
  const problems = new Problems();
  const programs = new Map<Syntax, BoundTable>();
  const binder: Binder = { ...options, problems, effects: [], nested: limitNesting(problems), table };
  const pipelines = new Pipelines(binder);

  function table(closure: Closure): BoundTable {
    const bound = binder.nested(closure.syntax.span, () => bindTable(expand(binder, closure)));
    options.observer?.onTable?.(closure.syntax, bound.plan.schema);
    return bound;
  }

  function bindTable({ syntax, env }: Closure): BoundTable {
    if (syntax.kind === "pipeline") return pipelines.bind(syntax, env);
    if (syntax.kind === "call") return { plan: scanOf(bindSource(binder, syntax, env), syntax.span) };
    if (syntax.kind === "name") return findTable(binder, syntax.name, syntax.span, env);
    if (syntax.kind === "host" && syntax.host instanceof HostTable) {
      return { plan: scanOf(options.inspected.host(syntax.host) ?? problems.abandon()), index: syntax.host.index };
    }
    if (syntax.kind === "program") {
      const result = programs.get(syntax) ?? bindProgram(binder, syntax);
      programs.set(syntax, result);
      return result;
    }
    const hint =
      syntax.kind === "literal" ? 'to read a file, write `csv("…")`' : "write a table's name, a source or a pipeline";
    return problems.fail("expected-table", "expected a table", syntax.span, hint);
  }

  const tables = problems.attempt(() => problems.each(queries, (syntax) => table({ syntax, env: Environment.EMPTY })));
  if (tables) warnOfFailingConstants(binder, [...tables.map(({ plan }) => plan), ...binder.effects]);
  const { diagnostics } = problems;
  const failed = diagnostics.some((diagnostic) => diagnostic.severity !== "warning");
  return { tables: failed ? undefined : tables, effects: binder.effects, diagnostics };
}

function findTable({ problems }: Binder, name: string, span: Span | undefined, env: Environment): BoundTable {
  const table = env.find("table", name);
  const known = env.names("table");
  const hint =
    known.length === 0 ? `define it with \`let ${name} = from …\`, or read a file with \`csv("…")\`` : undefined;
  if (table === undefined) return problems.unknown("table", name, span, known, hint);
  if (table?.plan.kind === "write")
    problems.fail(
      "after-write",
      `\`${name}\` is a write, which has no rows`,
      span,
      "remove the `let`, so that it runs",
    );
  return table ?? problems.abandon();
}

function limitNesting(problems: Problems): Binder["nested"] {
  let depth = 0;
  let size = 0;
  return (span, work) => {
    if (++size > LIMITS.size) {
      if (size > LIMITS.size + 1) problems.abandon();
      const message = `a program can have at most ${LIMITS.size} parts, with its functions expanded`;
      problems.fail("too-large", message, span, "read large tables from files, and compute shared parts in a `derive`");
    }
    if (depth >= LIMITS.depth) {
      problems.fail(
        "too-deep",
        `expressions and tables can nest at most ${LIMITS.depth} deep`,
        span,
        "compute a part in a `derive` first",
      );
    }
    depth++;
    try {
      return work();
    } finally {
      depth--;
    }
  };
}
