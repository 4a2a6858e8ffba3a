// AssemblyScript. What a kernel that writes a column of numbers found in it, as bits of its result.

export const HAS_NULLS = 1;
export const HAS_UNSAFE_INTEGERS = 2;
export const PASSES_64_BITS = 4;
