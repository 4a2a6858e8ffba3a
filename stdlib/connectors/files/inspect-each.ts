import type { InspectContext } from "../../../compiler/lower/connector.js";
import { inParallel } from "../../../runtime/io/parallel.js";
import { pauseIfDue } from "../../../runtime/pause.js";

/** Local files are read without waiting, so long work on them calls this to let the event loop turn, and to be stopped. */
export function checkpointOf({ signal }: InspectContext): () => Promise<void> | undefined {
  return () => {
    signal?.throwIfAborted();
    return pauseIfDue();
  };
}

/** As `inParallel`, but it can be stopped. Local files are read without waiting, so it lets the event loop turn. */
export function inspectEach<Item, Result>(
  items: readonly Item[],
  { signal }: InspectContext,
  inspect: (item: Item, index: number) => Promise<Result>,
): Promise<Result[]> {
  return inParallel(items, async (item, index) => {
    if (index > 0) await pauseIfDue();
    signal?.throwIfAborted();
    return inspect(item, index);
  });
}
