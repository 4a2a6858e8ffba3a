import type { Catalog } from "../../compiler/catalog/catalog.js";
import { aggregateFunctions } from "./aggregates/index.js";
import { binaryFormats } from "./formats/binary.js";
import { textFormats } from "./formats/text.js";
import { scalarFunctions } from "./scalars/index.js";
import { windowFunctions } from "./windows/index.js";

function byName<Entry extends { readonly name: string }>(entries: readonly Entry[]): Map<string, Entry> {
  return new Map(entries.map((entry) => [entry.name, entry]));
}

export const catalog: Catalog = {
  functions: byName([...scalarFunctions, ...aggregateFunctions, ...windowFunctions]),
  formats: byName([...textFormats, ...binaryFormats]),
};
