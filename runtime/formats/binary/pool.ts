/** Memory that is new to the process costs a page fault for each 4 kB, so scans pass their buffers on. */
const MAX_POOLED_BYTES = 32 << 20;
const MIN_POOLED_BUFFER = 32 << 10;

const free: Uint8Array[] = [];
let pooledBytes = 0;

/** Memory that is reused for one block after another. */
export class Scratch {
  private buffer: Uint8Array = new Uint8Array(0);

  /** Bytes of no set content, in place of those given before. */
  take(length: number): Uint8Array {
    if (this.buffer.length < length) {
      this.release();
      const fit = free.findIndex((buffer) => buffer.length >= length && buffer.length <= 4 * length);
      this.buffer = fit < 0 ? new Uint8Array(length + (length >> 3)) : free.splice(fit, 1)[0];
      if (fit >= 0) pooledBytes -= this.buffer.length;
    }
    return this.buffer.subarray(0, length);
  }

  /** Call it only when nothing can still read the bytes. */
  release(): void {
    if (this.buffer.length >= MIN_POOLED_BUFFER && this.buffer.length <= MAX_POOLED_BYTES) {
      free.push(this.buffer);
      pooledBytes += this.buffer.length;
      while (pooledBytes > MAX_POOLED_BYTES) pooledBytes -= (free.shift() as Uint8Array).length;
    }
    this.buffer = new Uint8Array(0);
  }
}
