/** What a scan of a database can meet that its plan didn't expect. The driver may then look again, and start over. */
import { RunError } from "../errors.js";
import { type Field, formatName, formatType } from "../vector/types.js";

export interface ReadSource {
  /** The `id` that it got when it was inspected. */
  readonly source: string;
  /** For messages, such as `the table orders`. */
  readonly subject: string;
}

export type SqlConflict = { readonly kind: "changed" } | { readonly kind: "unfit"; readonly column: string };

export function changedDuringRead({ source, subject }: ReadSource): RunError {
  return new RunError("source-changed", `another program altered or locked ${subject} while it was being read`, {
    hint: "run again",
    conflict: { source, detail: { kind: "changed" } satisfies SqlConflict },
  });
}

export function unfitValue({ source, subject }: ReadSource, { name, type }: Field, value: string): RunError {
  const column = formatName(name);
  return new RunError(
    "bad-cell",
    `the column ${column} of ${subject} is read as ${formatType(type)}, but has ${value}`,
    {
      hint: `give it a type that holds that, such as \`schema: {${column}: string}\`, or convert it in a \`query:\``,
      conflict: { source, detail: { kind: "unfit", column: name } satisfies SqlConflict },
    },
  );
}
