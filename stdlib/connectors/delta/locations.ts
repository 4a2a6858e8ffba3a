/** Finds the files that a log names. */

import { RunError } from "../../../runtime/errors.js";
import { badDeletions, type DeletionVector } from "../../../runtime/formats/parquet/deletion-vectors.js";
import { findFile } from "../../../runtime/io/index.js";
import { absolutePath, joinPath, publicName, schemeOf } from "../../../runtime/io/paths.js";
import type { StoredFile } from "../../../runtime/io/storage.js";
import type { VectorDescriptor } from "./actions.js";

const HAS_SCHEME = /^[a-z][a-z0-9+.-]*:\//i;
const Z85 = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";
const UUID_CHARACTERS = 20;

export class TableFolder {
  readonly path: string;
  private readonly vectorFiles = new Map<string, Promise<StoredFile>>();

  /** `name` is as the user wrote it. */
  constructor(readonly name: string) {
    this.path = absolutePath(name);
  }

  /** The same for all spellings of a URI. One that is relative starts from a folder of the table. */
  pathOf(uri: string, folder = ""): string {
    const path = decoded(uri);
    if (!HAS_SCHEME.test(uri) && !uri.startsWith("/")) return joinPath(joinPath(this.path, folder), path);
    // Hadoop has several schemes for S3.
    return path.replace(/^file:(\/\/(localhost)?(?=\/))?/i, "").replace(/^s3[an]:/i, "s3:");
  }

  /** A log may lead out of its folder, as a shallow clone's does, but not from S3 to this machine or to the web. */
  async find(path: string): Promise<StoredFile> {
    const isInside = path.startsWith(`${this.path}/`);
    const name = isInside ? joinPath(this.name, path.slice(this.path.length + 1)) : publicName(path);
    if (!isInside && !path.startsWith(schemeOf(this.path) === "s3" ? "s3://" : "/")) {
      throw new RunError(
        "unsupported-table",
        `the log of ${this.name} names ${name}, which is in another kind of storage`,
        {
          hint: "read the table where it was written, or make a deep clone of it",
        },
      );
    }
    const file = await findFile(path, name);
    if (file) return file;
    throw new RunError("file-not-found", `${name} is missing, though the table's log names it`, {
      hint: "VACUUM removes the files of old versions: read a later one, or restore the file",
    });
  }

  /** `data` is the file whose rows it deletes. */
  async findVector(descriptor: VectorDescriptor, data: StoredFile): Promise<DeletionVector> {
    // A file's first vector follows its version.
    const { storageType, pathOrInlineDv: text, offset = 1, sizeInBytes: size, cardinality: count } = descriptor;
    if (storageType === "i") return { count, stored: fromZ85(text, data).slice(0, size) };
    if (storageType !== "u" && storageType !== "p") {
      throw badDeletions(data, `its storage type ${JSON.stringify(storageType)} is unknown`);
    }
    const path = storageType === "p" ? this.pathOf(text) : joinPath(this.path, vectorName(text, data));
    const file = this.vectorFiles.get(path) ?? this.find(path);
    this.vectorFiles.set(path, file);
    return { count, stored: { file: await file, offset, size } };
  }
}

/** A `%` that starts no escape shows a writer that escaped nothing. */
function decoded(uri: string): string {
  try {
    return decodeURIComponent(uri);
  } catch {
    return uri;
  }
}

/** The text is a folder, which may be empty, and then a UUID. */
function vectorName(text: string, data: StoredFile): string {
  const hex = Buffer.from(fromZ85(text.slice(-UUID_CHARACTERS), data)).toString("hex");
  const uuid = hex.replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
  return joinPath(text.slice(0, -UUID_CHARACTERS), `deletion_vector_${uuid}.bin`);
}

/** Five characters are a number in base 85, which is four bytes. */
function fromZ85(text: string, data: StoredFile): Uint8Array {
  const view = new DataView(new ArrayBuffer(4 * Math.ceil(text.length / 5)));
  for (let group = 0; 5 * group < text.length; group++) {
    const digits = Array.from({ length: 5 }, (_, i) => Z85.indexOf(text[5 * group + i] ?? " "));
    const word = digits.reduce((sum, digit) => 85 * sum + digit);
    if (digits.includes(-1) || word >= 2 ** 32) throw badDeletions(data, "its text in the log isn't Z85");
    view.setUint32(4 * group, word);
  }
  return new Uint8Array(view.buffer);
}
