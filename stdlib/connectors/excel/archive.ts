// The zip archive that a workbook is: its directory, its small XML parts, and the relationships between parts.
import { posix } from "node:path";
import { SaxesParser } from "saxes";
import yauzl from "yauzl";
import { RunError } from "../../../runtime/errors.js";
import { type Part, xmlOf } from "../../../runtime/formats/excel/read/parts.js";
import { readBytes } from "../../../runtime/io/index.js";
import type { FileReader } from "../../../runtime/io/storage.js";
import { formatSize } from "../../../runtime/sizes.js";

const MAX_PARTS = 100_000;
/** A zip archive's own limit, unless it has 64-bit sizes. */
const MAX_PART_BYTES = 2 ** 32 - 1;
/** For all that are read but sheets and shared strings, together. Each counts for at least a page. */
const MAX_SMALL_PART_BYTES = 64e6;
const PAGE_BYTES = 4096;
const MAX_DEPTH = 100;
/** Real sheets shrink 5 to 50 times. A larger part that shrinks by more than this was made to waste its reader's time. */
const MAX_RATIO = 400;
const [STORED, DEFLATED] = [0, 8];

const COMPOUND_FILE = "\xd0\xcf\x11\xe0";
const SAVE_AS = "open it in a spreadsheet, and save it as an Excel workbook (.xlsx)";

export interface Tag {
  /** These are without their prefixes. */
  readonly name: string;
  readonly attributes: Readonly<Record<string, string | undefined>>;
  readonly parent: string | undefined;
  /** Its own, which is known when it closes. */
  text: string;
}

export interface Relationship {
  readonly id: string;
  /** The end of its type's address, such as `worksheet`, which strict workbooks share with the others. */
  readonly type: string;
  /** The name of a part. */
  readonly target: string;
}

export function notWorkbook(file: string, what: string, hint = SAVE_AS): RunError {
  return new RunError("wrong-format", `${file} is ${what}`, { hint });
}

class RangeReader extends yauzl.RandomAccessReader {
  constructor(private readonly source: FileReader) {
    super();
  }

  override read(
    buffer: Buffer,
    offset: number,
    length: number,
    position: number,
    done: (error: Error | null, read?: number) => void,
  ): void {
    const isInside = position + length <= this.source.file.size;
    const reading = isInside
      ? this.source.readInto(buffer.subarray(offset, offset + length), position)
      : Promise.resolve(0);
    reading.then((read) => done(null, read), done);
  }
}

/** Names are matched without regard to case, and some programs write them with backslashes or a leading slash. */
export function keyOf(name: string): string {
  return name.replaceAll("\\", "/").replace(/^\//, "").toLowerCase();
}

const localName = (name: string): string => name.slice(name.indexOf(":") + 1);

export function relationshipsPartOf(name: string): string {
  return posix.join(posix.dirname(name), "_rels", `${posix.basename(name)}.rels`);
}

export class Archive {
  private smallBytesLeft = MAX_SMALL_PART_BYTES;

  private constructor(
    readonly reader: FileReader,
    private readonly zip: yauzl.ZipFile,
    private readonly entries: ReadonlyMap<string, yauzl.Entry>,
  ) {}

  static async open(reader: FileReader): Promise<Archive> {
    await refuseOtherFormats(reader);
    const options = { autoClose: false, decodeStrings: false };
    const zip = await yauzl.fromRandomAccessReaderPromise(new RangeReader(reader), reader.file.size, options);
    if (zip.entryCount > MAX_PARTS) throw new Error(`it has more parts than the limit of ${MAX_PARTS}`);
    const entries = new Map<string, yauzl.Entry>();
    for await (const entry of zip.eachEntry()) entries.set(keyOf(entry.fileNameRaw.toString()), entry);
    return new Archive(reader, zip, entries);
  }

  get names(): string[] {
    return Array.from(this.entries.values(), ({ fileNameRaw }) => fileNameRaw.toString());
  }

  has(name: string): boolean {
    return this.entries.has(keyOf(name));
  }

  /** It refuses one that is missing, or too large to read. */
  async part(name: string, mostBytes = MAX_PART_BYTES): Promise<Part> {
    const entry = this.entries.get(keyOf(name));
    const file = this.reader.file.name;
    if (!entry) throw new Error(`it lacks the part ${name}`);
    const { compressedSize: storedSize, uncompressedSize: size, compressionMethod: method, crc32: crc } = entry;
    if (entry.isEncrypted()) throw notWorkbook(file, "an encrypted zip archive", "unzip it first");
    if (method !== STORED && method !== DEFLATED) throw new Error(`${name} is compressed by an unknown method`);
    const limit = Math.min(mostBytes, Math.max(MAX_SMALL_PART_BYTES, MAX_RATIO * storedSize));
    if (size > limit) {
      const message = `${file}: ${name} unpacks from ${formatSize(storedSize)} to ${formatSize(size)}, which is past the limit of ${formatSize(limit)}`;
      throw new RunError("workbook-too-large", message, { hint: "if you trust the file, save its sheet as CSV" });
    }
    const { fileDataStart: start } = await this.zip.readLocalFileHeaderPromise(entry, { minimal: true });
    return { name: entry.fileNameRaw.toString(), start, storedSize, isDeflated: method === DEFLATED, size, crc };
  }

  /** A small part, in pieces. */
  async *text(name: string): AsyncGenerator<string> {
    const decoder = new TextDecoder("utf-8", { fatal: true });
    const part = await this.part(name, Math.max(0, this.smallBytesLeft));
    this.smallBytesLeft -= Math.max(PAGE_BYTES, part.size);
    for await (const chunk of xmlOf(this.reader, part)) {
      yield decoder.decode(chunk, { stream: true });
    }
  }

  /** Shows each element of a small part to `visit`, as it closes. */
  async visit(name: string, visit: (tag: Tag) => void): Promise<void> {
    const parser = new SaxesParser({ fileName: name, xmlns: false });
    const open: Tag[] = [];
    parser.on("opentag", (tag) => {
      if (open.length === MAX_DEPTH) throw new Error(`${name} nests more than ${MAX_DEPTH} deep`);
      const attributes = Object.fromEntries(
        Object.entries(tag.attributes).map(([key, value]) => [localName(key), value]),
      );
      open.push({ name: localName(tag.name), attributes, parent: open.at(-1)?.name, text: "" });
    });
    parser.on("text", (text) => {
      if (open.length > 0) open[open.length - 1].text += text;
    });
    parser.on("closetag", () => visit(open.pop() as Tag));
    for await (const text of this.text(name)) parser.write(text);
    parser.close();
  }

  /** Those of a part, or for "" of the whole archive. */
  async relationshipsOf(name: string): Promise<Relationship[]> {
    const list = relationshipsPartOf(name);
    const found: Relationship[] = [];
    if (!this.has(list)) return found;
    await this.visit(list, ({ attributes: { Id: id = "", Type: type, Target: address } }) => {
      if (type === undefined || address === undefined) return;
      const target = posix.resolve("/", posix.dirname(name), address.replaceAll("\\", "/")).slice(1);
      found.push({ id, type: posix.basename(type), target });
    });
    return found;
  }
}

/** An encrypted workbook's directory names this stream, near one of its ends. */
const ENCRYPTED = Buffer.from("EncryptedPackage", "utf16le");
const SEARCHED_BYTES = 1 << 20;

/** Whether a file starts as a workbook of any age does. */
export function isWorkbookStart(bytes: Uint8Array): boolean {
  return ["PK", COMPOUND_FILE].some((start) => Buffer.from(bytes).toString("latin1").startsWith(start));
}

async function refuseOtherFormats(reader: FileReader): Promise<void> {
  const { name, size } = reader.file;
  const start = Buffer.from(await readBytes(reader, 0, 512)).toString("latin1");
  if (start.startsWith("PK")) return;
  if (start.startsWith(COMPOUND_FILE)) {
    const ends = [0, Math.max(0, size - SEARCHED_BYTES)].map((from) => readBytes(reader, from, SEARCHED_BYTES));
    if (Buffer.concat(await Promise.all(ends)).includes(ENCRYPTED)) {
      throw notWorkbook(name, "an encrypted workbook", "open it in a spreadsheet, and save a copy without a password");
    }
    throw notWorkbook(name, "a workbook in the old .xls format, which tdq doesn't read");
  }
  if (size === 0) throw notWorkbook(name, "empty", "fetch or save it again");
  if (/^(?:\xef\xbb\xbf)?\s*</.test(start)) throw notWorkbook(name, "HTML or XML, not an .xlsx workbook");
  throw notWorkbook(name, "not an .xlsx workbook", "if it is text, read it with `csv`");
}
