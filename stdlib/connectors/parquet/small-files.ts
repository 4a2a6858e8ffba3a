/** Reads a Parquet file of records, such as a table's checkpoint, in the calling thread. Planning needs those before any task runs. */

import { namesOf } from "../../../compiler/plan/plan.js";
import { RunError } from "../../../runtime/errors.js";
import type { TaskContext } from "../../../runtime/exec/operator.js";
import type { StoredColumn } from "../../../runtime/formats/binary/columns.js";
import { readFooter } from "../../../runtime/formats/parquet/read/footer.js";
import { scanUnfiltered } from "../../../runtime/formats/parquet/read/scan.js";
import type { Node } from "../../../runtime/formats/parquet/read/schema.js";
import { withFile } from "../../../runtime/io/index.js";
import type { StoredFile } from "../../../runtime/io/storage.js";
import { Region } from "../../../runtime/kernels/heap.js";
import { pauseIfDue } from "../../../runtime/pause.js";
import { BATCH_BYTES } from "../../../runtime/vector/batch-bytes.js";
import { valueAt } from "../../../runtime/vector/cells.js";
import { TaskBudget } from "../../../runtime/vector/memory.js";
import { type DataType, formatName, recordOf } from "../../../runtime/vector/types.js";
import type { Value } from "../../../runtime/vector/value.js";
import { chunksOf, withUnreadFields } from "./reader.js";
import { ParquetFile } from "./statistics.js";

/** So much that every page is held whole, and nothing spills. */
const BUDGET_BYTES = 2 ** 40;

/**
 * Visits each row as a record. `choose` gives the fields to read of a column, out of those that it has. The others are
 * null, and a column for which it gives nothing is left out.
 */
export async function forEachRow(
  stored: StoredFile,
  choose: (column: string, fields: readonly string[]) => readonly string[] | undefined,
  signal: AbortSignal | undefined,
  visit: (type: DataType, row: readonly Value[]) => void,
): Promise<void> {
  const file = new ParquetFile(0, await withFile(stored, readFooter), [], {});
  const columns = file.footer.schema.columns.flatMap(({ name, node }): StoredColumn<Node>[] => {
    const fields = choose(
      name,
      typeof node === "object" && node.type.kind === "record" ? namesOf(node.type.fields) : [],
    );
    if (!fields) return [];
    if (typeof node === "string") {
      throw new RunError(
        "unreadable-column",
        `${stored.name} has ${node} in ${formatName(name)}, which tdq can't read`,
      );
    }
    return [withUnreadFields({ name, type: node.type, decoded: node.type, node, isRounded: false }, fields)];
  });
  const groups = file.groups.map((group) => {
    const chunks = JSON.stringify(columns.map((column) => chunksOf(stored, group, column)));
    return { rows: group.rows, firstRow: group.info.firstRow, chunks, areMet: [], summaries: [] };
  });
  if (columns.length === 0) return;
  const types = columns.map(({ type }) => type);
  const rowType = recordOf(columns.map(({ name, type }) => ({ name, type })));
  const task = ownTask(signal);
  try {
    for await (const batch of scanUnfiltered(types, [], task, { file: stored, columns, groups })) {
      for (let row = 0; row < batch.length; row++) {
        visit(
          rowType,
          types.map((type, i) => valueAt(type, batch.columns[i], row)),
        );
      }
    }
  } finally {
    task.region.release();
  }
}

function ownTask(signal: AbortSignal | undefined): TaskContext {
  const region = new Region();
  return {
    key: "inspect",
    partition: 0,
    memory: new TaskBudget(BUDGET_BYTES),
    region,
    batchBytes: BATCH_BYTES,
    spillFile() {
      throw new Error("its pages are too large");
    },
    checkpoint() {
      signal?.throwIfAborted();
      return pauseIfDue();
    },
    once: (_, make) => make(region),
  };
}
