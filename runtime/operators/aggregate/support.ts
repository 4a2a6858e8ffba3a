import { type Diagnostic, RunError } from "../../errors.js";
import { type DataType, INT } from "../../vector/types.js";
import { type Exact, toExact } from "../../vector/value.js";
import { makeDuration } from "../../vector/values/duration.js";
import { decimalToFloat, withinRange } from "../../vector/values/exact.js";

/** The limbs of an exact sum are whole numbers of 2^48, 2^96 and so on, as `kernels/assembly/tallies.ts` keeps them. */
const LIMB_BITS = 48;

function totalOf(low: number, limbs: Float64Array, at: number, count: number): Exact {
  let top = count - 1;
  while (top >= 0 && limbs[at + top] === 0) top--;
  if (top < 0) return low;
  let total = 0n;
  for (let limb = top; limb >= 0; limb--) total = (total + BigInt(limbs[at + limb])) << BigInt(LIMB_BITS);
  return toExact(total + BigInt(low));
}

function overflowed({ code, message, hint, span }: Diagnostic): never {
  throw new RunError(code, message, { hint, span });
}

/** A total of `type`, or of one field of it for a duration. */
function checkedTotal(total: Exact, type: DataType, field: number, overflow: Diagnostic): Exact {
  if (type.kind !== "duration") return withinRange(type, total) ?? overflowed(overflow);
  const [months, days, micros] = [0, 1, 2].map((part) => (part === field ? total : 0));
  return makeDuration(months, days, micros) ? total : overflowed(overflow);
}

interface ShiftSpec {
  readonly addend: number;
  readonly overflow: Diagnostic;
  /** Its message follows the value. */
  readonly termOverflow: Diagnostic;
}

/** The total of `count` ints once each has been shifted. `extreme` is the one that would overflow first. */
function shiftedTotal(total: Exact, count: number, extreme: number, shift: ShiftSpec): Exact {
  const { addend, overflow, termOverflow } = shift;
  if (!Number.isSafeInteger(extreme + addend)) overflowed({ ...termOverflow, message: extreme + termOverflow.message });
  const added = addend * count;
  const isSafe = typeof total === "number" && Number.isSafeInteger(added) && Number.isSafeInteger(total + added);
  return isSafe
    ? total + added
    : checkedTotal(toExact(BigInt(total) + BigInt(addend) * BigInt(count)), INT, 0, overflow);
}

/** The number that a double and its two parts of excess stand for. */
function joinWide(nearest: number, middle: number, least: number): Exact {
  return Number.isSafeInteger(nearest) ? nearest : BigInt(nearest) + BigInt(middle) + BigInt(least);
}

/** What generated finishers may use. */
export const aggregateSupport = {
  totalOf,
  checkedTotal,
  shiftedTotal,
  joinWide,
  decimalToFloat,
};
