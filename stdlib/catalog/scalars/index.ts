import type { ScalarFunction } from "../../../compiler/catalog/scalar.js";

export const scalarFunctions: readonly ScalarFunction[] = [];
