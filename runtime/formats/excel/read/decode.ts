// From the text of a cell, its type and its style to its value.
import { dayOf, microsAt, timeOfDay } from "../../../vector/values/calendar.js";
import { FITS_FLOAT, FITS_INT64, typesThatFit, WHOLE } from "../../../vector/values/digits.js";
import { parseDuration } from "../../../vector/values/duration.js";
import { parseTime, parseTimestamp } from "../../../vector/values/iso-time.js";
import { shown } from "../../text/errors.js";
import { type Epoch, MILLISECOND } from "../calendar.js";
import { cellName } from "../grid.js";
import type { Cell, FormatKind } from "./cell.js";
import * as kinds from "./cell.js";
import { codeOf, stringOf } from "./xml.js";

export interface StringLengths {
  readonly count: number;
  isEmpty(index: number): boolean;
}

/** The codes of the types of cell. */
export const NUMBER_TYPE: number = codeOf("n");
export const INLINE_TYPE: number = codeOf("inlineStr");
const [SHARED_TYPE, BOOLEAN_TYPE, ERROR_TYPE, TIME_TYPE, FORMULA_TEXT_TYPE] = ["s", "b", "e", "d", "str"].map(codeOf);

const ANY_NUMBER = /^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/i;

function numberIn(cell: Cell): number {
  const text = stringOf(cell).trim();
  return ANY_NUMBER.test(text) ? Number(text) + 0 : Number.NaN;
}

export class CellDecoder {
  /** The sheet is as tdq wrote it, so its empty texts and its microseconds are meant. */
  isOwn = false;

  constructor(
    private readonly formats: readonly FormatKind[],
    private readonly epoch: Epoch,
    private readonly strings: StringLengths,
  ) {}

  /** False if the cell holds nothing. `parsed` is its text as a number, or NaN where that isn't known. */
  decode(cell: Cell, row: number, type: number, style: number, parsed: number): boolean {
    const isEmpty = cell.start === cell.end;
    if (type === INLINE_TYPE || type === FORMULA_TEXT_TYPE) {
      cell.kind = kinds.TEXT;
      // Empty text looks like an empty cell, and formulas give it for one.
      return !isEmpty || this.isOwn;
    }
    if (isEmpty) {
      cell.kind = kinds.UNCALCULATED;
      return cell.isFormula;
    }
    const number = Number.isNaN(parsed) ? numberIn(cell) : parsed;
    const format = style >= 0 && style < this.formats.length ? this.formats[style] : kinds.FRACTION;
    cell.value = number;
    if (type === NUMBER_TYPE) {
      if (Math.abs(number) <= Number.MAX_SAFE_INTEGER) cell.setNumber(number, format, this.epoch, this.isOwn);
      else cell.kind = kindOfOddNumber(stringOf(cell).trim(), number);
    } else if (type === SHARED_TYPE) {
      if (number >>> 0 !== number || number >= this.strings.count) throw badCell(cell, row, "shared string");
      cell.kind = kinds.SHARED;
      return !this.strings.isEmpty(number >>> 0);
    } else if (type === BOOLEAN_TYPE) {
      cell.kind = kinds.BOOLEAN;
      if (number !== 0 && number !== 1) cell.value = ["false", "true"].indexOf(stringOf(cell).trim().toLowerCase());
      if (cell.value < 0) throw badCell(cell, row, "boolean");
    } else if (type === ERROR_TYPE) cell.kind = kinds.ERROR;
    else if (type === TIME_TYPE) setIsoTime(cell, row, format);
    else throw badCell(cell, row, "value of a known type");
    return true;
  }
}

/** Exporters write whole numbers of any length, NaN and the infinities, and even words as numbers. */
function kindOfOddNumber(text: string, number: number): number {
  if (!Number.isFinite(number)) return /^[-+]?(?:nan|inf|infinity)$/i.test(text) ? kinds.ERROR : kinds.TEXT;
  const types = WHOLE.test(text) ? typesThatFit(text) : FITS_FLOAT;
  if (types & FITS_INT64) return types & FITS_FLOAT ? kinds.LONG : kinds.IDENTIFIER;
  return types & FITS_FLOAT ? kinds.FRACTION : kinds.TEXT;
}

/** Strict workbooks hold times in ISO 8601. */
function setIsoTime(cell: Cell, row: number, format: FormatKind): void {
  const text = stringOf(cell).trim();
  const [instant, clock] = [parseTimestamp(text), parseTime(text.replace(/^T|Z$/g, ""))];
  const elapsed = text.includes("P") ? parseDuration(text) : undefined;
  const exact = instant ?? clock ?? (elapsed?.[0] === 0 ? microsAt(elapsed[1], elapsed[2]) : undefined);
  if (exact === undefined) throw badCell(cell, row, "time");
  const micros = microsAt(dayOf(exact), Math.round(timeOfDay(exact) / MILLISECOND) * MILLISECOND);
  [cell.value, cell.micros] = [dayOf(micros), timeOfDay(micros)];
  if (instant !== undefined) cell.kind = cell.micros === 0 && format !== kinds.INSTANT ? kinds.DAY : kinds.INSTANT;
  else cell.kind = elapsed || format === kinds.ELAPSED || cell.value > 0 ? kinds.ELAPSED : kinds.CLOCK;
}

function badCell(cell: Cell, row: number, noun: string): Error {
  return new Error(`${shown(stringOf(cell))} in ${cellName(row, cell.column)} is no ${noun}`);
}
