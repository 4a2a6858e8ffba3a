import { eastAsianWidth } from "get-east-asian-width";

const SHORT_ESCAPES: Readonly<Record<string, string>> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** Text that is safe on a terminal: control characters, and those that reorder or break a line, become escapes. */
export function printable(text: string): string {
  return text.replace(
    /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu,
    (character) => SHORT_ESCAPES[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** Made on first use: it loads Unicode tables, which would slow every start. */
let graphemes: Intl.Segmenter | undefined;

/** How many terminal cells printable text takes. */
export function displayWidth(text: string): number {
  // Latin letters, and the rule and ellipsis that tables are drawn with.
  if (/^[ -~\u00af-\u02ff─…]*$/.test(text)) return text.length;
  graphemes ??= new Intl.Segmenter();
  let width = 0;
  for (const { segment } of graphemes.segment(text)) {
    if (/\p{Emoji_Presentation}|\ufe0f/u.test(segment)) width += 2;
    else if (!/^[\p{Mark}\p{Format}]/u.test(segment)) width += eastAsianWidth(segment.codePointAt(0) as number);
  }
  return width;
}
