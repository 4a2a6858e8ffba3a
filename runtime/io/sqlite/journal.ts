/** SQLite's rollback journal, which holds the pages that a transaction has replaced. */
import fs from "node:fs";
import { ifPossible, withDescriptor } from "../local.js";

const MAGIC = Buffer.from("d9d505f920a163d7", "hex");
const HEADER_BYTES = 28;
const CHECKSUM_STEP = 200;

/** Undefined if the file ends first. */
function bytesAt(descriptor: number, position: number, length: number): Buffer | undefined {
  const bytes = Buffer.alloc(length);
  return fs.readSync(descriptor, bytes, 0, length, position) === length ? bytes : undefined;
}

/** A header gets its magic number only once its pages are on disk, and before the database changes. */
function headerAt(journal: number, position: number): Buffer | undefined {
  const header = bytesAt(journal, position, HEADER_BYTES);
  return header?.subarray(0, MAGIC.length).equals(MAGIC) ? header : undefined;
}

/** Whether the database may hold part of a transaction. */
export function hasJournal(path: string): boolean {
  return ifPossible(() => withDescriptor(`${path}-journal`, "r", (journal) => headerAt(journal, 0))) !== undefined;
}

/** Each old page with its number, from 1. The journal has runs of them, each after a header in a sector of its own. */
function* oldPages(journal: number, sectorBytes: number, pageBytes: number): Generator<[number, Buffer]> {
  let position = 0;
  for (let header = headerAt(journal, 0); header; header = headerAt(journal, position)) {
    position += sectorBytes;
    for (let left = header.readUInt32BE(8); left > 0; left--, position += pageBytes + 8) {
      const record = bytesAt(journal, position, pageBytes + 8);
      if (!record) return;
      const page = record.subarray(4, 4 + pageBytes);
      let checksum = header.readUInt32BE(12);
      for (let at = pageBytes - CHECKSUM_STEP; at > 0; at -= CHECKSUM_STEP) checksum += page[at];
      if (checksum % 2 ** 32 !== record.readUInt32BE(4 + pageBytes)) return;
      yield [record.readUInt32BE(0), page];
    }
    position = Math.ceil(position / sectorBytes) * sectorBytes;
  }
}

/** Puts the database back as it was before an unfinished transaction. Nothing else may be using it. */
export function rollBack(path: string): void {
  if (hasJournal(path)) {
    withDescriptor(`${path}-journal`, "r", (journal) => {
      const header = headerAt(journal, 0) as Buffer;
      const [pages, sectorBytes, pageBytes] = [16, 20, 24].map((at) => header.readUInt32BE(at));
      withDescriptor(path, "r+", (database) => {
        for (const [number, page] of oldPages(journal, sectorBytes, pageBytes))
          if (number > 0 && number <= pages) fs.writeSync(database, page, 0, pageBytes, (number - 1) * pageBytes);
        fs.ftruncateSync(database, pages * pageBytes);
        fs.fsyncSync(database);
      });
    });
  }
  fs.rmSync(`${path}-journal`, { force: true });
}
