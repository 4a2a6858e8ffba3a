import type { StageRow, View } from "../view.js";
import { card, chip, element, stageColor } from "./dom.js";

/** A row for each stage: its progress, figures and columns. */
export class StageTable {
  private readonly head = element("thead");
  private readonly body = element("tbody");
  readonly root = card("stages", "Stages", [], element("div", "scroller", element("table", "", this.head, this.body)));

  constructor(private readonly choose: (id: number) => void) {}

  show({ figureNames, stages, run }: View, chosen: string | undefined): void {
    const known = [...figureNames.keys()].filter((i) => stages.some(({ figures }) => figures[i] !== "-"));
    const headings = known.map((i) => element("th", "figure", figureNames[i]));
    this.head.replaceChildren(
      element("tr", "", element("th", "", "stage"), run && element("th", "", "progress"), ...headings),
    );
    // Rows stay in place, so that an update between a press and its release doesn't lose the click.
    while (this.body.rows.length > stages.length) this.body.deleteRow(-1);
    for (const [i, stage] of stages.entries()) {
      const row = this.body.rows[i] ?? this.addRow(i + 1);
      row.classList.toggle("chosen", chosen === `s${stage.id}`);
      const figures = known.map((position) => element("td", "figure", stage.figures[position]));
      row.replaceChildren(nameCell(stage, run !== undefined), ...(run ? [progressCell(stage)] : []), ...figures);
    }
  }

  private addRow(id: number): HTMLTableRowElement {
    const row = this.body.insertRow();
    row.tabIndex = 0;
    row.addEventListener("pointerdown", () => this.choose(id));
    row.addEventListener("keydown", ({ key }) => key === "Enter" && this.choose(id));
    return row;
  }
}

function nameCell({ id, title, columns }: StageRow, hasColor: boolean): HTMLElement {
  const name = element("div", "", hasColor && chip(stageColor(id)), `${id}. ${title}`);
  const cell = element("td", "name", name, columns !== "" && element("div", "muted", columns));
  cell.title = `${title}\n${columns}`;
  return cell;
}

function progressCell({ state = "waiting", progress }: StageRow): HTMLElement {
  const filled = element("span");
  filled.style.width = `${100 * progress}%`;
  const label = state === "running" ? `${Math.floor(100 * progress)}%` : state;
  return element("td", "", element("div", `progress ${state}`, filled, element("b", "", label)));
}
