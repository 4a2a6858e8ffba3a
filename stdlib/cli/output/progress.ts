import type { Terminal } from "../terminal.js";

const QUIET_START_MS = 300;
const REDRAW_MS = 100;
const BAR_CELLS = 30;

/** One line on standard error, if that is a terminal. A short run never shows it. */
export class ProgressBar {
  private readonly started: number;
  private nextDraw: number;
  private isShown = false;

  constructor(
    private readonly terminal: Terminal,
    private readonly isWanted: boolean,
    private readonly clock: () => number = Date.now,
  ) {
    this.started = clock();
    this.nextDraw = this.started + QUIET_START_MS;
  }

  show({ done, total }: { readonly done: number; readonly total: number }): void {
    const now = this.clock();
    if (!this.isWanted || now < this.nextDraw || total === 0) return;
    const { stderr, env } = this.terminal;
    if (!stderr.isTTY || env.TERM === "dumb") return;
    const bar = "█".repeat(Math.floor((BAR_CELLS * done) / total)).padEnd(BAR_CELLS, "░");
    const line = `${bar} ${done}/${total} tasks, ${((now - this.started) / 1000).toFixed(1)} s`;
    stderr.write(`\r${line.slice(0, (stderr.columns || 80) - 1)}\x1b[K`);
    this.nextDraw = now + REDRAW_MS;
    this.isShown = true;
  }

  /** Makes way for other output. */
  clear(): void {
    if (this.isShown) this.terminal.stderr.write("\r\x1b[K");
    this.isShown = false;
  }
}
