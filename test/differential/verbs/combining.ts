// Random verbs that read two tables.

import type { Choices } from "../../support/choices.js";
import { expression, kindsMeeting, widenedSql } from "../expressions.js";
import { aliases, type Item, itemsOf, Pipeline } from "../pipeline.js";
import { merged, named, sqlType, type Term, term } from "../terms.js";
import { derive, distinct, filter, groupby, keepFirst, keepOneRow, narrow, setIndex } from "./rows.js";
import { maybe, type Verb } from "./verb.js";

const MOST_ASOF_PAIRS = 40_000;

/** A short pipeline over either table, with columns of new names. */
function otherSide(p: Pipeline, choices: Choices): Pipeline {
  const other = new Pipeline(p.program, choices.pick(["b", "b", "a"]));
  for (let verbs = choices.below(3); verbs > 0; verbs--)
    choices.pick([filter, narrow, derive, groupby, setIndex, distinct])(other, choices);
  other.select(other.columns.map((column) => [p.program.freshName(), column]));
  return other;
}

function nested(p: Pipeline): string {
  return p.tdq.replaceAll("\n", " ");
}

/** Pairs of columns of one kind, or if `mixed` of kinds that widen to one; no column twice. */
function keyPairs(p: Pipeline, other: Pipeline, choices: Choices, most: number, mixed = false): [Term, Term][] {
  const suits = (a: Term, b: Term) => a.kind === b.kind || (mixed && kindsMeeting(a.kind).includes(b.kind));
  const candidates = p.scope(choices).columns.flatMap((a) =>
    other
      .scope(choices)
      .columns.filter((b) => suits(a, b))
      .map((b): [Term, Term] => [a, b]),
  );
  const pairs = candidates.length > 0 ? choices.some(candidates, most) : [];
  return pairs.filter(([a, b], i) => pairs.findIndex((pair) => pair[0] === a || pair[1] === b) === i);
}

/** Gives the right columns of the pairs the names of the left ones. */
function renameKeys(other: Pipeline, pairs: readonly [Term, Term][]): void {
  other.select(
    other.columns.map((column) => [(pairs.find(([, b]) => b.tdq === column.tdq)?.[0] ?? column).tdq, column]),
  );
}

/** At least the number of rows that one row of each side matches, and of the pairs in all. */
interface Matches {
  readonly ofLeftRow: number;
  readonly ofRightRow: number;
  readonly pairs: number;
}

/** Thins the other side out, if the join could be too large. */
function limitMatches(p: Pipeline, other: Pipeline, keys: readonly [Term, Term][]): Matches {
  // Widening can make different values equal.
  const alike = keys.filter(([a, b]) => a.kind === b.kind);
  const ofRightRow = Math.max(1, Math.min(p.rows, ...alike.map(([a]) => p.repeatsOf(a))));
  const matches = (): Matches => {
    const ofLeftRow = Math.max(1, Math.min(other.rows, ...alike.map(([, b]) => other.repeatsOf(b))));
    return { ofLeftRow, ofRightRow, pairs: Math.min(p.rows * ofLeftRow, other.rows * ofRightRow) };
  };
  const { mostRows } = p.program;
  if (matches().pairs <= mostRows) return matches();
  other.settleOrder();
  if (alike.length > 0) keepOneRow(other, [alike[0][1].tdq], "first");
  else keepFirst(other, Math.ceil(mostRows / p.rows));
  return matches();
}

export const join: Verb = (p, choices) => {
  const other = otherSide(p, choices);
  const how = choices.pick(["inner", "left", "right", "full", "semi", "anti", "inner", "left", "cross"]);
  const pairs = how === "cross" || choices.oneIn(10) ? [] : keyPairs(p, other, choices, 2, choices.oneIn(3));
  const matches = limitMatches(p, other, pairs);
  const keepsRight = how !== "semi" && how !== "anti";
  const isKey = (column: Term): boolean => pairs.some(([, b]) => b.tdq === column.tdq);
  const merges = pairs.length > 0 && pairs.every(([a, b]) => a.kind === b.kind) && choices.oneIn(2);
  let [left, right] = [itemsOf(p.columns), itemsOf(other.columns)];
  let tests: Term[];
  if (merges) {
    renameKeys(other, pairs);
    const sides = pairs.map(([a, b]) => widenedSql(named(`l.${a.sql}`, a), named(`r.${a.sql}`, b)));
    tests = pairs.map(([a], i) => term("bool", a.tdq, sides[i].join(" = ")));
    right = right.filter(([, column]) => !isKey(column));
    left = left.map(([name, column]) => {
      const i = pairs.findIndex(([a]) => a === column);
      if (i < 0) return [name, column];
      return [name, { ...merged(name, ...pairs[i]), sql: keepsRight ? `coalesce(${sides[i]})` : sides[i][0] }];
    });
  } else {
    tests = pairs.map(([a, b]) => term("bool", `${a.tdq} == ${b.tdq}`, widenedSql(a, b).join(" = ")));
    const [a, b] = pairs.find((pair) => pair.every(({ kind }) => kind === "int")) ?? [];
    // Keys that must be worked out first.
    if (a && b && choices.oneIn(2)) {
      const same = (side: "tdq" | "sql"): string => `-${a[side]} == -${b[side]}`;
      tests[pairs.findIndex(([key]) => key === a)] = term("bool", same("tdq"), same("sql"));
    }
    const columns = [...p.scope(choices).columns, ...other.scope(choices).columns];
    if (tests.length === 0 || choices.oneIn(2)) {
      const test = expression({ choices, columns }, "bool");
      tests.push(term("bool", `(${test.tdq} == true)`, test.sql));
    }
  }
  const on = merges ? `[${tests.map((test) => test.tdq).join(", ")}]` : tests.map((test) => test.tdq).join(" and ");
  const validate = merges && matches.ofLeftRow === 1 && choices.oneIn(3) ? ', validate: "m:1"' : "";
  const options = `${how === "cross" ? "" : `, on: ${on}`}${validate}, how: "${how}"${maybe(choices, "broadcast", [false, false, true])}`;
  const items = keepsRight ? [...left, ...right] : left;
  const matching = how === "cross" ? "" : `ON ${tests.map((test) => test.sql).join(" AND ")}`;
  p.apply(
    `join(${nested(other)}${options})`,
    `SELECT 0 AS o, ${aliases(items)} FROM ${p.table} l ${how} JOIN ${other.table} r ${matching}`,
    items.map(([name, value]) => named(name, value)),
  );
  p.ordered = false;
  if (!keepsRight) return;
  const rows = matches.pairs + p.rows + other.rows;
  p.multiply(matches.ofLeftRow);
  other.multiply(matches.ofRightRow);
  p.repeats = new Map([...p.repeats, ...other.repeats]);
  if (merges) for (const [key] of pairs) p.repeats.delete(key.tdq);
  p.rows = rows;
};

export const joinAsof: Verb = (p, choices) => {
  const other = otherSide(p, choices);
  other.settleOrder();
  // The SQL compares each pair of rows.
  if (p.rows * other.rows > MOST_ASOF_PAIRS) keepFirst(other, Math.ceil(MOST_ASOF_PAIRS / p.rows));
  const pairs = keyPairs(p, other, choices, 3).filter(([a]) => a.kind !== "decimal");
  const on = pairs.find(([a]) => /^(int|date|time)/.test(a.kind))?.[0].tdq;
  if (on === undefined) return;
  const keys = pairs.map(([a]) => a.tdq);
  const by = keys.filter((name) => name !== on);
  renameKeys(other, pairs);
  keepOneRow(other, keys, "first");
  const added = other.columns.filter((column) => !keys.includes(column.tdq));
  const isWhole = p.columns.some(({ tdq, kind }) => tdq === on && kind.startsWith("int"));
  const direction = choices.pick(isWhole ? ["backward", "forward", "nearest"] : ["backward", "forward"]);
  const tolerance = isWhole && choices.oneIn(3) ? choices.pick([1, 0, 10]) : undefined;
  const distance = `abs(l.${on}::HUGEINT - r.${on})`;
  const side = { backward: `l.${on} >= r.${on}`, forward: `l.${on} <= r.${on}` }[direction] ?? `${distance} >= 0`;
  const tests = [...by.map((name) => `l.${name} = r.${name}`), side];
  if (tolerance !== undefined) tests.push(`${distance} <= ${tolerance}`);
  const options = `, direction: "${direction}"${by.length > 0 ? `, by: [${by.join(", ")}]` : ""}${tolerance === undefined ? "" : `, tolerance: ${tolerance}`}`;
  const preference = { backward: `r.${on} DESC`, forward: `r.${on}` }[direction] ?? `${distance}, r.${on}`;
  const nearest = `row_number() OVER (PARTITION BY l.id ORDER BY ${preference})`;
  const outputs = [...p.names.map((name) => `l.${name}`), ...added.map((column) => column.sql)];
  p.apply(
    `join_asof(${nested(other)}, on: ${on}${options})`,
    `SELECT 0 AS o, ${outputs} FROM (SELECT *, row_number() OVER () AS id FROM ${p.table}) l
     LEFT JOIN ${other.table} r ON ${tests.join(" AND ")} QUALIFY ${nearest} = 1`,
    [...p.columns, ...added],
  );
  p.ordered = false;
};

export const concat: Verb = (p, choices) => {
  p.keep(choices.some(p.scope(choices).columns, 4));
  const other = otherSide(p, choices);
  const values = p.columns.map((column) => expression(other.scope(choices), column.kind, 1));
  other.select(p.names.map((name, i): Item => [name, values[i]]).reverse());
  const columns = p.columns.map((column, i) => merged(column.tdq, column, values[i]));
  const cells = columns.map(({ sql, kind, scale }) => `${sql}::${sqlType(kind, scale)} AS ${sql}`);
  const both = [p, other]
    .map(({ table }, side) => `SELECT ${side} AS side, o, ${cells} FROM ${table}`)
    .join(" UNION ALL ");
  p.apply(
    `concat(${nested(other)})`,
    `SELECT row_number() OVER (ORDER BY side, o) AS o, ${p.names} FROM (${both})`,
    columns,
  );
  p.ordered &&= other.ordered;
  p.rows += other.rows;
  p.repeats.clear();
};

export const scalar: Verb = (p, choices) => {
  const other = otherSide(p, choices);
  const x = choices.pick(other.scope(choices).columns);
  const value = term(
    x.kind,
    `scalar(${nested(other)} | agg(m = max(${x.tdq})))`,
    `SELECT max(${x.sql}) FROM ${other.table}`,
    x.bound,
    x.scale,
  );
  p.derive(p.program.freshName(), value);
};

/** Enough rows to fill several batches, and to spill under a small budget. */
export const multiply: Verb = (p, choices) => {
  const [copies, name] = [choices.pick([3, 20, 200]), p.program.freshName()];
  if (p.rows * copies > p.program.mostRows) return;
  p.apply(
    `join(from range(${copies}, partitions: ${choices.pick([1, 3])}) | rename(${name} = i), how: "cross")`,
    `SELECT * FROM ${p.table}, range(${copies}) r(${name})`,
    [...p.columns, named(name, term("int", "", "", copies))],
  );
  p.ordered = false;
  p.multiply(copies);
};
