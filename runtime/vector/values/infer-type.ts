/** The types of columns of users' values. */

import { isDate, isUint8Array } from "node:util/types";
import { describeJs, RunError } from "../../errors.js";
import * as Types from "../types.js";
import { MAX_NESTING } from "../types.js";
import { isSequence, propertyOf } from "./js.js";
import { timestampTypeOf } from "./js-dates.js";

type Kind = Types.DataType["kind"];
/** A column's name, and those of the fields that lead into it. */
type Path = readonly string[];

/** The kinds that widen, each to those after it. */
const WIDENINGS: readonly (readonly Kind[])[] = [
  ["int", "int64", "float"],
  ["timestamp", "timestamp(9)"],
];

function refusal(path: Path, what: string): RunError {
  return new RunError("bad-value", `the column \`${path.join(".")}\` ${what}`, {
    hint: "convert its values to one type of the language",
  });
}

/** The names of objects' properties, in the order in which they first appear. */
export function namesIn(rows: readonly object[]): string[] {
  const names = new Set<string>();
  for (const row of rows) for (const name of Object.keys(row)) names.add(name);
  return [...names];
}

function commonKind(a: Kind, b: Kind): Kind | undefined {
  if (a === b || b === "null") return a;
  if (a === "null") return b;
  const kinds = WIDENINGS.find((family) => family.includes(a) && family.includes(b));
  return kinds?.findLast((kind) => kind === a || kind === b);
}

/** The narrowest type that holds all of a column's values. */
export function inferType(path: Path, values: ArrayLike<unknown>, depth = 0): Types.DataType {
  if (values instanceof Float64Array || values instanceof Float32Array) return Types.FLOAT;
  if (values instanceof BigInt64Array || values instanceof BigUint64Array) return Types.INT64;
  if (ArrayBuffer.isView(values)) return Types.INT;
  if (depth > MAX_NESTING) throw refusal(path, `is nested more than ${MAX_NESTING} deep`);

  let kind: Kind = "null";
  let witness: unknown;
  for (let i = 0; i < values.length; i++) {
    const found = kindOf(values[i]);
    if (found === kind || found === "null") continue;
    if (!found) throw refusal(path, `holds ${describeJs(values[i])}`);
    const common = commonKind(kind, found);
    if (!common) throw refusal(path, `holds both ${describeJs(witness)} and ${describeJs(values[i])}`);
    if (common !== kind) [kind, witness] = [common, values[i]];
  }
  if (kind !== "list" && kind !== "record") return { kind } as Types.DataType;

  // A set, as a value that contains itself twice would double the work at each level.
  const nested = [...new Set(Array.from(values))].filter((value) => value !== null && value !== undefined) as object[];
  if (kind === "record") return inferFields(path, nested, depth + 1);
  const items = nested.flatMap((list) => Array.from(list as ArrayLike<unknown>));
  return Types.listOf(inferType(path, items, depth + 1));
}

/** A record with every property that any of the objects has. */
export function inferFields(path: Path, records: readonly object[], depth = 0): Types.DataType {
  const fields = namesIn(records).map((name) => {
    const values = records.map((record) => propertyOf(record, name));
    return { name, type: inferType([...path, name], values, depth) };
  });
  return Types.recordOf(fields);
}

/** The type that `inferType` would give for the values behind both. */
export function mergeTypes(path: Path, a: Types.DataType, b: Types.DataType): Types.DataType {
  if (a.kind === "list" && b.kind === "list") return Types.listOf(mergeTypes(path, a.item, b.item));
  if (a.kind === "record" && b.kind === "record") {
    const types = new Map(a.fields.map(({ name, type }) => [name, type]));
    for (const { name, type } of b.fields)
      types.set(name, mergeTypes([...path, name], types.get(name) ?? Types.NULL, type));
    return Types.recordOf([...types].map(([name, type]) => ({ name, type })));
  }
  const kind = commonKind(a.kind, b.kind);
  if (!kind) throw refusal(path, `holds both ${Types.formatType(a)} and ${Types.formatType(b)} values`);
  return kind === a.kind ? a : b;
}

function kindOf(value: unknown): Kind | undefined {
  if (typeof value === "number") return Number.isSafeInteger(value) && !Object.is(value, -0) ? "int" : "float";
  if (typeof value === "string") return "string";
  if (value === null || value === undefined) return "null";
  if (typeof value === "boolean") return "bool";
  if (typeof value === "bigint") return "int64";
  if (isDate(value)) return timestampTypeOf(value).kind;
  if (isUint8Array(value)) return "bytes";
  if (isSequence(value)) return "list";
  return Object.prototype.toString.call(value) === "[object Object]" && !hidesContent(value) ? "record" : undefined;
}

/** Such as an identifier of a class with private fields, which would become an empty record. */
function hidesContent(object: object): boolean {
  const prototype: unknown = Object.getPrototypeOf(object);
  return prototype !== null && Object.getPrototypeOf(prototype) !== null && Object.keys(object).length === 0;
}
