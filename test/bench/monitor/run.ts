/**
 * What recording costs: each job on a plain client and on one with a dashboard, in turns.
 *
 *   npm run bench:monitor -- [--scale 1] [--runs 11]
 */
import { deepStrictEqual } from "node:assert";
import { get } from "node:http";
import { parseArgs } from "node:util";
import { Client, compile } from "../../../dist/index.js";

const { values } = parseArgs({
  options: { scale: { type: "string", default: "1" }, runs: { type: "string", default: "11" } },
});
const scaled = (count: number): number => Math.ceil(count * Number(values.scale));

interface Job {
  readonly name: string;
  readonly expected: number;
  run(client: Client): Promise<number>;
}

function query(name: string, expected: number, program: string): Job {
  return { name, expected, run: async (client) => (await compile(program).compute({ client })).toRows()[0].n };
}

const [grouped, joined, split, calls] = [20e6, 2e6, 2000, 10_000].map(scaled);
const JOBS: readonly Job[] = [
  query(
    "group by",
    grouped,
    `from generate(${grouped}, id = randint(0, 100), value = uniform(0, 1), partitions: 40)
     | groupby(id) | agg(rows = count(), mean = mean(value)) | agg(n = sum(rows), most = max(mean))`,
  ),
  query(
    "shuffle join",
    joined,
    `from generate(${joined}, i = randint(0, ${joined}), partitions: 16)
     | join(range(${joined}, partitions: 7), on: i, broadcast: false) | agg(n = count())`,
  ),
  query(
    `${split} tasks of 5,000 rows`,
    5000 * split,
    `from generate(${5000 * split}, x = uniform(0, 1), partitions: ${split}) | agg(n = count(), s = sum(x))`,
  ),
  {
    name: `${calls} futures that do nothing`,
    expected: calls,
    run: async (client) =>
      (await client.gather(client.map((n) => n, new Array(calls).fill(1)))).reduce((a, b) => a + b),
  },
];

const clients = [
  await Client.local(),
  await Client.local({ dashboard: true }),
  await Client.local({ dashboard: true }),
];
const page = get(`${clients[2].dashboardLink}events`);
await new Promise((resolve) => page.on("response", (events) => events.on("data", resolve)));

const median = (numbers: number[]): number => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

console.log("| job | plain | recorded | with a page open |\n|---|--:|--:|--:|");
for (const { name, expected, run } of JOBS) {
  const times = clients.map((): number[] => []);
  // The first two rounds start threads and warm the code. Each round has another client go first.
  for (let round = -2; round < Number(values.runs); round++) {
    for (const turn of clients.keys()) {
      const which = (round + 3 + turn) % clients.length;
      const started = performance.now();
      deepStrictEqual(Number(await run(clients[which])), expected);
      if (round >= 0) times[which].push(performance.now() - started);
    }
  }
  const ratios = times.slice(1).map((recorded) => median(recorded.map((time, round) => time / times[0][round])));
  console.log(
    `| ${name} | ${median(times[0]).toFixed(0)} ms | ${ratios.map((ratio) => `${ratio.toFixed(3)}×`).join(" | ")} |`,
  );
}
await Promise.all(clients.map((client) => client.close()));
