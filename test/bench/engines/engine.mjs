import { readFileSync } from "node:fs";

/**
 * Runs the job in the first argument, and prints a line of JSON for each query. An engine has `load(tables)`, and
 * `run(query)`, which produces a whole answer and gives `{ save(path), free() }`, unless it has written a file.
 */
export async function serve(open) {
  const job = JSON.parse(readFileSync(process.argv[2], "utf8"));
  const engine = await open(job);
  await engine.load?.(job.tables);
  for (const query of job.queries) {
    const seconds = [];
    for (let run = 0; run < job.runs; run++) {
      const started = performance.now();
      const answer = await engine.run(query);
      seconds.push((performance.now() - started) / 1000);
      if (run === 0 && query.answerPath) await answer.save(query.answerPath);
      await answer?.free?.();
    }
    console.log(JSON.stringify({ name: query.name, seconds, peakBytes: process.resourceUsage().maxRSS * 1024 }));
  }
  await engine.close?.();
}
