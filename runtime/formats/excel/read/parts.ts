// Streams the parts of a workbook's zip archive. The client has read its directory, so a worker needs only zlib.
import { pipeline } from "node:stream";
import zlib from "node:zlib";
import { readBytes } from "../../../io/index.js";
import type { FileReader } from "../../../io/storage.js";

export interface Part {
  readonly name: string;
  /** Where its bytes lie in the file. */
  readonly start: number;
  readonly storedSize: number;
  readonly isDeflated: boolean;
  /** These two are of its content. */
  readonly size: number;
  readonly crc: number;
}

const CHUNK_BYTES = 256 << 10;
/** With room to work ahead, zlib's own thread is kept busy while its output is parsed. */
const INFLATING = { chunkSize: CHUNK_BYTES, highWaterMark: 4 * CHUNK_BYTES };

export async function* storedBytes(reader: FileReader, { start, storedSize }: Part): AsyncGenerator<Uint8Array> {
  if (start + storedSize > reader.file.size) throw new Error("a part lies past the end of the file");
  for (let done = 0; done < storedSize; done += CHUNK_BYTES) {
    yield await readBytes(reader, start + done, Math.min(CHUNK_BYTES, storedSize - done));
  }
}

/** A part's content, in chunks that last. It never gives more than the directory promised. */
export async function* contentOf(reader: FileReader, part: Part): AsyncGenerator<Uint8Array> {
  const stored = storedBytes(reader, part);
  // A failure at either end destroys the stream, and so reaches its reader.
  const chunks = part.isDeflated ? pipeline(stored, zlib.createInflateRaw(INFLATING), () => {}) : stored;
  let [size, crc] = [0, 0];
  for await (const chunk of chunks) {
    size += chunk.length;
    if (size > part.size) throw new Error(`${part.name} is longer than the archive says`);
    crc = zlib.crc32(chunk, crc);
    yield chunk;
  }
  if (size < part.size || crc !== part.crc) throw new Error(`${part.name} fails its checksum`);
}

function encodingOf(first: Uint8Array): string {
  const start = Buffer.from(first.subarray(0, 100)).toString("latin1");
  if (/^(?:\xff\xfe|<\0)/.test(start)) return "utf-16le";
  if (/^(?:\xfe\xff|\0<)/.test(start)) return "utf-16be";
  // Text that can be read so is not UTF-16, whatever it says.
  return /^<\?xml[^>]*encoding=["'](?!utf)([^"']+)/i.exec(start)?.[1] ?? "utf-8";
}

/** A part of XML, as UTF-8. */
export async function* xmlOf(reader: FileReader, part: Part): AsyncGenerator<Uint8Array> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  for await (const chunk of contentOf(reader, part)) {
    decoder ??= new TextDecoder(encodingOf(chunk), { fatal: true });
    yield decoder.encoding === "utf-8" ? chunk : Buffer.from(decoder.decode(chunk, { stream: true }));
  }
}
