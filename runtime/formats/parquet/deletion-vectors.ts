/**
 * A deletion vector lists the rows of a Parquet file that a scan leaves out. Delta Lake tables have them, and a merge
 * makes them of the rows that it replaces. A file of them has a version, and then each with its size and its CRC-32.
 */
import { randomUUID } from "node:crypto";
import crc32 from "crc-32";
import { RunError } from "../../errors.js";
import { readRange, writeFile } from "../../io/index.js";
import { joinPath } from "../../io/paths.js";
import type { ByteSink, StoredFile } from "../../io/storage.js";
import { viewOf } from "../../vector/arrays.js";
import { BatchBuilder } from "../../vector/builder/index.js";
import type { Batches, NumberColumn } from "../../vector/column.js";
import { inBatches } from "../../vector/slice.js";
import { INT, type Schema, STRING } from "../../vector/types.js";
import { RowSet, RowSetWriter } from "./roaring.js";

export interface DeletionVector {
  /** The rows that it lists. */
  readonly count: number;
  /** Its bytes, or their place. `size` leaves out the size and the checksum around them. */
  readonly stored: Uint8Array | { readonly file: StoredFile; readonly offset: number; readonly size: number };
}

/** A vector, with the number of rows that its data file has. */
export interface Deletions extends DeletionVector {
  readonly fileRows: number;
}

const FILE_VERSION = 1;

export function badDeletions({ name }: StoredFile, problem: string, cause?: unknown): RunError {
  return new RunError("bad-file", `${name}: invalid deletion vector: ${problem}`, {
    hint: "restore the table's files, or read an earlier `version:`",
    cause,
  });
}

/** Lists the rows of a window that aren't deleted, counted from its `start` in the file, and gives their number. */
export type ListKept = (start: number, length: number, rows: Int32Array) => number;

export async function readDeletions(data: StoredFile, { count, stored, fileRows }: Deletions): Promise<ListKept> {
  const guarded = <Result>(work: () => Result): Result => {
    try {
      return work();
    } catch (error) {
      throw badDeletions(data, (error as Error).message, error);
    }
  };
  const set = await bytesIn(stored).then((bytes) => guarded(() => new RowSet(bytes)));
  if (set.size !== count) throw badDeletions(data, `it has ${set.size} rows, where the log says ${count}`);
  if (guarded(() => set.end) > fileRows) throw badDeletions(data, "it has rows past the end of the file");
  return (start, length, rows) => guarded(() => set.listOthers(start, length, rows));
}

async function bytesIn(stored: DeletionVector["stored"]): Promise<Uint8Array> {
  if (stored instanceof Uint8Array) return stored;
  const { file, offset, size } = stored;
  const framed = await readRange(file, offset, size + 8);
  if (framed.length < size + 8) throw badDeletions(file, "it ends too soon");
  const [view, bytes] = [viewOf(framed), framed.subarray(4, -4)];
  if (view.getUint32(0) !== size) throw badDeletions(file, "its size isn't the one in the log");
  if (view.getInt32(4 + size) !== crc32.buf(bytes)) throw badDeletions(file, "its checksum is wrong");
  return bytes;
}

/** What `writeDeletions` gives for each data file. `name` is that of the vectors' file. */
export const WRITTEN_DELETIONS: Schema = [
  { name: "part", type: INT },
  { name: "count", type: INT },
  { name: "name", type: STRING },
  { name: "offset", type: INT },
  { name: "size", type: INT },
];

/** Takes the numbers of data files and of their rows, sorted, and puts a vector for each file in one file of a folder. */
export async function* writeDeletions(folder: string, [input]: readonly Batches[]): Batches {
  // A task can run twice, and only the attempt that is reported counts.
  const name = `deletions-${randomUUID()}`;
  const written = new BatchBuilder(WRITTEN_DELETIONS.map(({ type }) => type));
  await writeFile(joinPath(folder, name), false, async (sink) => {
    await sink.write(Uint8Array.of(FILE_VERSION));
    let offset = 1;
    for await (const { part, count, bytes } of vectorsOf(input)) {
      await writeFramed(bytes, sink);
      written.appendValues([part, count, name, offset, bytes.length]);
      offset += bytes.length + 8;
    }
  });
  if (written.length > 0) yield* inBatches(written.view());
}

async function* vectorsOf(input: Batches): AsyncGenerator<{ part: number; count: number; bytes: Uint8Array }> {
  const writer = new RowSetWriter();
  let part = -1;
  for await (const { length, columns } of input) {
    const [parts, rows] = (columns as readonly NumberColumn[]).map(({ values }) => values);
    for (let i = 0; i < length; ) {
      if (parts[i] !== part && writer.size > 0) yield { part, count: writer.size, bytes: writer.finish() };
      part = parts[i];
      while (i < length && parts[i] === part) writer.add(rows[i++]);
    }
  }
  if (writer.size > 0) yield { part, count: writer.size, bytes: writer.finish() };
}

function writeFramed(bytes: Uint8Array, sink: ByteSink): Promise<void> {
  const framed = Buffer.alloc(bytes.length + 8);
  framed.writeUInt32BE(bytes.length);
  framed.set(bytes, 4);
  framed.writeInt32BE(crc32.buf(bytes), 4 + bytes.length);
  return sink.write(framed);
}
