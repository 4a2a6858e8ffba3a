// Adds the styles of tdq's sheets to another workbook's. Each is added once, however often a sheet is written again.
import * as markup from "../../../runtime/formats/excel/write/markup.js";
import type { Archive } from "./archive.js";

export interface Style {
  /** The id of a built-in format, or the code of any other. */
  readonly format: number | string;
  readonly isBold: boolean;
}

/** Those of a workbook that tdq wrote. */
export async function stylesOf(archive: Archive): Promise<Style[]> {
  const codes = new Map<string | undefined, string | undefined>();
  const styles: Style[] = [];
  await archive.visit(markup.STYLES_PART, ({ name, parent, attributes: { numFmtId, formatCode, fontId } }) => {
    if (name === "numFmt") codes.set(numFmtId, formatCode);
    else if (parent === "cellXfs")
      styles.push({ format: codes.get(numFmtId) ?? Number(numFmtId), isBold: fontId !== "0" });
  });
  return styles;
}

export class StyleSheet {
  constructor(public xml: string) {}

  /** Markup that offers alternatives would make the places in a list uncertain. */
  static canEdit(xml: string): boolean {
    return (
      ["</fonts>", "</cellStyleXfs>", "</cellXfs>"].every((end) => xml.includes(end)) &&
      !/AlternateContent.*<\/cellXfs>|<!--/s.test(xml)
    );
  }

  /** What a cell with this style has as its `s`. */
  numberOf({ format, isBold }: Style): number {
    const font = isBold ? this.positionOf("fonts", "font", markup.BOLD_FONT) : 0;
    return this.positionOf(
      "cellXfs",
      "xf",
      markup.styleXml(typeof format === "number" ? format : this.idOf(format), font),
    );
  }

  private idOf(code: string): number {
    if (!this.xml.includes("</numFmts>")) {
      this.xml = this.xml.replace(/<numFmts\b[^>]*\/>/, "").replace(/<fonts\b/, "<numFmts></numFmts>$&");
    }
    const ids = Array.from(this.xml.matchAll(/<numFmt\b[^>]*?numFmtId=["'](\d+)/g), ([, id]) => Number(id));
    const id =
      ids.find((each) => this.itemsOf("numFmts").includes(markup.formatXml(each, code))) ??
      Math.max(markup.FIRST_FORMAT_ID - 1, ...ids) + 1;
    this.positionOf("numFmts", "numFmt", markup.formatXml(id, code));
    return id;
  }

  private itemsOf(list: string): string {
    const start = this.xml.indexOf(">", this.xml.search(new RegExp(`<${list}\\b`))) + 1;
    return this.xml.slice(start, this.xml.indexOf(`</${list}>`));
  }

  /** The position of an item in a list, to whose end it is added if need be. */
  private positionOf(list: string, tag: string, item: string): number {
    const items = this.itemsOf(list);
    const countIn = (text: string): number => text.split(new RegExp(`<${tag}\\b`)).length - 1;
    if (items.includes(item)) return countIn(items.slice(0, items.indexOf(item)));
    const count = countIn(items);
    this.xml = this.xml
      .replace(
        new RegExp(`<${list}\\b[^>]*`),
        (start) => `${start.replace(/\scount=["']\d*["']/, "")} count="${count + 1}"`,
      )
      .replace(`</${list}>`, (end) => item + end);
    return count;
  }
}
