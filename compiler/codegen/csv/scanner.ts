// Writes the loop that reads ordinary CSV rows. Whatever it has no code for goes to `OddFields`, a field at a time.
import { BATCH_ROWS } from "../../../runtime/column/column.js";
import { type CsvColumn, fastMark } from "../../../runtime/formats/csv/cells.js";
import type { Syntax } from "../../../runtime/formats/csv/fields.js";
import { type CsvReading, oddReaderOf } from "../../../runtime/formats/csv/parser.js";
import { CR, LF, MINUS, SPACE, ZERO } from "../../../runtime/formats/text/ascii.js";
import { POWERS_OF_TEN, SAFE_DIGITS } from "../../../runtime/formats/text/numbers.js";
import type { GeneratedCode } from "../../../runtime/kernel/generated.js";
import { CodeWriter } from "../code.js";

/** V8 optimizes small functions sooner and better. */
const STEPS_PER_FUNCTION = 10;
/** Longer runs of unused fields are a loop. */
const MAX_UNROLLED_SKIPS = 8;

/** A used field, or a run of unused ones. */
type Step = { readonly field: number; readonly column: number } | { readonly field: number; readonly skips: number };

/** `fields` gives each column's field, or -1. */
export function generateScanner(
  reading: CsvReading,
  syntax: Syntax,
  width: number,
  fields: readonly number[],
): GeneratedCode {
  return new ScannerWriter(reading, syntax, width).write(stepsOf(width, fields));
}

function stepsOf(width: number, fields: readonly number[]): Step[] {
  const columnOf = new Map(fields.map((field, column) => [field, column]));
  const steps: Step[] = [];
  for (let field = 0; field < width; ) {
    const column = columnOf.get(field);
    let count = 1;
    if (column === undefined) while (field + count < width - 1 && !columnOf.has(field + count)) count++;
    if (count <= MAX_UNROLLED_SKIPS) count = 1;
    steps.push(column === undefined ? { field, skips: count } : { field, column });
    field += count;
  }
  return steps;
}

function inEachByte(byte: number): string {
  return `0x${byte.toString(16).padStart(2, "0").repeat(4)}`;
}

class ScannerWriter {
  private readonly code = new CodeWriter();
  private readonly odd = this.code.support("odd");
  private readonly powers = this.code.constant("powersOfTen", POWERS_OF_TEN);

  constructor(
    private readonly reading: CsvReading,
    private readonly syntax: Syntax,
    private readonly width: number,
  ) {}

  write(steps: readonly Step[]): GeneratedCode {
    const { code } = this;
    for (const step of steps) if ("column" in step) this.declareArrays(step.column);
    const parts: string[] = [];
    for (let first = 0; first < steps.length; first += STEPS_PER_FUNCTION) {
      parts.push(code.name("readFields"));
      code.line("");
      code.block(`function ${parts.at(-1)}(bytes, view, at, row)`, () => {
        code.line("let start = 0, byte = 0, stops = 0;");
        for (const step of steps.slice(first, first + STEPS_PER_FUNCTION)) this.writeStep(step);
        code.line("return at;");
      });
    }
    code.line("");
    code.block("return function scanRows(window, row)", () => this.writeRowLoop(parts), ";");
    return code.finish();
  }

  private declareArrays(column: number): void {
    const reader = oddReaderOf(this.reading.columns[column]);
    const slots = `${this.code.support("slots")}[${column}]`;
    if (reader === "value") this.code.line(`const values_${column} = ${slots}.values;`);
    if (reader === "text") this.code.line(`const { starts: starts_${column}, ends: ends_${column} } = ${slots};`);
  }

  private writeRowLoop(parts: readonly string[]): void {
    const { code } = this;
    code.line("const { bytes, view, limit } = window;", "let at = window.at;");
    code.block(`for (; row < ${BATCH_ROWS} && at < limit; row++)`, () => {
      if (this.reading.skipsEmptyRows) code.line(`if (${this.odd}.startsEmpty(bytes, at)) break;`);
      else if (this.width === 1) code.line(`if (bytes[at] === ${LF} || bytes[at] === ${CR}) break;`);
      code.line("let next = at;");
      for (const part of parts) code.line(`if ((next = ${part}(bytes, view, next, row)) < 0) break;`);
      code.line(`at = bytes[next - 1] === ${CR} && bytes[next] === ${LF} ? next + 1 : next;`);
    });
    code.line("window.at = at;", "return row;");
  }

  private writeStep(step: Step): void {
    const { code } = this;
    if ("column" in step) {
      code.line(`// Field ${step.field}: ${this.reading.columns[step.column].type.kind}`);
      code.block("", () => this.writeColumn(step.field, step.column));
    } else {
      code.line(step.skips === 1 ? `// Field ${step.field}: unused` : `// ${step.skips} unused fields`);
      code.block(step.skips === 1 ? "" : `for (let left = ${step.skips}; left > 0; left--)`, () => {
        this.writeSearch();
        this.writeEnd(step.field, [this.startsPlainly()], [], `${this.odd}.skip(bytes, start)`);
      });
    }
  }

  private writeColumn(field: number, position: number): void {
    const { spelling, columns } = this.reading;
    const column = columns[position];
    const reader = oddReaderOf(column);
    const fallback = `${this.odd}.${reader}(bytes, start, ${position}, row)`;
    const notNull = spelling.nulls ? [`!${this.odd}.isListedNull(bytes, start, at)`] : [];
    if (reader === "text") {
      this.writeSearch();
      const conditions = ["at > start", this.startsPlainly(), `bytes[at - 1] !== ${SPACE}`, ...notNull];
      this.writeEnd(field, conditions, [`starts_${position}[row] = start;`, `ends_${position}[row] = at;`], fallback);
    } else if (["int", "int64", "float"].includes(column.type.kind)) {
      const { conditions, value } = this.writeNumber(column);
      this.writeEnd(field, [...conditions, ...notNull], [`values_${position}[row] = ${value};`], fallback);
    } else {
      this.code.line("start = at;");
      this.writeFallback(field, fallback);
      this.code.line("at++;");
    }
  }

  /** Moves to the next separator or control character, four bytes at a time. */
  private writeSearch(): void {
    const { code } = this;
    code.block("for (start = at; ; at += 4)", () => {
      const isSeparator = `((word ^ ${inEachByte(this.syntax.separator)}) - ${inEachByte(1)})`;
      code.line("const word = view.getInt32(at, true);");
      code.line(`stops = (${isSeparator} | (word - ${inEachByte(CR + 1)})) & ~word & ${inEachByte(0x80)};`);
      code.line("if (stops !== 0) break;");
    });
    code.line("at += (31 - Math.clz32(stops & -stops)) >> 3;");
  }

  private startsPlainly(): string {
    return `(byte = bytes[start]) !== ${SPACE} && byte !== ${this.syntax.quote}`;
  }

  /** Up to 15 digits are exact, and so is one division by a power of ten: the result is correctly rounded. */
  private writeNumber(column: CsvColumn): { conditions: string[]; value: string } {
    const { code } = this;
    const digits = `for (; (byte = bytes[at] - ${ZERO}) >>> 0 < 10; at++) value = value * 10 + byte;`;
    code.line("start = at;", `const first = bytes[at] === ${MINUS} ? ++at : at;`, "let value = 0;", digits);
    code.line("const whole = at - first;");
    const conditions = [`(whole === 1 || (whole > 1 && bytes[first] !== ${ZERO}))`];
    if (column.type.kind !== "float") {
      return { conditions: [...conditions, `whole <= ${SAFE_DIGITS}`], value: "first === start ? value : 0 - value" };
    }
    code.line("let places = 0;");
    code.block(`if (bytes[at] === ${fastMark(column, this.reading.spelling)})`, () => {
      code.line("const fraction = ++at;", digits, "places = at - fraction;");
    });
    return {
      conditions: [...conditions, `whole + places <= ${SAFE_DIGITS}`],
      value: `value / (first === start ? ${this.powers}[places] : -${this.powers}[places])`,
    };
  }

  private endsField(field: number): string {
    if (field < this.width - 1) return `bytes[at] === ${this.syntax.separator}`;
    return `(bytes[at] === ${LF} || bytes[at] === ${CR})`;
  }

  /** Stores what was read if it is the whole field and meets the conditions, and otherwise reads the field again. */
  private writeEnd(field: number, conditions: readonly string[], stores: readonly string[], fallback: string): void {
    const { code } = this;
    const test = [this.endsField(field), ...conditions].join(" && ");
    if (stores.length > 0) code.block(`if (${test})`, () => code.line(...stores));
    code.block(stores.length > 0 ? "else" : `if (!(${test}))`, () => this.writeFallback(field, fallback));
    code.line("at++;");
  }

  private writeFallback(field: number, call: string): void {
    this.code.line(`at = ${call};`, `if (at < 0 || !(${this.endsField(field)})) return -1;`);
  }
}
