import { createReadStream } from "node:fs";
import { compareStrings } from "../column/value.js";
import { RunError } from "../errors.js";
import { folderStorageFor, storageFor } from "./index.js";
import { absolutePath, baseName, joinPath, parentOf, publicName, schemeOf } from "./paths.js";
import { spool } from "./spool.js";
import { finishCommit, finishCommitsIn, isCommitRecord, isStagingName, recoverFolder } from "./staging.js";
import type { Entry, StoredFile } from "./storage.js";

export interface ListingOptions {
  /** The endings of the format's files, such as `.csv`, which tell them from others in a folder. */
  readonly extensions: readonly string[];
  readonly signal?: AbortSignal;
}

export interface Listing {
  readonly files: readonly StoredFile[];
  /** The names of files that lie in a folder but seem to be of another kind. */
  readonly skipped: readonly string[];
}

const GLOB = /[*?]|\[.+\]|\{.*,.*\}/;
/** What other tools, and tdq, leave beside their parts. */
const BOOKKEEPING = /^_(SUCCESS|metadata|common_metadata|temporary|delta_log|(started|committed)_\d+|tdq_.*)$/;
const COMPRESSION_ENDING = /\.(gz|gzip|zst|zstd)$/;
const streams = new Map<string, Promise<StoredFile>>();

/** The files that some paths, folders, globs and addresses stand for, in order of name. */
export async function listFiles(paths: readonly string[], options: ListingOptions): Promise<Listing> {
  const listings: Listing[] = [];
  for (const path of paths) {
    options.signal?.throwIfAborted();
    listings.push(await listPath(path, options));
  }
  return {
    files: listings.flatMap(({ files }) => files).sort((a, b) => compareStrings(a.name, b.name)),
    skipped: listings.flatMap(({ skipped }) => skipped),
  };
}

export function isBookkeeping(name: string): boolean {
  return BOOKKEEPING.test(name);
}

export function isPartitionFolder(name: string): boolean {
  return name.indexOf("=") > 0;
}

function only(file: StoredFile): Listing {
  return { files: [file], skipped: [] };
}

function notFound(message: string, path: string): RunError {
  const isRelative = schemeOf(path) === "local" && absolutePath(path) !== path.replace(/\/$/, "");
  const hint = isRelative ? `check the path, which starts from ${process.cwd()}` : "check the path";
  return new RunError("file-not-found", message, { hint });
}

async function listPath(written: string, options: ListingOptions): Promise<Listing> {
  if (written === "") throw new RunError("file-not-found", "the path is empty", { hint: "name a file or a folder" });
  if (written === "-" || written === "/dev/stdin") return only(await spoolOnce("<stdin>", () => process.stdin));
  if (schemeOf(written) === "http") return only(await (await import("./http.js")).locate(written, options.signal));
  const path = absolutePath(written);
  const storage = await storageFor(path);
  await recoverFolder(path);
  const state = await storage.stat(path);
  if (typeof state === "object") return only({ path, name: written, ...state });
  if (state === "stream") return only(await spoolOnce(written, () => createReadStream(path)));
  if (state === "folder") return listFolder(written, options.extensions);
  if (GLOB.test(written)) return listGlob(written);
  throw notFound(`${publicName(written)} doesn't exist`, written);
}

/** A pipe gives its bytes once, but a source can be inspected many times. */
function spoolOnce(name: string, open: () => AsyncIterable<Uint8Array>): Promise<StoredFile> {
  const file = streams.get(name) ?? spool(name, open());
  streams.set(name, file);
  return file;
}

/** The wanted files below a folder, once every commit that touches them is complete. */
async function settledEntries(
  folder: string,
  wanted: (relative: string, isFolder: boolean) => boolean,
): Promise<Entry[]> {
  const storage = await folderStorageFor(folder);
  for (let above = folder; isPartitionFolder(baseName(above)); above = parentOf(above)) {
    await finishCommitsIn(parentOf(above));
  }
  const list = (): Promise<Entry[]> =>
    storage.list(folder, {
      wanted: (relative, isFolder) =>
        (isFolder ? isStagingName(baseName(relative)) : isCommitRecord(relative)) || wanted(relative, isFolder),
    });
  const entries = await list();
  const records = entries.filter(({ relative }) => isCommitRecord(relative));
  for (const { relative } of records) await finishCommit(joinPath(folder, parentOf(relative)));
  return (records.length > 0 ? await list() : entries).filter(({ relative }) => wanted(relative, false));
}

function filesOf(entries: readonly Entry[], written: string): StoredFile[] {
  const folder = absolutePath(written || ".");
  return entries.map(({ relative, size, version }) => ({
    path: joinPath(folder, relative),
    name: joinPath(written, relative),
    size,
    version,
  }));
}

function isHidden(relative: string): boolean {
  return relative.split("/").some((name) => name.startsWith(".") || isBookkeeping(name));
}

async function listFolder(written: string, extensions: readonly string[]): Promise<Listing> {
  const folder = absolutePath(written);
  if (await (await storageFor(folder)).stat(joinPath(folder, "_delta_log"))) {
    throw new RunError("unsupported-table", `${written} is a Delta Lake table, whose folder also holds deleted rows`, {
      hint: "export the table, or name its files with a glob",
    });
  }
  const files = filesOf(await settledEntries(folder, (relative) => !isHidden(relative)), written);
  if (files.length === 0) throw notFound(`the folder ${written} holds no data files`, written);
  const fits = ({ name }: StoredFile): boolean => {
    const bare = baseName(name).toLowerCase().replace(COMPRESSION_ENDING, "");
    return extensions.some((extension) => bare.endsWith(extension));
  };
  if (!files.some(fits)) return { files, skipped: [] };
  return { files: files.filter(fits), skipped: files.filter((file) => !fits(file)).map(({ name }) => name) };
}

async function listGlob(written: string): Promise<Listing> {
  const { default: picomatch } = await import("picomatch");
  const firstWild = written.search(/[*?[{]/);
  const base = written.slice(0, written.lastIndexOf("/", firstWild) + 1);
  // Parentheses and the like are common in names, and would otherwise act as in a regular expression.
  const pattern = written
    .slice(base.length)
    .replace(/[()|+@"]|^!/g, "\\$&")
    .replace(/\/$/, "/**");
  const matches = picomatch(pattern, { noextglob: true, posix: true });
  const depth = pattern.includes("**") ? Number.POSITIVE_INFINITY : pattern.split("/").length;
  const namesHidden = /(^|\/)[._]/.test(pattern);
  const wanted = (relative: string, isFolder: boolean): boolean => {
    const names = relative.split("/");
    if (namesHidden ? names.some(isStagingName) : isHidden(relative)) return false;
    return isFolder ? names.length < depth : matches(relative);
  };
  const files = filesOf(await settledEntries(absolutePath(base || "."), wanted), base);
  if (files.length === 0) throw notFound(`no file matches ${written}`, written);
  return { files, skipped: [] };
}
