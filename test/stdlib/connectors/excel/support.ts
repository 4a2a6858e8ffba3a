import type { Diagnostic } from "../../../../runtime/errors.js";
import { formatSchema } from "../../../../runtime/vector/types.js";
import { jsonRows, type TestOptions } from "../../../support/queries.js";
import { put, tableOf } from "../files/support.js";
import { type BookSpec, partsOf, type SheetSpec, zipped } from "./workbooks.js";

/** Saves `t.xlsx`, with one sheet. */
export function putSheet(sheet: SheetSpec | SheetSpec["rows"], book?: BookSpec) {
  const spec = typeof sheet === "string" || Array.isArray(sheet) ? { rows: sheet } : (sheet as SheetSpec);
  put("t.xlsx", zipped(partsOf([spec], book)));
}

/** As a case shows it: the schema, a line for each row, and then each warning's code and message. */
export async function answerOf(program: string, options: TestOptions = {}): Promise<string[]> {
  const warnings: Diagnostic[] = [];
  const table = await tableOf(program, { ...options, onWarning: (warning) => void warnings.push(warning) });
  const rows = jsonRows(table).map((cells) => cells.join(", "));
  return [formatSchema(table.schema), ...rows, ...warnings.map(({ code, message }) => `${code}: ${message}`)];
}

export function readSheet(options = ""): Promise<string[]> {
  return answerOf(`from excel("t.xlsx"${options && `, ${options}`})`);
}
