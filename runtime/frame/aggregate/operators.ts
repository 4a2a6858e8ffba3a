import { partitionByHash } from "../keys/partition.js";
import { aggregateFully } from "./final.js";
import { aggregatePartly } from "./partial.js";

export const aggregateOperators = { partitionByHash, aggregatePartly, aggregateFully };
