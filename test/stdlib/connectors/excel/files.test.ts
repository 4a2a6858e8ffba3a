import { deepStrictEqual as equal, match } from "node:assert";
import { test } from "uvu";
import { failureOf, rowsOf } from "../../../support/queries.js";
import { enterScratch, put } from "../files/support.js";
import { putSheet, readSheet } from "./support.js";
import { day, type Parts, partsOf, raw, relationships, zipped } from "./workbooks.js";

test.before.each(enterScratch);

const SHEET = "xl/worksheets/sheet1.xml";
const PARTS = partsOf([
  {
    rows: [
      ["café", "day"],
      [1, day(45322)],
      [2, day(45323)],
    ],
  },
]) as Record<string, string>;
const ANSWER = ["{café: int, day: date}", '1, "2024-01-31"', '2, "2024-02-01"'];

function changed(change: (xml: string) => string | Uint8Array, rename = (name: string) => name): Parts {
  return Object.fromEntries(Object.entries(PARTS).map(([name, xml]) => [rename(name), change(xml)]));
}

async function refusalOf(content: string | Uint8Array) {
  put("t.xlsx", content);
  const { code, message } = await failureOf('from excel("t.xlsx")');
  return `${code}: ${message}`;
}

test("every spelling of a workbook gives the same rows", async () => {
  const undeclared = (xml: string) => xml.replace(/^<\?xml.*\n/, "");
  const spellings: Record<string, Parts> = {
    "no positions": changed((xml) => xml.replace(/ r="\w+"/g, "")),
    prefixes: changed((xml) => xml.replace(/<(\/?)(?=\w)/g, "<$1x:").replace(" xmlns=", " xmlns:x=")),
    strict: changed((xml) =>
      xml.replaceAll("schemas.openxmlformats.org/officeDocument/2006", "purl.oclc.org/ooxml/officeDocument"),
    ),
    spacious: changed((xml) =>
      undeclared(xml)
        .replaceAll("><", ">\r\n  <")
        .replace(/="([^"]*)"/g, " = '$1'")
        .replaceAll("</c>", "</c >"),
    ),
    extensions: changed((xml) =>
      xml
        .replaceAll("</c>", '<extLst><ext uri="a>b"><v>9</v></ext></extLst></c>')
        .replace("</sheetData>", "$&<xdr:row>5</xdr:row>"),
    ),
    "byte order marks": changed((xml) => `\ufeff${xml}`),
    "UTF-16": changed((xml) => Buffer.from(`\ufeff${xml}`, "utf16le")),
    "Latin-1": changed((xml) => Buffer.from(`<?xml version="1.0" encoding="ISO-8859-1"?>${undeclared(xml)}`, "latin1")),
    backslashes: changed(String, (name) => name.replaceAll("/", "\\").replace("shared", "Shared")),
    "absolute targets": changed((xml) => xml.replace(/Target="(?!xl)/g, 'Target="/xl/')),
  };
  for (const [name, parts] of Object.entries(spellings)) {
    put("t.xlsx", zipped(parts));
    equal(await readSheet(), ANSWER, name);
  }
  put("t.xlsx", zipped(PARTS, 0));
  equal(await readSheet(), ANSWER);
});

test("rows are whole wherever the chunks of a sheet end", async () => {
  const texts = Array.from({ length: 600 }, (_, i) => `<é${i}>`.repeat(i === 300 ? 35_000 : i % 150) + i);
  const cells = (text: string) => [text, raw(`<is><t><![CDATA[${text}]]></t></is>`, 't="inlineStr"')];
  putSheet([["a", "b"], ...texts.map(cells)]);
  equal(
    await rowsOf('from excel("t.xlsx")'),
    texts.map((text) => [text, text]),
  );
});

test("other formats are refused by name", async () => {
  const compound = Buffer.from("d0cf11e0a1b11ae1", "hex");
  const binary = { "_rels/.rels": relationships(["officeDocument", "xl/workbook.bin"]), "xl/workbook.bin": "" };
  const files: [string | Uint8Array, RegExp][] = [
    [compound, /old \.xls format/],
    [Buffer.concat([compound, Buffer.from("EncryptedPackage", "utf16le")]), /an encrypted workbook/],
    [zipped(binary), /\.xlsb/],
    [zipped({ "content.xml": "" }), /\.ods/],
    [zipped({ "a.csv": "a" }), /a zip archive, but no workbook/],
    ["<html><table>", /HTML/],
    ["a,b\n1,2\n", /not an \.xlsx workbook/],
    ["", /empty/],
  ];
  for (const [content, expected] of files)
    match(await refusalOf(content), new RegExp(`^wrong-format: t.xlsx is .*${expected.source}`));
  put("old.xls", compound);
  match((await failureOf('from "old.xls"')).message, /old \.xls format/);
});

test("damage is an error, and never fewer or other rows", async () => {
  const sheet = PARTS[SHEET];
  const sheets: [string, RegExp][] = [
    [sheet.slice(0, sheet.indexOf('<row r="3"')), /no whole sheet/],
    [sheet.replace('r="3"', 'r="2"'), /after row 2 is out of order/],
    [sheet.replace('r="3"', 'r="1048577"'), /more than the 1048576 rows/],
    [sheet.replace("B2", "A2"), /a cell of row 2 is out of order/],
    [sheet.replace("B2", "XFE2"), /past the last column/],
    [sheet.replace("<v>0</v>", "<v>7</v>"), /"7" in A1 is no shared string/],
    [sheet.replace("</c>", ""), /tags that don't match/],
    [sheet.replace("<v>1</v>", "<v>&a;</v>"), /unknown reference &a;/],
    [sheet.replace("<worksheet", '<!DOCTYPE a [<!ENTITY a "b">]>$&'), /document type/],
  ];
  for (const [xml, expected] of sheets) match(await refusalOf(zipped({ ...PARTS, [SHEET]: xml })), expected);
  const stored = Buffer.from(zipped(PARTS, 0));
  match(await refusalOf(stored.subarray(0, -30)), /^bad-file: .*truncated/);
  stored.write("5", stored.indexOf("45322"));
  match(await refusalOf(stored), /^bad-file: .*sheet1.xml fails its checksum/);
});

test("a part is refused if it unpacks to far too much, or to more than it says", async () => {
  const withSize = (size: number) => {
    const zip = Buffer.from(zipped(PARTS));
    // In the directory, an entry's size lies this far before its name.
    zip.writeUInt32LE(size, zip.lastIndexOf(SHEET) - 22);
    return zip;
  };
  match(await refusalOf(withSize(1e9)), /^workbook-too-large: .* to 1 GB, which is past the limit of 64 MB/);
  match(await refusalOf(withSize(100)), /longer than the archive says/);
  match(await refusalOf(zipped({ ...PARTS, "xl/styles.xml": "<a>".repeat(200) })), /nests more than 100 deep/);
});

test.run();
