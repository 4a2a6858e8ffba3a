import { scanDecimal, scanFloat, scanInt, scanWideInt } from "../text/numbers.js";
import { type NumberSlots, type Slots, type TextSlots, ValueSlots } from "../text/slots.js";
import { scanDate, scanTimestamp } from "../text/times.js";
import { type CellReader, type CsvColumn, fastMark, NULL_WORDS } from "./cells.js";
import type { Spelling } from "./evidence.js";
import { FieldCursor, type Syntax } from "./fields.js";

/** A few words, matched against bytes. */
export class WordSet {
  private readonly words: readonly Uint8Array[];
  private readonly firstBytes = new Uint8Array(256);

  constructor(words: Iterable<string>) {
    this.words = [...words].filter((word) => word !== "").map((word) => Buffer.from(word));
    for (const word of this.words) this.firstBytes[word[0]] = 1;
  }

  has(bytes: Uint8Array, start: number, end: number): boolean {
    if (this.firstBytes[bytes[start]] === 0) return false;
    for (const word of this.words) {
      let same = word.length === end - start;
      for (let i = 0; same && i < word.length; i++) same = word[i] === bytes[start + i];
      if (same) return true;
    }
    return false;
  }
}

const TRUE = new WordSet(["true", "True", "TRUE"]);
const FALSE = new WordSet(["false", "False", "FALSE"]);

/**
 * Reads the fields that the generated scanner has no code for: quoted, padded, null or unusually spelled ones.
 * Each method gives the position after the field, or -1 to leave the whole row to the parser.
 */
export class OddFields {
  /** The end of the window's whole lines. */
  limit = 0;
  readonly cursor: FieldCursor;
  private readonly listedNulls: WordSet;
  private readonly nullWords: WordSet;
  private readonly marks: readonly number[];
  private readonly inUtc: boolean;

  constructor(
    syntax: Syntax,
    spelling: Spelling,
    private readonly cells: CellReader,
    private readonly columns: readonly CsvColumn[],
    private readonly slots: readonly Slots[],
  ) {
    this.cursor = new FieldCursor(syntax);
    this.listedNulls = new WordSet(spelling.nulls ?? []);
    this.nullWords = new WordSet(spelling.nulls ?? NULL_WORDS);
    this.marks = columns.map((column) => fastMark(column, spelling));
    this.inUtc = spelling.tz === undefined;
  }

  isListedNull(bytes: Uint8Array, start: number, end: number): boolean {
    return this.listedNulls.has(bytes, start, end);
  }

  startsEmpty(bytes: Buffer, from: number): boolean {
    return this.skip(bytes, from) < 0 || this.cursor.start === this.cursor.end;
  }

  skip(bytes: Buffer, from: number): number {
    const at = this.cursor.next(bytes, from, this.limit);
    return this.cursor.malformed ? -1 : at;
  }

  text(bytes: Buffer, from: number, column: number, row: number): number {
    const at = this.skip(bytes, from);
    if (at < 0) return at;
    const { start, end, escaped, isEmpty } = this.cursor;
    const slots = this.slots[column] as TextSlots;
    if (isEmpty || this.listedNulls.has(bytes, start, end)) slots.setNull(row);
    else slots.set(row, start, end, escaped);
    return at;
  }

  /** For a column of numbers, times or booleans. */
  value(bytes: Buffer, from: number, column: number, row: number): number {
    const at = this.skip(bytes, from);
    if (at < 0) return at;
    const { start, end, isEmpty } = this.cursor;
    const slots = this.slots[column] as NumberSlots;
    const isTyped = this.columns[column].doubt === undefined;
    if (isEmpty || (isTyped && this.nullWords.has(bytes, start, end))) slots.setNull(row);
    else if (this.scan(bytes, start, end, column, slots, row) !== end) {
      const value = this.cells.read(this.columns[column], this.cursor.text(bytes));
      if (value === undefined) return -1;
      slots.set(row, value);
    }
    return at;
  }

  private scan(bytes: Buffer, start: number, end: number, column: number, slots: NumberSlots, row: number): number {
    const { type, dates } = this.columns[column];
    const { values } = slots;
    switch (type.kind) {
      case "int":
        return scanInt(bytes, start, values, row);
      case "int64": {
        const at = scanInt(bytes, start, values, row);
        return at < 0 ? scanWideInt(bytes, start, values, slots.widen(), row) : at;
      }
      case "float":
        return scanFloat(bytes, start, this.marks[column], values, row);
      case "decimal":
        return scanDecimal(bytes, start, this.marks[column], type, values, row);
      case "date":
        return dates === "format" ? -1 : scanDate(bytes, start, values, row);
      case "timestamp":
        return dates === "format" ? -1 : scanTimestamp(bytes, start, this.inUtc, values, row);
      case "bool":
        values[row] = TRUE.has(bytes, start, end) ? 1 : 0;
        return values[row] === 1 || FALSE.has(bytes, start, end) ? end : -1;
      default:
        return -1;
    }
  }

  /** For text whose type is still in doubt, and for columns that are built from values. */
  other(bytes: Buffer, from: number, column: number, row: number): number {
    const at = this.skip(bytes, from);
    const value = at < 0 ? undefined : this.cells.read(this.columns[column], this.cursor.text(bytes));
    if (value === undefined) return -1;
    const slots = this.slots[column];
    if (!(slots instanceof ValueSlots)) return this.text(bytes, from, column, row);
    slots.set(row, value);
    return at;
  }
}
