import { getHeapStatistics, setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

type Collector = (options?: { readonly type: "minor" }) => void;

let collector: Collector | undefined;

/** V8 hands out its collector only to contexts made while a flag is set. Another thread may clear the flag under us. */
function findCollector(): Collector | undefined {
  const inNewContext = (): Collector | undefined => runInNewContext("globalThis.gc");
  collector ??= inNewContext();
  if (collector) return collector;
  setFlagsFromString("--expose-gc");
  collector = inNewContext();
  setFlagsFromString("--no-expose-gc");
  return collector;
}

export function collectGarbage(): void {
  findCollector()?.();
}

/** Cheap however large the heap is, so it is fit for a thread that belongs to the user's program. */
export function collectYoungGarbage(): void {
  findCollector()?.({ type: "minor" });
}

/** A check is due once buffers could have used up their room, as filling them takes time too. */
const FASTEST_BYTES_PER_MILLISECOND = 8e6;
const MOST_MILLISECONDS = 20;
/** Buffers, live or dead, may always take this many times the allowance: a task's budget is twice it. */
const HARMLESS_FACTOR = 1.5;

/**
 * Bounds a thread's garbage. Left alone, V8 lets its heap grow fourfold, and 64 MB or more of dead buffers pile up.
 * Full collections are kept rare: each also drops the optimized code of every class that has no instance just then.
 */
export class GarbageGuard {
  private nextCheck = 0;
  /** The least that buffers have taken since the last collection. */
  private floor = 0;
  private latest = 0;
  /** The same for the heap. A collection takes time in proportion to it, so a large one may grow by a share. */
  private heapFloor = Number.POSITIVE_INFINITY;

  constructor(private readonly allowedBytes: number) {}

  check(): void {
    const now = performance.now();
    if (now < this.nextCheck) return;
    const { external_memory: buffers, used_heap_size: heap } = getHeapStatistics();
    const room = HARMLESS_FACTOR * this.allowedBytes - buffers;
    this.nextCheck = now + Math.min(Math.max(room / FASTEST_BYTES_PER_MILLISECOND, 1), MOST_MILLISECONDS);
    this.floor = Math.min(this.floor, buffers);
    this.latest = buffers;
    this.heapFloor = Math.min(this.heapFloor, heap);
    if (heap - this.heapFloor > Math.max(HARMLESS_FACTOR * this.allowedBytes, this.heapFloor / 3)) {
      collectGarbage();
      this.heapFloor = getHeapStatistics().used_heap_size;
      return;
    }
    if (room > 0) return;
    // A collection takes time in proportion to the heap, so users' large heaps make it rarer.
    if (buffers - this.floor < Math.max(this.allowedBytes, heap / 4)) return;
    // Freed buffers are counted only once a later collection has begun.
    collectYoungGarbage();
    collectYoungGarbage();
    if (getHeapStatistics().external_memory - this.floor < this.allowedBytes / 2) return;
    collectGarbage();
    this.floor = buffers;
  }

  /** A task's buffers die with it, and most are still young. */
  afterTask(): void {
    if (this.latest - this.floor < this.allowedBytes / 4) return;
    collectYoungGarbage();
    this.latest = 0;
  }
}

/** Shares of a memory limit: the heap that planning may leave, the pages between two checks, and dead buffers. */
const PLANNER_SHARE = 1 / 6;
const COPIED_SHARE = 1 / 100;
const BUFFERS_SHARE = 1 / 8;
/** A larger heap is mostly the user's own, and collecting it would hold up their program. */
const MOST_CALLER_HEAP_BYTES = 200e6;

/** Bounds the garbage that tdq leaves in the calling thread. */
export class CallerGarbage {
  private leastHeapBytes: number;
  private copiedBytes = 0;
  /** The least that buffers have taken since the last full collection. */
  private floor = Number.POSITIVE_INFINITY;

  constructor(private readonly limit: number) {
    this.leastHeapBytes = PLANNER_SHARE * limit;
  }

  /** Planning a wide query, or reading a function's types, leaves garbage that an idle thread would keep throughout the run. */
  beforeRun(): void {
    if (this.leastHeapBytes > MOST_CALLER_HEAP_BYTES) return;
    const heap = getHeapStatistics().used_heap_size;
    if (heap < this.leastHeapBytes || heap > MOST_CALLER_HEAP_BYTES) return;
    collectGarbage();
    this.leastHeapBytes = getHeapStatistics().used_heap_size + PLANNER_SHARE * this.limit;
  }

  /** Pages have been copied to or from the store. They, and the columns that they stand for, will soon be dead. */
  copied(bytes: number): void {
    this.copiedBytes += bytes;
    if (this.copiedBytes < COPIED_SHARE * this.limit) return;
    this.copiedBytes = 0;
    collectYoungGarbage();
    const { external_memory: buffers, used_heap_size: heap } = getHeapStatistics();
    this.floor = Math.min(this.floor, buffers);
    if (buffers - this.floor < BUFFERS_SHARE * this.limit || heap > MOST_CALLER_HEAP_BYTES) return;
    collectGarbage();
    this.floor = buffers;
  }
}
