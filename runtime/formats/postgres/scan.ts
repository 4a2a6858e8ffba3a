import { RunError } from "../../errors.js";
import type { TaskContext } from "../../exec/operator.js";
import type { Server } from "../../io/postgres/address.js";
import { connectionLost, Session, type Statement, StatementError } from "../../io/postgres/session.js";
import type { Batch, Column, TextColumn } from "../../vector/column.js";
import { changedDuringRead, type ReadSource, unfitValue } from "../sql-conflicts.js";
import { decoderOf, UnfitCell } from "./decode.js";
import { cellBatches } from "./rows.js";
import type { WireColumn } from "./wire.js";

export interface PostgresScanSpec extends ReadSource {
  readonly server: Server;
  /** One that the client has exported, and holds open. */
  readonly snapshot: string | undefined;
  readonly columns: readonly WireColumn[];
}

export const READ_ONLY = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
const LOCK_TIMED_OUT = "55P03";

/**
 * The client has the tables' locks already, so a task can only be queued behind a session that waits for the client.
 * The server can't see that deadlock; the timeout ends it. The other settings keep rows in their stored order.
 */
const SETTINGS = "SET LOCAL lock_timeout = '2s'; SET LOCAL synchronize_seqscans = off";

export async function* scanPostgres(
  spec: PostgresScanSpec,
  _inputs: unknown,
  task: TaskContext,
  statement: Statement,
): AsyncGenerator<Batch> {
  const decoders = spec.columns.map((column) => decoderOf(column, task.region));
  const decode = (cells: TextColumn, position: number): Column => {
    try {
      return decoders[position](cells);
    } catch (error) {
      throw error instanceof UnfitCell ? unfitValue(spec, spec.columns[position], error.message) : error;
    }
  };
  const session = await Session.open(spec.server);
  try {
    session.watch(task.checkpoint);
    await enterSnapshot(session, spec.snapshot);
    const reply = session.receive(statement);
    for await (const { length, columns } of cellBatches(reply, decoders.length, task.region, task.batchBytes))
      yield { length, columns: columns.map(decode) };
    await reply.outcome();
  } catch (error) {
    throw error instanceof StatementError && error.state === LOCK_TIMED_OUT ? changedDuringRead(spec) : error;
  } finally {
    await session.close();
  }
}

async function enterSnapshot(session: Session, snapshot: string | undefined): Promise<void> {
  if (snapshot === undefined) return session.run(READ_ONLY);
  if (!/^[\dA-F-]+$/.test(snapshot)) throw new RunError("database-error", "PostgreSQL gave a snapshot an odd name");
  await session.run(`${READ_ONLY}; SET TRANSACTION SNAPSHOT '${snapshot}'; ${SETTINGS}`).catch((error: unknown) => {
    throw error instanceof StatementError ? connectionLost(`the run's snapshot has ended (${error.message})`) : error;
  });
}
