import { type DataType, formatName, formatType, hasDate, isNumeric, TIMESTAMP_NS } from "../../vector/types.js";
import type { Exact, Value } from "../../vector/value.js";
import { dayOf, timeOfDay } from "../../vector/values/calendar.js";
import { castValue } from "../../vector/values/cast.js";
import { parseDate, parseNanos, parseTimestamp } from "../../vector/values/iso-time.js";
import { timeParser } from "../../vector/values/strptime.js";
import { exactNumber, parseValue } from "../../vector/values/text.js";
import { type Clocks, firstWhere, type TimeZone, timeZone, UTC } from "../../vector/values/zone.js";
import { parseJsonValue } from "../json/values.js";
import { type RowError, shown } from "../text/errors.js";
import type { SplitRow } from "./fields.js";
import {
  ALL_CANDIDATES,
  candidatesOf,
  chooseType,
  type InferredType,
  mayStartWithYear,
  NULL_WORD_CANDIDATES,
  type Spelling,
} from "./inference.js";
import { amountOf, type DateOrder, isoSpelling, plainNumber } from "./spellings.js";

/** Says which instant a local time that occurs twice is, in the cells that start after one offset and up to another. */
export interface HourSpan {
  readonly after: number;
  readonly upTo: number;
  readonly hour: NonNullable<Spelling["repeatedHour"]>;
}

/** How one column is read. */
export interface CsvColumn extends InferredType {
  readonly name: string;
  /** What its type was inferred from. Absent if the type was declared. */
  readonly candidates?: number;
  /** What the order of its file's rows settles, by offsets from the first row. Absent until a scan has asked. */
  readonly hourSpans?: readonly HourSpan[];
}

function hourAt(spans: readonly HourSpan[], offset: number): HourSpan["hour"] | undefined {
  const span = spans.at(firstWhere(-1, spans.length, (i) => spans[i].upTo >= offset));
  return span && span.after < offset ? span.hour : undefined;
}

/** Null in a column of anything but text. The empty word stands for `""`, or for `" "`. */
export const NULL_WORDS: ReadonlySet<string> = new Set(["", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "\\N"]);

/** Reads any cell from its text: the slow way, which decides all that the faster ones decline. */
export class CellReader {
  private readonly nulls: ReadonlySet<string>;
  private readonly nullWords: ReadonlySet<string>;
  private readonly zone: Clocks;
  private readonly byFormat: ((text: string) => Exact | undefined) | undefined;
  private readonly dayByFormat: ((text: string) => Exact | undefined) | undefined;
  /** The last cell that was read is a local time that occurs twice, and nothing says which is meant. */
  isRepeatedHour = false;
  private hour: Spelling["repeatedHour"];

  constructor(readonly spelling: Spelling) {
    const { nulls, tz, dateFormat } = spelling;
    this.nulls = new Set(nulls);
    this.nullWords = nulls ? new Set([""]) : NULL_WORDS;
    const zone = (tz === undefined ? undefined : timeZone(tz)) ?? UTC;
    this.zone = zone === UTC ? zone : this.watching(zone);
    this.byFormat = dateFormat === undefined ? undefined : timeParser(dateFormat, this.zone, TIMESTAMP_NS);
    this.dayByFormat = dateFormat === undefined ? undefined : timeParser(dateFormat, UTC, TIMESTAMP_NS);
  }

  /** A cell is null when it is empty and has no quotes. */
  candidates(cell: string | null): number {
    if (cell === null || this.isListedNull(cell)) return ALL_CANDIDATES;
    const text = cell.trim();
    return this.nullWords.has(text) ? NULL_WORD_CANDIDATES : candidatesOf(text, this.byFormat);
  }

  /** Undefined if the cell conflicts with a declared type, or changes what was inferred. `offset` is where it starts. */
  read(column: CsvColumn, cell: string | null, offset = -1): Value | undefined {
    this.isRepeatedHour = false;
    this.hour = column.hourSpans ? hourAt(column.hourSpans, offset) : this.spelling.repeatedHour;
    if (cell === null || this.isListedNull(cell)) return null;
    const { type } = column;
    if (type.kind === "string" && !column.ambiguity) return cell;
    const text = cell.trim();
    if (!column.ambiguity && this.nullWords.has(text))
      return type.kind === "bytes" && text === "" ? new Uint8Array() : null;
    if (column.candidates !== undefined && this.contradicts(column, column.candidates, cell)) {
      this.isRepeatedHour = false;
      return undefined;
    }
    if (type.kind === "string") return cell;
    if (isNumeric(type)) return this.number(column, text);
    if (type.kind === "list" || type.kind === "record") return parseJsonValue(type, text);
    if (!hasDate(type)) return parseValue(type, text);
    const time = this.time(column, text);
    return this.isRepeatedHour && type.kind !== "date" ? undefined : time;
  }

  /** What would settle a cell that `read` refused only because it has two readings. */
  ambiguity(column: CsvColumn, cell: string): "decimal" | "date_format" | undefined {
    const fits = (reading: Partial<CsvColumn>): boolean => this.read({ ...column, ...reading }, cell) !== undefined;
    if (isNumeric(column.type)) return fits({ mark: "." }) || fits({ mark: "," }) ? "decimal" : undefined;
    return fits({ dates: "day-first" }) || fits({ dates: "month-first" }) ? "date_format" : undefined;
  }

  private watching(zone: TimeZone): Clocks {
    return {
      offsetAt: (instant) => zone.offsetAt(instant),
      fromLocal: (local) => {
        const instant = zone.fromLocal(local, this.hour);
        this.isRepeatedHour = this.hour === undefined && instant !== zone.fromLocal(local, "earlier");
        return instant;
      },
    };
  }

  private isListedNull(cell: string): boolean {
    return cell !== "" && this.nulls.has(cell);
  }

  private contradicts(column: CsvColumn, candidates: number, cell: string): boolean {
    const next = candidates & this.candidates(cell);
    if (next === candidates) return false;
    if (column.ambiguity) return true;
    const { type, mark, dates } = chooseType(next, this.spelling);
    return type.kind !== column.type.kind || mark !== column.mark || dates !== column.dates;
  }

  private number({ type, mark, currency }: CsvColumn, cell: string): Value | undefined {
    const amount = currency && amountOf(cell);
    const text = amount && amount.currency === currency ? amount.number : cell;
    let plain = plainNumber(text, mark ?? ".");
    if (mark === undefined) {
      const withComma = plainNumber(text, ",");
      if (plain === undefined) plain = withComma;
      else if (withComma !== undefined && withComma !== plain) {
        const likely = text.includes(",") ? this.spelling.markGivenCommas : this.spelling.markGivenPoints;
        plain = likely && plainNumber(text, likely);
      }
    }
    return plain === undefined ? undefined : exactNumber(type, plain);
  }

  private time({ type, dates }: CsvColumn, text: string): Value | undefined {
    if (dates === "format") {
      const instant = (type.kind === "date" ? this.dayByFormat : this.byFormat)?.(text);
      if (instant !== undefined) return castValue(TIMESTAMP_NS, type, instant);
      if (isoSpelling(text, "day-first") !== isoSpelling(text, "month-first")) return undefined;
    }
    if (dates === "day-first" || dates === "month-first") return this.timeInOrder(type, text, dates);
    if (/^\d\d-/.test(text) && mayStartWithYear(this.candidates(text))) return undefined;
    const dayFirst = this.timeInOrder(type, text, "day-first");
    const monthFirst = this.timeInOrder(type, text, "month-first");
    if (dayFirst === undefined || monthFirst === undefined) return dayFirst ?? monthFirst;
    return dayFirst === monthFirst ? dayFirst : undefined;
  }

  private timeInOrder(type: DataType, text: string, order: DateOrder): Exact | undefined {
    const iso = isoSpelling(text, order) ?? text;
    if (type.kind === "timestamp") return parseTimestamp(iso, this.zone);
    if (type.kind === "timestamp(9)") return parseNanos(iso, this.zone);
    if (!iso.includes("T")) return parseDate(iso);
    // Spreadsheets write dates with a time of midnight.
    const instant = parseTimestamp(iso);
    return instant !== undefined && timeOfDay(instant) === 0 ? dayOf(instant) : undefined;
  }
}

/** What is wrong with a row, whatever its columns' types. */
export function shapeError({ cells, malformed }: SplitRow, width: number): RowError | undefined {
  if (malformed >= 0) {
    return {
      code: "bad-csv",
      message: `text follows the closing quote of field ${malformed + 1}, ${shown(cells[malformed] ?? "")}`,
      hint: 'double each quote inside a quoted field, set `escape: "\\\\"` if it has a backslash before it, or set `quote: ""` if quotes are ordinary text in this file',
    };
  }
  if (cells.length === width) return undefined;
  const found = `${cells.length} ${cells.length === 1 ? "field" : "fields"}`;
  const remedy =
    cells.length > width
      ? "quote fields that hold the separator"
      : 'see if the file is cut short, set `short_rows: "pad"` or `skip_footer:`';
  return {
    code: "bad-csv",
    message: `the row that starts ${shown(cells[0] ?? "")} has ${found}, but the table has ${width}`,
    hint: `${remedy}, or set \`separator:\` or \`skip:\` if the table was mistaken`,
  };
}

export const DECIMAL_HINT = 'set `decimal: ","` or `decimal: "."`';
export const DATE_FORMAT_HINT = 'set `date_format: "%d/%m/%Y"` or `date_format: "%m/%d/%Y"`, as the file spells them';

export function typeConflict(cells: CellReader, column: CsvColumn, value: string): RowError {
  const name = formatName(column.name);
  if (cells.read(column, value) === undefined && cells.isRepeatedHour) {
    const order = column.hourSpans ? ", and the rows' order doesn't show which is meant" : "";
    return {
      code: "ambiguous-time",
      message: `${shown(value)} in the column ${name} occurs twice in ${cells.spelling.tz}, as the clocks go back${order}`,
      hint: 'set `repeated_hour: "earlier"` or `repeated_hour: "later"`, or give such times their offsets',
      fatal: true,
    };
  }
  const option = cells.ambiguity(column, value);
  const isTime = hasDate(column.type);
  const remedy = `list it in \`nulls:\`, ${isTime ? "set `date_format:`, " : ""}or declare a wider type in \`schema:\``;
  return {
    code: "type-mismatch",
    message: `${shown(value)} in the column ${name} is ${option ? "not certain as" : "not"} ${formatType(column.type)}`,
    hint: option === undefined ? remedy : option === "decimal" ? DECIMAL_HINT : DATE_FORMAT_HINT,
    column: column.name,
    value,
  };
}
