/** `tdq/bag`: lazy collections of any plain values. */
import { Bag } from "./bag.js";
import { linesRecipe, partitionsOption, sequenceRecipe } from "./sources.js";

export type { Bag, Key, ShuffleOptions, WriteTextOptions } from "./bag.js";

export interface ReadTextOptions {
  /** How much of a file one task reads: bytes, or a size such as `"32MB"`. */
  readonly partitionSize?: string | number;
  /** The default is detected. */
  readonly encoding?: string;
}

/** The lines of a file, folder, glob, list, `s3://` or `https://` address, without their line ends. */
export function readText(path: string | readonly string[], options?: ReadTextOptions): Bag<string> {
  return new Bag(linesRecipe(path, options));
}

/** A bag of these items, which are copied. By default there are up to 32 partitions, or one for each 100,000 items. */
export function fromSequence<Item>(items: Iterable<Item>, options?: { readonly partitions?: number }): Bag<Item> {
  return new Bag(sequenceRecipe(items, partitionsOption(options)));
}
