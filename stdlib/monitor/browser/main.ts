/** The page of `explain`, of a report and of the dashboard. It draws the view that it holds, or those that it is sent. */
import type { Note, View } from "../view.js";
import { DetailPanel } from "./detail.js";
import { card, element } from "./dom.js";
import { type Choice, GraphCard } from "./graph.js";
import { StageTable } from "./stages.js";
import { Timeline } from "./timeline.js";

class Page {
  readonly status = element("span", "status");
  readonly links = element("nav", "links");
  private readonly title = element("h1", "", "tdq");
  private readonly summary = element("p", "muted");
  private readonly errors = element("div", "notes");
  private readonly advice = element("div", "notes");
  private readonly column = element("div", "cards", this.errors);
  private readonly detail = new DetailPanel();
  private readonly graph = new GraphCard((choice) => this.choose(choice));
  private readonly table = new StageTable((id) => this.chooseStage(id));
  private readonly timeline = new Timeline((id) => this.chooseStage(id));
  private view: View | undefined;
  private choice: Choice = { picture: 0 };

  constructor() {
    const header = element("header", "", this.title, this.status, this.summary, this.links);
    const side = element("div", "side", this.detail.root, this.advice);
    document.body.append(header, element("main", "", this.column, side));
  }

  show(view: View): void {
    const { title, summary, errors, advice, run, stages } = view;
    const previous = this.view;
    this.view = view;
    if (!previous) {
      const [table, graph] = [this.table.root, this.graph.root];
      this.column.append(
        ...(run ? [...this.timeline.roots, table, graph] : [graph, ...(stages.length > 0 ? [table] : [])]),
      );
      document.body.classList.toggle("planned", !run);
    }
    document.title = this.title.textContent = title;
    this.summary.textContent = run && stages.length === 0 ? "Nothing has run yet." : summary;
    if (JSON.stringify([errors, advice]) !== JSON.stringify([previous?.errors, previous?.advice])) {
      this.errors.replaceChildren(...noteCard("errors", "Errors", errors));
      this.advice.replaceChildren(...noteCard("advice", "Advice", advice));
    }
    this.choose(this.choice);
  }

  private chooseStage(id: number): void {
    const subject = `s${id}`;
    const { picture } = this.choice;
    if (!this.view?.pictures[picture]?.showsStages) this.choose({ picture: 0, subject });
    else this.choose({ picture, subject: subject === this.choice.subject ? undefined : subject });
  }

  private choose(choice: Choice): void {
    const { view } = this;
    this.choice = choice;
    if (!view) return;
    const picture = view.pictures[choice.picture];
    const stage = picture?.showsStages ? choice.subject : undefined;
    this.graph.show(view, choice);
    this.table.show(view, stage);
    this.detail.show(picture?.details[choice.subject ?? ""]);
    this.timeline.show(view, stage);
  }
}

function noteCard(id: string, title: string, notes: readonly Note[]): HTMLElement[] {
  const items = notes.map((note) =>
    element("div", "item", element("h3", "", note.title), element("pre", "", note.text)),
  );
  return notes.length > 0 ? [card(id, title, [], element("div", "scroller", ...items))] : [];
}

function follow(page: Page): void {
  const setStatus = (status: string): void => {
    page.status.textContent = page.status.dataset.status = status;
    page.links.hidden = status !== "live";
  };
  const link = (href: string, label: string): HTMLElement =>
    Object.assign(element("a", "", label), { href, download: href });
  page.links.append(link("report.html", "Save report"), link("trace.json", "Save trace"));
  const events = new EventSource("events");
  events.addEventListener("message", ({ data }) => {
    page.show(JSON.parse(data));
    setStatus("live");
  });
  events.addEventListener("error", () => setStatus("disconnected"));
  events.addEventListener("end", () => {
    events.close();
    setStatus("ended");
  });
}

const held: View | null = JSON.parse(document.getElementById("view")?.textContent ?? "null");
if (held) new Page().show(held);
else follow(new Page());
