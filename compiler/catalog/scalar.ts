import type { Expr } from "../plan/expr.js";
import type { CallSite, FunctionDefinition } from "./definition.js";

/** A function or operator from values to a value. */
export interface ScalarFunction extends FunctionDefinition {
  readonly kind: "scalar";
  /** Checks and converts the arguments, and gives the typed call. */
  bind(call: CallSite): Expr;
}
