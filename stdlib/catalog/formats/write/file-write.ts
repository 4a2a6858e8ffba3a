import fs from "node:fs";
import { readManifest } from "../../../../runtime/formats/write/manifest.js";
import { syncFolder } from "../../../../runtime/storage/local.js";
import { attempt, errorCode } from "../../../../runtime/storage/local-errors.js";
import { joinPath, parentOf } from "../../../../runtime/storage/paths.js";
import type { FileState } from "../../../../runtime/storage/storage.js";
import { StagedWrite } from "./staged-write.js";

/** One file, which takes the target's place in one step. */
export class FileWrite extends StagedWrite {
  private staged = "";

  protected async inspectTarget(): Promise<string> {
    await this.existingFile();
    return parentOf(this.path);
  }

  async prepare(): Promise<void> {
    const { parts, appendedTo } = await readManifest(this.staging, this.destination);
    await this.waitForTurn();
    const existing = await this.existingFile();
    if (this.target.mode === "append" && (existing?.size ? existing.version : undefined) !== appendedTo) {
      throw this.refusal("changed during the run", "run again once nothing else writes to it");
    }
    await this.adopt(joinPath(this.staging, parts[0].name));
  }

  /** Names the file to commit, which takes the permissions of the one that it replaces. */
  protected async adopt(staged: string): Promise<void> {
    const existing = await this.existingFile();
    this.staged = staged;
    if (existing && this.isLocal)
      attempt(`write ${this.path}`, () => fs.chmodSync(this.staged, fs.statSync(this.path).mode));
  }

  async commit(): Promise<void> {
    const linked = this.isLocal && this.target.mode === "create" && this.linkIfFree();
    if (!linked) await this.storage.move(this.staged, this.path);
    if (this.isLocal) syncFolder(parentOf(this.path));
  }

  /** Unlike a rename, a link can't replace a file that has just appeared. False on a file system without links. */
  private linkIfFree(): boolean {
    try {
      fs.linkSync(this.staged, this.path);
      return true;
    } catch (error) {
      if (errorCode(error) === "EEXIST") throw this.alreadyExists();
      return false;
    }
  }

  private async existingFile(): Promise<FileState | undefined> {
    const state = await this.storage.stat(this.path);
    if (state === "folder") throw this.refusal("is a folder", "end the path with / to write parts into it");
    if (state === "stream") throw this.refusal("isn't a regular file", "to print the rows, leave out `write`");
    if (state && this.target.mode === "create") throw this.alreadyExists();
    if (state && this.isLocal)
      attempt(`write ${this.destination.name}`, () => fs.accessSync(this.path, fs.constants.W_OK));
    return state;
  }
}
