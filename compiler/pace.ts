import { pauseIfDue } from "../runtime/pause.js";
import type { Steps } from "./steps.js";

/** Takes the compiler's steps in short slices, between which the event loop turns and an abort takes effect. */
export async function paced<Result>(steps: Steps<Result>, signal: AbortSignal | undefined): Promise<Result> {
  for (;;) {
    const pause = pauseIfDue();
    if (pause) {
      await pause;
      signal?.throwIfAborted();
    }
    const step = steps.next();
    if (step.done) return step.value;
  }
}
