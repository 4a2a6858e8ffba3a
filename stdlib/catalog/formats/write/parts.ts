// Which files in a folder are data parts, and what new ones are called.
import type { StagedPart } from "../../../../runtime/formats/write/manifest.js";
import { isBookkeeping, isPartitionFolder } from "../../../../runtime/storage/listing.js";
import { baseName, joinPath, parentOf } from "../../../../runtime/storage/paths.js";

/** The names that tdq, Spark, Dask, Arrow, Polars and DuckDB give to parts. */
const PART_NAME =
  /^(part([-_.].*|\d*)|data_[\w-]+|[0-9a-f]{32}-\d+|\d+(\.part)?)\.(csv|tsv|jsonl?|ndjson|parquet|arrows?|feather)(\.(gz|zst))?$/;
/** A `.txt` file is more often a note than data, so only tdq's own names count. */
const TEXT_PART_NAME = /^part-\d{6,}(-[0-9a-f]{8})?\.txt(\.(gz|zst))?$/;
const SYSTEM_FILE = /^(\.DS_Store|\..*\.crc)$/;
const FORMAT_OF_ENDING = new Map(
  Object.entries({ tsv: "csv", json: "jsonl", ndjson: "jsonl", arrows: "arrow", feather: "arrow" }),
);
const NUMBER_WIDTH = 6;

/** Whether a file holds no rows, and only goes with those that do. */
export function isMarker(relative: string): boolean {
  return isBookkeeping(baseName(relative)) || SYSTEM_FILE.test(baseName(relative));
}

export function isPart(relative: string): boolean {
  const isNamed = [PART_NAME, TEXT_PART_NAME].some((pattern) => pattern.test(baseName(relative)));
  return isNamed && relative.split("/").slice(0, -1).every(isPartitionFolder);
}

/** The format that a part's name or ending stands for, whatever its compression. */
export function formatOf(name: string): string {
  const ending = /\.(\w+)$/.exec(name.replace(/\.(gz|zst)$/, ""))?.[1] ?? "";
  return FORMAT_OF_ENDING.get(ending) ?? ending;
}

/** Names for new parts, which sort in row order and after the `kept` ones. */
export function partNames(parts: readonly StagedPart[], kept: readonly string[], ending: string): string[] {
  const nextNumber = new Map<string, number>();
  for (const relative of kept) {
    const next = Number(/^part-(\d{1,9})\b/.exec(baseName(relative))?.[1] ?? -1) + 1;
    nextNumber.set(parentOf(relative), Math.max(next, nextNumber.get(parentOf(relative)) ?? 0));
  }
  return parts.map(({ folder }) => {
    const number = nextNumber.get(folder) ?? 0;
    nextNumber.set(folder, number + 1);
    return joinPath(folder, `part-${String(number).padStart(NUMBER_WIDTH, "0")}${ending}`);
  });
}
