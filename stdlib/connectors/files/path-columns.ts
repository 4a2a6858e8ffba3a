// The columns that come from the files' paths: the keys of `key=value` folders, and `filename`.

import { evaluateConstant } from "../../../compiler/codegen/expression/index.js";
import type { Catalog } from "../../../compiler/lower/connector.js";
import { type Flow, type FlowOptions, makeFlow, propertiesAfter } from "../../../compiler/lower/flow.js";
import { blockwise } from "../../../compiler/lower/stage.js";
import { columnsOf, type Expr, literal, rewriteExpr } from "../../../compiler/plan/expr.js";
import type { Scan } from "../../../compiler/plan/plan.js";
import { RunError } from "../../../runtime/errors.js";
import type { Fill } from "../../../runtime/formats/path-columns.js";
import { isSchema } from "../../../runtime/formats/stored-types.js";
import { readMarker } from "../../../runtime/io/commit/markers.js";
import { KEY_TYPES_FILE } from "../../../runtime/io/commit/parts.js";
import { folderKeysOf, parseFolderName } from "../../../runtime/io/folder-names.js";
import { baseName, joinPath, parentOf, schemeOf } from "../../../runtime/io/paths.js";
import type { StoredFile } from "../../../runtime/io/storage.js";
import {
  DATE,
  type DataType,
  type Field,
  findColumn,
  formatName,
  formatType,
  INT,
  INT64,
  isNumeric,
  type Schema,
  STRING,
  TIMESTAMP,
  TIMESTAMP_NS,
} from "../../../runtime/vector/types.js";
import type { Value } from "../../../runtime/vector/value.js";
import { exactNumber, parseValue } from "../../../runtime/vector/values/text.js";
import { callOperator } from "../../../runtime/worker.js";
import type { FileContents, FileSet, FolderColumn } from "./format.js";
import { type BoundsLookup, boundsOfValue, mayMatch } from "./skipping.js";

/** A column that is the same throughout each file. */
interface FileColumn extends Field {
  /** For each file. */
  readonly values: readonly Value[];
}

/** A column that some files hold, and that is also the key of a `key=value` folder. */
interface SharedKey extends Field {
  /** For each file, what stands in for its nulls. Null for one whose own values stay as they are. */
  readonly fills: readonly (Fill | null)[];
  /** For each file, the value of all its rows, where that is certain. */
  readonly values: readonly (Value | undefined)[];
}

export interface PathColumns {
  /** They follow the columns that the files hold. */
  readonly constants: readonly FileColumn[];
  readonly sharedKeys: readonly SharedKey[];
}

const FILENAME = "filename";
const WHOLE_NUMBER = /^(0|-?[1-9]\d*)$/;
/** A type is inferred only from its plain spelling, so that `007` and `1.10` stay as they are. */
const INFERRED: readonly (readonly [DataType, RegExp])[] = [
  [INT, WHOLE_NUMBER],
  [INT64, WHOLE_NUMBER],
  [DATE, /^\d{4}-\d\d-\d\d$/],
  [TIMESTAMP, /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d{1,6})?Z?$/],
  [TIMESTAMP_NS, /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d{1,9})?Z?$/],
];

export function readKeyTypes(folder: string): Promise<Schema | undefined> {
  return readMarker(joinPath(folder, KEY_TYPES_FILE), ({ keys }) => (isSchema(keys) ? keys : undefined));
}

/** A column for each key in the files' names as the user wrote them, so the working directory plays no part. */
export async function folderColumns(files: readonly StoredFile[], declared: Schema): Promise<FolderColumn[]> {
  const keysByFile = files.map(({ name }) => folderKeysOf(name));
  const names = new Set(keysByFile.flatMap((keys) => [...keys.keys()]));
  if (names.size === 0) return [];
  const written = await writtenTypes(files[keysByFile.findIndex((keys) => keys.size > 0)]);
  return [...names].map((name): FolderColumn => {
    const texts = keysByFile.map((keys) => keys.get(name) ?? null);
    const fits = (type: DataType): boolean => texts.every((text) => keyValue(type, text) !== undefined);
    const writtenType = written.find((field) => field.name === name && fits(field.type))?.type;
    const type = declared.find((field) => field.name === name)?.type ?? writtenType ?? inferType(texts, fits);
    const values = texts.map((text, file) => {
      const fill = folderFill(files[file], { name, type }, text);
      if ("value" in fill) return fill.value;
      throw new RunError("bad-value", fill.problem, { hint: fill.hint });
    });
    return { name, type, texts, values };
  });
}

/** The value, in a column's type, that a file's folder spells as `text`. */
function folderFill(file: StoredFile, { name, type }: Field, text: string | null): Fill {
  const value = keyValue(type, text);
  if (value !== undefined) return { value };
  return {
    problem: `${file.name}: ${JSON.stringify(text)} in the folder of ${formatName(name)} isn't a ${formatType(type)}`,
    hint: `declare \`schema: {${formatName(name)}: string}\``,
  };
}

function isBlank(text: string | null): boolean {
  return text === null || text === "" || text === "NULL";
}

function keyValue(type: DataType, text: string | null): Value | undefined {
  if (type.kind === "string") return text;
  if (text === null || isBlank(text)) return null;
  return isNumeric(type) ? exactNumber(type, text.trim()) : parseValue(type, text);
}

function inferType(texts: readonly (string | null)[], fits: (type: DataType) => boolean): DataType {
  const present = texts.filter((text): text is string => !isBlank(text));
  if (present.length === 0) return STRING;
  return INFERRED.find(([type, spelling]) => present.every((text) => spelling.test(text)) && fits(type))?.[0] ?? STRING;
}

async function writtenTypes({ path }: StoredFile): Promise<Schema> {
  const types: Field[] = [];
  if (schemeOf(path) === "http") return types;
  for (let folder = parentOf(path); parseFolderName(baseName(folder)); folder = parentOf(folder)) {
    types.push(...((await readKeyTypes(parentOf(folder))) ?? []));
  }
  return types;
}

export function pathColumnsOf(set: FileSet, contents: FileContents<unknown>): PathColumns {
  return { constants: constantColumns(set, contents.schema), sharedKeys: sharedKeysOf(set, contents) };
}

/** A file's own values win over its folder's, which serves the files that lack the column. */
function sharedKeysOf({ files, folderColumns }: FileSet, { schema, holds }: FileContents<unknown>): SharedKey[] {
  return folderColumns.flatMap(({ name, type: folderType, texts }): SharedKey[] => {
    const stored = schema[findColumn(schema, name)];
    if (!stored || files.every((_, file) => holds(file, name))) return [];
    const isUntyped = stored.type.kind === "null";
    const field = { name, type: isUntyped ? folderType : stored.type };
    const fills = files.map((file, i) => {
      if (!holds(i, name)) return folderFill(file, field, texts[i]);
      return isUntyped ? { value: null } : null;
    });
    const values = fills.map((fill, i) =>
      holds(i, name) === false && fill && "value" in fill ? fill.value : undefined,
    );
    return [{ ...field, fills, values }];
  });
}

function constantColumns({ request, files, folderColumns }: FileSet, stored: Schema): FileColumn[] {
  const columns = folderColumns.filter(({ name }) => findColumn(stored, name) < 0);
  if (request.options.filename !== true) return columns;
  if (findColumn([...stored, ...columns], FILENAME) >= 0) {
    throw new RunError("duplicate-column", `${files[0].name} already has a column named \`${FILENAME}\``, {
      hint: "leave out `filename: true`",
    });
  }
  return [...columns, { name: FILENAME, type: STRING, values: files.map(({ name }) => name) }];
}

/** Whether the values in a file's path let any of its rows satisfy the hints. */
export function pathFilter(
  { constants, sharedKeys }: PathColumns,
  hints: readonly Expr[],
  catalog: Catalog,
): (file: number) => boolean {
  const byName = new Map([...constants, ...sharedKeys].map(({ name, values }) => [name, values]));
  const conditions = hints.map((hint) => ({ hint, names: [...columnsOf(hint)] }));
  return (file) => {
    const valueIn = (name: string): Value | undefined => byName.get(name)?.[file];
    const isKnown = (name: string): boolean => valueIn(name) !== undefined;
    const lookup: BoundsLookup = (name) => (isKnown(name) ? boundsOfValue(valueIn(name) ?? null) : undefined);
    const filledIn = (expr: Expr): Expr =>
      expr.kind === "column" ? literal(expr.type, valueIn(expr.name) ?? null) : expr;
    const holds = (hint: Expr): boolean => evaluateConstant(rewriteExpr(hint, filledIn), catalog) === true;
    return mayMatch(hints, lookup) && conditions.every(({ hint, names }) => !names.every(isKnown) || holds(hint));
  };
}

/** Gives a scan's columns, from a flow of those that the files hold. */
export function withPathColumns(scan: Scan, paths: PathColumns, flow: Flow, fileOfPartition: readonly number[]): Flow {
  const isUsed = ({ name }: Field): boolean => findColumn(scan.schema, name) >= 0;
  const [keys, constants] = [paths.sharedKeys.filter(isUsed), paths.constants.filter(isUsed)];
  const after = (input: Flow, stage: Pick<FlowOptions, "name" | "operator" | "args" | "schema">): Flow =>
    makeFlow({
      ...stage,
      partitions: input.stage.partitions,
      inputs: [blockwise(input)],
      rowCounts: input.rowCounts,
      span: scan.span,
      ...propertiesAfter(input, (name) => (findColumn(keys, name) < 0 ? name : undefined)),
    });
  let result = flow;
  if (keys.length > 0) {
    const filled = keys.map(({ name, type }) => ({ position: findColumn(scan.schema, name), type }));
    result = after(result, {
      name: "folder-keys",
      operator: callOperator("fillFromFolders", filled),
      args: fileOfPartition.map((file) => keys.map(({ fills }) => fills[file])),
      schema: scan.schema.slice(0, flow.schema.length),
    });
  }
  if (constants.length === 0) return result;
  const types = constants.map(({ type }) => type);
  return after(result, {
    name: "file-columns",
    operator: callOperator("appendConstants", types),
    args: fileOfPartition.map((file) => constants.map(({ values }) => values[file])),
    schema: scan.schema,
  });
}
