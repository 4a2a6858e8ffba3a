import { callOperator } from "../../runtime/worker.js";
import type { Write } from "../plan/plan.js";
import type { LowerContext } from "./context.js";
import { hashExchange } from "./exchange.js";
import { type Flow, isGroupedBy, makeFlow, mapFlow } from "./flow.js";
import { pickColumns } from "./ordering.js";
import { allOf, PASS } from "./stage.js";

/** About what a column of a key takes in a hash table. */
const KEY_COLUMN_BYTES = 24;

/**
 * A flow that ends once `staged` has, and fails if a key of the write's `input` is null or repeats. Only the keys are
 * shuffled, so the rows are written as they lie.
 */
export function withKeysChecked(
  staged: Flow,
  { target: { key }, span }: Write,
  input: Flow,
  rows: number,
  context: LowerContext,
): Flow {
  if (key.length === 0) return staged;
  const keys = pickColumns(input, key);
  const partitions = context.partitionsFor(rows * key.length * KEY_COLUMN_BYTES);
  const reason = "a merge takes each key once";
  const grouped = isGroupedBy(keys, key) ? keys : hashExchange(keys, key, partitions, reason, context, span);
  const operator = callOperator("requireMergeKeys", keys.schema);
  const checked = mapFlow(grouped, { name: "check-keys", operator, schema: [], span });
  const inputs = [allOf(checked), allOf(staged)];
  return makeFlow({ name: "await-check", partitions: 1, inputs, operator: PASS, schema: [], span });
}
