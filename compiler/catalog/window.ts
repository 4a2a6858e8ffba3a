import type { BoundColumnCall } from "./aggregate.js";
import type { CallSite, FunctionDefinition } from "./definition.js";

/** A function that makes sense only inside `over`. */
export interface WindowFunction extends FunctionDefinition {
  readonly kind: "window";
  bind(call: CallSite): BoundColumnCall;
}
