// Runs the test files that are its arguments, in this process.
import { resolve } from "node:path";
import { run } from "uvu/run";

await run(process.argv.slice(2).map((name) => ({ name, file: resolve(name) })));
