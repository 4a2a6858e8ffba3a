import type { Backend } from "../../runtime/graph/backend.js";
import { LocalBackend } from "../../runtime/local/backend.js";
import { countOption, sizeOption } from "./usage.js";

export interface LocalOptions {
  /** The default is one for each core. */
  readonly threads?: number;
  /** Bytes, or a size such as `"2GB"`. The default is a share of the machine's or the container's memory. */
  readonly memoryLimit?: number | string;
  /** Where partitions go that don't fit in memory. The default is the system's temporary folder. */
  readonly spillDir?: string;
  /** Named resources that tasks can ask for, and how much there is of each. */
  readonly resources?: Readonly<Record<string, number>>;
}

/** A place where computations run. Any number of them can share one. */
export class Client {
  /** @internal */
  readonly backend: Backend;

  private constructor(backend: unknown) {
    this.backend = backend as Backend;
  }

  /** Runs on this machine's threads, which start when the first large graph comes. */
  static async local({ threads, memoryLimit, spillDir, resources }: LocalOptions = {}): Promise<Client> {
    const limits = { threads: countOption("threads", threads, 1), memoryLimit: sizeOption("memoryLimit", memoryLimit) };
    return new Client(new LocalBackend({ ...limits, spillDir, resources }));
  }

  /** @internal */
  static over(backend: Backend): Client {
    return new Client(backend);
  }

  /** Cancels what is running, and frees all threads, memory and spill files. */
  close(): Promise<void> {
    return this.backend.close();
  }
}

let shared: Client | undefined;

/** @internal */
export function defaultClient(): Client {
  shared ??= Client.over(new LocalBackend({}));
  return shared;
}
