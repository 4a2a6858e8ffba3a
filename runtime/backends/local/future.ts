import type { FutureStatus, TaskFuture } from "../../exec/backend.js";
import { cancellation, type OutputSize } from "../../exec/backend.js";
import { pauseIfDue } from "../../pause.js";
import type { Page } from "../../vector/page.js";
import type { TableReader } from "./store/page-table.js";
import type { Output } from "./store/store.js";

/** What a future needs of the coordinator. */
export interface FutureOwner {
  awaitClaim(claim: number): void;
  releaseClaim(claim: number): void;
  open(output: Output): TableReader;
  /** So many bytes have been copied out, and will soon be garbage. */
  copied(bytes: number): void;
}

type Watcher = Parameters<Required<TaskFuture>["watch"]>[0];

/** Watchers are told outside the scheduler's step, as they are the caller's code. */
const due: Watcher[] = [];

function tellWatchers(): void {
  for (const watcher of due.splice(0)) watcher.settled();
}

export class LocalFuture implements TaskFuture {
  status: FutureStatus = "pending";
  private size: OutputSize | undefined;
  private error: Error | undefined;
  /** Present only while the claim holds it. */
  private output: Output | undefined;
  /** Made on demand, so that an error that nobody waits for is no unhandled rejection. */
  private waiting: Promise<OutputSize> | undefined;
  private wake: (() => void) | undefined;
  private watcher: Watcher | undefined;

  constructor(
    readonly key: string,
    private readonly claim: number,
    private readonly owner: FutureOwner,
  ) {}

  done(): Promise<OutputSize> {
    if (this.size) return Promise.resolve(this.size);
    if (this.status !== "pending") return Promise.reject(this.error ?? cancellation(this.key));
    if (this.waiting) return this.waiting;
    const waiting = new Promise<OutputSize>((resolve, reject) => {
      this.wake = () => (this.size ? resolve(this.size) : reject(this.error ?? cancellation(this.key)));
    });
    this.waiting = waiting;
    this.owner.awaitClaim(this.claim);
    return waiting;
  }

  watch(watcher: Watcher): void {
    this.watcher = watcher;
  }

  async *pages(): AsyncGenerator<Page> {
    await this.done();
    const reader = this.owner.open(this.heldOutput());
    for (const [index, info] of reader.pages.entries()) {
      await pauseIfDue();
      // Once the claim is released, the memory may hold another task's pages.
      this.heldOutput();
      let bytes: Uint8Array;
      try {
        bytes = new Uint8Array(reader.read(index));
      } finally {
        // The caller may never come back for the next page.
        reader.close();
      }
      this.owner.copied(bytes.length);
      yield { ...info, bytes };
    }
  }

  peek<Result>(read: (page: Page) => Result): Result {
    const reader = this.owner.open(this.heldOutput());
    try {
      const { byteLength, rows, shard } = reader.pages[0];
      return read({ byteLength, rows, shard, bytes: reader.read(0) });
    } finally {
      reader.close();
    }
  }

  release(): void {
    this.cancel();
    this.owner.releaseClaim(this.claim);
  }

  finish(output: Output): void {
    this.output = output;
    this.size = { rows: output.rows, bytes: output.bytes };
    this.settle("finished");
  }

  fail(error: Error): void {
    this.error = error;
    this.settle("error");
  }

  /** The claim is gone. Without a `reason`, it was released. */
  cancel(reason?: Error): void {
    this.output = undefined;
    this.error ??= reason;
    if (this.status === "pending") this.settle("cancelled");
  }

  private settle(status: FutureStatus): void {
    this.status = status;
    this.wake?.();
    if (this.watcher && due.push(this.watcher) === 1) void Promise.resolve().then(tellWatchers);
    this.watcher = undefined;
    this.wake = undefined;
    this.waiting = undefined;
  }

  private heldOutput(): Output {
    if (!this.output) throw this.error ?? cancellation(this.key);
    return this.output;
  }
}
