// What a program gives, as the lines that a case file holds.

import { CompileError } from "../../compiler/diagnostics.js";
import { type Diagnostic, RunError } from "../../runtime/errors.js";
import { formatSchema } from "../../runtime/vector/types.js";
import { REPORT_SCHEMA } from "../../stdlib/client/write-report.js";
import { jsonRows, optionsOf, queryOf, type TestOptions } from "../support/queries.js";

/** `firstLine` is the line of the program that counts as line 1. */
function describe(label: string, { code, message, hint, span }: Diagnostic, firstLine: number): string[] {
  const place = span ? ` at ${span.line - firstLine + 1}:${span.column}` : "";
  const lines = [`${label}[${code}]${place}: ${message}`, ...(hint ? [`  hint: ${hint}`] : [])];
  return lines.map((line) => line.replaceAll("\n", "\\n"));
}

export interface Answer {
  /** The schema, or the errors. */
  readonly head: readonly string[];
  readonly rows: readonly string[];
  readonly warnings: readonly string[];
}

/** Runs a program after the statements in `given`. Any error but tdq's own two kinds is thrown, so no case expects one. */
export async function answerOf(given: readonly string[], program: string, options: TestOptions): Promise<Answer> {
  const firstLine = given.length + 1;
  const warnings: string[] = [];
  const onWarning = (warning: Diagnostic) => warnings.push(...describe("warning", warning, firstLine));
  try {
    const table = await queryOf([...given, program].join("\n")).compute(optionsOf({ ...options, onWarning }));
    // A write's files and bytes differ from one setting to the next.
    if (table.schema === REPORT_SCHEMA) return { head: [formatSchema([])], rows: [], warnings };
    return { head: [formatSchema(table.schema)], rows: jsonRows(table).map((cells) => cells.join(", ")), warnings };
  } catch (error) {
    if (!(error instanceof CompileError || error instanceof RunError)) throw error;
    const problems = error instanceof CompileError ? error.diagnostics : [error];
    return { head: problems.flatMap((problem) => describe(error.name, problem, firstLine)), rows: [], warnings: [] };
  }
}
