import { createHash } from "node:crypto";
import { readdir, readdirSync, readlinkSync, rmSync } from "node:fs";
import { lstat, rm } from "node:fs/promises";
import { hostname } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { type FolderAddress, filePrefix, isOwnFolder, outputPath } from "./disk.js";
import { onExit } from "./exit.js";

/** Names the processes whose ids mean the same as ours, as a disk may be shared between machines and containers. */
function folderPrefix(): string {
  let namespace = "";
  try {
    namespace = readlinkSync("/proc/self/ns/pid");
  } catch {
    // Only Linux has process namespaces.
  }
  const machine = createHash("sha256").update(`${hostname()} ${namespace}`).digest("hex");
  return `tdq-spill-${machine.slice(0, 8)}-`;
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ESRCH";
  }
}

/** Clearing up is best effort: what stays is removed by a later run, and must not fail this one. */
function ignore(): void {}

async function removeAbandoned(parent: string, prefix: string): Promise<void> {
  // This runs at every start, and mostly finds nothing, so it doesn't load the promise API to look.
  for (const name of await promisify(readdir)(parent)) {
    const pid = name.startsWith(prefix) && /^(\d+)-\w+$/.exec(name.slice(prefix.length))?.[1];
    if (!pid || isRunning(Number(pid))) continue;
    const path = join(parent, name);
    const stats = await lstat(path).catch(ignore);
    if (stats && isOwnFolder(stats)) await rm(path, { recursive: true, force: true }).catch(ignore);
  }
}

/** A back end's private folder. The first thread to spill makes it, and it goes when nothing is using it. */
export class SpillFolder {
  readonly address: FolderAddress;
  private readonly abandonedRemoved: Promise<void>;
  /** Runs under way, and output files. */
  private users = 0;
  /** Present while the folder may exist. */
  private stopWatching: (() => void) | undefined;

  constructor(spillDir: string) {
    const parent = resolve(spillDir);
    const prefix = folderPrefix();
    const unique = `${Math.random().toString(36).slice(2)}${process.hrtime.bigint().toString(36)}`;
    const path = join(parent, `${prefix}${process.pid}-${unique}`);
    this.address = { path, closed: new Int32Array(new SharedArrayBuffer(4)) };
    this.abandonedRemoved = removeAbandoned(parent, prefix).catch(ignore);
  }

  /** A thread is about to make the folder. */
  watch(): void {
    this.stopWatching ??= onExit(() => this.removeForGood());
  }

  retain(): void {
    this.users++;
  }

  release(): void {
    if (--this.users === 0) this.remove();
  }

  /** Removes a run's output file, and releases the folder for it. */
  removeOutput(run: number): void {
    rm(outputPath(this.address.path, run), { force: true })
      .catch(ignore)
      .then(() => this.release());
  }

  removeFilesOf(run: number): void {
    if (!this.stopWatching) return;
    const { path } = this.address;
    try {
      for (const name of readdirSync(path)) if (name.startsWith(filePrefix(run))) rmSync(join(path, name));
    } catch {
      ignore();
    }
  }

  async close(): Promise<void> {
    this.removeForGood();
    await this.abandonedRemoved;
  }

  private removeForGood(): void {
    Atomics.store(this.address.closed, 0, 1);
    this.remove();
  }

  private remove(): void {
    if (!this.stopWatching) return;
    this.stopWatching();
    this.stopWatching = undefined;
    // When the process is exiting, a thread may add a file between the listing and the removal.
    for (let tries = 0; tries < 10; tries++) {
      try {
        rmSync(this.address.path, { recursive: true, force: true });
        return;
      } catch {
        ignore();
      }
    }
  }
}
