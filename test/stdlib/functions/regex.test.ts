// The kernel's regular expressions, against JavaScript's own.
import { deepStrictEqual } from "node:assert";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { type CallExpr, type Expr, literal } from "../../../compiler/plan/expr.js";
import { heapBytes } from "../../../runtime/kernels/heap.js";
import { STRING } from "../../../runtime/vector/types.js";
import type { Value } from "../../../runtime/vector/value.js";
import { batchOf, bindExprs, projectorOf, region, sample, textOf } from "./support.js";

test.after.each(() => region.clear());

const ATOMS = String.raw`a a b ab k é 😀 \. . \w \W \s \d [ab] [^a] [a-zé] \p{Lu} \n`.split(" ");
const QUANTIFIERS = ["", "", "", ..."* + ? *? +? ?? {2} {1,2} {0,2}? {2,}".split(" ")];
const { choice: patterns } = fc.letrec<{ choice: string; term: string }>((tie) => ({
  choice: fc
    .array(fc.array(tie("term"), { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 2 })
    .map((branches) => branches.map((terms) => terms.join("")).join("|")),
  term: fc.oneof(
    { maxDepth: 2 },
    {
      weight: 6,
      arbitrary: fc.tuple(fc.constantFrom(...ATOMS), fc.constantFrom(...QUANTIFIERS)).map((parts) => parts.join("")),
    },
    { weight: 1, arbitrary: fc.constantFrom("^", "$", "\\b") },
    {
      weight: 1,
      arbitrary: fc
        .tuple(fc.constantFrom("(?=", "(?!", "(?<=", "(?<!"), tie("choice"), fc.constant(")"))
        .map((parts) => parts.join("")),
    },
    {
      weight: 3,
      arbitrary: fc
        .tuple(fc.constantFrom("(", "(?:"), tie("choice"), fc.constant(")"), fc.constantFrom(...QUANTIFIERS))
        .map((parts) => parts.join("")),
    },
  ),
}));

const REGEX_CALLS = bindExprs(
  "{s: string}",
  'matches(s, "(a)")',
  'extract(s, "(a)", 1)',
  'extract_all(s, "(a)", 1)',
  `replace_regex(s, "(a)", "<$1|$&|$$|$'>")`,
);

/** What those four calls give with another pattern. */
function matched(pattern: string, flags: string, texts: string[]): Value[][] {
  const exprs = (REGEX_CALLS.exprs as CallExpr[]).map(
    (call): Expr => ({
      ...call,
      args: call.args.with(1, literal(STRING, pattern)),
      settings: { ...call.settings, flags },
    }),
  );
  return projectorOf(REGEX_CALLS.schema, exprs)(batchOf(REGEX_CALLS.schema, texts));
}

function assertMatchesAsJavaScript(pattern: string, flags: string, texts: string[]): void {
  const [once, all] = [new RegExp(pattern, `${flags}u`), new RegExp(pattern, `${flags}gu`)];
  // V8 also tries assertions between the halves of a character, which the standard doesn't.
  const kept = texts.filter((s) => s.replace(all, "|$&|").isWellFormed());
  const expected = [
    kept.map((s) => once.test(s)),
    kept.map((s) => once.exec(s)?.[1] ?? null),
    kept.map((s) => Array.from(s.matchAll(all), (match) => match[1] ?? null)),
    kept.map((s) => s.replace(all, "<$1|$&|$$|$'>")),
  ];
  deepStrictEqual({ [String(once)]: matched(pattern, flags, kept) }, { [String(once)]: expected });
  region.clear();
}

const COUNT = Number(process.env.TDQ_PATTERNS ?? 150);
const withGroup = (pattern: string): string => (/\((?!\?)/.test(pattern) ? pattern : `(${pattern})`);
const flagSets = fc.constantFrom("", "", "i", "m", "s");
const TEXTS = sample(textOf([..."aaabbB1. \néÉ😀\u212a"], 10), 20);

test("regular expressions match as JavaScript's do", () => {
  for (const [pattern, flags] of sample(fc.tuple(patterns, flagSets), COUNT))
    assertMatchesAsJavaScript(withGroup(pattern), flags, TEXTS);
});

test("back-references match as JavaScript's do, in either direction and any case", () => {
  const texts = [...TEXTS, "aA", "abAB", "éÉ", "k\u212a", "ſS", "ßẞ", "σςΣ", "ıI", "aabaab"];
  for (const pattern of [String.raw`(.+)\1`, String.raw`(?<=\1(.))`, String.raw`(a\1|b)+`, String.raw`(?<n>.)\k<n>`])
    for (const flags of ["", "i"]) assertMatchesAsJavaScript(pattern, flags, texts);
  for (const [pattern, flags] of sample(fc.tuple(patterns, flagSets), COUNT / 3, 2))
    assertMatchesAsJavaScript(withGroup(pattern).replaceAll(/\\d|k|\\n|😀/gu, "\\1"), flags, texts);
});

test("matches stay the same once the matcher notes its choices", () => {
  const texts = sample(textOf([..."aaaaaab é"], 8), 30).map((s) => `${"a".repeat(9)} ${s}`);
  for (const pattern of ["(a+)+b", "(a|aa|b)+?é", "(\\w*)\\w*\\w*b|", "(?:(a{1,3})|[^a])*?a*a*c|(b)", ".*.*(é.*)b"])
    assertMatchesAsJavaScript(pattern, "", texts);
  // The first alternative never matches, but uses up the steps that are free.
  const afterTildes = TEXTS.map((s) => "~".repeat(11) + s);
  for (const [pattern, flags] of sample(fc.tuple(patterns, flagSets), COUNT, 3)) {
    const narrowed = withGroup(pattern).replaceAll(/\\W|\[\^a\]|(?<!\\)\./g, "[^~]");
    assertMatchesAsJavaScript(`(?:~+)+!|${narrowed}`, flags, afterTildes);
  }
});

test("a long list of words matches the first that fits", () => {
  const words = fc.array(textOf([..."aabAé."], 4), { minLength: 8, maxLength: 60, size: "max" });
  for (const [list, flags] of sample(fc.tuple(words, flagSets), 20))
    assertMatchesAsJavaScript(`(${list.join("|")})b`, flags, TEXTS);
});

// This thread refuses a kernel that takes over 20 million steps, so these show that the steps are linear.
test("patterns that backtrack badly end, on texts of any length", () => {
  const [sentence, spaces] = [`${"so many words ".repeat(2000)}!`, `${" ".repeat(50_000)}x`];
  const cases: [pattern: string, text: string, found: boolean][] = [
    [String.raw`^(\w+\s?)+$`, sentence, false],
    [String.raw`^(\w*\s*)*$`, sentence, false],
    [String.raw`^((\w*)*|\s?)+$`, sentence, false],
    [String.raw`^(?=(?:\w+\s?)+$)()`, sentence, false],
    [String.raw`(\s+)$`, spaces, false],
    [String.raw`(?=.*x)(\s)\d`, spaces, false],
    [String.raw`(?!.*y)(?<!y.*)(x)|(?<!y.*)(?!.*y)\d`, spaces, true],
    [String.raw`(?<=^ *) (?= *x)(?=\S)()`, spaces, true],
  ];
  for (const [pattern, text, found] of cases) assert.equal(matched(pattern, "", [text])[0], [found], pattern);
});

test("a run that opens a pattern is passed in one try, and the workspace is given back", () => {
  const texts = sample(textOf([..."aab@ é"], 12), 40);
  for (const pattern of ["(\\w+)@", "\\b(b|@)", "([^ ]*?)b$", "(?:a{2,}(?<=^a+)|b)()", "(a+)\\1@", "(\\w{2,})(?=é)"])
    assertMatchesAsJavaScript(pattern, "", texts);
  const before = heapBytes();
  assert.equal(matched("^(a|b)*$", "", ["ab".repeat(100_000)])[0], [true]);
  assert.ok(heapBytes() - before < 3e6, `${heapBytes() - before} bytes`);
});

test("patterns and replacements can come from columns, and fail only in the rows that reach them", () => {
  const { schema, exprs } = bindExprs(
    "{s: string, p: string, r: string}",
    "try(replace_regex(s, p, r))",
    "try(extract_all(s, p))",
    'if(p == "(", "none", extract(s, p))',
    'p == "(" or matches(s, p)',
  );
  const batch = batchOf(
    schema,
    ["a1é2", "x", "ab", "b", null],
    ["\\d|É|é", "(", "(a)", "c", "("],
    ["-", "", "$2", "", ""],
  );
  assert.equal(projectorOf(schema, exprs)(batch), [
    ["a---", null, null, "b", null],
    [["1", "é", "2"], null, ["a"], [], null],
    ["1", "none", "a", null, "none"],
    [true, true, true, false, true],
  ]);
  const strict = bindExprs("{s: string, p: string, r: string}", 'r == "-" or matches(s, p)');
  assert.throws(() => projectorOf(schema, strict.exprs)(batch), /"\(" is not a regular expression/);
});

test.run();
