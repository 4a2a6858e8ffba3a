/** Writes whose tasks fill in one staged file or folder, as an array's blocks do. The driver makes it beforehand. */
import fs from "node:fs";
import type { RunError } from "../../errors.js";
import { attempt, syncFile } from "../local.js";
import { joinPath, parentOf } from "../paths.js";
import { type Destination, realPath } from "./manifest.js";
import { TargetPermissions } from "./permissions.js";
import { FileWrite, StagedWrite } from "./staged-write.js";
import { NEW_FOLDER } from "./staging.js";
import type { Participant, WriteMode } from "./transaction.js";

const EXISTS_HINT = 'pass `mode: "overwrite"`, or choose another path';

/** The file or folder that the tasks fill in. */
export function preallocatedPath({ path, staging }: Destination): string {
  return joinPath(joinPath(parentOf(realPath(path)), staging), NEW_FOLDER);
}

export class PreallocatedFile extends FileWrite {
  constructor(
    destination: Destination,
    mode: WriteMode,
    private readonly header: Uint8Array,
  ) {
    super(destination, mode);
  }

  override async begin(together: readonly Participant[]): Promise<void> {
    await super.begin(together);
    attempt(`write ${this.name}`, () => fs.writeFileSync(joinPath(this.staging, NEW_FOLDER), this.header));
  }

  protected override async arrange(): Promise<void> {
    const staged = joinPath(this.staging, NEW_FOLDER);
    attempt(`write ${this.name}`, () => syncFile(staged));
    await this.adopt(staged);
  }

  protected override alreadyExists(): RunError {
    return this.refusal("already exists", EXISTS_HINT);
  }
}

export interface FolderLayout {
  create(folder: string): Promise<void>;
  /** Why a folder with these files may not be replaced, if it may not. */
  objection(files: readonly string[]): { readonly problem: string; readonly hint: string } | undefined;
}

export class PreallocatedFolder extends StagedWrite {
  constructor(
    destination: Destination,
    mode: WriteMode,
    private readonly layout: FolderLayout,
  ) {
    super(destination, mode);
  }

  override async begin(together: readonly Participant[]): Promise<void> {
    await super.begin(together);
    await this.layout.create(joinPath(this.staging, NEW_FOLDER));
  }

  protected async arrange(): Promise<void> {
    await this.inspectTarget();
  }

  protected async publish(): Promise<void> {
    const files = await this.storage.list(joinPath(this.staging, NEW_FOLDER));
    await this.swapIn(files.map(({ relative }) => relative));
  }

  protected async inspectTarget(): Promise<string> {
    const state = await this.storage.stat(this.path);
    if (state && state !== "folder") throw this.refusal("is a file, not a folder", "choose another path");
    const files = (await this.storage.list(this.path)).map((entry) => entry.relative);
    if (files.length > 0 && this.mode === "create") throw this.refusal("already exists", EXISTS_HINT);
    this.permissions = new TargetPermissions(this.path, files);
    const objection = this.layout.objection(files);
    if (objection) throw this.refusal(objection.problem, objection.hint);
    return parentOf(this.path);
  }
}
