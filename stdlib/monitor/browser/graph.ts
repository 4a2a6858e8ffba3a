import type { Picture, View } from "../view.js";
import { button, card, element } from "./dom.js";
import { PanZoom } from "./pan-zoom.js";

const ZOOM_STEP = 1.4;
const STATES = ["waiting", "running", "done", "failed", "stopped"];

/** A box, by the picture that it is in and its class there. */
export interface Choice {
  readonly picture: number;
  readonly subject?: string;
}

/** The pictures, one at a time, with a tab for each. */
export class GraphCard {
  readonly root: HTMLElement;
  private readonly tabs = element("nav", "tabs");
  private readonly legend = element(
    "div",
    "legend",
    ...STATES.map((state) => element("span", `state ${state}`, state)),
  );
  private readonly frame = element("div", "frame");
  private readonly panZoom = new PanZoom(this.frame);
  private shown: Picture | undefined;
  private current = 0;

  constructor(private readonly choose: (choice: Choice) => void) {
    const controls = element(
      "div",
      "controls",
      button("+", () => this.panZoom.zoom(ZOOM_STEP), "Zoom in"),
      button("−", () => this.panZoom.zoom(1 / ZOOM_STEP), "Zoom out"),
      button("Fit", () => this.panZoom.fit()),
    );
    this.root = card("graph", "Graph", [this.tabs, this.legend, controls], this.frame);
    const chooseBox = ({ target }: Event): void => {
      const subject = (target as Element).closest<SVGElement>(".node")?.dataset.subject;
      if (subject) choose({ picture: this.current, subject });
    };
    this.frame.addEventListener("click", chooseBox);
    this.frame.addEventListener("keydown", (event) => event.key === "Enter" && chooseBox(event));
  }

  show({ pictures, stages, run }: View, choice: Choice): void {
    const picture = pictures[choice.picture];
    if (!picture) return;
    if (pictures.length > 1 && this.tabs.children.length === 0) {
      this.tabs.append(...pictures.map(({ title }, i) => button(title, () => this.choose({ picture: i }))));
    }
    for (const [i, tab] of [...this.tabs.children].entries()) tab.ariaPressed = String(i === choice.picture);
    if (picture.svg !== this.shown?.svg) this.panZoom.show(parsePicture(picture.svg), this.current === choice.picture);
    this.shown = picture;
    this.current = choice.picture;

    // Where all is done, the colours of kinds say more.
    const showsStates =
      picture.showsStages && run !== undefined && (pictures.length === 1 || stages.some(isUnfinished));
    const states = new Map(showsStates ? stages.map(({ id, state }) => [`s${id}`, state]) : []);
    this.legend.hidden = !showsStates;
    for (const box of this.frame.querySelectorAll<SVGElement>(".node")) {
      const state = states.get(box.dataset.subject ?? "");
      for (const name of STATES) box.classList.toggle(name, name === state);
      box.classList.toggle("chosen", box.dataset.subject === choice.subject);
    }
  }
}

function isUnfinished({ state }: View["stages"][number]): boolean {
  return state !== "done";
}

function parsePicture(svg: string): SVGSVGElement {
  const parsed = new DOMParser().parseFromString(svg, "image/svg+xml").querySelector("svg") as SVGSVGElement;
  const picture = document.importNode(parsed, true);
  for (const box of picture.querySelectorAll<SVGElement>(".node")) {
    box.dataset.subject = box.classList[box.classList.length - 1];
    box.tabIndex = 0;
  }
  return picture;
}
