import type { FileFormat } from "../../../compiler/catalog/source.js";

export const binaryFormats: readonly FileFormat[] = [];
