/**
 * The sections of a page. Each is its size in bytes (-1 if it is absent) and the width of its items, as 32-bit integers;
 * a double that is added to each item; and the items, padded to a multiple of 8 bytes.
 *
 * Whole numbers take 1, 2 or 4 bytes where their range allows, since writing to new memory costs far more than packing.
 * If all are equal they take none.
 */
import { RunError } from "../errors.js";
import { type ArrayKind, copyBlock, kernels, type TypedArray, viewAt } from "../kernels/module.js";
import { addressOf, scratch } from "../kernels/scratch.js";
import { aligned } from "./page.js";

const { packing, vectors } = kernels;

const HEADER_BYTES = 16;
/** Fewer items than this don't repay the calls that pack them. */
const LEAST_PACKED = 32;

export interface Section {
  readonly bytes: Uint8Array | null;
  readonly width: number;
  readonly base: number;
}

const NO_BYTES = new Uint8Array(0);
const least = viewAt(Float64Array, packing.LEAST, 1);

/** The items as they are. */
export function plainSection(items: TypedArray | null): Section {
  const bytes = items && new Uint8Array(items.buffer, items.byteOffset, items.byteLength);
  return { bytes, width: items?.BYTES_PER_ELEMENT ?? 0, base: 0 };
}

/** Packs words of up to `bound`, in the scratch memory that they lie in. */
function packed(words: number, count: number, bound: number, base = 0, target = words): Section {
  const width = bound < 1 << 8 ? 1 : bound < 1 << 16 ? 2 : 4;
  if (width < 4) packing.narrow(words, count, width, target);
  return { bytes: viewAt(Uint8Array, width < 4 ? target : words, width * count), width, base };
}

// These four use scratch memory, so call them inside `withScratch`.

export function numbersSection(values: Float64Array): Section {
  const count = values.length;
  if (count < LEAST_PACKED || !Number.isInteger(values[0])) return plainSection(values);
  const address = addressOf(values, count);
  const range = packing.rangeOfIntegers(address, count);
  if (range >= 2 ** 31) return plainSection(values);
  if (range === 0) return { bytes: NO_BYTES, width: 0, base: least[0] };
  const words = scratch(4 * count);
  packing.toWords(address, count, least[0], words);
  return packed(words, count, range, least[0]);
}

export function codesSection(codes: Int32Array, entries: number): Section {
  const count = codes.length;
  if (count < LEAST_PACKED) return plainSection(codes);
  return packed(addressOf(codes, count), count, entries - 1, 0, scratch(2 * count));
}

/** The gaps between offsets. */
export function lengthsSection(offsets: Int32Array): Section {
  const count = offsets.length - 1;
  const lengths = scratch(4 * count);
  return packed(lengths, count, packing.toLengths(addressOf(offsets, count + 1), count, lengths));
}

/** Some items of a section. Both it and `rows` lie in the kernels' memory. */
export function pickedSection(section: Section, rows: Int32Array): Section {
  const { bytes, width, base } = section;
  if (bytes === null || width === 0) return section;
  const target = scratch(width * rows.length);
  vectors.pick(bytes.byteOffset, width, rows.byteOffset, rows.length, target);
  return { bytes: viewAt(Uint8Array, target, width * rows.length), width, base };
}

export function sizeOfSections(sections: readonly Section[]): number {
  return sections.reduce((size, { bytes }) => size + HEADER_BYTES + aligned(bytes?.length ?? 0), 0);
}

export function writeSections(sections: readonly Section[], page: Uint8Array): void {
  const view = new DataView(page.buffer, page.byteOffset, page.length);
  let at = 0;
  for (const { bytes, width, base } of sections) {
    view.setInt32(at, bytes?.length ?? -1, true);
    view.setInt32(at + 4, width, true);
    view.setFloat64(at + 8, base, true);
    if (bytes) copyBlock(bytes, page, at + HEADER_BYTES);
    at += HEADER_BYTES + aligned(bytes?.length ?? 0);
  }
}

export interface NextSection {
  /** Gives a page's next section. Unless it is absent, it must have items of one of these widths, and `count` if that is known. */
  (widths: readonly number[], count?: number): Section;
  skip(sections: number): void;
}

/**
 * Reads a page's sections in turn, as views. Their sizes are checked, so that no view reaches into another page. What
 * they hold is trusted: checksums guard it on disk.
 */
export function sectionsOf(page: Uint8Array): NextSection {
  const view = new DataView(page.buffer, page.byteOffset, page.length);
  let at = 0;
  const skip = (sections: number): void => {
    for (let left = sections; left > 0 && at + HEADER_BYTES <= page.length; left--)
      at += HEADER_BYTES + aligned(Math.max(view.getInt32(at, true), 0));
  };
  const next = (widths: readonly number[], count?: number): Section => {
    const start = at + HEADER_BYTES;
    if (start > page.length) throw damagedPage();
    const [size, width, base] = [view.getInt32(at, true), view.getInt32(at + 4, true), view.getFloat64(at + 8, true)];
    at = start + aligned(Math.max(size, 0));
    if (size === -1 && width === 0) return { bytes: null, width, base };
    const fits = count === undefined ? size >= 0 && size % width === 0 : size === count * width;
    if (!fits || at > page.length || !widths.includes(width)) throw damagedPage();
    return { bytes: page.subarray(start, start + size), width, base };
  };
  return Object.assign(next, { skip });
}

export function damagedPage(): RunError {
  return new RunError("page-damaged", "a page of rows was damaged on its way between tasks", {
    hint: "run again; if that fails too, check the machines' memory and disks, and please report it",
  });
}

/** A view of some items of a plain section. */
export function itemsOf<Items>(kind: ArrayKind<Items>, section: Section, start: number, count?: number): Items | null {
  const { bytes, width } = section;
  return bytes && new kind(bytes.buffer, bytes.byteOffset + start * width, count ?? bytes.length / width);
}

/** Where a kernel can read some items of a section. Call it inside `withScratch`. */
export function addressOfItems({ bytes, width }: Section, start: number, count: number): number {
  return width === 0 ? 0 : addressOf((bytes as Uint8Array).subarray(start * width), count * width);
}

/** Writes some items of a packed section to an address, as 32-bit words. Call it inside `withScratch`. */
export function unpackWords(section: Section, start: number, count: number, words: number): void {
  packing.widen(addressOfItems(section, start, count), count, section.width, words);
}
