// The calendar and the zones work in microseconds. A `timestamp(9)` goes to them without its last three digits.
import type { Exact } from "../value.js";
import { addExact, floorDivide, multiplyExact, remainderExact } from "./exact.js";

export const NANOS_PER_MICRO = 1000;

/** The microsecond that an instant falls in. */
export function toMicros(nanos: Exact): Exact {
  return floorDivide(nanos, NANOS_PER_MICRO);
}

/** How far an instant is into its microsecond. */
export function nanosPastMicro(nanos: Exact): number {
  return (Number(remainderExact(nanos, NANOS_PER_MICRO)) + NANOS_PER_MICRO) % NANOS_PER_MICRO;
}

export function toNanos(micros: Exact, past = 0): Exact {
  return addExact(multiplyExact(micros, NANOS_PER_MICRO), past);
}
