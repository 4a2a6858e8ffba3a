import { lazily, type Operator } from "../exec/operator.js";
import type { Batch } from "../vector/column.js";
import type { FormatEncoder } from "./write/encoder.js";
import type { WriteSpec } from "./write/operator.js";

/** The operator that runs the tasks of a format's writes. */
function writeOperator<Spec, Summary>(
  load: () => Promise<FormatEncoder<Spec, Summary>>,
): Operator<WriteSpec<Spec>, Batch, Batch> {
  return lazily(async () => (await import("./write/operator.js")).operatorFor(await load()));
}

/** The operators of all formats. Each loads its code on first use. */
export const fileOperators = {
  scanCsv: lazily(async () => (await import("./csv/parser.js")).scanCsv),
  surveyQuotes: lazily(async () => (await import("./csv/quotes.js")).surveyQuotes),
  foldQuotes: lazily(async () => (await import("./csv/quotes.js")).foldQuotes),
  writeCsv: writeOperator(async () => (await import("./csv/encode.js")).csvFileEncoder),

  scanJson: lazily(async () => (await import("./json/parser.js")).scanJson),
  writeRejects: lazily(async () => (await import("./json/encode.js")).writeRejects),
  writeJsonLines: writeOperator(async () => (await import("./json/encode.js")).jsonLinesFileEncoder),

  scanLines: lazily(async () => (await import("./lines/lines.js")).scanLines),
  writeLines: writeOperator(async () => (await import("./lines/lines.js")).linesFileEncoder),

  scanParquetChecked: lazily(async () => (await import("./parquet/read/scan.js")).scanParquetChecked),
  writeDeletions: lazily(async () => (await import("./parquet/deletion-vectors.js")).writeDeletions),
  writeParquet: writeOperator(async () => (await import("./parquet/write/encoder.js")).parquetEncoder),

  scanArrow: lazily(async () => (await import("./arrow/scan.js")).scanArrow),
  scanArrowChecked: lazily(async () => (await import("./arrow/scan.js")).scanArrowChecked),
  writeArrow: writeOperator(async () => (await import("./arrow/encoder.js")).arrowEncoder),

  scanExcel: lazily(async () => (await import("./excel/read/scan.js")).scanExcel),
  writeExcel: writeOperator(async () => (await import("./excel/write/encoder.js")).excelEncoder),

  appendConstants: lazily(async () => (await import("./path-columns.js")).appendConstants),
  fillFromFolders: lazily(async () => (await import("./path-columns.js")).fillFromFolders),
};
