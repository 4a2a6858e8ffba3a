import type { SqlOptions } from "../sql/options.js";

export interface PostgresOptions extends SqlOptions {
  /** The most tasks that read, or that write, at once. Each has a connection. The default is 8. */
  readonly connections?: number;
  /** For `write`: where rows are staged, if not in the table's own schema. */
  readonly stagingSchema?: string;
}
