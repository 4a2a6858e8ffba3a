import { aggregateVerbs } from "./aggregate.js";
import { columnVerbs } from "./columns.js";
import { joinVerbs } from "./join.js";
import { mapPartitions } from "./map-partitions.js";
import { orderVerbs } from "./order.js";
import { reshapeVerbs } from "./reshape.js";
import { rowVerbs } from "./rows.js";
import type { Verb } from "./verb.js";
import { write } from "./write.js";

export const VERBS: ReadonlyMap<string, Verb> = new Map(
  [
    ...rowVerbs,
    ...columnVerbs,
    ...aggregateVerbs,
    ...orderVerbs,
    ...joinVerbs,
    ...reshapeVerbs,
    mapPartitions,
    write,
  ].map((verb) => [verb.name, verb]),
);
