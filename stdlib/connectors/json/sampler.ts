import type { SourceRequest } from "../../../compiler/lower/connector.js";
import { RunError } from "../../../runtime/errors.js";
import type { JsonCursor } from "../../../runtime/formats/json/cursor.js";
import { type Framing, RowChecker } from "../../../runtime/formats/json/rows.js";
import { errorAt, type ParserStop, ROW_TOO_LONG, type RowError, shown } from "../../../runtime/formats/text/errors.js";
import { countLineEnds, lineAt } from "../../../runtime/formats/text/lines.js";
import { type Checkpoint, openText, type TextFile } from "../../../runtime/formats/text/stream.js";
import { TextWindow } from "../../../runtime/formats/text/window.js";
import type { FileSet } from "../files/format.js";
import { ColumnTally, type TextSample, wholeLines } from "../files/text-files.js";
import { badOption } from "../files/text-options.js";
import { fieldShape, MAX_KEYS, observe, type Shape } from "./shape.js";

const KEY = "`(?:[^`]|``)*`|[^.`]+";
const PATH = new RegExp(`^(?:${KEY})(?:\\.(?:${KEY}))*$`);

/** The keys of `at:`. As in a program, one that has a dot goes in backticks. */
export function pathOption({ options: { at }, span }: SourceRequest): string[] | undefined {
  if (at === undefined || at === "") return undefined;
  const text = String(at);
  if (!PATH.test(text)) {
    const hint = 'write them as in "data.items", with backticks around a key that has a dot';
    throw badOption(`\`at:\` takes keys with dots between them, not ${shown(text)}`, hint, span);
  }
  const keys = text.match(new RegExp(KEY, "g")) ?? [];
  return keys.map((key) => (key.startsWith("`") ? key.slice(1, -1).replaceAll("``", "`") : key));
}

/** Adds rows to a shape. It checks them as the scan does, so the two agree on which are bad. */
export class JsonSampler {
  readonly tallies = new Map<string, ColumnTally>();
  rows = 0;
  private bytes = 0;

  constructor(
    private readonly set: FileSet,
    private readonly shape: Shape,
    private readonly keepsTallies = true,
  ) {}

  static framingOf({ request }: FileSet, { head }: TextSample): Framing {
    const at = pathOption(request);
    if (at) return { at };
    if (/^\s*\[/.test(head.toString("latin1", 0, 4096))) return "array";
    return request.connector === "jsonl" ? "lines" : "sequence";
  }

  /** Whether the head has a whole row, or a fault before one. Rows in a wrapper are looked for beyond any head. */
  static async hasRows(set: FileSet, sample: TextSample): Promise<boolean> {
    const framing = JsonSampler.framingOf(set, sample);
    if (typeof framing === "object") return true;
    const checker = new RowChecker({ keys: [], declared: [], decoded: [] }, framing);
    const window = await headWindow(sample, framing);
    return (checker.findRow(window) && checker.checkRow(window, true) >= 0) || checker.stop !== undefined;
  }

  /** Gives a guess at the file's number of rows. */
  async addSample(sample: TextSample): Promise<number> {
    const { file, head, isComplete } = sample;
    const framing = JsonSampler.framingOf(this.set, sample);
    const [rowsBefore, bytesBefore] = [this.rows, this.bytes];
    const refuses = !this.set.skipsBadRows;
    const window = await headWindow(sample, framing);
    const stop = this.read(file, window, this.checkerFor(framing, false), refuses);
    const lineOf = (at: number): number => 1 + countLineEnds(head.subarray(0, at));
    if (stop?.kind === "bad") throw errorAt(file.stored.name, lineOf(stop.at), stop.rowError);
    if (!isComplete && this.rows === rowsBefore) {
      if (typeof framing === "object") await this.addFirstRows(sample, framing);
      else if (!(await JsonSampler.hasRows(this.set, sample))) {
        const hint = `if it wraps the rows, name their key in \`at:\`; or else ${ROW_TOO_LONG.hint}`;
        throw errorAt(file.stored.name, lineOf(window.at), { ...ROW_TOO_LONG, hint });
      }
    }
    if (framing === "lines") for (const probe of sample.probes) await this.addRows(file, probe, framing);
    const rows = this.rows - rowsBefore;
    return isComplete ? rows : (rows * sample.textBytes) / Math.max(1, this.bytes - bytesBefore);
  }

  /** For text that starts at a row, and can end anywhere. */
  async addRows(file: TextFile, text: Buffer, framing: Framing): Promise<void> {
    this.read(file, await TextWindow.over(text, framing === "lines"), this.checkerFor(framing, true), false);
  }

  private async addFirstRows({ file, checkpoint }: TextSample, framing: Framing): Promise<void> {
    const fault = await this.addFile(file, framing, checkpoint, this.rows + 1);
    if (fault)
      throw errorAt(file.stored.name, await lineAt(file, file.start, fault.offset, checkpoint), fault.rowError);
  }

  /** Reads until there are `enough` rows in all, or else gives the fault that leaves no way on. */
  async addFile(
    file: TextFile,
    framing: Framing,
    checkpoint: Checkpoint,
    enough = Number.POSITIVE_INFINITY,
  ): Promise<{ readonly rowError: RowError; readonly offset: number } | undefined> {
    const stream = await openText(file, file.start, undefined, checkpoint);
    try {
      const window = new TextWindow(stream, framing === "lines");
      const checker = this.checkerFor(framing, false);
      while (!window.last && this.rows < enough) {
        if (!(await window.advance())) return { rowError: ROW_TOO_LONG, offset: window.offset + window.at };
        const stop = this.read(file, window, checker, false);
        if (stop?.kind === "bad") return { rowError: stop.rowError, offset: window.offset + stop.at };
      }
      return undefined;
    } finally {
      await stream.close();
    }
  }

  private checkerFor(framing: Framing, isMidFile: boolean): RowChecker {
    const { declared, skipsBadRows } = this.set;
    // Unless bad rows are set aside, a type conflict is an error only if that column is used.
    const keys = skipsBadRows ? declared : [];
    return new RowChecker({ keys, declared: keys.map(() => true), decoded: [...keys.keys()] }, framing, isMidFile);
  }

  /** Gives the fault that stopped it, if any. */
  private read(
    file: TextFile,
    window: TextWindow,
    checker: RowChecker,
    stopsAtBadRows: boolean,
  ): ParserStop | undefined {
    for (;;) {
      const end = checker.findRow(window) ? checker.checkRow(window, true) : -1;
      if (end >= 0) {
        this.addRow(checker.cursor, window.at);
        checker.passRow(window, end);
      }
      if (this.shape.fields.length > MAX_KEYS) {
        throw new RunError("too-many-columns", `${file.stored.name}: the rows have over ${MAX_KEYS} different keys`, {
          hint: "put keys that are data into a nested object, or read the lines with `text`",
        });
      }
      const { stop } = checker;
      if (stop?.kind === "bad" && (stopsAtBadRows || stop.rowError.fatal)) return stop;
      if (stop?.kind === "bad" || stop?.kind === "not-utf8") window.at = stop.next;
      else if (end < 0) return undefined;
    }
  }

  private addRow(cursor: JsonCursor, start: number): void {
    const rowEnd = cursor.members(start, 0, (at, key) => {
      if (this.shape.fields.length > MAX_KEYS) return cursor.value(at, 0);
      const end = observe(fieldShape(this.shape, key), cursor, at);
      if (!this.keepsTallies || cursor.isNullAt(at)) return end;
      const tally = this.tallies.get(key) ?? new ColumnTally();
      this.tallies.set(key, tally);
      tally.add(cursor.bytes.toString("latin1", at, end));
      return end;
    });
    this.rows++;
    this.bytes += rowEnd + 1 - start;
  }
}

async function headWindow({ head, isComplete }: TextSample, framing: Framing): Promise<TextWindow> {
  const isLines = framing === "lines";
  const window = await TextWindow.over(isLines ? wholeLines(head, isComplete) : head, isLines);
  window.last = isComplete;
  return window;
}
