// What formats build their writers from: compression, and checks of names and columns.

import { compileError } from "../../../compiler/diagnostics.js";
import { commonType } from "../../../compiler/plan/coerce.js";
import { columnRef } from "../../../compiler/plan/expr.js";
import type { Target } from "../../../compiler/plan/source.js";
import type { TextWriteSpec } from "../../../runtime/formats/text/write.js";
import type { Compression } from "../../../runtime/io/codecs/index.js";
import { endingsOf, type NameConflict } from "../../../runtime/io/file-names.js";
import {
  type DataType,
  findColumn,
  formatName,
  formatType,
  MAX_NESTING,
  type Schema,
} from "../../../runtime/vector/types.js";
import type { FormatWriter } from "./format.js";

export function widerType(a: DataType, b: DataType): DataType | undefined {
  return commonType([a, b].map((type) => columnRef({ name: "", type })));
}

function isTooDeep(type: DataType, nesting: number): boolean {
  if (nesting > MAX_NESTING) return true;
  if (type.kind === "list") return isTooDeep(type.item, nesting + 1);
  return type.kind === "record" && type.fields.some((field) => isTooDeep(field.type, nesting + 1));
}

export function checkWritable(schema: Schema): void {
  const deep = schema.find(({ type }) => isTooDeep(type, 0));
  if (!deep) return;
  const message = `can't write the column ${formatName(deep.name)}, which nests more than ${MAX_NESTING} deep`;
  throw compileError("bad-target", message, "drop it, or write it as a string");
}

export function typeMismatch(old: Schema, fresh: Schema): string | undefined {
  const names = differingColumn(old, fresh);
  if (names !== undefined) return names;
  for (const { name, type } of old) {
    const other = fresh[findColumn(fresh, name)].type;
    if (!widerType(type, other)) return `${formatName(name)} as ${formatType(type)}, not ${formatType(other)}`;
  }
  return undefined;
}

export function compressesInside({ connector, location }: Target, ending: string): NameConflict {
  return {
    message: `${location} is named like a .${ending} file, but \`${connector}\` compresses inside the file`,
    hint: `leave out .${ending}, and use \`compression:\``,
  };
}

function lacking(some: Schema, others: Schema): string | undefined {
  const field = some.find(({ name }) => findColumn(others, name) < 0);
  return field && formatName(field.name);
}

export function droppedColumn(old: Schema, fresh: Schema): string | undefined {
  const name = lacking(old, fresh);
  return name && `the column ${name}, which the new rows lack`;
}

export function differingColumn(old: Schema, fresh: Schema): string | undefined {
  const added = lacking(fresh, old);
  return droppedColumn(old, fresh) ?? (added && `no column ${added}`);
}

/** Text is compressed whole, and its name says how. */
const ENDINGS: Readonly<Record<Compression, string>> = { none: "", gzip: ".gz", zstd: ".zst" };
const COMPRESSIONS = new Map<string, Compression>(
  Object.entries({ gz: "gzip", gzip: "gzip", zst: "zstd", zstd: "zstd" } as const),
);

export const COMPRESSION_OPTION = { compression: Object.keys(ENDINGS) };

/** `style` is what the format's encoder needs besides. */
export function planText(
  schema: Schema,
  { location, options }: Target,
  extension: string,
  style: object = {},
): ReturnType<FormatWriter["plan"]> {
  const byName = COMPRESSIONS.get(endingsOf(location).at(-1) ?? "") ?? "none";
  const compression = (options.compression as Compression | undefined) ?? byName;
  const spec: TextWriteSpec = { schema, compression, ...style };
  return { spec, extension: extension + ENDINGS[compression] };
}

export function checkCompression({ location, options }: Target, ending: string): NameConflict | undefined {
  const named = COMPRESSIONS.get(ending);
  if (!named) return { message: `tdq can't compress as ${location} says`, hint: "end the path with .gz or .zst" };
  if (options.compression === undefined || options.compression === named) return undefined;
  return {
    message: `${location} is named like a .${ending} file, but \`compression:\` is "${options.compression}"`,
    hint: "leave out `compression:`, or change the ending",
  };
}
