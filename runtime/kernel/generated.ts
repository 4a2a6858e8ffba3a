/**
 * JavaScript that the compiler wrote: the body of a function of `support` and `constants`.
 * Names, literals and paths from users are in `constants`, never in `source`.
 */
export interface GeneratedCode {
  readonly source: string;
  readonly constants: readonly unknown[];
}

type Factory = (support: object, constants: readonly unknown[]) => unknown;

const factories = new WeakMap<GeneratedCode, Factory>();
let compiled = 0;

/** Runs generated code and gives what it returns. This is the only place where tdq evaluates code of its own. */
export function link<Result>(code: GeneratedCode, support: object): Result {
  let factory = factories.get(code);
  if (!factory) {
    // V8 shares type feedback between equal sources, which slows kernels that differ only in their constants.
    const source = `"use strict";\n${code.source}\n//# sourceURL=tdq-kernel-${compiled++}.js`;
    factory = new Function("support", "constants", source) as Factory;
    factories.set(code, factory);
  }
  return factory(support, code.constants) as Result;
}
