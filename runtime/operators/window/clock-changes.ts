/**
 * Without a zone, `upsample` steps in UTC, which invents rows among local times once their clocks change. One pair of
 * rows can't tell that from chance, so each group is judged whole, by those of its times that are on or near a step.
 */

import { RunError, type Span } from "../../errors.js";
import { columnFromValues } from "../../vector/builder/index.js";
import { isNull } from "../../vector/cells.js";
import type { Batch, Batches, NumberColumn } from "../../vector/column.js";
import { inBatches } from "../../vector/slice.js";
import { TIMESTAMP } from "../../vector/types.js";
import type { Exact } from "../../vector/value.js";
import { floorModulo, MICROS_PER_DAY, MICROS_PER_HOUR } from "../../vector/values/calendar.js";
import { castValue } from "../../vector/values/cast.js";
import { remainderExact, subtractExact } from "../../vector/values/exact.js";
import { formatTimestamp } from "../../vector/values/iso-time.js";
import { type TimeZone, timeZone } from "../../vector/values/zone.js";
import { exactAt } from "../../vector/wide.js";
import { type GroupedSpec, NEW_GROUP, RunMarker } from "./runs.js";
import { clockTime } from "./upsample.js";

export interface ClockSpec extends GroupedSpec {
  /** The microseconds after which steps fall on the same time of the clock. */
  readonly period: number;
  readonly span?: Span;
}

/** How far clocks are moved, in microseconds. */
const SHIFTS = [-2, -1, -0.5, 0, 0.5, 1, 2].map((hours) => hours * MICROS_PER_HOUR);
/** A time that a zone's steps miss outweighs this many shifted ones that they meet. The first counts half. */
const MISS = 4;
/** A zone is given up when it is this far behind, as each further season of its rules is slow to read. */
const HOPELESS = -8 * MISS;

let zones: readonly TimeZone[] | undefined;

/**
 * Checks the groups that lie within a partition, and gives the times of the others, with a null where one starts.
 * A second input has earlier partitions' group ends.
 */
export async function* checkInnerGroups(spec: ClockSpec, [input, carried]: readonly Batches[]): AsyncGenerator<Batch> {
  const marker = new RunMarker(spec);
  const phases = SHIFTS.map((shift) => floorModulo(shift, spec.period));
  const key = spec.keys[spec.groupKeys].column;
  let times: (Exact | null)[] = [];
  let first: Exact | undefined;
  for (const batches of [carried ?? [], input]) {
    for await (const batch of batches) {
      const marks = marker.mark(batch);
      const column = batch.columns[key] as NumberColumn;
      for (let row = 0; row < batch.length; row++) {
        if (marks[row] === NEW_GROUP) {
          if (times[0] === null) refuseLocalTimes(spec, times.slice(1) as Exact[]);
          else yield* batchesOf(times);
          [times, first] = [batches === input ? [null] : [], undefined];
        }
        if (isNull(column, row)) continue;
        const time = castValue(spec.types[key], TIMESTAMP, exactAt(column, row)) as Exact;
        first ??= time;
        if (batches === input && time !== times.at(-1) && phases.includes(phaseOf(spec, first, time))) times.push(time);
      }
    }
  }
  yield* batchesOf(times);
}

function batchesOf(times: readonly (Exact | null)[]): Iterable<Batch> {
  return inBatches({ length: times.length, columns: [columnFromValues(TIMESTAMP, times)] });
}

/** Checks the groups that `checkInnerGroups` leaves, and gives no rows. */
export async function* checkOuterGroups(spec: ClockSpec, [input]: readonly Batches[]): AsyncGenerator<Batch> {
  let times: Exact[] = [];
  for await (const batch of input) {
    const column = batch.columns[0] as NumberColumn;
    for (let row = 0; row < batch.length; row++) {
      if (isNull(column, row)) {
        refuseLocalTimes(spec, times);
        times = [];
      } else if (exactAt(column, row) !== times.at(-1)) times.push(exactAt(column, row));
    }
  }
  refuseLocalTimes(spec, times);
  yield* [];
}

/** How far a time is past the step before it. */
function phaseOf({ period }: ClockSpec, first: Exact, time: Exact): number {
  return floorModulo(Number(remainderExact(subtractExact(time, first), period)), period);
}

/** Fails if a zone's clock changes explain why some times are shifted from the steps, and the others aren't. */
function refuseLocalTimes(spec: ClockSpec, all: readonly Exact[]): void {
  const phase = (time: Exact): number => phaseOf(spec, all[0], time);
  for (const shift of new Set(all.map(phase))) {
    if (shift === 0) continue;
    const times = all.filter((time) => phase(time) === 0 || phase(time) === shift);
    const [onStep, shifted] = [0, shift].map((each) => times.filter((time) => phase(time) === each));
    // Reading all zones is slow. Clocks change at most monthly, and a stray time makes at most two more switches.
    const switches = times.filter((time, i) => i > 0 && phase(time) !== phase(times[i - 1])).length;
    const changes = 1 + Number(subtractExact(times[times.length - 1], times[0])) / (30 * MICROS_PER_DAY);
    if (switches > changes + 1 + (2 * shifted.length) / MISS) continue;
    zones ??= Intl.supportedValuesOf("timeZone").flatMap((name) => timeZone(name) ?? []);
    if (!zones.some((zone) => followsZone(spec, zone, shifted, onStep))) continue;
    const [first, later] = [onStep[0], shifted[0]].map((time) => formatTimestamp(time));
    const message = `\`upsample\` needs \`tz:\`: ${first} and ${later} look like local times across a clock change`;
    const hint = 'name their zone, as in `tz: "Europe/Paris"`, or write `tz: "UTC"` for steps of a fixed length';
    throw new RunError("time-zone-needed", message, { hint, span: spec.span });
  }
}

/** Whether the zone's steps meet the shifted times and those on UTC's steps, but for a few strays. */
function followsZone(spec: ClockSpec, zone: TimeZone, shifted: readonly Exact[], onStep: readonly Exact[]): boolean {
  const origin = clockTime(zone, onStep[0]);
  const meets = (time: Exact): boolean => phaseOf(spec, origin, clockTime(zone, time)) === 0;
  let lead = MISS / 2;
  for (let i = 0; i < shifted.length && lead > HOPELESS; i++) lead += meets(shifted[i]) ? 1 : -MISS;
  for (let i = 0; i < onStep.length && lead >= 0; i++) lead += meets(onStep[i]) ? 0 : -MISS;
  return lead >= 0;
}
