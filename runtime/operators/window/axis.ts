import type { NumberColumn } from "../../vector/column.js";
import type { DataType } from "../../vector/types.js";
import { compareNumbers, durationLength, type Exact, type Value } from "../../vector/value.js";
import { dayOf, microsAt } from "../../vector/values/calendar.js";
import { addDuration, addDurationToNanos, type Duration } from "../../vector/values/duration.js";
import { addExact, multiplyExact, subtractExact } from "../../vector/values/exact.js";
import { toNanos } from "../../vector/values/nanos.js";
import { exactAt } from "../../vector/wide.js";

/** A key's values as points on a line, with a step along it: a frame's range, a tolerance, or the time between rows. */
export class Axis {
  private readonly isFloat: boolean;
  private readonly isDate: boolean;
  private readonly add: typeof addDuration;
  /** A step with months in it, whose length depends on where it starts. */
  private readonly calendar: Duration | undefined;
  private readonly length: Exact;

  /** `step` is a duration for times, and otherwise of the key's type. */
  constructor(type: DataType, step: Value) {
    const duration = Array.isArray(step) ? (step as unknown as Duration) : undefined;
    this.isFloat = type.kind === "float";
    this.isDate = type.kind === "date";
    this.calendar = duration?.[0] ? duration : undefined;
    const length = duration ? durationLength(duration) : ((step ?? 0) as Exact);
    const inNanos = type.kind === "timestamp(9)";
    [this.length, this.add] = inNanos ? [toNanos(length), addDurationToNanos] : [length, addDuration];
  }

  /** Dates become microseconds, like timestamps. */
  pointAt(column: NumberColumn, row: number): Exact {
    return this.isDate ? microsAt(column.values[row]) : exactAt(column, row);
  }

  keyOf(point: Exact): Exact {
    return this.isDate ? dayOf(point) : point;
  }

  /** The point that is so many steps on. Beyond the calendar it is infinite. */
  move(point: Exact, steps: number): Exact {
    if (this.isFloat) return (point as number) + (this.length as number) * steps;
    if (this.calendar) return this.add(point, this.calendar, steps) ?? steps * Number(this.length) * Infinity;
    return addExact(point, multiplyExact(this.length, steps));
  }

  distance(from: Exact, to: Exact): Exact {
    if (!this.isFloat) return subtractExact(to, from);
    return compareNumbers(from, to) === 0 ? 0 : (to as number) - (from as number);
  }

  /** Whether `other`, which lies in `direction` (1 or -1) from `point`, is at most one step away. */
  reaches(point: Exact, other: Exact, direction: number): boolean {
    if (this.calendar) return direction * compareNumbers(other, this.move(point, direction)) <= 0;
    return (direction > 0 ? this.distance(point, other) : this.distance(other, point)) <= this.length;
  }
}
