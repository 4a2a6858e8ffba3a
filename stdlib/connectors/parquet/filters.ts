// What a Parquet scan is told of its filters: their code, and what each row group's statistics say of them.
import { compilePredicate } from "../../../compiler/codegen/expression/index.js";
import type { Catalog } from "../../../compiler/lower/connector.js";
import { columnsOf, conjunction, conjunctsOf, type Expr } from "../../../compiler/plan/expr.js";
import type { Leading } from "../../../compiler/plan/plan.js";
import { formatExpr } from "../../../compiler/plan/print.js";
import { rangeOf } from "../../../compiler/plan/ranges.js";
import { mayPass } from "../../../runtime/formats/binary/bounds.js";
import type { NumberRange } from "../../../runtime/formats/parquet/read/filters.js";
import type {
  ChunkSummary,
  ColumnLimit,
  ConditionSpec,
  ParquetScanSpec,
  RowGroupRead,
} from "../../../runtime/formats/parquet/read/scan.js";
import { layoutOf } from "../../../runtime/vector/column.js";
import { type Field, fieldOf, findColumn, formatName, positionOf, type Schema } from "../../../runtime/vector/types.js";
import { compareValues, type Value } from "../../../runtime/vector/value.js";
import type { FileScan } from "../files/format.js";
import { type BoundsLookup, mayMatch, mustMatch } from "../files/skipping.js";
import type { Group } from "./statistics.js";

/** Each costs a read of each Bloom filter. */
const MAX_LISTED_VALUES = 16;

export class ScanFilters {
  /** Terms that read the same columns are evaluated together. */
  private readonly conditions: readonly { readonly predicate: Expr; readonly positions: readonly number[] }[];
  private readonly limits: readonly ColumnLimit[];

  /** `read` has the scan's columns, and then those that only its filters read. */
  constructor(
    private readonly scan: FileScan<unknown>,
    private readonly read: Schema,
  ) {
    const byColumns = new Map<string, { terms: Expr[]; positions: number[] }>();
    for (const term of scan.conditions) {
      const positions = [...columnsOf(term)].map((name) => positionOf(read, name)).sort((a, b) => a - b);
      const terms = byColumns.get(positions.join())?.terms ?? [];
      byColumns.set(positions.join(), { terms: [...terms, term], positions });
    }
    this.conditions = [...byColumns.values()].map(({ terms, positions }) => ({
      predicate: conjunction(terms),
      positions,
    }));
    const implied = [...columnsOf(conjunction(scan.conditions))].flatMap((name): ColumnLimit[] => {
      const range = rangeOf(scan.conditions, name);
      if (!range) return [];
      const position = positionOf(read, name);
      const values = listedValues(scan.conditions, read[position]);
      return [{ position, filter: { ...range, keepsNulls: false }, values }];
    });
    const published = scan.runtimeFilters.map(({ id, column }) => ({
      position: positionOf(read, column),
      filter: { id },
    }));
    this.limits = [...implied, ...published];
  }

  /** For `explain`. */
  get reasons(): string[] {
    const { conditions, runtimeFilters } = this.scan;
    const learnt = [...new Set(runtimeFilters.map(({ column }) => formatName(column)))];
    return [
      ...(conditions.length > 0 ? [`decodes only the rows where ${formatExpr(conjunction(conditions))}`] : []),
      ...(learnt.length > 0 ? [`skips rows by what later steps learn of ${learnt.join(", ")}`] : []),
    ];
  }

  spec(catalog: Catalog): ParquetScanSpec {
    const { read, limits } = this;
    const conditions = this.conditions.map(({ predicate, positions }): ConditionSpec => {
      const schema = positions.map((position) => read[position]);
      const range = numberRangeOf(predicate, schema[0]);
      return range ? { range, positions } : { ...compilePredicate(schema, predicate, catalog), positions };
    });
    return { types: read.map(({ type }) => type), outputs: this.scan.columns.length, conditions, limits };
  }

  /** Of each file's row groups, those that statistics don't rule out. */
  wanted(files: readonly (readonly Group[])[]): Group[][] {
    const { node, runtimeFilters } = this.scan;
    const tests = runtimeFilters.flatMap(({ column, leading }) =>
      leading ? leadingTest(files.flat(), fieldOf(this.read, column), leading) : [],
    );
    const isWanted = (group: Group): boolean =>
      mayMatch(node.hints, this.boundsIn(group)) && tests.every((passes) => passes(group));
    return files.map((groups) => groups.filter(isWanted));
  }

  factsOf(group: Group): Pick<RowGroupRead, "areMet" | "summaries"> {
    const { file, info } = group;
    const summaries = this.limits.map(({ position, filter, values }): ChunkSummary => {
      const field = this.read[position];
      return {
        bounds: "id" in filter ? file.bounds(info, field) : undefined,
        pages: file.pageIndex(info, field),
        bloom: values && file.bloomFilter(info, field),
      };
    });
    return { areMet: this.conditions.map(({ predicate }) => mustMatch(predicate, this.boundsIn(group))), summaries };
  }

  private boundsIn({ file, info }: Group): BoundsLookup {
    return (name) => {
      const field = this.read[findColumn(this.read, name)];
      return field && file.bounds(info, field);
    };
  }
}

/** Tells whether a row group may hold one of the leading rows. It can't if enough rows of others surely come before it. */
function leadingTest(groups: readonly Group[], field: Field, leading: Leading): (group: Group) => boolean {
  const { descending, nullsFirst, count } = leading;
  const lasts = groups.flatMap(({ file, info, rows }) => {
    const { min, max, nulls, nan } = file.bounds(info, field);
    const last = descending ? min : nan ? undefined : max;
    return last === undefined || nulls !== "none"
      ? []
      : { last, rows: Math.max(0, rows - (file.deletions?.count ?? 0)) };
  });
  lasts.sort((a, b) => (descending ? -1 : 1) * compareValues(field.type, a.last, b.last));
  let sureRows = 0;
  for (const { last, rows } of lasts) {
    sureRows += rows;
    if (sureRows < count) continue;
    const filter = { [descending ? "min" : "max"]: last, keepsNulls: nullsFirst };
    return ({ file, info }) => mayPass(field.type, filter, file.bounds(info, field));
  }
  return () => true;
}

/** The few values of a column that some terms let pass, if one is `==` or `in`. */
function listedValues(terms: readonly Expr[], { name }: Field): Value[] | undefined {
  for (const term of terms) {
    const range = rangeOf([term], name);
    if (!range || term.kind !== "call") continue;
    if (term.name === "eq") return [range.min as Value];
    const list = term.args[1];
    if (term.name !== "is_in" || list.kind !== "literal") continue;
    const values = (list.value as Value[]).filter((value) => value !== null);
    if (values.length <= MAX_LISTED_VALUES) return values;
  }
  return undefined;
}

/** The doubles for which a predicate holds, if it only compares a number column with numbers that doubles tell apart. */
function numberRangeOf(predicate: Expr, { name, type }: Field): NumberRange | undefined {
  let [least, most] = [-Infinity, Infinity];
  for (const term of conjunctsOf(predicate)) {
    const range = layoutOf(type) === "number" ? rangeOf([term], name) : undefined;
    const end = range?.min ?? range?.max;
    if (term.kind !== "call" || term.name === "is_in" || typeof end !== "number") return undefined;
    if (!(Math.abs(end) < Number.MAX_SAFE_INTEGER)) return undefined;
    const isStrict = term.name === "lt" || term.name === "gt";
    if (range?.min !== undefined) least = Math.max(least, isStrict ? nextAbove(end) : end);
    if (range?.max !== undefined) most = Math.min(most, isStrict ? -nextAbove(-end) : end);
  }
  return [least, most];
}

function nextAbove(number: number): number {
  if (number === 0) return Number.MIN_VALUE;
  const bits = new BigInt64Array(Float64Array.of(number).buffer);
  bits[0] += number > 0 ? 1n : -1n;
  return new Float64Array(bits.buffer)[0];
}
