/**
 * Puts sheets that tdq wrote into a workbook that has others. Only the lists of sheets and styles are edited, and every other
 * part is copied as it is, so formulas, charts and whatever else tdq doesn't know stay.
 */
import { posix } from "node:path";
import { RunError } from "../../../runtime/errors.js";
import { located } from "../../../runtime/formats/binary/columns.js";
import { contentOf } from "../../../runtime/formats/excel/read/parts.js";
import * as markup from "../../../runtime/formats/excel/write/markup.js";
import { type Content, writeZip } from "../../../runtime/formats/excel/write/zip.js";
import { shown } from "../../../runtime/formats/text/errors.js";
import { openFile, readRange, withFile, writeFile } from "../../../runtime/io/index.js";
import type { StoredFile } from "../../../runtime/io/storage.js";
import { Archive, isWorkbookStart, keyOf, relationshipsPartOf } from "./archive.js";
import { listNames } from "./selection.js";
import { StyleSheet, stylesOf } from "./style-sheet.js";
import { isSameName, openWorkbook, partOfType, type SheetEntry, type Workbook } from "./workbook.js";

const CONTENT_TYPES = "[Content_Types].xml";
/** What a sheet can own that nobody misses when its rows are replaced. */
const DISPOSABLE = new Set(["hyperlink", "printerSettings"]);
const WRITE_APART = "write to a file of its own";

function refusal(file: string, problem: string, hint: string): RunError {
  return new RunError("target-refused", `${file} ${problem}`, { hint });
}

function withWorkbook<Result>(file: StoredFile, use: (workbook: Workbook) => Promise<Result>): Promise<Result> {
  return withFile(file, async (reader) => use(await openWorkbook(await Archive.open(reader)))).catch(
    (error: unknown) => {
      throw located(error, "workbook", file.name);
    },
  );
}

/** Whether writing a sheet, or without one the whole file, leaves any of its sheets. It refuses to lose more than was asked. */
export async function keepsSheets(file: StoredFile, sheet: string | undefined, replaces: boolean): Promise<boolean> {
  if (replaces && !isWorkbookStart(await readRange(file, 0, 4))) return false;
  if (sheet === undefined) {
    const names = await withWorkbook(file, async ({ sheets }) => sheets.map(({ name }) => name)).catch(() => []);
    if (names.length <= 1) return false;
    throw refusal(
      file.name,
      `has several sheets: ${listNames(names)}`,
      "name the one to replace with `sheet:`, or delete the file",
    );
  }
  return withWorkbook(file, async (workbook) => {
    const old = workbook.sheets.find(({ name }) => isSameName(name, sheet));
    if (old && !replaces) {
      throw refusal(
        file.name,
        `already has a sheet ${shown(old.name)}`,
        'pass `mode: "overwrite"` to `write`, or choose another name',
      );
    }
    if (old && workbook.sheets.length === 1) return false;
    if (old) await checkReplaceable(workbook, old);
    await WorkbookEditor.open(workbook);
    return true;
  });
}

async function checkReplaceable({ archive }: Workbook, { name, part }: SheetEntry): Promise<void> {
  const owned = part === undefined ? [] : await archive.relationshipsOf(part);
  if (part !== undefined && owned.every(({ type }) => DISPOSABLE.has(type))) return;
  const problem = `has a chart, a picture, a table or a comment on its sheet ${shown(name)}, which overwriting would lose`;
  throw refusal(archive.reader.file.name, problem, "move those to another sheet, or write a sheet of another name");
}

async function textOf(archive: Archive, name: string): Promise<string> {
  let text = "";
  for await (const piece of archive.text(name)) text += piece;
  return text;
}

async function* bytesOf(archive: Archive, name: string): AsyncGenerator<Uint8Array> {
  yield* contentOf(archive.reader, await archive.part(name));
}

/** A sheet of tdq's with other numbers for its styles. Its text has no quotes that could be taken for an attribute's. */
async function* restyled(chunks: AsyncIterable<Uint8Array>, styles: readonly number[]): AsyncGenerator<Uint8Array> {
  let rest = "";
  for await (const chunk of chunks) {
    const text = rest + Buffer.from(chunk).toString("latin1");
    const end = text.lastIndexOf(">") + 1;
    rest = text.slice(end);
    yield Buffer.from(
      text.slice(0, end).replace(/ s="(\d+)"/g, (_, style) => ` s="${styles[style]}"`),
      "latin1",
    );
  }
}

class WorkbookEditor {
  /** The parts that are replaced or added, or without content removed, by their keys. */
  private readonly changed = new Map<string, readonly [name: string, content?: Content]>();
  private lastId: number;

  private constructor(
    private readonly workbook: Workbook,
    private readonly xml: Record<"types" | "main" | "relationships", string>,
    private readonly stylesPart: string,
    private readonly styles: StyleSheet,
  ) {
    this.lastId = workbook.sheets.reduce((most, { id }) => Math.max(most, id || 0), 0);
  }

  /** Refuses a workbook that is not laid out as Excel, LibreOffice and the usual libraries do it. */
  static async open(workbook: Workbook): Promise<WorkbookEditor> {
    const { archive, epoch } = workbook;
    const file = archive.reader.file.name;
    if (epoch === 1904) throw refusal(file, "counts its dates from 1904, and tdq writes them from 1900", WRITE_APART);
    const stylesPart = partOfType(workbook, "styles");
    const names = [CONTENT_TYPES, workbook.main, relationshipsPartOf(workbook.main), stylesPart];
    const [types, main, relationships, styles] = await Promise.all(
      names.map((name) => (name === undefined ? "" : textOf(archive, name))),
    );
    const isPlain =
      main.includes(`xmlns="${markup.MAIN_NAMESPACE}"`) &&
      [types, main, relationships].every((text, i) =>
        text.includes(["</Types>", "</sheets>", "</Relationships>"][i]),
      ) &&
      !/^<\?xml[^>]*encoding=["'](?!utf-8)/i.test(main) &&
      StyleSheet.canEdit(styles);
    if (isPlain && stylesPart)
      return new WorkbookEditor(workbook, { types, main, relationships }, stylesPart, new StyleSheet(styles));
    throw refusal(
      file,
      "is a strict or unusual workbook, to which tdq can't add a sheet",
      `${WRITE_APART}, or save it as an ordinary Excel workbook first`,
    );
  }

  /** Takes the one sheet of a workbook that tdq has staged. */
  async put(staged: StoredFile): Promise<void> {
    const [name, styles] = await withWorkbook(
      staged,
      async ({ archive, sheets }) => [sheets[0].name, await stylesOf(archive)] as const,
    );
    const old = this.workbook.sheets.find((sheet) => isSameName(sheet.name, name))?.part;
    const part = old ?? this.listSheet(name);
    if (old) this.forgetSheet(old);
    const numbers = styles.map((style) => this.styles.numberOf(style));
    this.change(part, restyled(stagedSheet(staged), numbers));
  }

  parts(): (readonly [name: string, content: Content])[] {
    const { archive, main } = this.workbook;
    this.change(CONTENT_TYPES, this.xml.types);
    this.change(main, this.xml.main);
    this.change(relationshipsPartOf(main), this.xml.relationships);
    this.change(this.stylesPart, this.styles.xml);
    const old = archive.names
      .filter((name) => !name.endsWith("/"))
      .map((name) => [keyOf(name), [name, bytesOf(archive, name)]] as const);
    return [...new Map([...old, ...this.changed]).values()].flatMap(([name, content]) =>
      content === undefined ? [] : [[name, content] as const],
    );
  }

  private change(name: string, content?: Content): void {
    this.changed.set(keyOf(name), [name, content]);
  }

  /** Gives the name of its part. */
  private listSheet(name: string): string {
    const { xml, workbook } = this;
    const targetOf = (id: number): string => `worksheets/sheet${id}.xml`;
    const partOf = (id: number): string => posix.join(posix.dirname(workbook.main), targetOf(id));
    let id = this.lastId + 1;
    while (workbook.archive.has(partOf(id)) || workbook.relationships.some((each) => each.id === `sheet${id}`)) id++;
    this.lastId = id;
    const before = (text: string, end: string, item: string): string => text.replace(end, () => item + end);
    xml.types = before(xml.types, "</Types>", markup.overrideXml(partOf(id), "worksheet"));
    xml.main = before(xml.main, "</sheets>", markup.sheetEntryXml(name, id, `sheet${id}`));
    xml.relationships = before(
      xml.relationships,
      "</Relationships>",
      markup.relationshipXml(`sheet${id}`, "worksheet", targetOf(id)),
    );
    return partOf(id);
  }

  /** Excel's order of calculation lists the old sheet's formulas, and other formulas' stored values may rest on its cells. */
  private forgetSheet(part: string): void {
    const { xml, workbook } = this;
    this.change(relationshipsPartOf(part));
    for (const { type, target } of workbook.relationships) if (type === "calcChain") this.change(target);
    xml.types = xml.types.replace(/<Override\b[^<>]*calcChain\+xml[^<>]*\/>/, "");
    xml.relationships = xml.relationships.replace(/<Relationship\b[^<>]*\/calcChain["'][^<>]*\/>/, "");
    xml.main = xml.main.replace(/\sfullCalcOnLoad=["']\w*["']/, "").replace(/<calcPr\b/, '$& fullCalcOnLoad="1"');
  }
}

async function* stagedSheet(staged: StoredFile): AsyncGenerator<Uint8Array> {
  const reader = await openFile(staged);
  try {
    yield* bytesOf(await Archive.open(reader), markup.SHEET_PART);
  } finally {
    await reader.close();
  }
}

/** Writes `base` to `path` with the sheets of the staged workbooks, each in place of any of its name. Gives the size. */
export function joinSheets(base: StoredFile, staged: readonly StoredFile[], path: string): Promise<number> {
  return withWorkbook(base, async (workbook) => {
    const editor = await WorkbookEditor.open(workbook);
    for (const file of staged) await editor.put(file);
    return (await writeFile(path, true, (sink) => writeZip(base.name, editor.parts(), sink))).size;
  });
}
