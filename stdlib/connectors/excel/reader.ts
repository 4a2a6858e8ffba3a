import type { InspectContext, Options, SourceRequest } from "../../../compiler/lower/connector.js";
import type { Diagnostic } from "../../../runtime/errors.js";
import { located } from "../../../runtime/formats/binary/columns.js";
import type { CsvColumn } from "../../../runtime/formats/csv/cells.js";
import { sheetPlace, WHOLE_SHEET } from "../../../runtime/formats/excel/grid.js";
import type { MergedRows, SheetPartition } from "../../../runtime/formats/excel/read/scan.js";
import { withFile } from "../../../runtime/io/index.js";
import type { StoredFile } from "../../../runtime/io/storage.js";
import { type DataType, findColumn, formatName, type Schema, STRING, sameType } from "../../../runtime/vector/types.js";
import { callOperator } from "../../../runtime/worker.js";
import { givenDialect } from "../csv/dialect.js";
import { uniqueNames } from "../csv/header.js";
import { abridged, spellingOptions } from "../csv/reader.js";
import type { FileContents, FileScan, FileSet, FormatReader } from "../files/format.js";
import { inspectEach } from "../files/inspect-each.js";
import { badOption, warning } from "../files/text-options.js";
import { Archive } from "./archive.js";
import { listNames, select } from "./selection.js";
import { Survey } from "./survey.js";
import { type SheetTable, type TableColumn, TableFinder } from "./table.js";
import { typeOfKinds } from "./tally.js";
import { mixedWarning, sheetWarnings, storedAsText } from "./warnings.js";
import { openWorkbook } from "./workbook.js";

type Tables = readonly SheetTable[];

const MAX_WARNINGS = 20;
/** More would have to be held in memory until the end of the sheet shows what they are. */
const MAX_SKIPPED_ROWS = 10_000;

function check(request: SourceRequest): void {
  spellingOptions(request);
  for (const option of ["skip_footer", "skip_after_header"]) {
    if (Number(request.options[option]) > MAX_SKIPPED_ROWS) {
      throw badOption(
        `\`${option}:\` is past its limit of ${MAX_SKIPPED_ROWS}`,
        "give the table's rows in `range:`",
        request.span,
      );
    }
  }
}

async function readTable(
  file: StoredFile,
  { request, declared }: FileSet,
  context: InspectContext,
): Promise<SheetTable> {
  const { sheet: sheetName, range, merged: merging } = request.options as Record<string, string | undefined>;
  let place = file.name;
  try {
    return await withFile(file, async (reader) => {
      const workbook = await openWorkbook(await Archive.open(reader));
      const { sheet, area, header, rival } = await select(workbook, sheetName, range);
      place = sheetPlace(file.name, sheet.name);
      const given = { ...(header !== undefined && { header }), ...givenDialect(request) };
      const survey = new Survey(workbook, sheet, spellingOptions(request), context);
      await survey.run({ ...WHOLE_SHEET, ...area, top: (area.top ?? 1) + (given.skip ?? 0) }, given);
      const table = new TableFinder(survey, area, given).find();
      const { columns, body, layout } = table;
      const isNamedBySchema =
        !layout.header && declared.length === columns.length && !/^column\d+$/.test(declared[0]?.name);
      const names = uniqueNames(columns.map(({ name }, i) => (isNamedBySchema ? declared[i].name : name)));
      const merged = (merging === "first" ? [] : survey.merged)
        .filter(({ top, bottom }) => bottom > top && top >= body.top && top < body.bottom)
        .sort((a, b) => a.top - b.top)
        .map(({ left, top, bottom }): MergedRows => [left, top, bottom]);
      const sheetNames = listNames(workbook.sheets.flatMap(({ name, part }) => (part === undefined ? [] : name)));
      return {
        ...table,
        file,
        sheet,
        byName: new Map(names.map((name, i) => [name, columns[i]])),
        merged,
        hasRival: rival !== undefined,
        sheetNames,
      };
    });
  } catch (error) {
    context.signal?.throwIfAborted();
    throw located(error, "workbook", place);
  }
}

/** Undefined if no type takes all of their cells. */
function typeOf(columns: readonly TableColumn[]): DataType | undefined {
  const [{ written }] = columns;
  if (written && columns.every((column) => column.written && sameType(column.written, written))) return written;
  return typeOfKinds(columns.reduce((kinds, { tally }) => kinds | tally.kinds, 0));
}

async function inspect(set: FileSet, context: InspectContext): Promise<FileContents<Tables>> {
  const { request, declared } = set;
  const tables = await inspectEach(set.files, context, (file) => readTable(file, set, context));
  const found = new Map<string, (readonly [SheetTable, TableColumn])[]>();
  for (const table of tables) {
    for (const [name, column] of table.byName) {
      if (!found.has(name)) found.set(name, []);
      found.get(name)?.push([table, column]);
    }
  }
  const ofColumns: Diagnostic[] = [];
  const filled = tables.filter(({ columns }) => columns.length > 0);
  const schema = Array.from(found, ([name, places]) => {
    const given = declared[findColumn(declared, name)]?.type;
    const type = given ?? typeOf(places.map(([, column]) => column));
    if (!type) ofColumns.push(mixedWarning(request, name, places));
    else if (!given && type.kind === "string") ofColumns.push(...storedAsText(request, name, places[0]));
    const lacking = places.length < filled.length ? filled.find(({ byName }) => !byName.has(name)) : undefined;
    if (lacking) {
      const message = `${lacking.file.name} has no column ${formatName(name)}, so that is null in its rows`;
      ofColumns.push(
        warning(request, "missing-column", message, "files are matched by the exact names in their headers"),
      );
    }
    return { name, type: type ?? STRING };
  });
  const ofSheets = tables.flatMap((table) => sheetWarnings(request, table));
  return {
    // Empty sheets have the columns that are declared.
    schema: schema.length > 0 ? schema : declared,
    rows: tables.reduce((rows, table) => rows + table.rows, 0),
    holds: (file, name) => tables[file].byName.has(name),
    warnings: [...abridged(request, ofSheets), ...ofColumns.slice(0, MAX_WARNINGS)],
    found: tables,
    isImplied: true,
  };
}

/** The used columns. A row is set aside for any declared one, used or not. */
function columnsRead({ columns, badRows, set, contents }: FileScan<Tables>): Schema {
  const isChecked = (name: string): boolean =>
    badRows === "list" || (badRows === "skip" && findColumn(set.declared, name) >= 0);
  return [...columns, ...contents.schema.filter(({ name }) => isChecked(name) && findColumn(columns, name) < 0)];
}

export const excelReader: FormatReader<Tables, SheetPartition> = {
  check,
  inspect,

  split(scan, files) {
    const columns = columnsRead(scan);
    const tables = scan.contents.found;
    const parts = files.map((file) => {
      const { byName, sheet, body, merged, layout } = tables[file];
      const keepsEmptyRows = layout.emptyRows === "keep";
      const positions = columns.map(({ name }) => byName.get(name)?.position ?? -1);
      return { file, range: { file: tables[file].file, sheet, body, positions, merged, keepsEmptyRows } };
    });
    const rowCounts = scan.badRows === "fail" ? files.map((file) => tables[file].rows) : undefined;
    return { parts, rowCounts, reason: "a partition for each workbook, as a sheet can only be read from its start" };
  },

  read(scan) {
    const { set, badRows } = scan;
    const spelling = spellingOptions(set.request);
    const dates = spelling.dateFormat === undefined ? undefined : "format";
    // Text that joins an undeclared column of values is spelt just as they print.
    const columns = columnsRead(scan).map(
      (field): CsvColumn =>
        findColumn(set.declared, field.name) < 0
          ? { ...field, mark: "." }
          : { ...field, mark: spelling.decimal, dates },
    );
    const spec = { columns, given: scan.columns.length, badRows, spelling };
    return { operator: callOperator("scanExcel", spec) };
  },

  describe(tables) {
    const optionsOf = ({ sheet, layout: { skip, header, skipAfterHeader, skipFooter } }: SheetTable): Options => ({
      sheet: sheet.name,
      header,
      skip,
      skip_after_header: skipAfterHeader,
      skip_footer: skipFooter,
    });
    const [first, ...others] = tables.map(optionsOf);
    const isShared = ([name, value]: [string, unknown]): boolean =>
      value !== 0 && others.every((other) => other[name] === value);
    return Object.fromEntries(Object.entries(first).filter(isShared));
  },
};
