import { type BlockSpec, scanOperator } from "../text/blocks.js";
import { lineRange } from "../text/lines.js";
import { type Framing, JsonParser, type JsonReading } from "./parser.js";

export interface JsonScanSpec extends BlockSpec, JsonReading {
  /** For each file. */
  readonly framings: readonly Framing[];
}

export const scanJson = scanOperator<JsonScanSpec>(async (spec, block) => ({
  range: await lineRange(block),
  makeParser: () => new JsonParser(spec, spec.framings[block.index]),
}));
