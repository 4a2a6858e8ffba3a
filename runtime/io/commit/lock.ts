/**
 * The lock under which a run looks at its target for the last time, and commits.
 *
 * A run puts a lock file in its own staging folder and then looks for others'. If it finds one, it withdraws and tries
 * again. This takes only files and listings, so it works on S3 too. A lock is broken only once its holder is fenced
 * off (see `fence`), so a holder that was merely slow can't commit afterwards.
 */

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { RunError } from "../../errors.js";
import { partitionParents } from "../folder-names.js";
import { writeFile } from "../index.js";
import { isRunning, shortHash, startTime } from "../owner.js";
import { baseName, joinPath, parentOf, schemeOf } from "../paths.js";
import { type FolderStorage, unlessDenied } from "../storage.js";
import { fence, finishCommitsIn, isDiscarded, ownerOf, stagedFiles } from "./staging.js";

/** `lock-<what it covers>-<the holder's start time>-<its copy of this module>-<heartbeat>` */
const LOCK_FILE = /^lock-(\w+)-(\d*)-(\w+)-\d+$/;
/** Covers the folder that holds the staging folder. Any other lock covers one name in that folder. */
const WHOLE_FOLDER = "all";
const HEARTBEAT_MS = 5000;
/** How long a holder on another machine may go without a heartbeat. */
const LEASE_MS = 30_000;
/** How long to wait for a holder on this machine that lives, but is stopped or busy. */
const PATIENCE_MS = 60_000;
const MIN_PAUSE_MS = 20;

/** Made with the first lock, as readers load this too. */
let instance: string | undefined;
/** The staging folders whose lock files this module stands behind. */
const held = new Set<string>();

/** A folder that can hold the staging folders of rivals, and which of their locks matter. */
interface Place {
  readonly folder: string;
  readonly conflicts: (scope: string) => boolean;
}

/** Letter case is left out, as some file systems ignore it. */
function scopeOf(path: string): string {
  return shortHash(baseName(path).normalize().toLowerCase());
}

/** Undefined if it can't be told. */
function isAlive(staging: string, lockFile: string): boolean | undefined {
  const [, , started, from] = LOCK_FILE.exec(lockFile) ?? [];
  if (instance !== undefined && from === instance) return held.has(staging);
  const owner = ownerOf(staging);
  return isRunning(owner) && (started === "" || (startTime(owner.pid) ?? started) === started);
}

/** Whether the run that made a staging folder may still be committing. */
export async function isLocked(storage: FolderStorage, staging: string): Promise<boolean> {
  const files = await storage.list(staging, { prefix: "lock-" });
  return files.some(({ relative }) => LOCK_FILE.test(relative) && isAlive(staging, relative) !== false);
}

export class CommitLock {
  private readonly places: Place[] = [];
  private readonly files: string[] = [];
  private heartbeats = 0;
  private timer: NodeJS.Timeout | undefined;
  private writing: Promise<unknown> = Promise.resolve();
  /** When each rival's newest heartbeat was first seen. Clocks of other machines play no part. */
  private readonly seen = new Map<string, number>();

  /** `staging` lies in or beside `target`. */
  constructor(
    private readonly storage: FolderStorage,
    private readonly staging: string,
    private readonly target: string,
    isFolder: boolean,
  ) {
    if (isFolder) this.places.push({ folder: target, conflicts: () => true });
    const folder = isFolder ? target : parentOf(target);
    const covering = [...new Set([target, folder, ...partitionParents(folder)])];
    // On S3 no folder is staged beside its target.
    for (const path of schemeOf(target) === "local" ? covering : covering.slice(0, -1)) {
      const scopes = [WHOLE_FOLDER, scopeOf(path)];
      this.places.push({ folder: parentOf(path), conflicts: (scope) => scopes.includes(scope) });
    }
  }

  get wasAcquired(): boolean {
    return this.timer !== undefined;
  }

  /** Waits for the lock, then finishes what earlier holders recorded. `ours` names this run's staging folders. */
  async acquire(ours: ReadonlySet<string>, signal?: AbortSignal): Promise<void> {
    for (let waits = false; ; waits = true) {
      signal?.throwIfAborted();
      const started = Date.now();
      if (!(waits && (await this.isContended(ours)))) {
        held.add(this.staging);
        await this.beat();
        if (!(await this.isContended(ours))) break;
        await this.release();
      }
      // Rivals that look at the same time all withdraw, so the pause is longer than a look takes.
      await sleep(Math.random() * 4 * Math.max(MIN_PAUSE_MS, Math.min(Date.now() - started, HEARTBEAT_MS)));
    }
    this.timer = setInterval(() => {
      this.writing = this.writing.then(() => this.beat()).catch(() => undefined);
    }, HEARTBEAT_MS).unref();
    for (const { folder } of this.places) await finishCommitsIn(folder, ours);
  }

  async release(): Promise<void> {
    clearInterval(this.timer);
    await this.writing;
    held.delete(this.staging);
    await this.storage.remove(this.staging, this.files.splice(0));
  }

  private async beat(): Promise<void> {
    const scope = parentOf(this.staging) === this.target ? WHOLE_FOLDER : scopeOf(this.target);
    instance ??= randomUUID().slice(0, 8);
    const count = String(this.heartbeats++).padStart(8, "0");
    const name = `lock-${scope}-${startTime(process.pid) ?? ""}-${instance}-${count}`;
    this.files.push(name);
    await writeFile(joinPath(this.staging, name), false, async () => undefined);
  }

  private async isContended(ours: ReadonlySet<string>): Promise<boolean> {
    for (const place of this.places) {
      for (const [staging, files] of await holdersIn(place, ours)) {
        if (!(await this.tryBreak(staging, files))) return true;
      }
    }
    return false;
  }

  private async tryBreak(staging: string, files: readonly string[]): Promise<boolean> {
    const heartbeat = files[files.length - 1];
    const alive = isAlive(staging, heartbeat);
    if (alive === false) return true;
    const key = joinPath(staging, heartbeat);
    if (!this.seen.has(key)) this.seen.set(key, performance.now());
    const silence = performance.now() - (this.seen.get(key) as number);
    if (alive && silence > PATIENCE_MS) {
      const { pid } = ownerOf(staging);
      throw new RunError("target-locked", `${this.target} is locked by process ${pid}, which is stopped or busy`, {
        hint: "let that process go on, or end it, and run again",
      });
    }
    if (alive || silence <= LEASE_MS) return false;
    await fence(staging);
    await this.storage.remove(staging, files);
    return true;
  }
}

/** The staging folders of rivals, each with its lock files, the newest last. */
async function holdersIn({ folder, conflicts }: Place, ours: ReadonlySet<string>): Promise<Map<string, string[]>> {
  const isRival = (name: string): boolean => {
    const scope = LOCK_FILE.exec(name)?.[1];
    return scope !== undefined && conflicts(scope);
  };
  const files = (await unlessDenied(stagedFiles(folder, isRival, ours))) ?? [];
  const holders = new Map<string, string[]>();
  for (const path of files.map(({ relative }) => joinPath(folder, relative)).sort()) {
    const staging = parentOf(path);
    if (!isDiscarded(staging)) holders.set(staging, [...(holders.get(staging) ?? []), baseName(path)]);
  }
  return holders;
}
