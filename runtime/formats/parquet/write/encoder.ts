import { loadCodec } from "../../../io/codecs/index.js";
import { ColumnGatherer } from "../../../vector/gather.js";
import type { Schema } from "../../../vector/types.js";
import { bytesOf } from "../../binary/bytes.js";
import { checkAppendable, storeTypes, TYPES_KEY } from "../../stored-types.js";
import { type FormatEncoder, inRowGroups } from "../../write/encoder.js";
import {
  CODECS,
  ColumnChunk,
  ColumnMetaData,
  ColumnOrder,
  FileMetaData,
  KeyValue,
  MAGIC,
  RowGroup,
  SortingColumn,
  WRITER_NAME,
} from "../format.js";
import { readFooter } from "../read/footer.js";
import { type Fields, fieldAt, fieldsFrom, readStruct, withLazyField, withoutField } from "../thrift.js";
import { ChunkEncoder, serialize } from "./chunk.js";
import { layOut, shred } from "./shred.js";
import { isAscending } from "./statistics.js";

export interface ParquetWriteSpec {
  readonly schema: Schema;
  readonly compression: "none" | "snappy" | "zstd" | "gzip" | "lz4" | "brotli";
  readonly groupRows: number;
}

/** The rows with their spare room. Only one column is encoded at a time. */
const GROUP_COPIES = 2;
/** Shredding takes several arrays of levels besides. */
const LIST_GROUP_COPIES = 5;

/** A row group's metadata. That of its chunks is serialized, as a wide file has more than would fit as objects. */
interface GroupSummary {
  readonly chunks: Uint8Array;
  readonly others: Fields;
}

/** A fragment is some row groups, and its summary is their metadata, with offsets from the fragment's start. */
export const parquetEncoder: FormatEncoder<ParquetWriteSpec, readonly GroupSummary[]> = {
  head: async () => Buffer.from(MAGIC),

  async encode({ schema, compression, groupRows }, batches, sink, task) {
    const { leaves } = layOut(schema);
    const compress = compression === "none" ? undefined : (await loadCodec(compression)).compress;
    const region = task.region.child();
    const encoder = new ChunkEncoder(CODECS.indexOf(compression), compress, region);
    const gatherer = new ColumnGatherer(region);
    const groups: GroupSummary[] = [];
    const copies = leaves.some(({ depth }) => depth > 0) ? LIST_GROUP_COPIES : GROUP_COPIES;
    let offset = 0;
    for await (const { length, columns } of inRowGroups(schema, batches, groupRows, copies, task)) {
      const [chunks, sorted]: Fields[][] = [[], []];
      let bytes = 0;
      for (const [i, column] of columns.entries()) {
        for (const shredded of shred(schema[i].type, column, gatherer, region)) {
          const leaf = chunks.length;
          if (!shredded.definitions && isAscending(column)) {
            sorted.push(fieldsFrom(SortingColumn, { leaf, descending: false, nullsFirst: false }));
          }
          const metaData = encoder.encode(leaves[leaf], shredded, offset);
          chunks.push(fieldsFrom(ColumnChunk, { fileOffset: 0n, metaData }));
          await sink.write(encoder.output.contents());
          offset += encoder.output.length;
          bytes += encoder.plainBytes;
        }
      }
      const sortingColumns = sorted.length > 0 ? sorted : undefined;
      groups.push(
        summaryOf(fieldsFrom(RowGroup, { chunks, bytes: BigInt(bytes), rows: BigInt(length), sortingColumns })),
      );
    }
    // One task can write many files.
    region.clear();
    return groups;
  },

  async tail({ schema }, fragments) {
    const { elements, leaves } = layOut(schema);
    const rowGroups = fragments.flatMap(({ offset, summary }) =>
      summary.map(({ chunks, others }) => withLazyField(RowGroup.chunks, () => moved(chunks, offset), others)),
    );
    const footer = fieldsFrom(FileMetaData, {
      version: 1,
      schema: elements,
      rows: rowGroups.reduce((rows, group) => rows + fieldAt<bigint>(group, RowGroup.rows), 0n),
      rowGroups,
      metadata: [fieldsFrom(KeyValue, { key: TYPES_KEY, value: storeTypes(schema) })],
      createdBy: WRITER_NAME,
      columnOrders: leaves.map(() => fieldsFrom(ColumnOrder, { byType: {} })),
    });
    const bytes = serialize(footer);
    return Buffer.concat([bytes, bytesOf(Int32Array.of(bytes.length)), Buffer.from(MAGIC)]);
  },

  async resume({ schema }, existing) {
    const { offset, createdBy, metadata, groups } = await readFooter(existing);
    const isOwn = createdBy === WRITER_NAME;
    checkAppendable(existing.file.name, isOwn ? metadata.get(TYPES_KEY) : undefined, schema);
    return { keep: offset, summary: groups.map((group) => summaryOf(group.struct.fields)) };
  },
};

function summaryOf(group: Fields): GroupSummary {
  const chunks = serialize(fieldsFrom(RowGroup, { chunks: fieldAt(group, RowGroup.chunks) }));
  return { chunks: chunks.slice(), others: withoutField(RowGroup.chunks, group) };
}

/** The metadata of a group's chunks, once their pages lie `distance` further into the file. */
function moved(chunks: Uint8Array, distance: number): Fields[] {
  return readStruct(chunks)
    .struct.structs(RowGroup.chunks)
    .map(({ fields: chunk }) => {
      const metaData = fieldAt<Fields>(chunk, ColumnChunk.metaData);
      const shifted = (id: number): bigint | undefined => {
        const offset = fieldAt<bigint | undefined>(metaData, id);
        return offset === undefined ? undefined : offset + BigInt(distance);
      };
      const offsets = {
        dataOffset: shifted(ColumnMetaData.dataOffset),
        dictionaryOffset: shifted(ColumnMetaData.dictionaryOffset),
      };
      const changed = { ...metaData, ...fieldsFrom(ColumnMetaData, offsets) };
      return { ...chunk, ...fieldsFrom(ColumnChunk, { metaData: changed }) };
    });
}
