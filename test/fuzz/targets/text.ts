// CSV, JSON and lines, with declared types and without. Some are compressed after the damage.
import { gzipSync } from "node:zlib";
import { compress } from "../../../runtime/io/codecs/index.js";
import type { Choices } from "../../support/choices.js";
import { edit, JSON_TOKENS } from "../mutate.js";
import { resultOf } from "../results.js";
import { type FileSample, ownSample, plainSample, tableSample } from "../samples.js";
import type { Target, Workshop } from "../trial.js";

const CSV_TOKENS = [
  ...',;"\t\n\r -+.:e09TZé\0\\[{',
  '""',
  '","',
  "\r\n",
  "\ufeff",
  "NULL",
  "\n# ",
  "\nTotal",
  "\\N",
  "€",
  "1e999",
  "sep=;\n",
  "2024-02-30",
];

const SPREADSHEET = [
  "Sales by shop\r\n\r\nshop;day;time;amount;open;note",
  ...Array.from(
    { length: 12 },
    (_, i) => `Graz ${i};${13 + i}.04.2024;Jan ${i + 1}, 2024 1:05 PM;1.23${i % 10},5;yes;"a ""b""\nc"`,
  ),
].join("\r\n");

async function packed(choices: Choices, bytes: Buffer): Promise<Uint8Array> {
  if (!choices.oneIn(8)) return bytes;
  const utf16 = (): Buffer => edit(choices, Buffer.from(`\ufeff${bytes}`, "utf16le"));
  return choices.pick([() => gzipSync(bytes), () => compress("zstd", bytes), utf16])();
}

function scanning(
  format: string,
  tokens: readonly string[],
  sampler: (choices: Choices, workshop: Workshop) => Promise<FileSample>,
): Target {
  return async (choices, workshop) => {
    const { bytes, options } = await sampler(choices, workshop);
    const damaged = edit(choices, bytes, tokens);
    const path = workshop.put("damaged", await packed(choices, damaged));
    const rejects = format !== "text" && choices.oneIn(10) ? `, rejects: ${JSON.stringify(`${path}.jsonl`)}` : "";
    const program = `from ${format}(${JSON.stringify(path)}${choices.oneIn(2) ? options : ""}${rejects})`;
    const partitionSize = choices.oneIn(3) ? 64 + (damaged.length >> 2) : undefined;
    return { input: [program, partitionSize, damaged.toString()], read: () => resultOf(program, { partitionSize }) };
  };
}

function jsonLines(choices: Choices, workshop: Workshop): Promise<FileSample> {
  return choices.oneIn(2)
    ? tableSample(choices, workshop, "jsonl")
    : ownSample(choices, workshop, "jsonl", ['compression: "none"']);
}

async function jsonArray(choices: Choices, workshop: Workshop): Promise<FileSample> {
  const sample = await jsonLines(choices, workshop);
  const lines = Buffer.from(sample.bytes).toString().trimEnd().split("\n");
  return { ...sample, bytes: Buffer.from(`[\n  ${lines.join(",\n  ")}\n]\n`) };
}

async function wrappedJson(choices: Choices, workshop: Workshop): Promise<FileSample> {
  const sample = await jsonArray(choices, workshop);
  const page = `{"page": [1, {"data": "x"}], "data": {"items": ${Buffer.from(sample.bytes)}, "next": null}}\n`;
  return { bytes: Buffer.from(page + page), options: `${sample.options}, at: "data.items"` };
}

const spreadsheet = async (): Promise<FileSample> => plainSample(Buffer.from(SPREADSHEET));

export const TEXT_TARGETS: Readonly<Record<string, Target>> = {
  CSV: scanning("csv", CSV_TOKENS, (choices, workshop) => tableSample(choices, workshop, "csv")),
  "CSV, from a spreadsheet": scanning("csv", CSV_TOKENS, spreadsheet),
  "JSON Lines": scanning("jsonl", JSON_TOKENS, jsonLines),
  JSON: scanning("json", JSON_TOKENS, jsonArray),
  "JSON, in a wrapper": scanning("json", JSON_TOKENS, wrappedJson),
  lines: scanning("text", CSV_TOKENS, spreadsheet),
};
