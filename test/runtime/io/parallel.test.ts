import { setImmediate as tick } from "node:timers/promises";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { inParallel } from "../../../runtime/io/parallel.js";
import { inspectEach } from "../../../stdlib/connectors/files/inspect-each.js";

const items = [...Array(100).keys()];

test("results are in the order of the items", async () => {
  assert.equal(await inParallel(items, (item) => (item % 2 ? tick(item) : Promise.resolve(item))), items);
});

test("a failure starts no more, waits for those under way, and the first item's is reported", async () => {
  let [started, ended] = [0, 0];
  const failure = await inParallel(items, async (item) => {
    started++;
    await tick();
    if (item !== 5) await tick();
    ended++;
    if (item === 2 || item === 5) throw item;
  }).catch((error) => error);
  assert.equal({ failure, started, ended }, { failure: 2, started: 16, ended: 16 });
});

test("a signal stops the inspection of files that never wait", async () => {
  const controller = new AbortController();
  setImmediate(() => controller.abort());
  const inspect = async (): Promise<void> => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
  const failure = await inspectEach(items, { signal: controller.signal }, inspect).catch((error) => error);
  assert.is(failure.name, "AbortError");
});

test.run();
