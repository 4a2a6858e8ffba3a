import { withOptions } from "../expression/define.js";
import type { AnyInput, Expr, FixedFn, Input, OfKind, PickingFn, ValueOf } from "../expression/types.js";
import type { Duration, Numeric } from "../value-types.js";

interface AggregateOptions {
  /** Only the rows where this is true count. */
  readonly where?: Input<boolean>;
}

type Options = [options?: AggregateOptions];
type Statistic<Rest extends unknown[] = []> = FixedFn<Input<Numeric>, [...Rest, ...Options], number | null>;
type Extreme = PickingFn<AnyInput, [by: OfKind<unknown>, ...Options]>;

interface Count extends FixedFn<OfKind<unknown>, Options, number> {
  (...options: Options): Expr<number>;
}

interface Collect {
  <X extends AnyInput>(x: X, ...options: Options): Expr<ValueOf<X>[] | null>;
  readonly "~method": <X>(this: X, ...options: Options) => Expr<ValueOf<X>[] | null>;
}

/** The number of rows, or of values that are not null. */
export const count: Count = withOptions("count");
/** The total, of the same type as the values; null for none. */
export const sum: PickingFn<Input<Numeric | Duration>, Options> = withOptions("sum");
/** The arithmetic mean. */
export const mean: Statistic = withOptions("mean");
/** The smallest value. */
export const min: PickingFn<AnyInput, Options> = withOptions("min");
/** The largest value. */
export const max: PickingFn<AnyInput, Options> = withOptions("max");
/** The sample variance. */
export const variance: Statistic = withOptions("var", "variance");
/** The sample standard deviation. */
export const std: Statistic = withOptions("std");
/** The exact median. */
export const median: Statistic = withOptions("median");
/** The exact quantile `q`, from 0 to 1, interpolated. */
export const quantile: Statistic<[q: number]> = withOptions("quantile");
/** The exact number of distinct values. */
export const nunique: FixedFn<AnyInput, Options, number> = withOptions("nunique");
/** Pearson's correlation. */
export const corr: Statistic<[y: Input<Numeric>]> = withOptions("corr");
/** The sample covariance. */
export const cov: Statistic<[y: Input<Numeric>]> = withOptions("cov");
/** The first value in the current order, null or not. */
export const first: PickingFn<AnyInput, Options> = withOptions("first");
/** The last value in the current order, null or not. */
export const last: PickingFn<AnyInput, Options> = withOptions("last");
/** All values in the current order, nulls included. */
export const list: Collect = withOptions("list");
/** The value in the row where `by` is smallest. */
export const argMin: Extreme = withOptions("arg_min");
/** The value in the row where `by` is largest. */
export const argMax: Extreme = withOptions("arg_max");
/** Whether any value is true. */
export const any: FixedFn<Input<boolean>, Options, boolean | null> = withOptions("any");
/** Whether every value is true. */
export const all: FixedFn<Input<boolean>, Options, boolean | null> = withOptions("all");
/** An estimate of `nunique`, in little memory. */
export const approxNunique: FixedFn<AnyInput, Options, number> = withOptions("approx_nunique");
/** An estimate of `quantile`, in little memory. */
export const approxQuantile: Statistic<[q: number]> = withOptions("approx_quantile");
