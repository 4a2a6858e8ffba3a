import { displayWidth, printable } from "../../../compiler/syntax/render.js";
import { counted } from "../../../compiler/units.js";
import { encodeRows, type RowEncoder } from "../../../runtime/formats/text/output.js";
import type { Table } from "../../../runtime/operators/table.js";
import { formatSize } from "../../../runtime/sizes.js";
import { valueAt } from "../../../runtime/vector/cells.js";
import type { Batch } from "../../../runtime/vector/column.js";
import { formatType, isNumeric, type Schema } from "../../../runtime/vector/types.js";
import type { Value } from "../../../runtime/vector/value.js";
import { formatValue } from "../../../runtime/vector/values/text.js";
import { REPORT_SCHEMA, type WriteReport } from "../../client/write-report.js";
import { type ProgressBar, print, printableLines, type Terminal, usesColor } from "../terminal.js";

export type RowFormat = keyof typeof PRINTERS;

/** How many rows a terminal shows of a table. */
const SCREEN_ROWS = 100;
/** How many rows are aligned together. */
const ALIGNED_ROWS = 1000;

const PRINTERS = { table: asTable, csv: asCsv, json: asJson, jsonl: asJsonLines };
export const ROW_FORMATS = Object.keys(PRINTERS);

/** Prints rows as they come. The run waits while the reader is behind. A write has no rows to print. */
export async function printRows(
  tables: AsyncGenerator<Table<unknown>, void>,
  format: RowFormat,
  terminal: Terminal,
  progress: ProgressBar,
): Promise<void> {
  const { value: first } = await tables.next();
  if (!first || first.schema === REPORT_SCHEMA) return void (await tables.return());
  const escapes = terminal.stdout.isTTY && format !== "table";
  async function* batches(earlier: readonly Batch[]): AsyncGenerator<Batch> {
    yield* earlier;
    for await (const table of tables) yield* table.batches;
  }
  try {
    for await (const chunk of PRINTERS[format](first.schema, batches(first.batches), terminal)) {
      progress.clear();
      await print(terminal, escapes ? printableLines(Buffer.from(chunk).toString()) : chunk);
    }
  } finally {
    await tables.return();
  }
}

/** Such as "wrote 3 rows to out/ (2 files, 1.2 kB)". */
export function describeWrite({ target, rows, files, bytes }: WriteReport): string {
  const sizes = [...(files === null ? [] : [counted(files, "file")]), ...(bytes === null ? [] : [formatSize(bytes)])];
  return `wrote ${counted(rows, "row")} to ${printable(target)}${sizes.length > 0 ? ` (${sizes.join(", ")})` : ""}`;
}

async function* asTable(
  schema: Schema,
  batches: AsyncIterable<Batch>,
  { stdout, env }: Terminal,
): AsyncGenerator<string> {
  const layout = new TableLayout(schema, { color: usesColor(stdout, env), width: stdout.columns || undefined });
  const limit = stdout.isTTY ? SCREEN_ROWS : Number.POSITIVE_INFINITY;
  const pending: Value[][] = [];
  let total = 0;
  for await (const { length, columns } of batches) {
    for (let row = 0; row < length && total + row < limit; row++) {
      pending.push(schema.map(({ type }, i) => valueAt(type, columns[i], row)));
      if (pending.length === ALIGNED_ROWS) yield layout.render(pending.splice(0));
    }
    total += length;
  }
  yield layout.render(pending);
  if (!stdout.isTTY) return;
  const count = counted(total, "row");
  yield total > limit ? `… ${limit} of ${count}; --format csv prints all\n` : `${count}\n`;
}

async function* asCsv(schema: Schema, batches: AsyncIterable<Batch>): AsyncGenerator<Uint8Array> {
  const encoder = (await import("../../../runtime/formats/csv/encode.js")).csvEncoder(schema);
  yield encoder.head;
  yield* encoded(encoder, batches);
}

async function* asJsonLines(schema: Schema, batches: AsyncIterable<Batch>): AsyncGenerator<Buffer> {
  yield* encoded((await import("../../../runtime/formats/json/encode.js")).jsonLinesEncoder(schema), batches);
}

async function* asJson(schema: Schema, batches: AsyncIterable<Batch>): AsyncGenerator<string> {
  let isEmpty = true;
  for await (const lines of asJsonLines(schema, batches)) {
    yield `${isEmpty ? "[" : ","}\n  ${lines.toString().slice(0, -1).replaceAll("\n", ",\n  ")}`;
    isEmpty = false;
  }
  yield isEmpty ? "[]\n" : "\n]\n";
}

/** Copies each chunk, as a stream may hold it for longer than the encoder does. */
async function* encoded(encoder: RowEncoder, batches: AsyncIterable<Batch>): AsyncGenerator<Buffer> {
  for await (const chunk of encodeRows(encoder, batches)) yield Buffer.from(chunk);
}

interface TableStyle {
  readonly color: boolean;
  /** The terminal's width, which long text is cut to fit. Without it, nothing is cut. */
  readonly width?: number;
}

const GAP = "  ";
const NARROWEST_CUT = 12;

/** Aligns rows under their names and types. The first rows set the widths; a wider cell later widens its column. */
class TableLayout {
  private widths: number[] | undefined;

  constructor(
    private readonly schema: Schema,
    private readonly style: TableStyle,
  ) {}

  /** Lines for some more rows, after the heading if they are the first. */
  render(rows: readonly (readonly Value[])[]): string {
    const { schema } = this;
    const cells = rows.map((row) => row.map((value, i) => printable(formatValue(schema[i].type, value))));
    const names = schema.map(({ name }) => printable(name));
    const types = schema.map(({ type }) => printable(formatType(type)));
    const isFirst = !this.widths;
    const widths = this.widths ?? names.map((name, i) => Math.max(displayWidth(name), displayWidth(types[i])));
    for (const row of cells) for (const [i, cell] of row.entries()) widths[i] = Math.max(widths[i], displayWidth(cell));
    this.widths = this.fitted(widths);

    const body = cells.map((row, r) => this.line(row, (i) => (rows[r][i] === null ? DIM : undefined))).join("");
    if (!isFirst) return body;
    const rules = this.widths.map((width) => "─".repeat(width));
    return this.line(names, () => BOLD) + this.line(types, () => DIM) + this.line(rules, () => DIM) + body;
  }

  /** Narrows the widest columns until all fit. Numbers are never cut. */
  private fitted(widths: readonly number[]): number[] {
    const room = (this.style.width ?? Number.POSITIVE_INFINITY) - GAP.length * (widths.length - 1);
    const capped = (cap: number): number[] =>
      widths.map((width, i) => (isNumeric(this.schema[i].type) ? width : Math.min(width, cap)));
    let cap = Math.max(room, NARROWEST_CUT);
    while (cap > NARROWEST_CUT && capped(cap).reduce((total, width) => total + width, 0) > room) cap--;
    return capped(cap);
  }

  private line(cells: readonly string[], styleOf: (column: number) => string | undefined): string {
    const parts = (this.widths ?? []).map((width, i) => {
      const text = cut(cells[i], width);
      const padding = " ".repeat(Math.max(0, width - displayWidth(text)));
      const style = this.style.color && styleOf(i);
      const painted = style ? `\x1b[${style}m${text}\x1b[0m` : text;
      if (isNumeric(this.schema[i].type)) return padding + painted;
      return i === cells.length - 1 ? painted : painted + padding;
    });
    return `${parts.join(GAP)}\n`;
  }
}

const BOLD = "1";
const DIM = "2";

function cut(text: string, width: number): string {
  if (displayWidth(text) <= width) return text;
  let kept = "";
  for (const character of text) {
    if (displayWidth(kept + character) >= width) break;
    kept += character;
  }
  return `${kept}…`;
}
