import type { WindowFunction } from "../../../compiler/catalog/window.js";

export const windowFunctions: readonly WindowFunction[] = [];
