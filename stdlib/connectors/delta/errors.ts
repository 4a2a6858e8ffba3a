import { RunError } from "../../../runtime/errors.js";

/** `place` is a file of the log, or the table. */
export function badLog(place: string, problem: string): RunError {
  return new RunError("bad-file", `${place}: invalid Delta Lake log: ${problem}`, {
    hint: "restore the table's files, or read an earlier `version:`",
  });
}

export function unsupported(table: string, what: string): RunError {
  return new RunError("unsupported-table", `${table} needs ${what}, which tdq lacks`, {
    hint: "export the table to Parquet with the tool that wrote it, or read a `version:` from before that",
  });
}
