// Whole columns of timestamps, from one precision to the other.
import { kernels } from "../kernels/module.js";
import { addressOf, scratch, withScratch } from "../kernels/scratch.js";
import { type Allocator, COLLECTED, inPlace } from "./arrays.js";
import { type NumberColumn, numberColumn } from "./column.js";
import type { DataType } from "./types.js";

/** A column with only the integers that its rows need, where none has a size above `bound`. */
export function withinBound({ length, valid, values, low, high }: NumberColumn, bound: number): NumberColumn {
  return numberColumn(
    length,
    valid,
    values,
    bound > Number.MAX_SAFE_INTEGER ? low : null,
    bound >= 2 ** 63 ? high : null,
  );
}

function integersOf({ values, low }: NumberColumn, count: number): number {
  if (low !== null) return addressOf(low, count);
  const integers = scratch(8 * count);
  kernels.packing.fromSafe(addressOf(values, count), count, integers);
  return integers;
}

/** Gives the first `count` rows as timestamps of the type `to`. It reuses its memory: a result is good until the next call. */
export function timestampRescaler(
  to: DataType,
  memory: Allocator = COLLECTED,
): (column: NumberColumn, count: number) => NumberColumn {
  let [values, low, high] = [new Float64Array(0), new BigInt64Array(0), new BigInt64Array(0)];

  function rescale(column: NumberColumn, count: number, nearest: number, lower: number): number {
    const source = integersOf(column, count);
    if (to.kind === "timestamp") {
      kernels.nanos.toMicros(source, addressOf(column.high, count), count, lower);
      return kernels.unpack.fromInt64(lower, count, nearest);
    }
    high = memory.grown(high, count);
    return inPlace(high, count, (upper) => kernels.nanos.fromMicros(source, count, nearest, lower, upper));
  }

  return (column, count) => {
    [values, low] = [memory.grown(values, count), memory.grown(low, count)];
    const bound = withScratch(() =>
      inPlace(values, count, (nearest) => inPlace(low, count, (lower) => rescale(column, count, nearest, lower))),
    );
    return withinBound(numberColumn(count, column.valid, values, low, to.kind === "timestamp" ? null : high), bound);
  };
}
