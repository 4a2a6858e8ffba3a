import { parseObject } from "../../io/commit/markers.js";
import {
  BOOL,
  BYTES,
  DATE,
  type DataType,
  DURATION,
  decimalOf,
  FLOAT,
  INT,
  INT64,
  listOf,
  MAX_DECIMAL_PRECISION,
  NULL,
  recordOf,
  STRING,
  TIME,
  TIMESTAMP,
  TIMESTAMP_NS,
} from "../../vector/types.js";
import { distinctNames, mapEntryType, orUnsupported, Unsupported } from "../binary/columns.js";
import { losesNanoseconds, type NumberLayout } from "../binary/numbers.js";
import { periodLayout } from "../binary/pandas.js";
import { isDecimalSize } from "../stored-types.js";
import {
  type ArrowField,
  type ArrowSchema,
  type ArrowType,
  EXTENSION_METADATA,
  EXTENSION_NAME,
  IntervalUnit,
  TimeUnit,
  TypeId,
} from "./format.js";

/** How an array is stored, and the type that it gives. */
export type Node = { readonly type: DataType } & (
  | { readonly kind: "null" | "bool" | "view" }
  | { readonly kind: "number" | "duration"; readonly numbers: NumberLayout }
  | { readonly kind: "interval"; readonly unit: number }
  /** `width` is that of an offset. */
  | { readonly kind: "binary"; readonly width: number }
  | { readonly kind: "fixedBinary"; readonly size: number }
  | { readonly kind: "list" | "listView"; readonly width: number; readonly item: Node }
  | { readonly kind: "fixedList"; readonly size: number; readonly item: Node }
  | { readonly kind: "record"; readonly fields: readonly Node[] }
  | { readonly kind: "dictionary"; readonly id: number; readonly codes: Node; readonly entries: Node }
  | { readonly kind: "runEnd"; readonly ends: Node; readonly values: Node }
);

/** A column of a record batch. */
export interface ColumnNode {
  readonly type: DataType;
  readonly root: Node;
  /** What the columns before it take up. */
  readonly first: Extent;
}

/** A count of arrays, of their buffers, and of those arrays that have further buffers, in a number given apart. */
export interface Extent {
  readonly arrays: number;
  readonly buffers: number;
  readonly views: number;
}

/** What turns seconds, milli-, micro- and nanoseconds into microseconds. */
const TIME_SCALES = [{ multiplier: 1e6 }, { multiplier: 1000 }, {}, { divisor: 1000 }];
const MILLIS_PER_DAY = 86_400_000;

export function roundsNanoseconds(node: Node): boolean {
  if ("numbers" in node) return losesNanoseconds(node.numbers);
  if (node.kind === "interval") return node.unit === IntervalUnit.monthDayNano;
  return node.kind === "dictionary" ? roundsNanoseconds(node.entries) : childrenOf(node).some(roundsNanoseconds);
}

/** With the validity bitmap. Any other type has two. */
const BUFFER_COUNTS: Readonly<Record<number, number>> = {
  [TypeId.null]: 0,
  [TypeId.runEnd]: 0,
  [TypeId.struct]: 1,
  [TypeId.fixedList]: 1,
  [TypeId.binary]: 3,
  [TypeId.utf8]: 3,
  [TypeId.largeBinary]: 3,
  [TypeId.largeUtf8]: 3,
  [TypeId.listView]: 3,
  [TypeId.largeListView]: 3,
};

/** The types without parameters. */
const PLAIN_NODES: Readonly<Record<number, Node>> = {
  [TypeId.null]: { kind: "null", type: NULL },
  [TypeId.bool]: { kind: "bool", type: BOOL },
  [TypeId.binary]: { kind: "binary", type: BYTES, width: 4 },
  [TypeId.largeBinary]: { kind: "binary", type: BYTES, width: 8 },
  [TypeId.binaryView]: { kind: "view", type: BYTES },
  [TypeId.utf8]: { kind: "binary", type: STRING, width: 4 },
  [TypeId.largeUtf8]: { kind: "binary", type: STRING, width: 8 },
  [TypeId.utf8View]: { kind: "view", type: STRING },
};

function extended({ arrays, buffers, views }: Extent, type: ArrowType): Extent {
  if (type.typeId > TypeId.largeListView) throw new Error(`it has a type, ${type.typeId}, that is newer than tdq`);
  const isView = type.typeId === TypeId.binaryView || type.typeId === TypeId.utf8View;
  const count = type.typeId === TypeId.union && !type.mode ? 1 : (BUFFER_COUNTS[type.typeId] ?? 2);
  const own = { arrays: arrays + 1, buffers: buffers + count, views: views + Number(isView) };
  return (type.children ?? []).reduce((extent, child) => extended(extent, child.type), own);
}

/** For a type that tdq lacks, its name stands in place of the node. */
export function columnNodes({ fields }: ArrowSchema): { readonly name: string; readonly node: ColumnNode | string }[] {
  const names = distinctNames(fields.map(({ name }) => name));
  let next: Extent = { arrays: 0, buffers: 0, views: 0 };
  return fields.map((field, i) => {
    const first = next;
    next = extended(next, field.type);
    const root = orUnsupported(() => fieldNode(field));
    return { name: names[i], node: typeof root === "string" ? root : { type: root.type, root, first } };
  });
}

export function fieldNode({ type, metadata }: ArrowField): Node {
  const { typeId, id = 0, indices, dictionary } = type;
  if (typeId === TypeId.dictionary && indices && dictionary) {
    const entries = fieldNode({ name: "", type: dictionary, metadata });
    return { kind: "dictionary", type: entries.type, id, codes: wholeNumbers(nodeOf(indices)), entries };
  }
  return extensionNode(type, metadata) ?? nodeOf(type);
}

/** For the extension types whose stored values mean something else. Any other is read as it is stored. */
function extensionNode({ typeId, bitWidth, byteWidth }: ArrowType, metadata: ArrowField["metadata"]): Node | undefined {
  const name = metadata?.get(EXTENSION_NAME);
  if (name === "arrow.uuid" && byteWidth === 16) return { kind: "fixedBinary", type: STRING, size: 16 };
  if (typeId !== TypeId.int) return undefined;
  if (name === "arrow.bool8" && bitWidth === 8) {
    return { kind: "number", type: BOOL, numbers: { storage: "signed", width: 1, type: BOOL } };
  }
  if (name !== "pandas.period" || bitWidth !== 64) return undefined;
  const numbers = periodLayout(String(parseObject(metadata?.get(EXTENSION_METADATA) ?? "")?.freq));
  return { kind: "number", type: numbers.type, numbers };
}

function nodeOf(arrow: ArrowType): Node {
  const { typeId, unit = 0 } = arrow;
  const numbers = numberLayout(arrow);
  if (numbers && typeId === TypeId.duration) return { kind: "duration", type: DURATION, numbers };
  if (numbers) return { kind: "number", type: numbers.type, numbers };
  if (typeId === TypeId.interval) return { kind: "interval", type: DURATION, unit };
  if (typeId === TypeId.fixedBinary) return { kind: "fixedBinary", type: BYTES, size: arrow.byteWidth ?? 0 };
  if (typeId === TypeId.union) throw new Unsupported("Union");
  return PLAIN_NODES[typeId] ?? nestedNode(arrow);
}

function wholeNumbers(node: Node): Node {
  if (node.kind !== "number" || node.type.kind === "float") throw new Error("an index isn't an integer");
  return node;
}

function nestedNode({ typeId, children, listSize = 0 }: ArrowType): Node {
  const fields = (children ?? []).map(fieldNode);
  if (typeId === TypeId.struct) {
    const names = distinctNames((children ?? []).map(({ name }) => name));
    return { kind: "record", type: recordOf(fields.map(({ type }, i) => ({ name: names[i], type }))), fields };
  }
  const [first, values] = fields;
  const item = typeId === TypeId.map && first?.kind === "record" ? { ...first, type: mapEntryType(first.type) } : first;
  if (typeId === TypeId.runEnd && fields.length === 2)
    return { kind: "runEnd", type: values.type, ends: wholeNumbers(item), values };
  if (fields.length === 1) {
    const width = typeId === TypeId.largeList || typeId === TypeId.largeListView ? 8 : 4;
    const list = { type: listOf(item.type), item, width };
    if (typeId === TypeId.fixedList) return { ...list, kind: "fixedList", size: listSize };
    if (typeId === TypeId.listView || typeId === TypeId.largeListView) return { ...list, kind: "listView" };
    if (typeId === TypeId.list || typeId === TypeId.largeList || typeId === TypeId.map)
      return { ...list, kind: "list" };
  }
  throw new Error("a field has an impossible type");
}

function numberLayout(arrow: ArrowType): NumberLayout | undefined {
  const { typeId, bitWidth = 0, isSigned, precision = 0, scale = 0, unit = 0 } = arrow;
  const width = bitWidth / 8;
  if (typeId === TypeId.int) {
    const storage = isSigned ? "signed" : "unsigned";
    if ([1, 2, 4].includes(width)) return { storage, width, type: INT };
    if (width === 8) return { storage, width, type: isSigned ? INT64 : decimalOf(20, 0) };
    // Polars has integers of 128 bits.
    if (width === 16) return { storage, width, type: decimalOf(MAX_DECIMAL_PRECISION, 0) };
  }
  if (typeId === TypeId.float && [0, 1, 2].includes(precision))
    return { storage: "float", width: 2 << precision, type: FLOAT };
  if (typeId === TypeId.decimal && [4, 8, 16, 32].includes(width)) {
    if (!isDecimalSize(precision, scale)) throw new Unsupported(`Decimal(${precision}, ${scale})`);
    return { storage: "signed", width, type: decimalOf(precision, scale) };
  }
  if (typeId === TypeId.date) {
    return unit === 0
      ? { storage: "signed", width: 4, type: DATE }
      : { storage: "signed", width: 8, type: DATE, divisor: MILLIS_PER_DAY };
  }
  if (!TIME_SCALES[unit]) return undefined;
  const micros = { storage: "signed", width: 8, ...TIME_SCALES[unit] } as const;
  if (typeId === TypeId.timestamp) {
    return unit === TimeUnit.nano
      ? { storage: "signed", width: 8, type: TIMESTAMP_NS }
      : { ...micros, type: TIMESTAMP };
  }
  if (typeId === TypeId.time && (width === 4 || width === 8)) return { ...micros, width, type: TIME };
  return typeId === TypeId.duration ? { ...micros, type: INT64 } : undefined;
}

/** The arrays that decoding a node goes through. A dictionary's entries come in messages of their own. */
export function childrenOf(node: Node): readonly Node[] {
  if (node.kind === "dictionary") return [node.codes];
  if (node.kind === "runEnd") return [node.ends, node.values];
  return node.kind === "record" ? node.fields : "item" in node ? [node.item] : [];
}
