/** Runs computations: inspect, compile, submit, commit; and all of that again if a scan widens a type. */
import { partsOf } from "../../compiler/graph/expand.js";
import type { Stage } from "../../compiler/lower/stage.js";
import type { Diagnostic } from "../../runtime/errors.js";
import type { Backend, TaskFuture } from "../../runtime/graph/backend.js";
import { transact } from "../catalog/formats/write/transaction.js";
import { type Client, defaultClient } from "./client.js";
import { Execution } from "./execution.js";
import { Inspector } from "./inspector.js";
import type { ComputeOptions } from "./options.js";
import { type Job, Planner } from "./planner.js";
import { sizeOption } from "./usage.js";

/** A planner that can run what it plans. */
export type Attempt = Planner & { readonly execution: Execution };

function emitWarning({ code, message, hint, span }: Diagnostic): void {
  const place = span ? `${span.file}:${span.line}:${span.column}: ` : "";
  process.emitWarning(place + message, { type: "TdqWarning", code, detail: hint });
}

/** `home` is the client to use if the options name none. */
export function startJob(options: ComputeOptions, home?: Client): Job {
  const { signal, partitionSize, onWarning = emitWarning } = options;
  const warned = new Set<string>();
  return {
    client: options.client ?? home ?? defaultClient(),
    options,
    inspector: new Inspector({ signal, partitionBytes: sizeOption("partitionSize", partitionSize) }),
    warn(warning) {
      const key = `${warning.span?.offset}:${warning.message}`;
      if (!warned.has(key)) onWarning(warning);
      warned.add(key);
    },
  };
}

/** Tries `work` until no scan contradicts its source. The caller closes the execution of the attempt that succeeds. */
export async function settle<Result>(
  job: Job,
  work: (attempt: Attempt) => Promise<Result>,
  backendOfAttempt = (): Backend => job.client.backend,
): Promise<[Result, Execution]> {
  for (;;) {
    const execution = new Execution(backendOfAttempt(), job.options);
    try {
      const attempt = (await execution.wait(Planner.start(job, execution))) as Attempt;
      return [await work(attempt), execution];
    } catch (error) {
      execution.close();
      if (!(await job.inspector.revise(error))) throw error;
    }
  }
}

/** Runs these stages and the attempt's writes to their end, commits the writes, and gives each stage's futures. */
export function runToEnd(attempt: Attempt, results: readonly Stage[]): Promise<TaskFuture[][]> {
  const { execution } = attempt;
  const stages = attempt.outputs(results);
  return transact(attempt.writes, async () => {
    const futures = execution.submit(stages.flatMap((stage) => partsOf(stage)));
    try {
      await execution.finish(futures);
    } catch (error) {
      // Tasks must stop before their staging folders are removed.
      execution.close();
      throw error;
    }
    return results.map((stage) => futures.splice(0, stage.partitions));
  });
}

/** Like `settle`, for work that needs nothing of its execution afterwards. */
export async function run<Result>(job: Job, work: (attempt: Attempt) => Promise<Result>): Promise<Result> {
  const [result, execution] = await settle(job, work);
  execution.close();
  return result;
}
