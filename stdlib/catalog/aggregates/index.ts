import type { AggregateFunction } from "../../../compiler/catalog/aggregate.js";

export const aggregateFunctions: readonly AggregateFunction[] = [];
