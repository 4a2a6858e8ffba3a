// The words by which a line shows that it is about a table, and not of it.
import type { SplitRow } from "./fields.js";

/** What starts a comment in a file that has any. With a space after it, it rarely starts a value. */
export const COMMENT_MARK = "#";
export const SPACED_COMMENT_MARK = "# ";

export const TOTAL_LABEL = /^(?:grand )?(?:totals?|sum|summe|gesamt(?:summe|ergebnis)?|totale|totaal)\b/i;

export const FOOTNOTE =
  /^\(?[\d,]+ (?:rows?|records?)\b|^(?:sources?|notes?|quelle) ?:|^©|^(?:generated|exported) (?:at|by|from|on|with)\b|^end of (?:data|file|report)\b/i;

export function isWordy(text: string): boolean {
  // The class of all letters takes milliseconds to compile.
  return /[A-Za-z\xc0-\uffff]{2}[^ ]* [^ ]/.test(text.slice(0, 200));
}

export function filledCells({ cells }: SplitRow): number {
  return cells.filter((cell) => cell).length;
}

/** A row's first cell that has any text. */
export function labelOf({ cells }: SplitRow): string {
  return cells.find((cell) => cell) ?? "";
}

/** The field that calls a row one of totals, or -1. It is the first that has a word. */
export function totalLabelField({ cells }: SplitRow): number {
  const field = cells.findIndex((cell) => /[a-z]{2}/i.test(cell ?? ""));
  return TOTAL_LABEL.test(cells[field] ?? "") ? field : -1;
}

/** Whether a file's last row could end a footer, although it is as wide as the table. */
export function mayEndFooter(row: SplitRow, followsBlankLine: boolean): boolean {
  const label = labelOf(row);
  // Where spaces separate, a footnote is several cells.
  if (FOOTNOTE.test(label) || (label[0] === "(" && FOOTNOTE.test(row.cells.join(" ")))) return true;
  if (row.cells.length === 1) return false;
  return label === "" || totalLabelField(row) >= 0 || (isWordy(label) && filledCells(row) === 1) || followsBlankLine;
}
