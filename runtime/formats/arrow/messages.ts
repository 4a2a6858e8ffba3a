import { checkBlockSize } from "../../io/codecs/index.js";
import { viewOf } from "../../vector/arrays.js";
import { MAX_NESTING } from "../../vector/types.js";
import { exactly } from "../binary/bytes.js";
import { FlatTable } from "./flatbuffers.js";
import {
  type ArrowField,
  type ArrowSchema,
  type ArrowType,
  type Block,
  CONTINUATION,
  DictionaryBatch,
  DictionaryEncoding,
  FieldTable,
  FooterTable,
  HeaderType,
  KeyValue,
  MAGIC,
  Message,
  RecordBatch,
  SchemaTable,
  TimeUnit,
  TypeId,
  VERSION,
} from "./format.js";

/**
 * Work that asks for ranges of a file, and is given exactly those bytes. It serves both files, which are read
 * asynchronously, and bytes in memory.
 */
export type Reading<Result> = Generator<readonly [position: number, length: number], Result, Uint8Array>;

export interface IpcMessage extends Block {
  readonly headerType: number;
  readonly header: FlatTable;
}

export interface RecordBlock {
  readonly block: Block;
  readonly rows: number;
  /** The rows before it in the file. */
  readonly firstRow: number;
  /** The messages that make up the dictionaries in force, in order. */
  readonly dictionaries: readonly Block[];
}

export interface IpcIndex {
  readonly schema: ArrowSchema;
  readonly records: readonly RecordBlock[];
  readonly isStream: boolean;
  /** tdq wrote it. Its metadata doesn't prove that, since other tools carry metadata along. */
  readonly isOwn: boolean;
  /** Where the last message ends. */
  readonly end: number;
}

export const FILE_PREFIX = 8;
const FILE_SUFFIX = 4 + MAGIC.length;
const MAX_ROWS = 2 ** 31 - 1;

/** The message at an offset; undefined for the mark that ends a stream. */
function* readMessage(offset: number): Reading<IpcMessage | undefined> {
  const first = viewOf(yield [offset, 4]).getInt32(0, true);
  // Before version 0.15 the length came first.
  const prefix = first === CONTINUATION ? 8 : 4;
  const length = prefix === 4 ? first : viewOf(yield [offset + 4, 4]).getInt32(0, true);
  if (length === 0) return undefined;
  if (prefix === 4 && (length + 4) % 8 !== 0) throw new Error("it doesn't hold IPC messages");
  checkBlockSize(length);
  const message = FlatTable.root(yield [offset + prefix, length]);
  if (message.int(Message.version, 2) < VERSION - 1) throw new Error("it is older than Arrow 0.8");
  const [header, bodyLength] = [message.table(Message.header), message.int(Message.bodyLength, 8)];
  if (!header || bodyLength < 0) throw new Error("a message is incomplete");
  const headerType = message.int(Message.headerType, 1);
  return { offset, metadataLength: prefix + length, bodyLength, headerType, header };
}

export function endOf({ offset, metadataLength, bodyLength }: Block): number {
  return offset + metadataLength + bodyLength;
}

/** Finds the schema and the batches of a file or a stream of `size` bytes. */
export function* readIndex(size: number): Reading<IpcIndex> {
  const isStream = size < FILE_PREFIX || Buffer.from(yield [0, MAGIC.length]).toString() !== MAGIC;
  const { schema, messages } = yield* isStream ? walkStream(size) : walkFile(size);
  const records: RecordBlock[] = [];
  let dictionaries: { readonly id: number; readonly block: Block }[] = [];
  let inForce: Block[] = [];
  let [end, firstRow] = [0, 0];
  for (const { headerType, header, ...block } of messages) {
    end = Math.max(end, endOf(block));
    if (end > size) throw new Error("it is cut short");
    if (headerType === HeaderType.records) {
      const rows = header.int(RecordBatch.rows, 8);
      if (rows < 0 || rows > MAX_ROWS) throw new Error(`a batch claims ${rows} rows`);
      if (rows > 0) records.push({ block, rows, firstRow, dictionaries: inForce });
      firstRow += rows;
    } else if (headerType === HeaderType.dictionary) {
      const id = header.int(DictionaryBatch.id, 8);
      if (!header.int(DictionaryBatch.isDelta, 1)) dictionaries = dictionaries.filter((other) => other.id !== id);
      dictionaries.push({ id, block });
      inForce = dictionaries.map((dictionary) => dictionary.block);
    } else if (block.offset > 0) throw new Error("a message is neither a batch nor a dictionary");
  }
  return { schema: parseSchema(schema), records, isStream, isOwn: schema.hasSlots, end };
}

/** Runs a reading over bytes in memory. */
export function fromBytes<Result>(bytes: Uint8Array, reading: Reading<Result>): Result {
  let step = reading.next();
  while (!step.done) step = reading.next(exactly(bytes, ...step.value));
  return step.value;
}

/** The schema in a message of its own. */
export function decodeSchema(bytes: Uint8Array): ArrowSchema {
  return parseSchema(fromBytes(bytes, messageAt(0)).header);
}

interface Walk {
  readonly schema: FlatTable;
  readonly messages: readonly IpcMessage[];
}

function* walkStream(size: number): Reading<Walk> {
  const messages: IpcMessage[] = [];
  for (let offset = 0; offset < size; ) {
    const message = yield* readMessage(offset);
    if (!message) {
      if (size - offset > 8) throw new Error("more data follows the end of the stream");
      break;
    }
    messages.push(message);
    offset = endOf(message);
  }
  if (messages[0]?.headerType !== HeaderType.schema) throw new Error("it doesn't start with a schema");
  return { schema: messages[0].header, messages };
}

function* walkFile(size: number): Reading<Walk> {
  const suffix = Buffer.from(yield [size - FILE_SUFFIX, FILE_SUFFIX]);
  if (suffix.subarray(4).toString() !== MAGIC) throw new Error("it is cut short");
  const length = suffix.readInt32LE(0);
  checkBlockSize(length);
  const footer = FlatTable.root(yield [size - FILE_SUFFIX - length, length]);
  const messages: IpcMessage[] = [];
  for (const field of [FooterTable.dictionaries, FooterTable.records]) {
    for (const offset of footer.longs(field, 3).filter((_, i) => i % 3 === 0)) {
      messages.push(yield* messageAt(offset));
    }
  }
  const schema = footer.table(FooterTable.schema);
  if (!schema) throw new Error("it has no schema");
  return { schema, messages };
}

function parseSchema(schema: FlatTable): ArrowSchema {
  if (schema.int(SchemaTable.endianness, 2) !== 0) throw new Error("it is big-endian");
  // Tables can be shared, so a few bytes could otherwise describe more fields than memory holds.
  let allowance = 4 * schema.bufferLength;
  const spend = (text: string): string => {
    allowance -= 4 + text.length;
    if (allowance < 0) throw new Error("its schema is larger than its bytes");
    return text;
  };
  const metadataOf = (table: FlatTable, field: number): Map<string, string> =>
    new Map(table.tables(field).map((pair) => [spend(pair.text(KeyValue.key)), spend(pair.text(KeyValue.value))]));
  const parseField = (field: FlatTable, nesting: number): ArrowField => {
    if (nesting > MAX_NESTING) throw new Error(`its types nest more than ${MAX_NESTING} deep`);
    const name = spend(field.text(FieldTable.name));
    const children = field.tables(FieldTable.children).map((child) => parseField(child, nesting + 1));
    const type = { ...parseType(field.int(FieldTable.typeId, 1), field.table(FieldTable.type)), children };
    const metadata = metadataOf(field, FieldTable.metadata);
    const encoding = field.table(FieldTable.dictionary);
    if (!encoding) return { name, type, metadata };
    const indexType = encoding.table(DictionaryEncoding.indexType);
    const indices = indexType ? parseType(TypeId.int, indexType) : { typeId: TypeId.int, bitWidth: 32, isSigned: true };
    const id = encoding.int(DictionaryEncoding.id, 8);
    return { name, metadata, type: { typeId: TypeId.dictionary, id, indices, dictionary: type } };
  };
  const fields = schema.tables(SchemaTable.fields).map((field) => parseField(field, 0));
  return { fields, metadata: metadataOf(schema, SchemaTable.metadata) };
}

function parseType(typeId: number, table: FlatTable | undefined): ArrowType {
  const int = (field: number, width: 1 | 2 | 4, absent = 0): number => table?.int(field, width, absent) ?? absent;
  switch (typeId) {
    case TypeId.int:
      return { typeId, bitWidth: int(0, 4), isSigned: int(1, 1) !== 0 };
    case TypeId.float:
      return { typeId, precision: int(0, 2) };
    case TypeId.decimal:
      return { typeId, precision: int(0, 4), scale: int(1, 4), bitWidth: int(2, 4, 128) };
    case TypeId.date:
    case TypeId.duration:
      return { typeId, unit: int(0, 2, TimeUnit.milli) };
    case TypeId.time:
      return { typeId, unit: int(0, 2, TimeUnit.milli), bitWidth: int(1, 4, 32) };
    case TypeId.timestamp:
    case TypeId.interval:
      return { typeId, unit: int(0, 2) };
    case TypeId.union:
      return { typeId, mode: int(0, 2) };
    case TypeId.fixedBinary:
      return { typeId, byteWidth: int(0, 4) };
    case TypeId.fixedList:
      return { typeId, listSize: int(0, 4) };
    default:
      return { typeId };
  }
}

/** The messages that reading these batches takes, in order, each once. */
export function blocksFor(records: readonly RecordBlock[]): Block[] {
  const blocks = new Set<Block>();
  for (const { block, dictionaries } of records) for (const needed of [...dictionaries, block]) blocks.add(needed);
  return [...blocks];
}

export function* messageAt(offset: number): Reading<IpcMessage> {
  const message = yield* readMessage(offset);
  if (!message) throw new Error("a batch is missing");
  return message;
}
