import { randomBytes } from "node:crypto";
import { RunError } from "../../errors.js";
import { folderStorageFor } from "../index.js";
import { attempt, followLinks } from "../local.js";
import { absolutePath, joinPath, parentOf, schemeOf } from "../paths.js";
import { unlessDenied } from "../storage.js";
import { readMarker, writeMarker } from "./markers.js";
import { stagingName } from "./staging.js";
import type { Written } from "./transaction.js";

export interface Destination {
  /** Absolute. */
  readonly path: string;
  /** As the user wrote it. */
  readonly name: string;
  readonly isFolder: boolean;
  /** The name of this write's staging folder. */
  readonly staging: string;
}

export interface StagedPart {
  /** In staging. */
  readonly name: string;
  /** The `key=value` folders that it belongs in, or "". */
  readonly folder: string;
  readonly size: number;
}

/** The finished files of a write, in row order. Without rows it has one, which holds the columns. */
export interface Manifest {
  readonly parts: readonly StagedPart[];
  readonly rows: number;
  /** The version of the file that the one part repeats and extends. */
  readonly appendedTo?: string;
}

const MANIFEST = "manifest";

export function destinationOf(name: string, isFolder: boolean): Destination {
  return { path: absolutePath(name), name, isFolder, staging: stagingName(randomBytes(6).toString("hex")) };
}

/** Where a target really is, so that a link to it stays a link. */
export function realPath(path: string): string {
  return attempt(`write ${path}`, () => followLinks(path));
}

export function stagingLost({ name }: Destination): RunError {
  return new RunError("write-failed", `the staging folder of ${name} is gone`, {
    hint: "check that no other run overwrites the target, and that every worker sees the same file system",
  });
}

/** Finds the staging folder that the driver made: inside the target, or beside it. */
export async function locateStaging(destination: Destination): Promise<string> {
  const path = realPath(destination.path);
  const [inside, beside] = [joinPath(path, destination.staging), joinPath(parentOf(path), destination.staging)];
  if (schemeOf(path) !== "local") return destination.isFolder ? inside : beside;
  const storage = await folderStorageFor(path);
  for (const staging of [inside, beside]) if (await unlessDenied(storage.stat(staging))) return staging;
  throw stagingLost(destination);
}

export function writtenBy({ parts, rows }: Manifest): Written {
  return { rows, files: parts.length, bytes: parts.reduce((bytes, { size }) => bytes + size, 0) };
}

export function writeManifest(staging: string, manifest: Manifest): Promise<void> {
  return writeMarker(joinPath(staging, MANIFEST), manifest);
}

/** The manifest, once each of its parts is seen to be whole. */
export async function readManifest(staging: string, destination: Destination): Promise<Manifest> {
  const manifest = await readMarker(joinPath(staging, MANIFEST), (content) => content as unknown as Manifest);
  const entries = await (await folderStorageFor(staging)).list(staging);
  const sizes = new Map(entries.map(({ relative, size }) => [relative, size]));
  if (!manifest?.parts.every(({ name, size }) => sizes.get(name) === size)) throw stagingLost(destination);
  return manifest;
}
