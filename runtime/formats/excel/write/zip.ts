// Streams a zip archive. fflate frames it, and zlib compresses on threads of its own.
import { promisify } from "node:util";
import zlib from "node:zlib";
import { Zip, type ZipInputFile } from "fflate";
import { RunError } from "../../../errors.js";
import type { ByteSink } from "../../../io/storage.js";

/** A chunk need only last until the next is asked for. */
export type Content = string | AsyncIterable<Uint8Array>;

const DEFLATED = 8;
/** Higher levels take twice as long, for a file that is a fifth smaller. */
const LEVEL = 3;
/** Chunks that end so can be compressed apart, and joined. */
const JOINABLE = { level: LEVEL, finishFlush: zlib.constants.Z_SYNC_FLUSH, chunkSize: 256 << 10 };
const LAST_BLOCK = zlib.deflateRawSync(new Uint8Array(0));
const CHUNKS_AT_ONCE = 2;
/** Spreadsheets don't agree on how larger ones are framed. */
const MAX_PART_BYTES = 2 ** 32 - 2;
/** The same rows give the same bytes. */
const MODIFIED = new Date(1980, 0, 2);

const deflateRaw = promisify(zlib.deflateRaw);

/** `name` is the file's, for messages. */
export async function writeZip(
  name: string,
  parts: Iterable<readonly [name: string, content: Content]>,
  sink: ByteSink,
): Promise<void> {
  const framed: Uint8Array[] = [];
  const zip = new Zip((error, bytes) => {
    if (error) throw error;
    framed.push(bytes);
  });
  const drain = async (): Promise<void> => {
    for (const bytes of framed.splice(0)) await sink.write(bytes);
  };
  for (const [filename, content] of parts) {
    const entry: ZipInputFile = { filename, size: 0, crc: 0, compression: DEFLATED, mtime: MODIFIED };
    zip.add(entry);
    const compressing: Promise<Buffer<ArrayBuffer>>[] = [];
    const passOn = async (left: number): Promise<void> => {
      for (const next of compressing.splice(0, Math.max(0, compressing.length - left)))
        entry.ondata?.(null, await next, false);
      await drain();
    };
    for await (const chunk of typeof content === "string" ? [content] : content) {
      const bytes = Buffer.from(chunk);
      entry.size += bytes.length;
      if (entry.size > MAX_PART_BYTES) throw tooLarge(name);
      entry.crc = zlib.crc32(bytes, entry.crc);
      compressing.push(deflateRaw(bytes, JOINABLE));
      await passOn(CHUNKS_AT_ONCE);
    }
    await passOn(0);
    entry.ondata?.(null, LAST_BLOCK, true);
  }
  zip.end();
  await drain();
}

function tooLarge(name: string): RunError {
  return new RunError(
    "workbook-too-large",
    `a sheet of ${name} would take more than the limit of 4 GiB before compression`,
    {
      hint: "write fewer rows or columns, or write CSV or Parquet",
    },
  );
}
