// What passes between tasks and machines: pages of rows, in memory and spilled, and Dask's frames.
import { deepStrictEqual } from "node:assert";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { frame, messageParser } from "../../../runtime/backends/dask/client/comm.js";
import { Disk, DiskSpillFile } from "../../../runtime/backends/local/store/disk.js";
import { BatchPageWriter, readBatches } from "../../../runtime/vector/batch-pages.js";
import { columnFromValues } from "../../../runtime/vector/builder/index.js";
import { type Batch, TableData } from "../../../runtime/vector/column.js";
import { aligned, type PageReader, type PageWriter } from "../../../runtime/vector/page.js";
import type { Schema } from "../../../runtime/vector/types.js";
import { randomColumns, randomSchema, seeded } from "../../stdlib/connectors/files/random.js";
import { Choices } from "../../support/choices.js";
import { edit, overwrite } from "../mutate.js";
import { contentsOf } from "../results.js";
import type { Target } from "../trial.js";

/** A section's size and width. Its base and its items follow. */
const [LAYOUT_BYTES, HEADER_BYTES] = [8, 16];
const NEIGHBOUR_BYTES = 4096;

function randomRows(choices: Choices): { readonly schema: Schema; readonly batch: Batch } {
  const random = seeded(choices.below(2 ** 30));
  const [schema, length] = [choices.some(randomSchema(random), 3), choices.pick([1, 5, 40, 300])];
  const columns = randomColumns(random, schema, length).map((values, i) => columnFromValues(schema[i].type, values));
  return { schema, batch: { length, columns } };
}

function writeRows(schema: Schema, batch: Batch, output: PageWriter): void {
  const writer = new BatchPageWriter(
    schema.map(({ type }) => type),
    output,
  );
  writer.write(batch);
  writer.flush();
}

function readRows(schema: Schema, input: PageReader): unknown[] {
  const batches = readBatches(
    schema.map(({ type }) => type),
    input,
  );
  return Array.from(batches, (batch) => contentsOf(new TableData(schema, [batch])));
}

function sectionStarts(page: Buffer): number[] {
  const starts: number[] = [];
  for (let at = 0; at < page.length; at += HEADER_BYTES + aligned(Math.max(page.readInt32LE(at), 0))) starts.push(at);
  return starts;
}

/** Only a page's layout is checked, so only that is damaged. It lies in an arena, before bytes that it must not show. */
const batchPages: Target = async (choices) => {
  const { schema, batch } = randomRows(choices);
  let sound = Buffer.alloc(0);
  writeRows(schema, batch, {
    write({ byteLength }, fill) {
      sound = Buffer.alloc(byteLength);
      fill(sound);
    },
  });
  const section = choices.pick(sectionStarts(sound));
  const [input, rows] = choices.pick<() => [Buffer, number]>([
    () => [overwrite(choices, sound, section, section + LAYOUT_BYTES), batch.length],
    () => [overwrite(choices, sound, section, section + LAYOUT_BYTES), batch.length],
    () => [sound.subarray(0, choices.below(sound.length)), batch.length],
    () => [sound, 1 + choices.below(2 * batch.length)],
  ])();
  let neighbour = 0;
  function read(): unknown {
    const arena = new Uint8Array(input.length + NEIGHBOUR_BYTES).fill(neighbour++);
    arena.set(input);
    const pages = [{ byteLength: input.length, rows, shard: 0 }];
    return readRows(schema, { pages, read: () => arena.subarray(0, input.length) });
  }
  return { input, read };
};

/** Whatever is done to the file, its rows come back as they were, or not at all. */
const spilledPages: Target = async (choices, { folder }) => {
  const { schema, batch } = randomRows(choices);
  const seed = choices.below(2 ** 30);
  function read(): unknown {
    mkdirSync(folder, { recursive: true });
    const disk = new Disk({ path: folder, closed: new Int32Array(1) }, () => undefined);
    const [file, path] = [new DiskSpillFile(disk, "spill", () => undefined), join(folder, "spill")];
    try {
      writeRows(schema, batch, file);
      const sound = readRows(schema, file);
      writeFileSync(path, edit(new Choices(`spill ${seed}`), readFileSync(path)));
      deepStrictEqual(readRows(schema, file), sound);
      return sound;
    } finally {
      file.discard();
    }
  }
  return { input: seed, read };
};

const MESSAGES = [
  { op: "key-in-memory", key: ["scan-csv", 3, 17], type: Buffer.from("bytes") },
  [{ op: "stream-start" }, { op: "task-erred", key: "é", exception: { data: null } }],
  { status: "OK", result: { pages: [[0, 2, Buffer.alloc(300, 7)]], isLast: true, checksum: 2 ** 32 - 1 } },
];

/** However the bytes are cut into pieces, they give the same messages. */
const daskFrames: Target = async (choices) => {
  const sound = Buffer.concat(choices.some(MESSAGES, 3).map(frame));
  // The counts and lengths come first.
  const input = choices.pick([edit, overwrite, () => overwrite(choices, sound, 0, 24)])(choices, sound);
  const steps = [input.length, choices.pick([1, 7, 50])];
  function read(): unknown[] {
    const [parse, step, messages] = [messageParser(), steps.pop() as number, [] as unknown[]];
    for (let at = 0; at < input.length; at += step) messages.push(...parse(Buffer.from(input.subarray(at, at + step))));
    return messages;
  }
  return { input, read, throwsPlainErrors: true };
};

export const TRANSPORT_TARGETS: Readonly<Record<string, Target>> = {
  "batch pages": batchPages,
  "spilled pages": spilledPages,
  "Dask frames": daskFrames,
};
