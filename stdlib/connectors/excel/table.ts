// Finds the table on a sheet: below titles, under a header, and above notes and totals. It is judged as a CSV file is.
import type { CellKind } from "../../../runtime/formats/csv/inference.js";
import { type Area, WHOLE_SHEET } from "../../../runtime/formats/excel/grid.js";
import type { Sheet } from "../../../runtime/formats/excel/read/rows.js";
import type { MergedRows } from "../../../runtime/formats/excel/read/scan.js";
import type { StoredFile } from "../../../runtime/io/storage.js";
import type { DataType } from "../../../runtime/vector/types.js";
import type { Given } from "../csv/dialect.js";
import type { Remark } from "../csv/head.js";
import { asCsv, columnsIn, quoted, type SheetLine } from "./as-csv.js";
import { findFooter } from "./footer.js";
import { headerAt } from "./merged-header.js";
import type { Survey } from "./survey.js";
import { Tally } from "./tally.js";

export interface TableColumn {
  /** In the sheet. */
  readonly position: number;
  readonly name: string | null;
  readonly tally: Tally;
  /** What its first cells would be in a CSV file. */
  readonly looksLike: CellKind;
  /** The type that tdq wrote it from. */
  readonly written?: DataType;
}

/** The options that say where a table lies. */
export type Layout = Required<Pick<Given, "skip" | "header" | "skipAfterHeader" | "skipFooter" | "emptyRows">>;

export interface Table {
  /** Without its header. It can have no rows. */
  readonly body: Area;
  readonly rows: number;
  readonly columns: readonly TableColumn[];
  readonly layout: Layout;
  /** Their lines are rows of the sheet. */
  readonly remarks: readonly Remark[];
}

export interface SheetTable extends Table {
  readonly file: StoredFile;
  readonly sheet: Sheet;
  /** Its columns by their final names. */
  readonly byName: ReadonlyMap<string, TableColumn>;
  readonly merged: readonly MergedRows[];
  /** Another sheet could have been meant. */
  readonly hasRival: boolean;
  readonly sheetNames: string;
}

export class TableFinder {
  private readonly remarks: Remark[] = [];
  private readonly given: Partial<Layout>;

  /** `area` has the edges that the user gave, and detection leaves those alone. */
  constructor(
    private readonly survey: Survey,
    private readonly area: Partial<Area>,
    given: Partial<Layout>,
  ) {
    const written = survey.written && ({ skip: 0, skipAfterHeader: 0, skipFooter: 0, emptyRows: "keep" } as const);
    const isHeaderKnown = written && survey.head[0]?.number === 1;
    this.given = {
      ...written,
      ...(isHeaderKnown && { header: true }),
      ...(area.top !== undefined && { skip: 0 }),
      ...(area.bottom !== undefined && { skipFooter: 0 }),
      ...given,
    };
  }

  find(): Table {
    const { survey, given, area } = this;
    const head = survey.head.map((row) => survey.lineOf(row));
    const first = given.skip === undefined && head.length > 0 ? this.afterTitles(head) : 0;
    const { header, skipAfterHeader } =
      head.length > 0 ? this.findHeader(head, first) : { header: undefined, skipAfterHeader: 0 };
    const start =
      header?.top ?? (given.skip === undefined ? head[first]?.top : undefined) ?? (area.top ?? 1) + (given.skip ?? 0);
    if (given.skip === undefined && head[0]?.top < start) {
      const message = `${quoted(head[0])} is taken for a title, and the table starts at row ${start}`;
      this.remark("skipped-title", head[0], message, `set \`skip: ${start - 1}\` if that is right, or \`skip: 0\``);
    }
    const top = header ? header.bottom + 1 + skipAfterHeader : start;
    const { bottom, skipFooter } = this.findEnd(top, header);
    const body = { ...WHOLE_SHEET, ...area, top, bottom: Math.max(bottom, top - 1) };
    const columns = this.columnsOf(header, head, body);
    // As a blank line in CSV, an empty row is a null only where there is no other way to show one.
    const { emptyRows = columns.length === 1 ? "keep" : "skip" } = given;
    const rows = emptyRows === "keep" ? body.bottom - top + 1 : survey.talliedRows;
    const layout = {
      skip: start - (area.top ?? 1),
      header: header !== undefined,
      skipAfterHeader,
      skipFooter,
      emptyRows,
    };
    return { body, rows, columns, layout, remarks: this.remarks };
  }

  /** The position of the table's first line. */
  private afterTitles(lines: readonly SheetLine[]): number {
    const widths = lines.map(({ fields }) => fields.size);
    const widest = widths.indexOf(Math.max(...widths));
    // A sheet doesn't say how long a row is. Lone cells, and all above a gap, are taken not to reach across the table.
    const gap = lines.findLastIndex((line, i) => i > 0 && i <= widest && line.top > lines[i - 1].top + 1);
    const below = widths.slice(widest).sort((a, b) => a - b);
    const isShort = (i: number): boolean =>
      (i < gap && widths[i] < below[below.length >> 1]) || (i < widest && widths[i] === 1);
    const { judge, rows } = asCsv(lines, columnsIn(lines), isShort);
    return judge.firstRow(rows, { header: this.given.header, comment: "" });
  }

  private findHeader(lines: readonly SheetLine[], first: number): { header?: SheetLine; skipAfterHeader: number } {
    const { given, survey } = this;
    if (given.header === false) return { skipAfterHeader: 0 };
    const columns = columnsIn(lines.slice(first));
    const header = headerAt(lines, first, survey.merged, [...new Set([...columnsIn(lines), ...this.talliedColumns()])]);
    const below = lines.filter(({ top }) => top > header.bottom);
    const { judge, rows } = asCsv([header, ...below], columns);
    const hasUnits = given.skipAfterHeader === undefined && judge.hasUnits(rows.slice(1));
    const { hasHeader, isSure } = given.header
      ? { hasHeader: true, isSure: true }
      : judge.header(hasUnits ? rows.toSpliced(1, 1) : rows);
    if (!isSure) {
      const message = `the first row could be names or values, and is read as ${hasHeader ? "names" : "values"}`;
      this.remark("guessed-header", header, message, "set `header: true` or `header: false`");
    }
    if (!hasHeader) return { skipAfterHeader: 0 };
    if (!hasUnits) return { header, skipAfterHeader: given.skipAfterHeader ?? 0 };
    const count = below[0].top - header.bottom;
    const message = `${quoted(below[0])} is taken for a part of the header, such as units, and left out`;
    this.remark(
      "skipped-units",
      below[0],
      message,
      `set \`skip_after_header: ${count}\` if that is right, or \`skip_after_header: 0\``,
    );
    return { header, skipAfterHeader: count };
  }

  /** Tallies the rows that the survey has kept, as far as they are the table's. */
  private findEnd(top: number, header: SheetLine | undefined): { bottom: number; skipFooter: number } {
    const { survey, given, area } = this;
    const kept = [...survey.head, ...survey.tail].filter(({ number }) => number >= top);
    const last = Math.min(survey.written?.lastRow ?? kept.at(-1)?.number ?? 0, area.bottom ?? WHOLE_SHEET.bottom);
    if (given.skipFooter === undefined && kept.length > 0) {
      const { bottom, rows, remarks } = findFooter(survey, kept, header);
      this.remarks.push(...remarks);
      return { bottom, skipFooter: rows };
    }
    const { skipFooter = 0 } = given;
    const rows = kept.filter(({ number }) => number <= last - skipFooter);
    for (const row of rows) survey.tally(row);
    const bottom = survey.written ? last - skipFooter : Math.max(rows.at(-1)?.number ?? 0, survey.lastTallied);
    return { bottom, skipFooter };
  }

  private talliedColumns(): number[] {
    return this.survey.tallies.flatMap((tally, column) => (tally ? column : []));
  }

  /** Under a header, a column without a name or a value is only a gap, unless `range:` asks for it. */
  private columnsOf(header: SheetLine | undefined, head: readonly SheetLine[], body: Area): TableColumn[] {
    const { survey, area } = this;
    const headerLines = header ? head.filter(({ top }) => top >= header.top && top <= header.bottom) : [];
    const used = [...new Set([...columnsIn(headerLines), ...this.talliedColumns()])].sort((a, b) => a - b);
    const isEvery = !header || (area.left !== undefined && area.right !== undefined);
    const [left, right] = [area.left ?? used[0], area.right ?? used[used.length - 1]];
    const positions = isEvery && used.length > 0 ? Array.from({ length: right - left + 1 }, (_, i) => left + i) : used;
    const written = header?.top === 1 || survey.head[0]?.number > 1 ? survey.written?.schema : undefined;
    const { judge, rows } = asCsv(
      head.filter(({ top }) => top >= body.top && top <= body.bottom),
      positions,
    );
    return positions.map((position, field) => {
      const text = header?.fields.get(position)?.text;
      const name = (written ? text : text?.trim()) ?? null;
      const looksLike = judge.columnKind(rows, field);
      return {
        position,
        name,
        looksLike,
        tally: survey.tallies[position] ?? new Tally(),
        written: written?.[position]?.type,
      };
    });
  }

  private remark(code: string, { top }: SheetLine, message: string, hint: string): void {
    this.remarks.push({ code, line: top, message, hint });
  }
}
