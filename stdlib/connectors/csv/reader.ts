import { unknownZone } from "../../../compiler/bind/options.js";
import type { InspectContext, Options, OptionValue, SourceRequest } from "../../../compiler/lower/connector.js";
import type { Diagnostic } from "../../../runtime/errors.js";
import { CellReader, type CsvColumn, shapeError } from "../../../runtime/formats/csv/cells.js";
import type { DecimalMark, Spelling } from "../../../runtime/formats/csv/inference.js";
import { COMMA } from "../../../runtime/formats/text/ascii.js";
import { UTF_8 } from "../../../runtime/formats/text/encoding.js";
import { shown, type TextConflict } from "../../../runtime/formats/text/errors.js";
import { type Block, countLineEnds, lineAt } from "../../../runtime/formats/text/lines.js";
import { findColumn, formatName } from "../../../runtime/vector/types.js";
import { isTooLongToRead, unreadableDirective } from "../../../runtime/vector/values/strptime.js";
import { timeZone } from "../../../runtime/vector/values/zone.js";
import type { FileContents, FileSet, FormatReader } from "../files/format.js";
import { studyFiles } from "../files/many-files.js";
import { splitIntoBlocks } from "../files/text-blocks.js";
import { type Sampler, wholeLines } from "../files/text-files.js";
import { badOption, warning } from "../files/text-options.js";
import { ambiguityWarnings, fittingRows, inferColumns, inferredColumn, textWarning, weigh } from "./columns.js";
import { expectTables } from "./expectation.js";
import { rowsOf } from "./layout.js";
import { type CsvDetail, readBlocks } from "./scan.js";
import { type CsvFile, type TableSample, TableSampler } from "./table.js";

type Contents = FileContents<CsvDetail>;

const MAX_WARNINGS = 20;
const PROVISIONAL = {
  // One late cell can show the order of a column's dates, or the mark in its numbers.
  revisable: ["type-mismatch", "ambiguous-dates", "ambiguous-numbers"],
};

export const csvReader: FormatReader<CsvDetail, readonly Block[]> = {
  check: spellingOptions,
  inspect,
  split(scan, wanted, context) {
    const files = scan.contents.found.files.map(({ text }) => text);
    return splitIntoBlocks(scan, files, wanted, context);
  },
  read: readBlocks,
  revise,
  describe,
};

async function inspect(set: FileSet, context: InspectContext): Promise<Contents> {
  const { request } = set;
  const options = spellingOptions(request);
  const cells = new CellReader(options);
  const study = async (sample: Sampler): Promise<TableSample> => {
    let sampler: TableSampler | undefined;
    await sample((text) => {
      sampler = new TableSampler(text, request, cells);
      return sampler.isEnough;
    });
    return (sampler as TableSampler).finish(set);
  };
  const tables = await studyFiles(set, context, study, async (some) =>
    expectTables(some, inferColumns(some, options, set)),
  );
  const { spelling, columns, statistics, warnings } = inferColumns(tables, options, set);
  const files = tables.map(({ file }) => file);
  const all = [...tables.flatMap((table) => table.warnings), ...missingColumns(set, files, columns), ...warnings];
  const isComplete = tables.every((table) => table.isComplete);
  const rows = Math.round(tables.reduce((sum, table) => sum + table.estimatedRows, 0));
  const detail = { files, spelling, columns, isComplete, warnings: all.slice(0, MAX_WARNINGS) };
  return contentsOf(set, detail, { rows, columns: statistics });
}

function spellingOptions({ options, span }: SourceRequest): Spelling {
  const dateFormat = options.date_format as string | undefined;
  const tz = options.tz as string | undefined;
  const directive = dateFormat === undefined ? undefined : unreadableDirective(dateFormat);
  if (directive !== undefined || dateFormat?.includes("%") === false) {
    throw badOption(
      `\`date_format:\` can't read ${shown(directive ?? dateFormat ?? "")}`,
      'write it like "%d/%m/%Y %H:%M"',
      span,
    );
  }
  if (dateFormat !== undefined && isTooLongToRead(dateFormat))
    throw badOption("`date_format:` is too long to read", "name each part of the time once", span);
  if (tz !== undefined && !timeZone(tz)) {
    const { message, hint } = unknownZone(tz);
    throw badOption(message, hint, span);
  }
  return {
    nulls: options.nulls as string[] | undefined,
    decimal: options.decimal as DecimalMark | undefined,
    dateFormat,
    tz,
  };
}

/** A name that is spelled otherwise in one file would quietly make two half-empty columns. */
function missingColumns(set: FileSet, files: readonly CsvFile[], all: readonly CsvColumn[]): Diagnostic[] {
  const isOwn = (name: string | null): boolean => name !== null && findColumn(set.folderColumns, name) < 0;
  const columns = all.filter(({ name }) => isOwn(name));
  const file = files.find(({ names }) => names.length > 0 && names.filter(isOwn).length < columns.length);
  const column = file && columns.find(({ name }) => !file.names.includes(name));
  if (!file || !column) return [];
  const message = `${file.text.stored.name} has no column ${formatName(column.name)}, so that is null in its rows`;
  return [warning(set.request, "missing-column", message, "files are matched by the exact names in their headers")];
}

/** Where commas also separate fields, "1,10" is as likely to be a list as a number. */
function commaWarnings(request: SourceRequest, { files, columns, spelling }: CsvDetail): Diagnostic[] {
  const file = files.find(({ syntax, names }) => syntax.separator === COMMA && names.length > 0);
  const column = columns.find(({ mark, candidates }) => mark === "," && candidates !== undefined);
  if (!file || !column || spelling.decimal !== undefined) return [];
  const message = `${file.text.stored.name}: the column ${formatName(column.name)} is read as numbers with a decimal comma`;
  return [warning(request, "guessed-decimal", message, 'set `decimal: ","` if that is right, or `decimal: "."`')];
}

function contentsOf(set: FileSet, detail: CsvDetail, statistics: Pick<Contents, "rows" | "columns">): Contents {
  const { files, columns, isComplete } = detail;
  return {
    rows: statistics.rows,
    columns: statistics.columns,
    schema: columns.map(({ name, type }) => ({ name, type })),
    holds: (file, name) => files[file].names.includes(name),
    found: detail,
    provisional: isComplete ? undefined : PROVISIONAL,
    warnings: [
      ...detail.warnings,
      ...ambiguityWarnings(set.request, set.files[0].name, columns),
      ...commaWarnings(set.request, detail),
    ],
  };
}

async function revise(set: FileSet, contents: Contents, conflict: TextConflict): Promise<Contents> {
  const { found } = contents;
  if (conflict.kind === "rows") return contentsOf(set, await widen(set, found, conflict), contents);
  // Files of one source are much alike, and a survey costs less than planning again for each.
  const files = found.files.map((file) => ({ ...file, hasQuotedLineEnds: true }));
  return contentsOf(set, { ...found, files }, contents);
}

async function widen(
  { request, skipsBadRows }: FileSet,
  detail: CsvDetail,
  conflict: TextConflict & { kind: "rows" },
): Promise<CsvDetail> {
  const { spelling } = detail;
  const file = detail.files[conflict.file];
  const cells = new CellReader(spelling);
  const text = wholeLines(Buffer.from(conflict.text), true);
  const sound = rowsOf(text, 0, file.syntax).filter((row) => !shapeError(row, file.names.length));
  const rows = skipsBadRows ? fittingRows(sound, file, detail.columns, cells) : sound;
  const columns = detail.columns.map((column) => {
    const field = file.names.indexOf(column.name);
    if (!column.candidates || field < 0) return column;
    const texts = rows.map((row) => row.cells[field]);
    return inferredColumn(column.name, weigh(cells, texts, column.candidates), spelling, false);
  });
  const warnings = [...detail.warnings];
  let firstLine: number | undefined;
  for (const [i, before] of detail.columns.entries()) {
    if (!before.candidates || before.ambiguity === "values" || columns[i].candidates !== 0) continue;
    const field = file.names.indexOf(before.name);
    const row = rows.find((row) => weigh(cells, [row.cells[field]], before.candidates ?? 0) === 0) ?? rows[0];
    firstLine ??= await lineAt(file.text, conflict.start, conflict.offset);
    const place = `${file.text.stored.name}:${firstLine + countLineEnds(text.subarray(0, row.start))}`;
    warnings.push(textWarning(request, place, before.name, row.cells[field] ?? ""));
  }
  return { ...detail, columns, warnings };
}

/** What was detected of the first file. */
function describe({ files, columns }: CsvDetail): Options {
  const { text, syntax, hasHeader, skipped } = files[0];
  const options: Record<string, OptionValue> = { separator: String.fromCharCode(syntax.separator), header: hasHeader };
  if (skipped > 0) options.skip = skipped;
  if (text.encoding !== UTF_8) options.encoding = text.encoding;
  const floats = columns.filter(({ type }) => type.kind === "float");
  if (columns.some(({ mark }) => mark === ",") && floats.every(({ mark }) => mark === ",")) options.decimal = ",";
  return options;
}
