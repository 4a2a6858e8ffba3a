import pRetry, { AbortError } from "p-retry";
import { RunError } from "../../errors.js";
import { inParallel } from "../parallel.js";
import { baseName, joinPath, parentOf } from "../paths.js";
import {
  bufferedReader,
  changedFile,
  type Entry,
  type FileReader,
  type FileState,
  type FileWriter,
  type FolderStorage,
  type ListOptions,
  type StoredFile,
} from "../storage.js";
import { type Connection, connect, isDenial, objectName, onDenial, request, statusOf } from "./connection.js";
import { download, fillRange, measure, versionOf } from "./download.js";
import { holdsObjects, listObjects } from "./list.js";
import { copyObject, copyObjectIf, ObjectWriter, type Source } from "./upload.js";

/** The SDK retries a request, but not a body that breaks off. */
const BODY_RETRIES = { retries: 3, minTimeout: 0 };

const SETTINGS = ["ACCESS_KEY_ID", "SESSION_TOKEN", "PROFILE", "REGION", "ENDPOINT_URL", "ENDPOINT_URL_S3"];

let loaded: { readonly settings: string; readonly storage: Promise<FolderStorage> } | undefined;

export function loadS3Storage(): Promise<FolderStorage> {
  // A long-lived process may renew its credentials, or name another service.
  const present = JSON.stringify(SETTINGS.map((name) => process.env[`AWS_${name}`]));
  if (loaded?.settings !== present) {
    loaded = { settings: present, storage: connect().then((connection) => new S3Storage(connection)) };
  }
  return loaded.storage;
}

/** A folder is the objects whose keys start with its name and a slash. */
class S3Storage implements FolderStorage {
  constructor(private readonly connection: Connection) {}

  stat(address: string, onlyFile = false): Promise<FileState | "folder" | undefined> {
    const { connection } = this;
    const name = objectName(address);
    return request(connection, "read", address, async () => {
      if (name.Key === "") return "folder";
      const head = await connection.client.headObject(name).catch((error: unknown) => {
        if (![400, 403, 404].includes(statusOf(error) ?? 0)) throw error;
        return statusOf(error) === 404 ? "missing" : "refused";
      });
      if (head === "refused") return this.statRefused(address);
      if (head === "missing") return !onlyFile && (await holdsObjects(connection, name)) ? "folder" : undefined;
      const state =
        head.ContentLength === undefined
          ? await measure(connection, name, head.ETag)
          : { size: head.ContentLength, version: versionOf(head.ETag) };
      if (state.size > 0) return state;
      // Some servers and tools stand an empty object in for a folder.
      if (head.ContentType?.includes("directory")) return "folder";
      return (await holdsObjects(connection, name).catch(onDenial(false))) ? "folder" : state;
    });
  }

  /**
   * The answer to HEAD has no body, so gives no reason. Credentials that are limited to a prefix get 403 for a name that
   * doesn't exist, and for the name of the prefix itself.
   */
  private async statRefused(address: string): Promise<FileState | "folder" | undefined> {
    const { connection } = this;
    const name = objectName(address);
    const isFolder = await holdsObjects(connection, name).catch(onDenial(undefined));
    if (isFolder) return "folder";
    const prefix = baseName(address);
    const options = { prefix, levels: 1, wanted: () => false };
    const beside = await listObjects(connection, objectName(parentOf(address)), options).catch(onDenial(undefined));
    if (beside?.every(({ relative }) => relative !== prefix)) return undefined;
    // A prefix that is allowed but still empty can be listed, although its parent can't.
    if (!beside && isFolder === false) return undefined;
    return measure(connection, name);
  }

  async open(file: StoredFile): Promise<FileReader> {
    return bufferedReader(file, (target, position) =>
      request(this.connection, "read", file.name, () => this.fetchRange(file, target, position)),
    );
  }

  list(folder: string, options: ListOptions = {}): Promise<Entry[]> {
    const listing = request(this.connection, "list", folder, () =>
      listObjects(this.connection, objectName(folder), options),
    );
    // An abort is no failure of the service.
    return listing.finally(() => options.signal?.throwIfAborted());
  }

  async create(address: string): Promise<FileWriter> {
    return new ObjectWriter(this.connection, address);
  }

  /** A folder is there as soon as an object is in it. */
  async makeFolder(): Promise<void> {}

  async move(from: string, to: string): Promise<void> {
    const source = await this.sourceAt(from);
    await request(this.connection, "write", to, () => copyObject(this.connection.client, source, objectName(to)));
    await this.removeObject(from);
  }

  async moveIf(from: string, to: string, version: string | undefined): Promise<boolean> {
    const [source, target] = await Promise.all([this.sourceAt(from), this.stat(to, true)]);
    // Some services ignore the condition.
    if ((typeof target === "object" ? target.version : undefined) !== version) return false;
    const { connection } = this;
    return request(connection, "write", to, () => copyObjectIf(connection.client, source, objectName(to), version));
  }

  async remove(folder: string, relatives: readonly string[]): Promise<void> {
    await inParallel(relatives, (relative) => this.removeObject(joinPath(folder, relative)));
  }

  async removeFolder(folder: string): Promise<void> {
    const relatives = (await this.list(folder)).map(({ relative }) => relative);
    await this.remove(folder, relatives);
  }

  private async sourceAt(address: string): Promise<Source> {
    const state = await this.stat(address);
    if (typeof state === "object") return { ...objectName(address), size: state.size };
    throw new RunError("write-failed", `the staged object ${address} is gone`, { hint: "run again" });
  }

  private async removeObject(address: string): Promise<void> {
    await request(this.connection, "remove", address, () => this.connection.client.deleteObject(objectName(address)));
  }

  private fetchRange(file: StoredFile, target: Uint8Array, position: number): Promise<void> {
    const range = [position, position + target.length] as const;
    const giveUp = async (error: Error): Promise<never> => {
      throw new AbortError(await this.explain(error, file).catch((other: Error) => other));
    };
    return pRetry(async () => {
      const answer = await download(this.connection, objectName(file.path), range, file.version).catch(giveUp);
      await fillRange(answer, target, position, file.size);
    }, BODY_RETRIES);
  }

  /** Tells whether a download failed because its object is no longer the version that was listed. */
  private async explain(error: Error, file: StoredFile): Promise<Error> {
    // Without the permission to list the bucket, a missing object gives 403.
    if (isDenial(error) && !(await this.stat(file.path))) return changedFile(file, "vanished");
    if (![404, 412, 416].includes(statusOf(error) ?? 0)) return error;
    return changedFile(file, (await this.stat(file.path)) ? "changed" : "vanished");
  }
}
