/** What the log says of a data file's values. Writers round and cut these, so each bound is widened until it is certain. */

import type { ColumnStatistics } from "../../../compiler/plan/source.js";
import type { Bounds } from "../../../runtime/formats/binary/bounds.js";
import { parseObject } from "../../../runtime/io/commit/markers.js";
import type { DataType } from "../../../runtime/vector/types.js";
import { compareValues, type Exact, toExact, type Value } from "../../../runtime/vector/value.js";
import { parseValue } from "../../../runtime/vector/values/text.js";
import { type AddedFile, isObject, type JsonObject } from "./actions.js";
import type { DeltaField } from "./schema.js";

/** How many files the planner's guesses come from. */
const SAMPLED_FILES = 32;
/** For a file without statistics. */
const GUESSED_ROW_BYTES = 40;
/** More than a few steps in doubles can change a number by. */
const ROUNDING = 2 ** -48;
const MILLISECOND = 1000n;
/** Spark drops the seconds of a zone's offset, and old offsets have some. */
const MINUTE = 60_000n * MILLISECOND;
/** What Spark puts after a text that it has cut, perhaps through a surrogate pair. Not all texts sort below that. */
const CUT_MARK = /\??[\x7f\ufffd\u{10ffff}]$/u;
const AFTER_ALL_TEXT = "\u{10ffff}".repeat(4);

export class FileStatistics {
  private readonly parsed: JsonObject;

  constructor({ stats }: AddedFile) {
    this.parsed = (stats && parseObject(stats)) || {};
  }

  /** A deletion vector only takes rows away, so these hold with or without it. */
  bounds(field: DeltaField): Bounds {
    const { type } = field;
    if (type.kind === "list" || type.kind === "record") return {};
    const count = this.stated("nullCount", field);
    const nulls =
      count === 0 ? "none" : typeof count === "number" && count === this.parsed.numRecords ? "all" : undefined;
    const [min, max] = [
      endOf(type, this.stated("minValues", field), -1),
      endOf(type, this.stated("maxValues", field), 1),
    ];
    if (min !== undefined && max !== undefined && compareValues(type, min, max) > 0) return { nulls };
    // Some writers leave NaN out of the bounds.
    return { min, max, nulls, nan: type.kind === "float" };
  }

  nullFraction(field: DeltaField): number | undefined {
    const [count, rows] = [this.stated("nullCount", field), this.parsed.numRecords];
    return typeof count === "number" && typeof rows === "number" && count >= 0 && count <= rows
      ? count / (rows || 1)
      : undefined;
  }

  private stated(kind: string, { physical }: DeltaField): unknown {
    const values = this.parsed[kind];
    return isObject(values) ? values[physical] : undefined;
  }
}

/** `side` is -1 for a lower bound, and 1 for an upper one. */
function endOf(type: DataType, stated: unknown, side: -1 | 1): Value | undefined {
  if (typeof stated === "boolean") return type.kind === "bool" ? stated : undefined;
  if (typeof stated === "number") return numberEnd(type, stated, side);
  if (typeof stated !== "string") return undefined;
  if (type.kind === "string") {
    if (/[\ud800-\udfff]/u.test(stated)) return undefined;
    return side < 0 ? stated : stated.replace(CUT_MARK, "") + AFTER_ALL_TEXT;
  }
  const value = type.kind === "date" || type.kind === "timestamp" ? parseValue(type, stated) : undefined;
  if (value === undefined || type.kind === "date") return value;
  const micros = BigInt(value as Exact);
  // Timestamps are cut to milliseconds.
  return toExact(micros + (micros < 0 ? BigInt(side) * MINUTE : side > 0 ? MILLISECOND - 1n : 0n));
}

function numberEnd(type: DataType, stated: number, side: -1 | 1): Value | undefined {
  // The shortest digits of a float of 32 bits stand for another double, and the column may have been widened since.
  if (type.kind === "float") return (side < 0 ? Math.min : Math.max)(stated, Math.fround(stated));
  if (type.kind !== "int" && type.kind !== "int64" && type.kind !== "decimal") return undefined;
  const scaled = stated * 10 ** (type.kind === "decimal" ? type.scale : 0);
  const widened = Math.round(scaled + side * Math.abs(scaled) * ROUNDING);
  return Number.isFinite(widened) ? toExact(BigInt(widened)) : undefined;
}

export function guessRows({ stats, size, deletionVector }: AddedFile): number {
  const rows = Number(/"numRecords":\s*(\d{1,15})/.exec(stats ?? "")?.[1] ?? Math.ceil(size / GUESSED_ROW_BYTES));
  return Math.max(0, rows - (deletionVector?.cardinality ?? 0));
}

/** Gives a function that guesses from a few of the files. */
export function columnGuesser(files: readonly AddedFile[]): (field: DeltaField) => ColumnStatistics {
  const step = Math.ceil(files.length / SAMPLED_FILES);
  const sample = files
    .filter((_, i) => i % step === 0 || i === files.length - 1)
    .map((file) => new FileStatistics(file));
  return (field) => {
    const bounds = sample.map((file) => file.bounds(field));
    const sorted = (ends: readonly (Value | undefined)[]): Value[] =>
      ends.filter((end) => end !== undefined).sort((a, b) => compareValues(field.type, a, b));
    const fractions = sample.flatMap((file) => file.nullFraction(field) ?? []);
    return {
      min: sorted(bounds.map(({ min }) => min))[0],
      max: sorted(bounds.map(({ max }) => max)).at(-1),
      nullFraction: fractions.length > 0 ? fractions.reduce((a, b) => a + b) / fractions.length : undefined,
    };
  };
}
