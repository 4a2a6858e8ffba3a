/** Parquet files that a table's log or a merge has chosen, as a source that the `parquet` connector scans. */

import { contentHash } from "../../../compiler/content-hash.js";
import type { InspectContext } from "../../../compiler/lower/connector.js";
import { paced } from "../../../compiler/pace.js";
import type { Source } from "../../../compiler/plan/source.js";
import { type FileDetail, sourceOf } from "../files/connector.js";
import type { FileSet } from "../files/format.js";
import { readerOf } from "./reader.js";
import type { ParquetFile, ParquetView } from "./statistics.js";

export interface ChosenFiles extends Pick<FileSet, "files">, Partial<Pick<FileSet, "declared" | "folderColumns">> {
  /** The declared columns are all that the files hold, even if none of them has some. */
  readonly declaresAll?: boolean;
  readonly view: ParquetView;
  /** Tells it from other views of the same files. */
  readonly viewId: unknown;
}

export interface OpenedFiles {
  readonly source: Source<FileDetail>;
  readonly files: readonly ParquetFile[];
}

/** Reads their footers. There may be no files. */
export async function openChosen(chosen: ChosenFiles, context: InspectContext): Promise<OpenedFiles> {
  const { files, declared = [], folderColumns = [], view, viewId } = chosen;
  const set: FileSet = {
    request: { connector: "parquet", locations: [files[0]?.name ?? ""], options: {} },
    files,
    declared,
    folderColumns,
    partitionBytes: context.partitionBytes,
    skipsBadRows: false,
    formats: [],
    warnings: [],
  };
  const reader = readerOf(view);
  const contents = await reader.inspect(set, context);
  const source = await paced(
    sourceOf(reader, set, chosen.declaresAll ? { ...contents, schema: declared } : contents),
    context.signal,
  );
  return { source: { ...source, id: contentHash([source.id, viewId, view.deletions]) }, files: contents.found };
}
