import type { Query } from "../client/query.js";
import { builderFunction, callOf, callWith, columnSyntax, positional, toSyntax } from "./expression/expression.js";
import type { AnyInput, Expr, ValueOf } from "./expression/types.js";
import { tableSyntax } from "./verbs/arguments.js";

/** A plain value as an expression, to call methods on: `literal(1).sub(c.discount)`. */
export const literal: <Value extends AnyInput>(value: Value) => Expr<ValueOf<Value>> = builderFunction(
  "literal",
  (value: unknown) => toSyntax(value),
);

/** A column that the row type doesn't know. Its type is taken on trust. */
export const column: <Value = unknown>(name: string) => Expr<NoInfer<Value>> = builderFunction("column", columnSyntax);

/** An environment variable, read when the frame is computed. Errors, plans and reports hide its value. */
export const env: (name: string) => Expr<string> = builderFunction("env", (name: unknown) => callWith("env", [name]));

/** The one cell of a frame: null if it has no rows, and an error if it has several. */
export const scalar: <Row>(frame: Query<Row>) => Expr<Row[keyof Row] | null> = builderFunction(
  "scalar",
  (frame: unknown) => callOf("scalar", [positional(tableSyntax(frame))]),
);
