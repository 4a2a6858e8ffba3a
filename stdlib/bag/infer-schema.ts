/** The columns of a bag of objects, going by its first items. */
import { type DataType, FLOAT, listOf, recordOf, type Schema } from "../../runtime/column/types.js";
import { checkRow } from "../../runtime/tasks/frames.js";
import { propertyOf } from "../../runtime/values/js.js";
import { misuse } from "../frame/expression/literals.js";
import { inferType, namesIn } from "../frame/infer-type.js";

export const SAMPLE_ITEMS = 1000;

const HINT = "give the columns and their types as `schema`";

/** A type that later items fit too: after whole numbers, a fraction may come. */
function widened(name: string, type: DataType): DataType {
  if (type.kind === "null")
    throw misuse(`the bag's first items hold no value that shows the type of \`${name}\``, HINT);
  if (type.kind === "list") return listOf(widened(name, type.item));
  if (type.kind !== "record") return type.kind === "int" ? FLOAT : type;
  return recordOf(type.fields.map((field) => ({ ...field, type: widened(`${name}.${field.name}`, field.type) })));
}

export function inferSchema(sample: readonly unknown[]): Schema {
  const rows = sample.map(checkRow);
  const names = namesIn(rows);
  if (names.length === 0) throw misuse("the bag has no items with properties to infer columns from", HINT);
  return names.map((name) => {
    const values = rows.map((row) => propertyOf(row, name));
    return { name, type: widened(name, inferType(name, values)) };
  });
}
