import type { DataType } from "../../runtime/column/types.js";
import type { CallSettings, Expr } from "../plan/expr.js";
import type { CallSite, FunctionDefinition } from "./definition.js";

/** A checked call of an aggregate or window function. The binder turns `args` into columns. */
export interface BoundColumnCall {
  readonly type: DataType;
  readonly args: readonly Expr[];
  readonly settings?: CallSettings;
}

/** A function from a group of rows to a value. The binder handles `where:`. */
export interface AggregateFunction extends FunctionDefinition {
  readonly kind: "aggregate";
  /** Its result depends on the order of its rows. */
  readonly readsOrder: boolean;
  bind(call: CallSite): BoundColumnCall;
}
