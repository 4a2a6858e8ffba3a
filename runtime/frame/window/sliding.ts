import { BatchBuilder } from "../../column/builder/index.js";
import { BATCH_ROWS, type Column } from "../../column/column.js";
import { ColumnGatherer } from "../../column/gather.js";
import type { DataType } from "../../column/types.js";
import type { TaskContext } from "../../kernel/operator.js";
import { Accumulators, type AccumulatorsSpec } from "../aggregate/accumulators.js";
import { RowReader, RowStore } from "./row-store.js";

/** One aggregate, compiled for rows of only the `columns` that it reads. */
export interface SlidingSpec {
  readonly type: DataType;
  readonly columns: readonly number[];
  readonly accumulators: AccumulatorsSpec;
}

/** Aggregates frames of a store's rows. */
export interface Slider {
  /** The result for each frame, good until the next call. */
  slide(starts: Int32Array, ends: Int32Array, count: number): Column;
  release(): void;
}

/** Each node of the tree sums up this many of the level below. */
const BRANCH_BITS = 2;
const BRANCHES = 1 << BRANCH_BITS;
/** How many values an aggregate that keeps them all is given at a time, unless one frame has more. */
const HELD_VALUES = 1 << 16;

interface Level {
  readonly store: RowStore;
  // A frame's two ends can be far apart, so each has its own reader.
  readonly early: RowReader;
  readonly late: RowReader;
}

/**
 * Puts each frame together from a few nodes of a segment tree: level 0 is the rows, and each level above has the
 * partial aggregates of runs of the one below. Nothing is ever subtracted, so no rounding drifts, and a NaN or an
 * infinity affects only the frames that hold it. Levels are built when a frame first needs them, and can spill.
 */
export class TreeSlider implements Slider {
  private readonly accumulators: Accumulators;
  private readonly levels: Level[];
  private readonly results: BatchBuilder;
  private readonly gatherer = new ColumnGatherer();
  private readonly frameOfRow = new Int32Array(BATCH_ROWS);
  /** The nodes of each level that are still to be added to each distinct frame. */
  private readonly lows = [new Int32Array(BATCH_ROWS)];
  private readonly highs = [new Int32Array(BATCH_ROWS)];
  private readonly cuts = new Int32Array(BATCH_ROWS);
  private readonly nodes = new Int32Array(BATCH_ROWS);
  private readonly groups = new Int32Array(BATCH_ROWS);

  constructor(
    private readonly spec: SlidingSpec,
    store: RowStore,
    private readonly task: TaskContext,
  ) {
    this.accumulators = new Accumulators(spec.accumulators);
    this.levels = [{ store, early: RowReader.of(store, spec.columns), late: RowReader.of(store, spec.columns) }];
    this.results = new BatchBuilder([spec.type]);
  }

  slide(starts: Int32Array, ends: Int32Array, count: number): Column {
    const frames = this.listDistinct(starts, ends, count);
    this.results.clear();
    for (let first = 0; first < frames; ) {
      const size = this.spec.accumulators.holdsValues ? this.aggregateRows(first, frames) : this.aggregateNodes(frames);
      this.results.append({ length: size, columns: this.accumulators.results(0, size) });
      first += size;
    }
    return this.gatherer.gather(this.results.view().columns[0], this.frameOfRow, count);
  }

  release(): void {
    for (const { store } of this.levels.slice(1)) store.clear();
  }

  /** Tied rows share a frame. */
  private listDistinct(starts: Int32Array, ends: Int32Array, count: number): number {
    const [[lows], [highs]] = [this.lows, this.highs];
    let frames = 0;
    for (let i = 0; i < count; i++) {
      if (i === 0 || starts[i] !== starts[i - 1] || ends[i] !== ends[i - 1]) {
        lows[frames] = starts[i];
        highs[frames++] = ends[i];
      }
      this.frameOfRow[i] = frames - 1;
    }
    return frames;
  }

  /** Partials that hold every value are no smaller than their rows, so a tree wouldn't help. Gives the frames done. */
  private aggregateRows(first: number, frames: number): number {
    const [lows, highs] = [this.lows[0].subarray(first), this.highs[0].subarray(first)];
    let size = 0;
    for (let held = 0; first + size < frames && held < HELD_VALUES; size++) held += highs[size] - lows[size];
    this.restart(size);
    this.feed(0, this.levels[0].early, lows, highs, size);
    return size;
  }

  /** Goes up the tree along the frames' starts and down along their ends, which adds their rows in order. */
  private aggregateNodes(frames: number): number {
    let top = 0;
    while (this.narrow(top, frames)) top++;
    while (this.levels.length <= top) this.buildLevel();
    const { lows, highs, cuts, levels } = this;
    this.restart(frames);
    for (let level = 0; level < top; level++) {
      this.cut(level, lows[level + 1], frames);
      this.feed(level, levels[level].early, lows[level], cuts, frames);
    }
    this.feed(top, levels[top].early, lows[top], highs[top], frames);
    for (let level = top - 1; level >= 0; level--) {
      this.cut(level, highs[level + 1], frames);
      this.feed(level, levels[level].late, cuts, highs[level], frames);
    }
    return frames;
  }

  /** Finds the nodes of the next level that lie wholly inside each frame, and tells whether there are any. */
  private narrow(level: number, frames: number): boolean {
    this.lows[level + 1] ??= new Int32Array(BATCH_ROWS);
    this.highs[level + 1] ??= new Int32Array(BATCH_ROWS);
    const [lows, nextLows] = this.lows.slice(level);
    const [highs, nextHighs] = this.highs.slice(level);
    let found = false;
    for (let frame = 0; frame < frames; frame++) {
      const isWide = highs[frame] - lows[frame] >= 2 * BRANCHES;
      nextLows[frame] = isWide ? (lows[frame] + BRANCHES - 1) >> BRANCH_BITS : -1;
      nextHighs[frame] = isWide ? highs[frame] >> BRANCH_BITS : -1;
      found ||= isWide;
    }
    return found;
  }

  /** Where these nodes of the level above begin in this one. A frame that has none is all added on the way up. */
  private cut(level: number, above: Int32Array, frames: number): void {
    const highs = this.highs[level];
    for (let frame = 0; frame < frames; frame++) {
      this.cuts[frame] = above[frame] < 0 ? highs[frame] : above[frame] << BRANCH_BITS;
    }
  }

  private buildLevel(): void {
    const below = this.levels.length - 1;
    const { store: source, early: reader } = this.levels[below];
    const store = new RowStore(this.spec.accumulators.partialTypes, this.task);
    this.levels.push({ store, early: new RowReader(store), late: new RowReader(store) });
    const bounds = new Int32Array(BATCH_ROWS + 1);
    for (const total = source.length >> BRANCH_BITS; store.length < total; ) {
      const length = Math.min(BATCH_ROWS, total - store.length);
      for (let node = 0; node <= length; node++) bounds[node] = (store.length + node) << BRANCH_BITS;
      this.restart(length);
      this.feed(below, reader, bounds, bounds.subarray(1), length);
      store.append({ length, columns: this.accumulators.partials(0, length) });
    }
  }

  private restart(groups: number): void {
    this.accumulators.clear();
    this.accumulators.resize(groups);
  }

  /** Adds to each group its run of a level's nodes. */
  private feed(level: number, reader: RowReader, starts: Int32Array, ends: Int32Array, count: number): void {
    const { nodes, groups } = this;
    let filled = 0;
    for (let group = 0; group < count; group++) {
      for (let node = starts[group], end = ends[group]; node < end; node++) {
        nodes[filled] = node;
        groups[filled++] = group;
        if (filled < BATCH_ROWS) continue;
        this.add(level, reader, filled);
        filled = 0;
      }
    }
    if (filled > 0) this.add(level, reader, filled);
  }

  private add(level: number, reader: RowReader, count: number): void {
    const { accumulators, task } = this;
    const batch = reader.gather(this.nodes, count);
    if (level > 0) accumulators.merge(batch, this.groups);
    else accumulators.update(batch, this.groups);
    const mayHold = Math.max(task.memory.limit / 8, 64 * HELD_VALUES);
    if (this.spec.accumulators.holdsValues && accumulators.byteLength > mayHold) accumulators.spill(task);
  }
}
