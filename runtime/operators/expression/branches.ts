// Chooses among whole columns of text, lists or records, where a loop would copy each row's value by itself.
import type { Region } from "../../kernels/heap.js";
import { kernels } from "../../kernels/module.js";
import { addressOf, withScratch } from "../../kernels/scratch.js";
import { cellBytes } from "../../vector/batch-bytes.js";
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

/** Lays the branches end to end, and points each row at its own. Constant texts alone make a lasting dictionary. */
export class Branches {
  private readonly builder: ColumnBuilder;
  private readonly gatherer: ColumnGatherer;
  private readonly dictionary = new GrowingDictionary();
  private candidates: Column | undefined;
  /** Where each branch starts among the candidates. */
  private starts: number[] = [];
  private rows = new Int32Array(0);

  constructor(
    private readonly region: Region,
    private readonly spec: BranchesSpec,
  ) {
    this.builder = builderFor(spec.type, region);
    this.gatherer = new ColumnGatherer(region);
  }

  /** A row takes the first branch whose condition is true, or else the last. `columns` are those that aren't constant. */
  run(conditions: readonly NumberColumn[], columns: readonly Column[], length: number): Column {
    if (!this.candidates || columns.length > 0) this.candidates = this.layOut(columns, length);
    this.rows = this.region.grown(this.rows, length);
    for (let branch = conditions.length; branch >= 0; branch--) {
      const { values = null, valid = null } = conditions[branch] ?? {};
      const step = Number(this.spec.branches[branch].value === undefined);
      withScratch(() => {
        const condition = [addressOf(values, length), addressOf(valid, length)] as const;
        kernels.filter.takeBranch(...condition, length, this.starts[branch], step, this.rows.byteOffset);
      });
    }
    const column = this.gatherer.gather(this.candidates, this.rows, length);
    return column.layout === "text" ? this.dictionary.label(column) : column;
  }

  private layOut(columns: readonly Column[], length: number): Column {
    const { builder } = this;
    charge(cellBytes({ length, columns }));
    builder.clear();
    let next = 0;
    this.starts = this.spec.branches.map(({ value }) => {
      const start = builder.length;
      if (value === undefined) builder.append(columns[next++], 0, length);
      else builder.appendValue(value);
      return start;
    });
    return builder.view();
  }
}
