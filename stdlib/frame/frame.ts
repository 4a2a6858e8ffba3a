import type { Argument } from "../../compiler/syntax/ast.js";
import type { WriteMode } from "../../runtime/io/commit/transaction.js";
import type { Table } from "../../runtime/operators/table.js";
import { addExcerpts, textsIn } from "../client/excerpts.js";
import type { ComputeOptions } from "../client/options.js";
import { Query } from "../client/query.js";
import { misuse } from "../client/usage.js";
import type { WriteReport } from "../client/write-report.js";
import { locatedCall } from "../udf/call-site.js";
import { columnSyntax, optionArguments, positional } from "./expression/expression.js";
import type { Alike, AnyInput, Columns, Input, OfKind, ValueOf } from "./expression/types.js";
import { type Awaitable, partitionFunction, rowCall } from "./user-functions.js";
import type { Duration, Numeric, RowOf, SchemaSpec } from "./value-types.js";
import {
  columnArguments,
  expressionArgument,
  itemArguments,
  joinArguments,
  tableSyntax,
  valueArguments,
} from "./verbs/arguments.js";
import type * as Rows from "./verbs/row-types.js";
import type {
  AsofOptions,
  ColumnName,
  Defined,
  Definitions,
  Extended,
  Joined,
  JoinKind,
  JoinOptions,
  Predicate,
  Settled,
  SharedName,
  Without,
} from "./verbs/row-types.js";

/** A column that is left out is null. */
type RowFor<Schema> = Partial<RowOf<Schema>>;
type Partition<Row> = Table<Row> | Iterable<Partial<Row>> | { readonly [Name in keyof Row]: ArrayLike<Row[Name]> };

/** A lazy, immutable table. Each verb gives a new frame, and nothing runs until its rows are asked for. */
export class Frame<Row> extends Query<Row> {
  /** Keeps the rows where a condition is true. */
  filter(condition: Predicate<Row>): Frame<Row>;
  filter(...conditions: unknown[]): Frame<Row> {
    return this.verb("filter", conditions.map(expressionArgument));
  }

  /** Keeps only these columns: `select("id", (c) => ({ total: c.price.mul(c.qty) }))`. */
  select<const Items extends readonly Rows.Item<Row>[]>(...items: Items): Frame<Rows.Selected<Row, Items[number]>> {
    return this.verb("select", itemArguments(items));
  }

  /** Adds columns, or replaces them in place. As in the language, each one sees those before it. */
  derive<New extends Definitions>(columns: (columns: Columns<Row>) => New): Frame<Extended<Row, Defined<New>>> {
    return this.verb("derive", columnArguments(columns));
  }

  /** Removes columns. */
  drop<Name extends ColumnName<Row>>(...names: Name[]): Frame<Settled<Without<Row, Name>>> {
    return this.verb("drop", itemArguments(names));
  }

  /** Renames columns in place: `rename({ newName: "oldName" })`. */
  rename<const Names extends Readonly<Record<string, ColumnName<Row>>>>(names: Names): Frame<Rows.Renamed<Row, Names>> {
    return this.verb("rename", columnArguments(names, columnSyntax));
  }

  /** Groups rows by columns, or by new ones from a callback, for `agg` or `pivot`. */
  groupby<const Keys extends readonly Rows.Item<Row>[]>(
    ...keys: Keys
  ): GroupedFrame<Row, Rows.Selected<Row, Keys[number]>> {
    return new GroupedFrame(this.verb("groupby", itemArguments(keys)));
  }

  /** Aggregates the whole table into one row. */
  agg<New extends Definitions>(
    columns: (columns: Columns<Row>) => New,
    options?: PlannerOptions,
  ): Frame<Settled<Defined<New>>> {
    return this.verb("agg", columnArguments(columns), options);
  }

  /** Sorts into range partitions by a column, and records their divisions for `loc`. */
  setIndex<Name extends ColumnName<Row>>(
    column: Name,
    options?: { readonly partitions?: number; readonly divisions?: readonly Alike<NonNullable<Row[Name]>>[] },
  ): Frame<Row> {
    return this.verb("set_index", itemArguments([column]), options);
  }

  /** Forgets the index. Rows and columns stay as they are. */
  resetIndex(): Frame<Row> {
    return this.verb("reset_index", []);
  }

  /**
   * Keeps the rows with one value of the index, or with those from `low` to `high`, both included. A `date`, or a part
   * of a time such as `"2024-01"`, stands for all of its times; a JavaScript `Date` is one instant.
   */
  loc(...bounds: [key: AnyInput] | [low: AnyInput, high: AnyInput]): Frame<Row> {
    return this.verb("loc", valueArguments(bounds));
  }

  /** Sorts stably, nulls last: `sort("a", desc("b"))`, or `sort((c) => c.a.abs().desc(), { nulls: "first" })`. */
  sort(...keys: (Rows.SortKey<Row> | { readonly nulls: "first" | "last" })[]): Frame<Row> {
    return this.verb("sort", itemArguments(keys));
  }

  /** Keeps the first `count` rows, after skipping some. */
  take(count: number, options?: { readonly skip?: number }): Frame<Row> {
    return this.verb("take", valueArguments([count]), options);
  }

  /** Keeps one row for each value of these columns, or of all columns. */
  distinct(...columns: (ColumnName<Row> | { readonly keep: "first" | "last" })[]): Frame<Row> {
    return this.verb("distinct", itemArguments(columns));
  }

  /** Keeps each row with a probability. The choice depends only on the seed and the row's position. */
  sample(fraction: number, options?: { readonly seed?: number }): Frame<Row> {
    return this.verb("sample", valueArguments([fraction]), options);
  }

  /** Pairs rows with those of another frame: `join(other, { on: "id" })`, or `{ on: (l, r) => l.a.lt(r.b) }`. */
  join<
    Right,
    Key extends SharedName<Row, Right> = never,
    How extends JoinKind = "inner",
    Suffix extends string = "",
    Indicator extends string = never,
  >(
    right: Query<Right>,
    options: JoinOptions<Row, Right, Key, How, Suffix, Indicator>,
  ): Frame<Joined<Row, Right, Key, How, Suffix, Indicator>> {
    return this.verb("join", [positional(tableSyntax(right)), ...joinArguments(options)]);
  }

  /** Pairs each row with the other frame's latest row at or before it. Neither needs sorting. */
  joinAsof<
    Right,
    On extends SharedName<Row, Right>,
    By extends SharedName<Row, Right> = never,
    Suffix extends string = "",
  >(
    right: Query<Right>,
    options: AsofOptions<On, By, Suffix>,
  ): Frame<Joined<Row, Right, On | By, "left", Suffix, never>> {
    return this.verb("join_asof", [positional(tableSyntax(right))], options);
  }

  /** Appends the rows of other frames, matching columns by name. */
  concat<Others extends readonly unknown[]>(
    ...others: { [Position in keyof Others]: Query<Others[Position]> }
  ): Frame<Rows.Concatenated<Row | Others[number]>> {
    return this.verb("concat", others.map(tableSyntax).map(positional));
  }

  /** Gives a row for each item of a list. Empty and null lists give none. */
  explode<const Name extends Rows.NameOfKind<Row, readonly unknown[]>>(column: Name): Frame<Rows.Exploded<Row, Name>> {
    return this.verb("explode", itemArguments([column]));
  }

  /** Replaces a record column by its fields. */
  unnest<const Name extends Rows.NameOfKind<Row, object>>(column: Name): Frame<Rows.Unnested<Row, Name>> {
    return this.verb("unnest", itemArguments([column]));
  }

  /** Gives a row for each of these columns, with its `name` and `value`. Null values give none unless kept. */
  unpivot<Column extends ColumnName<Row>, Name extends string = "name", Value extends string = "value">(
    ...columns: (Column | Rows.UnpivotOptions<Name, Value>)[]
  ): Frame<Extended<Without<Row, Column>, Record<Name, string> & Record<Value, Row[Column]>>> {
    return this.verb("unpivot", itemArguments(columns));
  }

  /** Inserts a row of nulls for each missing time between a group's first and last. */
  upsample<Time extends ColumnName<Row>, By extends ColumnName<Row> = never>(
    column: Time,
    options: {
      readonly every: Input<Duration | Numeric>;
      readonly by?: By | readonly By[];
      /** Whose clocks the steps go by, as for local midnights. */
      readonly tz?: string;
    },
  ): Frame<Extended<Rows.Nullable<Row>, Pick<Row, Time | By>>> {
    return this.verb("upsample", itemArguments([column]), options);
  }

  /** Changes how rows are split: into a number of partitions, to a size such as `"64MB"`, or by columns. */
  repartition(options: {
    readonly partitions?: number;
    readonly size?: string | number;
    readonly by?: ColumnName<Row> | readonly ColumnName<Row>[];
  }): Frame<Row> {
    return this.verb("repartition", [], options);
  }

  /** Keeps the rows for which a function, which may be async, returns true. Columns that it doesn't name aren't read. */
  filterRows(fn: (row: Row) => Awaitable<boolean | null | undefined>): Frame<Row> {
    return this.verb("filter", [positional(rowCall("filterRows", fn, "bool"))]);
  }

  /** Replaces each row with what a function, which may be async, returns. Columns that it doesn't name aren't read. */
  mapRows<const Schema extends SchemaSpec>(
    fn: (row: Row) => Awaitable<RowFor<Schema>>,
    schema: Schema,
  ): Frame<RowOf<Schema>> {
    const name = "mapped row";
    const mapped = this.verb("select", [
      { kind: "column", name: { text: name }, value: rowCall("mapRows", fn, schema) },
    ]);
    return mapped.verb("unnest", itemArguments([name]));
  }

  /** Replaces each partition with the table, rows or columns that a function returns. Without `schema`, the columns stay. */
  mapPartitions<const Schema extends SchemaSpec | undefined = undefined>(
    fn: (table: Table<Row>, partition: number) => Awaitable<Partition<Schema extends undefined ? Row : RowOf<Schema>>>,
    schema?: Schema,
  ): Frame<Schema extends undefined ? Row : RowOf<Schema>> {
    return this.verb("map_partitions", [positional(partitionFunction(fn))], { schema });
  }

  /** Gives a row of statistics for each column. */
  describe(): Frame<Rows.Description> {
    return this.verb("describe", []);
  }

  /** Fails the run, saying why, if a condition is false or null for any row. */
  assert(condition: Predicate<Row>, why?: string): Frame<Row> {
    return this.verb("assert", [expressionArgument(condition), ...valueArguments(why === undefined ? [] : [why])]);
  }

  /** Writes the rows when it is computed, which gives a report: `await frame.write(parquet("out/")).compute()`. */
  write(target: Query<unknown>, options?: WriteOptions<Row>): Query<WriteReport> {
    if (typeof target === "string") throw misuse("`write` needs a format", "pass `csv(path)` or `parquet(path)`");
    return this.verb("write", [positional(tableSyntax(target))], options);
  }

  /** Computes the rows now and keeps them on the client, so that frames made from the result don't compute them again. */
  async persist(options?: ComputeOptions): Promise<Frame<Row>> {
    return new Frame(await this.persistSyntax(options));
  }

  /** @internal */
  override decorate(error: unknown): unknown {
    return addExcerpts(error, textsIn(this.syntax));
  }

  /** @internal Only a public method may call this, so that the span is that of the user's call. */
  verb<Result>(name: string, args: readonly Argument[], options?: object): Frame<Result> {
    const call = locatedCall(name, [...args, ...optionArguments(options)], this.verb);
    return new Frame({ kind: "pipeline", source: this.syntax, verbs: [call] });
  }
}

export type WriteOptions<Row> =
  | { readonly mode?: Exclude<WriteMode, "merge">; readonly key?: undefined }
  /** Replaces the rows that have the new rows' keys, and adds the others. */
  | { readonly mode: "merge"; readonly key: ColumnName<Row> | readonly ColumnName<Row>[] };

/** Overrides for how partial results are combined. They never change the answer. */
export interface PlannerOptions {
  /** How many partial results one task combines. */
  readonly splitEvery?: number;
  /** How many partitions the result has. */
  readonly splitOut?: number;
}

type Label<Value> = Value extends string | number | bigint | boolean | null ? `${Value}` : string;

type Pivoted<Value, Cells> =
  Cells extends OfKind<unknown>
    ? Record<Label<Value>, ValueOf<Cells>>
    : { [Name in keyof Cells & string as `${Label<Value>}_${Name}`]: ValueOf<Cells[Name]> };

/** A frame between `groupby` and the verb that makes a row of each group. */
export class GroupedFrame<Row, Keys> {
  /** @internal */
  constructor(
    /** @internal */
    private readonly frame: Frame<unknown>,
  ) {}

  /** Gives a row for each group: its keys, then these aggregates. */
  agg<New extends Definitions>(
    columns: (columns: Columns<Row>) => New,
    options?: PlannerOptions,
  ): Frame<Extended<Keys, Defined<New>>> {
    return this.frame.verb("agg", columnArguments(columns), options);
  }

  /** Gives a column for each listed value: `pivot("year", (c) => c.sales.sum(), { values: [2023, 2024] })`. */
  pivot<Cells extends OfKind<unknown> | Definitions, const Value extends AnyInput>(
    column: ColumnName<Row>,
    cells: (columns: Columns<Row>) => Cells,
    options: PlannerOptions & { readonly values: readonly Value[] },
  ): Frame<Extended<Keys, Pivoted<Value, Cells>>> {
    return this.frame.verb("pivot", [positional(columnSyntax(column)), ...itemArguments([cells])], options);
  }
}
