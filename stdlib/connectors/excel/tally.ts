// What the cells of a column hold, and the type that follows from that.
import { NULL_WORDS } from "../../../runtime/formats/csv/cells.js";
import type { Spelling } from "../../../runtime/formats/csv/inference.js";
import * as kinds from "../../../runtime/formats/excel/read/cell.js";
import { stringOf, type TextSpan } from "../../../runtime/formats/excel/read/xml.js";
import {
  BOOL,
  DATE,
  type DataType,
  DURATION,
  FLOAT,
  INT,
  INT64,
  STRING,
  TIME,
  TIMESTAMP,
} from "../../../runtime/vector/types.js";
import { formatDate, parseDate } from "../../../runtime/vector/values/iso-time.js";

/** Further kinds of cell. This one is null wherever it stands. */
export const LISTED_NULL = 13;
/** Such as `NA`, which is null unless its column is text. */
const NULL_WORD = 14;
/** Text that is just what a number or a date would print, and so loses nothing by joining others. */
const WHOLE_TEXT = 15;
const FRACTION_TEXT = 16;
const DAY_TEXT = 17;
/** The 0 that some programs store for each formula. */
export const PLACEHOLDER = 18;
const KINDS = 19;

const bits = (...some: number[]): number => some.reduce((all, kind) => all | (1 << kind), 0);

const WHOLES = bits(kinds.WHOLE, PLACEHOLDER, WHOLE_TEXT);
const TEXTS = bits(kinds.TEXT, NULL_WORD, WHOLE_TEXT, FRACTION_TEXT, DAY_TEXT);
const NULLS = bits(kinds.ERROR, kinds.UNCALCULATED, LISTED_NULL);

/** A column has the first type that takes all of its kinds. */
const TYPES: readonly (readonly [type: DataType, kinds: number])[] = [
  [STRING, TEXTS],
  [BOOL, bits(kinds.BOOLEAN)],
  [INT, WHOLES],
  [INT64, WHOLES | bits(kinds.LONG, kinds.IDENTIFIER)],
  [FLOAT, WHOLES | bits(kinds.LONG, kinds.FRACTION, FRACTION_TEXT)],
  [DATE, bits(kinds.DAY, DAY_TEXT)],
  [TIMESTAMP, bits(kinds.DAY, DAY_TEXT, kinds.INSTANT)],
  [TIME, bits(kinds.CLOCK)],
  [DURATION, bits(kinds.CLOCK, kinds.ELAPSED)],
];

/** For a message about a column whose cells no type takes. */
const FAMILIES: readonly (readonly [noun: string, kinds: number])[] = [
  ["text", bits(kinds.TEXT)],
  ["a number", bits(kinds.WHOLE, PLACEHOLDER, kinds.FRACTION, kinds.LONG)],
  ["a number too long for a float", bits(kinds.IDENTIFIER)],
  ["a date", bits(kinds.DAY, kinds.INSTANT)],
  ["a time of day or a duration", bits(kinds.CLOCK, kinds.ELAPSED)],
  ["a boolean", bits(kinds.BOOLEAN)],
  ["text", bits(WHOLE_TEXT, FRACTION_TEXT, DAY_TEXT)],
];

/** Undefined if no type takes cells of all these kinds, which are bits. */
export function typeOfKinds(all: number): DataType | undefined {
  const telling = all & ~NULLS & ~bits(NULL_WORD);
  return TYPES.find(([, taken]) => (telling & ~taken) === 0)?.[0];
}

const LONGEST_VALUE = 24;

/** Tells the kinds of text apart, mostly by their first bytes. */
export class TextKinds {
  private readonly listed: ReadonlySet<string>;
  private readonly words: ReadonlySet<string>;
  private readonly isTellingStart = new Uint8Array(256);
  private readonly longest: number;

  constructor({ nulls }: Spelling) {
    this.listed = new Set(nulls);
    this.words = nulls ? new Set([""]) : NULL_WORDS;
    const starts = [...this.listed, ...this.words, ..."0123456789- \t\r\n\u00a0"].map((word) => Buffer.from(word));
    for (const start of starts) this.isTellingStart[start[0]] = 1;
    this.longest = starts.reduce((most, { length }) => Math.max(most, length), LONGEST_VALUE);
  }

  of(span: TextSpan): number {
    const { bytes, start, end } = span;
    if (start === end) return NULL_WORD;
    if (end - start > this.longest || this.isTellingStart[bytes[start]] === 0) return kinds.TEXT;
    const text = stringOf(span);
    if (this.listed.has(text)) return LISTED_NULL;
    if (this.words.has(text.trim())) return NULL_WORD;
    const number = Number(text);
    if (Math.abs(number) <= Number.MAX_SAFE_INTEGER && String(number) === text) {
      return Number.isInteger(number) ? WHOLE_TEXT : FRACTION_TEXT;
    }
    const day = text[4] === "-" ? parseDate(text) : undefined;
    return day !== undefined && formatDate(day) === text ? DAY_TEXT : kinds.TEXT;
  }
}

/** Some cells of a column. */
export interface Sighting {
  readonly count: number;
  readonly firstRow: number;
}

export class Tally {
  /** A bit for each kind that it has. */
  kinds = 0;
  /** These four are of its numbers. */
  count = 0;
  sum = 0;
  min = Number.POSITIVE_INFINITY;
  max = Number.NEGATIVE_INFINITY;
  private readonly counts = new Int32Array(KINDS);
  private readonly firstRows = new Int32Array(KINDS);

  /** Rows can come in any order. */
  add(kind: number, value: number, row: number): void {
    this.kinds |= 1 << kind;
    if (this.counts[kind]++ === 0 || row < this.firstRows[kind]) this.firstRows[kind] = row;
    if (kind > kinds.FRACTION) return;
    this.count++;
    this.sum += value;
    if (value < this.min) this.min = value;
    if (value > this.max) this.max = value;
  }

  sighting(kind: number): Sighting | undefined {
    return this.sightingOfAny(bits(kind));
  }

  /** The families of its cells, the commonest first. */
  families(): (Sighting & { readonly noun: string })[] {
    const seen = FAMILIES.flatMap(([noun, some]) => {
      const sighting = this.sightingOfAny(some);
      return sighting ? { ...sighting, noun } : [];
    });
    return seen.sort((a, b) => b.count - a.count);
  }

  private sightingOfAny(some: number): Sighting | undefined {
    const seen = [...this.counts.keys()].filter((kind) => this.kinds & some & bits(kind));
    if (seen.length === 0) return undefined;
    const count = seen.reduce((sum, kind) => sum + this.counts[kind], 0);
    return { count, firstRow: Math.min(...seen.map((kind) => this.firstRows[kind])) };
  }
}
