// A pipeline under construction, in tdq and in SQL.
import type { Scope } from "./expressions.js";
import type { Source } from "./tables.js";
import { type Choices, named, type Term } from "./terms.js";

/** What the pipelines of one program share. */
export class Program {
  readonly queries: string[] = [];
  /** False once a verb has no counterpart in SQL. Runs are then compared only with each other. */
  hasOracle = true;
  private columns = 0;

  constructor(readonly sources: Readonly<Record<string, Source>>) {}

  freshName(): string {
    return `c${this.columns++}`;
  }

  /** Adds a common table expression, and gives its name. */
  define(sql: string): string {
    return `t${this.queries.push(sql) - 1}`;
  }
}

export type Item = readonly [name: string, value: Term];

export class Pipeline {
  tdq: string;
  /** The SQL table. While `ordered`, its column `o` holds the order of the rows. */
  table: string;
  columns: readonly Term[];
  ordered = true;
  /** At least the number of rows. */
  rows: number;

  constructor(
    readonly program: Program,
    source: string,
  ) {
    const { sql, columns, rows } = program.sources[source];
    this.tdq = `from ${source}`;
    this.table = program.define(sql);
    this.columns = columns;
    this.rows = rows;
  }

  get names(): string[] {
    return this.columns.map((column) => column.tdq);
  }

  /** The columns that expressions and keys may read. There is always one. */
  scope(choices: Choices): Scope {
    return { choices, columns: this.columns.filter((column) => !column.fuzzy) };
  }

  apply(verb: string, sql?: string, columns = this.columns): void {
    this.tdq += `\n| ${verb}`;
    if (sql) this.table = this.program.define(sql);
    this.columns = columns;
  }

  select(items: readonly Item[], verb = `select(${assignments(items)})`): void {
    const columns = items.map(([name, value]) => named(name, value));
    this.apply(verb, `SELECT o, ${aliases(items)} FROM ${this.table}`, columns);
  }

  derive(name: string, value: Term): void {
    const items = new Map(this.columns.map((column) => [column.tdq, column])).set(name, value);
    this.select([...items], `derive(${name} = ${value.tdq})`);
  }

  keep(columns: readonly Term[]): void {
    this.select(itemsOf(columns));
  }

  /** A stable sort by these SQL keys. */
  reorder(verb: string, keys: readonly string[]): void {
    this.apply(verb, `SELECT row_number() OVER (ORDER BY ${[...keys, "o"]}) AS o, ${this.names} FROM ${this.table}`);
    this.ordered = true;
  }

  /** Gives the rows a defined order, if they have none, by sorting on all columns. */
  settleOrder(): void {
    if (this.ordered) return;
    if (this.columns.some((column) => column.fuzzy)) this.keep(this.columns.filter((column) => !column.fuzzy));
    this.reorder(`sort(${this.names.join(", ")})`, this.names);
  }
}

export function itemsOf(columns: readonly Term[]): Item[] {
  return columns.map((column) => [column.tdq, column]);
}

export function assignments(items: readonly Item[]): string {
  return items.map(([name, { tdq }]) => (name === tdq ? name : `${name} = ${tdq}`)).join(", ");
}

export function aliases(items: readonly Item[]): string {
  return items.map(([name, { sql }]) => `${sql} AS ${name}`).join(", ");
}
