// Parquet's metadata, which is in Thrift's compact protocol.
import { kernels, viewAt } from "../../kernels/module.js";
import { addressOf, scratch, withScratch } from "../../kernels/scratch.js";
import { decodeText } from "../../vector/cells.js";

/** A structure as hyparquet-writer takes it. */
export type Fields = Readonly<Record<string, unknown>>;

const { thrift } = kernels;
const { ENTRY_WORDS, TRUE, FALSE, BYTE, I64, BINARY, LIST, MAP, STRUCT, UNLISTED } = thrift;
const ABSENT = -1;
const KEYS = Array.from({ length: 32 }, (_, id) => `field_${id}`);
const entryCount = viewAt(Int32Array, thrift.ENTRY_COUNT, 1);

/** Structures that are made when they are asked for. */
export interface StructList {
  readonly length: number;
  at(index: number): Struct | undefined;
}

/** Reads the fields of a structure by number. One of another type than expected counts as absent. */
export class Struct {
  /** `at` is where its entry is on the tape, whose layout is in `kernels/assembly/thrift.ts`. */
  constructor(
    private readonly source: Uint8Array,
    private readonly tape: Int32Array,
    private readonly at: number,
  ) {}

  /** All its fields, for writing them again. */
  get fields(): Fields {
    const named = (at: number): [string, unknown] => [KEYS[this.tape[at] >> 4], this.valueAt(at)];
    return Object.fromEntries(this.members(this.at).map(named));
  }

  has(id: number): boolean {
    return this.find(id) !== ABSENT;
  }

  number(id: number): number | undefined {
    return this.numberAt(this.find(id));
  }

  /** A size or a position, which must be there. */
  count(id: number): number {
    const value = this.number(id) ?? -1;
    if (!Number.isSafeInteger(value) || value < 0) throw new Error("a size is missing or negative");
    return value;
  }

  flag(id: number): boolean | undefined {
    const type = this.typeAt(this.find(id));
    return type === TRUE || type === FALSE ? type === TRUE : undefined;
  }

  bytes(id: number): Uint8Array | undefined {
    return this.bytesAt(this.find(id));
  }

  text(id: number): string | undefined {
    const bytes = this.bytes(id);
    return bytes && decodeText(bytes, 0, bytes.length);
  }

  struct(id: number): Struct | undefined {
    return this.structAt(this.find(id));
  }

  structs(id: number): Struct[] {
    return this.items(id, STRUCT, UNLISTED).map((at) => this.structAt(at) as Struct);
  }

  /** For structures that outlive this one. If it is shallow then so are they, and each has a copy of its bytes. */
  keptStructs(id: number): Struct[] {
    const unlisted = this.items(id, UNLISTED).map((at) => readStruct(this.storedAt(at).slice(), true).struct);
    return unlisted.length > 0 ? unlisted : this.structs(id);
  }

  structList(id: number): StructList {
    const items = Int32Array.from(this.items(id, STRUCT, UNLISTED));
    return { length: items.length, at: (index) => this.structAt(items[index] ?? ABSENT) };
  }

  numbers(id: number): number[] {
    return this.items(id, I64).map((at) => this.numberAt(at) as number);
  }

  flags(id: number): boolean[] {
    return this.items(id, TRUE, FALSE).map((at) => this.typeAt(at) === TRUE);
  }

  byteStrings(id: number): Uint8Array[] {
    return this.items(id, BINARY).map((at) => this.bytesAt(at) as Uint8Array);
  }

  /** Whether a field holds just what it does in another structure. */
  agreesWith(other: Struct, id: number): boolean {
    const [{ tape, source }, start, otherStart] = [this, this.find(id), other.find(id)];
    if (start === ABSENT || otherStart === ABSENT) return start === otherStart;
    for (let at = start, end = after(tape, start), to = otherStart; at < end; at += ENTRY_WORDS, to += ENTRY_WORDS) {
      const type = tape[at] & 15;
      if (tape[at] !== other.tape[to]) return false;
      if (type > FALSE && tape[at + 2] !== other.tape[to + 2]) return false;
      if (type >= BYTE && type <= I64 && tape[at + 1] !== other.tape[to + 1]) return false;
      if (type !== BINARY && type !== UNLISTED) continue;
      const [from, otherFrom] = [tape[at + 1], other.tape[to + 1]];
      for (let i = 0; i < tape[at + 2]; i++) if (source[from + i] !== other.source[otherFrom + i]) return false;
    }
    return true;
  }

  private find(id: number): number {
    const { tape } = this;
    const end = ENTRY_WORDS * tape[this.at + 1];
    for (let at = this.at + ENTRY_WORDS; at < end; at = after(tape, at)) if (tape[at] >> 4 === id) return at;
    return ABSENT;
  }

  private members(parent: number): number[] {
    const { tape } = this;
    const found: number[] = [];
    for (let at = parent + ENTRY_WORDS; at < ENTRY_WORDS * tape[parent + 1]; at = after(tape, at)) found.push(at);
    return found;
  }

  /** All items of a list have one type. */
  private items(id: number, ...types: number[]): number[] {
    const list = this.find(id);
    const items = this.typeAt(list) === LIST ? this.members(list) : [];
    return items.length > 0 && types.includes(this.typeAt(items[0])) ? items : [];
  }

  private typeAt(at: number): number {
    return at === ABSENT ? ABSENT : this.tape[at] & 15;
  }

  private numberAt(at: number): number | undefined {
    const type = this.typeAt(at);
    if (type < BYTE || type > I64) return undefined;
    const lower = this.tape[at + 1];
    const upper = this.tape[at + 2];
    return upper === lower >> 31 ? lower : upper * 2 ** 32 + (lower >>> 0);
  }

  private bytesAt(at: number): Uint8Array | undefined {
    return this.typeAt(at) === BINARY ? this.storedAt(at) : undefined;
  }

  private storedAt(at: number): Uint8Array {
    const { tape } = this;
    return this.source.subarray(tape[at + 1], tape[at + 1] + tape[at + 2]);
  }

  private structAt(at: number): Struct | undefined {
    const type = this.typeAt(at);
    if (type === UNLISTED) return readStruct(this.storedAt(at)).struct;
    return type === STRUCT ? new Struct(this.source, this.tape, at) : undefined;
  }

  private valueAt(at: number): unknown {
    const type = this.typeAt(at);
    if (type === STRUCT || type === UNLISTED) return this.structAt(at)?.fields;
    if (type === LIST || type === MAP) return this.members(at).map((item) => this.valueAt(item));
    if (type === I64) return BigInt(this.numberAt(at) as number);
    return type <= FALSE ? type === TRUE : (this.numberAt(at) ?? this.bytesAt(at));
  }
}

/** The entry that follows one and its members. */
function after(tape: Int32Array, at: number): number {
  const type = tape[at] & 15;
  return type >= LIST && type <= STRUCT ? ENTRY_WORDS * tape[at + 1] : at + ENTRY_WORDS;
}

/** Most footers have more bytes than this for each entry. */
const USUAL_ENTRY_BYTES = 3;
const MIN_ENTRIES = 1 << 10;

/**
 * The structure at the start of some bytes, and its length. Its strings are views of those bytes. One that `isShallow`
 * takes a quarter of the memory, but parses the structures in its lists each time that they are asked for.
 */
export function readStruct(bytes: Uint8Array, isShallow = false): { readonly struct: Struct; readonly length: number } {
  return withScratch(() => {
    const source = addressOf(bytes, bytes.length);
    for (let capacity = MIN_ENTRIES + Math.floor(bytes.length / USUAL_ENTRY_BYTES); ; capacity *= 4) {
      const tape = scratch(4 * ENTRY_WORDS * capacity);
      const length = thrift.parse(source, bytes.length, tape, capacity, isShallow);
      if (length === thrift.MALFORMED) throw new Error("its metadata is malformed or cut short");
      if (length === thrift.TAPE_FULL) continue;
      return { struct: new Struct(bytes, viewAt(Int32Array, tape, ENTRY_WORDS * entryCount[0]).slice(), 0), length };
    }
  });
}

/** A structure to write, from values named as in `ids`. A bigint is a 64-bit field, and a number a 32-bit one. */
export function fieldsFrom<Name extends string>(
  ids: Readonly<Record<Name, number>>,
  values: { readonly [name in NoInfer<Name>]?: unknown },
): Fields {
  const names = (Object.keys(ids) as Name[]).filter((name) => values[name] !== undefined);
  return Object.fromEntries(names.map((name) => [KEYS[ids[name]], values[name]]));
}

/** A field of a structure that is to be written. */
export function fieldAt<Value>(fields: Fields, id: number): Value {
  return fields[KEYS[id]] as Value;
}

export function withoutField(id: number, fields: Fields): Fields {
  const { [KEYS[id]]: _, ...others } = fields;
  return others;
}

/** Puts a field first, whose value is made only while it is written. */
export function withLazyField(id: number, make: () => unknown, others: Fields): Fields {
  return Object.assign(Object.defineProperty({}, KEYS[id], { get: make, enumerable: true }), others);
}
