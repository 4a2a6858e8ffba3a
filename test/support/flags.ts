/** Settings under which V8 spends less on code that runs once, and on other threads. */
export const FRUGAL_FLAGS: readonly string[] = [
  "--min-semi-space-size=32",
  "--single-threaded-gc",
  "--no-flush-bytecode",
  ...(process.versions.v8.startsWith("11.3.") ? ["--interrupt-budget=500000"] : []),
];
