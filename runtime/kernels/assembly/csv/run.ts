// AssemblyScript. The last run of CSV rows that was found, and the syntax that it was cut by.
import { MAX_ROWS } from "../shared/batch";
import { SPACE, TAB } from "../shared/characters";

/** More than the widest row has. */
const MAX_FIELDS = 1 << 17;

/** For each row, and then for the one after the last. */
export const ROW_STARTS = memory.data(4 * MAX_ROWS + 4, 16);
/** For each field of each row, the position of the separator or line end after it. */
export const FIELD_ENDS = memory.data(4 * MAX_FIELDS, 16);

export let runText: usize = 0;
export let runWidth = 0;
export let separator = 0;
export let quote = 0;
export let escapeByte = 0;
/** Some field of the run may be in quotes. */
export let hasQuotes = false;
/** Some field of the run may hold a doubled quote or an escape. */
export let hasEscapes = false;

export function setSyntax(width: i32, separatorCode: i32, quoteCode: i32, escapeCode: i32): void {
  runWidth = width;
  separator = separatorCode;
  quote = quoteCode;
  escapeByte = escapeCode;
}

export function startRun(text: usize, from: i32): void {
  runText = text;
  hasQuotes = false;
  hasEscapes = false;
  store<i32>(0, from, ROW_STARTS);
}

export function noteQuotes(): void {
  hasQuotes = true;
}

export function noteEscapes(): void {
  hasEscapes = true;
}

export function rowStart(row: i32): i32 {
  return load<i32>(row << 2, ROW_STARTS);
}

export function isPadding(byte: i32): bool {
  return (byte === SPACE || byte === TAB) && byte !== separator;
}
