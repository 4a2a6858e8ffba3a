/** A few words, matched against bytes. */
export class WordSet {
  private readonly words: readonly Uint8Array[];
  private readonly firstBytes = new Uint8Array(256);

  constructor(words: Iterable<string>) {
    this.words = [...words].filter((word) => word !== "").map((word) => Buffer.from(word));
    for (const word of this.words) this.firstBytes[word[0]] = 1;
  }

  has(bytes: Uint8Array, start: number, end: number): boolean {
    if (this.firstBytes[bytes[start]] === 0) return false;
    for (const word of this.words) {
      let same = word.length === end - start;
      for (let i = 0; same && i < word.length; i++) same = word[i] === bytes[start + i];
      if (same) return true;
    }
    return false;
  }
}
