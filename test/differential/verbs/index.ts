import * as combining from "./combining.js";
import * as reshaping from "./reshaping.js";
import {
  assert,
  derive,
  distinct,
  filter,
  groupby,
  renameOrDrop,
  repartition,
  select,
  setIndex,
  sort,
  take,
  window,
  withoutOracle,
} from "./rows.js";
import type { Verb } from "./verb.js";

const times = (count: number, ...verbs: readonly Verb[]): Verb[] => Array.from({ length: count }, () => verbs).flat();

/** Each as many times as it is likely to be picked. */
export const VERBS: readonly Verb[] = [
  ...times(4, filter, derive, groupby, combining.join, window),
  ...times(2, sort, take, distinct, setIndex, repartition, combining.concat, combining.multiply),
  ...[select, renameOrDrop, assert, withoutOracle, combining.joinAsof, combining.scalar, ...Object.values(reshaping)],
];
