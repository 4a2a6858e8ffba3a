/** Turns binary cells into columns. The cells of a column come as a column of bytes, in the kernels' memory. */
import type { Region } from "../../kernels/heap.js";
import { kernels } from "../../kernels/module.js";
import { viewOf } from "../../vector/arrays.js";
import {
  type Column,
  listColumn,
  type NumberColumn,
  numberColumn,
  recordColumn,
  type TextColumn,
  textColumn,
} from "../../vector/column.js";
import { type DataType, formatType, type ListType } from "../../vector/types.js";
import { MICROS_PER_DAY } from "../../vector/values/calendar.js";
import { MAX_DAYS } from "../../vector/values/exact.js";
import { UuidPrinter } from "../binary/uuids.js";
import { EPOCH_DAYS, EPOCH_MICROS, type WireColumn } from "./wire.js";

const { findings, postgres } = kernels;

/** A cell that its column's type can't hold. The message describes it. */
export class UnfitCell extends Error {}

/** The result is good until the next call. */
export type Decoder = (cells: TextColumn) => Column;

/** The least and the greatest integer that may be sent, and what is added to it. */
type Bounds = readonly [least: bigint, most: bigint, shift: bigint];

const within = (limit: bigint, shift = 0n): Bounds => [-limit - shift, limit - shift, shift];
const ANY_INTEGER: Bounds = [-(2n ** 63n), 2n ** 63n - 1n, 0n];
/** An infinite interval has the extremes of each part. */
const MONTHS = within(2n ** 31n - 2n);

const INTEGERS: Readonly<Record<string, readonly [Bounds, problem: string]>> = {
  bool: [[0n, 1n, 0n], "a damaged cell"],
  time: [[0n, BigInt(MICROS_PER_DAY), 0n], "a damaged cell"],
  int: [within(BigInt(Number.MAX_SAFE_INTEGER)), "a number past 2^53"],
  date: [within(BigInt(MAX_DAYS), EPOCH_DAYS), "an infinite or very distant date"],
  timestamp: [within(BigInt(MAX_DAYS) * BigInt(MICROS_PER_DAY), EPOCH_MICROS), "an infinite or very distant time"],
};

export function decoderOf({ type, isUuid }: Omit<WireColumn, "name">, region: Region): Decoder {
  switch (type.kind) {
    case "string":
    case "bytes": {
      const printer = isUuid ? new UuidPrinter(region) : undefined;
      return (cells) => printer?.print(cells) ?? cells;
    }
    case "float":
      return numbers(region, "a float of an unknown size", (cells, values) => postgres.readFloats(...cells, values));
    case "decimal":
      return numbers(region, `NaN, an infinity or a number that no ${formatType(type)} holds`, (cells, ...arrays) =>
        postgres.readNumerics(...cells, type.precision, type.scale, ...arrays),
      );
    case "duration": {
      const problem = "an infinite interval";
      const parts = [
        integers(region, MONTHS, problem, 12, 4),
        integers(region, within(2n ** 31n - 1n), problem, 8, 4),
        integers(region, ANY_INTEGER, problem, 0, 8),
      ];
      return (cells) =>
        recordColumn(
          cells.length,
          cells.valid,
          parts.map((part) => part(cells)),
        );
    }
    case "list":
      return arrays(type, isUuid, region);
    default:
      return integers(region, ...(INTEGERS[type.kind] ?? [ANY_INTEGER, "an integer of an unknown size"]));
  }
}

type CellAddresses = [bytes: number, starts: number, ends: number, count: number];
type NumberKernel = (cells: CellAddresses, values: number, low: number, high: number) => number;

function integers(region: Region, bounds: Bounds, problem: string, offset = 0, width = 0): Decoder {
  return numbers(region, problem, (cells, values, low) =>
    postgres.readIntegers(...cells, offset, width, ...bounds, values, low),
  );
}

function numbers(region: Region, problem: string, read: NumberKernel): Decoder {
  let values = new Float64Array(0);
  let low = new BigInt64Array(0);
  let high = new BigInt64Array(0);
  return ({ length, valid, bytes, starts, ends }): NumberColumn => {
    [values, low, high] = [region.grown(values, length), region.grown(low, length), region.grown(high, length)];
    const cells: CellAddresses = [bytes.byteOffset, starts.byteOffset, ends.byteOffset, length];
    const found = read(cells, values.byteOffset, low.byteOffset, high.byteOffset);
    if (found < 0) throw new UnfitCell(problem);
    const hasHigh = (found & findings.PASSES_64_BITS) !== 0;
    if (hasHigh) {
      for (let row = 0; row < length; row++) values[row] = Number((high[row] << 64n) | BigInt.asUintN(64, low[row]));
    }
    return numberColumn(
      length,
      valid,
      values,
      found & findings.HAS_UNSAFE_INTEGERS ? low : null,
      hasHigh ? high : null,
    );
  };
}

/** The lists of one depth, end to end. */
class Level {
  length = 0;
  offsets = new Int32Array(0);

  constructor(private readonly region: Region) {}

  clear(): void {
    this.length = 0;
    this.offsets = this.region.grown(this.offsets, 1);
    this.offsets[0] = 0;
  }

  add(lists: number, size: number): void {
    this.offsets = this.region.grown(this.offsets, this.length + lists + 1);
    const { offsets } = this;
    for (let list = 0; list < lists; list++, this.length++) offsets[this.length + 1] = offsets[this.length] + size;
  }

  column(valid: Uint8Array | null, items: Column): Column {
    const { length, offsets } = this;
    return listColumn(length, valid, offsets.subarray(0, length), offsets.subarray(1, length + 1), items);
  }
}

/** An array has its number of dimensions, two more words, a size and a first index for each dimension, and its cells. */
function arrays(type: ListType, isUuid: boolean | undefined, region: Region): Decoder {
  const levels: Level[] = [];
  let item: DataType = type;
  for (; item.kind === "list"; item = item.item) levels.push(new Level(region));
  const decodeItems = decoderOf({ type: item, isUuid }, region);
  let starts = new Int32Array(0);
  let ends = new Int32Array(0);
  let valid = new Uint8Array(0);
  return (cells) => {
    const view = viewOf(cells.bytes);
    let count = 0;
    let hasNulls = false;
    for (const level of levels) level.clear();
    for (let row = 0; row < cells.length; row++) {
      const end = cells.ends[row];
      let at = cells.starts[row];
      const dimensions = at + 12 > end ? 0 : view.getInt32(at);
      if (dimensions === 0) {
        levels[0].add(1, 0);
        continue;
      }
      if (dimensions !== levels.length) throw new UnfitCell(`an array whose number of dimensions is ${dimensions}`);
      let items = 1;
      at += 12;
      for (const level of levels) {
        const size = at + 8 > end ? -1 : view.getInt32(at);
        if (size < 0 || 4 * items * size > end - at) throw new UnfitCell("a damaged array");
        level.add(items, size);
        items *= size;
        at += 8;
      }
      const last = count + items;
      if (last > starts.length)
        [starts, ends, valid] = [region.grown(starts, last), region.grown(ends, last), region.grown(valid, last)];
      for (; count < last; count++) {
        const length = at + 4 > end ? 0 : view.getInt32(at);
        hasNulls ||= length < 0;
        valid[count] = length < 0 ? 0 : 1;
        starts[count] = at + 4;
        ends[count] = at += 4 + Math.max(0, length);
        if (at > end) throw new UnfitCell("a damaged array");
      }
    }
    const [first, past] = [starts.subarray(0, count), ends.subarray(0, count)];
    const items = decodeItems(textColumn(count, hasNulls ? valid.subarray(0, count) : null, cells.bytes, first, past));
    return levels.reduceRight((inner, level, depth) => level.column(depth === 0 ? cells.valid : null, inner), items);
  };
}
