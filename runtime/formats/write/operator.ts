import { randomUUID } from "node:crypto";
import { deserialize, serialize } from "node:v8";
import { RunError } from "../../errors.js";
import type { Operator, TaskContext } from "../../exec/operator.js";
import { type Destination, locateStaging, type StagedPart, writeManifest } from "../../io/commit/manifest.js";
import { SharedFile } from "../../io/commit/shared-file.js";
import { copyFile, findFile, withFile, writeFile } from "../../io/index.js";
import { isMissing } from "../../io/local.js";
import { joinPath } from "../../io/paths.js";
import type { ByteSink, StoredFile } from "../../io/storage.js";
import { columnFromValues } from "../../vector/builder/index.js";
import { bytesAt } from "../../vector/cells.js";
import type { Batch, Batches, TextColumn } from "../../vector/column.js";
import { BYTES } from "../../vector/types.js";
import type { FormatEncoder, Fragment, Resumption } from "./encoder.js";
import { copyStaged, FragmentWriter } from "./fragment.js";
import { emptyFolder, type PartitionLayout, splitByFolder } from "./partitions.js";

export interface WriteSpec<Format> {
  /** `stage` encodes one partition and gives receipts; `seal` reads them all, and leaves a manifest for the commit. */
  readonly step: "stage" | "seal";
  readonly destination: Destination;
  /** Whether the partitions are fragments of one file, rather than files of their own. */
  readonly fragments: boolean;
  /** Whether they follow the rows that the one file already holds. */
  readonly appends: boolean;
  readonly layout: PartitionLayout;
  readonly format: Format;
}

/** For a fragment. That of a whole file is just its `StagedPart`. */
interface Receipt<Summary> extends StagedPart {
  readonly summary: Summary;
  /** Where a fragment starts, if it lies in the shared file. */
  readonly position?: number;
  /** An earlier attempt at its partition may still be writing to the shared file. */
  readonly isRepeat?: boolean;
}

/** What one task has staged. */
export interface Staged<Part> {
  readonly receipts: readonly Part[];
  readonly rows: number;
}

type Resumed<Summary> = Resumption<Summary> & { readonly file: StoredFile };

export function operatorFor<Format, Summary>(
  encoder: FormatEncoder<Format, Summary>,
): Operator<WriteSpec<Format>, Batch, Batch> {
  return async function* (spec, [input], task) {
    const writer = new StagingWriter(encoder, spec, task, await locateStaging(spec.destination));
    try {
      if (spec.step === "seal") await writer.seal(await readStaged<Receipt<Summary>>(input));
      else yield { length: 1, columns: [columnFromValues(BYTES, [serialize(await writer.stage(input))])] };
    } catch (error) {
      // The loss of the staging folder says more than that of a file in it.
      if (error instanceof RunError && isMissing(error.cause)) await locateStaging(spec.destination);
      throw error;
    }
  };
}

/** Reads the output of the step `stage`, which has a row for each task. */
export async function readStaged<Part>(input: Batches): Promise<Staged<Part>[]> {
  const tasks: Staged<Part>[] = [];
  for await (const { length, columns } of input) {
    for (let row = 0; row < length; row++) tasks.push(deserialize(bytesAt(columns[0] as TextColumn, row).slice()));
  }
  return tasks;
}

async function* noRows(): Batches {}

/** Writes the files of one task into staging. */
class StagingWriter<Format, Summary> {
  /** A task can run twice, so each attempt has names of its own, and only the one that is reported counts. */
  private readonly attempt = randomUUID().slice(0, 8);
  private files = 0;

  constructor(
    private readonly encoder: FormatEncoder<Format, Summary>,
    private readonly spec: WriteSpec<Format>,
    private readonly task: TaskContext,
    private readonly staging: string,
  ) {}

  async stage(input: Batches): Promise<Staged<StagedPart>> {
    let rows = 0;
    async function* counted(): Batches {
      for await (const batch of input) {
        rows += batch.length;
        yield batch;
      }
    }
    const receipts = await this.stageParts(counted());
    return { receipts, rows };
  }

  private async stageParts(input: Batches): Promise<StagedPart[]> {
    const { spec } = this;
    if (spec.fragments) return this.withShared((shared) => this.stageFragment(input, shared));
    const receipts: StagedPart[] = [];
    for await (const { folder, batches } of splitByFolder(spec.layout, input)) {
      receipts.push(await this.wholeFile(folder, batches));
    }
    return receipts;
  }

  async seal(tasks: readonly Staged<Receipt<Summary>>[]): Promise<void> {
    const receipts = tasks.flatMap((task) => task.receipts);
    const { spec } = this;
    const resumed = await this.resume();
    let parts: readonly StagedPart[] = receipts;
    if (receipts.length === 0 && !resumed) parts = [await this.wholeFile(emptyFolder(spec.layout), noRows())];
    else if (spec.fragments) parts = [await this.withShared((shared) => this.assemble(resumed, receipts, shared))];
    await writeManifest(this.staging, {
      parts: parts.map(({ name, folder, size }) => ({ name, folder, size })),
      rows: tasks.reduce((rows, task) => rows + task.rows, 0),
      appendedTo: resumed?.file.version,
    });
  }

  private async resume(): Promise<Resumed<Summary> | undefined> {
    const { appends, destination, format } = this.spec;
    const file = appends ? await findFile(destination.path, destination.name) : undefined;
    if (!file?.size) return undefined;
    return { file, ...(await withFile(file, (reader) => this.encoder.resume(format, reader))) };
  }

  /** What comes between the bytes that a file keeps, if any, and its new rows. */
  private async leadOf(resumed: Resumed<Summary> | undefined): Promise<Uint8Array> {
    return resumed ? (resumed.glue ?? new Uint8Array(0)) : this.encoder.head(this.spec.format);
  }

  private async withShared<Result>(work: (shared: SharedFile | undefined) => Promise<Result>): Promise<Result> {
    const shared = SharedFile.open(this.staging);
    try {
      return await work(shared);
    } finally {
      shared?.close();
    }
  }

  /** Gives one receipt, or none for a partition without rows. */
  private async stageFragment(input: Batches, shared: SharedFile | undefined): Promise<Receipt<Summary>[]> {
    const { encoder, spec, task } = this;
    const isOwner = shared?.claim(task.partition);
    // A file that can't be appended to should fail the run at its start.
    const resumed = task.partition === 0 ? await this.resume() : undefined;
    const lead = task.partition === 0 ? (resumed?.keep ?? 0) + (await this.leadOf(resumed)).length : 0;
    for await (const { batches } of splitByFolder(spec.layout, input)) {
      const encode = (sink: ByteSink): Promise<Summary> => encoder.encode(spec.format, batches, sink, task);
      if (shared && isOwner) return [await this.place(shared, lead, encode)];
      return [{ ...(await this.create("", false, encode)), isRepeat: isOwner === false }];
    }
    if (isOwner) shared?.publish(task.partition, lead);
    return [];
  }

  private async place(
    shared: SharedFile,
    lead: number,
    fill: (sink: ByteSink) => Promise<Summary>,
  ): Promise<Receipt<Summary>> {
    const ownName = this.newName();
    const writer = new FragmentWriter(shared, this.task, lead, joinPath(this.staging, ownName));
    try {
      const summary = await fill(writer);
      await writer.finish();
      const { size, position } = writer;
      return { name: position === undefined ? ownName : shared.name, folder: "", size, summary, position };
    } finally {
      await writer.close();
    }
  }

  private newName(): string {
    return `${this.task.partition}-${this.attempt}-${this.files++}`;
  }

  private async create<Result>(
    folder: string,
    durable: boolean,
    fill: (sink: ByteSink) => Promise<Result>,
  ): Promise<Receipt<Result>> {
    const name = this.newName();
    const { size, result } = await writeFile(joinPath(this.staging, name), durable, fill);
    return { name, folder, size, summary: result };
  }

  private wholeFile(folder: string, batches: Batches): Promise<StagedPart> {
    const { encoder, spec, task } = this;
    return this.create(folder, true, async (sink) => {
      const head = await encoder.head(spec.format);
      await sink.write(head);
      const summary = await encoder.encode(spec.format, batches, sink, task);
      if (encoder.tail) await sink.write(await encoder.tail(spec.format, [{ offset: head.length, summary }]));
    });
  }

  /** Fills in what the shared file lacks. Without one that has each of its fragments in place, it copies all. */
  private async assemble(
    resumed: Resumed<Summary> | undefined,
    receipts: readonly Receipt<Summary>[],
    shared: SharedFile | undefined,
  ): Promise<StagedPart> {
    const lead = await this.leadOf(resumed);
    let end = (resumed?.keep ?? 0) + lead.length;
    const fragments = receipts.map((receipt) => {
      end += receipt.size;
      return { ...receipt, offset: end - receipt.size };
    });
    const kept: Fragment<Summary>[] = resumed ? [{ offset: 0, summary: resumed.summary }] : [];
    const tail = (await this.encoder.tail?.(this.spec.format, [...kept, ...fragments])) ?? new Uint8Array(0);
    const write = async (missing: typeof fragments, sinkAt: (offset: number) => ByteSink): Promise<void> => {
      if (resumed) await copyFile(resumed.file, resumed.keep, sinkAt(0));
      await sinkAt(resumed?.keep ?? 0).write(lead);
      for (const { name, position = 0, size, offset } of missing) {
        await copyStaged(joinPath(this.staging, name), position, size, sinkAt(offset));
      }
      await sinkAt(end).write(tail);
    };
    if (!shared || fragments.some(({ isRepeat, offset, position = offset }) => isRepeat || position !== offset)) {
      return this.create("", true, (sink) => write(fragments, () => sink));
    }
    const unplaced = fragments.filter(({ position }) => position === undefined);
    await write(unplaced, (offset) => shared.sinkAt(offset));
    shared.sync();
    return { name: shared.name, folder: "", size: end + tail.length };
  }
}
