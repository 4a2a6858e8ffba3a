// Makes V8 wait longer before it optimizes a function, while threads have work.
//
// Node 20 optimizes the code that hands batches on as eagerly as the loops over their rows, and in a short run that takes
// more time than it saves. Later versions have a cheaper tier in between, and no such flag.
//
// The flag is the whole process's, so it is reset as soon as the threads are idle. It is also reset while a thread
// starts, which takes twice as long under any changed flag: Node's own modules then lose their code cache.
import { setFlagsFromString } from "node:v8";
import { isMainThread, type Worker } from "node:worker_threads";

/** The bytecode that a function runs between two looks at it. */
const INTERRUPT_BUDGET = { usual: 67_584, raised: 500_000 };

const busy = new Set<object>();
const starting = new Set<object>();
let isRaised = false;

/** Only one thread may keep the flag, and a value from Node's command line stays. */
function ownsFlag(): boolean {
  const isGiven = process.execArgv.some((arg) => /^--interrupt[-_]budget\b/.test(arg));
  return process.versions.v8.startsWith("11.3.") && !isGiven && isMainThread;
}

function update(): void {
  const wanted = busy.size > 0 && starting.size === 0;
  if (wanted === isRaised || !ownsFlag()) return;
  isRaised = wanted;
  setFlagsFromString(`--interrupt-budget=${INTERRUPT_BUDGET[wanted ? "raised" : "usual"]}`);
}

function mark(set: Set<object>, worker: object, isIn: boolean): void {
  if (isIn) set.add(worker);
  else set.delete(worker);
  update();
}

/** Call it for each new thread. */
export function noteStart(worker: Worker): Worker {
  mark(starting, worker, true);
  worker.once("online", () => mark(starting, worker, false));
  return worker.once("exit", () => {
    busy.delete(worker);
    mark(starting, worker, false);
  });
}

/** For a thread, or for whatever stands for the calling one. */
export function noteBusy(worker: object, isBusy: boolean): void {
  mark(busy, worker, isBusy);
}

/** For the calling thread's own work on data, such as sampling files. */
export async function whileBusy<Result>(work: () => Promise<Result>): Promise<Result> {
  noteBusy(work, true);
  try {
    return await work();
  } finally {
    noteBusy(work, false);
  }
}
