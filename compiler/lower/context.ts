import type { Capacity } from "../../runtime/graph/backend.js";
import type { Catalog } from "../catalog/catalog.js";
import type { Plan } from "../plan/plan.js";
import type { Statistics } from "../plan/source.js";

export type ShuffleMethod = "auto" | "tasks" | "p2p";

export interface LowerSettings {
  readonly capacity: Capacity;
  readonly shuffle: ShuffleMethod;
  /** The run's `--partition-size`, if it has one. */
  readonly partitionBytes?: number;
}

export interface Estimate extends Statistics {
  /** In memory. */
  readonly bytes: number;
}

export interface LowerContext extends LowerSettings {
  readonly catalog: Catalog;
  estimate(plan: Plan): Estimate;
  /** How many partitions suit this many bytes, given the threads and the memory. */
  partitionsFor(bytes: number): number;
}
