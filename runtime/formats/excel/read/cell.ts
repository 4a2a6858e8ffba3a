// A cell's value, and what its number means under its format.
import { MICROS_PER_DAY, microsAt } from "../../../vector/values/calendar.js";
import { formatDuration } from "../../../vector/values/duration.js";
import { formatDate, formatTime, formatTimestamp } from "../../../vector/values/iso-time.js";
import { dayOfSerial, END_SERIAL, type Epoch, FIRST_SERIAL, LAST_DAY, timeOfSerial } from "../calendar.js";
import { stringOf, type TextSpan } from "./xml.js";

// The kinds of cell. Plain numbers come first, and from `TEXT` on none is a number, a boolean or a time.
export const WHOLE = 0;
export const FRACTION = 1;
/** A whole number past 2^53 with all of its digits, which are its text. */
export const LONG = 2;
/** One of those that no float gives back. */
export const IDENTIFIER = 3;
export const BOOLEAN = 4;
export const DAY = 5;
export const INSTANT = 6;
export const CLOCK = 7;
export const ELAPSED = 8;
export const TEXT = 9;
/** Text, whose `value` is its position among the shared strings. */
export const SHARED = 10;
/** Such as `#DIV/0!`, or a day that the calendar lacks. */
export const ERROR = 11;
/** A formula without a stored value. */
export const UNCALCULATED = 12;

/** What a number format makes of a number: `FRACTION` for a plain one, or `DAY`, `INSTANT`, `CLOCK` or `ELAPSED`. */
export type FormatKind = number;

const NO_BYTES = Buffer.alloc(0);
/** A time of day that is later than this many days is a point in time. One that is earlier has run over midnight. */
const MOST_ELAPSED_DAYS = 3650;

export class Cell implements TextSpan {
  column = 0;
  kind = WHOLE;
  /** A number, a boolean as 0 or 1, or the whole days of a time. */
  value = 0.5;
  /** The microseconds of a time past its whole days. */
  micros = 0.5;
  bytes: Buffer = NO_BYTES;
  start = 0;
  end = 0;
  isFormula = false;

  setNumber(number: number, format: FormatKind, epoch: Epoch, isExact = false): void {
    this.kind = Number.isSafeInteger(number) ? WHOLE : FRACTION;
    this.value = number;
    if (format !== FRACTION && number >= FIRST_SERIAL && number < END_SERIAL)
      this.setSerial(number, format, epoch, isExact);
  }

  private setSerial(serial: number, format: FormatKind, epoch: Epoch, isExact: boolean): void {
    let days = Math.floor(serial);
    let micros = timeOfSerial(serial, isExact);
    if (micros === MICROS_PER_DAY) {
      days++;
      micros = 0;
    }
    this.micros = micros;
    if (format === ELAPSED || (format === CLOCK && days < MOST_ELAPSED_DAYS)) {
      this.kind = format === CLOCK && days === 0 ? CLOCK : ELAPSED;
      this.value = days;
      return;
    }
    const day = dayOfSerial(days, epoch);
    if (day === undefined) {
      this.kind = days === 0 && micros > 0 ? CLOCK : ERROR;
      this.value = 0;
    } else if (day <= LAST_DAY) {
      this.kind = format === DAY && micros === 0 ? DAY : INSTANT;
      this.value = day;
    }
  }
}

export function copyOf(cell: Cell): Cell {
  return Object.assign(new Cell(), cell);
}

/** A value as text that reads back as it. A time has no zone. Null for a cell without a value; not for a `SHARED` one. */
export function textOf(cell: Cell): string | null {
  const { kind, value, micros } = cell;
  switch (kind) {
    case WHOLE:
    case FRACTION:
      return String(value);
    case BOOLEAN:
      return String(value !== 0);
    case DAY:
      return formatDate(value);
    case INSTANT:
      return formatTimestamp(microsAt(value, micros)).slice(0, -"Z".length);
    case CLOCK:
      return formatTime(micros);
    case ELAPSED:
      return formatDuration([0, 0, microsAt(value, micros)]);
    case ERROR:
    case UNCALCULATED:
      return null;
    default:
      return stringOf(cell);
  }
}
