import type { ColumnStatistics } from "../../../compiler/plan/source.js";
import { type Bounds, castBounds } from "../../../runtime/formats/binary/bounds.js";
import { losesNanoseconds } from "../../../runtime/formats/binary/numbers.js";
import { PANDAS_KEY } from "../../../runtime/formats/binary/pandas.js";
import type { Deletions, DeletionVector } from "../../../runtime/formats/parquet/deletion-vectors.js";
import {
  ColumnChunk,
  ColumnMetaData,
  ColumnOrder,
  Physical,
  RowGroup,
  SizeStatistics,
  SortingColumn,
  Statistics,
} from "../../../runtime/formats/parquet/format.js";
import { withArrowTypes } from "../../../runtime/formats/parquet/read/arrow-types.js";
import { isHashable } from "../../../runtime/formats/parquet/read/bloom.js";
import {
  type Chunk,
  type Footer,
  parseChunk,
  type RowGroupInfo,
} from "../../../runtime/formats/parquet/read/footer.js";
import {
  type LeafNode,
  leavesOf,
  type Node,
  type ParquetSchema,
} from "../../../runtime/formats/parquet/read/schema.js";
import {
  boundsFrom,
  type Extent,
  type PageIndex,
  type RowSpan,
} from "../../../runtime/formats/parquet/read/skipping.js";
import type { Struct } from "../../../runtime/formats/parquet/thrift.js";
import {
  type DataType,
  type Field,
  findColumn,
  isTimestamp,
  type Schema,
  sameType,
} from "../../../runtime/vector/types.js";
import { compareValues, type Value } from "../../../runtime/vector/value.js";
import { type FileColumns, fileColumns, type RowRun, rowsIn } from "../files/typed-files.js";

/** Shows a source's files as other than they are stored. */
export interface ParquetView {
  /** Called once for files that describe their columns alike. */
  columns?(stored: FileColumns<Node>, schema: ParquetSchema): FileColumns<Node>;
  /** For each file, the rows that don't count. */
  readonly deletions?: readonly (DeletionVector | undefined)[];
}

/** A row group, with what its file's footer says of it. */
export interface Group extends RowRun {
  readonly file: ParquetFile;
  readonly info: RowGroupInfo;
  /** The rows to read, if it stands for only a piece of the row group. */
  readonly span?: RowSpan;
}

/** How many row groups the planner's guesses come from. */
const SAMPLED_GROUPS = 16;
/** What an entry of a dictionary usually takes once it is compressed, within a factor of two. */
const ENTRY_BYTES = 4;
const MOST_CODE_BYTES = 4;
const SPARK_KEY = "org.apache.spark.sql.parquet.row.metadata";

export class ParquetFile {
  readonly storedColumns: FileColumns<Node>;
  /** As the view shows them. */
  readonly columns: FileColumns<Node>;
  readonly deletions: Deletions | undefined;
  readonly groups: readonly Group[];
  private readonly createdBy: string;
  private readonly knownBounds = new Map<RowGroupInfo, Bounds[]>();

  constructor(
    /** Among the source's files. */
    readonly position: number,
    readonly footer: Footer,
    private readonly folderKeys: Schema,
    view: ParquetView,
    /** Another file of the source, whose columns this one takes if it describes them alike. */
    other?: ParquetFile,
  ) {
    const { schema, metadata, groups } = footer;
    this.groups = groups.map((info) => {
      const bytes = Math.max(info.struct.number(RowGroup.bytes) ?? 0, 1);
      return { file: this, info, rows: info.rows, bytes };
    });
    this.createdBy = footer.createdBy;
    // Other tools keep Spark's metadata when they write its rows again.
    const isInMicros = this.createdBy.startsWith("parquet-mr") && metadata.has(SPARK_KEY);
    const facts = { metadata, rows: rowsIn(this.groups), isOwn: this.isOwn, isInMicros };
    const vector = view.deletions?.[position];
    this.deletions = vector && { ...vector, fileRows: facts.rows };
    const isAlike =
      other?.footer.schema === schema && other.footer.metadata === metadata && other.createdBy === this.createdBy;
    // A pandas index counts only in a file of its length.
    if (isAlike && (!metadata.has(PANDAS_KEY) || rowsIn(other.groups) === facts.rows)) {
      this.storedColumns = other.storedColumns;
      this.columns = other.columns;
      return;
    }
    this.storedColumns = fileColumns(withArrowTypes(schema, metadata).columns, facts, (node) =>
      leavesOf(node).some(({ numbers }) => numbers && losesNanoseconds(numbers)),
    );
    this.columns = view.columns?.(this.storedColumns, schema) ?? this.storedColumns;
  }

  private get isOwn(): boolean {
    return this.createdBy.startsWith("tdq");
  }

  /** What is certain of a column, read as `type`, in a row group. */
  bounds(info: RowGroupInfo, field: Field): Bounds {
    if (!this.columns.has(field.name)) return findColumn(this.folderKeys, field.name) < 0 ? { nulls: "all" } : {};
    const leaf = this.leafOf(field);
    if (!leaf) return this.rescaledBounds(info, field);
    const known = this.knownBounds.get(info) ?? [];
    this.knownBounds.set(info, known);
    known[leaf.leaf] ??= this.readBounds(leaf, info);
    return known[leaf.leaf];
  }

  /** Timestamps keep their order when they are read with the other precision. */
  private rescaledBounds(info: RowGroupInfo, { name, type }: Field): Bounds {
    const column = this.columns.get(name);
    if (typeof column !== "object" || !isTimestamp(column.decoded) || !isTimestamp(type)) return {};
    return castBounds(column.decoded, type, this.bounds(info, { name, type: column.decoded }));
  }

  private readBounds(leaf: LeafNode, { rows, chunks }: RowGroupInfo): Bounds {
    const statistics = chunks.at(leaf.leaf)?.struct(ColumnChunk.metaData)?.struct(ColumnMetaData.statistics);
    if (!statistics) return {};
    const nullCount = leaf.defined === 0 ? 0 : (statistics.number(Statistics.nulls) ?? -1);
    const nulls = nullCount === 0 ? "none" : nullCount === rows ? "all" : undefined;
    return boundsFrom(leaf, this.endsOf(leaf, statistics), nulls, statistics.number(Statistics.nans) !== 0);
  }

  /** Where a column's page index lies, if it has one whose bounds can be trusted. */
  pageIndex({ chunks }: RowGroupInfo, field: Field): PageIndex | undefined {
    const leaf = this.leafOf(field);
    const struct = leaf && this.isOrderedByType(leaf) ? chunks.at(leaf.leaf) : undefined;
    const extent = (start: number, length: number): Extent => [struct?.number(start) ?? 0, struct?.number(length) ?? 0];
    const bounds = extent(ColumnChunk.columnIndexStart, ColumnChunk.columnIndexBytes);
    const rows = extent(ColumnChunk.offsetIndexStart, ColumnChunk.offsetIndexBytes);
    return [...bounds, ...rows].every((number) => number > 0) ? { bounds, rows } : undefined;
  }

  /** Where a column's Bloom filter starts, if it has one that values can be looked up in. */
  bloomFilter({ chunks }: RowGroupInfo, field: Field): number | undefined {
    const leaf = this.leafOf(field);
    const metaData = leaf && isHashable(leaf) ? chunks.at(leaf.leaf)?.struct(ColumnChunk.metaData) : undefined;
    const start = metaData?.number(ColumnMetaData.bloomFilterOffset) ?? 0;
    return start > 0 ? start : undefined;
  }

  /** Undefined if it is encrypted or lies in another file. */
  chunk({ chunks, rows }: RowGroupInfo, { leaf }: LeafNode): Chunk | undefined {
    return parseChunk(chunks.at(leaf) as Struct, rows, this.footer.offset);
  }

  /** Other writers record the order that their user claims. tdq records the columns that it saw ascend. */
  ascends({ struct }: RowGroupInfo, field: Field): boolean {
    const leaf = this.isOwn ? this.leafOf(field)?.leaf : undefined;
    return struct.structs(RowGroup.sortingColumns).some((column) => column.number(SortingColumn.leaf) === (leaf ?? -1));
  }

  /** The leaf of a flat column whose values are the same when read as the field's type. */
  leafOf({ name, type }: Field): LeafNode | undefined {
    const column = this.columns.get(name);
    if (typeof column !== "object" || column.node.kind !== "leaf") return undefined;
    const isWhole = ({ kind }: DataType): boolean => kind === "int" || kind === "int64";
    return sameType(column.decoded, type) || (isWhole(column.decoded) && isWhole(type)) ? column.node : undefined;
  }

  /** Whether the current fields of its statistics follow the order of its values. */
  private isOrderedByType({ leaf, numbers, isUnordered }: LeafNode): boolean {
    const storage = numbers?.storage;
    // The first C++ writer compared the bytes of decimals wrongly.
    const isWrong = storage === "big-endian" && this.createdBy.startsWith("parquet-cpp version");
    if (isUnordered || isWrong || storage === "int96") return false;
    const order = this.footer.orders[leaf];
    return order?.has(ColumnOrder.byType) || (storage === "float" && order?.has(ColumnOrder.totalFloat));
  }

  private endsOf(leaf: LeafNode, statistics: Struct): (Uint8Array | undefined)[] {
    if (leaf.isUnordered) return [];
    if (this.isOrderedByType(leaf) && (statistics.has(Statistics.min) || statistics.has(Statistics.max))) {
      return [statistics.bytes(Statistics.min), statistics.bytes(Statistics.max)];
    }
    const storage = leaf.numbers?.storage;
    // The legacy fields were compared as signed, whatever the type.
    const isSigned = storage === "signed" || leaf.physical === Physical.float || leaf.physical === Physical.double;
    return isSigned ? [statistics.bytes(Statistics.legacyMin), statistics.bytes(Statistics.legacyMax)] : [];
  }
}

/** The least bounds that hold for all of these rows. */
export function boundsOf(field: Field, groups: readonly Group[]): Bounds {
  const parts = groups.map(({ file, info }) => file.bounds(info, field));
  const filled = parts.filter(({ nulls }) => nulls !== "all");
  const extreme = (which: "min" | "max", sign: number): Value | undefined => {
    const ends = filled.map((bounds) => bounds[which]);
    if (ends.length === 0 || ends.includes(undefined)) return undefined;
    return (ends as Value[]).reduce((best, end) => (sign * compareValues(field.type, end, best) > 0 ? end : best));
  };
  return {
    min: extreme("min", -1),
    max: extreme("max", 1),
    nulls: parts.every(({ nulls }) => nulls === "none") ? "none" : undefined,
    nan: parts.some(({ nan }) => nan),
  };
}

export function guessStatistics(field: Field, all: readonly Group[]): ColumnStatistics {
  const step = Math.ceil(all.length / SAMPLED_GROUPS);
  const groups = all.filter((_, i) => i % step === 0 || i === all.length - 1);
  const { min, max } = boundsOf(field, groups);
  let [rows, nulls, bytes] = [0, 0, 0];
  let distinct: number | undefined = 0;
  for (const group of groups) {
    const metaData = group.info.chunks.at(group.file.leafOf(field)?.leaf ?? -1)?.struct(ColumnChunk.metaData);
    if (!metaData) return {};
    const statistics = metaData.struct(ColumnMetaData.statistics);
    const stated = statistics?.number(Statistics.distinct) ?? entriesIn(metaData, group.rows);
    // Only a count far below the group's rows says that other groups hold the same values.
    const isFew = stated !== undefined && (all.length === 1 || stated < group.rows / 8);
    distinct = isFew && distinct !== undefined ? Math.max(distinct, stated) : undefined;
    rows += group.rows;
    nulls += statistics?.number(Statistics.nulls) ?? 0;
    const endBytes =
      (statistics?.bytes(Statistics.min)?.length ?? 0) + (statistics?.bytes(Statistics.max)?.length ?? 0);
    const guessed = Math.max(
      (metaData.number(ColumnMetaData.bytes) ?? 0) - 4 * group.rows,
      (group.rows * endBytes) / 2,
    );
    bytes += metaData.struct(ColumnMetaData.sizes)?.number(SizeStatistics.textBytes) ?? guessed;
  }
  if (rows === 0) return {};
  const isText = field.type.kind === "string" || field.type.kind === "bytes";
  const isOrderedByGroup =
    groups.length > 1 && min !== undefined && distinct !== undefined && startsApart(field, groups);
  return {
    min,
    max,
    distinct: isOrderedByGroup ? (distinct ?? 0) * all.length : distinct || undefined,
    nullFraction: Math.min(1, Math.max(0, nulls / rows)),
    width: isText ? Math.max(1, bytes / rows) : undefined,
  };
}

/** About the entries of a dictionary that holds all of a chunk's values. Few writers state their number. */
function entriesIn(metaData: Struct, rows: number): number | undefined {
  const start = metaData.number(ColumnMetaData.dictionaryOffset) ?? 0;
  const storedBytes = (metaData.number(ColumnMetaData.dataOffset) ?? 0) - start;
  // A writer whose dictionary is full goes on with plain values, which take more room than any codes.
  const isAllCoded = (metaData.number(ColumnMetaData.bytes) ?? Number.POSITIVE_INFINITY) < MOST_CODE_BYTES * rows;
  return start > 0 && storedBytes > 0 && isAllCoded ? Math.ceil(storedBytes / ENTRY_BYTES) : undefined;
}

/** Whether the last group's values all follow the first's, as in a sorted column. */
function startsApart(field: Field, groups: readonly Group[]): boolean {
  const [first, last] = [groups[0], groups[groups.length - 1]].map(({ file, info }) => file.bounds(info, field));
  return first.max !== undefined && last.min !== undefined && compareValues(field.type, first.max, last.min) < 0;
}
