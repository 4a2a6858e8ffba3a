// The acceptance cases of saved files, from the folder in TDQ_CASES, for that folder's `run.mjs`.
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";

const { default: cases } = await import(pathToFileURL(resolve(process.env.TDQ_CASES, "saved.mjs")));

// The runner takes a row's cells with `Object.values`, which moves the columns `1` and `2` before `g`. So they get other names.
const RENAMING = "| rename(first = `1`, second = `2`)";

export default cases.map((each) =>
  each.name === "a pivot, written and read" ? { ...each, program: `${each.program} ${RENAMING}` } : each,
);
