// Times one workload on the built package in plain Node, and prints `{ seconds, answer }`.
import { Piscina } from "piscina";
import { readText } from "../../../dist/bag.js";
import { Client } from "../../../dist/index.js";
import { increment, spin } from "./work.mjs";

const [workload, threads, input, runs] = JSON.parse(process.argv[2]);
const client = await Client.local({ threads });
const numbers = (count) => [...Array(count).keys()];
const sum = (values) => values.reduce((a, b) => a + b, 0);
let pool;

const WORKLOADS = {
  spin: async () =>
    sum(
      await client.gather(
        client.map(
          spin,
          numbers(16).map((seed) => ({ seed, steps: input })),
        ),
      ),
    ),
  map: async () => sum(await client.gather(client.map(increment, numbers(input)))),
  submit: async () => sum(await Promise.all(numbers(input).map((x) => client.submit(increment, [x]).result()))),
  async piscina() {
    const filename = new URL("./work.mjs", import.meta.url).href;
    pool ??= new Piscina({ filename, name: "increment", minThreads: threads, maxThreads: threads });
    return sum(await Promise.all(numbers(input).map((x) => pool.run(x))));
  },
  async words() {
    const counts = await readText(input)
      .flatMap((line) => line.split(" "))
      .frequencies()
      .compute({ client });
    return [counts.length, sum(counts.map(([word, count]) => word.length * count))];
  },
};

// The first run starts the threads, and isn't timed.
const answer = await WORKLOADS[workload]();
const seconds = [];
for (let run = 0; run < runs; run++) {
  const start = performance.now();
  await WORKLOADS[workload]();
  seconds.push((performance.now() - start) / 1000);
}
console.log(JSON.stringify({ seconds, answer }));
await Promise.all([client.close(), pool?.destroy()]);
