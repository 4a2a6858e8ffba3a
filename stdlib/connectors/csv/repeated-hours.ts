/**
 * When the clocks go back, a series of local times goes through the same hour twice. If a file's rows are in order of time,
 * the one place where they turn back divides the earlier instants from the later. Anything less certain is left open.
 */

import { CellReader, type CsvColumn, type HourSpan } from "../../../runtime/formats/csv/cells.js";
import type { Checkpoint } from "../../../runtime/formats/text/stream.js";
import { isNull, stringAt } from "../../../runtime/vector/cells.js";
import type { TextColumn } from "../../../runtime/vector/column.js";
import { findColumn, STRING, TIMESTAMP } from "../../../runtime/vector/types.js";
import { MICROS_PER_DAY } from "../../../runtime/vector/values/calendar.js";
import { readColumns } from "./read-columns.js";
import type { Reading } from "./readings.js";
import type { CsvFile } from "./table.js";

/** A cell's offset, and the instants that it can be. They are the same unless its hour occurs twice. */
interface Time {
  readonly offset: number;
  readonly earlier: number;
  readonly later: number;
}

/** A file can hold several series, and steps far back to start each. After a shorter step, no turn can be trusted. */
const SHORTEST_RESTART = MICROS_PER_DAY / 24;
const STEPS_PER_RESTART = 10;

/** What follows for a column if its rows run in one direction: 1 if the oldest is first, and otherwise -1. */
class Order {
  readonly spans: HourSpan[] = [];
  private steps = 0;
  private restarts = 0;
  private isShuffled = false;

  constructor(private readonly sign: 1 | -1) {}

  get holds(): boolean {
    return !this.isShuffled && this.steps > STEPS_PER_RESTART * this.restarts;
  }

  step(from: Time, to: Time): void {
    const step = this.sign * (to.earlier - from.earlier);
    if (step > 0) this.steps++;
    if (step < 0) this.restarts++;
    if (step < 0 && -step < SHORTEST_RESTART) this.isShuffled = true;
  }

  /** `run` has cells that follow each other, all in one repeated hour. */
  settle(before: Time | undefined, run: readonly Time[], after: Time | undefined): void {
    const { sign } = this;
    const [first, last] = [run[0], run[run.length - 1]];
    if (before && sign * (first.earlier - before.earlier) < 0) return;
    if (after && sign * (after.earlier - last.earlier) < 0) return;
    const turns = isHourly(before, run, after)
      ? [first]
      : run.slice(0, -1).filter((time, i) => sign * (run[i + 1].earlier - time.earlier) < 0);
    if (turns.length !== 1) return;
    const turn = turns[0].offset;
    this.spans.push(
      { after: before?.offset ?? -1, upTo: turn, hour: sign > 0 ? "earlier" : "later" },
      { after: turn, upTo: last.offset, hour: sign > 0 ? "later" : "earlier" },
    );
  }
}

/** A series whose step is the clocks' own doesn't turn back, but shows one time twice. */
function isHourly(before: Time | undefined, run: readonly Time[], after: Time | undefined): boolean {
  const [{ earlier, later }] = run;
  const shift = later - earlier;
  const isNext = (time?: Time): boolean => time?.earlier === earlier - shift || time?.earlier === later + shift;
  return run.length === 2 && run[1].earlier === earlier && (isNext(before) || isNext(after));
}

class Series {
  private readonly orders = [new Order(1), new Order(-1)];
  /** The last cell that is not in the run. */
  private before: Time | undefined;
  private run: Time[] = [];

  add(time: Time): void {
    const last = this.run.at(-1) ?? this.before;
    const isRepeated = time.earlier !== time.later;
    const goesOn = isRepeated && this.run.length > 0 && Math.abs(time.earlier - this.run[0].earlier) < MICROS_PER_DAY;
    if (!goesOn) this.endRun(time);
    if (!goesOn && last) for (const order of this.orders) order.step(last, time);
    if (isRepeated) this.run.push(time);
    else this.before = time;
  }

  finish(): HourSpan[] {
    this.endRun(undefined);
    return this.orders.find(({ holds }) => holds)?.spans ?? [];
  }

  private endRun(after: Time | undefined): void {
    if (this.run.length === 0) return;
    for (const order of this.orders) order.settle(this.before, this.run, after);
    [this.before, this.run] = [this.run.at(-1), []];
  }
}

/** Reads one column of a file to its end. */
export async function hourSpansOf(
  { text, rules, names }: CsvFile,
  { spelling, columns }: Reading,
  name: string,
  checkpoint: Checkpoint,
): Promise<HourSpan[]> {
  const column: CsvColumn = { name, type: TIMESTAMP, dates: columns[findColumn(columns, name)].dates };
  const certain = new CellReader(spelling);
  const [early, late] = (["earlier", "later"] as const).map(
    (hour) => new CellReader({ ...spelling, repeatedHour: hour }),
  );
  const series = new Series();
  const layout = { rules, spelling, columns: [{ name, type: STRING }], fields: [names.indexOf(name)] };
  await readColumns(text, layout, checkpoint, (batch, offset) => {
    const cells = batch.columns[0] as TextColumn;
    for (let row = 0; row < batch.length; row++) {
      const cell = isNull(cells, row) ? null : stringAt(cells, row);
      const instant = certain.read(column, cell);
      const earlier = certain.isRepeatedHour ? early.read(column, cell) : instant;
      const later = certain.isRepeatedHour ? late.read(column, cell) : instant;
      if (earlier !== null && earlier !== undefined)
        series.add({ offset: offset + cells.starts[row], earlier: Number(earlier), later: Number(later) });
    }
  });
  return series.finish();
}
