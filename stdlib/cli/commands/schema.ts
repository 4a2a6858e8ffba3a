import { readdirSync, statSync } from "node:fs";
import { printable } from "../../../compiler/syntax/printable.js";
import { formatName, formatType } from "../../../runtime/column/types.js";
import { arrow, csv, json, jsonl, parquet } from "../../frame/files.js";
import type { Context } from "../main.js";
import { print, usageError } from "../terminal.js";

type Format = "csv" | "jsonl" | "json" | "parquet" | "arrow";

const READERS = { csv, jsonl, json, parquet, arrow };

const EXTENSIONS: Readonly<Record<Format, string>> = {
  csv: "csv|tsv|psv|txt",
  jsonl: "jsonl|ndjson",
  json: "json",
  parquet: "parquet|parq|pq",
  arrow: "arrows?|feather|ipc",
};

/** Prints a schema as a program spells it, ready for `schema:`. */
export async function schema(path: string, flags: { readonly as?: Format }, context: Context): Promise<void> {
  const format = flags.as ?? formatOf(path) ?? formatInFolder(path);
  if (!format) throw usageError(`can't tell the format of ${path}`, "name it, as in --as csv");
  const { schema, warnings } = await READERS[format](path).check({ signal: context.terminal.signal });
  for (const warning of warnings) context.reporter.report({ ...warning, span: undefined });
  const fields = schema.map(({ name, type }) => `  ${printable(`${formatName(name)}: ${formatType(type)}`)},\n`);
  await print(context.terminal, `{\n${fields.join("")}}\n`);
}

function formatOf(path: string): Format | undefined {
  const matches = (format: Format): boolean =>
    new RegExp(`\\.(${EXTENSIONS[format]})(\\.(gz|zst))?(\\?.*)?$`, "i").test(path);
  return (Object.keys(EXTENSIONS) as Format[]).find(matches);
}

function formatInFolder(path: string): Format | undefined {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return undefined;
  const names = readdirSync(path, { recursive: true, encoding: "utf8" });
  return names
    .filter((name) => !/(^|[\\/])[._]/.test(name))
    .sort()
    .map(formatOf)
    .find(Boolean);
}
