import type { ColumnBuilder } from "../../vector/builder/base.js";
import { BatchBuilder, builderFor } from "../../vector/builder/index.js";
import { isNull } from "../../vector/cells.js";
import { BATCH_ROWS, type Batch, type Batches, type NumberColumn } from "../../vector/column.js";
import { ColumnGatherer } from "../../vector/gather.js";
import { type DataType, TIMESTAMP } from "../../vector/types.js";
import { durationLength, type Exact, type Value } from "../../vector/value.js";
import {
  dayOf,
  dayOfMonth,
  firstDayOfMonth,
  MICROS_PER_HOUR,
  microsAt,
  monthIndexOf,
  timeOfDay,
} from "../../vector/values/calendar.js";
import type { Duration } from "../../vector/values/duration.js";
import { nanosPastMicro, toMicros, toNanos } from "../../vector/values/nanos.js";
import { type TimeZone, timeZone } from "../../vector/values/zone.js";
import { exactAt } from "../../vector/wide.js";
import { Axis } from "./axis.js";
import { type GroupedSpec, NEW_GROUP, RunMarker } from "./runs.js";

/** The last key is the time. */
export interface UpsampleSpec extends GroupedSpec {
  readonly every: Value;
  readonly tz?: string;
  /** The column that `Grid.startAt` takes its `monthDay` from. */
  readonly monthDay?: number;
}

/** Gives the first and the last row of the last group: all that a later partition needs to go on with it. */
export async function* lastGroupEnds(spec: GroupedSpec, [input]: readonly Batches[]): AsyncGenerator<Batch> {
  const marker = new RunMarker(spec);
  const [first, last] = [new BatchBuilder(spec.types), new BatchBuilder(spec.types)];
  const keep = (builder: BatchBuilder, batch: Batch, row: number): void => {
    builder.clear();
    builder.append(batch, row, row + 1);
  };
  for await (const batch of input) {
    const start = marker.mark(batch).lastIndexOf(NEW_GROUP, batch.length - 1);
    if (start >= 0) keep(first, batch, start);
    keep(last, batch, batch.length - 1);
  }
  if (last.length > 0) yield* [first.view(), last.view()];
}

/** Inserts a row at each missing step from a group's first time. Other inputs have earlier partitions' group ends. */
export async function* upsample(spec: UpsampleSpec, [input, ...carried]: readonly Batches[]): AsyncGenerator<Batch> {
  const filler = new GapFiller(spec);
  for (const batches of carried) for await (const batch of batches) filler.skip(batch);
  for await (const batch of input) yield* filler.fill(batch);
}

class GapFiller {
  private readonly marker: RunMarker;
  private readonly grid: Grid;
  private readonly timeColumn: number;
  private readonly groupColumns: ReadonlySet<number>;
  private readonly gatherers: readonly ColumnGatherer[];
  // For each row of the output: its time, the input row that it is or -1, and an input row of its group.
  private readonly times: ColumnBuilder;
  private readonly rows = new Int32Array(BATCH_ROWS);
  private readonly groupRows = new Int32Array(BATCH_ROWS);
  /** The group's first time. */
  private anchor: Exact | undefined;
  private steps = 0;
  private due: Exact = 0;

  constructor(private readonly spec: UpsampleSpec) {
    this.marker = new RunMarker(spec);
    this.timeColumn = spec.keys[spec.groupKeys].column;
    this.groupColumns = new Set(spec.keys.slice(0, spec.groupKeys).map((key) => key.column));
    const type = spec.types[this.timeColumn];
    this.grid = type.kind === "timestamp(9)" ? new NanosGrid(spec.every, spec.tz) : new Grid(type, spec.every, spec.tz);
    this.gatherers = spec.types.map(() => new ColumnGatherer());
    this.times = builderFor(type);
  }

  /** Follows rows whose gaps are filled elsewhere, in strides that double. */
  skip(batch: Batch): void {
    const marks = this.marker.mark(batch);
    for (let row = 0; row < batch.length; row++) {
      const point = this.enter(batch, row, marks[row]);
      while (point !== undefined && this.due <= point) {
        let stride = 1;
        while (this.grid.at(this.steps + 2 * stride) <= point) stride *= 2;
        this.advance(stride);
      }
    }
  }

  *fill(batch: Batch): Generator<Batch> {
    const { grid } = this;
    const marks = this.marker.mark(batch);
    const time = batch.columns[this.timeColumn] as NumberColumn;
    for (let row = 0; row < batch.length; row++) {
      const point = this.enter(batch, row, marks[row]);
      for (; point !== undefined && this.due <= point; this.advance(1)) {
        if (!grid.fills(point, this.due) && this.add(grid.axis.keyOf(this.due), -1, row)) yield* this.flush(batch);
      }
      if (this.add(isNull(time, row) ? null : exactAt(time, row), row, row)) yield* this.flush(batch);
    }
    if (this.times.length > 0) yield* this.flush(batch);
  }

  /** Gives the row's time, unless it is null. */
  private enter(batch: Batch, row: number, mark: number): Exact | undefined {
    const time = batch.columns[this.timeColumn] as NumberColumn;
    if (mark === NEW_GROUP) this.anchor = undefined;
    if (isNull(time, row)) return undefined;
    const point = this.grid.axis.pointAt(time, row);
    if (this.anchor === undefined) {
      const { monthDay } = this.spec;
      this.grid.startAt(point, monthDay === undefined ? 0 : (batch.columns[monthDay] as NumberColumn).values[row]);
      [this.anchor, this.due, this.steps] = [point, point, 0];
    }
    return point;
  }

  /** Passes any step that lands on the one before it, as that of a day which a zone skipped does. */
  private advance(steps: number): void {
    this.steps += steps;
    const passed = steps === 1 ? this.due : this.grid.at(this.steps - 1);
    this.due = this.grid.at(this.steps);
    while (this.due <= passed) this.due = this.grid.at(++this.steps);
  }

  /** Adds a row to the output, and tells whether that is full. */
  private add(time: Value, row: number, groupRow: number): boolean {
    this.rows[this.times.length] = row;
    this.groupRows[this.times.length] = groupRow;
    this.times.appendValue(time);
    return this.times.length === BATCH_ROWS;
  }

  private *flush(batch: Batch): Generator<Batch> {
    const { length } = this.times;
    const columns = batch.columns.map((column, i) => {
      if (i === this.timeColumn) return this.times.view();
      const isKey = this.groupColumns.has(i);
      return this.gatherers[i].gather(column, isKey ? this.groupRows : this.rows, length, !isKey);
    });
    yield { length, columns };
    this.times.clear();
  }
}

/** The times that should have a row. Each counts from a group's first, so that the 31st of a month survives February. */
class Grid {
  readonly axis: Axis;
  /** Whose clocks the steps go by. A step of up to an hour is elapsed time, so that a repeated hour gets its rows. */
  private readonly zone: TimeZone | undefined;
  private readonly months: number;
  private first: Exact = 0;
  /** The first time as those clocks show it. */
  private origin: Exact = 0;
  /** The day of the month that steps land on, where that is later than the first time's. */
  private monthDay = 0;

  constructor(type: DataType, every: Value, tz: string | undefined) {
    const duration = Array.isArray(every) ? (every as unknown as Duration) : undefined;
    this.axis = new Axis(type, every);
    this.zone = tz !== undefined && duration && durationLength(duration) > MICROS_PER_HOUR ? timeZone(tz) : undefined;
    this.months = duration?.[0] ?? 0;
  }

  /** For steps of whole months, `monthDay` is the day to go by if the first time is at the end of its month. */
  startAt(first: Exact, monthDay: number): void {
    this.first = first;
    this.origin = this.zone ? clockTime(this.zone, first) : first;
    const day = monthDay > 0 ? dayOf(this.origin) : 0;
    this.monthDay = dayOfMonth(day + 1) === 1 && monthDay > dayOfMonth(day) ? monthDay : 0;
  }

  at(steps: number): Exact {
    if (steps === 0) return this.first;
    let local = this.axis.move(this.origin, steps);
    if (local === Infinity) return local;
    if (this.monthDay > 0) {
      const month = monthIndexOf(dayOf(this.origin)) + this.months * steps;
      const day = Math.min(firstDayOfMonth(month) + this.monthDay, firstDayOfMonth(month + 1)) - 1;
      local = microsAt(day, timeOfDay(this.origin));
    }
    return this.zone ? this.zone.fromLocal(local, "earlier") : local;
  }

  /** Whether a time stands for a step: it is that, or the second time that clocks show the same. */
  fills(time: Exact, step: Exact): boolean {
    return time === step || (this.zone !== undefined && this.zone.toLocal(time) === this.zone.toLocal(step));
  }
}

/** Steps are whole microseconds, so each is as far past one as the first time is. */
class NanosGrid extends Grid {
  private past = 0;

  constructor(every: Value, tz: string | undefined) {
    super(TIMESTAMP, every, tz);
  }

  override startAt(first: Exact, monthDay: number): void {
    this.past = nanosPastMicro(first);
    super.startAt(toMicros(first), monthDay);
  }

  override at(steps: number): Exact {
    const micros = super.at(steps);
    return micros === Infinity ? micros : toNanos(micros, this.past);
  }

  override fills(time: Exact, step: Exact): boolean {
    return nanosPastMicro(time) === this.past && super.fills(toMicros(time), toMicros(step));
  }
}

/** What a zone's clocks show. Where they skip midnight, the day's first instant stands for it. */
export function clockTime(zone: TimeZone, instant: Exact): Exact {
  const local = zone.toLocal(instant);
  const midnight = microsAt(dayOf(local));
  return zone.firstInstantFrom(midnight) === instant ? midnight : local;
}
