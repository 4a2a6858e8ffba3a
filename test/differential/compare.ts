import type { Case } from "./cases.js";
import type { Kind } from "./terms.js";

export type Rows = readonly (readonly unknown[])[];

/** One spelling for a value from either engine. -0 is 0. */
function spell(value: unknown): string {
  if (value === null || typeof value !== "object")
    return typeof value === "string" ? JSON.stringify(value) : String(value);
  if (value instanceof Date) return value.toISOString();
  return `[${Object.values(value).map(spell)}]`;
}

/** The engines may give a decimal different scales. */
function spellCell(kind: Kind, value: unknown): string {
  if (kind !== "decimal" || typeof value !== "string") return spell(value);
  return value
    .replace(/^(-?)\./, "$10.")
    .replace(/(\.\d*?)0+$/, "$1")
    .replace(/\.$/, "");
}

function isClose(a: unknown, b: unknown): boolean {
  if (!Number.isFinite(a) || !Number.isFinite(b)) return Object.is(a, b);
  return Math.abs(Number(a) - Number(b)) <= 1e-7 * (1 + Math.abs(Number(a)));
}

/** How two results differ, if they do. */
export function difference({ columns, ordered }: Case, expected: Rows, actual: Rows): string | undefined {
  if (expected.length !== actual.length) return `expected ${expected.length} rows, but got ${actual.length}`;
  const exactPart = (row: readonly unknown[], position: number): string =>
    `${ordered ? position : ""} ${row.map((value, i) => (columns[i]?.fuzzy ? "" : spellCell(columns[i]?.kind, value)))}`;
  const unmatched = new Map<string, (readonly unknown[])[]>();
  for (const [position, row] of expected.entries()) {
    const key = exactPart(row, position);
    if (!unmatched.has(key)) unmatched.set(key, []);
    unmatched.get(key)?.push(row);
  }
  for (const [position, row] of actual.entries()) {
    const candidates = unmatched.get(exactPart(row, position)) ?? [];
    const match = candidates.findLastIndex((other) =>
      columns.every(({ fuzzy }, i) => !fuzzy || isClose(other[i], row[i])),
    );
    if (match < 0) return `row ${position} is unexpected: ${spell(row)}`;
    candidates.splice(match, 1);
  }
  return undefined;
}

export function showRows(rows: Rows): string {
  return rows.slice(0, 12).map(spell).join("\n") + (rows.length > 12 ? "\n…" : "");
}
