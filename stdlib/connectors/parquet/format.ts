import type { ParquetWriteSpec } from "../../../runtime/formats/parquet/write/encoder.js";
import type { FileFormat } from "../files/format.js";
import { FILE_OPTIONS, type FileOptions } from "../files/options.js";
import { checkWritable, compressesInside, typeMismatch } from "../files/writers.js";

export interface ParquetOptions extends FileOptions {
  /** For `write`. */
  readonly compression?: "snappy" | "zstd" | "gzip" | "lz4" | "brotli" | "none";
  /** For `write`: the most rows in a row group. */
  readonly rowGroupSize?: number;
}

const CODEC_ENDINGS: Readonly<Record<string, string>> = { gz: "gzip", zst: "zstd", br: "brotli" };

/** @internal */
export const parquet: FileFormat = {
  name: "parquet",
  signature: "parquet(path)",
  summary: "Parquet files. Only the columns that are used are read, and only the row groups that a filter can match.",
  options: FILE_OPTIONS,
  extensions: [".parquet", ".parq", ".pq"],
  fileType: { endings: [".parquet"], magic: /^PAR1/ },
  refusedAsText: { start: "PAR1\x15", noun: "a Parquet file" },
  isColumnar: true,
  load: async () => (await import("./reader.js")).parquetReader,
  writer: {
    options: { compression: ["snappy", "zstd", "gzip", "lz4", "brotli", "none"], row_group_size: "count" },
    operator: "writeParquet",
    plan(schema, { options }) {
      checkWritable(schema);
      const spec: ParquetWriteSpec = {
        schema,
        compression: (options.compression ?? "snappy") as ParquetWriteSpec["compression"],
        groupRows: Math.max(1, Number(options.row_group_size ?? 122_880)),
      };
      return { spec, extension: ".parquet" };
    },
    endings: ["parquet"],
    alsoWrites: { own: ["parq", "pq"], borrowed: [] },
    checkCompression(target, ending) {
      // As in `a.parquet.gz`, which names the codec inside the file.
      const isCodec = (CODEC_ENDINGS[ending] ?? ending) === (target.options.compression ?? "snappy");
      return isCodec ? undefined : compressesInside(target, ending);
    },
    mismatch: typeMismatch,
    merge: async (merge) => (await import("./merge.js")).rewriteParts(merge),
    // Dask, Spark and Arrow may list a folder's row groups here.
    summary: { name: "_metadata", magic: "PAR1" },
  },
};
