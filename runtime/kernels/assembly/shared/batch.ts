// AssemblyScript.

/** The most rows in a batch, as `BATCH_ROWS` in runtime/vector/column.ts says. */
export const MAX_ROWS = 32_768;

/** All ones in the lanes of those of four rows that are null. */
export function nullsAt(valid: usize, row: usize): v128 {
  const bytes = v128.load32_zero(valid + row);
  return i32x4.eq(i32x4.extend_low_i16x8_u(i16x8.extend_low_i8x16_u(bytes)), i32x4.splat(0));
}
