import { RunError } from "../../../errors.js";
import { checkBlockSize } from "../../../io/codecs/index.js";
import { readBytes } from "../../../io/index.js";
import type { FileReader } from "../../../io/storage.js";
import { threshold } from "../../../thresholds.js";
import { viewOf } from "../../../vector/arrays.js";
import { located } from "../../binary/columns.js";
import { ColumnChunk, ColumnMetaData, FileMetaData, KeyValue, MAGIC, RowGroup } from "../format.js";
import { readStruct, type Struct, type StructList } from "../thrift.js";
import { type ParquetSchema, readSchema } from "./schema.js";

/** One leaf column's pages in one row group. */
export interface Chunk {
  readonly start: number;
  readonly length: number;
  /** Once decompressed. */
  readonly bytes: number;
  readonly codec: number;
  /** Nulls and empty lists included. */
  readonly values: number;
}

export interface RowGroupInfo {
  readonly rows: number;
  /** The rows before it in the file. */
  readonly firstRow: number;
  readonly struct: Struct;
  /** For each leaf. */
  readonly chunks: StructList;
}

export interface Footer {
  /** Where it starts in the file. */
  readonly offset: number;
  readonly schema: ParquetSchema;
  /** For each leaf, how its statistics are ordered. */
  readonly orders: readonly Struct[];
  readonly createdBy: string;
  /** Those that have rows. */
  readonly groups: readonly RowGroupInfo[];
  readonly metadata: ReadonlyMap<string | undefined, string | undefined>;
}

interface Parsed {
  readonly struct: Struct;
  readonly footer: Footer;
}

/** Enough for most footers to come with the first read. */
const TAIL_BYTES = 64 << 10;

/** A source's footers are held until its query ends. Beyond this many bytes of them, they stay as they are stored. */
const MOST_PARSED_BYTES = threshold(4 << 20, 1024);

/** Reads the footers of one source. Its files mostly describe their columns alike, so each shares what it can with the last. */
export class FooterReader {
  private latest: Parsed | undefined;
  private bytesRead = 0;

  async read(reader: FileReader): Promise<Footer> {
    try {
      const { bytes, offset } = await readStored(reader);
      this.bytesRead += bytes.length;
      const { struct } = readStruct(bytes, this.bytesRead > MOST_PARSED_BYTES);
      this.latest = { struct, footer: parseFooter(struct, offset, this.latest) };
      return this.latest.footer;
    } catch (error) {
      throw located(error, "Parquet", reader.file.name);
    }
  }
}

export function readFooter(reader: FileReader): Promise<Footer> {
  return new FooterReader().read(reader);
}

async function readStored(reader: FileReader): Promise<{ readonly bytes: Uint8Array; readonly offset: number }> {
  const { size, name } = reader.file;
  const tail = await readBytes(reader, Math.max(0, size - TAIL_BYTES), TAIL_BYTES);
  const magic = String.fromCharCode(...tail.subarray(-4));
  if (magic === "PARE") throw new RunError("bad-file", `${name} is encrypted`, { hint: "decrypt it first" });
  if (size < 12 || magic !== MAGIC)
    throw new Error(`it doesn't end in ${MAGIC}, so it is cut short or of another format`);
  const length = viewOf(tail).getUint32(tail.length - 8, true);
  const offset = size - 8 - length;
  if (offset < MAGIC.length) throw new Error("the footer is longer than the file");
  checkBlockSize(length);
  const bytes = length + 8 <= tail.length ? tail.slice(-8 - length, -8) : await readBytes(reader, offset, length);
  return { bytes, offset };
}

function parseFooter(struct: Struct, offset: number, other: Parsed | undefined): Footer {
  const alikeIn = (id: number): Footer | undefined => (other?.struct.agreesWith(struct, id) ? other.footer : undefined);
  const schema = alikeIn(FileMetaData.schema)?.schema ?? readSchema(struct.structs(FileMetaData.schema));
  let allRows = 0;
  const groups = struct
    .keptStructs(FileMetaData.rowGroups)
    .filter((group) => group.count(RowGroup.rows) > 0)
    .map((group): RowGroupInfo => {
      const rows = group.count(RowGroup.rows);
      const chunks = group.structList(RowGroup.chunks);
      if (chunks.length !== schema.leafCount) throw new Error("a row group has other columns than the schema");
      // The others are checked if they are read. One must vouch for the rows, which can be counted without any.
      for (let leaf = 0; leaf < chunks.length; leaf++) if (parseChunk(chunks.at(leaf) as Struct, rows, offset)) break;
      allRows += rows;
      return { rows, firstRow: allRows - rows, struct: group, chunks };
    });
  // Some writers leave the total at 0.
  const stated = struct.count(FileMetaData.rows);
  if (stated > 0 && stated !== allRows) throw new Error("its row groups don't add up to its rows");
  const pairOf = (pair: Struct) => [pair.text(KeyValue.key), pair.text(KeyValue.value)] as const;
  const metadata =
    alikeIn(FileMetaData.metadata)?.metadata ?? new Map(struct.structs(FileMetaData.metadata).map(pairOf));
  const orders = alikeIn(FileMetaData.columnOrders)?.orders ?? struct.structs(FileMetaData.columnOrders);
  return { offset, schema, orders, createdBy: struct.text(FileMetaData.createdBy) ?? "", groups, metadata };
}

/** Undefined if it is encrypted or lies in another file. */
export function parseChunk(struct: Struct, rows: number, footerOffset: number): Chunk | undefined {
  const metaData = struct.struct(ColumnChunk.metaData);
  if (!metaData || struct.has(ColumnChunk.encryption) || struct.text(ColumnChunk.otherFile)) return undefined;
  const offsets = [metaData.count(ColumnMetaData.dataOffset), metaData.number(ColumnMetaData.dictionaryOffset) ?? 0];
  // Some writers give 0 for a page that isn't there.
  const start = Math.min(...offsets.filter((offset) => offset > 0));
  if (start >= footerOffset) throw new Error("a column lies outside the file");
  const length = Math.min(metaData.count(ColumnMetaData.storedBytes), footerOffset - start);
  const [codec, values] = [metaData.count(ColumnMetaData.codec), metaData.count(ColumnMetaData.values)];
  if (values < rows) throw new Error("a column has too few values");
  return { start, length, bytes: metaData.number(ColumnMetaData.bytes) ?? length, codec, values };
}
