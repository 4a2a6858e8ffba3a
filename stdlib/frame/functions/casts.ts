import { plain, withOptions } from "../expression/define.js";
import type { AnyInput, Fn, Input, PickingFn } from "../expression/types.js";
import type { DateOnly, Decimal, Numeric } from "../value-types.js";

type NumberLike = Input<Numeric | string | boolean>;

interface ParseOptions {
  /** A strftime pattern, such as `%d/%m/%Y`. */
  readonly format?: string;
  /** An IANA time zone, for text that names none. */
  readonly tz?: string;
}

/** As an int, dropping any fraction. */
export const int: Fn<NumberLike, [], number> = plain("int");
/** As an int64, dropping any fraction. */
export const int64: Fn<NumberLike, [], bigint> = plain("int64");
/** As a float. */
export const float: Fn<NumberLike, [], number> = plain("float");
/** As an exact decimal. */
export const decimal: Fn<NumberLike, [precision: number, scale?: number], Decimal> = plain("decimal");
/** As text. */
export const string: Fn<AnyInput, [], string> = plain("string");
/** As UTF-8 bytes. */
export const bytes: Fn<Input<string | Uint8Array>, [], Uint8Array> = plain("bytes");
/** As a boolean. */
export const bool: Fn<NumberLike, [], boolean> = plain("bool");
/** As a date. */
export const date: Fn<Input<string | Date>, [options?: ParseOptions], DateOnly> = withOptions("date");
/** As a timestamp. */
export const timestamp: Fn<Input<string | Date>, [options?: ParseOptions], Date> = withOptions("timestamp");
/** Null where a cast or another call would fail: `c.text.int().tryCast()`. */
export const tryCast: PickingFn<AnyInput, []> = plain("try", "tryCast");
