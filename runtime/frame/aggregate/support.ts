import { BATCH_ROWS } from "../../column/column.js";
import type { DataType } from "../../column/types.js";
import type { Exact } from "../../column/value.js";
import { type Diagnostic, RunError } from "../../errors.js";
import { decimalToFloat } from "../../values/decimal.js";
import { withinRange } from "../../values/exact.js";
import { carry, totalOf } from "./wide-sum.js";

function checkedTotal(total: Exact, type: DataType, { code, message, hint, span }: Diagnostic): Exact {
  if (withinRange(type, total) === undefined) throw new RunError(code, message, { hint, span });
  return total;
}

/** The number that a double and its two parts of excess stand for. */
function joinWide(nearest: number, middle: number, least: number): Exact {
  return Number.isSafeInteger(nearest) ? nearest : BigInt(nearest) + BigInt(middle) + BigInt(least);
}

/** What generated aggregates may use. */
export const aggregateSupport = {
  ALL_VALID: new Uint8Array(BATCH_ROWS).fill(1),
  NO_EXCESS: new Float64Array(2 * BATCH_ROWS),
  carry,
  totalOf,
  checkedTotal,
  joinWide,
  decimalToFloat,
};
