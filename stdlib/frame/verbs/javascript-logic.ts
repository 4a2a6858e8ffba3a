/**
 * An expression is an object, so `a && b` is `b` and `a === 1` is false, and neither leaves a trace when the callback
 * runs. Only its text shows the slip. No plan depends on that text, so a miss costs nothing but the warning.
 */
import { userSpan } from "./caller.js";

const REMEDIES: Readonly<Record<string, string>> = {
  "&&": "a.and(b)",
  "||": "a.or(b)",
  "??": "a.coalesce(b)",
  "?": "ifElse(a, b, c)",
  "===": "a.eq(b) or a.isNull()",
  "!==": "a.ne(b) or a.isNotNull()",
  "!": "a.not()",
};

const STRINGS_AND_COMMENTS = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`(?:\\.|[^`\\])*`|\/\/.*|\/\*[\s\S]*?\*\//g;
/** Such as `.price.mul(2).gt(sqrt(x))`, with brackets nested two deep. */
const CHAIN = String.raw`(?:\s*\.[\w$]+(?:\((?:[^()]|\([^()]*\))*\))?)+`;

const warned = new Set<string>();

/** The first of JavaScript's operators that a callback's text applies to one of its columns. */
export function misusedOperator(callback: string): string | undefined {
  if (!/&&|\|\||[?!]|===/.test(callback)) return undefined;
  const code = callback.replace(STRINGS_AND_COMMENTS, '""');
  const head = /^\(?\s*(\w+)\s*(?:,\s*(\w+)\s*)?\)?\s*=>/.exec(code);
  const body = head && code.slice(head[0].length);
  // An inner function or a declaration could give the name another meaning.
  if (!body || /=>|\b(function|const|let|var)\b/.test(body)) return undefined;
  const column = `(?<![\\w$.])(?:${head.slice(1).filter(Boolean).join("|")})${CHAIN}`;
  const found = new RegExp(String.raw`(!)\s*${column}|${column}\s*(&&|\|\||\?\?|\?(?!\.)|[=!]==)`).exec(body);
  return found?.[1] ?? found?.[2];
}

export function warnOfJavaScriptLogic(callback: string): void {
  const operator = misusedOperator(callback);
  if (operator === undefined || warned.has(callback)) return;
  warned.add(callback);
  const span = userSpan();
  const message = `JavaScript's \`${operator}\` doesn't look at a column's values, so the result is probably wrong`;
  const options = { type: "TdqWarning", code: "javascript-operator", detail: `write ${REMEDIES[operator]}` };
  process.emitWarning(span ? `${span.file}:${span.line}: ${message}` : message, options);
}
