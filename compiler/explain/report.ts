import { DirectedGraph } from "graphology";
import type { TaskKind } from "../../runtime/graph/task.js";
import type { Expansion } from "../graph/expand.js";
import { orderTasks } from "../graph/order.js";
import type { PlanReport } from "./plan-report.js";
import type { StageReport } from "./stage-report.js";

export interface TaskAttributes {
  /** The key of the task's stage. */
  readonly stage: string;
  readonly kind: TaskKind;
  readonly partition: number;
}

/** All that `explain` can show. A part is absent if it wasn't asked for, or the collection has none. */
export interface Report {
  readonly logical?: PlanReport;
  /** The optimizations that changed something. */
  readonly rules?: readonly string[];
  readonly optimized?: PlanReport;
  readonly stages?: readonly StageReport[];
  readonly taskCounts?: { readonly unoptimized: number; readonly optimized: number };
  readonly tasks?: DirectedGraph<TaskAttributes>;
}

/** The DAG as users see it: its nodes are in the order in which they run, and nothing in it differs between calls. */
export function reportTasks(expansion: Expansion): DirectedGraph<TaskAttributes> {
  const graph = new DirectedGraph<TaskAttributes>();
  for (const { key, stage, kind, partition } of orderTasks(expansion)) {
    graph.addNode(key, { stage, kind, partition });
    expansion.dag.forEachInNeighbor(key, (source) => void graph.addEdgeWithKey(`e${graph.size}`, source, key));
  }
  return graph;
}
