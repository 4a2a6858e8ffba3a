// Usage: tsx test/differential/long.ts [COUNT] [SEED] [SECONDS FOR SHRINKING]
// Runs in rounds with consecutive seeds, so that a failure is quick to repeat and doesn't hide the next.
import { runDifferential } from "./runner.js";

const ROUND = 100;
const [count = 10_000, firstSeed = 1, shrinkSeconds = 30] = process.argv.slice(2).map(Number);
const total = { compared: 0, withRows: 0, selfCompared: 0, failed: 0 };
const done = (): number => total.compared + total.selfCompared + total.failed;

for (let seed = firstSeed; done() < count; seed++) {
  const outcome = await runDifferential({ count: Math.min(ROUND, count - done()), seed, shrinkSeconds });
  for (const name of ["compared", "withRows", "selfCompared"] as const) total[name] += outcome[name];
  if (outcome.failure !== undefined) {
    total.failed++;
    console.log(`\n=== seed ${seed}: ${outcome.failure}\n`);
  }
  console.error(`${done()} of ${count}, ${total.failed} failed`);
}
console.log(
  `${total.compared} pipelines matched DuckDB (${total.withRows} with rows), ` +
    `${total.selfCompared} without SQL matched across partitionings, and ${total.failed} failed`,
);
process.exitCode = total.failed === 0 ? 0 : 1;
