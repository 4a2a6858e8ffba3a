import { type CsvLayout, CsvParser } from "../../../runtime/formats/csv/parser.js";
import { type Checkpoint, openText, type TextFile } from "../../../runtime/formats/text/stream.js";
import { TextWindow, WINDOW_BYTES } from "../../../runtime/formats/text/window.js";
import { Region } from "../../../runtime/kernels/heap.js";
import type { Batch } from "../../../runtime/vector/column.js";

/**
 * Reads declared columns of a whole file in the calling thread, and passes over the rows that can't be read. `visit` gets
 * each batch, and the offset in the stream of the bytes that its text points into.
 */
export async function readColumns(
  file: TextFile,
  layout: Omit<CsvLayout, "output">,
  checkpoint: Checkpoint,
  visit: (batch: Batch, offset: number) => void,
): Promise<void> {
  const rules = { ...layout.rules, shortRows: "pad", undecided: [] } as const;
  const region = new Region();
  const stream = await openText(file, file.start, undefined, checkpoint);
  try {
    const parser = new CsvParser(region, { ...layout, rules, output: [...layout.columns.keys()] }, false);
    const window = new TextWindow(stream, true, WINDOW_BYTES, region);
    while (!window.last && (await window.advance())) {
      for (let more = true; more; await checkpoint()) {
        parser.stop = undefined;
        const length = parser.fill(window);
        const { stop } = parser as Pick<CsvParser, "stop">;
        visit(parser.batch(window, length), window.offset);
        if (stop && "next" in stop) window.at = stop.next;
        more = stop ? "next" in stop : length > 0;
      }
    }
  } finally {
    await stream.close();
    region.release();
  }
}
