// PostgreSQL's binary rows. The server vouches for its text's encoding, so only bytes stand for text here.
import { decoderOf } from "../../../runtime/formats/postgres/decode.js";
import { encodeRows } from "../../../runtime/formats/postgres/encode.js";
import { cellBatches } from "../../../runtime/formats/postgres/rows.js";
import { Region } from "../../../runtime/kernels/heap.js";
import { OutputBuffer } from "../../../runtime/kernels/output-buffer.js";
import { columnFromValues } from "../../../runtime/vector/builder/index.js";
import { TableData } from "../../../runtime/vector/column.js";
import * as types from "../../../runtime/vector/types.js";
import { randomColumns, seeded } from "../../stdlib/connectors/files/random.js";
import { edit, overwrite } from "../mutate.js";
import { contentsOf } from "../results.js";
import type { Target } from "../trial.js";

const { BOOL, BYTES, DATE, DURATION, FLOAT, INT, INT64, TIME, TIMESTAMP, decimalOf, listOf } = types;
const SCALARS = [BOOL, BYTES, DATE, DURATION, FLOAT, INT, INT64, TIME, TIMESTAMP, decimalOf(38, 5), decimalOf(9, 2)];
const READY = Buffer.from("Z\0\0\0\x05I");

const postgresRows: Target = async (choices) => {
  const schema = choices
    .some(SCALARS, 3)
    .map((type, i) => ({ name: `c${i}`, type: choices.oneIn(3) ? listOf(type) : type }));
  const region = new Region();
  const output = new OutputBuffer(region);
  const messages = choices.times(20, () => {
    const row = randomColumns(seeded(choices.below(2 ** 30)), schema, 1);
    encodeRows(schema, { length: 1, columns: row.map((cell, i) => columnFromValues(schema[i].type, cell)) }, output);
    const message = Buffer.concat([Buffer.from("d...."), output.take()]);
    message.writeInt32BE(message.length - 1, 1);
    return message;
  });
  region.release();
  const input = Buffer.concat([choices.pick([edit, overwrite, overwrite])(choices, Buffer.concat(messages)), READY]);
  const steps = [input.length, choices.pick([1, 7, 50])];
  async function* chunks(step: number): AsyncGenerator<Buffer> {
    for (let at = 0; at < input.length; at += step) yield input.subarray(at, at + step);
  }
  async function read(): Promise<unknown[]> {
    const memory = new Region();
    const reply = { chunks: chunks(steps.pop() as number), handOver: () => true };
    const decoders = schema.map((field) => decoderOf(field, memory));
    const contents: unknown[] = [];
    try {
      for await (const { length, columns } of cellBatches(reply, schema.length, memory, 1 << 20)) {
        const batch = { length, columns: columns.map((cells, i) => decoders[i](cells)) };
        contents.push(contentsOf(new TableData(schema, [batch])));
      }
      return contents;
    } finally {
      memory.release();
    }
  }
  return { input, read, throwsPlainErrors: true };
};

export const DATABASE_TARGETS: Readonly<Record<string, Target>> = { "PostgreSQL's rows": postgresRows };
