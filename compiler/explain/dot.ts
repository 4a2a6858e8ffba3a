import { printable } from "../syntax/printable.js";
import type { PlanReport } from "./plan-report.js";
import type { Report } from "./report.js";
import type { StageReport } from "./stage-report.js";
import { counted } from "./text.js";

/** Graphviz takes minutes over more, and nobody can read the picture. */
const MAX_DRAWN_EDGES = 1500;
const MAX_LINE_LENGTH = 60;
const COLORS: Readonly<Record<string, string>> = {
  transfer: "#fde8c8",
  barrier: "#f9d2cf",
  unpack: "#fde8c8",
  forward: "#eeeeee",
};

/** Text stays text: Graphviz would read backslashes as escapes, and `&` as the start of an entity. */
function label(...lines: readonly string[]): string {
  const wrapped = lines
    .filter(Boolean)
    .flatMap(
      (line) => printable(line).match(new RegExp(`.{1,${MAX_LINE_LENGTH}}(?: |$)|.{${MAX_LINE_LENGTH}}`, "gu")) ?? [],
    );
  return `label="${wrapped.map((line) => line.trim().replace(/[\\"]/g, "\\$&").replaceAll("&", "&amp;")).join("\\n")}"`;
}

function fill(kind: string): string {
  return Object.hasOwn(COLORS, kind) ? `, fillcolor="${COLORS[kind]}"` : "";
}

/** The latest form in the report. A task graph that is too large to draw collapses to its stages. */
export function renderDot({ logical, optimized, stages = [], tasks }: Report): string {
  const drawsTasks = tasks && tasks.order + tasks.size <= MAX_DRAWN_EDGES;
  const plan = optimized ?? logical;
  const body = drawsTasks
    ? taskLines(tasks, stages)
    : stages.length === 0 && plan
      ? planLines(plan)
      : stageLines(stages);
  const style = 'node [shape=box, style="rounded,filled", fillcolor="#dcebfa", fontname=Helvetica, fontsize=11];';
  return `digraph tdq {\n${[style, "edge [fontname=Helvetica, fontsize=10];", ...body].map((line) => `  ${line}\n`).join("")}}\n`;
}

function planLines({ nodes }: PlanReport): string[] {
  return nodes.flatMap(({ id, kind, detail, inputs }) => [
    `n${id} [${label(kind, detail)}];`,
    ...inputs.map((input) => `n${input} -> n${id};`),
  ]);
}

function stageLines(stages: readonly StageReport[]): string[] {
  return stages.flatMap(({ id, name, kind, tasks, inputs }) => [
    `s${id} [${label(name.replaceAll("+", " + "), counted(tasks, "task"))}${fill(kind)}];`,
    ...inputs.map(({ stage, pattern }) => `s${stage} -> s${id} [${label(pattern)}];`),
  ]);
}

function taskLines(tasks: NonNullable<Report["tasks"]>, stages: readonly StageReport[]): string[] {
  const names = new Map(stages.map(({ key, name }) => [key, name.split("+")]));
  const ids = new Map(tasks.nodes().map((key, i) => [key, `t${i}`]));
  return [
    ...tasks.mapNodes(
      (key, { stage, kind, partition }) =>
        `${ids.get(key)} [${label(...(names.get(stage) ?? []), `#${partition}`)}${fill(kind)}];`,
    ),
    ...tasks.mapEdges((_edge, _attributes, source, target) => `${ids.get(source)} -> ${ids.get(target)};`),
  ];
}
