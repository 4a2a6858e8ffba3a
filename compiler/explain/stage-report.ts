import type { GeneratedCode } from "../../runtime/kernel/generated.js";
import type { KernelInput } from "../../runtime/kernel/kernel.js";
import type { Expansion } from "../graph/expand.js";
import { type Pattern, type Stage, stagesOf } from "../lower/stage.js";

export interface StageReport {
  readonly id: number;
  readonly key: string;
  readonly name: string;
  readonly kind: string;
  readonly partitions: number;
  /** Fewer than the partitions where some are culled or held. */
  readonly tasks: number;
  readonly inputs: readonly { readonly stage: number; readonly pattern: string }[];
  readonly reasons: readonly string[];
  /** The generated source of each operator that has some, if it was asked for. */
  readonly code?: readonly { readonly operator: string; readonly source: string }[];
}

export function reportStages(outputs: readonly Stage[], { dag }: Expansion, withCode: boolean): StageReport[] {
  const tasks = new Map<string, number>();
  dag.forEachNode((_, { task }) => tasks.set(task.stage, (tasks.get(task.stage) ?? 0) + 1));
  const stages = stagesOf(outputs);
  const ids = new Map(stages.map((stage, i) => [stage.key, i + 1]));
  return stages.map(({ key, name, kind, partitions, inputs, reasons, root }, i) => ({
    id: i + 1,
    key,
    name,
    kind,
    partitions,
    tasks: tasks.get(key) ?? 0,
    inputs: inputs.map(({ stage, pattern }) => ({
      stage: ids.get(stage.key) as number,
      pattern: describePattern(pattern),
    })),
    reasons: [...new Set(reasons)],
    code: withCode && root ? codeOf(root) : undefined,
  }));
}

function describePattern(pattern: Pattern): string {
  return pattern.kind === "tree" ? `tree of ${pattern.fanIn}` : pattern.kind;
}

function codeOf(node: KernelInput): { operator: string; source: string }[] {
  if ("slot" in node) return [];
  return [
    ...node.inputs.flatMap(codeOf),
    ...generatedIn(node.spec).map(({ source }) => ({ operator: node.operator, source })),
  ];
}

function generatedIn(spec: unknown): GeneratedCode[] {
  if (typeof spec !== "object" || spec === null || ArrayBuffer.isView(spec)) return [];
  return "source" in spec && "constants" in spec ? [spec as GeneratedCode] : Object.values(spec).flatMap(generatedIn);
}
