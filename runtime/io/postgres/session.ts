/** One connection. Rows in bulk pass it as bytes, since `pg` would make an object of each. */
import { once } from "node:events";
import net from "node:net";
import type { Client, DatabaseError, QueryArrayResult, Submittable } from "pg";
import { RunError } from "../../errors.js";
import type { Server } from "./address.js";
import { connect } from "./login.js";

/** A statement with the text of each parameter. */
export interface Statement {
  readonly text: string;
  readonly values?: readonly (string | null)[];
}

/** The server's answer to a statement, as it arrives. */
export interface Reply {
  readonly chunks: AsyncIterable<Buffer>;
  /** Takes each whole message that is no row, and tells whether it was the last. */
  handOver(message: Uint8Array): boolean;
  /** Rejects if the statement failed, or if the connection ended first. */
  outcome(): Promise<unknown>;
}

/** The server refused a statement. */
export class StatementError extends RunError {
  constructor(
    /** Its SQLSTATE. */
    readonly state: string,
    message: string,
    hint: string | undefined,
  ) {
    super("database-error", message, { hint });
  }
}

const [COPY_DATA, COPY_DONE, ERROR, READY] = Buffer.from("dcEZ");
const CANCEL_REQUEST = 80_877_102;
const WATCH_MS = 100;
const CLOSE_MS = 2000;

export function connectionLost(reason: string): RunError {
  return new RunError("connection-lost", `the connection to PostgreSQL was lost: ${reason}`, {
    hint: "check the server and the network, and run again",
  });
}

function translated(error: Error): RunError {
  if (error instanceof RunError) return error;
  const { severity, code = "", message, detail, hint, where } = error as DatabaseError;
  // Classes 08 and 57P are the connection's faults and the server's shutdowns.
  if (severity === undefined || /^(?:08|57P)/.test(code)) return connectionLost(message);
  const column = /^COPY .*?, (column .*)/.exec(where ?? "")?.[1];
  const notes = [detail, column].flatMap((note) => (note ? ` (${note})` : []));
  return new StatementError(code, `PostgreSQL: ${message}${notes.join("")}`, hint);
}

export class Session {
  private running = 0;
  /** Why the connection was cut from this side. */
  private reason: unknown;

  private constructor(private readonly client: Client) {}

  static async open(server: Server): Promise<Session> {
    return new Session(await connect(server));
  }

  static async with<Result>(server: Server, use: (session: Session) => Promise<Result>): Promise<Result> {
    const session = await Session.open(server);
    try {
      return await use(session);
    } finally {
      await session.close();
    }
  }

  private get socket(): net.Socket {
    return this.client.connection.stream as net.Socket;
  }

  /** Runs tdq's own statements, which can be several. */
  async run(text: string): Promise<void> {
    await this.track(this.client.query(text));
  }

  /** Runs exactly one statement. Its cells come as text. */
  query(statement: Statement): Promise<QueryArrayResult<(string | null)[]>> {
    return this.track(this.client.query({ ...extended(statement), rowMode: "array" }));
  }

  async rows(text: string, ...values: (string | null)[]): Promise<string[][]> {
    return (await this.query({ text, values })).rows as string[][];
  }

  /** Starts a statement whose rows come in binary. The session can then only be closed. */
  receive(statement: Statement): Reply {
    const { socket } = this;
    const [parse] = socket.listeners("data") as ((bytes: Buffer) => void)[];
    socket.off("data", parse);
    const config = { ...extended(statement), binary: true };
    const outcome = this.track(this.client.query(config));
    outcome.catch(() => undefined);
    async function* chunks(): AsyncGenerator<Buffer> {
      try {
        yield* socket.iterator({ destroyOnReturn: false });
      } catch {
        // The outcome has the reason.
      }
    }
    const handOver = (message: Uint8Array): boolean => {
      parse(Buffer.from(message));
      return message[0] === READY || message[0] === ERROR;
    };
    return { chunks: chunks(), handOver, outcome: () => outcome };
  }

  /** Runs a `COPY … FROM STDIN`. Each piece has left before the next is asked for. */
  async send(text: string, pieces: AsyncIterable<Uint8Array>): Promise<void> {
    const copy = new CopyIn(text);
    this.client.query(copy);
    const outcome = this.track(copy.ended);
    const write = (type: number, body: Uint8Array): Promise<unknown> => {
      const head = Buffer.of(type, 0, 0, 0, 0);
      head.writeInt32BE(4 + body.length, 1);
      this.socket.write(head);
      return new Promise((resolve) => this.socket.write(body, resolve));
    };
    await Promise.race([copy.started, outcome]);
    for await (const piece of pieces) {
      await write(COPY_DATA, piece);
      if (copy.hasFailed) await outcome;
    }
    await write(COPY_DONE, new Uint8Array(0));
    await outcome;
  }

  /** Cuts the connection once `check` throws, which a statement that waits would otherwise never notice. */
  watch(check: () => unknown): void {
    const timer = setInterval(() => {
      try {
        check();
      } catch (error) {
        this.reason ??= error;
        void this.close();
      }
    }, WATCH_MS).unref();
    this.socket.once("close", () => clearInterval(timer));
  }

  /** Rolls back what is open. It waits for the server to hang up, so that the connection no longer counts. */
  async close(): Promise<void> {
    const { socket } = this;
    if (socket.destroyed) return;
    const closed = once(socket, "close").catch(() => undefined);
    if (this.running > 0) {
      this.cancel();
      socket.destroy();
    } else {
      socket
        .ref()
        .resume()
        .setTimeout(CLOSE_MS, () => socket.destroy());
      void this.client.end();
    }
    await closed;
  }

  /** The server notices a closed connection only when it next sends something. */
  private cancel(): void {
    const { host, port, processID, secretKey } = this.client as Client & { processID: number; secretKey: number };
    const request = Buffer.alloc(16);
    for (const [i, word] of [16, CANCEL_REQUEST, processID, secretKey].entries()) request.writeInt32BE(word, 4 * i);
    const socket = host.startsWith("/") ? net.connect(`${host}/.s.PGSQL.${port}`) : net.connect(port, host);
    socket.on("error", () => undefined).setTimeout(CLOSE_MS, () => socket.destroy());
    socket.resume().end(request);
  }

  /** Only a session that is at work keeps the process alive. */
  private async track<Result>(work: Promise<Result>): Promise<Result> {
    this.running++;
    this.socket.ref();
    try {
      return await work;
    } catch (error) {
      throw this.reason ?? translated(error as Error);
    } finally {
      if (--this.running === 0) this.socket.unref();
    }
  }
}

/** The extended protocol takes only one statement, so a user's query can't bring along another. */
function extended({ text, values = [] }: Statement): { text: string; values: unknown[]; queryMode: string } {
  return { text, values: [...values], queryMode: "extended" };
}

/** What `pg` calls as a `COPY … FROM STDIN` goes along. */
class CopyIn implements Submittable {
  hasFailed = false;
  handleCopyInResponse = (): void => undefined;
  handleReadyForQuery = (): void => undefined;
  handleError = (_error: Error): void => undefined;
  readonly started = new Promise<void>((resolve) => (this.handleCopyInResponse = resolve));
  readonly ended = new Promise<void>((resolve, reject) => {
    this.handleReadyForQuery = resolve;
    this.handleError = (error) => {
      this.hasFailed = true;
      reject(error);
    };
  });

  constructor(private readonly text: string) {}

  submit(connection: Client["connection"]): void {
    connection.query(this.text);
  }

  handleCommandComplete(): void {}
}
