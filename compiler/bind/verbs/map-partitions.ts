import type { CallSyntax } from "../../syntax/ast.js";
import { resolve } from "../environment.js";
import { bindSchema } from "../type-syntax.js";
import { findUserFunction } from "../user-functions.js";
import type { Verb } from "./verb.js";

export const mapPartitions: Verb = {
  name: "map_partitions",
  signature: "map_partitions(fn, schema:)",
  summary: "Calls an imported function with each partition as a table. `schema:` gives its columns, if they change.",
  arity: [1, 1],
  options: ["schema"],
  bind({ binder, items, options, span }, table) {
    const { problems } = binder;
    const { syntax, env } = resolve(items[0]);
    if (syntax.kind === "name" && env.find("function", syntax.name) === null) problems.abandon();
    const call: CallSyntax = {
      kind: "call",
      name: { text: syntax.kind === "name" ? syntax.name : "" },
      args: [],
      callee: syntax.kind === "host" ? syntax.host : undefined,
    };
    const definition = findUserFunction(binder, call, env);
    if (definition?.kind !== "function") {
      const hint = 'write `import { f } from "./f.ts"`, and then `map_partitions(f)`';
      return problems.fail("expected-function", "expected the name of an imported function", syntax.span, hint);
    }
    const written = options.get("schema");
    const schema = written ? bindSchema(binder, written) : table.plan.schema;
    if (schema.length === 0) problems.fail("bad-value", "`schema:` needs a column", written?.syntax.span);
    const { callee } = definition;
    return { plan: { kind: "mapPartitions", input: table.plan, callee, schema, span }, unorderedBy: table.unorderedBy };
  },
};
