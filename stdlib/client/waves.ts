/** Runs a row-wise plan a few partitions at a time, so that a reader that stops early or reads slowly leaves the rest alone. */

import { scanOf } from "../../compiler/bind/binder.js";
import { type Compiler, CULL_PARTITIONS } from "../../compiler/compile.js";
import { type Expansion, partsOf } from "../../compiler/graph/tasks.js";
import type { Flow } from "../../compiler/lower/flow.js";
import { limitEach } from "../../compiler/lower/partitions.js";
import type { Stage } from "../../compiler/lower/stage.js";
import type { Scan } from "../../compiler/plan/plan.js";
import { nodesOf, rewritePlan } from "../../compiler/verbs/common/plans.js";
import { estimate, mustReadAll, rowwiseScan } from "../../compiler/verbs/facts.js";
import { definitionOf, type Plan } from "../../compiler/verbs/index.js";
import { type Outputs, outputsOfPlans } from "../../compiler/verbs/outputs.js";
import type { Take } from "../../compiler/verbs/take.js";
import type { TaskFuture } from "../../runtime/exec/backend.js";
import type { Execution } from "./execution.js";
import { heldSource, IterableTable, withSource } from "./supplied-tables.js";

const GROWTH = 4;
const AHEAD_PER_THREAD = 2;

/** A future for each partition in turn from the `first`, with at most `limit` rows if that is given. */
export async function* runRowwise(
  plan: Plan,
  compiler: Compiler,
  execution: Execution,
  limit?: number,
  first = 0,
): AsyncGenerator<TaskFuture> {
  const stageOf = async (root: Plan): Promise<Stage> => {
    const flow = await flowOf(root, compiler, execution);
    return execution.fused((limit === undefined ? flow : limitEach(flow, limit, false)).stage, compiler);
  };
  const scan = rowwiseScan(plan) as Scan;
  const stream = IterableTable.behind(scan);
  if (!stream) {
    yield* inWaves(await stageOf(plan), first, execution, AHEAD_PER_THREAD * compiler.settings.capacity.threads);
    return;
  }
  for await (const { source, future } of stream.feed(execution)) {
    const results = await execution.submit(partsOf(await stageOf(withSource(plan, scan.source, source))));
    execution.keep(future).release();
    yield* results;
  }
}

async function flowOf(plan: Plan, compiler: Compiler, execution: Execution): Promise<Flow> {
  return (await execution.plan(compiler.lower(outputsOfPlans([plan])))).flows[0];
}

/** Submits 1, 4, 16… partitions as they are asked for, and never more than `most` ahead of the reader. */
async function* inWaves(stage: Stage, first: number, execution: Execution, most: number): AsyncGenerator<TaskFuture> {
  const chain = new Set([stage]);
  for (const link of chain) {
    for (const { stage: input, pattern } of link.inputs) if (pattern.kind === "blockwise") chain.add(input);
  }
  const ownStages = new Set([...chain].map((link) => link.key));
  // What several partitions read, such as row boundaries, is kept for the waves to come.
  const alsoHold = ({ dag }: Expansion): string[] => dag.filterNodes((_, { task }) => !ownStages.has(task.stage));

  const ahead: TaskFuture[] = [];
  try {
    for (let submitted = first, width = 1; submitted < stage.partitions || ahead.length > 0; ) {
      const end = Math.min(stage.partitions, submitted + width - ahead.length);
      if (end > submitted) ahead.push(...(await execution.submit(partsOf(stage, submitted, end), { alsoHold })));
      submitted = end;
      width = Math.min(most, width * GROWTH);
      yield ahead.shift() as TaskFuture;
    }
  } finally {
    for (const future of ahead) execution.keep(future).release();
  }
}

/**
 * Runs the input of each `take` that stands on a scan, until there are enough rows, and puts those in its place. A source
 * whose types come from a sample stops early too, so only the rows that are read can widen those.
 */
export async function resolveTakes(root: Outputs, compiler: Compiler, execution: Execution): Promise<Outputs> {
  if (!compiler.isEnabled(CULL_PARTITIONS)) return root;
  const heads = new Map<Plan, Plan>();
  for (const node of nodesOf(root)) {
    if (node.kind !== "take" || !rowwiseScan(node.input) || checksRowsAboveScan(node.input)) continue;
    const head = await runHead(node, compiler, execution);
    if (head) heads.set(node, { ...node, input: head });
  }
  return heads.size === 0 ? root : (rewritePlan(root, (node, original) => heads.get(original) ?? node) as Outputs);
}

function checksRowsAboveScan(plan: Plan): boolean {
  return nodesOf(plan).some((node) => node.kind !== "scan" && definitionOf(node).checksRows(node));
}

async function runHead(take: Take, compiler: Compiler, execution: Execution): Promise<Plan | undefined> {
  const flow = await flowOf(take.input, compiler, execution);
  const isStream = IterableTable.behind(rowwiseScan(take.input)) !== undefined;
  const stopsByItself = take.count === 0 || flow.stage.partitions === 1 || flow.rowCounts;
  if (!isStream && stopsByItself && !mustReadAll(take.input)) return undefined;
  const needed = take.skip + take.count;
  const keys: string[] = [];
  const rowCounts: number[] = [];
  let rows = 0;
  const runOn = async (): Promise<void> => {
    const limit = needed - rows;
    try {
      for await (const future of runRowwise(take.input, compiler, execution, limit, keys.length)) {
        const size = await execution.wait(execution.hold(future).done());
        keys.push(future.key);
        rowCounts.push(size.rows);
        rows += size.rows;
        if (rows >= needed) break;
      }
    } catch (error) {
      // A partition starts before it is known how many rows it owes. What it met past those must not count.
      if (isStream || needed - rows === limit) throw error;
      await runOn();
    }
  };
  await runOn();
  const statistics = { rows, columns: estimate(take.input).columns };
  return scanOf(heldSource("first partitions", take.schema, statistics, { keys, rowCounts, sortedBy: flow.sortedBy }));
}
