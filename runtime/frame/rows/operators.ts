import { pass } from "./pass.js";
import { keepShard, shardByDigit } from "./regroup.js";

export const rowOperators = { pass, keepShard, shardByDigit };
