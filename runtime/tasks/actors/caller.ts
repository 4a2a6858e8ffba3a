/** The side that calls an actor, in the client or in a task. */
import { connect, type Socket } from "node:net";
import { decode } from "../../wire/decode.js";
import { encode } from "../../wire/encode.js";
import type { Chunk } from "../values.js";
import { type ActorAddress, actorLost, MessageReader, type Reply, sendMessage } from "./protocol.js";

const connections = new Map<string, Connection>();

/** Replies come in the order of their requests. */
class Connection {
  private readonly socket: Socket;
  private readonly waiting: { resolve(reply: Uint8Array): void; reject(error: Error): void }[] = [];

  constructor({ path, secret, name }: ActorAddress) {
    const reader = new MessageReader();
    let cause: Error | undefined;
    this.socket = connect(path);
    this.socket.on("data", (piece: Buffer) => {
      for (const reply of reader.take(piece)) this.waiting.shift()?.resolve(reply);
      if (this.waiting.length === 0) this.socket.unref();
    });
    this.socket.on("error", (error) => (cause = error));
    this.socket.on("close", () => {
      connections.delete(path);
      for (const { reject } of this.waiting.splice(0)) reject(actorLost(name, cause));
    });
    sendMessage(this.socket, secret);
  }

  ask(request: Uint8Array): Promise<Uint8Array> {
    sendMessage(this.socket.ref(), request);
    return new Promise((resolve, reject) => this.waiting.push({ resolve, reject }));
  }
}

/** Sends an encoded `Request`, and gives the encoded `Reply`. */
export function askActor(address: ActorAddress, request: Uint8Array): Promise<Uint8Array> {
  const connection = connections.get(address.path) ?? new Connection(address);
  connections.set(address.path, connection);
  return connection.ask(request);
}

export function resultOf(encoded: Uint8Array): unknown {
  const reply = decode(encoded) as Reply;
  if ("error" in reply) throw reply.error;
  return reply.value;
}

/** An object with the actor's methods, each of which hands its name and arguments to `call`. */
export function makeHandle({ methods }: ActorAddress, call: (request: unknown[]) => Promise<unknown>): object {
  return Object.freeze(
    Object.fromEntries(methods.map((name) => [name, (...args: unknown[]) => call([name, ...args])])),
  );
}

/** The handle that a task gets. */
export function handleOf(address: ActorAddress): object {
  return makeHandle(address, async (request) => resultOf(await askActor(address, encode(request, "call"))));
}

/** Passes on a request from a client that is on another machine. */
export async function* relayToActor(
  address: ActorAddress,
  _inputs: unknown,
  _task: unknown,
  request: Uint8Array,
): AsyncGenerator<Chunk> {
  yield [await askActor(address, request)];
}
