import type { Region } from "../../../kernels/heap.js";
import { kernels, viewAt } from "../../../kernels/module.js";
import { addressOf, scratch, withScratch } from "../../../kernels/scratch.js";
import { BatchBuilder } from "../../../vector/builder/index.js";
import { BATCH_ROWS, type Batch, type Column, layoutOf, numberColumn } from "../../../vector/column.js";
import { ColumnGatherer } from "../../../vector/gather.js";
import { sliceColumn } from "../../../vector/slice.js";
import { BYTES, type DataType, decimalOf, MAX_DECIMAL_PRECISION } from "../../../vector/types.js";
import { addressOfKeys } from "../../order/key-addresses.js";
import { type KeyColumn, keyColumns, type OrderKey } from "../../order/keys.js";
import { type Collector, grownWithZeros, type Selection, selectRows } from "./collector.js";

export type PickRule = "first" | "last" | "least" | "greatest";

const pickedRows = viewAt(Int32Array, kernels.groups.PICKED, BATCH_ROWS);

/** The type of the normal form that orders a nested value. Other values are their own. */
function normalTypes(type: DataType): DataType[] {
  if (layoutOf(type) === "number" || layoutOf(type) === "text") return [];
  return [type.kind === "duration" ? decimalOf(MAX_DECIMAL_PRECISION, 0) : BYTES];
}

/** Keeps one row for each group, and gives its first column. `least` and `greatest` go by its last; ties keep the first. */
export class Picks implements Collector {
  /** For a rule that goes by value. */
  private readonly order: readonly OrderKey[] | undefined;
  /** The last of these is what such a rule compares. */
  private readonly keptTypes: readonly DataType[];
  private kept: BatchBuilder;
  private keptView: Batch | undefined;
  /** The region of `kept`, and that of its next copy. */
  private keptRegions: readonly [Region, Region];
  /** For each group: 0 for no row, or a row of `kept` plus 1. */
  private picks: Int32Array = new Int32Array(0);
  private groups = 0;
  private present: Float64Array = new Float64Array(0);
  private readonly repeats: RepeatFilter;
  private readonly gatherers: readonly ColumnGatherer[];

  constructor(
    private readonly rule: PickRule,
    private readonly types: readonly DataType[],
    private readonly region: Region,
  ) {
    const column = types.length - 1;
    const byValue = rule === "least" || rule === "greatest";
    this.order = byValue ? [{ column, descending: rule === "greatest", nullsFirst: false }] : undefined;
    this.keptTypes = byValue ? [...types, ...normalTypes(types[column])] : types;
    this.repeats = new RepeatFilter(region);
    this.keptRegions = [region.child(), region.child()];
    this.kept = new BatchBuilder(this.keptTypes, this.keptRegions[0]);
    this.gatherers = types.map(() => new ColumnGatherer(region));
  }

  get byteLength(): number {
    return this.picks.byteLength + this.repeats.byteLength + 2 * this.kept.byteLength;
  }

  resize(groups: number): void {
    this.picks = grownWithZeros(this.picks, this.groups, groups, this.region);
    this.groups = groups;
  }

  update(columns: readonly Column[], selection: Selection): void {
    const { types, order, kept } = this;
    const { length } = columns[0];
    const normal =
      order && this.keptTypes.length > types.length ? keyColumns({ types, keys: order }, { length, columns }) : [];
    const batch = { length, columns: [...columns, ...normal] };
    const count = withScratch(() => this.pick(batch, selection));
    if (count === 0) return;
    if (count === length) kept.append(batch);
    else kept.appendRows(batch, pickedRows, count);
    this.keptView = undefined;
    if (kept.length > 2 * this.groups + 16) this.dropReplacedRows();
  }

  merge(partials: readonly Column[], length: number, groups: Int32Array): void {
    this.update(partials.slice(0, -1), selectRows(length, groups, partials.at(-1), []));
  }

  /** The row, then whether there is one, since it may hold nulls. */
  partials(start: number, end: number): Column[] {
    return [...this.read(start, end, this.types.length), numberColumn(end - start, null, this.present)];
  }

  results(start: number, end: number): Column {
    return this.read(start, end, 1)[0];
  }

  /** Lists in `pickedRows` the rows that are now their groups' picks, and gives their number. */
  private pick({ length, columns }: Batch, selection: Selection): number {
    const { order, kept } = this;
    const key = columns[columns.length - 1] as KeyColumn;
    const { rows, count, groups } = order ? this.repeats.without(key, selection) : selection;
    const [picks, picked] = [this.picks.byteOffset, pickedRows.byteOffset];
    const common = [picks, kept.length, addressOf(rows, count), count, addressOf(groups, length), picked] as const;
    if (!order) return (this.rule === "first" ? kernels.groups.pickFirst : kernels.groups.pickLast)(...common);
    const keptKey = this.view().columns[columns.length - 1] as KeyColumn;
    return kernels.groups.pickLeading(
      ...common,
      addressOfKeys(order, [key], length),
      addressOfKeys(order, [keptKey], kept.length),
    );
  }

  private dropReplacedRows(): void {
    const picks = this.picks;
    const [old, fresh] = this.keptRegions;
    const live = old.array(Int32Array, this.groups);
    let count = 0;
    for (let group = 0; group < this.groups; group++) {
      if (picks[group] === 0) continue;
      live[count++] = picks[group] - 1;
      picks[group] = count;
    }
    const rows = this.kept.view();
    this.kept = new BatchBuilder(this.keptTypes, fresh);
    this.kept.appendRows(rows, live, count);
    old.clear();
    this.keptRegions = [fresh, old];
  }

  /** The first `width` columns of some groups' rows. It also fills `present`. */
  private read(start: number, end: number, width: number): Column[] {
    const { readPicks, HAS_GAPS } = kernels.groups;
    const count = end - start;
    this.present = this.region.grown(this.present, count);
    const found = readPicks(this.picks.byteOffset + 4 * start, count, pickedRows.byteOffset, this.present.byteOffset);
    const columns = this.view().columns.slice(0, width);
    if (found === 0) return columns.map((column) => sliceColumn(column, pickedRows[0], pickedRows[0] + count));
    return columns.map((column, i) => this.gatherers[i].gather(column, pickedRows, count, (found & HAS_GAPS) !== 0));
  }

  private view(): Batch {
    this.keptView ??= this.kept.view();
    return this.keptView;
  }
}

/** Spares a collector the rows whose dictionary entry their group has just had, where a repeat changes nothing. */
class RepeatFilter {
  /** The `starts` of the dictionary, and for each of its entries the last group that had it, plus 1. */
  private dictionary: Int32Array | null = null;
  private lastGroups: Int32Array = new Int32Array(0);

  constructor(private readonly region: Region) {}

  get byteLength(): number {
    return this.lastGroups.byteLength;
  }

  /** Call it inside `withScratch`. */
  without(column: Column, selection: Selection): Selection {
    if (column.layout !== "text" || !column.dictionary || column.codes === null) return selection;
    const { starts, codes, length } = column;
    if (this.dictionary !== starts) {
      this.dictionary = starts;
      this.lastGroups = grownWithZeros(this.lastGroups, 0, starts.length, this.region);
    }
    const { rows, count, groups } = selection;
    const fresh = scratch(4 * count);
    const batch = [addressOf(rows, count), count, addressOf(groups, length), addressOf(codes, length)] as const;
    const left = kernels.groups.dropRepeats(this.lastGroups.byteOffset, ...batch, fresh);
    return { rows: viewAt(Int32Array, fresh, left), count: left, groups };
  }
}
