import type { Written } from "../../runtime/io/commit/transaction.js";
import { Table } from "../../runtime/operators/table.js";
import { hideSecrets } from "../../runtime/secrets.js";
import { columnFromValues } from "../../runtime/vector/builder/index.js";
import { INT, type Schema, STRING } from "../../runtime/vector/types.js";

/** What a `write` gave one target. */
export interface WriteReport {
  readonly target: string;
  /** Those of the pipeline, without any that the target had before. */
  readonly rows: number;
  /** The files that it made, and their size. Both are null for a database. */
  readonly files: number | null;
  readonly bytes: number | null;
}

/** @internal */
export const REPORT_SCHEMA: Schema = [
  { name: "target", type: STRING },
  { name: "rows", type: INT },
  { name: "files", type: INT },
  { name: "bytes", type: INT },
];

/** @internal */
export function reportOf(target: string, { rows, files, bytes }: Written): WriteReport {
  return { target: hideSecrets(target), rows, files: files ?? null, bytes: bytes ?? null };
}

/** @internal */
export function reportTable<Row>(reports: readonly WriteReport[]): Table<Row> {
  const columns = REPORT_SCHEMA.map(({ name, type }) =>
    columnFromValues(
      type,
      reports.map((report) => report[name as keyof WriteReport]),
    ),
  );
  return new Table(REPORT_SCHEMA, [{ length: reports.length, columns }]);
}
