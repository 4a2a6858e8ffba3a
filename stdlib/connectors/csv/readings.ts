/**
 * From what each file's cells allow, to one type for each column and a reading of it for each file. A file whose cells
 * leave a decimal mark or the order of dates open borrows it from files of the same dialect, if those agree.
 */

import type { CsvColumn } from "../../../runtime/formats/csv/cells.js";
import {
  ALL_CANDIDATES,
  chooseType,
  conventionsOf,
  dateMarksOf,
  isBlank,
  isText,
  leavesOpen,
  MARK_BITS,
  ORDER_BITS,
  type Spelling,
  settledMark,
  settledOrder,
  typesOf,
} from "../../../runtime/formats/csv/inference.js";
import {
  type DataType,
  decimalOf,
  hasDate,
  isNumeric,
  MAX_DECIMAL_PRECISION,
  NULL,
  STRING,
} from "../../../runtime/vector/types.js";
import { type Digits, fitDecimal } from "../../../runtime/vector/values/digits.js";

/** What the cells of some files allow. */
export interface Evidence {
  readonly separator: string;
  /** For each column of the source. */
  readonly candidates: readonly number[];
}

export interface SourceColumn {
  readonly name: string;
  readonly declared?: DataType;
  /** The most digits that a number has had before and after its mark, since the column became a decimal. */
  readonly digits: Digits;
}

/** How the files of one `Evidence` are read. */
export interface Reading {
  readonly spelling: Spelling;
  readonly columns: readonly CsvColumn[];
  /** The columns that are text for want of evidence in these files. */
  readonly doubts: readonly number[];
}

/** A file's candidates, as loans narrow them. */
interface Borrower {
  readonly separator: string;
  readonly candidates: number[];
  /** Files of its dialect have a mark that it can't take for granted. */
  isContested: boolean;
}

function groupsOf(files: readonly Borrower[], dialectOf: (file: Borrower) => string): Borrower[][] {
  const groups = new Map<string, Borrower[]>();
  for (const file of files) {
    const key = dialectOf(file);
    if (groups.get(key)?.push(file) === undefined) groups.set(key, [file]);
  }
  return [...groups.values()].filter((group) => group.length > 1);
}

/** The conventions that files show, as one text for each that shows any. */
function shownBy(files: readonly Borrower[], settled: (candidates: number) => string | undefined): Set<string> {
  const shown = files.map(({ candidates }) => [...new Set(candidates.flatMap((own) => settled(own) ?? []))]);
  return new Set(shown.filter((some) => some.length > 0).map((some) => some.sort().join(" ")));
}

function pool(files: readonly Borrower[], bits: number): void {
  for (const column of files[0]?.candidates.keys() ?? []) {
    const pooled = files.reduce((all, { candidates }) => all & candidates[column], ALL_CANDIDATES);
    for (const { candidates } of files) candidates[column] &= pooled | ~bits;
  }
}

function withLoans(evidence: readonly Evidence[]): Borrower[] {
  const files = evidence.map(({ separator, candidates }) => ({
    separator,
    candidates: [...candidates],
    isContested: false,
  }));
  for (const group of groupsOf(files, ({ separator }) => separator)) {
    const marks = shownBy(group, settledMark);
    for (const file of group) {
      // Alone, its 2.125 would be a fraction, as would 2,125 between semicolons. No other file may make thousands of that.
      const [usual, other] = file.separator === ";" ? ([",", "."] as const) : ([".", ","] as const);
      const isOpen = file.candidates.some((own) => leavesOpen(own, usual));
      file.isContested = marks.size > 1 || (isOpen && [...marks].some((shown) => shown.includes(other)));
    }
    pool(
      group.filter(({ isContested }) => !isContested),
      MARK_BITS,
    );
  }
  for (const group of groupsOf(files, (file) => `${file.separator} ${dateMarksOf(file.candidates)}`))
    if (shownBy(group, settledOrder).size < 2) pool(group, ORDER_BITS);
  return files;
}

/**
 * 1.234 and 1,234 each have two readings. The other columns settle which, unless the separator suggests otherwise:
 * files with decimal commas mostly have semicolons. Without any sign, a point is a decimal point.
 */
function likelyMarks({ candidates, separator, isContested }: Borrower): Spelling {
  const marks = new Set(candidates.map(settledMark));
  const points = marks.has(".") && !marks.has(",");
  const commas = marks.has(",") && !marks.has(".");
  if (points) return { markGivenPoints: ".", markGivenCommas: separator === ";" ? undefined : "." };
  if (commas)
    return {
      markGivenPoints: separator === ";" ? "," : undefined,
      markGivenCommas: separator === "," ? undefined : ",",
    };
  return { markGivenPoints: separator === ";" || isContested ? undefined : "." };
}

function declaredColumn(name: string, type: DataType, candidates: number, options: Spelling): CsvColumn {
  const { mark, currency, dates } = conventionsOf(candidates);
  if (isNumeric(type)) return { name, type, mark: options.decimal ?? mark, currency };
  return hasDate(type) ? { name, type, dates: options.dateFormat === undefined ? dates : "format" } : { name, type };
}

/** For each evidence. A column that has no values so far gives way to any type, so that a query can bind before a scan finds one. */
export function readingsOf(
  columns: readonly SourceColumn[],
  evidence: readonly Evidence[],
  options: Spelling,
  isComplete: boolean,
): Reading[] {
  const files = withLoans(evidence);
  const lent = files.map(({ candidates }) => candidates);
  const readings = files.map((file) => ({
    spelling: { ...options, ...likelyMarks(file) },
    columns: [] as CsvColumn[],
    doubts: [] as number[],
  }));
  for (const [column, { name, declared, digits }] of columns.entries()) {
    if (declared) {
      for (const [i, reading] of readings.entries())
        reading.columns.push(declaredColumn(name, declared, lent[i][column], options));
      continue;
    }
    const shared = lent.reduce((all, own, i) => all & typesOf(own[column], readings[i].spelling), ALL_CANDIDATES);
    const isTyped = !isText(shared) && fitDecimal(digits);
    const candidates = lent.map((own) => (isTyped ? own[column] & shared : 0));
    const types = candidates.map((own, i) => chooseType(own, readings[i].spelling));
    const ambiguity = types.find((each) => each.ambiguity)?.ambiguity;
    for (const [i, reading] of readings.entries()) {
      const own = ambiguity ? { type: !isComplete && isBlank(shared) ? NULL : STRING, ambiguity } : types[i];
      const type = own.type.kind === "decimal" ? decimalOf(MAX_DECIMAL_PRECISION, digits.places) : own.type;
      reading.columns.push({ name, candidates: candidates[i], ...own, type });
      if (types[i].ambiguity) reading.doubts.push(column);
    }
  }
  return readings;
}
