import { RunError } from "../../errors.js";
import type { Region } from "../../kernels/heap.js";
import { kernels } from "../../kernels/module.js";
import { isNull, stringAt } from "../../vector/cells.js";
import { type Batch, type Column, type TextColumn, textColumn } from "../../vector/column.js";
import { CR, isLineEnd } from "../text/ascii.js";
import { type Cells, printBare, RowTemplate } from "../text/cells.js";
import { type ParserStop, shown } from "../text/errors.js";
import { lineRange, skimLines } from "../text/lines.js";
import type { RowEncoder } from "../text/output.js";
import { type BlockSpec, nextRunRows, type RowParser, scanOperator } from "../text/scan.js";
import { SLOT_ROWS } from "../text/slots.js";
import type { TextWindow } from "../text/window.js";
import { textEncoder } from "../text/write.js";

/** Each line is a row, blank ones too. */
class LineParser implements RowParser {
  readonly cutsAtLines = true;
  readonly skim = skimLines;
  stop: ParserStop | undefined;
  private readonly starts: Int32Array;
  private readonly ends: Int32Array;
  private runRows = SLOT_ROWS;

  constructor(
    region: Region,
    private readonly keepsText: boolean,
  ) {
    this.starts = region.array(Int32Array, SLOT_ROWS + 1);
    this.ends = region.array(Int32Array, SLOT_ROWS);
  }

  fill(window: TextWindow): number {
    const { bytes, at, limit } = window;
    const { starts, ends } = this;
    const found = kernels.lines.findLines(
      bytes.byteOffset,
      at,
      limit,
      this.runRows,
      starts.byteOffset,
      ends.byteOffset,
    );
    const count = window.validRows(ends, found);
    if (count < found) this.stop = { kind: "not-utf8", end: ends[count], next: starts[count + 1] };
    window.at = starts[count];
    this.runRows = nextRunRows(this.runRows, count === found);
    return count;
  }

  batch({ bytes }: TextWindow, length: number): Batch {
    const lines = textColumn(length, null, bytes, this.starts.subarray(0, length), this.ends.subarray(0, length));
    return { length, columns: this.keepsText ? [lines] : [] };
  }
}

export interface LinesSpec extends BlockSpec {
  /** Otherwise lines are only counted. */
  readonly keepsText: boolean;
}

/** The lines of a block without their ends, as batches of one text column. */
export const scanLines = scanOperator<LinesSpec>(async ({ keepsText }, block) => ({
  range: await lineRange(block),
  makeParser: (region) => new LineParser(region, keepsText),
}));

/** A line can't hold a null or a line end, and neither is changed or left out quietly. */
function checkLine(column: TextColumn, row: number): void {
  const { bytes, starts, ends, codes } = column;
  if (isNull(column, row)) {
    throw new RunError("bad-line", "a line of text can't be null", { hint: 'filter nulls out, or add `?? ""`' });
  }
  const entry = codes === null ? row : codes[row];
  for (let at = starts[entry]; at < ends[entry]; at++) {
    if (bytes[at] > CR || !isLineEnd(bytes[at])) continue;
    const message = `${shown(stringAt(column, row))} holds a line end, so it is not one line`;
    throw new RunError("bad-line", message, { hint: "split it, replace the line end, or write csv or jsonl" });
  }
}

function printLines(column: Column): Cells {
  for (let row = 0; row < column.length; row++) checkLine(column as TextColumn, row);
  return printBare(column);
}

const lineEncoder: RowEncoder = {
  head: new Uint8Array(),
  printers: [printLines],
  template: new RowTemplate(["", "\n"], ""),
};

export const linesFileEncoder = textEncoder({ rows: () => lineEncoder });
