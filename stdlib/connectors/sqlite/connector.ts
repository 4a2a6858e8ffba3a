/** SQLite as a source and a target. What opens a database loads on first use. */
import { dirname, join } from "node:path";
import { freshId } from "../../../compiler/content-hash.js";
import type { Connector, Sink } from "../../../compiler/lower/connector.js";
import { makeFlow, mapFlow } from "../../../compiler/lower/flow.js";
import { stagingName } from "../../../runtime/io/commit/staging.js";
import { followLinks } from "../../../runtime/io/local.js";
import type { Cell } from "../../../runtime/io/sqlite/connection.js";
import type { DatabaseFile } from "../../../runtime/io/sqlite/open.js";
import { callOperator } from "../../../runtime/worker.js";
import type { ConstantWriter } from "../sql/conditions.js";
import { isSendable, lowerCase, quoteName, quoteTable } from "../sql/names.js";
import { SQL_OPTIONS } from "../sql/options.js";
import type { TableWrite } from "../sql/publication.js";
import { checkColumnNames, sqlSink, TableParticipant } from "../sql/sink.js";
import { type Relation, scannedColumns, selectSql, shownSql, sqlPushdown, sqlSources } from "../sql/source.js";
import { databaseFile, tableIn } from "./places.js";
import type { SqliteColumn } from "./types.js";

export interface SqliteRelation extends Relation<SqliteColumn> {
  readonly file: DatabaseFile;
  /** For the parameters in `from`. */
  readonly values: readonly Cell[];
  readonly rowid: string | undefined;
}

export interface SqliteWrite extends TableWrite {
  /** The target's name, without quotes. */
  readonly table: string;
  readonly folder: string;
  /** The staged rows' table, in the database that gathers them. */
  readonly stagedTable: string;
}

const endpoint = { name: "sqlite", summary: "A table or a query of an SQLite database.", location: "path" } as const;

/** Constants are parameters, which it adds to `values`: SQLite can round the digits of a float wrongly. */
function constantsInto(values: Cell[]): ConstantWriter<SqliteColumn> {
  return (_type, value) => {
    if (Number.isNaN(value) || (typeof value === "string" && !isSendable(value))) return undefined;
    values.push(typeof value === "boolean" ? Number(value) : (value as Cell));
    return "?";
  };
}

const sink: Sink = {
  ...endpoint,
  signature: "sqlite(path, table:)",
  options: { table: "string" },
  ...sqlSink(({ location }, table) => {
    databaseFile(location);
    tableIn(table);
  }),
  lower({ target: { location, options, mode, key }, span }, input) {
    const file = databaseFile(location);
    const table = tableIn(options.table as string);
    const id = freshId();
    const stagedTable = quoteName(`rows_${id}`);
    const write: SqliteWrite = {
      label: `${options.table} in ${location}`,
      mode,
      key,
      schema: input.schema,
      target: quoteTable({ schema: "main", table }),
      staged: `staged.${stagedTable}`,
      span,
      table,
      folder: join(dirname(file.path), stagingName(id)),
      stagedTable,
    };
    checkColumnNames(write, lowerCase);
    const types = input.schema.map(({ type }) => type);
    const flow = mapFlow(input, {
      name: "write-sqlite",
      operator: callOperator("stageSqlite", { folder: write.folder, name: location, types }),
      schema: [],
      reason: `each task stages its rows in a file, and one transaction publishes them in ${quoteName(table)}`,
      span,
    });
    const participant = new TableParticipant(
      write,
      () => followLinks(file.path),
      () => `${followLinks(file.path)}/${quoteName(lowerCase(table))}/`,
      async (signal) => new (await import("./database.js")).SqliteDatabase(file, signal),
    );
    return { flow, participant };
  },
};

export const sqlite: Connector<SqliteRelation, { readonly sql: string; readonly values: readonly Cell[] }> = {
  ...endpoint,
  signature: "sqlite(path, table:, query:, params:)",
  options: SQL_OPTIONS,
  // Many other programs' files end in `.db`, so those go by their first bytes.
  fileType: { endings: [".sqlite", ".sqlite3"], magic: /^SQLite format 3\0/ },
  ...sqlSources<SqliteRelation>(async (...args) => (await import("./inspect.js")).inspect(...args)),
  pushdown: sqlPushdown<SqliteRelation>(() => constantsInto([])),
  split(scan) {
    const { detail } = scan.source;
    const values = [...detail.values];
    // An index that covers the columns would give the rows in another order.
    const clauses = { orderBy: scan.schema.length > 0 ? detail.rowid : undefined, noColumns: "NULL" };
    const sql = selectSql(scan, constantsInto(values), { ...clauses, item: (selected, i) => `${selected} AS c${i}` });
    return { parts: [{ sql, values }], reason: `runs ${shownSql(sql)}` };
  },
  read(scan, { parts: [statement], reason }) {
    const { source, subject, file } = scan.source.detail;
    const columns = scannedColumns(scan).map(({ name, type, isLenient }) => ({ name, type, isLenient }));
    const operator = callOperator("scanSqlite", { source, subject, file, columns, ...statement });
    return makeFlow({
      name: "scan-sqlite",
      partitions: 1,
      inputs: [],
      operator,
      schema: scan.schema,
      reason,
      span: scan.span,
    });
  },
  sink,
};
