import { type Expansion, partsOf } from "../../compiler/graph/expand.js";
import type { Stage } from "../../compiler/lower/stage.js";
import type { TaskFuture } from "../../runtime/graph/backend.js";
import type { Execution } from "./execution.js";

const GROWTH = 4;
const AHEAD_PER_THREAD = 2;

/**
 * The partitions of a row-wise stage, submitted 1, 4, 16… at a time as they are asked for, so that a reader that stops
 * early or reads slowly leaves the rest alone. Only a few for each thread are ever ahead of the reader.
 */
export function* inWaves(execution: Execution, stage: Stage, threads: number): Generator<TaskFuture> {
  const chain = new Set([stage]);
  for (const link of chain)
    for (const input of link.inputs) if (input.pattern.kind === "blockwise") chain.add(input.stage);
  const ownStages = new Set([...chain].map((link) => link.key));
  // What several partitions read, such as row boundaries, is kept for the waves to come.
  const shared = ({ dag }: Expansion): string[] => dag.filterNodes((_, { task }) => !ownStages.has(task.stage));

  const ahead: TaskFuture[] = [];
  try {
    for (
      let submitted = 0, width = 1;
      submitted < stage.partitions || ahead.length > 0;
      width = Math.min(AHEAD_PER_THREAD * threads, width * GROWTH)
    ) {
      const end = Math.min(stage.partitions, submitted + width - ahead.length);
      if (end > submitted) ahead.push(...execution.submit(partsOf(stage, submitted, end), { alsoHold: shared }));
      submitted = end;
      yield ahead.shift() as TaskFuture;
    }
  } finally {
    for (const future of ahead) execution.keep(future).release();
  }
}
