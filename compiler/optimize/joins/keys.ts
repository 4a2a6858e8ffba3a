import { findColumn, sameType } from "../../../runtime/column/types.js";
import { passThrough, projectOf } from "../../plan/build.js";
import { canFail, columnsOf, type Expr } from "../../plan/expr.js";
import type { Join, Plan } from "../../plan/plan.js";

export function readsOnly(expr: Expr, side: Plan): boolean {
  return [...columnsOf(expr)].every((name) => findColumn(side.schema, name) >= 0);
}

/** `stem`, or else `stem` with the first number that makes it free. */
export function freeName(stem: string, isTaken: (name: string) => boolean): string {
  let name = stem;
  for (let number = 2; isTaken(name); number++) name = `${stem}_${number}`;
  return name;
}

/** The join with one more pair of keys, if `term` equates something of one side with something of the other. */
export function withKeyFrom(join: Join, term: Expr): Join | undefined {
  if (term.kind !== "call" || term.name !== "eq" || canFail(term)) return undefined;
  const [a, b] = readsOnly(term.args[0], join.left) ? term.args : [term.args[1], term.args[0]];
  const linksSides = readsOnly(a, join.left) && readsOnly(b, join.right) && [a, b].every((x) => columnsOf(x).size > 0);
  if (!linksSides || !sameType(a.type, b.type)) return undefined;
  const [left, leftKey] = asColumn(join.left, a, join.right);
  const [right, rightKey] = asColumn(join.right, b, left);
  if (join.leftKeys.some((key, i) => key === leftKey && join.rightKeys[i] === rightKey)) return join;
  return { ...join, left, right, leftKeys: [...join.leftKeys, leftKey], rightKeys: [...join.rightKeys, rightKey] };
}

function asColumn(side: Plan, expr: Expr, other: Plan): [Plan, string] {
  if (expr.kind === "column") return [side, expr.name];
  const name = freeName("key", (taken) => [side, other].some(({ schema }) => findColumn(schema, taken) >= 0));
  return [projectOf(side, [...passThrough(side.schema), { name, expr }]), name];
}
