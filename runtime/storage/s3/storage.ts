import { joinPath } from "../paths.js";
import { bufferedReader, fillFrom } from "../remote.js";
import {
  changedFile,
  type Entry,
  type FileReader,
  type FileState,
  type FileWriter,
  type FolderStorage,
  type ListOptions,
  type StoredFile,
} from "../storage.js";
import { inParallel } from "../throttle.js";
import { type Connection, connect, objectName, request, statusOf } from "./connection.js";
import { copyObject, ObjectWriter } from "./upload.js";

/** The SDK retries a request, but not a body that breaks off. */
const BODY_ATTEMPTS = 4;
const FEW_KEYS = 100;

let storage: Promise<FolderStorage> | undefined;

export function loadS3Storage(): Promise<FolderStorage> {
  storage ??= connect().then((connection) => new S3Storage(connection));
  return storage;
}

/** A folder is the objects whose keys start with its name and a slash. */
class S3Storage implements FolderStorage {
  constructor(private readonly connection: Connection) {}

  stat(address: string): Promise<FileState | "folder" | undefined> {
    const { client, sdk } = this.connection;
    const { Bucket, Key } = objectName(address);
    return request(`read ${address}`, async () => {
      if (Key === "") return "folder";
      const head = await client.send(new sdk.HeadObjectCommand({ Bucket, Key })).catch((error: unknown) => {
        if (statusOf(error) !== 404) throw error;
      });
      if (head?.ContentLength) return { size: head.ContentLength, version: head.ETag ?? "" };
      // Some servers and tools stand an empty object in for a folder.
      if (head?.ContentType?.includes("directory")) return "folder";
      // A page can be empty although more follow.
      for await (const page of sdk.paginateListObjectsV2(
        { client, pageSize: FEW_KEYS },
        { Bucket, Prefix: `${Key}/` },
      )) {
        if (page.Contents?.length) return "folder";
      }
      return head ? { size: 0, version: head.ETag ?? "" } : undefined;
    });
  }

  async open(file: StoredFile): Promise<FileReader> {
    return bufferedReader(file, (target, position) =>
      request(`read ${file.name}`, () => this.fetchRange(file, target, position)),
    );
  }

  list(folder: string, { prefix = "" }: ListOptions = {}): Promise<Entry[]> {
    const { client, sdk } = this.connection;
    const { Bucket, Key } = objectName(folder);
    const base = Key === "" ? "" : `${Key}/`;
    return request(`list ${folder}`, async () => {
      const entries: Entry[] = [];
      for await (const page of sdk.paginateListObjectsV2({ client }, { Bucket, Prefix: base + prefix })) {
        for (const { Key: key = "", Size: size = 0, ETag: version = "" } of page.Contents ?? []) {
          if (!key.endsWith("/")) entries.push({ relative: key.slice(base.length), size, version });
        }
      }
      return entries;
    });
  }

  async create(address: string): Promise<FileWriter> {
    return new ObjectWriter(this.connection, address);
  }

  /** A folder is there as soon as an object is in it. */
  async makeFolder(): Promise<void> {}

  async move(from: string, to: string): Promise<void> {
    await request(`write ${to}`, () => copyObject(this.connection, objectName(from), objectName(to)));
    await this.removeObject(from);
  }

  async remove(folder: string, relatives: readonly string[]): Promise<void> {
    await inParallel(relatives, (relative) => this.removeObject(joinPath(folder, relative)));
  }

  async removeFolder(folder: string): Promise<void> {
    const relatives = (await this.list(folder)).map(({ relative }) => relative);
    await this.remove(folder, relatives);
  }

  private async removeObject(address: string): Promise<void> {
    const { client, sdk } = this.connection;
    await request(`remove ${address}`, () => client.send(new sdk.DeleteObjectCommand(objectName(address))));
  }

  private async fetchRange(file: StoredFile, target: Uint8Array, position: number): Promise<void> {
    const { client, sdk } = this.connection;
    const Range = `bytes=${position}-${position + target.length - 1}`;
    const query = { ...objectName(file.path), Range, IfMatch: file.version || undefined };
    for (let attempt = 1; ; attempt++) {
      const { Body } = await client.send(new sdk.GetObjectCommand(query)).catch(async (error: unknown) => {
        if (![404, 412, 416].includes(statusOf(error) ?? 0)) throw error;
        throw changedFile(file, (await this.stat(file.path)) ? "changed" : "vanished");
      });
      try {
        return await fillFrom(Body as AsyncIterable<Uint8Array>, target);
      } catch (error) {
        if (attempt === BODY_ATTEMPTS) throw error;
      }
    }
  }
}
