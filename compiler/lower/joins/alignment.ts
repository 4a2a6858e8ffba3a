/** Finds partitionings that put a join's matching rows in partitions of the same number, so that they need not move. */
import { contentHash } from "../../content-hash.js";
import type { Partitioning } from "../flow.js";
import type { Side } from "./stage.js";

/** The other side's keys that are paired with some of this side's; undefined unless all are keys. */
function pairedKeys(side: Side, other: Side, columns: readonly string[]): string[] | undefined {
  const positions = columns.map((name) => side.keys.indexOf(name));
  return positions.includes(-1) ? undefined : positions.map((position) => other.keys[position]);
}

function followsSameRule(a: Partitioning, b: Partitioning): boolean {
  if (a.kind === "hash" || b.kind === "hash") return a.kind === b.kind;
  return a.splits !== undefined && b.splits !== undefined && contentHash(a.splits) === contentHash(b.splits);
}

export function areAligned(a: Side, b: Side): boolean {
  if (a.flow.stage.partitions !== b.flow.stage.partitions) return false;
  if (a.flow.stage.partitions === 1) return true;
  return a.flow.partitionings.some((ours) => {
    const paired = pairedKeys(a, b, ours.columns);
    const isPaired = ({ columns }: Partitioning): boolean =>
      columns.length === paired?.length && columns.every((name, i) => name === paired[i]);
    return b.flow.partitionings.some((theirs) => isPaired(theirs) && followsSameRule(ours, theirs));
  });
}

/** If `side` is hashed by some of its keys: the columns to hash `other` by, so that they line up. */
export function columnsToMeet(side: Side, other: Side): string[] | undefined {
  return side.flow.partitionings
    .map(({ kind, columns }) => (kind === "hash" ? pairedKeys(side, other, columns) : undefined))
    .find((paired) => paired !== undefined);
}
