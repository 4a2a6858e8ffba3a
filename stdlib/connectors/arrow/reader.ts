import type { LowerContext } from "../../../compiler/lower/context.js";
import { blocksFor, type RecordBlock } from "../../../runtime/formats/arrow/messages.js";
import { type ColumnNode, columnNodes, roundsNanoseconds } from "../../../runtime/formats/arrow/nodes.js";
import { type ArrowPartition, indexFile } from "../../../runtime/formats/arrow/scan.js";
import { located } from "../../../runtime/formats/binary/columns.js";
import { withFile } from "../../../runtime/io/index.js";
import type { StoredFile } from "../../../runtime/io/storage.js";
import { callOperator } from "../../../runtime/worker.js";
import type { FileScan } from "../files/format.js";
import {
  type FileColumns,
  fileColumns,
  partitionRuns,
  type RowRun,
  rowsIn,
  storedColumns,
  type TypedSplit,
  typedReader,
} from "../files/typed-files.js";

interface ArrowFile {
  readonly columns: FileColumns<ColumnNode>;
  readonly groups: readonly (RecordBlock & RowRun & { readonly file: number })[];
}

async function open(stored: StoredFile, file: number): Promise<ArrowFile> {
  try {
    const { schema, records, isOwn } = await withFile(stored, indexFile);
    const facts = { metadata: schema.metadata, rows: records.reduce((sum, { rows }) => sum + rows, 0), isOwn };
    return {
      columns: fileColumns(columnNodes(schema), facts, ({ root }) => roundsNanoseconds(root)),
      groups: records.map((record) => ({ ...record, file, bytes: record.block.bodyLength + 1 })),
    };
  } catch (error) {
    throw located(error, "Arrow", stored.name);
  }
}

function split(
  scan: FileScan<readonly ArrowFile[]>,
  wanted: readonly number[],
  context: LowerContext,
): TypedSplit<ArrowPartition> {
  const files = scan.contents.found;
  const records = wanted.map((file) => files[file].groups);
  const parts = partitionRuns(scan, context, records).map((run) => {
    const [{ file, firstRow }] = run;
    const range: ArrowPartition = {
      file: scan.set.files[file],
      columns: storedColumns(files[file].columns, scan.columns),
      firstRow,
      messages: blocksFor(run).map(({ offset }) => offset),
    };
    return { file, rows: rowsIn(run), range };
  });
  return { parts };
}

export const arrowReader = typedReader({
  open,
  split,
  scan: (_, read) =>
    callOperator(
      "scanArrow",
      read.map(({ type }) => type),
    ),
  checkedScan: (spec) => callOperator("scanArrowChecked", spec),
});
