// Chooses among whole columns of text, lists or records, where a loop would copy each row's value by itself.
import type { Region } from "../../kernels/heap.js";
import { kernels, viewAt } from "../../kernels/module.js";
import { addressOf, scratch, withScratch } from "../../kernels/scratch.js";
import type { ColumnBuilder } from "../../vector/builder/base.js";
import { builderFor } from "../../vector/builder/index.js";
import type { Column, NumberColumn } from "../../vector/column.js";
import { ColumnGatherer } from "../../vector/gather.js";
import { charge } from "../../vector/slicer.js";
import type { DataType } from "../../vector/types.js";
import type { Value } from "../../vector/value.js";
import { GrowingDictionary } from "./by-entry.js";

export interface BranchesSpec {
  readonly type: DataType;
  /** A branch with a value is a constant. The others come with each call. */
  readonly branches: readonly { readonly value?: Value }[];
}

/** Lays out the constants and the chosen cells, and points each row at its own. Constant texts alone make a lasting dictionary. */
export class Branches {
  private readonly builder: ColumnBuilder;
  private readonly gatherer: ColumnGatherer;
  private readonly dictionary = new GrowingDictionary();
  private readonly constants: Value[] = [];
  /** For each branch: its position among the constants, or the complement of its position among the columns. */
  private readonly marks: readonly number[];
  private candidates: Column | undefined;
  private places = new Int32Array(0);

  constructor(
    private readonly region: Region,
    { type, branches }: BranchesSpec,
  ) {
    this.builder = builderFor(type, region);
    this.gatherer = new ColumnGatherer(region);
    let columns = 0;
    this.marks = branches.map(({ value }) => (value === undefined ? ~columns++ : this.constants.push(value) - 1));
  }

  /** A row takes the first branch whose condition is true, or else the last. `columns` are those that aren't constant. */
  run(conditions: readonly NumberColumn[], columns: readonly Column[], length: number): Column {
    this.places = this.region.grown(this.places, length);
    for (let branch = conditions.length; branch >= 0; branch--) {
      const { values = null, valid = null } = conditions[branch] ?? {};
      withScratch(() => {
        const condition = [addressOf(values, length), addressOf(valid, length)] as const;
        kernels.filter.takeBranch(...condition, length, this.marks[branch], this.places.byteOffset);
      });
    }
    if (!this.candidates || columns.length > 0) this.candidates = withScratch(() => this.layOut(columns, length));
    const column = this.gatherer.gather(this.candidates, this.places, length);
    return column.layout === "text" ? this.dictionary.label(column) : column;
  }

  private layOut(columns: readonly Column[], length: number): Column {
    const { builder } = this;
    const rows = viewAt(Int32Array, scratch(4 * length), length);
    builder.clear();
    for (const value of this.constants) builder.appendValue(value);
    for (const [i, column] of columns.entries()) {
      const count = kernels.filter.renumberMarked(this.places.byteOffset, length, ~i, builder.length, rows.byteOffset);
      builder.appendRows(column, rows, count);
    }
    charge(builder.byteLength);
    return builder.view();
  }
}
