// Parquet's metadata, with the field numbers of parquet.thrift.
import type { CodecName } from "../../io/codecs/index.js";

export const MAGIC = "PAR1";
/** In the form that other readers parse. The version is that of the writer, and rises when its files change. */
export const WRITER_NAME = "tdq version 1.0.0 (build 1)";

export const Physical = { boolean: 0, int32: 1, int64: 2, int96: 3, float: 4, double: 5, bytes: 6, fixed: 7 } as const;
export const Repetition = { required: 0, optional: 1, repeated: 2 } as const;
export const PageType = { data: 0, dictionary: 2, dataV2: 3 } as const;

export const Encoding = {
  plain: 0,
  plainDictionary: 2,
  rle: 3,
  deltaBinaryPacked: 5,
  deltaLengthByteArray: 6,
  deltaByteArray: 7,
  rleDictionary: 8,
  byteStreamSplit: 9,
} as const;

/** The annotations of before logical types. */
export const Converted = {
  utf8: 0,
  map: 1,
  mapKeyValue: 2,
  list: 3,
  enum: 4,
  decimal: 5,
  date: 6,
  timeMillis: 7,
  timeMicros: 8,
  timestampMillis: 9,
  timestampMicros: 10,
  uint8: 11,
  uint64: 14,
  json: 19,
  interval: 21,
} as const;

/** The members of the union of logical types. */
export const Logical = {
  string: 1,
  map: 2,
  list: 3,
  enum: 4,
  decimal: 5,
  date: 6,
  time: 7,
  timestamp: 8,
  integer: 10,
  null: 11,
  json: 12,
  uuid: 14,
  float16: 15,
  variant: 16,
} as const;

export const TimeUnit = { millis: 1, micros: 2, nanos: 3 } as const;

/** By their number in the file. */
export const CODECS = [
  "none",
  "snappy",
  "gzip",
  "lzo",
  "brotli",
  "lz4-hadoop",
  "zstd",
  "lz4",
] as const satisfies readonly (CodecName | "none" | "lzo")[];

/** The fields of each structure that tdq reads or writes. */
export const FileMetaData = {
  version: 1,
  schema: 2,
  rows: 3,
  rowGroups: 4,
  metadata: 5,
  createdBy: 6,
  columnOrders: 7,
} as const;
export const SchemaElement = {
  physical: 1,
  width: 2,
  repetition: 3,
  name: 4,
  children: 5,
  converted: 6,
  scale: 7,
  precision: 8,
  fieldId: 9,
  logical: 10,
} as const;
export const RowGroup = { chunks: 1, bytes: 2, rows: 3, sortingColumns: 4 } as const;
export const ColumnChunk = {
  otherFile: 1,
  fileOffset: 2,
  metaData: 3,
  offsetIndexStart: 4,
  offsetIndexBytes: 5,
  columnIndexStart: 6,
  columnIndexBytes: 7,
  encryption: 8,
} as const;
export const BloomFilterHeader = { bytes: 1, algorithm: 2, hash: 3, compression: 4 } as const;
export const ColumnIndex = { nullPages: 1, mins: 2, maxes: 3, nullCounts: 5 } as const;
export const OffsetIndex = { pages: 1 } as const;
export const PageLocation = { firstRow: 3 } as const;
export const ColumnMetaData = {
  physical: 1,
  encodings: 2,
  path: 3,
  codec: 4,
  values: 5,
  bytes: 6,
  storedBytes: 7,
  dataOffset: 9,
  dictionaryOffset: 11,
  statistics: 12,
  bloomFilterOffset: 14,
  sizes: 16,
} as const;
export const Statistics = {
  legacyMax: 1,
  legacyMin: 2,
  nulls: 3,
  distinct: 4,
  max: 5,
  min: 6,
  maxIsExact: 7,
  minIsExact: 8,
  nans: 9,
} as const;
export const PageHeader = {
  type: 1,
  bytes: 2,
  storedBytes: 3,
  checksum: 4,
  data: 5,
  dictionary: 7,
  dataV2: 8,
} as const;
export const DataPage = { values: 1, encoding: 2, definitionEncoding: 3, repetitionEncoding: 4 } as const;
export const DataPageV2 = { values: 1, encoding: 4, definitionBytes: 5, repetitionBytes: 6, isCompressed: 7 } as const;
export const DictionaryPage = { values: 1, encoding: 2 } as const;
export const KeyValue = { key: 1, value: 2 } as const;
export const SortingColumn = { leaf: 1, descending: 2, nullsFirst: 3 } as const;
export const DecimalType = { scale: 1, precision: 2 } as const;
/** For times and timestamps alike. */
export const TimeType = { isUtc: 1, unit: 2 } as const;
export const IntegerType = { isSigned: 2 } as const;
export const SizeStatistics = { textBytes: 1 } as const;
export const ColumnOrder = { byType: 1, totalFloat: 2 } as const;
