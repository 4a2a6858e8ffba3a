import pl from "nodejs-polars";
import { serve } from "./engine.mjs";

// The runner sets POLARS_MAX_THREADS.
await serve(({ tables: { x } }) => ({
  async run({ groupby: { keys, aggregates, above } }) {
    const all = x.format === "csv" ? pl.scanCSV(x.path) : pl.scanJson(x.path);
    const rows = above ? all.filter(pl.col(above.column).gt(above.value)) : all;
    const answer = await rows
      .groupBy(keys)
      .agg(...aggregates.map(([name, column]) => pl.col(column)[name]()))
      .collect();
    return { save: (path) => answer.writeParquet(path) };
  },
}));
