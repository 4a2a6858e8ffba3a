// Times as text, and with another precision. Rows that show the same text share an entry, which is written once.

import type { Region } from "../../../kernels/heap.js";
import { threshold } from "../../../thresholds.js";
import { grown } from "../../../vector/arrays.js";
import { BATCH_BYTES } from "../../../vector/batch-bytes.js";
import { type NumberColumn, type TextColumn, textColumn } from "../../../vector/column.js";
import { charge } from "../../../vector/slicer.js";
import { timestampRescaler } from "../../../vector/timestamp-columns.js";
import type { DataType } from "../../../vector/types.js";
import { nanosPastMicro, toMicros } from "../../../vector/values/nanos.js";
import { TimeFormat } from "../../../vector/values/strftime.js";
import { type TimeZone, timeZone } from "../../../vector/values/zone.js";
import { exactAt } from "../../../vector/wide.js";
import { GrowingDictionary } from "../by-entry.js";
import { TextBuffer } from "../text-buffer.js";
import type { VectorFunction } from "./results.js";

/** 44 years of days, or nearly two of hours. */
const CACHE_SLOTS = threshold(16_384, 64);
/** With more entries than this, the texts seldom repeat, and the entries start over. */
const MAX_ENTRIES = 2 * CACHE_SLOTS;

class TimeTexts {
  private readonly text: TextBuffer;
  private readonly dictionary = new GrowingDictionary();
  private bounds = new Int32Array(1);
  private entryCount = 0;
  private entries: Pick<TextColumn, "starts" | "ends"> | undefined;
  /** For each slot: a count of the format's units on the local clock, the zone's offset then, and their entry. */
  private readonly cache = new Float64Array(3 * CACHE_SLOTS).fill(Number.NaN);
  private codes = new Int32Array(0);

  constructor(
    private readonly region: Region,
    private readonly format: TimeFormat,
    private readonly zone: TimeZone,
    private readonly inNanos: boolean,
  ) {
    this.text = new TextBuffer(region);
  }

  of(times: NumberColumn, count: number): TextColumn {
    if (this.entryCount > MAX_ENTRIES || this.text.length > BATCH_BYTES) this.startOver();
    this.codes = this.region.grown(this.codes, count);
    this.bounds = grown(this.bounds, this.entryCount + count + 1);
    this.encode(times, count);
    const { bounds, entryCount } = this;
    this.entries ??= { starts: bounds.subarray(0, entryCount), ends: bounds.subarray(1, entryCount + 1) };
    const { starts, ends } = this.entries;
    return this.dictionary.label(textColumn(count, null, this.text.bytes, starts, ends, this.codes));
  }

  private encode(times: NumberColumn, count: number): void {
    const { cache, codes, zone } = this;
    const { unit } = this.format;
    const { values } = times;
    const step = times.length === 1 ? 0 : 1;
    for (let row = 0; row < count; row++) {
      const time = values[row * step];
      // Doubles count units exactly only near enough to 1970. NaN is never found in the cache.
      const isNear = Math.abs(time) < 2 ** 52 && !this.inNanos;
      const offset = isNear ? zone.offsetAt(time) : Number.NaN;
      const units = Math.floor((time + offset) / unit);
      const slot = 3 * (units & (CACHE_SLOTS - 1));
      if (cache[slot] !== units || cache[slot + 1] !== offset) {
        cache[slot] = units;
        cache[slot + 1] = offset;
        const before = this.text.length;
        cache[slot + 2] = this.addEntry(times, row * step);
        charge(this.text.length - before);
      }
      codes[row] = cache[slot + 2];
    }
  }

  private addEntry(times: NumberColumn, row: number): number {
    const instant = exactAt(times, row);
    if (this.inNanos) this.format.write(toMicros(instant), this.text, nanosPastMicro(instant));
    else this.format.write(instant, this.text);
    this.entries = undefined;
    this.bounds[this.entryCount + 1] = this.text.length;
    return this.entryCount++;
  }

  private startOver(): void {
    this.text.clear();
    this.entryCount = 0;
    this.entries = undefined;
    this.cache.fill(Number.NaN);
  }
}

export interface FormatSettings {
  readonly type: DataType;
  readonly format: string;
  readonly tz: string;
}

function formatTime(region: Region, { type, format, tz }: FormatSettings): VectorFunction {
  const zone = timeZone(tz) as TimeZone;
  const texts = new TimeTexts(region, new TimeFormat(format, zone, tz), zone, type.kind === "timestamp(9)");
  return ([times], count) => texts.of(times as NumberColumn, count);
}

/** Its argument isn't a constant, and has the other precision than `type`. */
function rescaleTimestamps(region: Region, { type }: { readonly type: DataType }): VectorFunction {
  const rescale = timestampRescaler(type, region);
  return ([times], count) => rescale(times as NumberColumn, count);
}

export const timeFunctions = { formatTime, rescaleTimestamps };
