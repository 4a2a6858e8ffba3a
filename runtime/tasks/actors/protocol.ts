/**
 * How an actor is reached. Its worker listens on a local socket, so calls get through while a task there is waiting,
 * and the end of the worker closes every connection. A caller sends the secret, and then one request at a time.
 */
import type { Socket } from "node:net";
import { RunError } from "../../errors.js";

export interface ActorAddress {
  readonly kind: "actor";
  readonly name: string;
  readonly methods: readonly string[];
  readonly path: string;
  readonly secret: Uint8Array;
}

/** A method and its arguments; or null, which ends the actor. */
export type Request = readonly [method: string, ...args: unknown[]] | null;
export type Reply = { readonly value: unknown } | { readonly error: unknown };

const HEADER_BYTES = 4;

export function actorLost(name: string, cause?: unknown): RunError {
  return new RunError("actor-lost", `the actor \`${name}\` is gone, and its state with it`, {
    hint: "it was closed, or its worker ended; an actor is never restarted, so make a new one",
    cause,
  });
}

export function sendMessage(socket: Socket, bytes: Uint8Array): void {
  const header = Buffer.allocUnsafe(HEADER_BYTES);
  header.writeUInt32LE(bytes.length);
  socket.write(Buffer.concat([header, bytes]));
}

/** Cuts what a socket receives into messages. */
export class MessageReader {
  private pieces: Buffer[] = [];
  private length = 0;
  private needed = HEADER_BYTES;

  *take(piece: Buffer): Generator<Buffer> {
    this.pieces.push(piece);
    this.length += piece.length;
    while (this.length >= this.needed) {
      const bytes = this.pieces.length === 1 ? this.pieces[0] : Buffer.concat(this.pieces);
      const end = HEADER_BYTES + bytes.readUInt32LE();
      const isWhole = end <= bytes.length;
      this.pieces = [isWhole ? bytes.subarray(end) : bytes];
      this.length = this.pieces[0].length;
      this.needed = isWhole ? HEADER_BYTES : end;
      if (isWhole) yield bytes.subarray(HEADER_BYTES, end);
    }
  }
}

/** Reaches the actors of other machines. */
export interface ActorRelay {
  /** Sends an encoded `Request`, and gives the encoded `Reply`; or null if the actor is lost. */
  relayToActor(address: ActorAddress, request: Uint8Array): Promise<Uint8Array | null>;
}
