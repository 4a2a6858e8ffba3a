/** Replays a table's log: the last checkpoint up to a version, and the commits from there on. */

import { RunError } from "../../../runtime/errors.js";
import { findFile, folderStorageFor } from "../../../runtime/io/index.js";
import { inParallel } from "../../../runtime/io/parallel.js";
import { joinPath } from "../../../runtime/io/paths.js";
import type { StoredFile } from "../../../runtime/io/storage.js";
import { compareStrings } from "../../../runtime/vector/value.js";
import type { Actions, AddedFile, LogicalFile, Metadata, Protocol } from "./actions.js";
import { badLog, unsupported } from "./errors.js";
import type { TableFolder } from "./locations.js";
import { readActions } from "./log-files.js";

export interface Snapshot {
  readonly version: number;
  readonly protocol: Protocol;
  readonly metadata: Metadata;
  /** Oldest first, whichever checkpoint they were read from. */
  readonly files: readonly AddedFile[];
  /** The files of the log that it follows from. */
  readonly basis: readonly StoredFile[];
}

const LOG = "_delta_log";
const COMMIT = /^(\d{20})\.json$/;
/** One file, one of several parts, or one with a UUID. */
const CHECKPOINT = /^(\d{20})\.checkpoint(?:\.parquet|\.(\d{10})\.(\d{10})\.parquet|\.[^.]+\.(?:json|parquet))$/;
/** How many commits are held at once, before they are applied. */
const COMMITS_IN_ROUND = 64;

const LATEST_READER_VERSION = 3;
/** A table with variants opens, but those columns can't be read. */
const READER_FEATURES: ReadonlySet<string> = new Set([
  ...["columnMapping", "deletionVectors", "timestampNtz", "v2Checkpoint", "vacuumProtocolCheck"],
  ...["typeWidening", "variantType", "variantShredding"].flatMap((name) => [name, `${name}-preview`]),
]);

interface Checkpoint {
  readonly version: number;
  readonly parts: readonly StoredFile[];
}

/** `wanted` is a version, or undefined for the latest. */
export async function readSnapshot(
  table: TableFolder,
  wanted: number | undefined,
  signal?: AbortSignal,
): Promise<Snapshot> {
  const { version, checkpoint, commits } = await chooseFiles(table, wanted);
  const state = new State(table);
  const read = (files: readonly StoredFile[]): Promise<Actions[]> =>
    inParallel(files, (file) => readActions(file, signal));
  const parts = await read(checkpoint);
  const sidecarPaths = parts.flatMap(({ sidecars }) => sidecars).map((uri) => table.pathOf(uri, `${LOG}/_sidecars`));
  const sidecars = await inParallel(sidecarPaths, (path) => table.find(path));
  for (const actions of [...parts, ...(await read(sidecars))]) state.apply({ ...actions, removes: [] });
  for (let done = 0; done < commits.length; done += COMMITS_IN_ROUND) {
    for (const actions of await read(commits.slice(done, done + COMMITS_IN_ROUND))) state.apply(actions);
  }
  const { protocol, metadata } = state;
  if (!protocol) throw badLog(table.name, `version ${version} has no protocol`);
  checkProtocol(protocol, table.name);
  if (!metadata) throw badLog(table.name, `version ${version} has no metadata`);
  if (metadata.provider !== "parquet")
    throw unsupported(table.name, `data files in ${JSON.stringify(metadata.provider)}`);
  return { version, protocol, metadata, files: state.files(), basis: [...checkpoint, ...sidecars, ...commits] };
}

function checkProtocol({ readerVersion, readerFeatures }: Protocol, table: string): void {
  const lacking = readerFeatures.filter((feature) => !READER_FEATURES.has(feature)).map((feature) => `\`${feature}\``);
  if (readerVersion > LATEST_READER_VERSION) throw unsupported(table, `Delta Lake's reader version ${readerVersion}`);
  if (lacking.length === 0) return;
  throw unsupported(table, `the Delta Lake table feature${lacking.length > 1 ? "s" : ""} ${lacking.join(", ")}`);
}

class State {
  protocol: Protocol | undefined;
  metadata: Metadata | undefined;
  private readonly byPath = new Map<string, AddedFile>();

  constructor(private readonly table: TableFolder) {}

  /** A commit that changes a file's deletion vector both removes and adds its path. */
  apply({ protocol, metadata, removes, adds }: Actions): void {
    const { byPath, table } = this;
    this.protocol = protocol ?? this.protocol;
    this.metadata = metadata ?? this.metadata;
    for (const removed of removes) {
      const path = table.pathOf(removed.path);
      if (vectorId(byPath.get(path)) === vectorId(removed)) byPath.delete(path);
    }
    for (const added of adds) byPath.set(table.pathOf(added.path), added);
  }

  files(): AddedFile[] {
    return [...this.byPath.values()].sort(
      (a, b) => a.modificationTime - b.modificationTime || compareStrings(a.path, b.path),
    );
  }
}

function vectorId(file: LogicalFile | undefined): string | undefined {
  const vector = file?.deletionVector;
  return vector && `${vector.storageType}${vector.pathOrInlineDv}@${vector.offset}`;
}

/** The listing has all that `_last_checkpoint` could tell, which may be stale. */
async function chooseFiles(
  table: TableFolder,
  wanted: number | undefined,
): Promise<{ version: number; checkpoint: readonly StoredFile[]; commits: readonly StoredFile[] }> {
  const [path, name] = [joinPath(table.path, LOG), joinPath(table.name, LOG)];
  const entries = await (await folderStorageFor(path)).list(path, { levels: 1, wanted: (_, isFolder) => !isFolder });
  const listed = new Map(
    entries.map(({ relative, size, version }) => [
      relative,
      { path: joinPath(path, relative), name: joinPath(name, relative), size, version },
    ]),
  );
  const checkpoints = wholeCheckpoints(listed);
  const versions = [...listed.keys()].flatMap((file) => (COMMIT.test(file) ? Number.parseInt(file, 10) : []));
  const latest = versions.reduce((a, b) => Math.max(a, b), checkpoints.at(-1)?.version ?? -1);
  if (latest < 0) throw await notATable(table);
  const version = wanted ?? latest;
  if (version > latest) {
    throw new RunError("unknown-version", `${table.name} has no version ${version}`, {
      hint: `the latest is ${latest}`,
    });
  }
  const checkpoint = checkpoints.findLast((each) => each.version <= version);
  const commits: StoredFile[] = [];
  for (let next = (checkpoint?.version ?? -1) + 1; next <= version; next++) {
    const file = `${String(next).padStart(20, "0")}.json`;
    // A listing can miss a commit that is made meanwhile, and yet show the next.
    const commit = listed.get(file) ?? (await findFile(joinPath(path, file), joinPath(name, file)));
    if (commit) commits.push(commit);
    else {
      const later = checkpoints.find((each) => each.version > version);
      if (!later) throw badLog(table.name, `the commit of version ${next} is missing`);
      throw new RunError("unknown-version", `the log of ${table.name} no longer has version ${version}`, {
        hint: `the next version that it has is ${later.version}`,
      });
    }
  }
  return { version, checkpoint: checkpoint?.parts ?? [], commits };
}

/** By version. A writer may be at work on the others, or have failed. */
function wholeCheckpoints(listed: ReadonlyMap<string, StoredFile>): Checkpoint[] {
  const found = new Map<string, { version: number; count: number; parts: StoredFile[] }>();
  for (const name of [...listed.keys()].sort()) {
    const [isCheckpoint, version, part = "1", count = "1"] = CHECKPOINT.exec(name) ?? [];
    const file = listed.get(name) as StoredFile;
    if (!isCheckpoint || file.size === 0 || Number(part) < 1 || Number(part) > Number(count)) continue;
    const key = Number(count) === 1 ? name : `${version} in ${count}`;
    if (!found.has(key)) found.set(key, { version: Number(version), count: Number(count), parts: [] });
    found.get(key)?.parts.push(file);
  }
  return [...found.values()].filter(({ count, parts }) => parts.length === count);
}

async function notATable({ path, name }: TableFolder): Promise<RunError> {
  if (!(await (await folderStorageFor(path)).stat(path))) {
    return new RunError("file-not-found", `${name} doesn't exist`, { hint: "check the path" });
  }
  return new RunError("file-not-found", `${name} isn't a Delta Lake table: it has no commits in ${LOG}/`, {
    hint: `name the folder that holds ${LOG}/, and \`filter\` for a partition. For plain files, use \`parquet\`.`,
  });
}
