import type { Source, Target } from "../../../../compiler/plan/source.js";
import { RunError } from "../../../../runtime/errors.js";
import { absolutePath } from "../../../../runtime/storage/paths.js";
import type { FileSource } from "../files.js";

/** Refuses a `rejects:` file that another of these file sources reads or would replace, or that a write would. */
export function checkRejectsApart(sources: readonly Source[], writes: readonly { readonly target: Target }[]): void {
  const owners = new Map(writes.map(({ target }) => [absolutePath(target.path), "a write"]));
  for (const { id, detail } of sources as readonly FileSource<unknown>[]) {
    const { options, span } = detail.set.request;
    if (options.rejects === undefined) continue;
    const path = absolutePath(String(options.rejects));
    const readers = (sources as readonly FileSource<unknown>[]).filter((source) => source.id !== id);
    if (readers.some((source) => source.detail.set.files.some((file) => file.path === path))) {
      const message = `\`rejects:\` would replace ${options.rejects}, which another source reads`;
      throw new RunError("target-refused", message, { hint: "name another file, or read it in a later run", span });
    }
    if ((owners.get(path) ?? id) !== id) {
      const hint = "give each `rejects:` a file of its own";
      throw new RunError("target-refused", `two writes overlap at ${options.rejects}`, { hint, span });
    }
    owners.set(path, id);
  }
}
