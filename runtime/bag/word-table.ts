/** Numbers for short strings. A `Map` leaves optimized code to hash each new string, which costs more than all the rest. */

export const MAX_WORD_LENGTH = 24;

/** Keeps crafted input from colliding. No result depends on it. */
const SEED = (Math.random() * 2 ** 32) | 0;

function hashOf(word: string): number {
  let hash = SEED;
  for (let at = 0; at < word.length; at++) {
    hash = Math.imul(hash ^ word.charCodeAt(at), 0x85ebca6b);
    hash ^= hash >>> 15;
  }
  return hash;
}

export class WordTable {
  /** For each slot, a hash and then one more than a position in `keys`; 0 if it is empty. */
  private slots = new Int32Array(64);
  private count = 0;

  /** Words are added to `keys`, which may hold other things too. */
  constructor(private readonly keys: unknown[]) {}

  find(word: string): number | undefined {
    const entry = this.slots[this.slotOf(word, hashOf(word)) + 1];
    return entry === 0 ? undefined : entry - 1;
  }

  insert(word: string): number {
    const { slots } = this;
    const hash = hashOf(word);
    const slot = this.slotOf(word, hash);
    if (slots[slot + 1] !== 0) return slots[slot + 1] - 1;
    slots[slot] = hash;
    slots[slot + 1] = this.keys.push(word);
    if (4 * ++this.count > slots.length) this.grow();
    return this.keys.length - 1;
  }

  /** Where the word is, or would go. */
  private slotOf(word: string, hash: number): number {
    const { slots, keys } = this;
    const mask = slots.length - 2;
    let slot = (hash << 1) & mask;
    while (slots[slot + 1] !== 0 && (slots[slot] !== hash || keys[slots[slot + 1] - 1] !== word))
      slot = (slot + 2) & mask;
    return slot;
  }

  private grow(): void {
    const old = this.slots;
    const slots = new Int32Array(2 * old.length);
    const mask = slots.length - 2;
    for (let from = 0; from < old.length; from += 2) {
      if (old[from + 1] === 0) continue;
      let slot = (old[from] << 1) & mask;
      while (slots[slot + 1] !== 0) slot = (slot + 2) & mask;
      slots[slot] = old[from];
      slots[slot + 1] = old[from + 1];
    }
    this.slots = slots;
  }
}
