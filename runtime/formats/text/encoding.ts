import { RunError } from "../../errors.js";
import type { Chunks } from "../../io/codecs/index.js";

export const UTF_8 = "utf-8";

/** Whether each byte is a character, so that decoding can start anywhere. It takes an encoding's standard name. */
export function isSingleByte(encoding: string): boolean {
  return /^(?:windows-|iso-8859-|koi8-|ibm866|macintosh|x-mac-)/.test(encoding);
}

export async function* toUtf8(encoding: string, input: Chunks, name: string): AsyncGenerator<Uint8Array> {
  const decoder = new TextDecoder(encoding, { fatal: true, ignoreBOM: true });
  const decode = (chunk?: Uint8Array): Uint8Array => {
    try {
      return Buffer.from(decoder.decode(chunk, { stream: chunk !== undefined }));
    } catch (cause) {
      const hint = "the file is cut short, or in another encoding: set `encoding:`";
      throw new RunError("bad-encoding", `${name}: the text is not valid ${encoding}`, { hint, cause });
    }
  };
  for await (const chunk of input) yield decode(chunk);
  yield decode();
}

/** Where the last character starts if it may be cut short; otherwise `end`. */
export function wholeCharactersEnd(bytes: Uint8Array, end: number): number {
  for (let at = end - 1; at >= Math.max(0, end - 3) && bytes[at] >= 0x80; at--) {
    if (bytes[at] >= 0xc0) return at + sequenceLength(bytes[at]) > end ? at : end;
  }
  return end;
}

function sequenceLength(lead: number): number {
  return Math.clz32(~lead << 24);
}
