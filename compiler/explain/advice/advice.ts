import type { SourceLine } from "../source-lines.js";

/** Something that made a plan or a run slower than it need be. */
export interface Advice {
  readonly code: "filter-not-pushed" | "hot-key" | "uneven-partitions" | "small-partitions" | "spill" | "underestimate";
  readonly message: string;
  readonly hint: string;
  readonly sources: readonly SourceLine[];
}
