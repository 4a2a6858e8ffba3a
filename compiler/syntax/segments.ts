import type { IToken } from "chevrotain";
import * as T from "./tokens.js";

/** Splits tokens into statements, also where a bracket was left open, so that one error can't hide the next. */
export function splitStatements(tokens: readonly IToken[]): IToken[][] {
  const statements: IToken[][] = [];
  let depth = 0;
  tokens.forEach((token, i) => {
    const current = statements.at(-1);
    if (!current || startsStatement(token, tokens[i - 1], current[0], depth)) {
      statements.push([token]);
      depth = 0;
    } else current.push(token);
    depth = Math.max(0, depth + T.nestingOf(token));
  });
  return statements;
}

function startsStatement(token: IToken, previous: IToken, first: IToken, depth: number): boolean {
  const { tokenType: type } = token;
  if (type !== T.From && type !== T.Let && type !== T.Param && type !== T.Import) return false;
  const startsLine = token.startLine !== previous.startLine;
  const isMisusedName = !startsLine && (depth > 0 || (previous === first && T.KEYWORDS.has(first.image)));
  if (isMisusedName) return false;
  if (type !== T.From) return true;
  if (first.tokenType === T.Import) return previous.tokenType !== T.CloseBrace;
  const leadsValue = depth > 0 ? [T.Assign, T.Colon, T.Comma, T.OpenParen] : [T.Assign];
  return !leadsValue.includes(previous.tokenType);
}

/** Splits a statement before each verb of its outermost pipeline. */
export function splitVerbs(tokens: readonly IToken[]): IToken[][] {
  const parts: IToken[][] = [[]];
  let depth = 0;
  /** The depth of the outermost inner pipeline that is still open. */
  let innerAt = Number.POSITIVE_INFINITY;
  for (const token of tokens) {
    depth = Math.max(0, depth + T.nestingOf(token));
    if (depth < innerAt) innerAt = token.tokenType === T.From && depth > 0 ? depth : Number.POSITIVE_INFINITY;
    if (token.tokenType === T.Pipe && depth < innerAt && parts[0].length > 0) {
      parts.push([]);
      depth = 0;
    }
    parts[parts.length - 1].push(token);
  }
  return parts;
}
