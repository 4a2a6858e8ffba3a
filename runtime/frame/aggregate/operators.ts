import { partitionByHash } from "../keys/partition.js";

export const aggregateOperators = { partitionByHash };
