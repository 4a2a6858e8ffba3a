// What a workbook says of itself: its sheets, its names for ranges, and how to read its cells.
import type { Epoch } from "../../../runtime/formats/excel/calendar.js";
import type { FormatKind } from "../../../runtime/formats/excel/read/cell.js";
import type { Sheet } from "../../../runtime/formats/excel/read/rows.js";
import { withoutCodes } from "../../../runtime/formats/excel/read/xml.js";
import { type Archive, notWorkbook, type Relationship } from "./archive.js";
import { readFormats } from "./number-formats.js";

export interface SheetEntry {
  readonly name: string;
  /** Its number in the workbook's own bookkeeping. */
  readonly id: number;
  readonly isHidden: boolean;
  /** Undefined for a chart, or anything else without cells. */
  readonly part: string | undefined;
}

export interface DefinedName {
  readonly name: string;
  readonly formula: string;
  /** The sheet that it is local to, if any. */
  readonly scope: SheetEntry | undefined;
}

export interface Workbook {
  readonly archive: Archive;
  /** The name of its main part, and that part's relationships. */
  readonly main: string;
  readonly relationships: readonly Relationship[];
  readonly sheets: readonly SheetEntry[];
  readonly names: readonly DefinedName[];
  readonly epoch: Epoch;
  readonly formats: readonly FormatKind[];
  /** It asks for its formulas to be worked out when it is opened, as a program does that can't work them out. */
  readonly awaitsCalculation: boolean;
}

const isTrue = (value: string | undefined): boolean => value === "1" || value === "true";

async function mainPartOf(archive: Archive): Promise<string> {
  const file = archive.reader.file.name;
  const root = await archive.relationshipsOf("");
  const main = root.find(({ type }) => type === "officeDocument")?.target ?? "xl/workbook.xml";
  if (main.endsWith(".bin")) throw notWorkbook(file, "a binary .xlsb workbook, which tdq doesn't read");
  if (archive.has(main) && !/^(?:word|ppt)\//.test(main)) return main;
  if (archive.has("content.xml")) throw notWorkbook(file, "an OpenDocument file such as .ods, which tdq doesn't read");
  throw notWorkbook(file, "a zip archive, but no workbook", "unzip it, and read the files that it holds");
}

export async function openWorkbook(archive: Archive): Promise<Workbook> {
  const main = await mainPartOf(archive);
  const relationships = await archive.relationshipsOf(main);
  const worksheets = new Map(
    relationships.flatMap(({ id, type, target }) => (type === "worksheet" ? [[id, target]] : [])),
  );
  const sheets: SheetEntry[] = [];
  const names: DefinedName[] = [];
  let [is1904, isLibreOffice, awaitsCalculation] = [false, false, false];
  await archive.visit(main, ({ name: tag, parent, attributes, text }) => {
    const { name = "", id = "", sheetId, state = "visible", localSheetId } = attributes;
    if (tag === "sheet" && parent === "sheets") {
      sheets.push({
        name: withoutCodes(name),
        id: Number(sheetId),
        isHidden: state !== "visible",
        part: worksheets.get(id),
      });
    } else if (tag === "definedName") names.push({ name, formula: text, scope: sheets[Number(localSheetId)] });
    else if (tag === "workbookPr") is1904 ||= isTrue(attributes.date1904);
    else if (tag === "fileVersion") isLibreOffice = attributes.appName === "Calc";
    else if (tag === "calcPr") awaitsCalculation = isTrue(attributes.fullCalcOnLoad);
  });
  const styles = partOfType({ archive, relationships }, "styles");
  const formats = styles === undefined ? [] : await readFormats(archive, styles);
  const epoch = is1904 ? 1904 : isLibreOffice ? 1899 : 1900;
  return { archive, main, relationships, sheets, names, epoch, formats, awaitsCalculation };
}

/** Some programs list parts that they don't write, and others write parts that they don't list. */
export function partOfType(
  { archive, relationships }: Pick<Workbook, "archive" | "relationships">,
  type: "styles" | "sharedStrings",
): string | undefined {
  const name = relationships.find((each) => each.type === type)?.target ?? `xl/${type}.xml`;
  return archive.has(name) ? name : undefined;
}

export async function sheetOf(workbook: Workbook, name: string, part: string): Promise<Sheet> {
  const { archive, formats, epoch } = workbook;
  const strings = partOfType(workbook, "sharedStrings");
  const sharedStrings = strings === undefined ? undefined : await archive.part(strings);
  return { name, part: await archive.part(part), sharedStrings, formats, epoch };
}

/** As in a spreadsheet, letter case doesn't matter. */
export function isSameName(a: string, b: string): boolean {
  return a.normalize().toLowerCase() === b.normalize().toLowerCase();
}
