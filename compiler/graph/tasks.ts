/** Expands stages into the tasks that some partitions need, and orders them. */

import { DirectedGraph } from "graphology";
import type { Kernel, Task, TaskGraph, TaskInput } from "../../runtime/exec/task.js";
import { compileError } from "../diagnostics.js";
import { type Stage, type StageInput, stagesOf } from "../lower/stage.js";
import { walkPostOrder } from "../post-order.js";
import { isTimeToYield, type Steps } from "../steps.js";

/** A partition of a stage. */
export interface Part {
  readonly stage: Stage;
  readonly partition: number;
}

/** Tasks by key, with an edge from each to those that read it. */
export type TaskDag = DirectedGraph<{ readonly task: Task }>;

export interface Expansion {
  readonly dag: TaskDag;
  readonly outputs: readonly string[];
  /** The stages that have tasks. */
  readonly stages: ReadonlyMap<string, Stage>;
  /** The keys that the graph reads or gives, but doesn't compute. */
  readonly held: ReadonlySet<string>;
}

export function keyOf({ stage, partition }: Part): string {
  return stage.held?.[partition] ?? `${stage.key}-${partition}`;
}

export function partsOf(stage: Stage, start = 0, end = stage.partitions): Part[] {
  return Array.from({ length: end - start }, (_, i) => ({ stage, partition: start + i }));
}

/**
 * Makes the tasks that the wanted partitions need, and no others: that is all there is to culling.
 * `isHeld` names results that the back end has already.
 */
export function* expand(wanted: readonly Part[], isHeld: (key: string) => boolean = () => false): Steps<Expansion> {
  refuseHugeGraph(wanted);
  const dag: TaskDag = new DirectedGraph();
  const stages = new Map<string, Stage>();
  const held = new Set<string>();
  const pending: [key: string, part: Part][] = [];
  const need = (part: Part): string => {
    const key = keyOf(part);
    if (part.stage.held || isHeld(key)) held.add(key);
    else if (!dag.hasNode(key)) pending.push([dag.addNode(key), part]);
    return key;
  };

  const outputs: string[] = [];
  for (const part of wanted) {
    outputs.push(need(part));
    if (isTimeToYield()) yield;
  }
  // `pending` grows while it is walked.
  for (const [key, { stage, partition }] of pending) {
    stages.set(stage.key, stage);
    const inputs: TaskInput[] = [];
    const sources = new Set<string>();
    for (const input of stage.inputs) {
      const tasks: string[] = [];
      for (const part of partsRead(input, partition)) {
        const source = need(part);
        tasks.push(source);
        if (!held.has(source) && sources.size < sources.add(source).size) dag.addEdge(source, key);
        if (tasks.length > 1 && isTimeToYield()) yield;
      }
      inputs.push({ tasks, shard: shardRead(input, partition) });
    }
    const { kind, annotations } = stage;
    const args = stage.args.map((byPartition) => byPartition[partition]);
    const task: Task = {
      key,
      kind,
      stage: stage.key,
      partition,
      kernel: stage.root ? (stage.kernel ?? stage.key) : null,
      args,
      inputs,
      annotations,
    };
    dag.replaceNodeAttributes(key, { task });
    if (isTimeToYield()) yield;
  }
  return { dag, outputs, stages, held };
}

/** The records of more would fill the heap. */
const MAX_TASKS = 1_250_000;

/** Counts by stages, so that the refusal comes at once. A stage of which only some partitions are wanted is left out. */
function refuseHugeGraph(wanted: readonly Part[]): void {
  const counts = new Map<Stage, number>();
  for (const { stage } of wanted) counts.set(stage, (counts.get(stage) ?? 0) + 1);
  const whole = [...counts].flatMap(([stage, count]) => (count >= stage.partitions ? stage : []));
  const tasks = stagesOf(whole).reduce((sum, stage) => sum + (stage.held ? 0 : stage.partitions), 0);
  if (tasks <= MAX_TASKS) return;
  const message = `this needs ${tasks} tasks, and a computation can have at most ${MAX_TASKS}`;
  throw compileError("too-large", message, "use fewer and larger partitions");
}

function partsRead({ stage, pattern }: StageInput, partition: number): Part[] {
  switch (pattern.kind) {
    case "blockwise":
      return [{ stage, partition }];
    case "shifted": {
      const source = partition - pattern.by;
      return source >= 0 && source < stage.partitions ? [{ stage, partition: source }] : [];
    }
    case "all":
    case "shard":
      return partsOf(stage);
    case "tree":
      return partsOf(stage, partition * pattern.fanIn, Math.min(stage.partitions, (partition + 1) * pattern.fanIn));
    case "listed":
      return pattern.partitions[partition].map((source) => ({ stage, partition: source }));
  }
}

function shardRead({ pattern }: StageInput, partition: number): number | undefined {
  if (pattern.kind === "listed") return pattern.shards?.[partition];
  return pattern.kind === "shard" ? partition : undefined;
}

// Orders tasks so that few results are alive at once: finish one branch before starting the next, and run each task as
// soon as its last input is there, since that frees the input.
//
//   scan 1 ─┬─ 2 ──┐            Both readers of the first scan run before the second scan starts.
//           └─ 3 ──│─┐          Going by outputs alone would hold every scan until the
//   scan 4 ─┬─ 5 ──┴─│─ 6       second output's turn came.
//           └─ 7 ────┴─ 8

export function* orderTasks({ dag, outputs, held }: Expansion): Steps<Task[]> {
  const taskOf = (key: string): Task => dag.getNodeAttribute(key, "task");
  const computed = (keys: readonly string[]): readonly string[] =>
    held.size === 0 ? keys : keys.filter((key) => !held.has(key));
  const sourcesOf = (key: string): string[] => taskOf(key).inputs.flatMap((input) => computed(input.tasks));
  const depthFirst: string[] = [];
  const rank = new Map<string, number>();
  const missing = new Int32Array(dag.order);
  const roots: number[] = [];
  for (const key of walkPostOrder(computed(outputs), sourcesOf)) {
    const position = depthFirst.push(key) - 1;
    rank.set(key, position);
    missing[position] = dag.inDegree(key);
    if (missing[position] === 0) roots.push(position);
    if (isTimeToYield()) yield;
  }

  const order: Task[] = [];
  const ready = roots.reverse();
  for (let next = ready.pop(); next !== undefined; next = ready.pop()) {
    order.push(taskOf(depthFirst[next]));
    const freed: number[] = [];
    dag.forEachOutNeighbor(depthFirst[next], (reader) => {
      const position = rank.get(reader) as number;
      if (--missing[position] === 0) freed.push(position);
    });
    for (const position of freed.sort((a, b) => b - a)) ready.push(position);
    if (isTimeToYield()) yield;
  }
  return order;
}

/** The graph as a back end takes it. */
export function* toTaskGraph(expansion: Expansion, estimatedBytes: number): Steps<TaskGraph> {
  const kernels = new Map<string, Kernel>();
  let mostColumns = 0;
  for (const { key, kernel: id = key, root, output, width = 0 } of expansion.stages.values()) {
    mostColumns = Math.max(mostColumns, width);
    if (root) kernels.set(id, { id, root, output });
  }
  return {
    tasks: yield* orderTasks(expansion),
    kernels: [...kernels.values()],
    outputs: expansion.outputs,
    estimatedBytes,
    mostColumns,
  };
}
