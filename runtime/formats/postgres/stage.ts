import type { TaskContext } from "../../exec/operator.js";
import type { Server } from "../../io/postgres/address.js";
import { Session } from "../../io/postgres/session.js";
import { OutputBuffer } from "../../kernels/output-buffer.js";
import type { Batch, Batches } from "../../vector/column.js";
import type { Schema } from "../../vector/types.js";
import { COPY_HEADER, COPY_TRAILER, encodeRows } from "./encode.js";

export interface PostgresStageSpec {
  readonly server: Server;
  readonly schema: Schema;
  /** The quoted name of the staging table. */
  readonly table: string;
  /** That of the table which lists the partitions that are staged, and their numbers of rows. */
  readonly ledger: string;
}

/** Copies a partition into staging. Its line in the ledger commits with it, so a task that runs again adds nothing. */
export async function* stagePostgres(
  spec: PostgresStageSpec,
  [input]: readonly Batches[],
  task: TaskContext,
): AsyncGenerator<Batch> {
  const batches = input[Symbol.asyncIterator]();
  // A sort can take long over its first rows, and needs no connection for that.
  let next = await batches.next();
  if (next.done) return;
  const output = new OutputBuffer(task.region);
  let rows = 0;
  async function* pieces(): AsyncGenerator<Uint8Array> {
    yield COPY_HEADER;
    for (; !next.done; next = await batches.next()) {
      rows += next.value.length;
      encodeRows(spec.schema, next.value, output);
      yield output.take();
    }
    yield COPY_TRAILER;
  }
  await Session.with(spec.server, async (session) => {
    session.watch(task.checkpoint);
    await session.run("BEGIN ISOLATION LEVEL READ COMMITTED");
    const part = String(task.partition);
    const claim = `INSERT INTO ${spec.ledger} VALUES ($1) ON CONFLICT DO NOTHING RETURNING part`;
    if ((await session.rows(claim, part)).length === 0) return;
    await session.send(`COPY ${spec.table} FROM STDIN (FORMAT binary)`, pieces());
    await session.rows(`UPDATE ${spec.ledger} SET count = $2 WHERE part = $1`, part, String(rows));
    await session.run("COMMIT");
  });
  yield* [];
}
