// A program that imports a TypeScript function, used with its types from TypeScript. From the repository's root:
//
//   npx tdq types examples/risk/orders.tdq
//   npx tsx examples/risk/main.ts
import { desc } from "tdq";
import orders from "./orders.tdq.js";

const risky = orders({ since: new Date("2024-01-06") })
  .filter((c) => c.risk.ge(0.5))
  .sort(desc("risk"));

for (const { id, risk } of (await risky.compute()).toRows()) console.log(`order ${id}: ${risk?.toFixed(2)}`);
