// Adds the product of two packed panels to a third. A tile of 4 rows by 2 vectors stays in eight registers.
// `left` holds strips of 4 rows, column by column; `right` holds strips 2 vectors wide, row by row.

const SIDE = 512;
const DEPTH = 256;
/** So many rows of `left` stay in the second-level cache while each strip of `right` passes through the first. */
const BAND = 64;

const PANEL_BYTES = SIDE * DEPTH * 8;
/** Four rows of either matrix, on their way to a panel. */
export const staged: usize = 1024;
export const left: usize = staged + 4 * SIDE * 8;
export const right: usize = left + PANEL_BYTES;
export const sums: usize = right + PANEL_BYTES;
memory.grow((((sums + SIDE * SIDE * 8) >> 16) as i32) + 1);

function tile<T>(a: usize, b: usize, c: usize, depth: i32, rowBytes: usize, fused: bool): void {
  let c00 = v128.splat<T>(0);
  let c01 = c00;
  let c10 = c00;
  let c11 = c00;
  let c20 = c00;
  let c21 = c00;
  let c30 = c00;
  let c31 = c00;
  const end = b + depth * 32;
  do {
    const b0 = v128.load(b);
    const b1 = v128.load(b, 16);
    let factor = v128.load_splat<T>(a);
    c00 = multiplyAdd<T>(factor, b0, c00, fused);
    c01 = multiplyAdd<T>(factor, b1, c01, fused);
    factor = v128.load_splat<T>(a, sizeof<T>());
    c10 = multiplyAdd<T>(factor, b0, c10, fused);
    c11 = multiplyAdd<T>(factor, b1, c11, fused);
    factor = v128.load_splat<T>(a, 2 * sizeof<T>());
    c20 = multiplyAdd<T>(factor, b0, c20, fused);
    c21 = multiplyAdd<T>(factor, b1, c21, fused);
    factor = v128.load_splat<T>(a, 3 * sizeof<T>());
    c30 = multiplyAdd<T>(factor, b0, c30, fused);
    c31 = multiplyAdd<T>(factor, b1, c31, fused);
    a += 4 * sizeof<T>();
    b += 32;
  } while (b < end);
  addRow<T>(c, c00, c01);
  addRow<T>(c + rowBytes, c10, c11);
  addRow<T>(c + 2 * rowBytes, c20, c21);
  addRow<T>(c + 3 * rowBytes, c30, c31);
}

function multiplyAdd<T>(a: v128, b: v128, sum: v128, fused: bool): v128 {
  return fused ? v128.relaxed_madd<T>(a, b, sum) : v128.add<T>(sum, v128.mul<T>(a, b));
}

function addRow<T>(at: usize, first: v128, second: v128): void {
  v128.store(at, v128.add<T>(v128.load(at), first));
  v128.store(at, v128.add<T>(v128.load(at, 16), second), 16);
}

/** `rows` and `columns` are whole numbers of strips. */
export function multiply<T>(rows: i32, columns: i32, depth: i32, fused: bool): void {
  const size = sizeof<T>() as i32;
  for (let band = 0; band < rows; band += BAND) {
    for (let column = 0; column < columns; column += 32 / size) {
      for (let row = band; row < min(rows, band + BAND); row += 4) {
        const at = sums + (row * columns + column) * size;
        tile<T>(left + row * depth * size, right + column * depth * size, at, depth, columns * size, fused);
      }
    }
  }
}
