// Runs a small job through the library and the command, and saves the code that V8 compiled for them.
import { core, saveCache } from "../dist/loader.cjs";

const { count, fromRows } = core.index();
const table = await fromRows([{ key: "a", value: 1 }])
  .filter((c) => c.value.gt(0))
  .groupby("key")
  .agg((c) => ({ rows: count(), total: c.value.sum() }))
  .compute();
table.toRows();

const program = 'from rows([{a: 1, b: "x"}, {a: 2.5, b: null}]) | filter(a > 0) | derive(c = a * 2) | sort(c)';
process.argv.splice(2, 0, "run", "-e", program);
process.on("exit", saveCache);
core.tdq();
