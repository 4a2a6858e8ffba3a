// Writes small Delta tables by hand, for what other writers can't be made to write.
import { crc32 } from "node:zlib";
import { parquetWriteBuffer } from "hyparquet-writer";
import { RowSetWriter } from "../../../../runtime/formats/parquet/roaring.js";

const Z85 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";

export const logName = (version: number, ending = "json") =>
  `_delta_log/${String(version).padStart(20, "0")}.${ending}`;

export const linesOf = (actions: readonly object[]) => actions.map((action) => JSON.stringify(action)).join("\n");

export function field(name: string, type: unknown, physical?: string, id?: number) {
  const metadata = { "delta.columnMapping.physicalName": physical, "delta.columnMapping.id": id };
  return { name, type, nullable: true, metadata };
}

export const struct = (...fields: object[]) => ({ type: "struct", fields });

export function protocol(...readerFeatures: string[]) {
  return { protocol: { minReaderVersion: 3, minWriterVersion: 7, readerFeatures, writerFeatures: readerFeatures } };
}

export function metaData(fields: readonly object[], partitionColumns: string[] = [], mode?: string) {
  const [schemaString, configuration] = [JSON.stringify(struct(...fields)), { "delta.columnMapping.mode": mode }];
  return { metaData: { id: "t", format: { provider: "parquet" }, schemaString, partitionColumns, configuration } };
}

/** `stats` is an object, or JSON. */
export function add(path: string, { stats, ...rest }: Record<string, unknown> = {}) {
  const text = typeof stats === "string" ? stats : JSON.stringify(stats);
  return { add: { path, size: 1, modificationTime: 0, partitionValues: {}, stats: text, ...rest } };
}

export function dataFile(columns: Record<string, unknown[]>, rowGroupSize?: number): Uint8Array {
  const columnData = Object.entries(columns).map(([name, data]) => ({ name, data }));
  return new Uint8Array(parquetWriteBuffer({ columnData, rowGroupSize }));
}

export function vectorBytes(rows: readonly number[]): Uint8Array {
  const writer = new RowSetWriter();
  for (const row of rows) writer.add(row);
  return writer.finish();
}

export function inlineVector(bytes: Uint8Array, cardinality: number) {
  const padded = Buffer.concat([bytes], 4 * Math.ceil(bytes.length / 4));
  let text = "";
  for (let at = 0; at < padded.length; at += 4) {
    for (let place = 85 ** 4; place >= 1; place /= 85) text += Z85[Math.floor(padded.readUInt32BE(at) / place) % 85];
  }
  return { storageType: "i", pathOrInlineDv: text, sizeInBytes: bytes.length, cardinality };
}

export const deleting = (...rows: number[]) => ({ deletionVector: inlineVector(vectorBytes(rows), rows.length) });

/** A file with one vector, and its descriptor. The name and the text are the protocol's own example. */
export function storedVector(bytes: Uint8Array, cardinality: number) {
  const content = Buffer.concat([Buffer.of(1, 0, 0, 0, 0), bytes, Buffer.alloc(4)]);
  content.writeUInt32BE(bytes.length, 1);
  content.writeUInt32BE(crc32(bytes), 5 + bytes.length);
  const deletionVector = {
    storageType: "u",
    pathOrInlineDv: "ab^-aqEH.-t@S}K{vb[*k^",
    offset: 1,
    sizeInBytes: bytes.length,
    cardinality,
  };
  return { name: "ab/deletion_vector_d2c639aa-8816-431a-aaf6-d3fe2512ff61.bin", content, deletionVector };
}
