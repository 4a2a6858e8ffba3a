import type { IToken } from "chevrotain";
import { endOf } from "../tokens.js";
import type { Layout } from "./layout.js";

/** Ties each comment to a token, and hands it out once: the outermost construct that asks gets it. */
export class Comments {
  private readonly leading = new Map<IToken | undefined, IToken[]>();
  private readonly trailing = new Map<IToken, IToken>();

  constructor(text: string, tokens: readonly IToken[], comments: readonly IToken[]) {
    let next = 0;
    for (const comment of comments) {
      while (next < tokens.length && tokens[next].startOffset < comment.startOffset) next++;
      const previous: IToken | undefined = tokens[next - 1];
      const earlier = this.leading.get(tokens[next]);
      if (earlier) earlier.push(comment);
      else if (previous && !this.trailing.has(previous) && lineBreaksBetween(text, previous, comment) === 0) {
        this.trailing.set(previous, comment);
      } else this.leading.set(tokens[next], [comment]);
    }
  }

  /** The comments on lines of their own before a token; without a token, those that end the text. */
  takeLeading(token: IToken | undefined): readonly IToken[] {
    const comments = this.leading.get(token) ?? [];
    this.leading.delete(token);
    return comments;
  }

  before(token: IToken): Layout[] {
    return this.takeLeading(token).map(({ image }) => ({ kind: "comment", text: image, ownLine: true }));
  }

  after(token: IToken): Layout[] {
    const comment = this.trailing.get(token);
    this.trailing.delete(token);
    return comment ? [{ kind: "comment", text: comment.image, ownLine: false }] : [];
  }
}

export function lineBreaksBetween(text: string, first: IToken, second: IToken): number {
  return text.slice(endOf(first), second.startOffset).split(/\r\n?|\n/).length - 1;
}
