// The XML of a workbook with one sheet, but for that sheet's rows.
import type { Schema } from "../../../vector/types.js";
import { columnLetters } from "../grid.js";
import { typesNote } from "../types-note.js";

const DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n';
const SCHEMAS = "http://schemas.openxmlformats.org";
export const MAIN_NAMESPACE = `${SCHEMAS}/spreadsheetml/2006/main`;
const RELATIONSHIPS = `${SCHEMAS}/officeDocument/2006/relationships`;

export const SHEET_PART = "xl/worksheets/sheet1.xml";
export const STYLES_PART = "xl/styles.xml";

/** The style of the header. That of the format at position `i` is `FIRST_FORMAT_STYLE + i`. */
export const HEADER_STYLE = 1;
export const FIRST_FORMAT_STYLE = 2;
/** What is typed into such a cell stays text, even if it starts with `=`. */
export const TEXT_FORMAT = "@";
/** Lower ids are those of built-in formats. */
export const FIRST_FORMAT_ID = 164;
export const BUILT_IN_FORMATS: ReadonlyMap<string, number> = new Map(
  Object.entries({ General: 0, "0": 1, "0.00": 2, "@": 49 }),
);

const ESCAPES: Readonly<Record<string, string>> = {
  "&": "&amp;",
  "<": "&lt;",
  ">": "&gt;",
  '"': "&quot;",
  "\r": "&#13;",
};
const FORBIDDEN = String.raw`\0-\x08\v\f\x0e-\x1f\ufffe\uffff`;
/** Also an underscore that would seem to start a code. */
const NEEDS_ESCAPE = new RegExp(`[&<>"\r${FORBIDDEN}]|_(?=x[0-9A-Fa-f]{4}[_${FORBIDDEN}])`, "g");

/** Text for an element or an attribute. What XML forbids is spelt as a code, like `_x0001_`. */
export function escaped(text: string): string {
  const codeOf = (character: string): string => character.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0");
  return text.replace(NEEDS_ESCAPE, (character) => ESCAPES[character] ?? `_x${codeOf(character)}_`);
}

export function overrideXml(part: string, type: string): string {
  return `<Override PartName="/${part}" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.${type}+xml"/>`;
}

export function relationshipXml(id: string, type: string, target: string): string {
  return `<Relationship Id="${id}" Type="${RELATIONSHIPS}/${type}" Target="${target}"/>`;
}

function relationshipsXml(...items: string[]): string {
  return `${DECLARATION}<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${items.join("")}</Relationships>`;
}

export function sheetEntryXml(name: string, id: number, relationship: string): string {
  return `<sheet xmlns:r="${RELATIONSHIPS}" name="${escaped(name)}" sheetId="${id}" r:id="${relationship}"/>`;
}

export const BOLD_FONT = '<font><b/><sz val="11"/><name val="Calibri"/><family val="2"/></font>';

export function formatXml(id: number, code: string): string {
  return `<numFmt numFmtId="${id}" formatCode="${escaped(code)}"/>`;
}

export function styleXml(format: number, font: number): string {
  return `<xf numFmtId="${format}" fontId="${font}" fillId="0" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1"/>`;
}

function listXml(name: string, items: readonly string[]): string {
  return items.length === 0 ? "" : `<${name} count="${items.length}">${items.join("")}</${name}>`;
}

function stylesXml(formats: readonly string[]): string {
  const custom = formats.filter((code) => !BUILT_IN_FORMATS.has(code));
  const idOf = (code: string): number => BUILT_IN_FORMATS.get(code) ?? FIRST_FORMAT_ID + custom.indexOf(code);
  const lists = {
    numFmts: custom.map((code) => formatXml(idOf(code), code)),
    fonts: [BOLD_FONT.replace("<b/>", ""), BOLD_FONT],
    fills: ["none", "gray125"].map((pattern) => `<fill><patternFill patternType="${pattern}"/></fill>`),
    borders: ["<border><left/><right/><top/><bottom/><diagonal/></border>"],
    cellStyleXfs: ['<xf numFmtId="0" fontId="0" fillId="0" borderId="0"/>'],
    cellXfs: [styleXml(0, 0), styleXml(idOf(TEXT_FORMAT), 1), ...formats.map((code) => styleXml(idOf(code), 0))],
    cellStyles: ['<cellStyle name="Normal" xfId="0" builtinId="0"/>'],
  };
  const body = Object.entries(lists).map(([name, items]) => listXml(name, items));
  return `${DECLARATION}<styleSheet xmlns="${MAIN_NAMESPACE}">${body.join("")}</styleSheet>`;
}

/** All parts but the sheet's. */
export function packageParts(sheet: string, formats: readonly string[]): [name: string, xml: string][] {
  const types = [
    '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>',
    '<Default Extension="xml" ContentType="application/xml"/>',
    overrideXml("xl/workbook.xml", "sheet.main"),
    overrideXml(SHEET_PART, "worksheet"),
    overrideXml(STYLES_PART, "styles"),
  ];
  const workbook = `<bookViews><workbookView/></bookViews><sheets>${sheetEntryXml(sheet, 1, "rId1")}</sheets>`;
  return Object.entries({
    "[Content_Types].xml": `${DECLARATION}<Types xmlns="${SCHEMAS}/package/2006/content-types">${types.join("")}</Types>`,
    "_rels/.rels": relationshipsXml(relationshipXml("rId1", "officeDocument", "xl/workbook.xml")),
    "xl/workbook.xml": `${DECLARATION}<workbook xmlns="${MAIN_NAMESPACE}">${workbook}</workbook>`,
    "xl/_rels/workbook.xml.rels": relationshipsXml(
      relationshipXml("rId1", "worksheet", "worksheets/sheet1.xml"),
      relationshipXml("rId2", "styles", "styles.xml"),
    ),
    [STYLES_PART]: stylesXml(formats),
  });
}

/** What stands around a cell's row number and its value. */
export function cellPhrases(column: number, style: number, type: "n" | "b" | "inlineStr"): [string, string, string] {
  const start = `<c r="${columnLetters(column)}`;
  const attributes = `" s="${style}"${type === "n" ? "" : ` t="${type}"`}`;
  if (type !== "inlineStr") return [start, `${attributes}><v>`, "</v></c>"];
  return [start, `${attributes}><is><t xml:space="preserve">`, "</t></is></c>"];
}

/** Up to the end of the header, which stays in view. */
export function sheetStart(schema: Schema, widths: readonly number[], rows: number): string {
  const header = schema.map(({ name }, column) => {
    const [start, middle, end] = cellPhrases(column, HEADER_STYLE, "inlineStr");
    return `${start}1${middle}${escaped(name)}${end}`;
  });
  const columns = widths.map((width, i) => `<col min="${i + 1}" max="${i + 1}" width="${width}" customWidth="1"/>`);
  return [
    `${DECLARATION}${typesNote(schema)}<worksheet xmlns="${MAIN_NAMESPACE}">`,
    `<dimension ref="A1:${columnLetters(schema.length - 1)}${rows + 1}"/>`,
    '<sheetViews><sheetView workbookViewId="0">',
    '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>',
    '<selection pane="bottomLeft" activeCell="A2" sqref="A2"/></sheetView></sheetViews>',
    `<cols>${columns.join("")}</cols><sheetData><row r="1">${header.join("")}</row>`,
  ].join("");
}

export const SHEET_END = "</sheetData></worksheet>";
