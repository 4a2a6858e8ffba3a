import type { Region } from "../../kernels/heap.js";
import { kernels } from "../../kernels/module.js";
import { decodeText } from "../../vector/cells.js";
import { type Column, layoutOf } from "../../vector/column.js";
import { type Notation, NullWords, ScalarSlots, Slots } from "../text/slots.js";
import type { TextWindow } from "../text/window.js";
import { type CellReader, type CsvColumn, NULL_WORDS } from "./cells.js";
import { type Syntax, unescaped } from "./fields.js";
import { hasMarks, type Spelling, settledMark, settledOrder } from "./inference.js";

const { csvCells } = kernels;

/** What the readers of one file's columns share. */
export class ColumnContext {
  /** Those of the `nulls:` option, which are null in any column. */
  readonly listedNulls: NullWords | undefined;
  /** Those that are null in a column of numbers, times or booleans. */
  readonly usualNulls: NullWords;

  constructor(
    readonly region: Region,
    readonly syntax: Syntax,
    readonly spelling: Spelling,
    readonly cells: CellReader,
  ) {
    const listed = spelling.nulls?.filter((word) => word !== "");
    this.listedNulls = listed && new NullWords(region, listed);
    this.usualNulls = new NullWords(region, listed ? [""] : NULL_WORDS);
  }

  notationOf({ type, mark, currency, dates, candidates, ambiguity }: CsvColumn): Notation {
    const { markGivenPoints, tz } = this.spelling;
    // While both orders fit a column, a date with its year last may be the one that tells them apart.
    const order = candidates === undefined ? dates : settledOrder(candidates);
    // Likewise, a file whose numbers have all been whole has yet to show its mark.
    const shownMark = candidates === undefined || hasMarks(candidates) ? mark : settledMark(candidates);
    return {
      mark: (shownMark ?? (markGivenPoints === "." ? "." : undefined))?.charCodeAt(0) ?? -1,
      dates: dates === "format" || order === "format" ? "none" : (order ?? "iso"),
      inUtc: tz === undefined,
      isDeclared: candidates === undefined,
      sign: currency && Buffer.from(currency),
      nullWords: ambiguity || type.kind === "bytes" ? undefined : this.usualNulls,
    };
  }
}

/** Reads one column of the run of rows that the CSV kernel has just found. */
export class ColumnReader {
  private readonly slots: Slots;
  /** A padded number is only odd, so padding isn't looked for until a cell of the column has been odd. */
  private mayKeepPadding: boolean;
  private readonly hasMarkedNulls: boolean;

  constructor(
    readonly column: CsvColumn,
    /** Its position in a row, or -1 if the file lacks it. */
    readonly field: number,
    private readonly context: ColumnContext,
  ) {
    const { region } = context;
    const { type } = column;
    this.slots = type.kind === "string" ? new Slots(region) : ScalarSlots.of(region, type, context.notationOf(column));
    this.mayKeepPadding = layoutOf(type) === "number" && !column.ambiguity && !context.listedNulls;
    // In other columns, `\N` is one of the null words.
    this.hasMarkedNulls = (type.kind === "string" || type.kind === "null") && context.spelling.hasMarkedNulls === true;
  }

  /** Reads the run's first `count` rows into those from `first` on, and gives how many precede a type conflict. */
  read({ bytes: text, offset }: TextWindow, first: number, count: number): number {
    const { slots, field } = this;
    const { syntax, listedNulls } = this.context;
    const [starts, ends] = [slots.starts.byteOffset + 4 * first, slots.ends.byteOffset + 4 * first];
    if (field < 0) slots.setNulls(first, count);
    else
      csvCells.findCells(
        field,
        count,
        syntax.trim,
        this.mayKeepPadding,
        this.hasMarkedNulls,
        starts,
        ends,
        slots.states.byteOffset + first,
      );
    if (listedNulls) slots.markNulls(text, first, count, listedNulls);
    if (slots instanceof ScalarSlots) return slots.read(text, first, count, (row) => this.valueAt(text, offset, row));
    if (!this.column.ambiguity) return count;
    // The column is text only for as long as no cell settles its type.
    for (let row = first; row < first + count; row++) {
      if (slots.states[row] !== 0 && this.valueAt(text, offset, row) === undefined) return row - first;
    }
    return count;
  }

  /** It undoes escapes in place, so the rows can't be read again. */
  take(length: number, text: Buffer): Column {
    const { slots } = this;
    if (slots instanceof ScalarSlots) return slots.column(length);
    const { starts, ends, states } = slots;
    csvCells.undoEscapes(text.byteOffset, starts.byteOffset, ends.byteOffset, states.byteOffset, length);
    return slots.textColumn(length, text);
  }

  private valueAt(text: Buffer, offset: number, row: number): ReturnType<CellReader["read"]> {
    const { slots, context } = this;
    this.mayKeepPadding = false;
    const cell = decodeText(text, slots.starts[row], slots.ends[row]);
    const meant = slots.states[row] === 1 ? cell : unescaped(cell, context.syntax, slots.isEscaped(row));
    return context.cells.read(this.column, meant, offset + slots.starts[row]);
  }
}
