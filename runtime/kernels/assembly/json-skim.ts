// AssemblyScript. Passes over JSON by its quotes and brackets alone, 64 bytes at a time. It checks nothing.
import {
  BACKSLASH,
  bitsOf,
  CLOSE_BRACE,
  equalTo,
  LOWER_CASE,
  OPEN_BRACE,
  QUOTE,
  repeated,
  runningParity,
} from "./shared/characters";

const BLOCK_BYTES = 64;

/** A bit for each byte of a block that is `byte` once it has the bits of `ignored`. */
function bitsAt(block: usize, byte: i32, ignored: v128): u64 {
  return inline.always(
    bitsOf(
      inline.always(equalTo(v128.or(v128.load(block), ignored), byte)),
      inline.always(equalTo(v128.or(v128.load(block, 16), ignored), byte)),
      inline.always(equalTo(v128.or(v128.load(block, 32), ignored), byte)),
      inline.always(equalTo(v128.or(v128.load(block, 48), ignored), byte)),
    ),
  );
}

/**
 * From a value's start, gives the end of the last object or array beside it that ends well before `limit`, or else `from`.
 * It stops at the end of the array that holds them. Positions count from `text`.
 */
export function afterValues(text: usize, from: i32, limit: i32): i32 {
  const exact = repeated(0);
  // A bracket and a brace differ by this bit alone.
  const either = repeated(LOWER_CASE);
  let end = from;
  let depth = 0;
  let startsInString: u64 = 0;
  let startsEscaped: u64 = 0;
  for (let at = from; at + BLOCK_BYTES <= limit; at += BLOCK_BYTES) {
    let escaped = startsEscaped;
    startsEscaped = 0;
    let backslashes = inline.always(bitsAt(text + at, BACKSLASH, exact)) & ~escaped;
    while (backslashes !== 0) {
      const first = backslashes & -backslashes;
      escaped |= first << 1;
      startsEscaped = first >> 63;
      backslashes &= ~(first | escaped);
    }
    const inString =
      inline.always(runningParity(inline.always(bitsAt(text + at, QUOTE, exact)) & ~escaped)) ^ startsInString;
    startsInString = u64(i64(inString) >> 63);
    const opens = inline.always(bitsAt(text + at, OPEN_BRACE, either)) & ~inString;
    let closes = inline.always(bitsAt(text + at, CLOSE_BRACE, either)) & ~inString;
    for (; closes !== 0; closes &= closes - 1) {
      const left = --depth + i32(popcnt(opens & (closes ^ (closes - 1))));
      if (left < 0) return end;
      end = select(at + i32(ctz(closes)) + 1, end, left === 0);
    }
    depth += i32(popcnt(opens));
  }
  return end;
}
