import type { AggregateFunction } from "./aggregate.js";
import type { ScalarFunction } from "./scalar.js";
import type { FileFormat } from "./source.js";
import type { WindowFunction } from "./window.js";

export type CatalogFunction = ScalarFunction | AggregateFunction | WindowFunction;

/** All functions and file formats, by name. The standard library makes it and hands it to the compiler. */
export interface Catalog {
  readonly functions: ReadonlyMap<string, CatalogFunction>;
  readonly formats: ReadonlyMap<string, FileFormat>;
}
