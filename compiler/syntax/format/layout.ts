/** Text with optional line breaks, after Wadler's "A prettier printer". */
export type Layout =
  | string
  | readonly Layout[]
  /** A new line if its group is broken; otherwise `flat`. */
  | { readonly kind: "break"; readonly flat: string; readonly beforeNewLine?: string }
  | { readonly kind: "comment"; readonly text: string; readonly ownLine: boolean }
  | { readonly kind: "indent"; readonly content: Layout }
  /** `width` is what it takes on one line, and infinite if it can't stay on one. */
  | { readonly kind: "group"; readonly content: Layout; readonly width: number };

const LINE_WIDTH = 100;
const INDENT = "  ";

export const SPACE_OR_BREAK: Layout = { kind: "break", flat: " " };

export function indent(content: Layout): Layout {
  return { kind: "indent", content };
}

/** Content that stays on one line if it fits, and otherwise takes all of its breaks. */
export function group(content: Layout, mustBreak = false): Layout {
  return { kind: "group", content, width: mustBreak ? Number.POSITIVE_INFINITY : widthOf(content) };
}

function widthOf(layout: Layout): number {
  if (typeof layout === "string") return layout.length;
  if (!("kind" in layout)) return layout.reduce<number>((width, part) => width + widthOf(part), 0);
  if (layout.kind === "break") return layout.flat.length;
  if (layout.kind === "comment") return Number.POSITIVE_INFINITY;
  return layout.kind === "group" ? layout.width : widthOf(layout.content);
}

export function print(root: Layout): string {
  const lines: string[] = [];
  let line = "";
  let afterComment = false;

  function startLine(margin: string): void {
    if (line.trim() !== "") lines.push(line.trimEnd());
    line = margin;
    afterComment = false;
  }

  function visit(layout: Layout, margin: string, isBroken: boolean): void {
    if (typeof layout === "string") {
      if (layout === "" || (afterComment && layout === " ")) return;
      if (afterComment) startLine(margin);
      line += layout;
    } else if (!("kind" in layout)) {
      for (const part of layout) visit(part, margin, isBroken);
    } else if (layout.kind === "comment") {
      if (layout.ownLine || afterComment) startLine(margin);
      line = line.trim() === "" ? line + layout.text : `${line.trimEnd()} ${layout.text}`;
      afterComment = true;
    } else if (layout.kind === "break") {
      if (!afterComment) line += isBroken ? (layout.beforeNewLine ?? "") : layout.flat;
      if (isBroken || afterComment) startLine(margin);
    } else if (layout.kind === "indent") {
      visit(layout.content, isBroken ? margin + INDENT : margin, isBroken);
    } else {
      if (afterComment) startLine(margin);
      visit(layout.content, margin, line.length + layout.width > LINE_WIDTH);
    }
  }

  visit(root, "", true);
  startLine("");
  return lines.join("\n");
}
