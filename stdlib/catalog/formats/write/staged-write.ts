import type { PendingWrite } from "../../../../compiler/catalog/source.js";
import type { Flow } from "../../../../compiler/lower/flow.js";
import type { Target } from "../../../../compiler/plan/source.js";
import { RunError } from "../../../../runtime/errors.js";
import { type Destination, realPath } from "../../../../runtime/formats/write/manifest.js";
import { folderStorageFor } from "../../../../runtime/storage/index.js";
import { localStorage, removeEmptyFolders } from "../../../../runtime/storage/local.js";
import { joinPath, parentOf, schemeOf } from "../../../../runtime/storage/paths.js";
import { finishCommit, finishCommitsIn, recoverFolder, sweepStaging } from "../../../../runtime/storage/staging.js";
import type { FolderStorage } from "../../../../runtime/storage/storage.js";
import { endTurn, takeTurn } from "../../../../runtime/storage/turns.js";

/** With this added, a name is still that of a staging folder, which readers skip and later writes sweep. */
const DISCARDED = "0";

/** What writes of a file and of a folder share: the life of the staging folder. */
export abstract class StagedWrite implements PendingWrite {
  protected storage: FolderStorage = localStorage;
  /** The target, with links followed. */
  protected path: string;
  protected staging = "";
  protected readonly isLocal: boolean;
  /** The deepest folder above staging that was there before. */
  private existing = "";

  constructor(
    readonly flow: Flow,
    readonly target: Target,
    protected readonly destination: Destination,
  ) {
    this.path = destination.path;
    this.isLocal = schemeOf(destination.path) === "local";
  }

  async begin(): Promise<void> {
    this.storage = await folderStorageFor(this.path);
    await recoverFolder(this.path);
    this.path = realPath(this.path);
    const home = await this.inspectTarget();
    this.existing = home;
    while (this.isLocal && !(await this.storage.stat(this.existing))) this.existing = parentOf(this.existing);
    await sweepStaging(home);
    this.staging = joinPath(home, this.destination.staging);
    await this.storage.makeFolder(this.staging);
  }

  abstract prepare(): Promise<void>;
  abstract commit(): Promise<void>;

  async cleanUp(): Promise<void> {
    if (this.staging === "") return;
    try {
      await finishCommit(this.staging).finally(() => this.isLocal && endTurn(this.staging));
      // A cancelled task may still be making files, and can't once the folder has another name.
      // On a full disk even the renaming can fail.
      const discarded = this.staging + DISCARDED;
      if (this.isLocal)
        await this.storage.move(this.staging, discarded).then(
          () => this.storage.removeFolder(discarded),
          () => undefined,
        );
      await this.storage.removeFolder(this.staging);
      if (this.isLocal) removeEmptyFolders(parentOf(this.staging), this.existing);
    } catch {
      // Readers don't see what is left, and the next write finishes or removes it.
    }
  }

  /** From here to the clean-up, no other run commits to a local target, so what is seen of it stays true. */
  protected async waitForTurn(): Promise<void> {
    if (!this.isLocal) return;
    await takeTurn(this.staging, this.path);
    await finishCommitsIn(parentOf(this.staging));
  }

  /** Refuses a target that can't be written, and otherwise gives the folder in which to stage. */
  protected abstract inspectTarget(): Promise<string>;

  protected refusal(problem: string, hint: string): RunError {
    return new RunError("target-refused", `${this.destination.name} ${problem}`, { hint });
  }

  protected alreadyExists(): RunError {
    return this.refusal(
      "already exists",
      'pass `mode: "overwrite"` or `mode: "append"` to `write`, or choose another path',
    );
  }
}
