// Each export here is a public function, and a method of `Expr`.
export * from "./aggregates.js";
export * from "./casts.js";
export * from "./conditional.js";
export * from "./math.js";
export * from "./operators.js";
export * from "./text.js";
export * from "./time.js";
export * from "./windows.js";
