import type { FileFormat } from "../../../compiler/catalog/source.js";

export const textFormats: readonly FileFormat[] = [];
