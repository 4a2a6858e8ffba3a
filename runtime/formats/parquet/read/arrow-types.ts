/**
 * Parquet lacks some of Arrow's types, such as durations and pandas' periods. Writers store them as bare integers or
 * bytes, and describe them in the file's metadata.
 */

import { parseObject } from "../../../io/commit/markers.js";
import { type DataType, isTemporal, listOf, recordOf } from "../../../vector/types.js";
import { type ArrowField, EXTENSION_METADATA, EXTENSION_NAME, TypeId } from "../../arrow/format.js";
import { decodeSchema } from "../../arrow/messages.js";
import { fieldNode } from "../../arrow/nodes.js";
import { distinctNames, orUnsupported } from "../../binary/columns.js";
import { PANDAS_KEY } from "../../binary/pandas.js";
import type { LeafNode, Node, ParquetSchema } from "./schema.js";

type Metadata = ReadonlyMap<string | undefined, string | undefined>;

const ARROW_SCHEMA_KEY = "ARROW:schema";
const TIME_UNITS = ["s", "ms", "us", "ns"];

/** A description counts only where it agrees with how a column is stored, since a tool may have kept an old one. */
export function withArrowTypes(schema: ParquetSchema, metadata: Metadata): ParquetSchema {
  const fields = arrowFields(metadata) ?? pandasFields(metadata);
  const byName = new Map(distinctNames(fields.map(({ name }) => name)).map((name, i) => [name, fields[i]]));
  const columns = schema.columns.map(({ name, node }) => {
    const field = byName.get(name);
    return { name, node: typeof node === "string" || !field ? node : describedIfSound(node, field) };
  });
  return { ...schema, columns };
}

function arrowFields(metadata: Metadata): readonly ArrowField[] | undefined {
  const text = metadata.get(ARROW_SCHEMA_KEY);
  try {
    return text === undefined ? undefined : decodeSchema(Buffer.from(text, "base64")).fields;
  } catch {
    // The file is still whole as Parquet.
    return undefined;
  }
}

/** fastparquet and early pyarrow give only pandas' names of the types. */
function pandasFields(metadata: Metadata): ArrowField[] {
  const columns = parseObject(metadata.get(PANDAS_KEY) ?? "{}")?.columns;
  if (!Array.isArray(columns)) return [];
  return columns.flatMap((column: Readonly<Record<string, unknown>> | null): ArrowField[] => {
    const name = String(column?.field_name ?? column?.name);
    const [, kind, unit] = /^(period|timedelta64)\[(.+)\]$/.exec(String(column?.numpy_type)) ?? [];
    if (kind !== "period") {
      const type = { typeId: TypeId.duration, unit: TIME_UNITS.indexOf(unit) };
      return type.unit < 0 ? [] : [{ name, type }];
    }
    const extension = new Map([
      [EXTENSION_NAME, "pandas.period"],
      [EXTENSION_METADATA, JSON.stringify({ freq: unit })],
    ]);
    return [{ name, type: { typeId: TypeId.int, bitWidth: 64, isSigned: true }, metadata: extension }];
  });
}

/** Like a description that can't be decoded, one that makes no sense is ignored. */
function describedIfSound(node: Node, field: ArrowField): Node | string {
  try {
    return orUnsupported(() => described(node, field));
  } catch {
    return node;
  }
}

function described(node: Node, field: ArrowField): Node {
  const type = field.type.dictionary ?? field.type;
  const children = type.children ?? [];
  if (type.typeId === TypeId.runEnd) return children.length === 2 ? described(node, children[1]) : node;
  if (node.kind === "leaf") return children.length === 0 ? describedLeaf(node, { ...field, type }) : node;
  if (node.kind === "list") {
    const item = children.length === 1 ? described(node.item, children[0]) : node.item;
    return { ...node, item, type: listOf(item.type) };
  }
  if (node.type.kind !== "record" || children.length !== node.fields.length) return node;
  const fields = node.fields.map((child, i) => described(child, children[i]));
  return { ...node, fields, type: recordOf(node.type.fields.map(({ name }, i) => ({ name, type: fields[i].type }))) };
}

function isAmong({ kind }: DataType, ...kinds: DataType["kind"][]): boolean {
  return kinds.includes(kind);
}

function describedLeaf(leaf: LeafNode, field: ArrowField): LeafNode {
  const isBareBytes = leaf.type.kind === "bytes" && leaf.width === 16;
  const isBareInteger = isAmong(leaf.type, "int", "int64") && leaf.numbers?.storage === "signed";
  if ((!isBareBytes && !isBareInteger) || field.type.typeId === TypeId.struct) return leaf;
  const arrow = fieldNode(field);
  const { type } = arrow;
  if (arrow.kind === "fixedBinary")
    return isBareBytes && type.kind === "string" ? { ...leaf, type, isUuid: true } : leaf;
  if (!("numbers" in arrow)) return leaf;
  const { numbers } = arrow;
  // Polars stores its 128-bit integers as Arrow does, little-endian.
  if (isBareBytes) {
    const isWide = field.type.typeId === TypeId.int && numbers.width === 16;
    return isWide ? { ...leaf, type, numbers, isUnordered: true } : leaf;
  }
  if (type.kind === "bool") return { ...leaf, type, numbers: { ...numbers, width: leaf.width }, isUnordered: true };
  const isTime = (isTemporal(type) || type.kind === "duration") && numbers.width === leaf.width;
  return isTime ? { ...leaf, type, numbers, isUnordered: type.kind === "duration" } : leaf;
}
