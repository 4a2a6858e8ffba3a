// AssemblyScript.

/** The divisor is above 0. Where this is inlined with a constant one, it is a multiplication. */
export function floorDivide(value: i64, divisor: i64): i64 {
  const sign = value >> 63;
  return i64(u64(value ^ sign) / u64(divisor)) ^ sign;
}
