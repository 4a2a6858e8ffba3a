// Moves staged rows to their places in a panel. What lies beyond a matrix's edge reaches only sums that are never read.
import { left, right, staged } from "./tiles";

function interleave<T>(to: usize, depth: i32): void {
  const line: usize = depth * sizeof<T>();
  for (let from = staged; from < staged + line; from += sizeof<T>(), to += 4 * sizeof<T>()) {
    store<T>(to, load<T>(from));
    store<T>(to, load<T>(from + line), sizeof<T>());
    store<T>(to, load<T>(from + 2 * line), 2 * sizeof<T>());
    store<T>(to, load<T>(from + 3 * line), 3 * sizeof<T>());
  }
}

export function packLeft(elementBytes: i32, row: i32, depth: i32): void {
  const to = left + row * depth * elementBytes;
  if (elementBytes === 8) interleave<u64>(to, depth);
  else interleave<u32>(to, depth);
}

export function packRight(rowBytes: i32, row: i32, rows: i32, depth: i32): void {
  for (let column = 0; column < rowBytes; column += 32) {
    let from = staged + column;
    for (let to = right + column * depth + row * 32, end = to + rows * 32; to < end; to += 32, from += rowBytes) {
      v128.store(to, v128.load(from));
      v128.store(to, v128.load(from, 16), 16);
    }
  }
}
