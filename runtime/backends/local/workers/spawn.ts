// Starts worker threads. The command loads this before the rest of tdq, so it imports next to nothing of that.
import { createRequire } from "node:module";
import { fileURLToPath, pathToFileURL } from "node:url";
import { isMainThread, Worker } from "node:worker_threads";
import { noteStart } from "./tiering.js";

/** About what the calling thread gets through in the time that a thread takes to start. */
export const INLINE_BYTES = 8e6;
/** V8's default room for young objects. */
export const MAX_YOUNG_MEGABYTES = 48;

/** Threads that were started before there was a back end. They know nothing until their first message. */
const spares = new Set<Worker>();
let hasSpawned = false;

/** The module that serves tasks: dist/worker.cjs beside the bundle, or its source. */
function defaultEntry(): URL {
  return new URL(import.meta.url.endsWith(".ts") ? "../../../main/thread.ts" : "./worker.cjs", import.meta.url);
}

/**
 * A thread inherits its parent's flags, and Node refuses a file as the entry point under `--input-type`. So the thread
 * starts from a line of code that is good as a script and as a module.
 */
function bootstrap(entry: URL): string {
  const load = `import(${JSON.stringify(entry.href)})`;
  const rethrow = ".catch((error) => process.nextTick(() => { throw error; }))";
  if (entry.pathname.endsWith(".cjs")) {
    // This starts sooner, as it needs no module loader.
    return `typeof require === "function" ? require(${JSON.stringify(fileURLToPath(entry))}) : ${load}${rethrow}`;
  }
  if (!entry.pathname.endsWith(".ts")) return load + rethrow;
  // Loaders don't reach worker threads by themselves.
  const loader = new URL(
    "dist/esm/api/index.mjs",
    pathToFileURL(createRequire(import.meta.url).resolve("tsx/package.json")),
  );
  return `import(${JSON.stringify(loader.href)}).then((tsx) => { tsx.register(); return ${load}; })${rethrow}`;
}

function start(entry: URL, maxYoungGenerationSizeMb: number): Worker {
  const options = { eval: true, name: "tdq", resourceLimits: { maxYoungGenerationSizeMb } };
  return noteStart(new Worker(bootstrap(entry), options));
}

/** A thread that waits for its `ThreadSetup`. */
export function spawnThread(entry: URL | undefined, youngMegabytes: number): Worker {
  hasSpawned = true;
  if (entry || youngMegabytes !== MAX_YOUNG_MEGABYTES) {
    // Spares are of no use then, and a memory limit has no room for them.
    for (const spare of spares) void spare.terminate();
    spares.clear();
  }
  const [spare] = spares;
  if (!spare) return start(entry ?? defaultEntry(), youngMegabytes);
  spares.delete(spare);
  return spare;
}

/** Starts threads for the first back end to take later. They don't keep the process alive. */
export function startSpareThreads(count: number): void {
  // A worker gets here when it loads a user's module that compiles a program.
  if (hasSpawned || !isMainThread) return;
  while (spares.size < count) {
    const spare = start(defaultEntry(), MAX_YOUNG_MEGABYTES);
    // If one fails, the thread that is started in its place will say why.
    const discard = (): boolean => spares.delete(spare);
    spare.on("error", discard).on("exit", discard).unref();
    spares.add(spare);
  }
}
