// Looks keys up in maps, which are lists of entries. Of entries with the same key the last counts, as in JavaScript.
import { isNull } from "../../vector/cells.js";
import type { ListColumn, RecordColumn, TextColumn } from "../../vector/column.js";
import type { Value } from "../../vector/value.js";
import { equalBytes } from "./bytes.js";

/** The position among the items of a row's entry for a key, or -1. */
export function findEntry(maps: ListColumn, row: number, key: Uint8Array, start: number, end: number): number {
  const entries = maps.items as RecordColumn;
  const keys = entries.fields[0] as TextColumn;
  for (let item = maps.ends[row] - 1; item >= maps.starts[row]; item--) {
    if (isNull(entries, item) || isNull(keys, item)) continue;
    const text = keys.codes === null ? item : keys.codes[item];
    if (equalBytes(keys.bytes, keys.starts[text], keys.ends[text], key, start, end)) return item;
  }
  return -1;
}

export function valueForKey(map: readonly (readonly Value[] | null)[], key: string): Value {
  return map.findLast((entry) => entry?.[0] === key)?.[1] ?? null;
}
