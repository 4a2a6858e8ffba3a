// Finds the table on a sheet: below titles, under a header, and above notes and totals. It is judged as a CSV file is.
import { filledCells, labelOf, TOTAL_LABEL } from "../../../runtime/formats/csv/notes.js";
import { type Area, WHOLE_SHEET } from "../../../runtime/formats/excel/grid.js";
import { FRACTION, TEXT } from "../../../runtime/formats/excel/read/cell.js";
import type { Row } from "../../../runtime/formats/excel/read/rows.js";
import { shown } from "../../../runtime/formats/text/errors.js";
import type { DataType } from "../../../runtime/vector/types.js";
import type { Given } from "../csv/dialect.js";
import { areTotals, firstNote } from "../csv/footer.js";
import type { Remark } from "../csv/head.js";
import { RowModel } from "../csv/row-model.js";
import { asCsv, columnsIn, type Field, type SheetLine } from "./as-csv.js";
import { headerAt } from "./merged-header.js";
import type { Survey } from "./survey.js";
import { Tally } from "./tally.js";

export interface TableColumn {
  /** In the sheet. */
  readonly position: number;
  readonly name: string | null;
  readonly tally: Tally;
  /** The type that tdq wrote it from. */
  readonly written?: DataType;
}

/** The options that say where a table lies. */
export type Layout = Required<Pick<Given, "skip" | "header" | "skipAfterHeader" | "skipFooter">>;

export interface Table {
  /** Without its header. It can have no rows. */
  readonly body: Area;
  readonly columns: readonly TableColumn[];
  readonly layout: Layout;
  /** Their lines are rows of the sheet. */
  readonly remarks: readonly Remark[];
}

function quoted({ fields }: SheetLine): string {
  return shown(Array.from(fields.values(), ({ text }) => text).join(", "));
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
    const written = survey.written && { skip: 0, skipAfterHeader: 0, skipFooter: 0 };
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
    const head = survey.head.map((row) => this.lineOf(row));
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
    const layout = { skip: start - (area.top ?? 1), header: header !== undefined, skipAfterHeader, skipFooter };
    const body = { ...WHOLE_SHEET, ...area, top, bottom: Math.max(bottom, top - 1) };
    return { body, columns: this.columnsOf(header, head), layout, remarks: this.remarks };
  }

  private lineOf({ number, cells, length }: Row): SheetLine {
    const fields = cells
      .slice(0, length)
      .map((cell): [number, Field] => [
        cell.column,
        { text: this.survey.textOf(cell) ?? "", isText: cell.kind >= TEXT },
      ]);
    return { top: number, bottom: number, fields: new Map(fields) };
  }

  /** The position of the table's first line. */
  private afterTitles(lines: readonly SheetLine[]): number {
    const widths = lines.map(({ fields }) => fields.size);
    const widest = widths.indexOf(Math.max(...widths));
    // A sheet doesn't say how long a row is. Lone cells, and all above a gap, are taken not to reach across the table.
    const gap = lines.findLastIndex((line, i) => i > 0 && i <= widest && line.top > lines[i - 1].top + 1);
    const isShort = (i: number): boolean => i < gap || (i < widest && widths[i] === 1);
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
      const count = this.beforeFooter(kept, header);
      const bottom = Math.max(kept[count - 1]?.number ?? 0, survey.lastTallied);
      return { bottom, skipFooter: count < kept.length ? last - kept[count].number + 1 : 0 };
    }
    const { skipFooter = 0 } = given;
    const rows = kept.filter(({ number }) => number <= last - skipFooter);
    for (const row of rows) survey.tally(row);
    const bottom = survey.written ? last - skipFooter : Math.max(rows.at(-1)?.number ?? 0, survey.lastTallied);
    return { bottom, skipFooter };
  }

  /** How many of the rows are the table's. It tallies those. */
  private beforeFooter(kept: readonly Row[], header: SheetLine | undefined): number {
    const { survey } = this;
    const lines = kept.map((row) => this.lineOf(row));
    const columns = columnsIn(header ? [header, ...lines] : lines);
    const { judge, rows } = asCsv(lines, columns);
    const end = kept.findIndex(({ number }) => number > survey.lastTallied);
    const head = { judge, header: columns.map(() => null), rows: rows.filter((row) => filledCells(row) > 0) };
    const ending = rows.slice(end).map((row, i) => ({ ...row, isSetOff: i > 0 && row.isSetOff }));
    const notes = end + firstNote(head, ending, new RowModel(head, judge.cells));
    const isLabelled = notes > end && TOTAL_LABEL.test(labelOf(rows[notes - 1]));
    for (const row of kept.slice(0, notes - Number(isLabelled))) survey.tally(row);
    const isTotal = isLabelled && this.addsUp(kept[notes - 1]);
    if (isLabelled && !isTotal) survey.tally(kept[notes - 1]);
    const count = notes - Number(isTotal);
    const rowsFrom = (i: number): number => lines[lines.length - 1].top - lines[i].top + 1;
    if (count < kept.length) {
      const below = count < kept.length - 1 ? ", with all below it" : "";
      const message = `${quoted(lines[count])} is ${isTotal ? "the sum of the rows above" : "taken for a footer"}, and is left out${below}`;
      this.remark(
        "skipped-footer",
        lines[count],
        message,
        `set \`skip_footer: ${rowsFrom(count)}\` if that is right, or \`skip_footer: 0\``,
      );
    }
    if (
      isLabelled &&
      !isTotal &&
      labelOf(rows[notes - 1])
        .replace(TOTAL_LABEL, "")
        .trim().length <= ":".length
    ) {
      const message = `the last row, ${quoted(lines[notes - 1])}, is not the sum of the others, and is read as data`;
      this.remark(
        "total-row",
        lines[notes - 1],
        message,
        `set \`skip_footer: ${rowsFrom(notes - 1)}\` if it is a row of totals, or \`skip_footer: 0\``,
      );
    }
    return count;
  }

  private addsUp({ cells, length }: Row): boolean {
    const numbers = cells.slice(0, length).filter(({ kind }) => kind <= FRACTION);
    const placesOf = (value: number): number => String(value).split(".")[1]?.length ?? 0;
    return areTotals(
      numbers.map(({ column, value }) => ({
        value,
        places: placesOf(value),
        summary: this.survey.tallies[column] ?? new Tally(),
      })),
    );
  }

  private talliedColumns(): number[] {
    return this.survey.tallies.flatMap((tally, column) => (tally ? column : []));
  }

  /** Under a header, a column without a name or a value is only a gap, unless `range:` asks for it. */
  private columnsOf(header: SheetLine | undefined, head: readonly SheetLine[]): TableColumn[] {
    const { survey, area } = this;
    const headerLines = header ? head.filter(({ top }) => top >= header.top && top <= header.bottom) : [];
    const used = [...new Set([...columnsIn(headerLines), ...this.talliedColumns()])].sort((a, b) => a - b);
    const isEvery = !header || (area.left !== undefined && area.right !== undefined);
    const [left, right] = [area.left ?? used[0], area.right ?? used[used.length - 1]];
    const positions = isEvery && used.length > 0 ? Array.from({ length: right - left + 1 }, (_, i) => left + i) : used;
    const written = header?.top === 1 || survey.head[0]?.number > 1 ? survey.written?.schema : undefined;
    return positions.map((position) => {
      const text = header?.fields.get(position)?.text;
      const name = (written ? text : text?.trim()) ?? null;
      return { position, name, tally: survey.tallies[position] ?? new Tally(), written: written?.[position]?.type };
    });
  }

  private remark(code: string, { top }: SheetLine, message: string, hint: string): void {
    this.remarks.push({ code, line: top, message, hint });
  }
}
