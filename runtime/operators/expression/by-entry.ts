// Works out an expression of one text column once for each dictionary entry that rows use.
import type { Region } from "../../kernels/heap.js";
import { copyTo, kernels } from "../../kernels/module.js";
import { addressOf } from "../../kernels/scratch.js";
import { threshold } from "../../thresholds.js";
import type { ColumnBuilder } from "../../vector/builder/base.js";
import { builderFor } from "../../vector/builder/index.js";
import { type Column, type TextColumn, textColumn } from "../../vector/column.js";
import { ColumnGatherer } from "../../vector/gather.js";
import { pick } from "../../vector/pick.js";
import type { DataType } from "../../vector/types.js";
import { narrow } from "./selection.js";

/** Results are forgotten once they take this many bytes. The rows of a dictionary whose slots would take more seldom meet an entry again. */
const MAX_KEPT_BYTES = threshold(4 << 20, 1024);
const SLOT_BYTES = 4;
/** Beyond so many expressions in a task, they share the room of these. */
const FULL_SHARES = 4;
/** By a task's region. */
const expressionCounts = new WeakMap<Region, number>();

/**
 * Says when entries that are still being added to should go on as a dictionary. Each addition makes a new dictionary,
 * whose users may then visit all of it, so there must have been as many rows since the last as there are entries.
 */
export class GrowingDictionary {
  private starts: Int32Array | null = null;
  private rows = 0;

  label({ length, valid, bytes, starts, ends, codes }: TextColumn): TextColumn {
    this.rows = length + (starts === this.starts ? this.rows : 0);
    this.starts = starts;
    return textColumn(length, valid, bytes, starts, ends, codes, this.rows >= starts.length);
  }
}

/** Gives a column that is right for the selected rows. `rows` is read only if it selects fewer than all. */
type Evaluate = (columns: Column[], length: number, rows: Int32Array, count: number) => Column;

/** An entry is worked out on the first row that has it, so an expression fails only for rows that reach it. */
export class ByEntry {
  private readonly builder: ColumnBuilder;
  private readonly gatherer: ColumnGatherer;
  private readonly dictionary = new GrowingDictionary();
  /** The `starts` of the dictionary that the results are for. */
  private entries: Int32Array | null = null;
  /** For null and then each entry, its row in `results`, or -1. */
  private slots = new Int32Array(0);
  private results: Column;
  private rowSlots = new Int32Array(0);
  private newRows = new Int32Array(0);

  constructor(
    private readonly region: Region,
    type: DataType,
    private readonly position: number,
    private readonly evaluate: Evaluate,
  ) {
    expressionCounts.set(region, (expressionCounts.get(region) ?? 0) + 1);
    this.builder = builderFor(type, region);
    this.gatherer = new ColumnGatherer(region);
    this.results = this.builder.view();
  }

  run(columns: Column[], length: number, rows: Int32Array, count: number): Column {
    const text = columns[this.position] as TextColumn;
    const room = MAX_KEPT_BYTES * Math.min(1, FULL_SHARES / (expressionCounts.get(this.region) ?? 1));
    if (!text.dictionary || text.codes === null || SLOT_BYTES * text.starts.length > room)
      return this.evaluate(columns, length, rows, count);
    if (text.starts !== this.entries || this.builder.byteLength > room) this.startOver(text.starts);
    const added = this.assignSlots(text, length, rows, count);
    if (added > 0) {
      // If this is stopped, some slots have no result.
      this.entries = null;
      const made = this.evaluate(columns, length, this.newRows, added);
      this.entries = text.starts;
      this.builder.appendRows(made, this.newRows, added);
      this.results = this.builder.view();
    }
    const column = this.gatherer.gather(this.results, this.rowSlots, length);
    return column.layout === "text" ? this.dictionary.label(column) : column;
  }

  private startOver(entries: Int32Array): void {
    this.entries = entries;
    this.slots = this.region.grown(this.slots, entries.length + 1);
    kernels.bytes.fill(this.slots.byteOffset, 0xff, SLOT_BYTES * (entries.length + 1));
    this.builder.clear();
  }

  /** Fills in `rowSlots`, and gives the count of `newRows`: the first row of each entry that has no result yet. */
  private assignSlots({ codes, valid }: TextColumn, length: number, rows: Int32Array, count: number): number {
    this.rowSlots = this.region.grown(this.rowSlots, length);
    this.newRows = this.region.grown(this.newRows, length);
    const [slots, rowSlots, used] = [this.slots.byteOffset, this.rowSlots.byteOffset, this.builder.length];
    let left = count;
    if (count < length) {
      kernels.bytes.fill(rowSlots, 0, 4 * length);
      copyTo(this.newRows.byteOffset, rows, count);
    } else if (valid === null) {
      // Most rows have an entry that was met before, and are settled by a loop without branches.
      pick(this.slots.subarray(1), codes as Int32Array, length, this.rowSlots);
      left = kernels.filter.listNegative(rowSlots, length, this.newRows.byteOffset);
    }
    return narrow(this.newRows, left, length, [
      (...selection) =>
        kernels.filter.assignSlots(
          addressOf(codes, length),
          addressOf(valid, length),
          slots,
          used,
          rowSlots,
          ...selection,
        ),
    ]);
  }
}
