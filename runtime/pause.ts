import { setImmediate } from "node:timers";

/** Worker threads that have finished a task wait this long for their next. */
const SLICE_MILLISECONDS = 1;

let deadline = 0;
let sliceEnd: Promise<void> | undefined;

/**
 * Gives a promise to wait for when work in the calling thread has kept the event loop from turning for too long. Throws if
 * that work's signal has been aborted.
 */
export function pauseIfDue(signal?: AbortSignal): Promise<void> | undefined {
  signal?.throwIfAborted();
  if (!sliceEnd) {
    deadline = performance.now() + SLICE_MILLISECONDS;
    sliceEnd = new Promise((resolve) => {
      setImmediate(() => {
        sliceEnd = undefined;
        resolve();
      });
    });
  }
  return performance.now() < deadline ? undefined : sliceEnd;
}
