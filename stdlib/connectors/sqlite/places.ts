/** Which file and which table a source or a target names. */
import { RunError } from "../../../runtime/errors.js";
import { absolutePath, schemeOf } from "../../../runtime/io/paths.js";
import type { DatabaseFile } from "../../../runtime/io/sqlite/open.js";
import { lowerCase, parseTableName } from "../sql/names.js";

export function databaseFile(name: string): DatabaseFile {
  const isFile =
    name !== "" && name !== "-" && name !== ":memory:" && !name.endsWith("/") && schemeOf(name) === "local";
  if (isFile) return { name, path: absolutePath(name) };
  throw new RunError("bad-value", "an SQLite database must be a local file", { hint: 'name one, such as "app.db"' });
}

export function tableIn(written: string): string {
  const { schema = "main", table } = parseTableName(written, (bare) => bare);
  if (lowerCase(schema) === "main") return table;
  throw new RunError("bad-option", `SQLite has no schema ${schema}`, {
    hint: "a name with a dot goes in double quotes",
  });
}
