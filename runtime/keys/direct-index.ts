import type { Region } from "../kernels/heap.js";
import { kernels, viewAt } from "../kernels/module.js";
import { addressOf, scratch } from "../kernels/scratch.js";
import type { Column, NumberColumn, TextColumn } from "../vector/column.js";

const { directIndex } = kernels;
const measured = viewAt(Float64Array, directIndex.EXTENT, 2);

/** Differences of whole numbers below this are exact. */
const MAX_MAGNITUDE = 2 ** 52;

/** The values of one column that an index covers, besides null: whole numbers, or the codes of a dictionary. */
export interface Extent {
  readonly least: number;
  readonly greatest: number;
  /** The `starts` of the dictionary. */
  readonly dictionary?: Int32Array;
}

export const EMPTY_EXTENT: Extent = { least: Number.POSITIVE_INFINITY, greatest: Number.NEGATIVE_INFINITY };

export function isCoded(column: Column): boolean {
  return column.layout === "text" && column.dictionary && column.codes !== null;
}

/** The extent that also covers a column of whole numbers, or else that of a coded column. Call it inside `withScratch`. */
export function including({ least, greatest }: Extent, column: Column, length: number): Extent {
  if (column.layout === "text") return { least: 0, greatest: column.starts.length - 1, dictionary: column.starts };
  directIndex.measure(addressOf((column as NumberColumn).values, length), addressOf(column.valid, length), length);
  return { least: Math.min(least, measured[0]), greatest: Math.max(greatest, measured[1]) };
}

/** An extent that has to grow does so by half at least, so that an index is rebuilt only a few times. */
export function withHeadroom(old: Extent, needed: Extent): Extent {
  const room = Math.ceil(spanOf(old) / 2);
  if (needed.dictionary || room === 0) return needed;
  return {
    least: needed.least < old.least ? Math.min(needed.least, old.least - room) : old.least,
    greatest: needed.greatest > old.greatest ? Math.max(needed.greatest, old.greatest + room) : old.greatest,
  };
}

function spanOf({ least, greatest }: Extent): number {
  if (least > greatest) return 0;
  return least > -MAX_MAGNITUDE && greatest < MAX_MAGNITUDE ? greatest - least + 1 : Number.POSITIVE_INFINITY;
}

/** Each column has one more digit than its span, for null. */
export function cellsFor(extents: readonly Extent[]): number {
  return extents.reduce((cells, extent) => cells * (spanOf(extent) + 1), 1);
}

/** Finds ids with no hashing, in an array with a cell for each possible key. Call its methods inside `withScratch`. */
export class DirectIndex {
  private readonly cells: Int32Array;

  constructor(
    readonly extents: readonly Extent[],
    private readonly region: Region,
  ) {
    this.cells = region.zeros(Int32Array, cellsFor(extents) + 1);
  }

  get byteLength(): number {
    return this.cells.byteLength;
  }

  free(): void {
    this.region.free(this.cells);
  }

  /** Whether the coded columns have the dictionaries that the index was made for. */
  hasDictionariesOf(columns: readonly Column[]): boolean {
    return this.extents.every(({ dictionary }, i) => !dictionary || dictionary === (columns[i] as TextColumn).starts);
  }

  /** The address of each row's place among the cells. */
  locate(columns: readonly Column[], length: number): number {
    const [first] = columns;
    if (columns.length === 1 && first.layout === "text" && !first.valid) return addressOf(first.codes, length);
    const places = scratch(4 * length);
    let weight = 1;
    for (const [i, extent] of this.extents.entries()) {
      const [column, span] = [columns[i], spanOf(extent)];
      const valid = addressOf(column.valid, length);
      const digit = [span, weight, i === 0 ? kernels.vectors.ZEROS : places, places] as const;
      if (column.layout === "number") {
        directIndex.addNumbers(addressOf(column.values, length), valid, length, extent.least, ...digit);
      } else directIndex.addCodes(addressOf((column as TextColumn).codes, length), valid, length, ...digit);
      weight *= span + 1;
    }
    return places;
  }

  covers(places: number, length: number): boolean {
    return !directIndex.isAnyOutside(places, length);
  }

  /** Writes each row's id, or -1. Tells whether all have one. */
  read(places: number, length: number, ids: Int32Array): boolean {
    return directIndex.read(this.cells.byteOffset, this.cells.length - 1, places, length, ids.byteOffset) !== 0;
  }

  /** The same for a key of one number, with no places in between. */
  readNumbers({ values, valid }: NumberColumn, length: number, ids: Int32Array): boolean {
    const { cells, extents } = this;
    const column = [addressOf(values, length), addressOf(valid, length), length] as const;
    return (
      directIndex.readNumbers(cells.byteOffset, ...column, extents[0].least, spanOf(extents[0]), ids.byteOffset) !== 0
    );
  }

  /** Gives the ids from `firstId` on to the places that it knows nothing of, writes all ids, and lists those places' first rows. */
  claim(places: number, length: number, firstId: number, ids: Int32Array): Int32Array {
    const rows = scratch(4 * length);
    const count = directIndex.claim(this.cells.byteOffset, places, length, firstId, rows, ids.byteOffset);
    return viewAt(Int32Array, rows, count);
  }

  /** Corrects the ids of the rows that `claim` listed. An absent key has -1. */
  write(places: number, rows: Int32Array, ids: Int32Array): void {
    directIndex.write(this.cells.byteOffset, places, rows.byteOffset, rows.length, ids.byteOffset);
  }
}
