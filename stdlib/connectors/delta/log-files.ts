/** Reads one file of a log: JSON Lines for a commit, and Parquet or JSON Lines for a checkpoint. */

import { StringDecoder } from "node:string_decoder";
import { parseObject } from "../../../runtime/io/commit/markers.js";
import { copyFile } from "../../../runtime/io/index.js";
import type { StoredFile } from "../../../runtime/io/storage.js";
import { pauseIfDue } from "../../../runtime/pause.js";
import type { DataType } from "../../../runtime/vector/types.js";
import type { Value } from "../../../runtime/vector/value.js";
import { formatJson } from "../../../runtime/vector/values/text.js";
import { forEachRow } from "../parquet/small-files.js";
import { type Actions, takeAction } from "./actions.js";
import { badLog } from "./errors.js";

const ADD_FIELDS = ["path", "size", "modificationTime", "partitionValues", "deletionVector"];

export async function readActions(file: StoredFile, signal: AbortSignal | undefined): Promise<Actions> {
  const actions: Actions = { adds: [], removes: [], sidecars: [] };
  if (file.path.endsWith(".json")) await readLines(file, actions, signal);
  else {
    await forEachRow(file, checkpointFields, signal, (type, row) => takeAction(actions, plain(type, row), file.name));
  }
  return actions;
}

async function readLines(file: StoredFile, actions: Actions, signal: AbortSignal | undefined): Promise<void> {
  const decoder = new StringDecoder();
  let [pending, number] = ["", 0];
  const take = (line: string): void => {
    const place = `${file.name}:${++number}`;
    if (line.trim() === "") return;
    const action = parseObject(line);
    if (!action) throw badLog(place, "the line is cut short, or isn't a JSON object");
    takeAction(actions, action, place);
  };
  await copyFile(file, file.size, {
    async write(bytes) {
      await pauseIfDue();
      signal?.throwIfAborted();
      const lines = decoder.write(bytes).split("\n");
      lines[0] = pending + lines[0];
      pending = lines.pop() as string;
      lines.forEach(take);
    },
  });
  take(pending + decoder.end());
}

/** A checkpoint's `remove` actions only say what may be vacuumed. It can have statistics as JSON, as records, or both. */
function checkpointFields(column: string, fields: readonly string[]): readonly string[] | undefined {
  if (column === "add") return [...ADD_FIELDS, fields.includes("stats") ? "stats" : "stats_parsed"];
  return ["protocol", "metaData", "sidecar"].includes(column) ? fields : undefined;
}

/** A value as it would be in a commit's JSON, except that a map stays a list of entries. */
function plain(type: DataType, value: Value): unknown {
  if (value === null || typeof value === "string") return value;
  if (type.kind === "list") return (value as readonly Value[]).map((item) => plain(type.item, item));
  if (type.kind !== "record") return JSON.parse(formatJson(type, value));
  const cells = value as readonly Value[];
  return Object.fromEntries(type.fields.map(({ name, type }, i) => [name, plain(type, cells[i])]));
}
