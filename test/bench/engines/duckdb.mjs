import { DuckDBInstance } from "@duckdb/node-api";
import { serve } from "./engine.mjs";

const READERS = { csv: "read_csv", jsonl: "read_ndjson", parquet: "read_parquet" };
const WRITERS = { csv: "csv", jsonl: "json", parquet: "parquet" };

await serve(async ({ threads, inMemory }) => {
  const instance = await DuckDBInstance.create(":memory:", {
    threads: String(threads),
    autoinstall_known_extensions: "false",
  });
  const db = await instance.connect();
  return {
    async load(files) {
      for (const [name, { format, path }] of Object.entries(files)) {
        await db.run(`CREATE ${inMemory ? "TABLE" : "VIEW"} ${name} AS FROM ${READERS[format]}('${path}')`);
      }
    },
    async run({ sql, output }) {
      if (output) return db.run(`COPY (${sql}) TO '${output.path}' (FORMAT ${WRITERS[output.format]})`);
      await db.run(`CREATE TEMP TABLE answer AS ${sql}`);
      return {
        save: (path) => db.run(`COPY answer TO '${path}' (FORMAT parquet)`),
        free: () => db.run("DROP TABLE answer"),
      };
    },
  };
});
