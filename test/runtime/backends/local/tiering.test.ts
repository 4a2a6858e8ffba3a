import { execFileSync } from "node:child_process";
import { test } from "uvu";
import * as assert from "uvu/assert";

/** Each step, and whether the flag is changed after it. */
const STEPS = [
  ["noteStart(first)", false],
  ["noteBusy(first, true)", false],
  ["first.emit('online')", true],
  ["noteStart(second)", false],
  ["second.emit('exit')", true],
  ["noteBusy(first, false)", false],
  ["noteBusy(first, true)", true],
  ["first.emit('exit')", false],
];

test("V8's flag is changed only while a thread is busy and none is starting, and only on Node 20", () => {
  // The flag is the whole process's, and other tests leave threads behind.
  const code = `import { noteBusy, noteStart } from "./runtime/backends/local/workers/tiering.ts";
    const [first, second, usual] = [new events(), new events(), v8.cachedDataVersionTag()];
    ${STEPS.map(([step]) => `${step}; console.log(v8.cachedDataVersionTag() !== usual);`).join("\n")}`;
  const printed = execFileSync(process.execPath, ["--import", "tsx", "--input-type=module", "-e", code], {
    encoding: "utf8",
  });
  const isNode20 = process.versions.node.startsWith("20.");
  assert.is(printed, STEPS.map(([, isChanged]) => `${isChanged && isNode20}\n`).join(""));
});

test.run();
