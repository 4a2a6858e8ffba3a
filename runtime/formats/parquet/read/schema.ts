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
  MAX_NESTING,
  NULL,
  recordOf,
  STRING,
  TIME,
  TIMESTAMP,
  TIMESTAMP_NS,
} from "../../../vector/types.js";
import { distinctNames, mapEntryType, orUnsupported, Unsupported } from "../../binary/columns.js";
import type { NumberLayout } from "../../binary/numbers.js";
import { isDecimalSize } from "../../stored-types.js";
import {
  Converted,
  DecimalType,
  IntegerType,
  Logical,
  Physical,
  Repetition,
  SchemaElement,
  TimeType,
  TimeUnit,
} from "../format.js";
import type { Struct } from "../thrift.js";

/** How a column is stored. A value isn't null if its definition level is at least `defined`. */
export type Node = LeafNode | ListNode | RecordNode;

interface Identified {
  /** The number by which a table format knows the field, whatever it is called. */
  readonly fieldId?: number;
}

export interface LeafNode extends Identified {
  readonly kind: "leaf";
  readonly type: DataType;
  readonly defined: number;
  /** The highest repetition level. */
  readonly depth: number;
  /** Which chunk of a row group holds it. */
  readonly leaf: number;
  readonly physical: number;
  /** In bytes; 0 for booleans, and for values that carry their length. */
  readonly width: number;
  readonly numbers?: NumberLayout;
  readonly isUuid?: boolean;
  /** Its statistics describe the stored form, and say nothing of the values. */
  readonly isUnordered?: boolean;
}

export interface ListNode extends Identified {
  readonly kind: "list";
  readonly type: DataType;
  readonly defined: number;
  /** The definition level from which the list has an item, and the repetition level of its later items. */
  readonly filled: number;
  readonly depth: number;
  readonly item: Node;
}

export interface RecordNode extends Identified {
  readonly kind: "record";
  readonly type: DataType;
  readonly defined: number;
  readonly fields: readonly Node[];
  /** The positions of fields that nothing uses, and that are given as nulls. */
  readonly unread?: readonly number[];
}

export interface ParquetSchema {
  readonly leafCount: number;
  /** For a type that tdq lacks, its name in place of the node. */
  readonly columns: readonly { readonly name: string; readonly node: Node | string }[];
}

interface Element {
  readonly struct: Struct;
  readonly name: string;
  readonly repetition: number;
  readonly children: readonly Element[];
  /** -1 for a group. */
  readonly leaf: number;
}

interface Levels {
  readonly defined: number;
  readonly depth: number;
}

const WIDTHS = [0, 4, 8, 12, 4, 8, 0];
const MAX_DECIMAL_BYTES = 32;

export function leavesOf(node: Node): LeafNode[] {
  if (node.kind === "record")
    return node.fields.flatMap((field, i) => (node.unread?.includes(i) ? [] : leavesOf(field)));
  return node.kind === "leaf" ? [node] : leavesOf(node.item);
}

export function readSchema(structs: readonly Struct[]): ParquetSchema {
  let [next, leafCount] = [0, 0];
  const readElement = (nesting: number): Element => {
    // A list takes two levels of groups.
    if (nesting > 2 * MAX_NESTING + 1) throw new Error(`its types nest more than ${MAX_NESTING} deep`);
    const struct = structs[next++];
    if (!struct) throw new Error("the schema ends too soon");
    const children: Element[] = [];
    while (children.length < (struct.number(SchemaElement.children) ?? 0)) children.push(readElement(nesting + 1));
    const isLeaf = nesting > 0 && children.length === 0 && struct.has(SchemaElement.physical);
    const repetition = struct.number(SchemaElement.repetition) ?? Repetition.required;
    const name = struct.text(SchemaElement.name) ?? "";
    return { struct, name, repetition, children, leaf: isLeaf ? leafCount++ : -1 };
  };
  const { children } = readElement(0);
  if (next < structs.length) throw new Error("the schema has elements to spare");
  const names = distinctNames(children.map(({ name }) => name));
  const nodes = children.map((element) => orUnsupported(() => fieldNode(element, { defined: 0, depth: 0 })));
  return { leafCount, columns: nodes.map((node, i) => ({ name: names[i], node })) };
}

function fieldNode(element: Element, parent: Levels): Node {
  const optional = Number(element.repetition === Repetition.optional);
  const node =
    element.repetition === Repetition.repeated
      ? listNode(parent, (levels) => valueNode(element, levels))
      : valueNode(element, { defined: parent.defined + optional, depth: parent.depth });
  const fieldId = element.struct.number(SchemaElement.fieldId);
  return fieldId === undefined ? node : { ...node, fieldId };
}

function listNode({ defined, depth }: Levels, makeItem: (levels: Levels) => Node): ListNode {
  const item = makeItem({ defined: defined + 1, depth: depth + 1 });
  return { kind: "list", type: listOf(item.type), defined, filled: defined + 1, depth: depth + 1, item };
}

function isMarked({ struct }: Element, logical: number, ...converted: number[]): boolean {
  return (
    struct.struct(SchemaElement.logical)?.has(logical) ||
    converted.includes(struct.number(SchemaElement.converted) ?? -1)
  );
}

/** The node for one value of an element, whose own repetition `levels` already count. */
function valueNode(element: Element, levels: Levels): Node {
  const { children, name } = element;
  if (element.leaf >= 0) return leafNode(element, levels);
  if (isMarked(element, Logical.variant)) throw new Unsupported("VARIANT");
  if (children.length === 0) throw new Unsupported("a group without fields");
  const [repeated] = children;
  const isMap = isMarked(element, Logical.map, Converted.map, Converted.mapKeyValue);
  const isCollection = isMap || isMarked(element, Logical.list, Converted.list);
  if (isCollection && children.length === 1 && repeated.repetition === Repetition.repeated) {
    // Early writers put the item itself where the standard has a wrapper.
    const [inner] = repeated.children;
    const isWrapper =
      repeated.children.length === 1 &&
      inner.repetition !== Repetition.repeated &&
      repeated.name !== "array" &&
      repeated.name !== `${name}_tuple`;
    return listNode(levels, (itemLevels) => {
      if (isWrapper) return fieldNode(inner, itemLevels);
      const item = valueNode(repeated, itemLevels);
      return isMap ? { ...item, type: mapEntryType(item.type) } : item;
    });
  }
  const fields = children.map((child) => fieldNode(child, levels));
  const names = distinctNames(children.map((child) => child.name));
  const type = recordOf(fields.map((field, i) => ({ name: names[i], type: field.type })));
  return { kind: "record", type, defined: levels.defined, fields };
}

function leafNode(element: Element, levels: Levels): LeafNode {
  const physical = element.struct.count(SchemaElement.physical);
  const width = physical === Physical.fixed ? element.struct.count(SchemaElement.width) : WIDTHS[physical];
  if (width === undefined || (physical === Physical.fixed && width === 0)) throw new Unsupported("an unknown type");
  const leaf = { kind: "leaf", ...levels, leaf: element.leaf, physical, width } as const;
  if (isMarked(element, Logical.null)) return { ...leaf, type: NULL };
  if (physical === Physical.boolean) return { ...leaf, type: BOOL };
  const numbers = numberLayout(element, physical, width);
  if (numbers) return { ...leaf, type: numbers.type, numbers };
  if (width === 16 && isMarked(element, Logical.uuid)) return { ...leaf, type: STRING, isUuid: true };
  if (width === 12 && isMarked(element, -1, Converted.interval)) return { ...leaf, type: DURATION };
  const isText =
    isMarked(element, Logical.string, Converted.utf8) ||
    isMarked(element, Logical.enum, Converted.enum) ||
    isMarked(element, Logical.json, Converted.json);
  return { ...leaf, type: isText && width === 0 ? STRING : BYTES };
}

function numberLayout(element: Element, physical: number, width: number): NumberLayout | undefined {
  const isInteger = physical === Physical.int32 || physical === Physical.int64;
  const isFloat = physical === Physical.float || physical === Physical.double;
  if (isFloat || (width === 2 && isMarked(element, Logical.float16))) return { storage: "float", width, type: FLOAT };
  if (physical === Physical.int96) return { storage: "int96", width, type: TIMESTAMP_NS };
  if (!isMarked(element, Logical.decimal, Converted.decimal))
    return isInteger ? integerLayout(element, width) : undefined;
  const decimal = element.struct.struct(SchemaElement.logical)?.struct(Logical.decimal);
  const precision = decimal?.number(DecimalType.precision) ?? element.struct.number(SchemaElement.precision) ?? 0;
  const scale = decimal?.number(DecimalType.scale) ?? element.struct.number(SchemaElement.scale) ?? 0;
  if (!isDecimalSize(precision, scale) || width > MAX_DECIMAL_BYTES)
    throw new Unsupported(`DECIMAL(${precision}, ${scale})`);
  return { storage: isInteger ? "signed" : "big-endian", width: width || 16, type: decimalOf(precision, scale) };
}

const TO_MICROS = { millis: { multiplier: 1000 }, micros: {}, nanos: { divisor: 1000 } };

/** Without a logical type, the converted one says whether a time or a timestamp `isInMillis`. */
function unitOf(logical: Struct | undefined, isInMillis: boolean, name: string): keyof typeof TimeUnit {
  const unit = logical?.struct(TimeType.unit);
  if (!unit) return isInMillis ? "millis" : "micros";
  const known = (["millis", "micros", "nanos"] as const).find((each) => unit.has(TimeUnit[each]));
  if (!known) throw new Unsupported(`${name} in an unknown unit`);
  return known;
}

function integerLayout(element: Element, width: number): NumberLayout {
  const logical = element.struct.struct(SchemaElement.logical);
  const converted = element.struct.number(SchemaElement.converted) ?? -1;
  const signed = { storage: "signed", width } as const;
  if (isMarked(element, Logical.time, Converted.timeMillis, Converted.timeMicros)) {
    const unit = unitOf(logical?.struct(Logical.time), converted === Converted.timeMillis, "TIME");
    return { ...signed, type: TIME, ...TO_MICROS[unit] };
  }
  if (isMarked(element, Logical.date, Converted.date)) return { ...signed, type: DATE };
  if (isMarked(element, Logical.timestamp, Converted.timestampMillis, Converted.timestampMicros)) {
    const unit = unitOf(logical?.struct(Logical.timestamp), converted === Converted.timestampMillis, "TIMESTAMP");
    return unit === "nanos" ? { ...signed, type: TIMESTAMP_NS } : { ...signed, type: TIMESTAMP, ...TO_MICROS[unit] };
  }
  const isSigned =
    logical?.struct(Logical.integer)?.flag(IntegerType.isSigned) ??
    (converted < Converted.uint8 || converted > Converted.uint64);
  if (isSigned) return { ...signed, type: width === 4 ? INT : INT64 };
  return { storage: "unsigned", width, type: width === 4 ? INT : decimalOf(20, 0) };
}
