const [MIN_SCALE, MAX_SCALE] = [0.02, 6];
/** A pointer that moves less than this is clicking, not dragging. */
const CLICK_PIXELS = 4;
const MARGIN_PIXELS = 12;
/** Below this, text can't be read, so a picture starts at its top instead of whole. */
const LEGIBLE_SCALE = 0.7;

/** Moves a picture in a frame: drag to pan, turn the wheel to zoom. */
export class PanZoom {
  private picture: SVGSVGElement | undefined;
  private place = { x: 0, y: 0, scale: 1 };
  /** Until the reader moves it, the picture follows the size of the frame. */
  private isMoved = false;

  constructor(private readonly frame: HTMLElement) {
    frame.addEventListener("pointerdown", (event) => this.drag(event));
    frame.addEventListener("wheel", (event) => this.turn(event), { passive: false });
    new ResizeObserver(() => this.isMoved || this.reset()).observe(frame);
  }

  show(picture: SVGSVGElement, keepsPlace: boolean): void {
    this.picture = picture;
    this.frame.replaceChildren(picture);
    this.frame.style.setProperty("--picture-height", `${picture.height.baseVal.value + 2 * MARGIN_PIXELS}px`);
    if (keepsPlace && this.isMoved) this.moveTo(this.place);
    else this.reset();
  }

  fit(leastScale = 0): void {
    if (!this.picture) return;
    const [width, height] = [this.picture.width.baseVal.value, this.picture.height.baseVal.value];
    const { clientWidth, clientHeight } = this.frame;
    const [across, down] = [(clientWidth - 2 * MARGIN_PIXELS) / width, (clientHeight - 2 * MARGIN_PIXELS) / height];
    const scale = Math.min(1, across, Math.max(down, leastScale));
    const y = Math.max(MARGIN_PIXELS, (clientHeight - scale * height) / 2);
    this.moveTo({ x: (clientWidth - scale * width) / 2, y, scale });
  }

  /** The point stays where it is. */
  zoom(factor: number, pointX = this.frame.clientWidth / 2, pointY = this.frame.clientHeight / 2): void {
    const { x, y, scale } = this.place;
    const change = Math.min(MAX_SCALE, Math.max(MIN_SCALE, scale * factor)) / scale;
    this.moveTo({ x: pointX - (pointX - x) * change, y: pointY - (pointY - y) * change, scale: scale * change });
  }

  private reset(): void {
    this.fit(LEGIBLE_SCALE);
    this.isMoved = false;
  }

  private moveTo(place: PanZoom["place"]): void {
    this.place = place;
    this.isMoved = true;
    if (this.picture) this.picture.style.transform = `translate(${place.x}px, ${place.y}px) scale(${place.scale})`;
  }

  private turn(event: WheelEvent): void {
    event.preventDefault();
    const { left, top } = this.frame.getBoundingClientRect();
    const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? event.deltaY : 30 * event.deltaY;
    this.zoom(Math.exp(-pixels / 500), event.clientX - left, event.clientY - top);
  }

  private drag(start: PointerEvent): void {
    if (start.button !== 0) return;
    const { frame, place } = this;
    const done = new AbortController();
    const { signal } = done;
    const move = (event: PointerEvent): void => {
      const [dx, dy] = [event.clientX - start.clientX, event.clientY - start.clientY];
      if (!frame.hasPointerCapture(event.pointerId) && Math.hypot(dx, dy) < CLICK_PIXELS) return;
      // Capturing also sends the click that ends a drag to the frame, instead of a box.
      frame.setPointerCapture(event.pointerId);
      this.moveTo({ ...place, x: place.x + dx, y: place.y + dy });
    };
    addEventListener("pointermove", move, { signal });
    for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => done.abort(), { signal });
  }
}
