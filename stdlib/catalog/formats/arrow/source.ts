import type { FileRequest, InspectContext } from "../../../../compiler/catalog/source.js";
import type { LowerContext } from "../../../../compiler/lower/context.js";
import { type Flow, makeFlow } from "../../../../compiler/lower/flow.js";
import type { Scan } from "../../../../compiler/plan/plan.js";
import type { Source } from "../../../../compiler/plan/source.js";
import { blocksFor, type RecordBlock } from "../../../../runtime/formats/arrow/messages.js";
import { type ColumnNode, columnNodes } from "../../../../runtime/formats/arrow/nodes.js";
import { type ArrowPartition, indexFile } from "../../../../runtime/formats/arrow/scan.js";
import { located } from "../../../../runtime/formats/binary/damage.js";
import { TYPES_KEY } from "../../../../runtime/formats/stored-types.js";
import { callOperator } from "../../../../runtime/kernel/registry.js";
import { withFile } from "../../../../runtime/storage/index.js";
import type { StoredFile } from "../../../../runtime/storage/storage.js";
import { inParallel } from "../../../../runtime/storage/throttle.js";
import { emptyScan, fileSource, finishFileScan, listInputs, planFileScan } from "../files.js";
import {
  checkReadable,
  type FileColumns,
  fileColumns,
  mergeColumns,
  partitionRuns,
  type RowRun,
  rowsIn,
  storedColumns,
} from "../typed-files.js";

interface ArrowFile {
  readonly columns: FileColumns<ColumnNode>;
  readonly records: readonly (RecordBlock & RowRun & { readonly file: number })[];
}

async function inspectFile(stored: StoredFile, file: number): Promise<ArrowFile> {
  try {
    const { schema, records } = await withFile(stored, indexFile);
    return {
      columns: fileColumns(columnNodes(schema), schema.metadata?.get(TYPES_KEY)),
      records: records.map((record) => ({ ...record, file, bytes: record.block.bodyLength + 1 })),
    };
  } catch (error) {
    throw located(error, "Arrow", stored.name);
  }
}

export async function inspectArrow(request: FileRequest, context: InspectContext): Promise<Source> {
  const set = await listInputs(request, context, [".arrow", ".arrows", ".feather", ".ipc"]);
  const files = await inParallel(set.files, (stored, file) => {
    context.signal?.throwIfAborted();
    return inspectFile(stored, file);
  });
  return fileSource(set, {
    ...mergeColumns(
      set,
      files.map(({ columns }) => columns),
    ),
    rows: rowsIn(files.flatMap(({ records }) => records)),
    detail: { files, lower: lowerScan },
    isImplied: true,
  });
}

function lowerScan(scan: Scan, context: LowerContext): Flow {
  checkReadable(scan);
  const { set, detail, columns, files } = planFileScan<{ readonly files: readonly ArrowFile[] }>(scan, context.catalog);
  const runs = partitionRuns(
    scan,
    context,
    set.partitionBytes,
    files.map((file) => detail.files[file].records),
  );
  if (runs.length === 0) return emptyScan(scan);
  const partitions = runs.map(
    (run): ArrowPartition => ({
      file: set.files[run[0].file],
      columns: storedColumns(detail.files[run[0].file].columns, columns),
      messages: blocksFor(run).map(({ offset }) => offset),
    }),
  );
  const flow = makeFlow({
    name: "scan-arrow",
    partitions: runs.length,
    inputs: [],
    operator: callOperator(
      "scanArrow",
      columns.map(({ type }) => type),
    ),
    args: partitions,
    schema: columns,
    rowCounts: runs.map(rowsIn),
    span: scan.span,
  });
  return finishFileScan(
    scan,
    flow,
    runs.map((run) => run[0].file),
  );
}
