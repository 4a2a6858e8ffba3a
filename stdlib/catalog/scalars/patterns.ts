import type { CallSite } from "../../../compiler/catalog/definition.js";
import { type Operand, rangeArguments } from "../../../compiler/codegen/expression/operand.js";
import type { RowCode } from "../../../compiler/codegen/expression/row-code.js";
import type { CallExpr, CallSettings, Expr } from "../../../compiler/plan/expr.js";
import { BOOL, type DataType, INT, listOf, STRING } from "../../../runtime/column/types.js";
import type { Failure } from "../../../runtime/frame/expression/failure.js";
import { compileRegex } from "../../../runtime/frame/expression/strings.js";
import { argumentOf, argumentsOf, callOf, constantOf, constantText, type Definition, inCategory } from "./define.js";

/** Code for a compiled pattern: made once if it is constant, and otherwise once for each text that the rows hold. */
function compiled(code: RowCode, pattern: Operand, compile: (text: string) => string): string {
  if (pattern.form === "literal") return code.state("pattern", compile(code.constant("source", pattern.value ?? "")));
  const cache = code.state("patterns", `new ${code.call("PatternCache", `(source) => ${compile("source")}`)}`);
  return `${cache}.get(${code.value(pattern)})`;
}

const REGEX_HINT = 'regular expressions are JavaScript\'s; a raw string such as r"\\d+" keeps its backslashes';
const BAD_REGEX: Failure = { code: "bad-regex", message: "{1} is not a regular expression", hint: REGEX_HINT };

/** Binds a call whose second argument is a regular expression. `check` sees one that is constant. */
function bindRegex(
  site: CallSite,
  type: DataType,
  [s, pattern, ...rest]: readonly Expr[],
  settings: CallSettings = {},
  check?: (regex: RegExp) => void,
): Expr {
  const flags = constantText(site, "flags") ?? "";
  if (!/^(?!.*(.).*\1)[ims]*$/.test(flags)) {
    site.fail("bad-regex", `${JSON.stringify(flags)} are no flags`, { at: "flags", hint: "the flags are i, m and s" });
  }
  const known = site.constant(pattern);
  if (typeof known?.value === "string") {
    const regex = compileRegex(known.value, flags);
    const message = `${JSON.stringify(known.value)} is not a regular expression`;
    if (!regex) return site.fail("bad-regex", message, { at: 1, hint: REGEX_HINT });
    check?.(regex);
  }
  return callOf(site, type, [s, known ?? pattern, ...rest], { canFail: !known, settings: { ...settings, flags } });
}

/** Evaluates the arguments, with the second as a `RegExp`. */
function regexOperands(call: CallExpr, code: RowCode, extraFlags = ""): { args: Operand[]; values: string[] } {
  const args = code.evaluateAll(call.args);
  const flags = code.constant("flags", `${call.settings?.flags}${extraFlags}`);
  const lookup = compiled(code, args[1], (source) => code.call("compileRegex", source, flags));
  const regex = code.define("regex", lookup);
  const checked = code.failIf(
    call,
    args,
    { ...args[1], nulls: code.nullsOf(args) },
    `${regex} === undefined`,
    BAD_REGEX,
  );
  return { args: [checked], values: args.map((arg, i) => (i === 1 ? regex : code.value(arg))) };
}

function bindExtraction(site: CallSite, type: DataType): Expr {
  const group = (constantOf(site, 2, site.args[2]?.type.kind === "string" ? STRING : INT) ?? 0) as number | string;
  const args = [argumentOf(site, 0, STRING), argumentOf(site, 1, STRING)];
  return bindRegex(site, type, args, { group }, (regex) => {
    // An empty alternative always matches, and so shows the groups.
    const match = new RegExp(`|${regex.source}`, regex.flags).exec("") as RegExpExecArray;
    if (typeof group === "string" ? group in (match.groups ?? {}) : group >= 0 && group < match.length) return;
    const hint = `its groups are 0, the whole match, to ${match.length - 1}`;
    site.fail("bad-regex", `the regular expression has no group ${JSON.stringify(group)}`, { at: 2, hint });
  });
}

function extraction(name: string, all: boolean, summary: string, example: Definition["example"]): Definition {
  return {
    name,
    signature: `${name}(s, regex, group = 0, flags:)`,
    summary,
    example,
    arity: [2, 3],
    options: ["flags"],
    bind: (site) => bindExtraction(site, all ? listOf(STRING) : STRING),
    emit(call, code) {
      const { args, values } = regexOperands(call, code, all ? "g" : "");
      const group = code.constant("group", call.settings?.group);
      return code.nullable(call, args, code.call(all ? "extractMatches" : "extractMatch", ...values, group));
    },
  };
}

export const patternFunctions = inCategory("Text", [
  {
    name: "like",
    signature: "like(s, pattern, escape:)",
    summary:
      "Whether a whole string fits a SQL pattern, where `%` is any text and `_` any one character. " +
      "After the `escape:` character, they stand for themselves.",
    example: ['like("green tea", "%ee_ t%")', "true"],
    arity: [2, 2],
    options: ["escape"],
    bind(site) {
      const character = constantText(site, "escape");
      if (character !== undefined && [...character].length !== 1) {
        site.fail("bad-option", "`escape:` must be one character", { at: "escape", hint: 'for one, `escape: "!"`' });
      }
      const settings = character === undefined ? undefined : { escape: character };
      return callOf(site, BOOL, argumentsOf(site, STRING), { settings });
    },
    emit(call, code) {
      const [s, pattern] = code.evaluateAll(call.args);
      const character = code.constant("escape", call.settings?.escape ?? null);
      const matcher = compiled(code, pattern, (source) => `new ${code.call("LikePattern", source, character)}`);
      return code.guarded(call, [s, pattern], `${matcher}.matches(${rangeArguments(code.range(s))})`);
    },
  },
  {
    name: "matches",
    signature: "matches(s, regex, flags:)",
    summary: "Whether a regular expression matches anywhere in a string. The flags are any of `i`, `m` and `s`.",
    example: ['matches("Order 66", r"^order \\d+$", flags: "i")', "true"],
    arity: [2, 2],
    options: ["flags"],
    bind: (site) => bindRegex(site, BOOL, argumentsOf(site, STRING)),
    emit(call, code) {
      const { args, values } = regexOperands(call, code);
      return code.guarded(call, args, `${values[1]}.test(${values[0]})`);
    },
  },
  extraction("extract", false, "A group, by number or name, of the first match; null without one.", [
    'extract("id=42;", r"id=(\\d+)", 1)',
    '"42"',
  ]),
  extraction("extract_all", true, "A list of a group of each match.", [
    'extract_all("1 and 22", r"\\d+")',
    '["1","22"]',
  ]),
  {
    name: "replace_regex",
    signature: "replace_regex(s, regex, new, flags:)",
    summary: "Replaces each match. In `new`, `$1` stands for a group, `$&` for the match and `$$` for a dollar sign.",
    example: ['replace_regex("a1 b2", r"(\\w)(\\d)", "$2$1")', '"1a 2b"'],
    arity: [3, 3],
    options: ["flags"],
    bind: (site) => bindRegex(site, STRING, argumentsOf(site, STRING)),
    emit(call, code) {
      const { args, values } = regexOperands(call, code, "g");
      return code.guarded(call, args, `${values[0]}.replace(${values[1]}, ${values[2]})`);
    },
  },
]);
