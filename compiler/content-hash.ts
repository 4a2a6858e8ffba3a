import { createHash, type Hash, randomUUID } from "node:crypto";

const hashes = new WeakMap<object, string>();

/**
 * A name for immutable plain data (with bigints, typed arrays, Maps and Sets) that is equal only for equal data.
 * Properties named `span` are left out: the same work is the same wherever it was written.
 */
export function contentHash(data: unknown): string {
  if (typeof data !== "object" || data === null) return digest(createHash("sha256").update(describe(data), "utf16le"));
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

function digest(hash: Hash): string {
  return hash.digest("hex").slice(0, 32);
}

function hashObject(data: object): string {
  const hash = createHash("sha256");
  if (!ArrayBuffer.isView(data)) return digest(hash.update(describeMembers(data), "utf16le"));
  return digest(
    hash.update(data.constructor.name).update(new Uint8Array(data.buffer, data.byteOffset, data.byteLength)),
  );
}

function describeMembers(data: object): string {
  if (Array.isArray(data)) return `[${data.map(describe).join()}]`;
  if (data instanceof Map || data instanceof Set) return `${data.constructor.name}${describeMembers([...data])}`;
  let text = "{";
  for (const [name, value] of Object.entries(data)) {
    if (name !== "span" && value !== undefined) text += `${name.length}:${name}${describe(value)},`;
  }
  return `${text}}`;
}

/** Descriptions up to this length stand for themselves, which saves a digest for each small node. */
const INLINE_LENGTH = 160;
const descriptions = new WeakMap<object, string>();

function describe(data: unknown): string {
  if (typeof data === "string") return `"${data.length}:${data}`;
  if (typeof data === "bigint") return `${data}n`;
  if (typeof data === "function" || typeof data === "symbol") throw new TypeError(`a ${typeof data} isn't plain data`);
  if (typeof data !== "object" || data === null) return Object.is(data, -0) ? "-0" : String(data);
  if (ArrayBuffer.isView(data)) return `#${contentHash(data)}`;
  let text = descriptions.get(data);
  if (text === undefined) {
    text = describeMembers(data);
    if (text.length > INLINE_LENGTH) text = `#${contentHash(text)}`;
    descriptions.set(data, text);
  }
  return text;
}
