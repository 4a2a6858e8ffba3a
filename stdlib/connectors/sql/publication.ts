/** What each mode does to a table, once tasks have staged the rows. The statements are the same in every database. */
import { RunError, type Span } from "../../../runtime/errors.js";
import type { WriteMode, Written } from "../../../runtime/io/commit/transaction.js";
import { type DataType, formatName, formatType, type Schema } from "../../../runtime/vector/types.js";
import { lowerCase, quoteName, suggestion } from "./names.js";

export interface TableWrite {
  /** For errors and reports. */
  readonly label: string;
  readonly mode: WriteMode;
  readonly key: readonly string[];
  readonly schema: Schema;
  /** The quoted names of the target, and of the table that has the staged rows once the transaction has begun. */
  readonly target: string;
  readonly staged: string;
  readonly span?: Span;
}

export interface TableColumn {
  readonly name: string;
  /** Its type in the database's words. */
  readonly declared: string;
  /** The SQL that makes a staged value one of this column; undefined if it would lose its meaning. */
  convert(staged: string, type: DataType): string | undefined;
  /** As a key: a condition on the values that are stored in a form which the same new value would not equal. */
  unmatchable?(stored: string, type: DataType): string | undefined;
}

/** A table that exists. */
export interface Table {
  readonly columns: readonly TableColumn[];
  /** The quoted columns that tell its rows apart. */
  readonly rowId: readonly string[];
  /** The columns of each index that lets no values repeat. */
  readonly uniqueKeys: readonly (readonly string[])[];
  /** Another table whose rows a `DELETE` here would delete or change. */
  readonly cascadesTo?: string;
  /** What an `INSERT` needs after its columns. */
  readonly insertClause?: string;
}

/** One database, for as long as a run writes to it. */
export interface Database<Write extends TableWrite> {
  /** Undefined if nothing has the target's name. */
  describe(write: Write): Promise<Table | undefined>;
  /** Makes room for the tasks' rows. `insert` is how they would reach the table, if that exists. */
  stage(write: Write, insert: string | undefined): Promise<void>;
  /** Starts the transaction, and locks out the other writers that matter. Gives each write's number of rows. */
  begin(writes: readonly Write[]): Promise<number[]>;
  /** Makes the target, with the staged rows and a primary key if the write has a key. */
  create(write: Write): Promise<void>;
  rows(statement: string): Promise<unknown[][]>;
  /** Does all that can still fail, such as deferred checks. */
  finish(): Promise<void>;
  commit(): Promise<void>;
  /** Rolls back what isn't committed, and removes the staged rows. It never fails. */
  close(): Promise<void>;
}

/** A staged column, as the table takes it. */
interface Assignment {
  readonly column: TableColumn;
  /** The column's quoted name. */
  readonly name: string;
  readonly value: string;
  readonly type: DataType;
  readonly isKey: boolean;
}

function refused(message: string, hint: string): RunError {
  return new RunError("target-refused", message, { hint });
}

/** Matches columns by name, and refuses a write that the table can't take. */
function assignmentsOf({ label, mode, key, schema }: TableWrite, table: Table): Assignment[] {
  if (mode === "create") throw refused(`${label} exists already`, 'use `mode: "overwrite"`, `"append"` or `"merge"`');
  if (mode === "overwrite" && table.cascadesTo !== undefined) {
    const message = `overwriting ${label} would change the table ${table.cascadesTo}, whose foreign key follows deletions`;
    throw refused(message, 'use `mode: "merge"`');
  }
  const exact = new Map(table.columns.map((column) => [column.name, column]));
  const folded = new Map(table.columns.map((column) => [lowerCase(column.name), column]));
  const taken = new Set<TableColumn>();
  return schema.map(({ name, type }) => {
    const column = exact.get(name) ?? folded.get(lowerCase(name));
    if (!column || taken.has(column))
      throw refused(`${label} has no column for ${formatName(name)}`, suggestion(name, [...exact.keys()], "columns"));
    taken.add(column);
    const value = column.convert(quoteName(name), type);
    if (value === undefined) {
      const message = `${formatName(name)} is ${formatType(type)}, but in ${label} it is ${column.declared}`;
      throw refused(message, "cast it in a `derive`, to a type that says what should be stored");
    }
    return { column, name: quoteName(column.name), value, type, isKey: key.includes(name) };
  });
}

/** The statements of one write into a table that exists. */
class Statements {
  readonly keys: readonly Assignment[];
  private readonly incoming: string;
  private readonly matches: string;

  constructor(
    private readonly write: TableWrite,
    private readonly table: Table,
    private readonly assignments = assignmentsOf(write, table),
  ) {
    this.keys = assignments.filter(({ isKey }) => isKey);
    const values = listed(assignments, ({ name, value }) => `${value} AS ${name}`);
    this.incoming = `(SELECT ${values} FROM ${write.staged}) AS incoming`;
    this.matches = this.keys.map(({ name }) => `stored.${name} = incoming.${name}`).join(" AND ");
  }

  get insert(): string {
    const values = listed(this.assignments, ({ name }) => `incoming.${name}`);
    const columns = listed(this.assignments, ({ name }) => name);
    return `INSERT INTO ${this.write.target} (${columns}) ${this.table.insertClause ?? ""} SELECT ${values} FROM ${this.incoming}`;
  }

  /** Keys that differ in tdq can be equal in the table's types or collations, which the empty first half brings in. */
  get findRepeatedKey(): string {
    const keys = listed(this.keys, ({ name }) => name);
    const all = `SELECT ${keys} FROM ${this.write.target} WHERE 1 = 0 UNION ALL SELECT ${keys} FROM ${this.incoming}`;
    return `SELECT ${keys} FROM (${all}) AS all_keys GROUP BY ${keys} HAVING count(*) > 1 LIMIT 1`;
  }

  get changes(): string[] {
    const { mode, target } = this.write;
    // Unlike TRUNCATE, this leaves the old rows to those who are reading them.
    if (mode === "overwrite") return [`DELETE FROM ${target}`, this.insert];
    if (mode !== "merge") return [this.insert];
    const others = this.assignments.filter(({ isKey }) => !isKey);
    const settings = listed(others, ({ name }) => `${name} = incoming.${name}`);
    const isUnique = this.table.uniqueKeys.some((index) =>
      index.every((name) => this.keys.some(({ column }) => column.name === name)),
    );
    return [
      ...(isUnique ? [] : [this.deleteRepeats]),
      ...(settings ? [`UPDATE ${target} AS stored SET ${settings} FROM ${this.incoming} WHERE ${this.matches}`] : []),
      `${this.insert} LEFT JOIN ${target} AS stored ON ${this.matches} WHERE stored.${this.keys[0].name} IS NULL`,
    ];
  }

  /** A new row replaces all the rows that have its key, so only one of those is left to update. */
  private get deleteRepeats(): string {
    const { target } = this.write;
    const { rowId } = this.table;
    const ids = listed(rowId, (name, i) => `stored.${name} AS id${i}`);
    const byKey = listed(this.keys, ({ name }) => `stored.${name}`);
    const place = `row_number() OVER (PARTITION BY ${byKey} ORDER BY ${listed(rowId, (name) => `stored.${name}`)})`;
    const matched = `SELECT ${ids}, ${place} AS place FROM ${this.incoming} JOIN ${target} AS stored ON ${this.matches}`;
    const surplus = `SELECT ${listed(rowId, (_, i) => `id${i}`)} FROM (${matched}) AS matched WHERE place > 1`;
    return `DELETE FROM ${target} WHERE (${rowId.join(", ")}) IN (${surplus})`;
  }
}

function listed<Item>(items: readonly Item[], write: (item: Item, position: number) => string): string {
  return items.map(write).join(", ");
}

/** The writes of one run to one database. They are published in the order of the program. */
export class Publication<Write extends TableWrite> {
  private readonly writes: Write[] = [];
  private preparing: Promise<number[]> | undefined;
  private committing: Promise<void> | undefined;
  private closing: Promise<void> | undefined;

  constructor(
    private readonly database: Database<Write>,
    private readonly signal: AbortSignal | undefined,
  ) {}

  /** Refuses a target before the work starts. It is checked again under its lock. */
  add(write: Write): Promise<void> {
    this.writes.push(write);
    return located(write, async () => {
      const table = await this.database.describe(write);
      await this.database.stage(write, table && new Statements(write, table).insert);
    });
  }

  prepare(): Promise<number[]> {
    this.preparing ??= located(this.writes[0], async () => {
      const counts = await this.database.begin(this.writes);
      for (const write of this.writes) await located(write, () => this.publish(write));
      await this.database.finish();
      this.signal?.throwIfAborted();
      return counts;
    });
    return this.preparing;
  }

  async commit(write: Write): Promise<Written> {
    const counts = await this.prepare();
    this.committing ??= located(write, () => this.database.commit());
    await this.committing;
    return { rows: counts[this.writes.indexOf(write)] };
  }

  close(): Promise<void> {
    this.closing ??= this.database.close();
    return this.closing;
  }

  private async publish(write: Write): Promise<void> {
    const { database } = this;
    const table = await database.describe(write);
    if (!table) return database.create(write);
    const statements = new Statements(write, table);
    if (write.mode === "merge") await this.checkKeys(write, statements);
    for (const statement of statements.changes) await database.rows(statement);
  }

  private async checkKeys({ label, target }: Write, { keys, findRepeatedKey }: Statements): Promise<void> {
    const [repeated] = await this.database.rows(findRepeatedKey);
    if (repeated) {
      const key = listed(keys, ({ column }, i) => `${formatName(column.name)} = ${repeated[i]}`);
      throw new RunError("repeated-key", `${label} takes several of the new rows' keys for the same: ${key}`, {
        hint: "its types or collations tell fewer values apart, so keep one row for each of those",
      });
    }
    for (const { column, name, type } of keys) {
      const condition = column.unmatchable?.(name, type);
      const [odd] = condition
        ? await this.database.rows(`SELECT ${name} FROM ${target} WHERE ${condition} LIMIT 1`)
        : [];
      if (!odd) continue;
      const message = `${label} spells the key ${formatName(column.name)} as ${odd[0]}, which tdq's own spelling wouldn't match`;
      throw refused(message, "write the key as a string in that spelling, with `format_time`");
    }
  }
}

async function located<Result>({ span }: TableWrite, work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof RunError) error.span ??= span;
    throw error;
  }
}
