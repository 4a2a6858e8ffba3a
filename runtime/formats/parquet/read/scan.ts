// Reads a run of row groups. It skips what statistics rule out, applies the filters to their own columns, and decodes the
// others only for the rows that pass.

import type { GeneratedCode } from "../../../exec/generated.js";
import type { Operator, TaskContext } from "../../../exec/operator.js";
import { type ScanFilter, scanFilterOf } from "../../../exec/scan-filters.js";
import { openFile } from "../../../io/index.js";
import type { FileReader, StoredFile } from "../../../io/storage.js";
import type { Region } from "../../../kernels/heap.js";
import type { Batch } from "../../../vector/column.js";
import { inBatches } from "../../../vector/slice.js";
import { type DataType, sameType } from "../../../vector/types.js";
import type { Value } from "../../../vector/value.js";
import { type Bounds, mayPass } from "../../binary/bounds.js";
import { checkedScan, columnReaders, type FileColumns } from "../../binary/scan.js";
import type { Deletions, ListKept } from "../deletion-vectors.js";
import { mayHoldAny } from "./bloom.js";
import { FlatReader } from "./columns.js";
import { type PagedColumn, WindowCursor } from "./cursor.js";
import {
  Condition,
  type NumberRange,
  PublishedFilter,
  type RowFilter,
  rangeSelector,
  type Selector,
} from "./filters.js";
import type { Chunk } from "./footer.js";
import { NestedReader } from "./nested.js";
import { PageMemory } from "./page-memory.js";
import type { LeafNode, Node } from "./schema.js";
import { type PageIndex, type RowSpan, spansBesides, unwantedPages } from "./skipping.js";

export interface ParquetScanSpec {
  /** Of the columns to read. The first `outputs` are given, and only conditions read the others. */
  readonly types: readonly DataType[];
  readonly outputs: number;
  readonly conditions: readonly ConditionSpec[];
  readonly limits: readonly ColumnLimit[];
}

/** A predicate over the columns at some positions. A range of one number column needs no code. */
export type ConditionSpec = { readonly positions: readonly number[] } & (
  | { readonly code: GeneratedCode }
  | { readonly range: NumberRange }
);

/** The values that one column must have: those that the conditions imply, or those of a published filter. */
export interface ColumnLimit {
  readonly position: number;
  readonly filter: ScanFilter | { readonly id: string };
  /** If only a few values can pass. */
  readonly values?: readonly Value[];
}

/** What the footer says of a limit's column in one row group. */
export interface ChunkSummary {
  readonly bounds?: Bounds;
  readonly pages?: PageIndex;
  /** Where its Bloom filter starts. */
  readonly bloom?: number;
}

export interface RowGroupRead {
  readonly rows: number;
  /** The rows to read, if not all. */
  readonly span?: RowSpan;
  /** The rows before it in the file. */
  readonly firstRow: number;
  /** JSON that has, for each column, a `Chunk` for each leaf. Hashing and sending so many objects would delay the start. */
  readonly chunks: string;
  /** For each condition, whether statistics show that all rows meet it. */
  readonly areMet: readonly boolean[];
  /** For each limit. */
  readonly summaries: readonly ChunkSummary[];
}

/** A run of one file's row groups. It has all that the footer says of them, so a task reads only pages. */
export interface ParquetPartition extends FileColumns<Node> {
  readonly groups: readonly RowGroupRead[];
  readonly deletions?: Deletions;
  /** Those of more files, which the task reads next. */
  readonly others?: readonly ParquetPartition[];
}

/** Generated code needs the library of functions, which formats can't import. */
type MakeSelector = (spec: { readonly code: GeneratedCode }, region: Region, batchBytes: number) => Selector;

function chunksIn({ chunks }: RowGroupRead): Chunk[][] {
  return JSON.parse(chunks);
}

class Scan {
  readonly cursor: WindowCursor;
  readonly outputs: readonly number[];
  private readonly conditions: readonly RowFilter[];
  private readonly published: readonly RowFilter[];
  /** Those that the row group's rows have yet to pass. */
  private filters: RowFilter[] = [];

  constructor(
    private readonly spec: ParquetScanSpec,
    private readonly partition: ParquetPartition,
    private readonly file: FileReader,
    private readonly task: TaskContext,
    memory: PageMemory,
    region: Region,
    selectors: readonly Selector[],
  ) {
    const paged: PagedColumn[] = [];
    const reads = columnReaders("Parquet", partition, spec.types, (node, fail, position) => {
      const reader =
        node.kind === "leaf" ? new FlatReader(memory, node, region) : new NestedReader(memory, node, region);
      paged[position] = { reader, fail };
      return (selection) => reader.read(selection);
    });
    this.cursor = new WindowCursor(reads, paged, region);
    this.outputs = Array.from({ length: spec.outputs }, (_, position) => position);
    this.conditions = spec.conditions.map(({ positions }, i) => {
      const [stored, type] = [partition.columns[positions[0]], spec.types[positions[0]]];
      const isAsStored = stored && sameType(stored.decoded, type) && sameType(stored.type, type);
      return new Condition(positions, selectors[i], positions.length === 1 && isAsStored ? type : undefined, region);
    });
    this.published = spec.limits.flatMap(({ position, filter }) =>
      "id" in filter ? new PublishedFilter(position, () => scanFilterOf(task, filter.id)) : [],
    );
  }

  startGroup(group: RowGroupRead): void {
    const { rows, firstRow, areMet } = group;
    const chunks = chunksIn(group);
    this.cursor.paged.forEach((column, position) => {
      try {
        column?.reader.startGroup(chunks[position], rows);
      } catch (error) {
        column?.fail(error);
      }
    });
    const filters = [...this.conditions.filter((_, i) => !areMet[i]), ...this.published];
    for (const filter of filters) {
      const leaves = filter.positions.flatMap((position) => chunks[position]);
      filter.cost = leaves.reduce((cost, { length }) => cost + 1 + length / rows, 0);
    }
    this.cursor.startGroup(firstRow, [...this.outputs, ...filters.flatMap(({ positions }) => positions)]);
    this.filters = filters;
  }

  /** The filters for the next window. Those that drop the most rows for their work come first. */
  dueFilters(): RowFilter[] {
    return this.filters.filter((filter) => filter.isDue()).sort((a, b) => a.rank - b.rank);
  }

  async wantedSpans({ rows, span = [0, rows], summaries }: RowGroupRead): Promise<RowSpan[]> {
    const limits = this.spec.limits.flatMap(({ position, filter: stated, values }, i) => {
      const filter = "id" in stated ? scanFilterOf(this.task, stated.id) : stated;
      return filter ? { position, filter, values, ...summaries[i] } : [];
    });
    const { types } = this.spec;
    if (limits.some(({ position, filter, bounds }) => bounds && !mayPass(types[position], filter, bounds))) return [];
    let unwanted: RowSpan[] = [
      [0, span[0]],
      [span[1], rows],
    ];
    for (const { position, filter, values, pages, bloom } of limits) {
      if (!pages && !bloom) continue;
      const leaf = this.partition.columns[position]?.node as LeafNode;
      const { fail } = this.cursor.paged[position] as PagedColumn;
      if (bloom && values && !(await mayHoldAny(this.file, leaf, bloom, values).catch(fail))) return [];
      if (pages) unwanted = unwanted.concat(await unwantedPages(this.file, leaf, pages, rows, filter).catch(fail));
    }
    return spansBesides(unwanted, rows);
  }
}

async function keptRowsOf(file: StoredFile, deletions: Deletions): Promise<ListKept> {
  return (await import("../deletion-vectors.js")).readDeletions(file, deletions);
}

async function* scanParquet(
  spec: ParquetScanSpec,
  partition: ParquetPartition,
  task: TaskContext,
  selectors: readonly Selector[],
): AsyncGenerator<Batch> {
  const region = task.region.child();
  for (const part of [partition, ...(partition.others ?? [])]) {
    const listKept = part.deletions && (await keptRowsOf(part.file, part.deletions));
    const file = await openFile(part.file);
    region.clear();
    const memory = new PageMemory(
      file,
      part.groups.length > 0 ? chunksIn(part.groups[0]).flat().length : 1,
      task,
      region,
    );
    try {
      const scan = new Scan(spec, part, file, task, memory, region, selectors);
      const { cursor, outputs } = scan;
      for (const group of part.groups) {
        scan.startGroup(group);
        for (const [start, end] of await scan.wantedSpans(group)) {
          for (let row = start; row < end; row = cursor.end) {
            if (row >= cursor.pageEnd) await cursor.seek(row);
            cursor.startWindow(row, end);
            if (listKept) cursor.narrow(listKept(group.firstRow + row, cursor.length, cursor.kept));
            // Only a new page is worth a promise.
            for (const filter of scan.dueFilters()) {
              if (cursor.count > 0 && !cursor.areOpen(filter.positions)) await filter.open(cursor);
              if (cursor.count > 0) filter.apply(cursor);
            }
            const pause = task.checkpoint();
            if (pause) await pause;
            if (cursor.count === 0) continue;
            if (!cursor.areOpen(outputs)) await cursor.open(outputs);
            for (const batch of inBatches(cursor.columns(outputs))) yield batch;
          }
        }
        await memory.endGroup();
      }
    } finally {
      await memory.endGroup();
      memory.release();
      await file.close();
    }
  }
}

export function parquetScan(makeSelector: MakeSelector): Operator<ParquetScanSpec, Batch, Batch, ParquetPartition> {
  return (spec, _, task, partition) => {
    const selectorOf = (condition: ConditionSpec): Selector =>
      "range" in condition ? rangeSelector(condition.range) : makeSelector(condition, task.region, task.batchBytes);
    return scanParquet(spec, partition, task, spec.conditions.map(selectorOf));
  };
}

export const scanUnfiltered: Operator<readonly DataType[], Batch, Batch, ParquetPartition> = (
  types,
  _,
  task,
  partition,
) => scanParquet({ types, outputs: types.length, conditions: [], limits: [] }, partition, task, []);

export const scanParquetChecked = checkedScan(scanUnfiltered);
