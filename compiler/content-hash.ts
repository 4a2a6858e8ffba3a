import { hash as hashOf, randomUUID } from "node:crypto";

const hashes = new WeakMap<object, string>();

/**
 * A name for immutable plain data (with bigints, typed arrays, Maps and Sets) that is equal only for equal data.
 * Properties named `span` are left out: the same work is the same wherever it was written.
 */
export function contentHash(data: unknown): string {
  if (typeof data !== "object" || data === null) return digest(describe(data));
  let hash = hashes.get(data);
  if (hash === undefined) {
    hash = hashObject(data);
    hashes.set(data, hash);
  }
  return hash;
}

/** A name that nothing else has, for work that must run each time. */
export function freshId(): string {
  return randomUUID().replaceAll("-", "");
}

function digest(content: string | Uint8Array): string {
  return hashOf("sha256", content).slice(0, 32);
}

function hashObject(data: object): string {
  if (!ArrayBuffer.isView(data)) return digest(describeMembers(data));
  return digest(data.constructor.name + digest(new Uint8Array(data.buffer, data.byteOffset, data.byteLength)));
}

function describeMembers(data: object): string {
  if (Array.isArray(data)) return `[${data.map(describe).join()}]`;
  if (data instanceof Map || data instanceof Set) return `${data.constructor.name}${describeMembers([...data])}`;
  // Descriptions are kept, and text that is joined takes a fraction of the memory of text that is added up.
  const parts = ["{"];
  for (const name of Object.keys(data)) {
    const value = (data as Record<string, unknown>)[name];
    if (name !== "span" && value !== undefined) parts.push(JSON.stringify(name), describe(value), ",");
  }
  parts.push("}");
  return parts.join("");
}

/** Descriptions up to this length stand for themselves, which saves a digest for each small node. */
const INLINE_LENGTH = 160;
const descriptions = new WeakMap<object, string>();

function describe(data: unknown): string {
  // This escapes lone surrogates, which UTF-8 would lose.
  if (typeof data === "string") return JSON.stringify(data);
  if (typeof data === "bigint") return `${data}n`;
  if (typeof data === "function" || typeof data === "symbol") throw new TypeError(`a ${typeof data} isn't plain data`);
  if (typeof data !== "object" || data === null) return Object.is(data, -0) ? "-0" : String(data);
  if (ArrayBuffer.isView(data)) return `#${contentHash(data)}`;
  let text = descriptions.get(data);
  if (text === undefined) {
    text = describeMembers(data);
    if (text.length > INLINE_LENGTH) text = `#${digest(text)}`;
    descriptions.set(data, text);
  }
  return text;
}
