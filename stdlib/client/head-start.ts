// A thread takes as long to start as a process's first program takes to parse and plan, so the two are done side by side.
// This only guesses whether threads will be needed. A wrong guess costs milliseconds and changes no result.
import { statSync } from "node:fs";
import { INLINE_BYTES, startSpareThreads } from "../../runtime/backends/local/workers/spawn.js";
import { usableCores } from "../../runtime/cores.js";

/** More start once the sources have been listed. */
const MAX_SPARE_THREADS = 4;
const MAX_PATHS = 32;
const MAX_PATH_LENGTH = 255;
const FILE_PATTERN = /\*.*\.\w+$/;

let hasGuessed = false;

/** Starts some of so many threads, if the work seems large. Only the first call in a process does anything. */
export function giveThreadsHeadStart(threads: number, seemsLarge: () => boolean): void {
  if (hasGuessed) return;
  hasGuessed = true;
  // One place is left to this thread, which all the others will wait for.
  const count = Math.min(Math.min(threads, usableCores()) - 1, MAX_SPARE_THREADS);
  try {
    if (count > 0 && seemsLarge()) startSpareThreads(count);
  } catch {
    // The run itself reports whatever is wrong.
  }
}

/** Whether a param, or a string in a program, is a large file, a folder or a pattern. */
export function namesMuchData(programs: readonly string[], params: readonly unknown[]): boolean {
  const strings = programs.flatMap((text) => [...text.matchAll(/"([^"\n]{1,255})"/g)].map((match) => match[1]));
  return [...params, ...strings].slice(0, MAX_PATHS).some(mayBeLarge);
}

function mayBeLarge(path: unknown): boolean {
  if (typeof path !== "string" || path.length > MAX_PATH_LENGTH) return false;
  // Separators are common strings, and on Windows a look at one of these can go to the network.
  if (/^[./\\]*$|^[/\\]{2}/.test(path)) return false;
  if (FILE_PATTERN.test(path)) return true;
  const found = statSync(path, { throwIfNoEntry: false });
  return found !== undefined && (found.isDirectory() || found.size >= INLINE_BYTES);
}
