import { isDate, isUint8Array } from "node:util/types";
import { MAX_NESTING } from "../../compiler/syntax/limits.js";
import * as Types from "../../runtime/column/types.js";
import { propertyOf } from "../../runtime/values/js.js";
import { describe, misuse } from "./expression/literals.js";

const NUMBER_KINDS: readonly string[] = ["int", "int64", "float"];

/** The names of objects' properties, in the order in which they first appear. */
export function namesIn(rows: readonly object[]): string[] {
  const names = new Set<string>();
  for (const row of rows) for (const name of Object.keys(row)) names.add(name);
  return [...names];
}

/** The narrowest type that holds all of a column's values. */
export function inferType(column: string, values: ArrayLike<unknown>, depth = 0): Types.DataType {
  if (values instanceof Float64Array || values instanceof Float32Array) return Types.FLOAT;
  if (values instanceof BigInt64Array || values instanceof BigUint64Array) return Types.INT64;
  if (ArrayBuffer.isView(values)) return Types.INT;
  const refuse = (what: string): Error =>
    misuse(`the column \`${column}\` ${what}`, "convert its values to one type of the language");
  if (depth > MAX_NESTING) throw refuse(`is nested more than ${MAX_NESTING} deep`);

  let kind: Types.DataType["kind"] = "null";
  let witness: unknown;
  for (let i = 0; i < values.length; i++) {
    const found = kindOf(values[i]);
    if (found === kind || found === "null") continue;
    if (!found) throw refuse(`holds ${describe(values[i])}`);
    const ranks: number[] = [NUMBER_KINDS.indexOf(kind), NUMBER_KINDS.indexOf(found)];
    if (kind !== "null" && ranks.includes(-1))
      throw refuse(`holds both ${describe(witness)} and ${describe(values[i])}`);
    if (kind === "null" || ranks[1] > ranks[0]) [kind, witness] = [found, values[i]];
  }
  if (kind !== "list" && kind !== "record") return { kind } as Types.DataType;

  // A set, as a value that contains itself twice would double the work at each level.
  const nested = [...new Set(Array.from(values))].filter((value) => value !== null && value !== undefined) as object[];
  if (kind === "list") {
    const items = nested.flatMap((list) => Array.from(list as ArrayLike<unknown>));
    return Types.listOf(inferType(column, items, depth + 1));
  }
  const typeOfField = (name: string): Types.DataType =>
    inferType(
      `${column}.${name}`,
      nested.map((record) => propertyOf(record, name)),
      depth + 1,
    );
  return Types.recordOf(namesIn(nested).map((name) => ({ name, type: typeOfField(name) })));
}

function kindOf(value: unknown): Types.DataType["kind"] | undefined {
  if (typeof value === "number") return Number.isSafeInteger(value) && !Object.is(value, -0) ? "int" : "float";
  if (typeof value === "string") return "string";
  if (value === null || value === undefined) return "null";
  if (typeof value === "boolean") return "bool";
  if (typeof value === "bigint") return "int64";
  if (isDate(value)) return "timestamp";
  if (isUint8Array(value)) return "bytes";
  if (Array.isArray(value) || (ArrayBuffer.isView(value) && "length" in value)) return "list";
  return Object.prototype.toString.call(value) === "[object Object]" ? "record" : undefined;
}
