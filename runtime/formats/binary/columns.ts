// What Parquet and Arrow have in common about a file's columns: their names, and what can be wrong with them.
import { RunError } from "../../errors.js";
import { type DataType, type Field, formatName, recordOf } from "../../vector/types.js";

/** A column of one file. `Node` tells the format's reader how it is stored. */
export interface StoredColumn<Node> extends Field {
  readonly node: Node;
  /** What decoding gives. It differs from `type` where the file has no exact form of a type that tdq wrote. */
  readonly decoded: DataType;
  /** It holds times or durations in nanoseconds, which reading rounds down to microseconds. */
  readonly isRounded: boolean;
}

/** Names that repeat get a number, as in DuckDB. */
export function distinctNames(names: readonly string[]): string[] {
  const taken = new Set(names);
  const seen = new Map<string, number>();
  return names.map((name) => {
    let number = seen.get(name) ?? 0;
    while (number > 0 && taken.has(`${name}_${number}`)) number++;
    seen.set(name, number + 1);
    const distinct = number === 0 ? name : `${name}_${number}`;
    taken.add(distinct);
    return distinct;
  });
}

/** Writers name the two fields of a map's entries as they like. */
export function mapEntryType(entry: DataType): DataType {
  if (entry.kind !== "record" || entry.fields.length !== 2) return entry;
  return recordOf(entry.fields.map(({ type }, i) => ({ name: i === 0 ? "key" : "value", type })));
}

/** A value that is sound in its file, but that its column's type can't hold. */
export class TypeConflict extends Error {
  constructor(
    message: string,
    readonly hint: string,
  ) {
    super(message);
  }
}

/** Decoders throw plain errors, or run off the end of a `DataView`. This says in which file and column. */
export function located(cause: unknown, format: string, file: string, column?: string): RunError {
  if (cause instanceof RunError) return cause;
  const place = column === undefined ? file : `${file}, column ${formatName(column)}`;
  if (cause instanceof TypeConflict) {
    return new RunError("bad-value", `${place}: ${cause.message}`, { hint: cause.hint });
  }
  const problem = cause instanceof Error && cause.name === "Error" ? cause.message : "the data is malformed";
  const hint = `check that it is a whole ${format} file, and fetch or write it again`;
  return new RunError("bad-file", `${place}: invalid ${format}: ${problem}`, { hint, cause });
}

export function invalidText(): TypeConflict {
  return new TypeConflict("a string isn't valid UTF-8", "repair the file, or leave the column out");
}

/** A type that tdq lacks. The message is its name. */
export class Unsupported extends Error {}

/** What `make` gives, or the name of the type that tdq lacks. */
export function orUnsupported<Node>(make: () => Node): Node | string {
  try {
    return make();
  } catch (error) {
    if (error instanceof Unsupported) return error.message;
    throw error;
  }
}
