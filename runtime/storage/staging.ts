/**
 * A write keeps its files in a hidden staging folder until it commits. A commit of more than one step first records
 * itself there. From then on the new data counts, and whoever comes across the record finishes the steps.
 */
import { createHash } from "node:crypto";
import { readdirSync } from "node:fs";
import { hostname } from "node:os";
import { folderStorageFor } from "./index.js";
import { attempt, errorCode, unlessMissing } from "./local-errors.js";
import { readMarker, writeMarker } from "./markers.js";
import { baseName, joinPath, parentOf, schemeOf } from "./paths.js";
import type { FolderStorage } from "./storage.js";
import { inParallel } from "./throttle.js";

const STAGING_PREFIX = ".tdq-";
const STAGING_NAME = /^\.tdq-([0-9a-f]{8})-(\d+)-[0-9a-f]+$/;
const RECORD = "commit";
/** The folder in staging that takes the target's place in a swap. */
export const NEW_FOLDER = "new";

/** Paths are relative: to staging for what is moved, and otherwise to the folder that holds staging. */
export type Commit =
  /** The folder `name` is moved away, and `NEW_FOLDER` takes its place. */
  | { readonly kind: "swap"; readonly name: string }
  | {
      readonly kind: "moves";
      readonly moves: readonly (readonly [staged: string, published: string])[];
      readonly removes: readonly string[];
    };

function thisHost(): string {
  return createHash("sha256").update(hostname()).digest("hex").slice(0, 8);
}

/** The name says whose the folder is, so that a later run can tell when it has been abandoned. */
export function stagingName(id: string): string {
  return `${STAGING_PREFIX}${thisHost()}-${process.pid}-${id}`;
}

export function isStagingName(name: string): boolean {
  return STAGING_NAME.test(name);
}

export function isCommitRecord(relative: string): boolean {
  return baseName(relative) === RECORD && isStagingName(baseName(parentOf(relative)));
}

/** Whether the process that made a staging folder is known to have ended. */
export function isAbandoned(name: string): boolean {
  const match = STAGING_NAME.exec(name);
  if (match?.[1] !== thisHost()) return false;
  try {
    return !process.kill(Number(match[2]), 0);
  } catch (error) {
    return errorCode(error) === "ESRCH";
  }
}

export function recordCommit(staging: string, commit: Commit): Promise<void> {
  return writeMarker(joinPath(staging, RECORD), commit);
}

function staysInside(relative: unknown): boolean {
  return typeof relative === "string" && relative.split(/[/\\]/).every((part) => !/^\.{0,2}$/.test(part));
}

function checkCommit(content: Readonly<Record<string, unknown>>): Commit | undefined {
  const { kind, name, moves, removes } = content;
  const isMove = (move: unknown): boolean => Array.isArray(move) && move.length === 2 && move.every(staysInside);
  const sound =
    kind === "swap"
      ? staysInside(name)
      : kind === "moves" &&
        Array.isArray(moves) &&
        moves.every(isMove) &&
        Array.isArray(removes) &&
        removes.every(staysInside);
  return sound ? (content as Commit) : undefined;
}

/** Moves what is at `from`, unless another process has done so already. */
async function moveOnce(storage: FolderStorage, from: string, to: string): Promise<void> {
  try {
    await storage.move(from, to);
  } catch (error) {
    if ((await storage.stat(from)) || !(await storage.stat(to))) throw error;
  }
}

/** Finishes the commit that a staging folder records, if any. Several processes may do so at once. */
export async function finishCommit(staging: string): Promise<void> {
  const storage = await folderStorageFor(staging);
  const folder = parentOf(staging);
  const record = joinPath(staging, RECORD);
  try {
    const commit = await readMarker(record, checkCommit);
    if (commit?.kind === "swap") {
      const [fresh, target] = [joinPath(staging, NEW_FOLDER), joinPath(folder, commit.name)];
      if (!(await storage.stat(target)) && (await storage.stat(fresh))) await moveOnce(storage, fresh, target);
    } else if (commit) {
      await inParallel(commit.moves, async ([staged, published]) => {
        await storage.makeFolder(parentOf(joinPath(folder, published)));
        await moveOnce(storage, joinPath(staging, staged), joinPath(folder, published));
      });
      await storage.remove(folder, commit.removes);
      await storage.remove(folder, [joinPath(baseName(staging), RECORD)]);
    }
  } catch (error) {
    // Without its record the commit is over: another process finished first.
    if (await storage.stat(record)) throw error;
  }
}

/** Finishes the commits that are staged directly in a folder. */
export async function finishCommitsIn(folder: string): Promise<void> {
  const storage = await folderStorageFor(folder);
  const wanted = (relative: string, isFolder: boolean): boolean =>
    isFolder ? isStagingName(relative) : isCommitRecord(relative);
  for (const { relative } of await storage.list(folder, { prefix: STAGING_PREFIX, wanted })) {
    if (isCommitRecord(relative)) await finishCommit(joinPath(folder, parentOf(relative)));
  }
}

/** Brings back a local folder on the way to `path` that an interrupted swap left missing. */
export async function recoverFolder(path: string): Promise<void> {
  const storage = await folderStorageFor(path);
  if (schemeOf(path) !== "local" || path === parentOf(path) || (await storage.stat(path))) return;
  await recoverFolder(parentOf(path));
  await finishCommitsIn(parentOf(path));
}

/** Finishes the commits in a folder, then removes the staging folders of runs that were killed. */
export async function sweepStaging(folder: string): Promise<void> {
  await finishCommitsIn(folder);
  const storage = await folderStorageFor(folder);
  const names =
    schemeOf(folder) === "local"
      ? attempt(`list ${folder}`, () => unlessMissing(() => readdirSync(folder)))
      : (await storage.list(folder, { prefix: STAGING_PREFIX })).map(({ relative }) => relative.split("/")[0]);
  for (const name of new Set(names)) {
    // One that belongs to another user does no harm where it is.
    if (isAbandoned(name)) await storage.removeFolder(joinPath(folder, name)).catch(() => undefined);
  }
}
