/** Lists a folder as it is between two commits, without a lock: a reader need not be allowed to write. */

import { setTimeout as sleep } from "node:timers/promises";
import { RunError } from "../../errors.js";
import { partitionParents } from "../folder-names.js";
import { folderStorageFor } from "../index.js";
import { baseName, joinPath, parentOf } from "../paths.js";
import type { Entry, FolderStorage, ListOptions } from "../storage.js";
import { isLocked } from "./lock.js";
import { commitsIn, finishCommit, isCommitRecord, isStagingName, recoverFolder } from "./staging.js";

/** Every commit adds a part that is named so. Other files may come and grow as they please. */
const OWN_PART = /part[-_]\d{6,}[^/]*$/;
const MAX_LISTINGS = 50;
const PAUSE_MS = 25;
const LONGEST_PAUSE_MS = 500;
/** How long a commit is left to the run that is making it. */
const PATIENCE_MS = 5000;
/** How much longer a reader that can't finish the commit itself waits for that run. */
const MAX_WAIT_MS = 120_000;

/**
 * A listing takes time, and can catch a part of a commit. That commit is then either still recorded, or it is complete
 * and makes the next listing differ.
 */
export async function listSnapshot(folder: string, options: ListOptions): Promise<Entry[]> {
  const storage = await folderStorageFor(folder);
  const wanted = (relative: string, isFolder: boolean): boolean =>
    (isFolder ? isStagingName(baseName(relative)) : isCommitRecord(relative)) ||
    (options.wanted?.(relative, isFolder) ?? true);
  let previous: string | undefined;
  // The record of a swap stays after it is finished.
  let finished = new Set<string>();
  for (let count = 0; count < MAX_LISTINGS; count++) {
    const entries = await storage.list(folder, { ...options, wanted });
    const recorded = entries
      .filter(({ relative, size }) => size > 0 && isCommitRecord(relative))
      .map(({ relative }) => joinPath(folder, parentOf(relative)));
    const parts = fingerprint(entries);
    if (parts === previous && recorded.every((staging) => finished.has(staging))) return entries;
    const around = await Promise.all([folder, ...partitionParents(folder)].map((path) => commitsIn(path)));
    finished = new Set([...around.flat(), ...recorded]);
    for (const staging of finished) await awaitCommit(storage, staging, options.signal);
    if (entries.length === 0) await recoverFolder(folder);
    previous = parts;
  }
  throw new RunError("input-changed", `${folder} kept changing while it was being listed`, {
    hint: "run again when fewer runs write to it",
  });
}

function fingerprint(entries: readonly Entry[]): string {
  const parts = entries.filter(({ relative }) => OWN_PART.test(relative));
  const versions = parts.map(({ relative, version }) => `${relative} ${version}`);
  return versions.sort().join("\n");
}

async function awaitCommit(storage: FolderStorage, staging: string, signal: AbortSignal | undefined): Promise<void> {
  const started = performance.now();
  for (let pause = PAUSE_MS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
    signal?.throwIfAborted();
    const waited = performance.now() - started;
    const isUnderWay = waited < MAX_WAIT_MS && (await isLocked(storage, staging));
    if (!isUnderWay || waited > PATIENCE_MS) {
      try {
        return await finishCommit(staging);
      } catch (error) {
        if (!isUnderWay) throw error;
      }
    }
    await sleep(pause);
    if (!(await commitsIn(parentOf(staging))).includes(staging)) return;
  }
}
