import { callOf, columnSyntax, positional } from "../expression/calls.js";
import { define, plain, withOptions } from "../expression/define.js";
import type { AnyInput, Descending, Expr, Input, OfKind, PickingFn, ValueOf } from "../expression/types.js";
import type { Duration, Numeric } from "../value-types.js";
import type { OrderKey } from "../verbs/row-types.js";

interface WindowOptions {
  /** Rows with equal values form a group. Without it, the whole table is one. */
  readonly by?: OfKind<unknown> | readonly OfKind<unknown>[];
  /** The current order by default. */
  readonly order?: OrderKey | readonly OrderKey[];
  readonly nulls?: "first" | "last";
  /** An aggregate covers this many rows, ending with the current one. */
  readonly rows?: number;
  /** An aggregate covers the rows less than this far back along `order`. */
  readonly range?: Input<Numeric | Duration>;
}

interface Over {
  <X extends OfKind<unknown>>(f: X, options?: WindowOptions): Expr<ValueOf<X>>;
  readonly "~method": <X>(this: X, options?: WindowOptions) => Expr<ValueOf<X>>;
}

interface Desc {
  <const Key extends string | OfKind<unknown>>(key: Key): Descending<Extract<Key, string>>;
  readonly "~method": () => Descending;
}

/** Applies an aggregate or a window function to the rows around each row. */
export const over: Over = withOptions("over");
/** Sorts by a column's name or an expression from its greatest value down. */
export const desc: Desc = define("desc", (key) => callOf("desc", [positional(columnSyntax(key))]));

/** In `over`: the row's position in its group, from 1. */
export const rowNumber: () => Expr<number> = plain("row_number");
/** In `over`: the row's rank, from 1, with gaps after ties. */
export const rank: () => Expr<number> = plain("rank");
/** In `over`: the row's rank, from 1, without gaps. */
export const denseRank: () => Expr<number> = plain("dense_rank");
/** In `over`: the value `n` rows earlier; 1 by default. */
export const lag: PickingFn<AnyInput, [n?: number]> = plain("lag");
/** In `over`: the value `n` rows later; 1 by default. */
export const lead: PickingFn<AnyInput, [n?: number]> = plain("lead");
/** In `over`: the running total. */
export const cumsum: PickingFn<Input<Numeric>, []> = plain("cumsum");
/** In `over`: the latest value that is not null. */
export const fillForward: PickingFn<AnyInput, []> = plain("fill_forward");
