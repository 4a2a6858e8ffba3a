/** Lets each partition of an ordered table see a little of those before or after it, with no task that holds it all. */
import type { TrailingSpec } from "../../runtime/frame/window/edges.js";
import { callOperator, type OperatorCall } from "../../runtime/kernel/registry.js";
import { type Flow, makeFlow } from "./flow.js";
import { orderSpec } from "./ordering.js";
import { blockwise, listed, type StageInput, treeOf } from "./stage.js";

/** Up to this many partitions, each reads the edges of all the others directly. */
const DIRECT_PARTITIONS = 32;

/** What a partition hands on. */
export interface Edge {
  readonly name: string;
  /** Gives the rows to hand on. */
  readonly operator: OperatorCall;
  /** False unless the operator, given the edges of several partitions in a row, gives what they hand on together. */
  readonly combines?: boolean;
  readonly reason: string;
}

/** For each partition, the edges of all earlier ones, in order. */
export function edgesBefore(input: Flow, edge: Edge): StageInput {
  return edgesBeside(input, edge, "before");
}

/** For each partition, the edges of all later ones, in order. */
export function edgesAfter(input: Flow, edge: Edge): StageInput {
  return edgesBeside(input, edge, "after");
}

/** With many partitions, whole blocks of edges are reduced first, so a task has about 2√n dependencies instead of n. */
function edgesBeside(input: Flow, edge: Edge, side: "before" | "after"): StageInput {
  const { name, operator, reason } = edge;
  const { schema } = input;
  const { partitions } = input.stage;
  const edges = makeFlow({ name, partitions, inputs: [blockwise(input)], operator, schema, reason });
  const blockSize = partitions <= DIRECT_PARTITIONS ? partitions : Math.ceil(Math.sqrt(partitions));
  const beside = (own: number, start: number, end: number): number[] =>
    side === "before" ? numbers(start, own) : numbers(own + 1, end);
  const inBlock = numbers(0, partitions).map((partition) => {
    const start = partition - (partition % blockSize);
    return beside(partition, start, Math.min(start + blockSize, partitions));
  });
  const near = listed(edges, inBlock);
  if (blockSize === partitions) return near;

  const count = Math.ceil(partitions / blockSize);
  const pass = callOperator("pass", null);
  const combine = edge.combines === false ? pass : operator;
  const blocks = makeFlow({ name, partitions: count, inputs: [treeOf(edges, blockSize)], operator: combine, schema });
  const otherBlocks = numbers(0, partitions).map((partition) => beside(Math.floor(partition / blockSize), 0, count));
  const far = listed(blocks, otherBlocks);
  const inputs = side === "before" ? [far, near] : [near, far];
  return blockwise(makeFlow({ name: `edges-${side}`, partitions, inputs, operator: pass, schema }));
}

function numbers(start: number, end: number): number[] {
  return Array.from({ length: end - start }, (_, i) => start + i);
}

/** The first `count` rows. */
export function leadingEdge(count: number, reason: string): Edge {
  return { name: "leading-rows", operator: callOperator("leadingRows", count), reason };
}

/** The last `rows` rows, and those within any of `ranges` of the last by the one key. */
export function trailingEdge(spec: TrailingSpec, reason: string): Edge {
  return { name: "trailing-rows", operator: callOperator("trailingRows", spec), reason };
}

export function lastRowEdge({ schema }: Flow, reason: string): Edge {
  return trailingEdge({ ...orderSpec(schema, []), rows: 1, ranges: [] }, reason);
}
