// Batched async calls to a server that refuses every fourth batch once, with at most three under way at a time.
//
//   npx tsx examples/flaky-service.ts
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { count, range, udf } from "tdq";

const CONCURRENCY = 3;
const refused = new Set<number>();
let open = 0;
let mostOpen = 0;

const server = createServer(async (request, response) => {
  mostOpen = Math.max(mostOpen, ++open);
  const ids = (await json(request)) as number[];
  await sleep(5);
  open--;
  if (ids[0] % 200 === 0 && !refused.has(ids[0])) {
    refused.add(ids[0]);
    response.writeHead(503).end();
  } else response.end(JSON.stringify(ids.map((id) => id % 10)));
});
await once(server.listen(0, "127.0.0.1"), "listening");
const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/scores`;

const score = udf(
  async (ids: number[]) => {
    const response = await fetch(url, { method: "POST", body: JSON.stringify(ids) });
    if (!response.ok) throw new Error(`the service answered ${response.status}`);
    return (await response.json()) as number[];
  },
  "int",
  { batch: 50, concurrency: CONCURRENCY, retries: 3 },
);

const totals = range(1000, { partitions: 4 }).agg((c) => ({ rows: count(), total: score(c.i).sum() }));
console.log((await totals.compute()).toRows()[0]);
console.log(`${refused.size} calls were retried; within the limit: ${mostOpen <= CONCURRENCY}`);
server.close();
server.closeAllConnections();
