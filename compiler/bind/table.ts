import type { Plan } from "../plan/plan.js";
import type { Source } from "../plan/source.js";

/** A plan, and what the verbs that follow it need to know. */
export interface BoundTable {
  readonly plan: Plan;
  /** The column that `loc` looks at. */
  readonly index?: string;
  /** The verb that left the order of rows unspecified, if one did. */
  readonly unorderedBy?: string;
  /** Columns whose definitions have errors. Using one is not reported again. */
  readonly broken?: ReadonlySet<string>;
}

/** A table that the host program supplies, in a `host` syntax node. */
export abstract class HostTable {
  /** The column that `loc` looks at. */
  readonly index?: string;
  abstract readonly label: string;
}

export function scanOf(source: Source, span?: Plan["span"]): Plan {
  return { kind: "scan", source, schema: source.schema, hints: [], span };
}
