/** Window functions that look at other rows by their place: `lag`, `lead`, and aggregates over frames. */
import {
  BATCH_ROWS,
  type Batch,
  type Batches,
  type Column,
  type NumberColumn,
  numberColumn,
} from "../../column/column.js";
import { INT } from "../../column/types.js";
import type { TaskContext } from "../../kernel/operator.js";
import { leadingRows } from "./edges.js";
import { type Frame, makeFrameFinder, type Placed } from "./frames.js";
import { makeSlider } from "./incremental.js";
import { RowReader, RowStore } from "./row-store.js";
import { type GroupedSpec, NEW_GROUP, RunMarker, TIED } from "./runs.js";
import type { Slider, SlidingSpec } from "./sliding.js";

/** The value so many rows later; earlier for a negative offset. */
interface ShiftCall {
  readonly column: number;
  readonly offset: number;
}

export type FramedCall = ShiftCall | (SlidingSpec & { readonly frame: Frame });

export interface FramedSpec extends GroupedSpec {
  readonly calls: readonly FramedCall[];
  /** Whether an input of rows from earlier partitions comes before the partition's own. */
  readonly readsBefore: boolean;
  /** How many rows to read from a last input of rows from later partitions. */
  readonly rowsAfter: number;
}

/** Appends a column for each call. */
export async function* framedWindow(
  spec: FramedSpec,
  inputs: readonly Batches[],
  task: TaskContext,
): AsyncGenerator<Batch> {
  const store = new RowStore([...spec.types, INT, INT], task);
  const sliders: Slider[] = [];
  try {
    const loader = new Loader(spec, store);
    const start = spec.readsBefore ? await loader.load(inputs[0]) : 0;
    const end = await loader.load(inputs[Number(spec.readsBefore)]);
    if (end > start) await loader.load(leadingRows(spec.rowsAfter, inputs.slice(-1)));

    const functions = spec.calls.map((call): ((placed: Placed) => Column) => {
      if ("offset" in call) return makeShift(call, store);
      const finder = makeFrameFinder(call.frame, spec, store);
      const slider = makeSlider(call, store, task);
      sliders.push(slider);
      return (placed) => {
        finder.find(placed);
        return slider.slide(finder.starts, finder.ends, placed.rows.length);
      };
    });
    let first = start;
    for (const rows of store.batches(start, end)) {
      const [groupStarts, tieStarts] = rows.columns.slice(-2).map((column) => (column as NumberColumn).values);
      const results = functions.map((compute) => compute({ first, rows, groupStarts, tieStarts }));
      yield { length: rows.length, columns: [...rows.columns.slice(0, -2), ...results] };
      first += rows.length;
    }
  } finally {
    store.clear();
    for (const slider of sliders) slider.release();
  }
}

/** Stores rows with two more columns: the row at which the group of each begins, and that at which its ties do. */
class Loader {
  private readonly marker: RunMarker;
  private readonly groupStarts = new Float64Array(BATCH_ROWS);
  private readonly tieStarts = new Float64Array(BATCH_ROWS);
  private groupStart = 0;
  private tieStart = 0;

  constructor(
    spec: GroupedSpec,
    private readonly store: RowStore,
  ) {
    this.marker = new RunMarker(spec);
  }

  /** Gives the number of rows stored so far. */
  async load(input: Batches): Promise<number> {
    for await (const batch of input) this.append(batch);
    return this.store.length;
  }

  private append(batch: Batch): void {
    const { groupStarts, tieStarts, store } = this;
    const { length } = batch;
    const marks = this.marker.mark(batch);
    for (let row = 0; row < length; row++) {
      if (marks[row] === NEW_GROUP) this.groupStart = store.length + row;
      if (marks[row] !== TIED) this.tieStart = store.length + row;
      groupStarts[row] = this.groupStart;
      tieStarts[row] = this.tieStart;
    }
    const starts = [numberColumn(length, null, groupStarts), numberColumn(length, null, tieStarts)];
    store.append({ length, columns: [...batch.columns, ...starts] });
  }
}

function makeShift({ column, offset }: ShiftCall, store: RowStore): (placed: Placed) => Column {
  const values = RowReader.of(store, [column]);
  const groups = RowReader.of(store, [store.types.length - 2]);
  const sources = new Int32Array(BATCH_ROWS);
  return ({ first, rows: { length }, groupStarts }) => {
    for (let i = 0; i < length; i++) {
      const source = first + i + offset;
      sources[i] = source >= groupStarts[i] && source < store.length ? source : -1;
    }
    if (offset > 0) {
      const theirs = (groups.gather(sources, length, true).columns[0] as NumberColumn).values;
      for (let i = 0; i < length; i++) if (theirs[i] !== groupStarts[i]) sources[i] = -1;
    }
    return values.gather(sources, length, true).columns[0];
  };
}
