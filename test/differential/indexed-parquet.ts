// Parquet with what tdq doesn't write itself: page indexes, Bloom filters, and the delta and split encodings.
import type { Encoding, SchemaElement } from "hyparquet";
import { parquetWriteBuffer } from "hyparquet-writer";
import { valueAt } from "../../runtime/vector/cells.js";
import type { TableData } from "../../runtime/vector/column.js";
import type { Exact, Value } from "../../runtime/vector/value.js";
import type { Choices } from "../support/choices.js";
import type { Domain } from "./domains.js";

type Element = Omit<SchemaElement, "name"> & { readonly name?: string };

const INT32: Element = { type: "INT32" };
const TEXT: Element = { type: "BYTE_ARRAY", converted_type: "UTF8" };

const ENCODINGS: Readonly<Record<string, readonly Encoding[]>> = {
  INT32: ["DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"],
  INT64: ["DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"],
  DOUBLE: ["BYTE_STREAM_SPLIT"],
  BYTE_ARRAY: ["DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"],
};

/** Whether a domain's values are stored in 32 bits, and so are read as `int`. */
export function isNarrow({ bound }: Domain): boolean {
  return bound < 2 ** 31;
}

function elementsOf(domain: Domain): Element[] {
  const { kind, scale } = domain;
  const precision = Number(/\d+/.exec(domain.type)?.[0]);
  switch (kind) {
    case "bool":
      return [{ type: "BOOLEAN" }];
    case "int":
    case "int64":
      return [kind === "int" && isNarrow(domain) ? INT32 : { type: "INT64" }];
    case "float":
      return [{ type: "DOUBLE" }];
    case "decimal": {
      const stored: Element =
        precision > 18 ? { type: "FIXED_LEN_BYTE_ARRAY", type_length: 16 } : precision > 9 ? { type: "INT64" } : INT32;
      return [{ ...stored, converted_type: "DECIMAL", precision, scale }];
    }
    case "string":
      return [TEXT];
    case "bytes":
      return [{ type: "BYTE_ARRAY" }];
    case "date":
      return [{ ...INT32, converted_type: "DATE" }];
    case "timestamp":
      return [{ type: "INT64", converted_type: "TIMESTAMP_MICROS" }];
    case "timestamp(9)":
      return [{ type: "INT64", logical_type: { type: "TIMESTAMP", isAdjustedToUTC: true, unit: "NANOS" } }];
    case "time":
      return [{ type: "INT64", converted_type: "TIME_MICROS" }];
    case "list":
      return [
        { converted_type: "LIST", num_children: 1 },
        { name: "list", repetition_type: "REPEATED", num_children: 1 },
        { name: "element", ...INT32 },
      ];
    case "record":
      return [{ num_children: 2 }, { name: "a", ...INT32 }, { name: "b", ...TEXT }];
    case "duration":
      throw new Error("Parquet's intervals have no microseconds");
  }
}

function storedValue({ type, converted_type, num_children }: Element, value: Value): unknown {
  if (value === null) return null;
  if (type === "INT64" || converted_type === "DECIMAL") return BigInt(value as Exact);
  return num_children === 2 ? { a: (value as Value[])[0], b: (value as Value[])[1] } : value;
}

export function indexedParquet(choices: Choices, domains: readonly Domain[], table: TableData): Uint8Array {
  const schema: SchemaElement[] = [{ name: "root", num_children: domains.length }];
  const columnData = table.schema.map(({ name, type }, position) => {
    const elements = elementsOf(domains[position]);
    const data = table.batches.flatMap(({ length, columns }) =>
      Array.from({ length }, (_, row) => storedValue(elements[0], valueAt(type, columns[position], row))),
    );
    if (!data.includes(null) && choices.oneIn(2)) elements[0] = { ...elements[0], repetition_type: "REQUIRED" };
    schema.push(...elements.map((element): SchemaElement => ({ name, repetition_type: "OPTIONAL", ...element })));
    const others = ENCODINGS[elements[0].type ?? ""] ?? [];
    const encoding = choices.pick<Encoding | undefined>([undefined, "RLE_DICTIONARY", "PLAIN", ...others]);
    return { name, data, encoding, columnIndex: !choices.oneIn(5), bloomFilter: elements.length === 1 };
  });
  const buffer = parquetWriteBuffer({
    schema,
    columnData,
    codec: choices.pick(["SNAPPY", "UNCOMPRESSED"] as const),
    rowGroupSize: Math.max(5, Math.ceil(table.numRows / choices.pick([1, 1, 2, 6]))),
    pageSize: Math.max(24, Math.ceil(table.numRows / choices.pick([0.3, 1, 3]))),
  });
  return new Uint8Array(buffer);
}
