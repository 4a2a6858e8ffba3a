import type { Syntax } from "../../../compiler/syntax/ast.js";

/** What an `Expr` is at run time. `define.ts` adds a method for each function. */
export class Expression {
  constructor(readonly syntax: Syntax) {}

  /** Without this, `c.a + 1` would quietly be a string in untyped code. */
  [Symbol.toPrimitive](): never {
    throw new TypeError("JavaScript's operators don't work on columns; use methods, such as c.a.add(1) or c.a.gt(1)");
  }
}
