import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import * as assert from "uvu/assert";
import type { Diagnostic } from "../../../../runtime/errors.js";
import { formatSchema } from "../../../../runtime/vector/types.js";
import { failureOf, optionsOf, queryOf, type TestOptions } from "../../../support/queries.js";

const scratch = mkdtempSync(join(tmpdir(), "tdq-text-"));
process.chdir(scratch);
process.on("exit", () => {
  process.chdir(tmpdir());
  rmSync(scratch, { recursive: true, force: true });
});

export function put(path: string, content: string | Uint8Array) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

/** Rows with dates and times as ISO text, the schema as a program spells it, and the warnings. */
export async function read(program: string, options: TestOptions = {}) {
  const warnings: Diagnostic[] = [];
  const table = await queryOf(program).compute(optionsOf({ ...options, onWarning: (w) => warnings.push(w) }));
  const plain = (value: unknown) =>
    value instanceof Date ? value.toISOString().replace(/T00:00:00.000Z|\.000/, "") : value;
  const rows = table.toRows().map((row) => table.schema.map(({ name }) => plain(row[name])));
  const said = warnings.map(({ message, hint }) => `${message}; ${hint}`).join("\n");
  return { rows, schema: formatSchema(table.schema), codes: warnings.map(({ code }) => code), said };
}

export const BLOCK_SIZES = [undefined, 1, 7];

export async function assertFails(program: string, parts: readonly string[], sizes = BLOCK_SIZES) {
  for (const partitionSize of sizes) {
    const { message, hint } = await failureOf(program, { partitionSize });
    for (const part of parts) assert.ok(`${message}; ${hint}`.includes(part), `no ${part} in: ${message}; ${hint}`);
  }
}

/** Rows that put what is between two runs of them beyond the reach of any sample. */
export function buried(row: string, late: string, bytes = 300_000) {
  const count = Math.ceil(bytes / 2 / row.length);
  return { text: row.repeat(count + 1000) + late + row.repeat(count - 1000), before: count + 1000, count: 2 * count };
}
