// AssemblyScript.

/** The most rows in a batch, as `BATCH_ROWS` in runtime/vector/column.ts says. */
export const MAX_ROWS = 32_768;

/** All ones in the lanes of those of four rows that are null. */
export function nullsAt(valid: usize, row: usize): v128 {
  const bytes = v128.load32_zero(valid + row);
  return i32x4.eq(i32x4.extend_low_i16x8_u(i16x8.extend_low_i8x16_u(bytes)), i32x4.splat(0));
}

/** `first`, and the three numbers that follow it at this step. */
export function firstFour(first: u32, step: u32): v128 {
  return i32x4.add(i32x4.splat(first), i32x4.mul(i32x4(0, 1, 2, 3), i32x4.splat(step)));
}
