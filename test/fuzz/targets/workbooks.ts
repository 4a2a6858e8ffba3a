// Workbooks. Most damage is done to a part before it is zipped, since the checksum would stop it otherwise.
import { readFileSync } from "node:fs";
import { unzipSync } from "fflate";
import {
  clock,
  day,
  elapsed,
  instant,
  type Parts,
  partsOf,
  raw,
  relationships,
  typed,
  zipped,
} from "../../stdlib/connectors/excel/workbooks.js";
import type { Choices } from "../../support/choices.js";
import { rowsOf } from "../../support/queries.js";
import { edit, overwrite } from "../mutate.js";
import { resultOf } from "../results.js";
import type { Target, Workshop } from "../trial.js";

const XML_TOKENS = [
  ..."< > / \" ' = & ; : - . 0 9 A Z é e <c> </c> <c/> <row> </row> <v> </v> <is> <t> </t> <si> <f/> <![CDATA[ ]]> <!-- --> <? &#0; &#xD800; _xD800_".split(
    " ",
  ),
  ...[
    "1e999",
    "99999999999999999999",
    "1048576",
    "XFD",
    "[h]",
    ...["s", "b", "e", "d", "str", "inlineStr"].map((type) => ` t="${type}"`),
  ],
];
const VALUES = [
  "",
  ..."0 1 -1 60 0.5 -0.5 1. .5 1e999 1e-999 2958466 4294967296 9007199254740993 NaN Total kg s b e d str inlineStr PT1H 2024-02-30".split(
    " ",
  ),
  ..."A1 XFD5 1048576 A1:XFD1048576 A3:XFD4 A2:A9 B3:C3 A:A".split(" "),
];
const OPTIONS = [
  ...[
    'range: "B2:E"',
    'range: "Shops"',
    'range: "Sales"',
    'sheet: "Sheet2"',
    "header: false",
    "skip: 2",
    "skip_footer: 3",
    "skip_after_header: 2",
  ],
  ...[
    'empty_rows: "skip"',
    'nulls: ["1", "x"]',
    'tz: "Europe/Vienna"',
    "schema: {units: decimal(9, 2), day: timestamp, took: time}",
  ],
];

const REPORT: Parts = {
  ...partsOf(
    [
      {
        rows: [
          ["Sales by shop"],
          [],
          ["shop", "units", "day", "Times", null, null, "note"],
          [null, null, null, "at", "opens", "took"],
          ...Array.from({ length: 8 }, (_, i) => [
            i % 2 === 0 ? `Köln & ${i}` : null,
            raw(`<f>1+1</f><v>${i / 4}</v>`),
            i === 3 ? typed("d", "2024-01-31") : day(45322 + i),
            ...[instant(45322.25 + i), clock(i / 9), elapsed(i / 3)],
            [true, typed("e", "#N/A"), typed("s", "0"), raw("<is><t>a_x000D_</t></is>", 't="inlineStr"')][i % 4],
          ]),
          ["Total", 7],
        ],
        merged: ["A1:G1", "A3:A4", "D3:F3", "A5:A6", "A7:A8"],
      },
      { rows: [["units"], [1]] },
    ],
    {
      formats: [14, "d/m/yy h:mm", 21, "[h]:mm"],
      strings: ["<r><t>bo</t></r><r><t>ld</t></r><rPh><t>b</t></rPh>"],
      after: '<definedNames><definedName name="Sales">Sheet1!$A$3:$C$9</definedName></definedNames>',
    },
  ),
  "xl/worksheets/_rels/sheet1.xml.rels": relationships(["table", "../tables/table1.xml"]),
  "xl/tables/table1.xml": '<table displayName="Shops" ref="A4:G13" totalsRowCount="1"/>',
};

function ownParts(choices: Choices, workshop: Workshop): Promise<Parts> {
  return workshop.sample("tdq's workbook", choices, async () => {
    const path = workshop.put("sound.xlsx", "");
    const columns =
      'units = decimal(i, 9, 2), day = date("2024-01-31"), took = time("09:30"), items = [i, null], text = string(i)';
    await rowsOf(`from range(90) | derive(${columns}) | write(excel(${JSON.stringify(path)}), mode: "overwrite")`);
    return unzipSync(readFileSync(path));
  });
}

function damagePart(choices: Choices, parts: Parts): Uint8Array {
  const name = choices.oneIn(2) ? "xl/worksheets/sheet1.xml" : choices.pick(Object.keys(parts));
  return zipped({ ...parts, [name]: edit(choices, Buffer.from(parts[name]), XML_TOKENS) });
}

/** The XML stays well-formed, and says other things. */
function damageValues(choices: Choices, parts: Parts): Uint8Array {
  const name = choices.oneIn(3) ? choices.pick(Object.keys(parts)) : "xl/worksheets/sheet1.xml";
  // Every other piece is an attribute's value, or an element's text.
  const pieces = Buffer.from(parts[name])
    .toString()
    .split(/((?<==")[^"]*|(?<=>)[^<>]+(?=<\/))/);
  const position = (): number => 1 + 2 * choices.below(pieces.length >> 1);
  for (const at of choices.times(4, position))
    pieces[at] = choices.oneIn(3) ? pieces[position()] : choices.pick(VALUES);
  return zipped({ ...parts, [name]: pieces.join("") });
}

function scanning(damage: (choices: Choices, parts: Parts) => Uint8Array): Target {
  return async (choices, workshop) => {
    const bytes = damage(choices, choices.oneIn(4) ? await ownParts(choices, workshop) : REPORT);
    const program = `from excel(${JSON.stringify(workshop.put("damaged.xlsx", bytes))}${choices.oneIn(2) ? `, ${choices.pick(OPTIONS)}` : ""})`;
    const taskBytes = choices.oneIn(3) ? 128 : undefined;
    return { input: [program, taskBytes], read: () => resultOf(program, { taskBytes }) };
  };
}

export const WORKBOOK_TARGETS: Readonly<Record<string, Target>> = {
  "Excel, XML": scanning(damagePart),
  "Excel, values": scanning(damageValues),
  "Excel, zip": scanning((choices, parts) => overwrite(choices, zipped(parts, choices.pick([0, 1] as const)))),
};
