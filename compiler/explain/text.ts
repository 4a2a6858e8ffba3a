import { printable } from "../syntax/printable.js";
import type { PlanReport } from "./plan-report.js";
import type { Report } from "./report.js";
import type { StageReport } from "./stage-report.js";

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;
}

/** A key with its hash cut to what a reader needs. */
export function shortKey(key: string): string {
  return key.replace(/([0-9a-f]{8})[0-9a-f]{24}/, "$1");
}

export function renderText({ logical, rules, optimized, stages, taskCounts, tasks }: Report): string {
  const sections: [title: string, lines: readonly string[]][] = [];
  if (logical) sections.push(["Logical plan", planLines(logical)]);
  if (rules) sections.push(["Rules that fired", [rules.join(", ") || "none"]]);
  if (optimized) sections.push(["Optimized plan", planLines(optimized)]);
  if (stages) sections.push(["Stages", stages.flatMap(stageLines)]);
  if (taskCounts || tasks) {
    const total = taskCounts
      ? [
          `${counted(taskCounts.optimized, "task")}; ${taskCounts.unoptimized.toLocaleString("en-US")} without optimization`,
        ]
      : [];
    const listed = tasks?.mapNodes((key) =>
      [key, tasks.inNeighbors(key).map(shortKey).join(", ")].filter(Boolean).map(shortKey).join("  ← "),
    );
    sections.push(["Tasks", [...total, ...(listed ?? [])]]);
  }
  return sections
    .map(([title, lines]) => `${title}\n${lines.map((line) => `${`  ${printable(line)}`.trimEnd()}\n`).join("")}`)
    .join("\n");
}

/** A node's input stands right below it, and only branches are indented, so that long pipelines stay narrow. */
function planLines({ nodes, outputs }: PlanReport): string[] {
  const readers = new Map<number, number>();
  for (const id of [...outputs, ...nodes.flatMap((node) => node.inputs)]) readers.set(id, (readers.get(id) ?? 0) + 1);
  const marks = new Map<number, string>();
  const lines: string[] = [];
  const pending: { id: number; first: string; rest: string }[] = [];
  const pushAll = (ids: readonly number[], indent: string): void => {
    for (const [i, id] of [...ids.entries()].reverse()) {
      const [first, rest] = ids.length === 1 ? ["", ""] : i === ids.length - 1 ? ["└─ ", "   "] : ["├─ ", "│  "];
      pending.push({ id, first: indent + first, rest: indent + rest });
    }
  };
  pushAll(outputs, "");
  for (let next = pending.pop(); next; next = pending.pop()) {
    const { kind, detail, inputs, estimatedRows } = nodes[next.id];
    if (marks.has(next.id)) {
      lines.push(`${next.first}${kind} ${marks.get(next.id)}, as above`);
      continue;
    }
    if (readers.get(next.id) !== 1) marks.set(next.id, `#${marks.size + 1}`);
    const rows = kind === "write" ? "" : `(~${counted(estimatedRows, "row")})`;
    lines.push(next.first + [kind, marks.get(next.id), detail, rows].filter(Boolean).join("  "));
    pushAll(inputs, next.rest);
  }
  return lines;
}

function stageLines({ id, name, partitions, tasks, inputs, reasons, code }: StageReport): string[] {
  const size = counted(partitions, "partition") + (tasks === partitions ? "" : `, ${counted(tasks, "task")}`);
  const reads = inputs.map(({ stage, pattern }) => `${stage} (${pattern})`).join(", ");
  return [
    `${id}. ${name}  ${size}${reads && `  ← ${reads}`}`,
    ...reasons.map((reason) => `     why: ${reason}`),
    ...(code ?? []).flatMap(({ operator, source }) => [
      `     code of ${operator}:`,
      ...source.split("\n").map((line) => `       ${line}`),
    ]),
  ];
}
