/** Turns batches into the rows of a binary `COPY`: each column into cells, and those into rows. */
import { RunError } from "../../errors.js";
import { kernels, viewAt } from "../../kernels/module.js";
import type { OutputBuffer } from "../../kernels/output-buffer.js";
import { addressOf, scratch, withScratch } from "../../kernels/scratch.js";
import { builderFor, columnFromValues } from "../../vector/builder/index.js";
import { isNull, valueAt } from "../../vector/cells.js";
import type { Batch, Column, ListColumn, NumberColumn, RecordColumn, TextColumn } from "../../vector/column.js";
import { addressesOfText, type TextAddresses } from "../../vector/text-addresses.js";
import { type DataType, type Field, formatName, type Schema, STRING, TIMESTAMP } from "../../vector/types.js";
import type { Exact, Value } from "../../vector/value.js";
import { nanosPastMicro, toMicros } from "../../vector/values/nanos.js";
import { formatJson, formatValue } from "../../vector/values/text.js";
import { arrayItemOf, EPOCH_DAYS, EPOCH_MICROS, oidOf } from "./wire.js";

const { postgres } = kernels;

export const COPY_HEADER: Uint8Array = Buffer.from("PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0", "latin1");
export const COPY_TRAILER: Uint8Array = Uint8Array.of(0xff, 0xff);
const JSONB_VERSION = "\x01";
const ARRAY_HEAD_BYTES = 20;

export function encodeRows(schema: Schema, { length, columns }: Batch, output: OutputBuffer): void {
  withScratch(() => {
    const table = viewAt(Int32Array, scratch(16 * schema.length), 4 * schema.length);
    let size = length * (2 + 4 * schema.length);
    for (const [i, field] of schema.entries()) {
      const { bytes, starts, ends } = cellsOf(field, columns[i], length);
      table.set([bytes, starts, ends, addressOf(columns[i].valid, length)], 4 * i);
      size += kernels.vectors.measureText(starts, ends, length);
    }
    const written = postgres.joinRows(table.byteOffset, schema.length, length, output.reserve(size));
    output.length += written;
  });
}

/** The cells lie in scratch memory. Those of null rows hold anything. */
function cellsOf({ name, type }: Field, column: Column, length: number): TextAddresses {
  const item = arrayItemOf(type);
  if (item) return arrayCells(name, item, column as ListColumn, length);
  const numbers = column as NumberColumn;
  const converted = (to: DataType, convert: (value: Value) => Value): TextAddresses => {
    const values = Array.from({ length }, (_, row) =>
      isNull(column, row) ? null : convert(valueAt(type, column, row)),
    );
    return cellsOf({ name, type: to }, columnFromValues(to, values), length);
  };
  switch (type.kind) {
    case "string":
    case "bytes":
      return addressesOfText(column as TextColumn, length);
    case "list":
    case "record":
      return converted(STRING, (value) => JSONB_VERSION + formatJson(type, value));
    case "timestamp(9)":
      return converted(TIMESTAMP, (value) => wholeMicros({ name, type }, value as Exact));
    case "decimal": {
      const cells = evenCells(length, postgres.NUMERIC_BYTES);
      const [values, low, high] = [numbers.values, numbers.low, numbers.high].map((part) => addressOf(part, length));
      postgres.writeNumerics(values, low, high, length, type.scale, cells.bytes, cells.starts);
      return cells;
    }
    case "duration": {
      const [months, days, micros] = (column as RecordColumn).fields as NumberColumn[];
      return integerCells(length, 0n, [micros, 8], [days, 4], [months, 4]);
    }
    case "float": {
      const cells = evenCells(length, 8);
      // Its bits go as an integer's do.
      postgres.writeIntegers(0, addressOf(numbers.values, length), length, 0n, 8, 8, cells.bytes);
      return cells;
    }
    case "bool":
      return integerCells(length, 0n, [numbers, 1]);
    case "date":
      return integerCells(length, EPOCH_DAYS, [numbers, 4]);
    default:
      return integerCells(length, type.kind === "timestamp" ? EPOCH_MICROS : 0n, [numbers, 8]);
  }
}

function wholeMicros({ name, type }: Field, nanos: Exact): Exact {
  if (nanosPastMicro(nanos) === 0) return toMicros(nanos);
  const message = `PostgreSQL keeps no nanoseconds, but ${formatName(name)} has ${formatValue(type, nanos)}`;
  throw new RunError("bad-value", message, { hint: "cut them with `timestamp(…)`, or keep them with `string(…)`" });
}

function evenCells(length: number, width: number): TextAddresses {
  const cells = { bytes: scratch(length * width), starts: scratch(4 * length), ends: scratch(4 * length) };
  postgres.evenCells(length, width, cells.starts, cells.ends);
  return cells;
}

/** Cells of one or more integers, each less `shift`. */
function integerCells(length: number, shift: bigint, ...parts: [NumberColumn, width: number][]): TextAddresses {
  const stride = parts.reduce((sum, [, width]) => sum + width, 0);
  const cells = evenCells(length, stride);
  let to = cells.bytes;
  for (const [{ values, low }, width] of parts) {
    postgres.writeIntegers(addressOf(values, length), addressOf(low, length), length, shift, width, stride, to);
    to += width;
  }
  return cells;
}

function arrayCells(name: string, item: DataType, column: ListColumn, length: number): TextAddresses {
  // A copy has each item once, and none that no row uses.
  const builder = builderFor({ kind: "list", item });
  builder.append(column, 0, length);
  const { starts, ends, items } = builder.view() as ListColumn;
  const cells = cellsOf({ name, type: item }, items, items.length);
  const [firsts, pasts] = [cells.starts, cells.ends].map((address) => viewAt(Int32Array, address, items.length));
  const size =
    ARRAY_HEAD_BYTES * length + 4 * items.length + kernels.vectors.measureText(cells.starts, cells.ends, items.length);
  const bytes = scratch(size);
  const view = new DataView(viewAt(Uint8Array, bytes, size).buffer, bytes, size);
  const offsets = viewAt(Int32Array, scratch(4 * length + 4), length + 1);
  let at = 0;
  const put = (word: number): void => {
    view.setInt32(at, word);
    at += 4;
  };
  offsets[0] = 0;
  for (let row = 0; row < length; row++) {
    const count = isNull(column, row) ? 0 : ends[row] - starts[row];
    // One dimension, a flag that the server works out itself, the items' type, their number, and the first index.
    for (const word of [1, 0, oidOf(item), count, 1]) put(word);
    for (let i = starts[row]; i < starts[row] + count; i++) {
      const cellBytes = isNull(items, i) ? -1 : pasts[i] - firsts[i];
      put(cellBytes);
      if (cellBytes <= 0) continue;
      kernels.bytes.copy(bytes + at, cells.bytes + firsts[i], cellBytes);
      at += cellBytes;
    }
    offsets[row + 1] = at;
  }
  return { bytes, starts: offsets.byteOffset, ends: offsets.byteOffset + 4 };
}
