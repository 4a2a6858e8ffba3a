import type { TaskContext } from "../../../exec/operator.js";
import type { Region } from "../../../kernels/heap.js";
import { kernels, type TypedArray, viewAt } from "../../../kernels/module.js";
import { addressOf, withScratch } from "../../../kernels/scratch.js";
import { fillBytes } from "../../../vector/arrays.js";
import { BATCH_ROWS, type Column, type NumberColumn } from "../../../vector/column.js";
import { EVERY_ROW } from "../../../vector/selections.js";
import type { DataType } from "../../../vector/types.js";

/** Some rows of a batch, in order, and the group of every row of that batch. */
export interface Selection {
  readonly rows: Int32Array;
  readonly count: number;
  readonly groups: Int32Array;
}

/** Which quantile to give, and how to read the stored numbers. */
export interface QuantileRequest {
  readonly fraction: number;
  readonly type: DataType;
}

/** The state of all groups, for an aggregate whose state is more than a few numbers. */
export interface Collector {
  readonly byteLength: number;
  /** Adds empty groups. */
  resize(groups: number): void;
  update(columns: readonly Column[], selection: Selection): void;
  /** Takes in what `partials` gave, as if its rows came after all so far. */
  merge(partials: readonly Column[], length: number, groups: Int32Array): void;
  partials(start: number, end: number): Column[];
  results(start: number, end: number, request: QuantileRequest | undefined): Column;
  /** Moves what it holds to disk. Only `results` can read it back. */
  spill?(task: TaskContext): void;
}

const selected = viewAt(Int32Array, kernels.groups.SELECTED, BATCH_ROWS);

/** The rows where `condition` is true and no column of `required` is null. Good until the next call. */
export function selectRows(
  length: number,
  groups: Int32Array,
  condition: Column | undefined,
  required: readonly Column[],
): Selection {
  let rows = EVERY_ROW;
  let count = length;
  if (!condition && !required.some(({ valid }) => valid)) return { rows, count, groups };
  const masks = [...required, condition].map((column) => column?.valid);
  for (const mask of [...masks, (condition as NumberColumn | undefined)?.values]) {
    if (!mask) continue;
    const keep = mask instanceof Uint8Array ? kernels.groups.keepValid : kernels.groups.keepTrue;
    count = withScratch(() => keep(addressOf(rows, count), count, addressOf(mask, length), selected.byteOffset));
    rows = selected;
  }
  return { rows, count, groups };
}

/** An array of a region with room for `length` items, of which those from `used` on are 0. */
export function grownWithZeros<Items extends TypedArray>(
  array: Items,
  used: number,
  length: number,
  region: Region,
): Items {
  const grown = region.grown(array, length);
  fillBytes(grown, 0, used, length);
  return grown;
}
