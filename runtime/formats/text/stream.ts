import { type Chunks, type Compression, decompress, type Expansion } from "../../io/codecs/index.js";
import { openFile } from "../../io/index.js";
import type { FileReader, StoredFile } from "../../io/storage.js";
import { copyBlock } from "../../kernels/module.js";
import { isSingleByte, toUtf8, UTF_8 } from "./encoding.js";

/**
 * A file of text. An offset into it counts bytes after decompression. UTF-8 and single-byte encodings are counted
 * as stored, and others as UTF-8.
 */
export interface TextFile {
  readonly stored: StoredFile;
  readonly compression: Compression;
  readonly encoding: string;
  /** Absent unless it is compressed, and was worth a look. */
  readonly expansion?: Expansion;
  /** The offset of the first row: after any byte order mark, title and header. */
  readonly start: number;
  /** The offset after the last row, if a footer follows that. */
  readonly end?: number;
}

/** Text as UTF-8, though not yet checked to be valid. */
export interface TextStream {
  /** Puts some bytes in `target`, and gives their number: 0 only at the end. */
  read(target: Uint8Array): Promise<number>;
  close(): Promise<void>;
}

const CHUNK_BYTES = 256 << 10;

function isCountedAsStored({ encoding }: TextFile): boolean {
  return encoding === UTF_8 || isSingleByte(encoding);
}

/** Whether reading can start anywhere, so that the file can be several partitions. */
export function isSeekable(file: TextFile): boolean {
  return file.compression === "none" && isCountedAsStored(file);
}

/** The file without a decoding that would move its bytes, so that positions in its stream are offsets. */
export function undecoded(file: TextFile): TextFile {
  return isSingleByte(file.encoding) ? { ...file, encoding: UTF_8 } : file;
}

/** Lets the event loop turn if that is due, and throws if the work has been stopped. */
export type Checkpoint = () => Promise<void> | undefined;

/** A pass that can be long gives a `checkpoint`, which is called before each read. */
export async function openText(
  file: TextFile,
  start: number,
  until = Number.POSITIVE_INFINITY,
  checkpoint?: Checkpoint,
): Promise<TextStream> {
  const stream = await streamOf(file, start, until);
  if (!checkpoint) return stream;
  const read = async (target: Uint8Array): Promise<number> => {
    await checkpoint();
    return stream.read(target);
  };
  return { ...stream, read };
}

async function streamOf(file: TextFile, start: number, until: number): Promise<TextStream> {
  const end = Math.min(until, file.end ?? until);
  const { stored, compression, encoding } = file;
  const reader = await openFile(stored);
  if (compression === "none" && encoding === UTF_8) return streamOfRange(reader, start, end);
  let chunks: Chunks;
  if (isSeekable(file)) chunks = chunksOf(streamOfRange(reader, start, end));
  else {
    chunks = decompress(compression, chunksOf(streamOfRange(reader, 0, stored.size)), stored.name);
    if (!isCountedAsStored(file)) chunks = toUtf8(encoding, chunks, stored.name);
    chunks = between(chunks, start, end);
  }
  return streamOfChunks(isSingleByte(encoding) ? toUtf8(encoding, chunks, stored.name) : chunks, reader);
}

function streamOfRange(reader: FileReader, start: number, end: number): TextStream {
  const stop = Math.min(end, reader.file.size);
  let position = start;
  return {
    async read(target) {
      if (position >= stop) return 0;
      const count = await reader.readInto(target.subarray(0, stop - position), position);
      position += count;
      return count;
    },
    close: () => reader.close(),
  };
}

async function* chunksOf(stream: TextStream): AsyncGenerator<Uint8Array> {
  for (;;) {
    // A decompressor reads ahead, so each chunk has memory of its own.
    const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
    const count = await stream.read(chunk);
    if (count === 0) return;
    yield chunk.subarray(0, count);
  }
}

async function* between(chunks: Chunks, start: number, end: number): AsyncGenerator<Uint8Array> {
  let offset = 0;
  for await (const chunk of chunks) {
    yield chunk.subarray(Math.max(0, start - offset), end - offset);
    offset += chunk.length;
    if (offset >= end) return;
  }
}

function streamOfChunks(chunks: Chunks, reader: FileReader): TextStream {
  const iterator = chunks[Symbol.asyncIterator]();
  let rest: Uint8Array = new Uint8Array(0);
  return {
    async read(target) {
      while (rest.length === 0) {
        const next = await iterator.next();
        if (next.done) return 0;
        rest = next.value;
      }
      const count = Math.min(target.length, rest.length);
      copyBlock(rest.subarray(0, count), target, 0);
      rest = rest.subarray(count);
      return count;
    },
    async close() {
      await iterator.return?.();
      await reader.close();
    },
  };
}

/** Fills `target` unless the stream ends first. */
export async function readFully(stream: TextStream, target: Uint8Array): Promise<number> {
  let filled = 0;
  while (filled < target.length) {
    const count = await stream.read(target.subarray(filled));
    if (count === 0) break;
    filled += count;
  }
  return filled;
}

/** Up to `length` bytes of UTF-8 from an offset. */
export async function readText(file: TextFile, start: number, length: number): Promise<Buffer> {
  const stream = await openText(file, start);
  try {
    const bytes = Buffer.allocUnsafe(length);
    return bytes.subarray(0, await readFully(stream, bytes));
  } finally {
    await stream.close();
  }
}
