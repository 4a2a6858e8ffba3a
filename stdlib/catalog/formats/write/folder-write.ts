import fs from "node:fs";
import type { Flow } from "../../../../compiler/lower/flow.js";
import type { Target } from "../../../../compiler/plan/source.js";
import { formatName, formatSchema, type Schema, sameSchema } from "../../../../runtime/column/types.js";
import { RunError } from "../../../../runtime/errors.js";
import { type Destination, type Manifest, readManifest } from "../../../../runtime/formats/write/manifest.js";
import { syncFolder } from "../../../../runtime/storage/local.js";
import { attempt } from "../../../../runtime/storage/local-errors.js";
import { writeMarker } from "../../../../runtime/storage/markers.js";
import { absolutePath, baseName, joinPath, parentOf } from "../../../../runtime/storage/paths.js";
import {
  type Commit,
  finishCommit,
  isStagingName,
  NEW_FOLDER,
  recordCommit,
  sweepStaging,
} from "../../../../runtime/storage/staging.js";
import { folderKeysOf, KEY_TYPES_FILE, readKeyTypes } from "../folder-columns.js";
import { formatOf, isMarker, isPart, partNames } from "./parts.js";
import { StagedWrite } from "./staged-write.js";

export interface FolderContents {
  readonly extension: string;
  readonly keys: Schema;
  /** The paths of the files that the pipeline reads. It may overwrite these whatever they are called. */
  readonly inputs: ReadonlySet<string>;
  /** How the columns of the part at a path differ from those of the new parts, if they do. */
  mismatch(part: string): Promise<string | undefined>;
}

const OLD_FOLDER = "old";

/**
 * A folder of parts. A local one that is made or replaced whole is built in staging and swapped in. Otherwise the
 * commit is a recorded list of files to move in and to remove.
 */
export class FolderWrite extends StagedWrite {
  private swaps = false;
  private plan: Commit | undefined;

  constructor(
    flow: Flow,
    target: Target,
    destination: Destination,
    private readonly contents: FolderContents,
  ) {
    super(flow, target, destination);
  }

  protected async inspectTarget(): Promise<string> {
    await sweepStaging(this.path);
    const existing = await this.existingFiles();
    if (this.target.mode === "append") await this.checkColumns(existing);
    this.swaps = this.isLocal && !this.adds && isReplaceable(this.path);
    return this.swaps ? parentOf(this.path) : this.path;
  }

  async prepare(): Promise<void> {
    const { storage, staging, contents } = this;
    const manifest = await readManifest(staging, this.destination);
    // Appended parts have names of their own, and replace nothing.
    if (this.target.mode !== "append") await this.waitForTurn();
    const existing = await this.existingFiles();
    if (this.adds && !manifest.hasRows && !existing.every(isMarker)) return;
    const removes = this.replaced(existing, manifest);
    const gone = new Set(removes);
    const kept = existing.filter((relative) => !gone.has(relative));
    await this.checkColumns(kept);
    // Parts that are moved in one by one can't take the name of an old part, or of another run's.
    const ending = this.swaps ? contents.extension : `-${baseName(staging).slice(-8)}${contents.extension}`;
    const names = partNames(manifest.parts, kept, ending);
    const moves = manifest.parts.map(({ name }, i): [string, string] => [name, names[i]]);
    if (contents.keys.length > 0) {
      await writeMarker(joinPath(staging, KEY_TYPES_FILE), { keys: contents.keys });
      moves.push([KEY_TYPES_FILE, KEY_TYPES_FILE]);
      gone.delete(KEY_TYPES_FILE);
    }
    this.plan = this.swaps ? { kind: "swap", name: baseName(this.path) } : { kind: "moves", moves, removes: [...gone] };
    if (!this.swaps) return;
    for (const [staged, published] of moves) {
      const path = joinPath(joinPath(staging, NEW_FOLDER), published);
      await storage.makeFolder(parentOf(path));
      await storage.move(joinPath(staging, staged), path);
    }
  }

  async commit(): Promise<void> {
    if (!this.plan) return;
    if (this.swaps) await this.swap(this.plan);
    else await this.moveIn(this.plan);
    if (this.isLocal) syncFolder(parentOf(this.staging));
  }

  private get adds(): boolean {
    return this.target.mode === "append" || this.target.mode === "overwrite_partitions";
  }

  private async swap(plan: Commit): Promise<void> {
    const { storage, staging, path } = this;
    const fresh = joinPath(staging, NEW_FOLDER);
    const exists = (await storage.stat(path)) !== undefined;
    if (exists) attempt(`write ${path}`, () => fs.chmodSync(fresh, fs.statSync(path).mode));
    syncFolder(fresh);
    // A rename replaces an empty folder, and fails on any other.
    if (!exists || this.target.mode === "create") return storage.move(fresh, path);
    await recordCommit(staging, plan);
    await storage.move(path, joinPath(staging, OLD_FOLDER));
    await finishCommit(staging);
    if (await storage.stat(fresh)) throw this.refusal("was written by another run meanwhile", "run again");
  }

  private async moveIn(plan: Commit): Promise<void> {
    await recordCommit(this.staging, plan);
    try {
      await finishCommit(this.staging);
    } catch (cause) {
      const message = `the commit to ${this.destination.name} is recorded but unfinished: ${(cause as Error).message}`;
      const hint = "the new rows are safe, and the next read or write of the folder finishes the commit";
      throw new RunError("write-failed", message, { hint, cause });
    }
  }

  private replaced(existing: readonly string[], { parts }: Manifest): readonly string[] {
    if (this.target.mode === "append") return [];
    if (this.target.mode !== "overwrite_partitions") return existing;
    // Other tools escape values in other ways, so folders are compared by what they stand for.
    const valuesOf = (relative: string): string => JSON.stringify([...folderKeysOf(relative)]);
    const written = new Set(parts.map(({ folder }) => valuesOf(`${folder}/`)));
    const replaced = existing.filter((relative) => written.has(valuesOf(relative)));
    this.checkRemovable(replaced);
    return replaced;
  }

  /** The files in the target, which the mode must allow. */
  private async existingFiles(): Promise<string[]> {
    const state = await this.storage.stat(this.path);
    if (state && state !== "folder")
      throw this.refusal("is a file, not a folder", "leave out the last /, or choose another path");
    const wanted = (relative: string): boolean => !isStagingName(relative.split("/")[0]);
    const entries = await this.storage.list(this.path, { wanted });
    const existing = entries
      .map(({ relative }) => relative)
      .filter(wanted)
      .sort();
    if (this.target.mode === "create" && existing.length > 0) throw this.alreadyExists();
    if (this.adds) {
      this.checkFormat(existing);
      await this.checkKeys(existing);
    } else this.checkRemovable(existing);
    return existing;
  }

  /** A reader takes the parts of one format, and would leave the others out. */
  private checkFormat(existing: readonly string[]): void {
    const other = existing.find(
      (relative) => isPart(relative) && formatOf(relative) !== formatOf(this.contents.extension),
    );
    if (other === undefined) return;
    throw this.refusal(`holds ${other}, which is of another format`, 'write that format, or use `mode: "overwrite"`');
  }

  /** The first and the last of the parts that stay stand for all, so that the cost doesn't grow with the folder. */
  private async checkColumns(kept: readonly string[]): Promise<void> {
    const { extension, mismatch } = this.contents;
    const isData = (relative: string): boolean =>
      !relative.split("/").some(isMarker) && formatOf(relative) === formatOf(extension);
    const parts = kept.filter(isData);
    for (const part of new Set([...parts.slice(0, 1), ...parts.slice(-1)])) {
      const difference = await mismatch(joinPath(this.path, part));
      if (difference === undefined) continue;
      throw this.refusal(
        `holds other columns: ${part} has ${difference}`,
        'write the same columns; to change them, `concat` the folder with the new rows and use `mode: "overwrite"`',
      );
    }
  }

  private checkRemovable(relatives: readonly string[]): void {
    const isInput = (relative: string): boolean => this.contents.inputs.has(joinPath(this.destination.path, relative));
    const other = relatives.find((relative) => !isPart(relative) && !isMarker(relative) && !isInput(relative));
    if (other === undefined) return;
    throw this.refusal(
      `holds ${other}, which isn't a data part`,
      "`overwrite` removes only parts: move it away, or choose another folder",
    );
  }

  private async checkKeys(existing: readonly string[]): Promise<void> {
    const { keys } = this.contents;
    const hint = 'use the same `partition_by`, or `mode: "overwrite"`';
    const wanted = keys.map(({ name }) => formatName(name)).join(", ");
    for (const relative of existing.filter(isPart)) {
      const found = [...folderKeysOf(relative).keys()].map(formatName).join(", ");
      if (found !== wanted) throw this.refusal(`is partitioned by [${found}], not [${wanted}]`, hint);
    }
    const types = await readKeyTypes(this.path);
    if (types && existing.some(isPart) && !sameSchema(types, keys)) {
      throw this.refusal(
        `has the keys ${formatSchema(types)}, not ${formatSchema(keys)}`,
        "cast them to the same types",
      );
    }
  }
}

/** Whether another folder can take this one's place: not so a mount point, or the working directory. */
function isReplaceable(path: string): boolean {
  if (!fs.existsSync(path)) return true;
  if (path === "/" || `${absolutePath(".")}/`.startsWith(`${path}/`)) return false;
  try {
    fs.accessSync(parentOf(path), fs.constants.W_OK);
    return fs.statSync(path).dev === fs.statSync(parentOf(path)).dev && !mountPoints().includes(path);
  } catch {
    return false;
  }
}

/** Linux can bind a folder in from the same device, and only this table tells. It escapes in octal. */
function mountPoints(): string[] {
  if (process.platform !== "linux") return [];
  const lines = fs.readFileSync("/proc/self/mounts", "utf8").split("\n");
  const character = (_: string, octal: string): string => String.fromCharCode(Number.parseInt(octal, 8));
  return lines.map((line) => (line.split(" ")[1] ?? "").replace(/\\(\d{3})/g, character));
}
