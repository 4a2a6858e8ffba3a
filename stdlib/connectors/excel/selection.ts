// Finds the cells that `sheet:` and `range:` mean.
import { nearestName } from "../../../compiler/diagnostics.js";
import { RunError } from "../../../runtime/errors.js";
import { type Area, parseArea, WHOLE_SHEET } from "../../../runtime/formats/excel/grid.js";
import { Row, RowReader, type Sheet } from "../../../runtime/formats/excel/read/rows.js";
import { shown } from "../../../runtime/formats/text/errors.js";
import { isSameName, type SheetEntry, sheetOf, type Workbook } from "./workbook.js";

export interface Selection {
  readonly sheet: Sheet;
  /** The edges that were given. */
  readonly area: Partial<Area>;
  /** A table says whether it has a header. */
  readonly header?: boolean;
  /** If no sheet was named: another that could have been meant. */
  readonly rival?: Sheet;
}

const NAMES_SHOWN = 20;
/** If so many are empty, any others must be named. */
const SHEETS_TRIED = 32;
const ON_SHEET = /^(?:'((?:[^']|'')+)'|([^'!]+))!([^!]+)$/;
/** Enough to see whether a sheet has any cell. */
const ANY_STRINGS = { count: Number.POSITIVE_INFINITY, isEmpty: () => false };

export function listNames(names: readonly string[]): string {
  return names.slice(0, NAMES_SHOWN).map(shown).join(", ") + (names.length > NAMES_SHOWN ? "…" : "");
}

export async function select(
  workbook: Workbook,
  sheet: string | undefined,
  range: string | undefined,
): Promise<Selection> {
  const named = sheet === undefined ? undefined : findSheet(workbook, sheet);
  const { entry = named, ...rest } = range === undefined ? { area: {} } : await findRange(workbook, range, named);
  const { name: file } = workbook.archive.reader.file;
  if (named && entry !== named) {
    const message = `${file}: the range ${shown(range ?? "")} is on the sheet ${shown(entry?.name ?? "")}`;
    throw new RunError("unknown-range", message, { hint: "leave out `sheet:`" });
  }
  if (!entry) return { ...rest, ...(await firstSheets(workbook)) };
  if (entry.part !== undefined) return { ...rest, sheet: await sheetOf(workbook, entry.name, entry.part) };
  throw new RunError(
    "unknown-sheet",
    `${file}: the sheet ${shown(entry.name)} has no cells, as it is a chart or the like`,
    {
      hint: "name the sheet that holds its numbers",
    },
  );
}

function findSheet({ archive, sheets }: Workbook, name: string): SheetEntry {
  const found = sheets.find((sheet) => sheet.name === name) ?? sheets.find((sheet) => isSameName(sheet.name, name));
  if (found) return found;
  const names = sheets.map((sheet) => sheet.name);
  const nearest = nearestName(name, names);
  throw new RunError("unknown-sheet", `${archive.reader.file.name} has no sheet ${shown(name)}`, {
    hint: `${nearest ? `did you mean ${shown(nearest)}? It` : "it"} has ${listNames(names)}`,
  });
}

/** The first two sheets that are visible and hold anything. */
async function firstSheets(workbook: Workbook): Promise<Pick<Selection, "sheet" | "rival">> {
  const filled: Sheet[] = [];
  let first: Sheet | undefined;
  for (const { name, part } of workbook.sheets.filter(({ isHidden }) => !isHidden).slice(0, SHEETS_TRIED)) {
    if (part === undefined || filled.length === 2) continue;
    const sheet = await sheetOf(workbook, name, part);
    first ??= sheet;
    if (await holdsCells(workbook, sheet)) filled.push(sheet);
  }
  if (first) return { sheet: filled[0] ?? first, rival: filled[1] };
  throw new RunError("unknown-sheet", `${workbook.archive.reader.file.name} has no visible sheet of cells`, {
    hint: "name a hidden one with `sheet:`",
  });
}

async function holdsCells({ archive }: Workbook, sheet: Sheet): Promise<boolean> {
  const reader = new RowReader(sheet, WHOLE_SHEET, ANY_STRINGS);
  for await (const _ of reader.windows(archive.reader)) if (reader.next(new Row())) return true;
  return false;
}

type FoundRange = Pick<Selection, "area" | "header"> & { readonly entry?: SheetEntry };

/** Reads `A3:F` or `'Plan 2024'!$A$3:$F$20`. */
function parseRange(workbook: Workbook, text: string): FoundRange | undefined {
  const [, quoted, bare, cells = text] = ON_SHEET.exec(text) ?? [];
  const [area, sheet] = [parseArea(cells), quoted?.replaceAll("''", "'") ?? bare];
  return area && { area, entry: sheet === undefined ? undefined : findSheet(workbook, sheet) };
}

async function findRange(workbook: Workbook, range: string, sheet: SheetEntry | undefined): Promise<FoundRange> {
  const parsed = parseRange(workbook, range);
  if (parsed) return parsed;
  const { name: file } = workbook.archive.reader.file;
  const names = workbook.names.filter(({ name }) => !name.startsWith("_xlnm."));
  const alike = names.filter(({ name }) => isSameName(name, range));
  const defined =
    alike.find(({ scope }) => scope === sheet) ??
    alike.find(({ scope }) => !scope) ??
    (alike.length === 1 ? alike[0] : undefined);
  if (defined) {
    // A name for one cell means just that cell.
    const found = parseRange(workbook, defined.formula.replace(/!([^:!]+)$/, "!$1:$1"));
    if (found) return found;
    const message = `${file}: the name ${shown(range)} stands for ${shown(defined.formula)}, which is not one range`;
    throw new RunError("unknown-range", message, { hint: 'give its cells, like `range: "A3:F"`' });
  }
  const tables = await tablesOf(workbook);
  const table = tables.find(({ name }) => isSameName(name, range));
  if (table) return table;
  const known = [...tables, ...names].map(({ name }) => name);
  throw new RunError("unknown-range", `${shown(range)} is no range of cells, and no table or name in ${file}`, {
    hint:
      alike.length > 1
        ? "several sheets have that name: set `sheet:`"
        : `write it like "A3:F20", "A3:F" or "B:D"${known.length > 0 ? `, or use one of ${listNames(known)}` : ""}`,
  });
}

/** What a spreadsheet calls tables, without their rows of totals. */
async function tablesOf({ archive, sheets }: Workbook): Promise<(FoundRange & { readonly name: string })[]> {
  const tables: (FoundRange & { readonly name: string })[] = [];
  for (const entry of sheets) {
    for (const { type, target } of entry.part === undefined ? [] : await archive.relationshipsOf(entry.part)) {
      if (type !== "table") continue;
      await archive.visit(
        target,
        ({ parent, attributes: { displayName: name = "", ref = "", headerRowCount, totalsRowCount } }) => {
          const area = parent === undefined ? parseArea(ref) : undefined;
          if (area?.bottom === undefined) return;
          tables.push({
            name,
            entry,
            area: { ...area, bottom: area.bottom - (Number(totalsRowCount) | 0) },
            header: headerRowCount !== "0",
          });
        },
      );
    }
  }
  return tables;
}
