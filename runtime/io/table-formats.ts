/**
 * Delta Lake, Iceberg and Hudi keep a log that says which of a table's files count. The others stay in the folder with
 * rows that were deleted or replaced, so such a folder can't be read, or written, as a plain one. A Spark stream's log
 * likewise tells the committed files from those of failed batches.
 */

import fs from "node:fs";
import { pauseIfDue } from "../pause.js";
import { parseFolderName } from "./folder-names.js";
import { folderStorageFor } from "./index.js";
import { ifPossible } from "./local.js";
import { baseName, joinPath, parentOf, schemeOf } from "./paths.js";
import { type StoredFile, unlessDenied } from "./storage.js";

export interface LakeTable {
  readonly format: "Delta Lake" | "Iceberg" | "Hudi" | "Spark streaming";
  /** The folder that holds the log. */
  readonly root: string;
}

interface Layout {
  readonly format: LakeTable["format"];
  /** The log's folder, in the table's. */
  readonly log: string;
  /** The names of files that only such a log has. Absent if the folder's name is proof enough. */
  readonly logFile?: RegExp;
  /** How the names of files that every such log has start, which keeps a remote listing short. */
  readonly prefixes: readonly string[];
  /** Its files can be of any format, but lie only beside the log or in `key=value` folders. */
  readonly isSink?: boolean;
}

/** What the other tables call their data files. Some writers give them no ending. */
const TABLE_DATA = /\.(parquet|orc|avro)$|\/[^./]+$/i;

const LAYOUTS: readonly Layout[] = [
  { format: "Delta Lake", log: "_delta_log", prefixes: [""] },
  { format: "Hudi", log: ".hoodie", prefixes: ["hoodie.properties"] },
  {
    format: "Iceberg",
    log: "metadata",
    logFile: /^(v\d+|\d+-[\w-]+)(\.gz)?\.metadata\.json(\.gz)?$|^version-hint\.text$/,
    prefixes: ["0", "v"],
  },
  { format: "Spark streaming", log: "_spark_metadata", prefixes: [""], isSink: true },
];

/** Such as "an Iceberg table". */
export function describeTable({ format }: LakeTable): string {
  return `${format === "Iceberg" ? "an" : "a"} ${format} table`;
}

/** Whether a listing must enter a folder of this name for `tablesIn` to see the tables. */
export function isLogFolder(name: string): boolean {
  return LAYOUTS.some(({ log }) => log === name);
}

/** The tables whose logs are among the files listed below `folder`. */
export function tablesIn(folder: string, relatives: Iterable<string>): LakeTable[] {
  const tables = new Map<string, LakeTable>();
  for (const relative of relatives) {
    const parent = parentOf(relative);
    const layout = LAYOUTS.find((layout) => layout.log === baseName(parent) && isLogFile(layout, baseName(relative)));
    if (layout) tables.set(parent, { format: layout.format, root: joinPath(folder, parentOf(parent)) });
  }
  return [...tables.values()];
}

/** The table in which a file would lie, directly or through symbolic links. The absolute path need not exist. */
export async function tableAround(file: string): Promise<LakeTable | undefined> {
  return findTable(await foldersHolding([file]), LAYOUTS, new Set());
}

/**
 * The table that some of the files found in a folder belong to. `listed` are the tables that the listing showed.
 * `checked` has the paths of logs that are known not to exist, and gains those that this looks for.
 */
export async function tableOfFiles(
  folder: string,
  found: readonly StoredFile[],
  listed: readonly LakeTable[],
  checked: Set<string>,
  signal?: AbortSignal,
): Promise<LakeTable | undefined> {
  const files = found.map(({ path }) => path);
  const data = files.filter((path) => TABLE_DATA.test(path));
  for (const isSink of [false, true]) {
    const [layouts, paths] = [LAYOUTS.filter((layout) => isSink === !!layout.isSink), isSink ? files : data];
    const holds = ({ format, root }: LakeTable): boolean =>
      layouts.some((layout) => layout.format === format) && paths.some((path) => path.startsWith(`${root}/`));
    const folders = schemeOf(folder) === "local" || paths.length === 0 ? await foldersHolding(paths, signal) : [folder];
    const table = listed.find(holds) ?? (await findTable(folders, layouts, checked, signal));
    if (table) return table;
  }
  return undefined;
}

/** Where the logs of a table in this folder would be. */
export function logsIn(folder: string): string[] {
  return LAYOUTS.map(({ log }) => joinPath(folder, log));
}

async function foldersHolding(files: readonly string[], signal?: AbortSignal): Promise<string[]> {
  const folders = new Set(files.map(parentOf));
  if (files.length === 0 || schemeOf(files[0]) !== "local") return [...folders];
  for (const folder of [...folders]) {
    folders.add(nearestRealPath(folder));
    await pauseIfDue(signal);
  }
  for (const file of files) {
    if (ifPossible(() => fs.lstatSync(file).isSymbolicLink())) folders.add(parentOf(nearestRealPath(file)));
    await pauseIfDue(signal);
  }
  return [...folders];
}

async function findTable(
  folders: readonly string[],
  layouts: readonly Layout[],
  checked: Set<string>,
  signal?: AbortSignal,
): Promise<LakeTable | undefined> {
  for (const folder of folders) {
    const looks: Promise<LakeTable | undefined>[] = [];
    for (const layout of layouts) {
      for (let root = folder; root !== ""; root = parentOf(root)) {
        const log = joinPath(root, layout.log);
        if (!checked.has(log)) looks.push(tableAt(root, layout));
        checked.add(log);
        if (root === parentOf(root) || (layout.isSink && !parseFolderName(baseName(root)))) break;
      }
    }
    const table = (await Promise.all(looks)).find((found) => found !== undefined);
    if (table) return table;
    await pauseIfDue(signal);
  }
  return undefined;
}

/** Where a local path leads, or its nearest ancestor that exists. The folders above the data need not be readable. */
function nearestRealPath(path: string): string {
  const real = ifPossible(() => fs.realpathSync.native(path))?.replaceAll("\\", "/");
  return real ?? (parentOf(path) === path ? path : nearestRealPath(parentOf(path)));
}

function isLogFile({ logFile }: Layout, name: string): boolean {
  return logFile?.test(name) ?? true;
}

/** Credentials are often limited to a prefix, so a refusal counts as no table. Any other failure proves nothing. */
async function tableAt(root: string, layout: Layout): Promise<LakeTable | undefined> {
  const [log, table] = [joinPath(root, layout.log), { format: layout.format, root }];
  const wanted = (relative: string, isFolder = false): boolean => !isFolder && isLogFile(layout, relative);
  if (schemeOf(root) === "local") {
    const exists = (): boolean =>
      fs.existsSync(log) && (!layout.logFile || fs.readdirSync(log).some((name) => wanted(name)));
    return ifPossible(exists) ? table : undefined;
  }
  const storage = await folderStorageFor(root);
  const listings = await Promise.all(
    layout.prefixes.map((prefix) => unlessDenied(storage.list(log, { prefix, wanted }))),
  );
  return listings.some((entries) => entries?.some(({ relative }) => wanted(relative))) ? table : undefined;
}
