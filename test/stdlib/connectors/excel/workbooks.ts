// Makes workbooks part by part, so that a test can spell what any program might write.
import { zipSync } from "fflate";
import { cellName } from "../../../../runtime/formats/excel/grid.js";

const SCHEMAS = "http://schemas.openxmlformats.org";
const MAIN = `xmlns="${SCHEMAS}/spreadsheetml/2006/main"`;
const RELATED = `${SCHEMAS}/officeDocument/2006/relationships`;

/** Text becomes a shared string. An object is a cell's attributes and its content. */
export type CellSpec = null | string | number | boolean | { readonly attributes: string; readonly xml: string };
export type Parts = Record<string, string | Uint8Array>;

export interface SheetSpec {
  readonly name?: string;
  readonly state?: string;
  /** The rows from the first on, or the XML of them all. */
  readonly rows: readonly (readonly CellSpec[])[] | string;
  readonly merged?: readonly string[];
}

export interface BookSpec {
  /** A built-in id or a code for each style after the first. */
  readonly formats?: readonly (number | string)[];
  /** The XML of the first shared strings. */
  readonly strings?: readonly string[];
  /** XML before and after the list of sheets. */
  readonly before?: string;
  readonly after?: string;
}

/** The styles that a workbook has unless it gives its own. */
const FORMATS = [14, 22, 21, 46];
export const styled = (style: number, value: number): CellSpec => ({
  attributes: `s="${style}"`,
  xml: `<v>${value}</v>`,
});
export const [day, instant, clock, elapsed] = FORMATS.map((_, i) => (serial: number) => styled(i + 1, serial));
export const typed = (type: string, value: string): CellSpec => ({ attributes: `t="${type}"`, xml: `<v>${value}</v>` });
export const raw = (xml: string, attributes = ""): CellSpec => ({ attributes, xml });

const escaped = (text: string) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll('"', "&quot;");

export function relationships(...items: (readonly [type: string, target: string])[]) {
  const list = items.map(
    ([type, target], i) => `<Relationship Id="rId${i}" Type="${RELATED}/${type}" Target="${target}"/>`,
  );
  return `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${list.join("")}</Relationships>`;
}

function sheetXml({ rows, merged = [] }: SheetSpec, strings: string[]) {
  const cellXml = (cell: NonNullable<CellSpec>, name: string): string => {
    if (typeof cell === "object") return `<c r="${name}" ${cell.attributes}>${cell.xml}</c>`;
    if (typeof cell === "number") return `<c r="${name}"><v>${cell}</v></c>`;
    if (typeof cell === "boolean") return `<c r="${name}" t="b"><v>${Number(cell)}</v></c>`;
    return `<c r="${name}" t="s"><v>${strings.push(`<t>${escaped(cell)}</t>`) - 1}</v></c>`;
  };
  const rowXml = (cells: readonly CellSpec[], i: number) =>
    `<row r="${i + 1}">${cells.map((cell, column) => (cell === null ? "" : cellXml(cell, cellName(i + 1, column)))).join("")}</row>`;
  const data = typeof rows === "string" ? rows : rows.map(rowXml).join("");
  const merges = merged.map((area) => `<mergeCell ref="${area}"/>`).join("");
  return `<?xml version="1.0"?>\n<worksheet ${MAIN}><dimension ref="A1"/><sheetData>${data}</sheetData>${merges && `<mergeCells>${merges}</mergeCells>`}</worksheet>`;
}

function stylesXml(formats: readonly (number | string)[]) {
  const codes = formats.map((code, i) =>
    typeof code === "string" ? `<numFmt numFmtId="${164 + i}" formatCode="${escaped(code)}"/>` : "",
  );
  const styles = formats.map((code, i) => `<xf numFmtId="${typeof code === "string" ? 164 + i : code}"/>`);
  const lists = `<fonts count="1"><font/></fonts><cellStyleXfs><xf numFmtId="14"/></cellStyleXfs><cellXfs><xf/>${styles.join("")}</cellXfs>`;
  return `<styleSheet ${MAIN}><numFmts>${codes.join("")}</numFmts>${lists}</styleSheet>`;
}

export function partsOf(sheets: readonly SheetSpec[], book: BookSpec = {}): Parts {
  const { formats = FORMATS, before = "", after = "" } = book;
  const strings = [...(book.strings ?? [])];
  const targets = sheets.map((_, i) => ["worksheet", `worksheets/sheet${i + 1}.xml`] as const);
  const list = sheets.map(
    ({ name, state = "visible" }, i) =>
      `<sheet name="${escaped(name ?? `Sheet${i + 1}`)}" sheetId="${i + 1}" state="${state}" r:id="rId${i}"/>`,
  );
  return {
    "[Content_Types].xml": `<Types xmlns="${SCHEMAS}/package/2006/content-types"></Types>`,
    "_rels/.rels": relationships(["officeDocument", "xl/workbook.xml"]),
    "xl/workbook.xml": `<workbook ${MAIN} xmlns:r="${RELATED}">${before}<sheets>${list.join("")}</sheets>${after}</workbook>`,
    "xl/_rels/workbook.xml.rels": relationships(
      ...targets,
      ["styles", "styles.xml"],
      ["sharedStrings", "sharedStrings.xml"],
    ),
    "xl/styles.xml": stylesXml(formats),
    ...Object.fromEntries(sheets.map((sheet, i) => [`xl/${targets[i][1]}`, sheetXml(sheet, strings)])),
    "xl/sharedStrings.xml": `<sst ${MAIN}>${strings.map((xml) => `<si>${xml}</si>`).join("")}</sst>`,
  };
}

export function zipped(parts: Parts, level: 0 | 1 | 9 = 1): Uint8Array {
  const files = Object.entries(parts).map(([name, content]) => [name, Buffer.from(content)]);
  return zipSync(Object.fromEntries(files), { level, mtime: new Date(2000, 0, 1) });
}
