import { FUSE_STAGES, outputsOfPlans } from "../../compiler/compile.js";
import { renderDot } from "../../compiler/explain/dot.js";
import { reportPlan } from "../../compiler/explain/plan-report.js";
import { type Report, reportTasks } from "../../compiler/explain/report.js";
import { reportStages } from "../../compiler/explain/stage-report.js";
import { renderText } from "../../compiler/explain/text.js";
import { type Expansion, expand, partsOf } from "../../compiler/graph/expand.js";
import { type Stage, stagesOf } from "../../compiler/lower/stage.js";
import type { Collection } from "./collection.js";
import { startJob } from "./driver.js";
import type { ComputeOptions, ExplainOptions } from "./options.js";
import { type Job, Planner } from "./planner.js";
import { choiceOption } from "./usage.js";

interface DryRun {
  readonly planner: Planner;
  readonly outputs: readonly Stage[];
  readonly expansion: Expansion;
}

async function dryRun(collection: Collection<unknown>, job: Job): Promise<DryRun> {
  const planner = await Planner.start(job);
  const outputs = planner.outputs([(await collection.plan(planner)).stage]);
  return { planner, outputs, expansion: expand(outputs.flatMap((stage) => partsOf(stage))) };
}

export async function taskGraph(
  collection: Collection<unknown>,
  options: ComputeOptions,
): Promise<ReturnType<typeof reportTasks>> {
  return reportTasks((await dryRun(collection, startJob(options, collection.home()))).expansion);
}

export async function explain(collection: Collection<unknown>, options: ExplainOptions): Promise<string> {
  const stage = choiceOption("stage", options.stage, ["logical", "optimized", "physical", "tasks"]);
  const format = choiceOption("format", options.format, ["text", "json", "dot", "svg"]) ?? "text";
  const report = await reportOn(collection, options);
  if (format === "text") return renderText(report);
  if (format === "json") return JSON.stringify(stage === "tasks" ? report.tasks : report, null, 2);
  if (format === "dot") return renderDot(report);
  const { instance } = await import("@viz-js/viz");
  return (await instance()).renderString(renderDot(report), { format: "svg" });
}

async function reportOn(collection: Collection<unknown>, options: ExplainOptions): Promise<Report> {
  const { stage, format = "text", tasks, code = false } = options;
  const shows = (step: ExplainOptions["stage"]): boolean => stage === undefined || stage === step;
  const job = startJob(options, collection.home());
  const { planner, outputs, expansion } = await dryRun(collection, job);
  const { compilations } = planner;
  const planOf = (form: "logical" | "plan"): Report["logical"] =>
    compilations.length > 0
      ? reportPlan(outputsOfPlans(compilations.flatMap((compiled) => compiled[form].inputs)))
      : undefined;
  const fused = stagesOf(outputs).some(({ parts }) => parts) ? [FUSE_STAGES] : [];
  const isPicture = format === "dot" || format === "svg";
  const countsTasks = !isPicture && (shows("physical") || shows("tasks"));
  const plain = countsTasks
    ? await dryRun(collection, { ...job, options: { ...options, optimize: false } })
    : undefined;
  return {
    logical: shows("logical") ? planOf("logical") : undefined,
    rules: shows("optimized") ? [...new Set(compilations.flatMap((compiled) => compiled.fired)), ...fused] : undefined,
    optimized: shows("optimized") ? planOf("plan") : undefined,
    stages:
      shows("physical") || code || (isPicture && stage === "tasks")
        ? reportStages(outputs, expansion, code)
        : undefined,
    taskCounts: plain && { unoptimized: plain.expansion.dag.order, optimized: expansion.dag.order },
    tasks: tasks || stage === "tasks" ? reportTasks(expansion) : undefined,
  };
}
