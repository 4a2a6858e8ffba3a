import type { InspectContext } from "../../../compiler/lower/connector.js";
import { type Block, countLineEnds } from "../../../runtime/formats/text/lines.js";
import type { TextFile } from "../../../runtime/formats/text/stream.js";
import { STRING } from "../../../runtime/vector/types.js";
import { callOperator } from "../../../runtime/worker.js";
import type { FileContents, FileSet, FormatReader } from "../files/format.js";
import { blockSpecOf, splitIntoBlocks } from "../files/text-blocks.js";
import { sampleFiles } from "../files/text-files.js";
import { badOption } from "../files/text-options.js";

interface LinesDetail {
  readonly files: readonly TextFile[];
}

const COLUMN = "line";

async function inspect(set: FileSet, context: InspectContext): Promise<FileContents<LinesDetail>> {
  if (set.declared.some(({ name, type }) => name === COLUMN && type.kind !== "string")) {
    throw badOption("the column `line` of `text` is always a string", "cast it in `derive`", set.request.span);
  }
  const samples = await sampleFiles(set, context, async (sample) => {
    const { file, head, textBytes } = await sample();
    const rows = (Math.max(1, countLineEnds(head)) * textBytes) / Math.max(1, head.length);
    return { file, textBytes, rows };
  });
  const rows = samples.reduce((sum, sample) => sum + sample.rows, 0);
  const width = samples.reduce((sum, sample) => sum + sample.textBytes, 0) / Math.max(1, rows);
  return {
    schema: [{ name: COLUMN, type: STRING }],
    holds: () => true,
    rows: Math.round(rows),
    columns: new Map([[COLUMN, { width, nullFraction: 0 }]]),
    found: { files: samples.map(({ file }) => file) },
  };
}

export const linesReader: FormatReader<LinesDetail, readonly Block[]> = {
  inspect,
  split: (scan, files, context) => splitIntoBlocks(scan, scan.contents.found.files, files, context),
  read: (scan) => ({
    operator: callOperator("scanLines", { ...blockSpecOf(scan), keepsText: scan.columns.length > 0 }),
  }),
};
