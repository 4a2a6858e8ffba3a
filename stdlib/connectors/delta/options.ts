import type { FileOptions } from "../files/options.js";

export interface DeltaOptions extends Pick<FileOptions, "partitionSize"> {
  /** An earlier version of the table. The default is the latest. */
  readonly version?: number;
}
