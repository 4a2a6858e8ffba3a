import type { CompletedPart } from "@aws-sdk/client-s3";
import type { FileWriter } from "../storage.js";
import { inParallel } from "../throttle.js";
import { type Connection, type ObjectName, objectName, request } from "./connection.js";

const FIRST_PART_BYTES = 8 << 20;
/** An upload has at most 10,000 parts, so they double in size after each run of this many. */
const PARTS_OF_ONE_SIZE = 1000;
const COPY_PART_BYTES = 2 ** 30;

/** An object that appears, whole, when its last part is in. */
class MultipartUpload {
  private constructor(
    private readonly connection: Connection,
    private readonly upload: ObjectName & { readonly UploadId: string | undefined },
  ) {}

  static async start(connection: Connection, name: ObjectName): Promise<MultipartUpload> {
    const { UploadId } = await connection.client.send(new connection.sdk.CreateMultipartUploadCommand(name));
    return new MultipartUpload(connection, { ...name, UploadId });
  }

  async send(PartNumber: number, Body: Uint8Array): Promise<CompletedPart> {
    const { client, sdk } = this.connection;
    const { ETag } = await client.send(new sdk.UploadPartCommand({ ...this.upload, PartNumber, Body }));
    return { PartNumber, ETag };
  }

  async copy(PartNumber: number, CopySource: string, start: number, end: number): Promise<CompletedPart> {
    const { client, sdk } = this.connection;
    const part = { ...this.upload, PartNumber, CopySource, CopySourceRange: `bytes=${start}-${end - 1}` };
    return { PartNumber, ETag: (await client.send(new sdk.UploadPartCopyCommand(part))).CopyPartResult?.ETag };
  }

  async complete(Parts: CompletedPart[]): Promise<void> {
    const { client, sdk } = this.connection;
    await client.send(new sdk.CompleteMultipartUploadCommand({ ...this.upload, MultipartUpload: { Parts } }));
  }

  /** Never fails: the error that led here is the one to report. */
  async abort(): Promise<void> {
    const { client, sdk } = this.connection;
    await client.send(new sdk.AbortMultipartUploadCommand(this.upload)).catch(() => undefined);
  }
}

/** Writes an object with one request if it is small, and otherwise part by part. */
export class ObjectWriter implements FileWriter {
  private pieces: Uint8Array[] = [];
  private pending = 0;
  private upload: MultipartUpload | undefined;
  private readonly parts: CompletedPart[] = [];

  constructor(
    private readonly connection: Connection,
    private readonly address: string,
  ) {}

  async write(bytes: Uint8Array): Promise<void> {
    for (let done = 0; done < bytes.length; ) {
      const partBytes = FIRST_PART_BYTES * 2 ** Math.floor(this.parts.length / PARTS_OF_ONE_SIZE);
      const piece = new Uint8Array(bytes.subarray(done, done + partBytes - this.pending));
      this.pieces.push(piece);
      this.pending += piece.length;
      done += piece.length;
      if (this.pending === partBytes) await request(`write ${this.address}`, () => this.sendPart());
    }
  }

  finish(): Promise<void> {
    const { client, sdk } = this.connection;
    return request(`write ${this.address}`, async () => {
      if (!this.upload) await client.send(new sdk.PutObjectCommand({ ...objectName(this.address), Body: this.take() }));
      else if (this.pending > 0) await this.sendPart();
      await this.upload?.complete(this.parts);
    });
  }

  async abandon(): Promise<void> {
    await this.upload?.abort();
  }

  private async sendPart(): Promise<void> {
    this.upload ??= await MultipartUpload.start(this.connection, objectName(this.address));
    this.parts.push(await this.upload.send(this.parts.length + 1, this.take()));
  }

  private take(): Uint8Array {
    const body = Buffer.concat(this.pieces);
    this.pieces = [];
    this.pending = 0;
    return body;
  }
}

/** Copies an object inside the service. */
export async function copyObject(connection: Connection, from: ObjectName, to: ObjectName): Promise<void> {
  const { client, sdk } = connection;
  const CopySource = `${from.Bucket}/${from.Key.split("/").map(encodeURIComponent).join("/")}`;
  const { ContentLength: size = 0 } = await client.send(new sdk.HeadObjectCommand(from));
  if (size <= COPY_PART_BYTES) {
    await client.send(new sdk.CopyObjectCommand({ ...to, CopySource }));
    return;
  }
  const upload = await MultipartUpload.start(connection, to);
  const starts = Array.from({ length: Math.ceil(size / COPY_PART_BYTES) }, (_, part) => part * COPY_PART_BYTES);
  try {
    const copyPart = (start: number, part: number): Promise<CompletedPart> =>
      upload.copy(part + 1, CopySource, start, Math.min(start + COPY_PART_BYTES, size));
    await upload.complete(await inParallel(starts, copyPart));
  } catch (error) {
    await upload.abort();
    throw error;
  }
}
