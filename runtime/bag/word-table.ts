/** Numbers for short strings. A `Map` leaves optimized code to hash each new string, which costs more than all the rest. */

export const MAX_WORD_LENGTH = 24;

/** Keeps crafted input from colliding. No result depends on it. */
const SEED = (Math.random() * 2 ** 32) | 0;

/**
 * A slot holds one more than a position in `keys`, or 0 if it is empty, and then a word's head and tail. Those of a word
 * of up to 7 ASCII characters spell it, so that it is found without a look at its key. Others have a hash and `HASHED`.
 */
const FIELDS = 3;
const HASHED = -1;

function mix(hash: number, value: number): number {
  const product = Math.imul(hash ^ value, 0x85ebca6b);
  return product ^ (product >>> 15);
}

function hashOf(word: string): number {
  let hash = SEED;
  for (let at = 0; at < word.length; at++) hash = mix(hash, word.charCodeAt(at));
  return hash;
}

/** Up to four characters in 7 bits each, or `HASHED`. */
function spell(word: string, from: number): number {
  let packed = 0;
  let all = 0;
  for (let at = from, end = Math.min(word.length, from + 4); at < end; at++) {
    const code = word.charCodeAt(at);
    all |= code;
    packed = (packed << 7) | code;
  }
  return all > 0x7f ? HASHED : packed;
}

export class WordTable {
  private slots = new Int32Array(32 * FIELDS);
  private mask = 31;
  private count = 0;

  /** Words are added to `keys`, which may hold other things too. */
  constructor(private readonly keys: unknown[]) {}

  find(word: string): number | undefined {
    const position = this.positionOf(word, false);
    return position < 0 ? undefined : position;
  }

  insert(word: string): number {
    return this.positionOf(word, true);
  }

  /** Gives -1 for a new word, unless it `adds`. */
  private positionOf(word: string, adds: boolean): number {
    const { slots, keys, mask } = this;
    let head = word.length > 7 ? HASHED : spell(word, 0);
    // The length tells apart words that differ only in leading NULs.
    const tail = head === HASHED ? HASHED : spell(word, 4) | (word.length << 28);
    if (tail === HASHED) head = hashOf(word);
    for (let slot = firstSlot(head, tail) & mask; ; slot = (slot + 1) & mask) {
      const at = slot * FIELDS;
      const position = slots[at] - 1;
      if (position < 0) return adds ? this.add(word, at, head, tail) : -1;
      if (slots[at + 1] === head && slots[at + 2] === tail && (tail !== HASHED || keys[position] === word))
        return position;
    }
  }

  private add(word: string, at: number, head: number, tail: number): number {
    const { slots, keys } = this;
    slots[at] = keys.push(word);
    slots[at + 1] = head;
    slots[at + 2] = tail;
    if (2 * ++this.count > this.mask) this.grow();
    return keys.length - 1;
  }

  private grow(): void {
    const old = this.slots;
    const slots = new Int32Array(2 * old.length);
    const mask = 2 * this.mask + 1;
    for (let from = 0; from < old.length; from += FIELDS) {
      if (old[from] === 0) continue;
      let slot = firstSlot(old[from + 1], old[from + 2]) & mask;
      while (slots[slot * FIELDS] !== 0) slot = (slot + 1) & mask;
      for (let field = 0; field < FIELDS; field++) slots[slot * FIELDS + field] = old[from + field];
    }
    this.slots = slots;
    this.mask = mask;
  }
}

function firstSlot(head: number, tail: number): number {
  return mix(mix(mix(SEED, head), tail), 0);
}
