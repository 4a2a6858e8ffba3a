import pl from "nodejs-polars";
import { serve } from "./engine.mjs";

const SCANS = { csv: pl.scanCSV, jsonl: pl.scanJson, parquet: pl.scanParquet, arrow: pl.scanIPC };

function grouped(all, { keys, aggregates, above }) {
  const rows = above ? all.filter(pl.col(above.column).gt(above.value)) : all;
  return rows.groupBy(keys).agg(...aggregates.map(([name, column]) => pl.col(column)[name]()));
}

function totals(all) {
  const texts = ["id1", "id2", "id3"].map((name) => pl.col(name).max());
  const numbers = ["id4", "id5", "id6", "v1", "v2", "v3"].map((name) => pl.col(name).sum());
  return all.select(...texts, ...numbers);
}

// The runner sets POLARS_MAX_THREADS.
await serve(async ({ tables: { x }, inMemory }) => {
  const scan = () => SCANS[x.format](x.path);
  const held = inMemory && (await scan().collect());
  return {
    async run({ groupby, output }) {
      if (output) return held.writeIPC(output.path);
      const answer = await (groupby ? grouped(scan(), groupby) : totals(scan())).collect();
      return { save: (path) => answer.writeParquet(path) };
    },
  };
});
