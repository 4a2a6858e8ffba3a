import { scanOf } from "../../compiler/bind/table.js";
import { type Compiler, CULL_PARTITIONS, outputsOfPlans } from "../../compiler/compile.js";
import { estimate } from "../../compiler/plan/estimate.js";
import type { Outputs, Plan, Take } from "../../compiler/plan/plan.js";
import { mustReadAll, nodesOf, rewritePlan, rowwiseScan } from "../../compiler/plan/walk.js";
import type { Execution } from "./execution.js";
import { IterableTable } from "./iterable-table.js";
import { heldSource } from "./supplied-tables.js";
import { runRowwise } from "./waves.js";

/** Runs the input of each `take` that stands on a scan, until there are enough rows, and puts those in its place. */
export async function resolveTakes(root: Outputs, compiler: Compiler, execution: Execution): Promise<Outputs> {
  if (!compiler.isEnabled(CULL_PARTITIONS)) return root;
  const heads = new Map<Plan, Plan>();
  for (const node of nodesOf(root)) {
    if (node.kind !== "take" || !rowwiseScan(node.input) || mustReadAll(node.input)) continue;
    const head = await runHead(node, compiler, execution);
    if (head) heads.set(node, { ...node, input: head });
  }
  return heads.size === 0 ? root : (rewritePlan(root, (node, original) => heads.get(original) ?? node) as Outputs);
}

async function runHead(take: Take, compiler: Compiler, execution: Execution): Promise<Plan | undefined> {
  const [flow] = compiler.lower(outputsOfPlans([take.input])).flows;
  const isStream = IterableTable.behind(rowwiseScan(take.input)) !== undefined;
  if (!isStream && (take.count === 0 || flow.stage.partitions === 1 || flow.rowCounts)) return undefined;
  const needed = take.skip + take.count;
  const keys: string[] = [];
  const rowCounts: number[] = [];
  let rows = 0;
  for await (const future of runRowwise(take.input, compiler, execution, needed)) {
    const size = await execution.wait(execution.hold(future).done());
    keys.push(future.key);
    rowCounts.push(size.rows);
    rows += size.rows;
    if (rows >= needed) break;
  }
  const statistics = { rows, columns: estimate(take.input).columns };
  return scanOf(heldSource("first partitions", take.schema, statistics, { keys, rowCounts, sortedBy: flow.sortedBy }));
}
