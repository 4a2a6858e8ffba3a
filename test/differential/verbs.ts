// Random verbs. Each adds to a pipeline, or leaves it alone when its columns don't suit.
import { aggregate, aggregateTerm, orderKeys, summable, windowTerm } from "./aggregates.js";
import { constant, expression, someKind, widenedSql } from "./expressions.js";
import { aliases, assignments, type Item, itemsOf, Pipeline } from "./pipeline.js";
import { type Choices, named, sqlType, type Term, term } from "./terms.js";

type Verb = (pipeline: Pipeline, choices: Choices) => void;

const MAX_ROWS = 30_000;

/** Sometimes an option, which must not change the answer. */
function maybe(choices: Choices, name: string, values: readonly unknown[]): string {
  return choices.oneIn(2) ? `, ${name}: ${choices.pick(values)}` : "";
}

const filter: Verb = (p, choices) => {
  const test = expression(p.scope(choices), "bool");
  // Without this, most tables would be empty after a few verbs.
  const { tdq, sql } = choices.oneIn(2) ? term("bool", `${test.tdq} ?? true`, `coalesce(${test.sql}, true)`) : test;
  p.apply(`filter(${tdq})`, `SELECT * FROM ${p.table} WHERE ${sql}`);
};

const derive: Verb = (p, choices) => {
  const scope = p.scope(choices);
  const name = choices.oneIn(4) ? choices.pick(p.names) : p.program.freshName();
  p.derive(name, expression(scope, someKind(scope), 3));
};

const select: Verb = (p, choices) => {
  const scope = p.scope(choices);
  const computed: Item = [p.program.freshName(), expression(scope, someKind(scope))];
  p.select([...itemsOf(choices.some(p.columns, 4)), computed]);
};

const renameOrDrop: Verb = (p, choices) => {
  const [old, name] = [choices.pick(p.columns), p.program.freshName()];
  if (choices.oneIn(2) && p.scope(choices).columns.length > 1) {
    p.select(itemsOf(p.columns.filter((column) => column !== old)), `drop(${old.tdq})`);
  } else {
    const items = p.columns.map((column): Item => [column === old ? name : column.tdq, column]);
    p.select(items, `rename(${name} = ${old.tdq})`);
  }
};

const groupby: Verb = (p, choices) => {
  if (choices.oneIn(4)) p.settleOrder();
  const scope = p.scope(choices);
  const keys = choices.oneIn(5) ? [] : itemsOf(choices.some(scope.columns, 3));
  if (choices.oneIn(5)) keys.push([p.program.freshName(), expression(scope, choices.pick(["int", "bool"] as const))]);
  const calls = choices.times(4, () => aggregate(scope, p.rows)).filter((call) => p.ordered || !call.readsOrder);
  const items = calls.map((call): Item => [p.program.freshName(), aggregateTerm(scope, call)]);
  if (items.every(([, value]) => value.fuzzy))
    items.push([p.program.freshName(), term("int", "count()", "count(*)", p.rows)]);
  const tuning =
    maybe(choices, "split_every", [2, 3]) + (keys.length > 0 ? maybe(choices, "split_out", [1, 2, 5]) : "");
  const grouping = keys.length > 0 ? `groupby(${assignments(keys)}) | ` : "";
  const groups = keys.length > 0 ? ` GROUP BY ${keys.map((_, i) => i + 1)}` : "";
  const all = [...keys, ...items];
  p.apply(
    `${grouping}agg(${assignments(items)}${tuning})`,
    `SELECT 0 AS o, * FROM (SELECT ${aliases(all)} FROM ${p.table}${groups})`,
    all.map(([name, value]) => named(name, value)),
  );
  p.ordered = keys.length === 0;
  p.rows = keys.length === 0 ? 1 : p.rows;
};

const sort: Verb = (p, choices) => {
  p.settleOrder();
  const nullsFirst = choices.oneIn(3);
  const keys = orderKeys(p.scope(choices), nullsFirst ? "FIRST" : "LAST");
  const verb = `sort(${keys.map((key) => key.tdq).join(", ")}${nullsFirst ? ', nulls: "first"' : ""})`;
  p.reorder(
    verb,
    keys.map((key) => key.sql),
  );
};

const setIndex: Verb = (p, choices) => {
  const { ordered } = p;
  const key = choices.pick(p.scope(choices).columns);
  p.reorder(`set_index(${key.tdq}${maybe(choices, "partitions", [2, 1, 3, 7])})`, [key.sql]);
  p.ordered = ordered;
  if (choices.oneIn(3)) {
    const bounds = choices.times(2, () => constant(choices, key.kind));
    const tests = [widenedSql(key, bounds[0]).join(" >= "), widenedSql(key, bounds.at(-1) as Term).join(" <= ")];
    p.apply(
      `loc(${bounds.map((bound) => bound.tdq).join(", ")})`,
      `SELECT * FROM ${p.table} WHERE ${tests.join(" AND ")}`,
    );
  } else if (choices.oneIn(4)) p.apply("reset_index()");
};

const take: Verb = (p, choices) => {
  p.settleOrder();
  const [count, skip] = [choices.pick([5, 1, 12, 3, 0, 2500]), choices.pick([0, 0, 1, 4])];
  p.apply(
    `take(${count}${skip ? `, skip: ${skip}` : ""})`,
    `SELECT * FROM ${p.table} ORDER BY o LIMIT ${count} OFFSET ${skip}`,
  );
  p.rows = Math.min(p.rows, count);
};

function keepOneRow(p: Pipeline, keys: readonly string[], keep: string, written = keys): void {
  const window = `row_number() OVER (PARTITION BY ${keys} ORDER BY o ${keep === "last" ? "DESC" : ""})`;
  p.apply(`distinct(${[...written, `keep: "${keep}"`].join(", ")})`, `SELECT * FROM ${p.table} QUALIFY ${window} = 1`);
}

const distinct: Verb = (p, choices) => {
  const keep = choices.pick(["first", "last"]);
  if (choices.oneIn(2)) {
    p.settleOrder();
    keepOneRow(
      p,
      choices.some(p.scope(choices).columns, 2).map((key) => key.tdq),
      keep,
    );
  } else {
    p.keep(choices.some(p.scope(choices).columns, 3));
    keepOneRow(p, p.names, keep, []);
  }
};

const window: Verb = (p, choices) => {
  p.settleOrder();
  for (const value of choices.times(2, () => windowTerm(p.scope(choices), p.rows)))
    p.derive(p.program.freshName(), value);
};

/** A short pipeline over either table, with columns of new names. */
function otherSide(p: Pipeline, choices: Choices): Pipeline {
  const other = new Pipeline(p.program, choices.pick(["b", "b", "a"]));
  for (let verbs = choices.below(3); verbs > 0; verbs--)
    choices.pick([filter, derive, groupby, setIndex, distinct])(other, choices);
  other.select(other.columns.map((column) => [p.program.freshName(), column]));
  return other;
}

function nested(p: Pipeline): string {
  return p.tdq.replaceAll("\n", " ");
}

function merged(name: string, a: Term, b: Term): Term {
  return { ...named(name, a), bound: Math.max(a.bound, b.bound), scale: Math.max(a.scale, b.scale) };
}

/** Pairs of columns of one kind, no column twice. */
function keyPairs(p: Pipeline, other: Pipeline, choices: Choices, most: number): [Term, Term][] {
  const candidates = p.scope(choices).columns.flatMap((a) =>
    other
      .scope(choices)
      .columns.filter((b) => b.kind === a.kind)
      .map((b): [Term, Term] => [a, b]),
  );
  const pairs = candidates.length > 0 ? choices.some(candidates, most) : [];
  return pairs.filter(([a, b], i) => pairs.findIndex((pair) => pair[0] === a || pair[1] === b) === i);
}

/** Gives the right columns of the pairs the names of the left ones. */
function renameKeys(other: Pipeline, pairs: readonly [Term, Term][]): void {
  other.select(other.columns.map((column) => [(pairs.find(([, b]) => b === column)?.[0] ?? column).tdq, column]));
}

const join: Verb = (p, choices) => {
  const other = otherSide(p, choices);
  if (p.rows * other.rows > MAX_ROWS) return;
  const how = choices.pick(["inner", "left", "right", "full", "semi", "anti", "inner", "left", "cross"]);
  const pairs = how === "cross" ? [] : keyPairs(p, other, choices, 2);
  const keepsRight = how !== "semi" && how !== "anti";
  const merges = pairs.length > 0 && choices.oneIn(2);
  let [left, right] = [itemsOf(p.columns), itemsOf(other.columns)];
  let tests: Term[];
  if (merges) {
    renameKeys(other, pairs);
    const sides = pairs.map(([a, b]) => widenedSql(named(`l.${a.sql}`, a), named(`r.${a.sql}`, b)));
    tests = pairs.map(([a], i) => term("bool", a.tdq, sides[i].join(" = ")));
    right = right.filter(([, column]) => !pairs.some(([, b]) => b === column));
    left = left.map(([name, column]) => {
      const i = pairs.findIndex(([a]) => a === column);
      if (i < 0) return [name, column];
      return [name, { ...merged(name, ...pairs[i]), sql: keepsRight ? `coalesce(${sides[i]})` : sides[i][0] }];
    });
  } else {
    tests = pairs.map(([a, b]) => term("bool", `${a.tdq} == ${b.tdq}`, widenedSql(a, b).join(" = ")));
    const columns = [...p.scope(choices).columns, ...other.scope(choices).columns];
    if (choices.oneIn(5)) tests = [];
    if (tests.length === 0 || choices.oneIn(2)) {
      const test = expression({ choices, columns }, "bool");
      tests.push(term("bool", `(${test.tdq} == true)`, test.sql));
    }
  }
  const on = merges ? `[${tests.map((test) => test.tdq).join(", ")}]` : tests.map((test) => test.tdq).join(" and ");
  const options = `${how === "cross" ? "" : `, on: ${on}`}, how: "${how}"${maybe(choices, "broadcast", [false, false, true])}`;
  const items = keepsRight ? [...left, ...right] : left;
  const matching = how === "cross" ? "" : `ON ${tests.map((test) => test.sql).join(" AND ")}`;
  p.apply(
    `join(${nested(other)}${options})`,
    `SELECT 0 AS o, ${aliases(items)} FROM ${p.table} l ${how} JOIN ${other.table} r ${matching}`,
    items.map(([name, value]) => named(name, value)),
  );
  p.ordered = false;
  if (keepsRight) p.rows = (p.rows + 1) * (other.rows + 1);
};

const joinAsof: Verb = (p, choices) => {
  const other = otherSide(p, choices);
  other.settleOrder();
  const pairs = keyPairs(p, other, choices, 3).filter(([a]) => a.kind !== "decimal");
  const on = pairs.find(([a]) => ["int", "int64", "date", "timestamp"].includes(a.kind))?.[0].tdq;
  if (on === undefined) return;
  const keys = pairs.map(([a]) => a.tdq);
  const by = keys.filter((name) => name !== on);
  renameKeys(other, pairs);
  keepOneRow(other, keys, "first");
  const added = other.columns.filter((column) => !keys.includes(column.tdq));
  const forward = choices.oneIn(2);
  const tests = [...by.map((name) => `l.${name} = r.${name}`), `l.${on} ${forward ? "<=" : ">="} r.${on}`];
  const options = (by.length > 0 ? `, by: [${by.join(", ")}]` : "") + (forward ? ', direction: "forward"' : "");
  const nearest = `row_number() OVER (PARTITION BY l.id ORDER BY r.${on} ${forward ? "" : "DESC"})`;
  const outputs = [...p.names.map((name) => `l.${name}`), ...added.map((column) => column.sql)];
  p.apply(
    `join_asof(${nested(other)}, on: ${on}${options})`,
    `SELECT 0 AS o, ${outputs} FROM (SELECT *, row_number() OVER () AS id FROM ${p.table}) l
     LEFT JOIN ${other.table} r ON ${tests.join(" AND ")} QUALIFY ${nearest} = 1`,
    [...p.columns, ...added],
  );
  p.ordered = false;
};

const concat: Verb = (p, choices) => {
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
};

const scalar: Verb = (p, choices) => {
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

const explode: Verb = (p, choices) => {
  if (p.rows * 10 > MAX_ROWS) return;
  const [list, name] = [expression(p.scope(choices), "list", 1), p.program.freshName()];
  p.derive(name, term("list", `slice(${list.tdq}, 0, 10)`, `(${list.sql})[1:10]`, list.bound));
  const items = `SELECT * REPLACE (unnest(${name}) AS ${name}), generate_subscripts(${name}, 1) AS item FROM ${p.table}`;
  const columns = p.columns.map((column): Term => (column.tdq === name ? { ...column, kind: "int" } : column));
  p.apply(`explode(${name})`, `SELECT row_number() OVER (ORDER BY o, item) AS o, ${p.names} FROM (${items})`, columns);
  p.rows *= 10;
};

const unnest: Verb = (p, choices) => {
  const record = p.columns.find((column) => column.kind === "record");
  if (!record) return derive(p, choices);
  const [a, b] = [p.program.freshName(), p.program.freshName()];
  const fields: Item[] = [
    [a, term("int", a, `${record.sql}.a`, record.bound)],
    [b, term("string", b, `${record.sql}.b`)],
  ];
  const items = p.columns.flatMap((column) => (column === record ? fields : itemsOf([column])));
  p.select(items, `unnest(${record.tdq}) | rename(${a} = a, ${b} = b)`);
};

const pivot: Verb = (p, choices) => {
  const scope = p.scope(choices);
  const [key, test, x] = [choices.pick(scope.columns), expression(scope, "bool", 1), summable(scope, p.rows)];
  const [label, ...values] = [0, 1, 2].map(() => p.program.freshName());
  p.derive(
    label,
    term(
      "string",
      `if(${test.tdq}, "${values[0]}", "${values[1]}")`,
      `if(${test.sql}, '${values[0]}', '${values[1]}')`,
    ),
  );
  const sums = values.map(
    (name): Item => [name, { ...x, sql: `(sum(${x.sql}) FILTER (${label} = '${name}'))::${sqlType(x.kind, x.scale)}` }],
  );
  p.apply(
    `groupby(${key.tdq}) | pivot(${label}, sum(${x.tdq}), values: ${JSON.stringify(values)})`,
    `SELECT 0 AS o, ${key.sql}, ${aliases(sums)} FROM ${p.table} GROUP BY ${key.sql}`,
    [key, ...values.map((name) => named(name, x))],
  );
  p.ordered = false;
};

const unpivot: Verb = (p, choices) => {
  if (p.rows * 2 > MAX_ROWS) return;
  const scope = p.scope(choices);
  const kind = choices.pick(["int", "string", "float"] as const);
  const [first, second, name, value] = [0, 1, 2, 3].map(() => p.program.freshName());
  const [kept, a, b] = [p.columns, expression(scope, kind, 1), expression(scope, kind, 1)];
  p.derive(first, a);
  p.derive(second, b);
  const others = kept.map((column) => column.tdq);
  const halves = [first, second].map(
    (half) =>
      `SELECT o, ${others}, '${half}' AS ${name}, ${half} AS ${value} FROM ${p.table} WHERE ${half} IS NOT NULL`,
  );
  p.apply(
    `unpivot(${first}, ${second}) | select(${others.join(", ")}, ${name} = name, ${value} = value)`,
    halves.join(" UNION ALL "),
    [...kept, named(name, term("string", "", "")), merged(value, a, b)],
  );
  p.ordered = false;
  p.rows *= 2;
};

const repartition: Verb = (p, choices) => {
  const by = choices.oneIn(2) ? `, by: ${choices.pick(p.scope(choices).columns).tdq}` : "";
  p.apply(`repartition(partitions: ${choices.pick([2, 1, 3, 5, 9, 35])}${by})`);
  p.ordered &&= by === "";
};

const assert: Verb = (p, choices) => {
  const { tdq } = choices.pick(p.scope(choices).columns);
  p.apply(`assert(same(${tdq}, ${tdq}), "a value is the same as itself")`);
};

/** Enough rows to fill several batches, and to spill under a small budget. */
const multiply: Verb = (p, choices) => {
  const [copies, name] = [choices.pick([3, 20, 200]), p.program.freshName()];
  if (p.rows * copies > 6000) return;
  p.apply(
    `join(from range(${copies}, partitions: ${choices.pick([1, 3])}) | rename(${name} = i), how: "cross")`,
    `SELECT * FROM ${p.table}, range(${copies}) r(${name})`,
    [...p.columns, named(name, term("int", "", "", copies))],
  );
  p.ordered = false;
  p.rows *= copies;
};

const withoutOracle: Verb = (p, choices) => {
  p.settleOrder();
  p.program.hasOracle = false;
  if (choices.oneIn(2)) return p.apply(`sample(0.6, seed: ${choices.below(10)})`);
  const [x, name] = [expression(p.scope(choices), "int", 1), p.program.freshName()];
  p.derive(name, term("int", `${x.tdq} % 10`, x.sql, 10));
  p.apply(`upsample(${name}, every: 2)`);
  p.rows += 10;
};

const COMMON = [filter, derive, groupby, join, window];

/** The common ones appear several times, to be picked more often. */
export const VERBS: readonly Verb[] = [
  ...[
    ...COMMON,
    ...COMMON,
    ...COMMON,
    derive,
    derive,
    filter,
    sort,
    sort,
    take,
    take,
    distinct,
    distinct,
    setIndex,
    setIndex,
  ],
  ...[select, renameOrDrop, joinAsof, concat, concat, scalar, explode, unnest, pivot, unpivot],
  ...[repartition, repartition, assert, multiply, withoutOracle],
];
