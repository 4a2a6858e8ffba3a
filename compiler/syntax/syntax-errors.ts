import { EOF, type IToken, tokenMatcher } from "chevrotain";
import type { Diagnostic } from "../../runtime/errors.js";
import * as T from "./tokens.js";

/** Where parsing stopped. */
export interface Mismatch {
  /** Empty when a statement or verb was complete, and more followed. */
  readonly expected: string;
  readonly tokens: readonly IToken[];
  /** The position of the offending token; the number of tokens, if they ran out. */
  readonly at: number;
}

/** Words a syntax error, guessing the remedy from the tokens around it. */
export function describeMismatch(mismatch: Mismatch, file: string): Diagnostic {
  const { expected, tokens, at } = mismatch;
  const found: IToken | undefined = tokens[at];
  const hint = hintFor(mismatch);
  if (!found) {
    const last = tokens[at - 1];
    return { code: "syntax", message: `expected ${expected} after ${quote(last)}`, hint, span: T.spanOf(file, last) };
  }
  const message = expected ? `expected ${expected}, found ${quote(found)}` : `unexpected ${quote(found)}`;
  return { code: "syntax", message, hint, span: T.spanOf(file, found) };
}

function quote({ image, tokenType }: IToken): string {
  if (image.length > 40) return tokenType.LABEL ?? tokenType.name;
  return image.startsWith("`") ? image : `\`${image}\``;
}

function hintFor({ expected, tokens, at }: Mismatch): string | undefined {
  const [before, found, after] = [at - 1, at, at + 1].map((position) => tokens[position]?.tokenType ?? EOF);
  const word = tokens[at]?.image ?? "";
  const wantsOperand = /^(an expression|an item|a name|a table)/.test(expected);
  if (found === T.Word && word !== word.toLowerCase() && T.KEYWORDS.has(word.toLowerCase())) {
    return `keywords are in lower case: \`${word.toLowerCase()}\``;
  }
  if (at === 0) return "a statement starts with `from`, `let`, `param` or `import`";
  if (found === T.Dot && after === T.Digits) return "write a zero before the point, as in 0.5";
  if (before === T.Dot && tokens[at - 2]?.tokenType === T.Digits) return "write a digit after the point, as in 1.0";
  if (T.KEYWORDS.has(word) && found !== T.Word && (wantsOperand || after === T.Assign)) return reservedHint(word);
  if (before === T.From && at > 1 && found !== T.Text) return reservedHint("from");
  if (expected === "a table") return 'name a table or a source, such as `csv("orders.csv")`';
  if (expected === "`(`") return `a verb is a call: \`${tokens[at - 1].image}(…)\``;
  if (expected === "`null`") return "`is` tests only for null; compare with `==`";
  if (expected === "`:`" && found === T.Assign) return "a record is written `{name: value}`";
  if (found === T.Text && /^(an item or `}`|a name)/.test(expected)) return "a name is bare or in backticks";
  if (word === "*" && before === T.OpenParen)
    return "there is no `*`: `count()` counts rows, and `derive` keeps all columns";
  if (wantsOperand) return found === EOF ? unclosedHint(tokens, at) : undefined;
  if (found === T.Assign) return "compare with `==`; only a plain name can stand before `=`";
  if (tokens[at] && tokenMatcher(tokens[at], T.Comparison)) return "comparisons don't chain; join them with `and`";
  if (found === T.OpenParen && tokens[at - 2]?.tokenType === T.Dot) return "functions are not methods: write `f(x)`";
  if (word === "as") return "name a column with `name = value`";
  if (!expected && found === T.Word && after === T.OpenParen) return "put `|` before each verb";
  if (!expected && T.nestingOf(tokens[at]) < 0) return "it closes nothing; remove it";
  if (before === T.Word && found === T.Word) return "add a comma or an operator; a name with spaces needs backticks";
  return unclosedHint(tokens, at);
}

function reservedHint(word: string): string {
  return `\`${word}\` is reserved; to use it as a name, put it in backticks`;
}

function unclosedHint(tokens: readonly IToken[], at: number): string | undefined {
  if (tokens[at] && tokens[at].tokenType !== T.Pipe && T.nestingOf(tokens[at]) >= 0) return undefined;
  for (let i = at - 1, depth = 0; i >= 0; i--) {
    depth += T.nestingOf(tokens[i]);
    if (depth > 0) return `the \`${tokens[i].image}\` at ${tokens[i].startLine}:${tokens[i].startColumn} is still open`;
  }
  return undefined;
}
