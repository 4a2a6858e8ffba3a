import type { Argument, Syntax } from "../../../compiler/syntax/ast.js";
import { Query } from "../../client/query.js";
import { columnSyntax, optionArguments, positional } from "../expression/calls.js";
import { expressionOf } from "../expression/define.js";
import { describe, isPlainObject, misuse, toSyntax } from "../expression/literals.js";
import { warnOfJavaScriptLogic } from "./javascript-logic.js";

/** An object with an expression for any name. Whether the column exists is the binder's to say. */
function columnsOf(syntaxFor: (name: string) => Syntax): object {
  return new Proxy({}, { get: (_, name) => (typeof name === "string" ? expressionOf(syntaxFor(name)) : undefined) });
}

const COLUMNS = columnsOf((name) => ({ kind: "name", name }));
const SIDES = ["left", "right"].map((side) =>
  columnsOf((text) => ({ kind: "field", record: { kind: "name", name: side }, name: { text } })),
);

function apply(callback: unknown, ...args: readonly object[]): unknown {
  if (typeof callback !== "function") return callback;
  const result: unknown = callback(...args);
  warnOfJavaScriptLogic(String(callback));
  if (result !== undefined) return result;
  throw misuse("a verb's callback returned nothing", "an object needs parentheses: (c) => ({ total: c.a.add(c.b) })");
}

/** What a callback makes of the columns. */
export function expressionArgument(callback: unknown): Argument {
  return positional(toSyntax(apply(callback, COLUMNS)));
}

/** Column names and callbacks, which give named expressions or sort keys. An object among them is options. */
export function itemArguments(items: readonly unknown[]): Argument[] {
  return items.flatMap((item) => {
    if (isPlainObject(item)) return optionArguments(item);
    const made = apply(item, COLUMNS);
    return isPlainObject(made) ? columnArguments(made, toSyntax) : [made].flat().map(columnSyntax).map(positional);
  });
}

/** `name = value` for each property of an object, or of the one that a callback returns. */
export function columnArguments(definitions: unknown, read: (value: unknown) => Syntax = toSyntax): Argument[] {
  const made = apply(definitions, COLUMNS);
  if (!isPlainObject(made)) {
    throw misuse(`expected named columns, not ${describe(made)}`, "give an object: (c) => ({ total: c.a.add(c.b) })");
  }
  return Object.entries(made).map(([text, value]) => ({ kind: "column", name: { text }, value: read(value) }));
}

export function joinArguments(options: { readonly on?: unknown } = {}): Argument[] {
  if (!isPlainObject(options)) throw misuse(`expected options, not ${describe(options)}`, 'write { on: "key" }');
  return optionArguments({ ...options, on: apply(options.on, ...SIDES) });
}

export function valueArguments(values: readonly unknown[]): Argument[] {
  return values.map((value) => positional(toSyntax(value)));
}

export function tableSyntax(frame: unknown): Syntax {
  if (frame instanceof Query) return frame.syntax;
  throw misuse(
    `expected a frame, not ${describe(frame)}`,
    "make one with a source, such as csv(path) or fromRows(rows)",
  );
}
