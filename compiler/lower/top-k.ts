import { callOperator } from "../../runtime/kernel/registry.js";
import type { TopK } from "../plan/plan.js";
import type { LowerContext } from "./context.js";
import { type Flow, makeFlow } from "./flow.js";
import { distinctKeys, orderSpec } from "./ordering.js";
import { blockwise, type StageInput, treeOf } from "./stage.js";

const FAN_IN = 16;

/** Keeps the best rows of each partition, and then of ever larger runs of partitions. */
export function lowerTopK(node: TopK, input: Flow, _context: LowerContext): Flow {
  const { count, span } = node;
  const { schema } = input;
  const keys = distinctKeys(node.keys);
  const operator = callOperator("topK", { ...orderSpec(schema, keys), count });
  const keepBest = (name: string, source: StageInput, partitions: number, reason?: string): Flow =>
    makeFlow({ name, partitions, inputs: [source], operator, schema, reason, span });

  let best = keepBest("top-k", blockwise(input), input.stage.partitions);
  while (best.stage.partitions > 1) {
    const reason = `each partition gives at most ${count} rows, so a tree merges them without a shuffle`;
    best = keepBest("top-k-merge", treeOf(best, FAN_IN), Math.ceil(best.stage.partitions / FAN_IN), reason);
  }
  return { ...best, sortedBy: keys };
}
