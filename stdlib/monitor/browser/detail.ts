import type { Detail } from "../view.js";
import { element } from "./dom.js";

/** The panel about the chosen stage or plan node. */
export class DetailPanel {
  readonly root = element("aside", "card");
  private shown: string | undefined;

  show(detail: Detail | undefined): void {
    // Drawing the same again would lose the reader's place and selection.
    const text = JSON.stringify(detail ?? null);
    if (text === this.shown) return;
    this.shown = text;
    if (!detail) {
      this.root.replaceChildren(element("p", "muted", "Click a stage to see its columns, reasons and generated code."));
      return;
    }
    const { title, facts, sources, reasons, columns, code } = detail;
    const part = (heading: string, items: readonly Node[]): Node[] =>
      items.length > 0 ? [element("h3", "", heading), ...items] : [];
    const pairs = (rows: readonly (readonly [string, string])[], className: string): Node[] =>
      rows.map(([name, value]) => element("div", className, element("span", "", name), element("span", "", value)));
    this.root.replaceChildren(
      element("h2", "", title.replaceAll("+", " + ")),
      ...pairs(facts, "fact"),
      ...part(
        "From",
        sources.map((source) => element("p", "source", source)),
      ),
      ...part(
        "Why",
        reasons.map((reason) => element("p", "", reason)),
      ),
      ...part(
        "Columns",
        pairs(
          columns.map(({ name, type }) => [name, type]),
          "column",
        ),
      ),
      ...code.flatMap(({ operator, source }) => part(`Code of ${operator}`, [element("pre", "code", source)])),
    );
  }
}
