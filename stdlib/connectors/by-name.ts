/** Finds the connector for paths that are given without one. It goes by names and magic numbers, and never guesses. */

import { extname } from "node:path";
import type { FileType } from "../../compiler/lower/connector.js";
import { RunError } from "../../runtime/errors.js";
import { readRange, storageFor } from "../../runtime/io/index.js";
import { listFiles } from "../../runtime/io/listing.js";
import { absolutePath, joinPath, publicName, schemeOf } from "../../runtime/io/paths.js";
import { type StoredFile, unlessDenied } from "../../runtime/io/storage.js";

export interface NamedType extends FileType {
  /** That of its connector. */
  readonly name: string;
}

const MAGIC_BYTES = 16;

export async function connectorByName(
  paths: readonly string[],
  types: readonly NamedType[],
  signal?: AbortSignal,
): Promise<string> {
  const found = new Map<string, string>();
  for (const path of paths) {
    for (const [{ name }, example] of await typesAt(path, types, signal)) found.set(name, example);
  }
  const [[name, example], other] = found;
  if (!other) return name;
  const message = `the files are of several formats: ${publicName(example)} and ${publicName(other[1])}`;
  throw new RunError("unclear-format", message, { hint: `name the source that you want, such as \`${name}(…)\`` });
}

/** Whatever the file's compression, and the query of its address. */
export function typeByEnding(path: string, types: readonly NamedType[]): NamedType | undefined {
  const name = schemeOf(path) === "http" ? path.replace(/[?#].*/s, "") : path;
  const ending = extname(name.toLowerCase().replace(/\.(gz|gzip|zst|zstd)$/, ""));
  return types.find(({ endings }) => endings.includes(ending));
}

export async function typeByMagic(file: StoredFile, types: readonly NamedType[]): Promise<NamedType | undefined> {
  const start = Buffer.from(await readRange(file, 0, MAGIC_BYTES)).toString("latin1");
  return types.find(({ magic }) => magic?.test(start));
}

export async function typeBySubfolder(path: string, types: readonly NamedType[]): Promise<NamedType | undefined> {
  if (schemeOf(path) === "http") return undefined;
  const storage = await storageFor(path);
  for (const type of types) {
    const inside = type.subfolder && joinPath(absolutePath(path), type.subfolder);
    if (inside && (await unlessDenied(storage.stat(inside))) === "folder") return type;
  }
  return undefined;
}

/** At least one type, each with the name of a file that has it. */
async function typesAt(
  path: string,
  types: readonly NamedType[],
  signal: AbortSignal | undefined,
): Promise<(readonly [NamedType, string])[]> {
  const own = (path.endsWith("/") ? undefined : typeByEnding(path, types)) ?? (await typeBySubfolder(path, types));
  if (own) return [[own, path]];
  const { files } = await listFiles([path], { extensions: types.flatMap(({ endings }) => endings), signal });
  const named = files.flatMap(({ name }) => {
    const type = typeByEnding(name, types);
    return type ? [[type, name] as const] : [];
  });
  if (named.length > 0) return named;
  const marked = await typeByMagic(files[0], types);
  if (marked) return [[marked, files[0].name]];
  const endings = types.flatMap((type) => type.endings).join(", ");
  throw new RunError("unclear-format", `the name of ${publicName(files[0].name)} doesn't tell its format`, {
    hint: `name its source, such as \`csv(…)\` or \`text(…)\`; the known endings are ${endings}`,
  });
}
