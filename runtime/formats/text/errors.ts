import { RunError } from "../../errors.js";
import { MAX_ROW_BYTES } from "./window.js";

/** What is wrong with a row. */
export interface RowError {
  readonly code: string;
  readonly message: string;
  readonly hint: string;
  readonly column?: string;
  readonly value?: string;
  /** The rows after it can't be found, so `rejects:` is no remedy. */
  readonly fatal?: boolean;
}

/** Why a parser stopped at the row that starts at its window's `at`. Positions are in the window. */
export type ParserStop =
  /** The row ends at `end`, and the next one starts at `next`. */
  | {
      readonly kind: "bad";
      readonly rowError: RowError;
      readonly at: number;
      readonly end: number;
      readonly next: number;
    }
  /** The row is sound, but not as the sample was. */
  | { readonly kind: "unlike-sample"; readonly end: number }
  | { readonly kind: "not-utf8"; readonly end: number; readonly next: number }
  /** Whether it is a row, or a bad one, depends on an option that is still undecided. */
  | { readonly kind: "irregular" }
  /** It has a local time that occurs twice, which the order of the rows may settle. */
  | { readonly kind: "repeated-hour"; readonly column: string }
  | { readonly kind: "open-quote" };

/** What a scan tells its format's `revise`. `file` is a position among the source's files. */
export type TextConflict =
  /** Rows from the first that is unlike the sample. They lie `offset` bytes into the stream from `start`. */
  | {
      readonly kind: "rows";
      readonly file: number;
      readonly start: number;
      readonly offset: number;
      readonly text: string;
    }
  /** A line is not as the table's rows are. */
  | { readonly kind: "irregular"; readonly file: number }
  | { readonly kind: "repeated-hour"; readonly file: number; readonly column: string }
  /** A line end that blocks were cut at is inside quotes. */
  | { readonly kind: "quoted-line-end"; readonly file: number };

export const NOT_UTF_8: RowError = {
  code: "bad-encoding",
  message: "the text is not valid UTF-8",
  hint: 'name its encoding, which in Western Europe and the Americas is most likely `encoding: "windows-1252"`',
};

const OPEN_QUOTE_HINT = 'close the quote, or set `quote: ""` if quotes are ordinary text in this file';

export const OPEN_QUOTE: RowError = {
  code: "bad-csv",
  message: "a quoted field is never closed",
  hint: `the file may be cut short; if not, ${OPEN_QUOTE_HINT}`,
  fatal: true,
};

export const ROW_TOO_LONG: RowError = {
  code: "row-too-long",
  message: `a row is longer than the limit of ${MAX_ROW_BYTES >> 20} MiB`,
  hint: "look there for a quote or bracket that is never closed, or split the row",
  fatal: true,
};

const MAX_SHOWN_LENGTH = 80;

/** Data as a message shows it: in quotes, short, and without control characters. */
export function shown(text: string): string {
  const short = text.length > MAX_SHOWN_LENGTH ? `${text.slice(0, MAX_SHOWN_LENGTH)}…` : text;
  return JSON.stringify(short).replace(/\p{Cc}/gu, (control) => `\\u00${control.charCodeAt(0).toString(16)}`);
}

export function errorAt(file: string, line: number, { code, message, hint, fatal }: RowError): RunError {
  const remedy = fatal ? hint : `${hint}; or set such rows aside with \`rejects: "bad.jsonl"\``;
  return new RunError(code, `${file}:${line}: ${message}`, { hint: remedy });
}

export function conflictError(source: string, file: string, detail: TextConflict): RunError {
  return new RunError("unlike-sample", `${file} is not throughout as its sample was`, {
    hint: "declare its types with `schema:`",
    conflict: { source, detail },
  });
}
