import type { CellReader } from "../../../runtime/formats/csv/cells.js";
import type { SplitRow } from "../../../runtime/formats/csv/fields.js";
import type { Head } from "./head.js";

function wordsIn(cell: string | null): number {
  return cell?.split(" ").length ?? 0;
}

/** What a table's first rows lead one to expect of any row. */
export class RowModel {
  readonly rows: readonly SplitRow[];
  /** For each field: it holds mostly numbers, times or booleans. */
  readonly holdsValues: readonly boolean[];
  private readonly firstLine: string;
  /** In the first field. */
  private readonly mostWords: number;

  constructor(
    private readonly head: Pick<Head, "judge" | "header" | "rows">,
    readonly cells: CellReader,
  ) {
    const { judge, header, rows } = head;
    this.rows = judge.plainRows(rows, header.length);
    this.firstLine = this.rows.length > 0 ? judge.lineOf(this.rows[0]) : "";
    this.mostWords = Math.max(1, ...this.rows.map((row) => wordsIn(row.cells[0])));
    this.holdsValues = header.map((_, field) => {
      const kinds = this.rows.map((row) => judge.kindOf(row.cells[field])).filter((kind) => kind !== "null");
      return 2 * kinds.filter((kind) => kind === "text").length < kinds.length;
    });
  }

  /** Whether no cell is text where values are expected, and the row is no lone sentence where a word or two are. */
  fits(cells: SplitRow["cells"]): boolean {
    if (cells.length === 1 && this.holdsValues.length > 1 && wordsIn(cells[0]) > this.mostWords + 1) return false;
    return cells.every((cell, field) => !this.holdsValues[field] || this.head.judge.kindOf(cell) !== "text");
  }

  isSpacedAsProse(line: string): boolean {
    return this.head.judge.isSpacedAsProse(line, this.firstLine);
  }

  /** Whether a line with a comment's mark reads like a sentence. */
  isProse(line: string): boolean {
    const { judge, header } = this.head;
    const signs = judge.signsOfProse(line, this.firstLine);
    // Values in the right places speak for a row, and so does a table that has no separator to misplace.
    return header.length > 1 && signs > Number(this.holdsValues.includes(true));
  }
}
