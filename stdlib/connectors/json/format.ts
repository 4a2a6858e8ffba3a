import type { FileFormat } from "../files/format.js";
import { TEXT_OPTIONS, type TextOptions } from "../files/options.js";
import { COMPRESSION_OPTION, checkCompression, droppedColumn, planText } from "../files/writers.js";

export interface JsonOptions extends TextOptions {
  /** The keys that lead to the rows inside a wrapping object, such as `"data.items"`. */
  readonly at?: string;
}

const reading = {
  options: { ...TEXT_OPTIONS, at: "string" } as const,
  extensions: [".jsonl", ".ndjson", ".json"],
  load: async () => (await import("./reader.js")).jsonReader,
};

/** @internal */
export const jsonl: FileFormat = {
  name: "jsonl",
  signature: "jsonl(path, schema:, at:)",
  summary: "JSON Lines: one object on each line. Keys become columns, and only those that are used are decoded.",
  ...reading,
  fileType: { endings: [".jsonl", ".ndjson"], textStart: /^\s*\{.*\}\s*(?:[\r\n]|$)/ },
  writer: {
    options: COMPRESSION_OPTION,
    operator: "writeJsonLines",
    endings: ["jsonl", "json", "ndjson"],
    alsoWrites: { own: [], borrowed: ["txt"] },
    checkCompression,
    plan: (schema, target) => planText(schema, target, ".jsonl"),
    // A sample need not show every key, so new columns may be there already.
    mismatch: droppedColumn,
  },
};

/** @internal */
export const json: FileFormat = {
  name: "json",
  signature: "json(path, schema:, at:)",
  summary: "A JSON array of objects, or objects one after another. `at:` leads to the rows inside a wrapping object.",
  ...reading,
  fileType: { endings: [".json"], textStart: /^\s*(?:\{|\[\s*[{\]])/ },
};
