import { writeFileSync } from "node:fs";
import { loadCSV, op } from "arquero";
import { serve } from "./engine.mjs";

await serve(({ tables: { x } }) => ({
  async run({ groupby: { keys, aggregates, above } }) {
    const all = await loadCSV(x.path);
    const rows = above ? all.params(above).filter((row, params) => row[params.column] > params.value) : all;
    const answer = rows
      .groupby(keys)
      .rollup(Object.fromEntries(aggregates.map(([name, column]) => [column, op[name](column)])));
    return { save: (path) => writeFileSync(path, answer.toCSV()) };
  },
}));
