import { test } from "uvu";
import * as assert from "uvu/assert";
import { contentHash, contentHashInSteps } from "../../compiler/content-hash.js";
import { finish } from "../../compiler/steps.js";

const filesOf = (count: number, changed = -1) =>
  Array.from({ length: count }, (_, i) => ({ name: `f${i}`, size: i === changed ? 1 : 0 }));

test("long arrays have equal names only if all their items are equal", () => {
  const variants = [filesOf(256), filesOf(257), filesOf(600), ...[0, 255, 256, 599].map((i) => filesOf(600, i))];
  variants.push([filesOf(600).slice(0, 256), filesOf(600).slice(256)]);
  assert.is(new Set(variants.map((files) => contentHash({ files }))).size, variants.length);
  assert.is(contentHash({ files: filesOf(600) }), contentHash({ files: filesOf(600) }));
});

test("a name that is made in steps is the same, and has a step for every few hundred items", () => {
  const make = () => ["csv", { found: { files: filesOf(5000) } }];
  assert.is(finish(contentHashInSteps(make())), contentHash(make()));
  assert.is([...contentHashInSteps(make())].length, 20);
});

test("a part that is shared is described a bounded number of times", () => {
  let reads = 0;
  let tree: object = {
    get leaf() {
      return ++reads > 0;
    },
  };
  for (let depth = 0; depth < 60; depth++) tree = { left: tree, right: tree };
  contentHash(tree);
  assert.ok(reads < 200, `${reads} reads`);
});

test.run();
