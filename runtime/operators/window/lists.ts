import type { RowStore } from "../../exec/row-store.js";
import { grown } from "../../vector/arrays.js";
import type { ColumnBuilder } from "../../vector/builder/base.js";
import { builderFor } from "../../vector/builder/index.js";
import { BATCH_ROWS, type Column, listColumn, withColumns } from "../../vector/column.js";
import { ZEROS } from "../../vector/selections.js";
import { selectRows } from "../aggregate/collectors/collector.js";
import type { Slider, SlidingSpec } from "./sliding.js";

/** The lists of a batch's frames overlap, so they all point into one copy of the rows that any of them covers. */
export class ListSlider implements Slider {
  private readonly items: ColumnBuilder;
  private readonly starts = new Int32Array(BATCH_ROWS);
  private readonly ends = new Int32Array(BATCH_ROWS);
  private readonly valid = new Uint8Array(BATCH_ROWS);
  /** For each covered row, the items before it. */
  private before = new Int32Array(0);

  constructor(
    private readonly spec: SlidingSpec,
    private readonly store: RowStore,
  ) {
    this.items = builderFor(store.types[spec.columns[0]], store.region);
  }

  slide(starts: Int32Array, ends: Int32Array, count: number): Column {
    let [first, last] = [this.store.length, 0];
    for (let i = 0; i < count; i++) {
      if (ends[i] > starts[i]) [first, last] = [Math.min(first, starts[i]), Math.max(last, ends[i])];
    }
    this.copyRows(first, Math.max(first, last));
    for (let i = 0; i < count; i++) {
      const isEmpty = ends[i] <= starts[i];
      this.starts[i] = isEmpty ? 0 : this.before[starts[i] - first];
      this.ends[i] = isEmpty ? 0 : this.before[ends[i] - first];
      this.valid[i] = Number(this.ends[i] > this.starts[i]);
    }
    return listColumn(count, this.valid, this.starts, this.ends, this.items.view());
  }

  release(): void {}

  private copyRows(first: number, last: number): void {
    const { items, spec } = this;
    const { where } = spec.accumulators.collectors[0];
    items.clear();
    this.before = grown(this.before, last - first + 1);
    let covered = 0;
    for (const batch of this.store.batches(first, last)) {
      const { length, columns } = withColumns(batch, spec.columns);
      const { rows, count } = selectRows(length, ZEROS, where === undefined ? undefined : columns[where], []);
      for (let row = 0, taken = 0; row < length; row++) {
        this.before[covered++] = items.length + taken;
        if (taken < count && rows[taken] === row) taken++;
      }
      items.appendRows(columns[0], rows, count);
    }
    this.before[covered] = items.length;
  }
}
