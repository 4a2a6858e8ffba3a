import { test } from "uvu";
import * as assert from "uvu/assert";
import { readStruct } from "../../../runtime/formats/parquet/thrift.js";

test("a map never passes for a list of its keys' type", () => {
  const map = [0x1b, 1, 0x68, 14, 1, 0x61];
  const list = [0x19, 0x26, 2, 4];
  const { struct } = readStruct(Uint8Array.of(...map, ...list, 0));
  assert.equal([struct.numbers(1), struct.numbers(2)], [[], [1, 2]]);
});

test.run();
