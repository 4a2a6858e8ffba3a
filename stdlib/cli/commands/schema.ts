import type { Connector, FileType } from "../../../compiler/lower/connector.js";
import { printable } from "../../../compiler/syntax/render.js";
import { listFiles } from "../../../runtime/io/listing.js";
import { hideSecrets } from "../../../runtime/secrets.js";
import { formatName, formatType, STRING } from "../../../runtime/vector/types.js";
import { catalog, FILE_FORMATS, fileTypes } from "../../catalog.js";
import { typeByEnding, typeByMagic, typeBySubfolder } from "../../connectors/by-name.js";
import { listInputs } from "../../connectors/files/listing.js";
import { sampleFiles } from "../../connectors/files/text-files.js";
import type { Context } from "../terminal.js";
import { print } from "../terminal.js";

/** Prints a source call that spells out all that was detected, ready to paste into a program. */
export async function schema(
  path: string,
  flags: { readonly as?: string },
  { terminal, reporter }: Context,
): Promise<void> {
  const connector = catalog.connectors.get(flags.as ?? (await detectConnector(path))) as Connector;
  const { name } = connector;
  const source = await connector.inspect(
    { connector: name, locations: [path], options: {} },
    { signal: terminal.signal },
  );
  for (const warning of source.warnings ?? []) reporter.report(warning);
  // No program can spell the type of a column whose sample held no value.
  const fields = source.schema.map(
    ({ name, type }) => `    ${formatName(name)}: ${formatType(type.kind === "null" ? STRING : type)},`,
  );
  const options = Object.entries(connector.describe?.(source) ?? {}).map(
    ([name, value]) => `  ${name}: ${JSON.stringify(value)},`,
  );
  const lines = [
    `${name}(`,
    `  ${hideSecrets(JSON.stringify(path))},`,
    ...options,
    "  schema: {",
    ...fields,
    "  },",
    ")",
  ];
  await print(terminal, `${lines.map(printable).join("\n")}\n`);
}

/** By a table's log, or the first file's magic number, or else by the path's ending, or else by how the text starts. */
async function detectConnector(path: string): Promise<string> {
  const table = await typeBySubfolder(path, fileTypes);
  if (table) return table.name;
  const [file] = (await listFiles([path], { extensions: fileTypes.flatMap(({ endings }) => endings) })).files;
  const texts = fileTypes.filter(({ magic }) => !magic);
  const known =
    (file && (await typeByMagic(file, fileTypes))) ??
    typeByEnding(path, texts) ??
    // In a folder, only its files' names show a format whose text has no usual start.
    typeByEnding(
      file?.name ?? "",
      texts.filter(({ textStart }) => !textStart),
    );
  if (known) return known.name;
  const anyText = {
    name: "text",
    extensions: [...texts.flatMap(({ endings }) => endings), ".txt"],
    isOftenNotes: true,
  };
  const set = await listInputs({ connector: anyText.name, locations: [path], options: {} }, {}, anyText, FILE_FORMATS);
  const [{ head }] = await sampleFiles({ ...set, files: set.files.slice(0, 1) }, {}, (sample) => sample());
  const matched = ({ textStart }: FileType): number => textStart?.exec(head.toString("latin1"))?.[0].length ?? -1;
  return texts.reduce((best, type) => (matched(type) > matched(best) ? type : best)).name;
}
