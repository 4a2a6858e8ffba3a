/** Conditions as SQL, only where the database gives the same answer as tdq for every row, null included. */
import { type CallExpr, type ColumnExpr, type Expr, sizeOf } from "../../../compiler/plan/expr.js";
import type { DataType, Field } from "../../../runtime/vector/types.js";
import type { Value } from "../../../runtime/vector/value.js";
import { scaleOf } from "../../../runtime/vector/values/cast.js";

/** A column, with the SQL for each use of it. */
export interface SqlColumn extends Field {
  /** Gives its values as the scan decodes them. */
  readonly selected: string;
  /** Is null where it is. */
  readonly nullable: string;
  /** Is equal to a constant, or in order with it, just where it is in tdq. Absent if nothing is. */
  readonly equated?: string;
  readonly ordered?: string;
  /** Its type comes from its values. */
  readonly isProbed?: boolean;
}

/** The SQL for a value that a column is compared with; undefined if the database can't be given it exactly. */
export type ConstantWriter<Column> = (type: DataType, value: Value, column: Column) => string | undefined;

/** Each operator, and the one that means the same with its sides swapped. */
const COMPARISONS: ReadonlyMap<string, readonly [string, string]> = new Map([
  ["eq", ["=", "="]],
  ["ne", ["<>", "<>"]],
  ["lt", ["<", ">"]],
  ["le", ["<=", ">="]],
  ["gt", [">", "<"]],
  ["ge", [">=", "<="]],
]);

/** Databases limit the depth of an expression and the number of its constants. */
const MOST_NODES = 200;
const MOST_MEMBERS = 1000;

/** Whether a cast keeps every value, so that the database may compare the column as it is. */
function isLossless(from: DataType, to: DataType): boolean {
  if (to.kind === "decimal") return ["int", "int64", "decimal"].includes(from.kind) && scaleOf(from) <= to.scale;
  return ["int int64", "int float", "date timestamp"].includes(`${from.kind} ${to.kind}`);
}

function columnIn(expr: Expr): ColumnExpr | undefined {
  if (expr.kind !== "call") return expr.kind === "column" ? expr : undefined;
  const [inner] = expr.args;
  const isPlain = !expr.user && expr.args.length === 1 && Object.keys(expr.settings ?? {}).length === 0;
  return isPlain && expr.name === expr.type.kind && inner.kind === "column" && isLossless(inner.type, expr.type)
    ? inner
    : undefined;
}

/** Constants are written in the order in which they stand in the text. */
export function conditionSql<Column extends SqlColumn>(
  condition: Expr,
  columns: readonly Column[],
  writeConstant: ConstantWriter<Column>,
): string | undefined {
  const columnOf = (expr: Expr): Column | undefined => {
    const name = columnIn(expr)?.name;
    return columns.find((column) => column.name === name);
  };
  const joined = (parts: readonly (string | undefined)[], separator: string): string | undefined =>
    parts.includes(undefined) ? undefined : `(${parts.join(separator)})`;

  function comparison(operator: string, left: Expr, right: Expr): string | undefined {
    const column = columnOf(left);
    const operand = operator === "=" || operator === "<>" ? column?.equated : column?.ordered;
    if (!column || !operand || right.kind !== "literal" || right.value === null) return undefined;
    const constant = writeConstant(right.type, right.value, column);
    return constant && `${operand} ${operator} ${constant}`;
  }

  function membership({ args: [value, list] }: CallExpr): string | undefined {
    const column = columnOf(value);
    const items = list.kind === "literal" ? ((list.value ?? []) as readonly Value[]) : [];
    if (!column?.equated || items.length === 0 || items.length > MOST_MEMBERS) return undefined;
    const constants = items.map((item) => (item === null ? "NULL" : writeConstant(value.type, item, column)));
    const members = joined(constants, ", ");
    return members && `${column.equated} IN ${members}`;
  }

  function write(expr: Expr): string | undefined {
    if (expr.kind === "column") return comparison("=", expr, { kind: "literal", type: expr.type, value: true });
    if (expr.kind === "literal" || expr.user) return undefined;
    const [first, second] = expr.args;
    const [operator, mirrored] = COMPARISONS.get(expr.name) ?? [];
    if (operator && mirrored)
      return first.kind === "literal" ? comparison(mirrored, second, first) : comparison(operator, first, second);
    switch (expr.name) {
      case "and":
      case "or":
        return joined(expr.args.map(write), ` ${expr.name.toUpperCase()} `);
      case "not": {
        const opposite = write(first);
        return opposite && `NOT (${opposite})`;
      }
      case "is_null": {
        const column = columnOf(first);
        return column && `${column.nullable} IS NULL`;
      }
      default:
        return expr.name === "is_in" ? membership(expr) : undefined;
    }
  }

  return sizeOf(condition) > MOST_NODES ? undefined : write(condition);
}
