// A strip holds a few rows feature by feature, so that each lane of a vector works on a row of its own.

export const STRIP = 8;

function movePair(from: usize, line: usize, to: usize): void {
  const upper = v128.load(from);
  const lower = v128.load(from + line);
  v128.store(to, v128.shuffle<f64>(upper, lower, 0, 2));
  v128.store(to, v128.shuffle<f64>(upper, lower, 1, 3), STRIP * 8);
}

/** Features move two at a time, so `strip` needs room for one more. */
export function transposeStrip(x: usize, width: i32, strip: usize): void {
  const line: usize = width * 8;
  for (const end = x + line; x < end; x += 16, strip += 2 * STRIP * 8) {
    movePair(x, line, strip);
    movePair(x + 2 * line, line, strip + 16);
    movePair(x + 4 * line, line, strip + 32);
    movePair(x + 6 * line, line, strip + 48);
  }
}
