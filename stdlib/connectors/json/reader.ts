import type { InspectContext } from "../../../compiler/lower/connector.js";
import type { ColumnStatistics } from "../../../compiler/plan/source.js";
import type { Diagnostic } from "../../../runtime/errors.js";
import { JsonParser } from "../../../runtime/formats/json/parser.js";
import type { Framing } from "../../../runtime/formats/json/rows.js";
import type { TextConflict } from "../../../runtime/formats/text/errors.js";
import type { Block } from "../../../runtime/formats/text/lines.js";
import type { TextFile } from "../../../runtime/formats/text/stream.js";
import {
  type DataType,
  findColumn,
  formatName,
  isTemporal,
  mapScalars,
  NULL,
  STRING,
} from "../../../runtime/vector/types.js";
import { parseValue } from "../../../runtime/vector/values/text.js";
import { callOperator } from "../../../runtime/worker.js";
import type { FileContents, FileSet, FormatReader } from "../files/format.js";
import { checkpointOf } from "../files/inspect-each.js";
import { type Expectation, measureRows, studyFiles } from "../files/many-files.js";
import { blockSpecOf, splitIntoBlocks } from "../files/text-blocks.js";
import { type Sampler, type TextSample, wholeLines } from "../files/text-files.js";
import { warning } from "../files/text-options.js";
import { JsonSampler, pathOption } from "./sampler.js";
import { emptyShape, endSample, fieldShape, orderedFields, type Shape, typeOf } from "./shape.js";

interface JsonDetail {
  readonly files: readonly TextFile[];
  readonly framings: readonly Framing[];
  /** Its fields are the columns. */
  readonly shape: Shape;
  /** Every row has been seen. */
  readonly isComplete: boolean;
  readonly revisions: number;
}

type Contents = FileContents<JsonDetail>;

/** After this many, keys are so scattered that one pass over everything costs less than planning again and again. */
const MAX_REVISIONS = 3;

const PROVISIONAL = {
  // A row after the sample can bring new columns or fields.
  revisable: ["type-mismatch", "unknown-column", "unknown-field"],
};

/** All that is kept of a file whose sample adds nothing to those of the others. */
interface Matched extends Pick<TextSample, "file" | "isComplete"> {
  readonly framing: Framing;
  readonly estimatedRows: number;
}

async function inspect(set: FileSet, context: InspectContext): Promise<Contents> {
  const study = (sample: Sampler): Promise<TextSample> => sample((text) => JsonSampler.hasRows(set, text));
  const samples = await studyFiles(set, context, study, (some) => expectRows(set, some));
  const shape = emptyShape();
  const sampler = new JsonSampler(set, shape);
  let rows = 0;
  for (const sample of samples) rows += "head" in sample ? await sampler.addSample(sample) : sample.estimatedRows;
  const isComplete = samples.every((sample) => sample.isComplete);
  // A declared key may turn up only after the sample.
  if (!isComplete || sampler.rows === 0) {
    for (const { name } of set.declared) if (findColumn(set.folderColumns, name) < 0) fieldShape(shape, name);
  }
  endSample(shape);
  const framings = samples.map((sample) => ("head" in sample ? JsonSampler.framingOf(set, sample) : sample.framing));
  const detail = { files: samples.map(({ file }) => file), framings, shape, isComplete, revisions: 0 };
  const columns = new Map<string, ColumnStatistics>();
  for (const { name, type } of schemaOf(set, detail).schema) {
    const order = isTemporal(type)
      ? (text: string) => parseValue(type, text.slice(1, -1))
      : /^(?:int|float)/.test(type.kind)
        ? Number
        : undefined;
    columns.set(name, sampler.tallies.get(name)?.statistics(sampler.rows, rows, order) ?? {});
  }
  return contentsOf(set, detail, { rows: Math.round(rows), columns });
}

async function expectRows(set: FileSet, studied: readonly TextSample[]): Promise<Expectation<Matched>> {
  const shape = emptyShape();
  const sampler = new JsonSampler(set, shape, false);
  for (const sample of studied) await sampler.addSample(sample);
  const keys = schemaOf(set, { shape, isComplete: false }).schema;
  const declared = keys.map(({ name }) => findColumn(set.declared, name) >= 0);
  const reading = { keys, declared, decoded: [...keys.keys()], output: [] };
  async function match(sample: Sampler): Promise<Matched | undefined> {
    const found = await sample();
    const { file, head, isComplete, textBytes } = found;
    const framing = JsonSampler.framingOf(set, found);
    const text = framing === "lines" ? wholeLines(head, isComplete) : head;
    const size = await measureRows(text, isComplete, (region) => new JsonParser(region, reading, framing));
    return (
      size && {
        file,
        isComplete,
        framing,
        estimatedRows: isComplete ? size.rows : (size.rows * textBytes) / size.bytes,
      }
    );
  }
  return { key: JSON.stringify(keys), match };
}

function schemaOf(
  { declared, request, files }: FileSet,
  { shape, isComplete }: Pick<JsonDetail, "shape" | "isComplete">,
) {
  const warnings: Diagnostic[] = [];
  const onText = (path: string, reason: string): void => {
    const message = `${files[0].name}: the column ${path} is read as text, as ${reason}`;
    warnings.push(warning(request, "column-is-text", message, "declare its type in `schema:`"));
  };
  const typing = { ofNulls: isComplete ? STRING : NULL, onText };
  const schema = orderedFields(shape).map(
    ([name, field]) => declared[findColumn(declared, name)] ?? { name, type: typeOf(field, formatName(name), typing) },
  );
  if (schema.length === 0)
    warnings.push(warning(request, "empty-file", `${files[0].name} has no values`, "check what wrote it"));
  return { schema, warnings };
}

function contentsOf(set: FileSet, found: JsonDetail, { rows, columns }: Pick<Contents, "rows" | "columns">): Contents {
  const { schema, warnings } = schemaOf(set, found);
  return {
    // Only the scan needs to know which maps are objects.
    schema: schema.map(({ name, type }) => ({ name, type: mapScalars(type, (scalar) => scalar) })),
    rows,
    columns,
    holds: () => undefined,
    found,
    provisional: found.isComplete ? undefined : PROVISIONAL,
    warnings,
  };
}

async function revise(
  set: FileSet,
  contents: Contents,
  conflict: TextConflict,
  context: InspectContext,
): Promise<Contents> {
  const { found } = contents;
  const { files, framings, revisions } = found;
  if (conflict.kind !== "rows") return contents;
  const shape = structuredClone(found.shape);
  const sampler = new JsonSampler(set, shape, false);
  await sampler.addRows(files[conflict.file], Buffer.from(conflict.text), framings[conflict.file]);
  if (revisions === MAX_REVISIONS)
    for (const [i, file] of files.entries()) await sampler.addFile(file, framings[i], checkpointOf(context));
  return contentsOf(set, { ...found, shape, revisions: revisions + 1 }, contents);
}

/** A repeated key or half of a surrogate pair makes a row bad, and is only noticed in a value that is read. */
function canBeBad(type: DataType): boolean {
  return type.kind === "list" ? canBeBad(type.item) : type.kind === "record" || type.kind === "string";
}

export const jsonReader: FormatReader<JsonDetail, readonly Block[]> = {
  check: pathOption,
  inspect,
  split(scan, wanted, context) {
    const { files, framings } = scan.contents.found;
    return splitIntoBlocks(scan, files, wanted, context, (file) => framings[file] !== "lines");
  },
  read(scan) {
    const { found } = scan.contents;
    const keys = schemaOf(scan.set, found).schema;
    const spec = blockSpecOf(scan);
    const declared = keys.map(({ name }) => findColumn(scan.set.declared, name) >= 0);
    const isUsed = (key: number): boolean => findColumn(scan.columns, keys[key].name) >= 0;
    const isChecked = (key: number): boolean => spec.skipsBadRows && (declared[key] || canBeBad(keys[key].type));
    const decoded = [...keys.keys()].filter((key) => isUsed(key) || isChecked(key));
    const output = [...decoded.keys()].filter((i) => isUsed(decoded[i]));
    return {
      operator: callOperator("scanJson", { ...spec, keys, declared, decoded, output, framings: found.framings }),
    };
  },
  revise,
};
