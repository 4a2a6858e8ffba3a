import type { CallSyntax } from "../syntax/ast.js";
import { readCall } from "./arguments.js";
import type { Binder } from "./binder.js";
import { type Closure, type Environment, resolve } from "./environment.js";

/** The body of the `let` function that a call names, seeing its arguments; undefined if it names none. */
export function expandFunction(binder: Binder, syntax: CallSyntax, env: Environment): Closure | undefined {
  const definition = syntax.callee ? undefined : env.find("function", syntax.name.text);
  if (definition === undefined) return undefined;
  if (definition === null) return binder.problems.abandon();
  if ("kind" in definition) return undefined;
  const names = definition.parameters.map((parameter) => parameter.text);
  const signature = `${syntax.name.text}(${names.join(", ")})`;
  const { items } = readCall(binder, syntax, env, { signature, arity: [names.length, names.length] });
  const inner = names.reduce((outer, name, i) => outer.define("parameter", name, items[i]), definition.body.env);
  return { syntax: definition.body.syntax, env: inner };
}

/** What syntax stands for, through any parameters and `let` functions around it. */
export function expand(binder: Binder, closure: Closure): Closure {
  const resolved = resolve(closure);
  const body = resolved.syntax.kind === "call" ? expandFunction(binder, resolved.syntax, resolved.env) : undefined;
  return body ? binder.nested(resolved.syntax.span, () => expand(binder, body)) : resolved;
}
