// What the Parquet and Arrow writers share: a column's values, laid out by kernels.

import { RunError } from "../../errors.js";
import { kernels } from "../../kernels/module.js";
import type { OutputBuffer } from "../../kernels/output-buffer.js";
import { addressOf, withScratch } from "../../kernels/scratch.js";
import { isNull } from "../../vector/cells.js";
import type { NumberColumn, TextColumn } from "../../vector/column.js";
import { type DataType, INT64, TIMESTAMP_NS } from "../../vector/types.js";
import { withinRange } from "../../vector/values/exact.js";
import { formatValue } from "../../vector/values/text.js";
import { exactAt } from "../../vector/wide.js";

const { writeValues } = kernels;

/** Call it inside `withScratch`. */
export function numberArrays({ length, values, low, high }: NumberColumn): [values: number, low: number, high: number] {
  return [addressOf(values, length), addressOf(low, length), addressOf(high, length)];
}

/** For a column of any length, which should lie in the kernels' memory. Call it inside `withScratch`. */
export function textArrays(column: TextColumn): [bytes: number, starts: number, ends: number, codes: number] {
  const { length, bytes, starts, ends, codes } = column;
  const entries = codes === null ? length : starts.length;
  return [
    addressOf(bytes, bytes.length),
    addressOf(starts, entries),
    addressOf(ends, entries),
    addressOf(codes, length),
  ];
}

/** Parquet and Arrow have 64 bits for nanoseconds. */
function checkNanosFit(column: NumberColumn): void {
  for (let row = 0; row < column.length; row++) {
    const instant = isNull(column, row) ? 0 : exactAt(column, row);
    if (withinRange(INT64, instant) !== undefined) continue;
    const message = `can't store ${formatValue(TIMESTAMP_NS, instant)} in nanoseconds, which reach only from 1677 to 2262`;
    throw new RunError("overflow", message, { hint: "cut the column to microseconds first, with `timestamp(t)`" });
  }
}

/**
 * Appends bools as bits, floats as they are, and other numbers in two's complement, at `width` bytes each. Only those of
 * 16 can be big-endian. What a null row holds is arbitrary and mustn't reach a file, so it is 0.
 */
export function appendNumbers(
  { kind }: DataType,
  column: NumberColumn,
  width: number,
  output: OutputBuffer,
  isBigEndian = false,
): void {
  if (kind === "timestamp(9)" && column.high !== null) checkNanosFit(column);
  withScratch(() => {
    const { length } = column;
    const [[values, low, high], valid] = [numberArrays(column), addressOf(column.valid, length)];
    if (kind === "bool") return writeValues.packBools(values, valid, length, output.extend(Math.ceil(length / 8)));
    const target = output.extend(width * length);
    if (kind === "float") kernels.bytes.copy(target, values, width * length);
    else writeValues.integers(values, low, high, length, width, isBigEndian, target);
    if (valid !== 0) writeValues.zeroNulls(valid, length, width, target);
  });
}
