import { valueAt } from "../../column/cells.js";
import type { Column } from "../../column/column.js";
import type { DataType } from "../../column/types.js";
import { toJs } from "../../values/js.js";

/** Some rows of a column, as users' code sees them. */
export function jsValues(type: DataType, column: Column, rows: readonly number[]): unknown[] {
  if (column.layout === "number" && column.valid === null && (type.kind === "float" || type.kind === "int")) {
    return rows.map((row) => column.values[row]);
  }
  return rows.map((row) => toJs(type, valueAt(type, column, row)));
}
