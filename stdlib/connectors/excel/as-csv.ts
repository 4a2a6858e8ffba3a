// Shows a sheet's rows to the judges of CSV files, as the lines that a spreadsheet would save.
import { CellReader } from "../../../runtime/formats/csv/cells.js";
import { FieldCursor, type SplitRow, splitRow } from "../../../runtime/formats/csv/fields.js";
import { shown } from "../../../runtime/formats/text/errors.js";
import { CLEAN, syntaxOf } from "../csv/dialect.js";
import { RowJudge } from "../csv/header.js";

export interface Field {
  readonly text: string;
  /** The sheet holds it as text, whatever it looks like. */
  readonly isText: boolean;
}

export interface SheetLine {
  /** Those of its first and last rows. Only a header can have several. */
  readonly top: number;
  readonly bottom: number;
  /** By column of the sheet. */
  readonly fields: ReadonlyMap<number, Field>;
}

export interface JudgedLines {
  readonly judge: RowJudge;
  readonly rows: readonly (SplitRow & { readonly isSetOff: boolean })[];
}

const SYNTAX = syntaxOf({ ...CLEAN, separator: "\t" });
/** More of a cell tells no more. */
const JUDGED_LENGTH = 400;

export function columnsIn(lines: readonly SheetLine[]): number[] {
  return [...new Set(lines.flatMap(({ fields }) => [...fields.keys()]))].sort((a, b) => a - b);
}

export function quoted({ fields }: SheetLine): string {
  return shown(
    Array.from(fields.values(), ({ text }) => text)
      .filter(Boolean)
      .join(", "),
  );
}

function printed(field: Field | undefined): string {
  return field?.isText ? `"${field.text.slice(0, JUDGED_LENGTH).replaceAll('"', '""')}"` : (field?.text ?? "");
}

/** Each row has a field for each of `columns`, but a short one only for its own cells. */
export function asCsv(
  lines: readonly SheetLine[],
  columns: readonly number[],
  isShort: (line: number) => boolean = () => false,
): JudgedLines {
  const isSetOff = (i: number): boolean => i > 0 && lines[i].top > lines[i - 1].bottom + 1;
  const texts = lines.map(({ fields }, i) => {
    const cells = columns.map((column) => printed(fields.get(column)));
    return `${isSetOff(i) ? "\n" : ""}${(isShort(i) ? cells.filter(Boolean) : cells).join("\t")}\n`;
  });
  const [text, cursor] = [Buffer.from(texts.join("")), new FieldCursor(SYNTAX)];
  let at = 0;
  const rows = lines.map((_, i) => {
    const row = splitRow(cursor, text, at + Number(isSetOff(i)), text.length) as SplitRow;
    at = row.next;
    return { ...row, isSetOff: isSetOff(i) };
  });
  return { judge: new RowJudge(text, SYNTAX, new CellReader({})), rows };
}
