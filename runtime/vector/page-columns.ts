// Columns as the sections of a page, and back.
import { type ArrayKind, isInMemory, kernels, type TypedArray, viewAt } from "../kernels/module.js";
import { addressOf, scratch, withScratch } from "../kernels/scratch.js";
import { type Allocator, COLLECTED, copyItems } from "./arrays.js";
import { type Column, fieldsOf, layoutOf, listColumn, numberColumn, recordColumn, textColumn } from "./column.js";
import {
  addressOfItems,
  codesSection,
  damagedPage,
  itemsOf,
  lengthsSection,
  type NextSection,
  numbersSection,
  plainSection,
  type Section,
  unpackWords,
} from "./page-sections.js";
import type { DataType } from "./types.js";

const { packing } = kernels;

const OWN_SECTIONS = { number: 4, text: 4, list: 2, record: 1 };
const ABSENT = plainSection(null);
/** The widths that each kind of section can have. */
const [BYTES, OFFSETS, LONGS, WORDS, NUMBERS] = [[1], [4], [8], [1, 2, 4], [0, 1, 2, 4, 8]];

/** The offsets of entries or lists that lie end to end, whose `ends` are a view of the same array. */
function offsetsOf({ starts }: { readonly starts: Int32Array }): Int32Array {
  return new Int32Array(starts.buffer, starts.byteOffset, starts.length + 1);
}

/** The sections of a builder's view. Call it inside `withScratch`. */
export function sectionsOfColumn(column: Column): Section[] {
  const valid = plainSection(column.valid);
  switch (column.layout) {
    case "number": {
      const { values, low, high } = column;
      // A 64-bit integer is enough to find its double again.
      return [valid, low && !high ? ABSENT : numbersSection(values), plainSection(low), plainSection(high)];
    }
    case "text": {
      const { bytes, starts, codes } = column;
      if (codes)
        return [valid, plainSection(bytes), plainSection(offsetsOf(column)), codesSection(codes, starts.length)];
      return [valid, plainSection(bytes), lengthsSection(offsetsOf(column)), ABSENT];
    }
    case "list":
      return [valid, plainSection(offsetsOf(column)), ...sectionsOfColumn(column.items)];
    case "record":
      return [valid, ...column.fields.flatMap(sectionsOfColumn)];
  }
}

/** Gives `count` rows of a page's column. Calls must take the rows in turn, and a result is good until the next. */
export type ReadRows = (start: number, count: number) => Column;

/** Has a kernel write an array, by way of scratch memory if it can't reach that. */
function filled<Items extends TypedArray>(array: Items, count: number, write: (address: number) => void): Items {
  withScratch(() => {
    const address = isInMemory(array) ? array.byteOffset : scratch(count * array.BYTES_PER_ELEMENT);
    write(address);
    if (!isInMemory(array))
      copyItems(viewAt(array.constructor as ArrayKind<Items>, address, count), 0, count, array, 0);
  });
  return array.subarray(0, count) as Items;
}

/** Reads one column of page after page, unpacking into memory that it reuses. All else is a view of the page. */
export class PageColumnReader {
  /** How many sections the column has. */
  readonly sections: number;
  private values = new Float64Array(0);
  private words = new Int32Array(0);
  private readonly children: PageColumnReader[];

  constructor(
    private readonly type: DataType,
    private readonly memory: Allocator = COLLECTED,
  ) {
    const types =
      type.kind === "list" ? [type.item] : layoutOf(type) === "record" ? fieldsOf(type).map((field) => field.type) : [];
    this.children = types.map((child) => new PageColumnReader(child, memory));
    this.sections = this.children.reduce((count, child) => count + child.sections, OWN_SECTIONS[layoutOf(type)]);
  }

  /** Takes the column's sections. */
  open(next: NextSection, rows: number): ReadRows {
    const valid = next(BYTES, rows);
    const validity = (start: number, count: number): Uint8Array | null => itemsOf(Uint8Array, valid, start, count);
    switch (layoutOf(this.type)) {
      case "number": {
        const [values, low, high] = [next(NUMBERS, rows), next(LONGS, rows), next(LONGS, rows)];
        if (!values.bytes && !low.bytes) throw damagedPage();
        return (start, count) => {
          const [lower, upper] = [
            itemsOf(BigInt64Array, low, start, count),
            itemsOf(BigInt64Array, high, start, count),
          ];
          return numberColumn(count, validity(start, count), this.numbers(values, lower, start, count), lower, upper);
        };
      }
      case "text":
        return this.openText(validity, next, rows);
      case "list": {
        const offsets = itemsOf(Int32Array, next(OFFSETS, rows + 1), 0);
        if (!offsets) throw damagedPage();
        const readItems = this.children[0].open(next, offsets[rows]);
        let items: Column | undefined;
        return (start, count) => {
          items ??= readItems(0, offsets[rows]);
          const [starts, ends] = [
            offsets.subarray(start, start + count),
            offsets.subarray(start + 1, start + count + 1),
          ];
          return listColumn(count, validity(start, count), starts, ends, items);
        };
      }
      case "record": {
        const fields = this.children.map((child) => child.open(next, rows));
        return (start, count) =>
          recordColumn(
            count,
            validity(start, count),
            fields.map((read) => read(start, count)),
          );
      }
    }
  }

  private numbers(section: Section, low: BigInt64Array | null, start: number, count: number): Float64Array {
    if (section.width === 8) return itemsOf(Float64Array, section, start, count) as Float64Array;
    this.values = this.memory.grown(this.values, count);
    return filled(this.values, count, (values) => {
      if (section.bytes === null) return packing.toNearest(addressOf(low, count), count, values);
      packing.toNumbers(addressOfItems(section, start, count), count, section.width, section.base, values);
    });
  }

  private openText(
    validity: (start: number, count: number) => Uint8Array | null,
    next: NextSection,
    rows: number,
  ): ReadRows {
    const [{ bytes }, entries, codes] = [next(BYTES), next(WORDS), next(WORDS, rows)];
    if (!bytes || !entries.bytes) throw damagedPage();
    if (codes.bytes !== null) {
      const offsets = entries.width === Int32Array.BYTES_PER_ELEMENT ? itemsOf(Int32Array, entries, 0) : null;
      if (offsets?.at(-1) !== bytes.length) throw damagedPage();
      const [starts, ends] = [offsets.subarray(0, -1), offsets.subarray(1)];
      return (start, count) => {
        this.words = this.memory.grown(this.words, count);
        const unpacked = filled(this.words, count, (words) => unpackWords(codes, start, count, words));
        return textColumn(count, validity(start, count), bytes, starts, ends, unpacked, true);
      };
    }
    if (entries.bytes.length !== rows * entries.width) throw damagedPage();
    let used = 0;
    return (start, count) => {
      this.words = this.memory.grown(this.words, count + 1);
      const offsets = filled(this.words, count + 1, (words) => {
        viewAt(Int32Array, words, 1)[0] = used;
        unpackWords(entries, start, count, words + 4);
        packing.toEnds(words + 4, count, used);
      });
      used = offsets[count];
      if (used > bytes.length) throw damagedPage();
      return textColumn(count, validity(start, count), bytes, offsets.subarray(0, -1), offsets.subarray(1));
    };
  }
}
