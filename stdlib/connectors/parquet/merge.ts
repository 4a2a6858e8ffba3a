/**
 * Takes the rows that a merge replaces out of a folder's old parts, in two runs. The first joins the parts' keys with
 * the staged ones, and leaves a deletion vector for each part that holds any. The second copies those parts without the
 * deleted rows. So only keys are shuffled, and each part keeps its columns and its order.
 */

import { extname } from "node:path";
import { scanOf } from "../../../compiler/bind/binder.js";
import { hashExchange } from "../../../compiler/lower/exchange.js";
import { type Flow, mapFlow } from "../../../compiler/lower/flow.js";
import { ascending, sortPartitions, unusedName } from "../../../compiler/lower/ordering.js";
import { columnRef } from "../../../compiler/plan/expr.js";
import { equalMeansIdentical, namesOf } from "../../../compiler/plan/plan.js";
import type { Source } from "../../../compiler/plan/source.js";
import { keepColumns, projectOf } from "../../../compiler/verbs/common/plans.js";
import type { Join } from "../../../compiler/verbs/join/index.js";
import { RunError } from "../../../runtime/errors.js";
import { rowsLost } from "../../../runtime/exec/execute.js";
import { rowNumbers } from "../../../runtime/formats/binary/pandas.js";
import { type DeletionVector, WRITTEN_DELETIONS } from "../../../runtime/formats/parquet/deletion-vectors.js";
import { readStaged } from "../../../runtime/formats/write/operator.js";
import type { Rewrite } from "../../../runtime/io/commit/folder-write.js";
import type { StagedPart } from "../../../runtime/io/commit/manifest.js";
import { isData } from "../../../runtime/io/commit/parts.js";
import { folderStorageFor } from "../../../runtime/io/index.js";
import { joinPath } from "../../../runtime/io/paths.js";
import type { StoredFile } from "../../../runtime/io/storage.js";
import { valueAt } from "../../../runtime/vector/cells.js";
import {
  fieldOf,
  findColumn,
  formatName,
  formatSchema,
  formatType,
  INT,
  type Schema,
  sameSchema,
} from "../../../runtime/vector/types.js";
import { formatJson } from "../../../runtime/vector/values/text.js";
import { callOperator } from "../../../runtime/worker.js";
import type { FolderColumn, Merge } from "../files/format.js";
import { listInputs } from "../files/listing.js";
import { folderColumns } from "../files/path-columns.js";
import { rowsIn, schemaOf } from "../files/typed-files.js";
import { widerType } from "../files/writers.js";
import { type OpenedFiles, openChosen } from "./chosen-files.js";
import { parquet } from "./format.js";
import type { ParquetFile, ParquetView } from "./statistics.js";

/** An old part that holds some of the keys. */
interface Touched {
  readonly stored: StoredFile;
  readonly file: ParquetFile;
  readonly vector: DeletionVector;
}

/** Two numbers, of a part and of a row in it. */
const MATCH_BYTES = 16;

export async function rewriteParts(merge: Merge): Promise<Rewrite[]> {
  const touched = await findTouched(merge);
  // One stage copies all the parts that have the same columns.
  const alike = new Map<string, Touched[]>();
  for (const part of touched.filter((part) => restOf(part) > 0)) {
    const columns = formatSchema(copiedColumns(part, merge));
    if (!alike.has(columns)) alike.set(columns, []);
    alike.get(columns)?.push(part);
  }
  const copies = new Map<Touched, StagedPart>();
  for (const parts of alike.values()) {
    for (const [i, copy] of (await copyRest(parts, merge)).entries()) copies.set(parts[i], copy);
  }
  return touched.map((part) => ({
    relative: part.stored.name.slice(merge.target.location.length),
    version: part.stored.version,
    rest: copies.get(part),
  }));
}

function restOf({ file, vector }: Touched): number {
  return rowsIn(file.groups) - vector.count;
}

async function findTouched(merge: Merge): Promise<Touched[]> {
  const { target, schema, staging, driver } = merge;
  const stagingFiles = await filesIn(staging);
  const fresh = merge.staged.map(({ name, folder }) => ({ ...stagingFiles(name), name: joinPath(folder, name) }));
  const old = await inFoldersOf(fresh, await oldParts(merge), merge);
  if (old.length === 0) return [];

  const [part, row] = ["#part", "#row"].map((name) => ({ name: unusedName(name, schema), type: INT }));
  const view: ParquetView = {
    columns: (stored) =>
      new Map([...stored].filter(([name]) => target.key.includes(name))).set(row.name, rowNumbers(row.name)),
  };
  async function openKeys(files: readonly StoredFile[], declared: Schema, more: FolderColumn[]): Promise<OpenedFiles> {
    const ofPaths = [...(await keysInPaths(files, merge)), ...more];
    return openChosen({ files, declared, folderColumns: ofPaths, view, viewId: "keys" }, { signal: driver.signal });
  }
  const numbers = [{ ...part, texts: [], values: [...old.keys()] }];
  let opened = await openKeys(old, [], numbers);
  const keys = commonKeys(opened.source, merge);
  // A declared type never changes a value, where a cast could make two keys one.
  if (!sameSchema(keys, keyFields(opened.source.schema, merge))) opened = await openKeys(old, keys, numbers);
  const { source: staged } = await openKeys(fresh, keys, []);
  const join = semiJoin(opened.source, staged, keys, [part.name, row.name]);
  const vectors = driver.run(join, (matches) => writeVectors(matches, staged.statistics.rows, merge));

  const found: [number, number, string, number, number][] = [];
  for await (const { length, columns } of vectors) {
    for (let i = 0; i < length; i++) {
      found.push(WRITTEN_DELETIONS.map(({ type }, c) => valueAt(type, columns[c], i)) as (typeof found)[number]);
    }
  }
  const vectorFiles = await filesIn(staging);
  return found.map(([position, count, name, offset, size]) => ({
    stored: old[position],
    file: opened.files[position],
    vector: { count, stored: { file: vectorFiles(name), offset, size } },
  }));
}

/** The parts that a source would read, named as if it had the target's location. */
async function oldParts({ folder, existing, target, formats, driver }: Merge): Promise<StoredFile[]> {
  const endings = ["", ...parquet.extensions];
  // A source would take the notes of a folder without parts for its data.
  if (!existing.some((relative) => isData(relative) && endings.includes(extname(relative).toLowerCase()))) return [];
  const request = { connector: parquet.name, locations: [folder], options: {} };
  const { files } = await listInputs(request, { signal: driver.signal }, parquet, formats);
  return files.map((file) => ({ ...file, name: target.location + file.path.slice(folder.length + 1) }));
}

/** Finds the files that a staging folder has now, by name. */
async function filesIn(staging: string): Promise<(name: string) => StoredFile> {
  const entries = await (await folderStorageFor(staging)).list(staging);
  const states = new Map(entries.map(({ relative, size, version }) => [relative, { size, version }]));
  return (name) => {
    const [path, state] = [joinPath(staging, name), states.get(name)];
    if (!state) throw new RunError("write-failed", `the staged file ${path} is lost`);
    return { path, name: path, ...state };
  };
}

function keyFields(schema: Schema, { target }: Merge): Schema {
  return target.key.flatMap((name) => schema[findColumn(schema, name)] ?? []);
}

/** The columns of the key that are `partition_by` keys too. */
async function keysInPaths(files: readonly StoredFile[], merge: Merge): Promise<FolderColumn[]> {
  const declared = keyFields(merge.schema, merge).filter(({ name }) => merge.target.partitionBy.includes(name));
  if (declared.length === 0) return [];
  return (await folderColumns(files, declared)).filter(({ name }) => findColumn(declared, name) >= 0);
}

/** Where folders are named by columns of the key, only those that the new rows name too can hold their keys. */
async function inFoldersOf(
  fresh: readonly StoredFile[],
  old: readonly StoredFile[],
  merge: Merge,
): Promise<StoredFile[]> {
  const columns = (await keysInPaths([...old, ...fresh], merge)).filter(({ type }) => equalMeansIdentical(type));
  const keyOf = (file: number): string => columns.map(({ type, values }) => formatJson(type, values[file])).join();
  const wanted = new Set(fresh.map((_, i) => keyOf(old.length + i)));
  return old.filter((_, i) => wanted.has(keyOf(i)));
}

/** The key's columns, in types that hold the old values and the new. */
function commonKeys(old: Source, merge: Merge): Schema {
  return keyFields(merge.schema, merge).map(({ name, type: fresh }) => {
    const stored = old.schema[findColumn(old.schema, name)]?.type;
    const type = stored && !old.unreadable?.has(name) ? widerType(stored, fresh) : undefined;
    if (type) return { name, type };
    const problem = stored
      ? `has ${formatName(name)} as ${formatType(stored)}, not ${formatType(fresh)}`
      : `has no column ${formatName(name)}`;
    throw new RunError("target-refused", `${merge.target.location} ${problem}`, {
      hint: "merge by a key that its rows have",
    });
  });
}

/** Some columns of the old rows whose keys are among the new. */
function semiJoin(old: Source, fresh: Source, keys: Schema, given: readonly string[]): Join {
  const left = keepColumns(scanOf(old), [...namesOf(keys), ...given]);
  const items = keys.map((key, i) => ({ name: unusedName(`#key${i}`, left.schema), expr: columnRef(key) }));
  const right = projectOf(scanOf(fresh), items);
  const schema = given.map((name) => fieldOf(left.schema, name));
  return { kind: "join", how: "semi", left, right, leftKeys: namesOf(keys), rightKeys: namesOf(right.schema), schema };
}

function writeVectors(matches: Flow, rows: number, { context, staging }: Merge): Flow {
  const [part, row] = namesOf(matches.schema);
  const partitions = context.partitionsFor(rows * MATCH_BYTES);
  const grouped = hashExchange(matches, [part], partitions, "each old part gets one deletion vector", context);
  const operator = callOperator("writeDeletions", staging);
  const sorted = sortPartitions(grouped, [ascending(part), ascending(row)]);
  return mapFlow(sorted, { name: "mark-replaced", operator, schema: WRITTEN_DELETIONS });
}

/** The columns of a part, unless a copy would lose something of one. */
function copiedColumns({ stored, file }: Touched, { target }: Merge): Schema {
  for (const [name, column] of file.storedColumns) {
    if (typeof column !== "string" && !column.isRounded) continue;
    const form = typeof column === "string" ? `as ${column}` : "in nanoseconds";
    const message = `${target.location} holds ${stored.name}, which stores ${formatName(name)} ${form}: tdq can't copy that`;
    throw new RunError("target-refused", message, { hint: "merge with the tool that wrote it" });
  }
  return schemaOf(file.storedColumns);
}

/** Stages a copy of each part without its deleted rows. */
async function copyRest(parts: readonly Touched[], { driver, stage }: Merge): Promise<StagedPart[]> {
  const view = { deletions: parts.map(({ vector }) => vector) };
  const chosen = { files: parts.map(({ stored }) => stored), view, viewId: "rest" };
  // Each part is one partition.
  const { source } = await openChosen(chosen, { signal: driver.signal, partitionBytes: Number.MAX_SAFE_INTEGER });
  const tasks = await readStaged<StagedPart>(driver.run(scanOf(source), stage));
  return parts.map((part, i) => {
    if (tasks[i]?.rows !== restOf(part)) throw rowsLost(restOf(part), tasks[i]?.rows ?? 0);
    return tasks[i].receipts[0];
  });
}
