/** The part that a write to a table plays in a run. All of a run's tables in one database change in one transaction. */
import { compileError } from "../../../compiler/diagnostics.js";
import type { Sink } from "../../../compiler/lower/connector.js";
import type { Target } from "../../../compiler/plan/source.js";
import { RunError } from "../../../runtime/errors.js";
import type { CommitDriver, Participant, Written } from "../../../runtime/io/commit/transaction.js";
import { isSendable } from "./names.js";
import type { Database, Publication, TableWrite } from "./publication.js";

/** `check` throws for a target that is wrongly written. */
export function sqlSink(
  check: (target: Target, table: string) => void,
): Pick<Sink, "modes" | "canPartition" | "check"> {
  return {
    modes: ["create", "append", "overwrite", "merge"],
    canPartition: false,
    check(target) {
      const { table } = target.options;
      if (typeof table !== "string")
        return {
          code: "missing-option",
          message: "a write to a database needs `table:`",
          hint: 'add `table: "daily"`',
        };
      try {
        return void check(target, table);
      } catch (error) {
        if (!(error instanceof RunError)) throw error;
        return { code: error.code, message: error.message, hint: error.hint };
      }
    },
  };
}

/** Refuses columns that no table could have. `identity` is equal for two names that the database can't tell apart. */
export function checkColumnNames({ schema, span }: TableWrite, identity: (name: string) => string | undefined): void {
  const refuse = (message: string, hint: string): never => {
    throw compileError("bad-target", message, hint, span);
  };
  if (schema.length === 0) refuse("a table needs a column", "keep one with `select`");
  const seen = new Map<string, string>();
  for (const { name } of schema) {
    const key =
      (isSendable(name) ? identity(name) : undefined) ??
      refuse(`the database allows no column named ${JSON.stringify(name)}`, "`rename` it");
    if (seen.has(key)) refuse(`the database takes \`${seen.get(key)}\` and \`${name}\` for one name`, "`rename` one");
    seen.set(key, name);
  }
}

export class TableParticipant<Write extends TableWrite> implements Participant {
  readonly name: string;
  readonly writesFiles = false;
  readonly onlyAdds: boolean;
  private publication: Publication<Write> | undefined;

  /** `database` is equal for the writes that can share a connection, and `place` for all spellings of the table. */
  constructor(
    private readonly write: Write,
    private readonly database: () => string,
    readonly place: () => string,
    private readonly open: (signal: AbortSignal | undefined) => Promise<Database<Write>>,
  ) {
    this.name = write.label;
    this.onlyAdds = write.mode === "append";
  }

  async begin(together: readonly Participant[], { signal }: CommitDriver): Promise<void> {
    const { Publication } = await import("./publication.js");
    const first = together.find(
      (other): other is TableParticipant<Write> =>
        other instanceof TableParticipant && other.database() === this.database(),
    );
    this.publication = first?.publication ?? new Publication(await this.open(signal), signal);
    await this.publication.add(this.write);
  }

  async prepare(): Promise<void> {
    await this.publication?.prepare();
  }

  async commit(): Promise<Written | undefined> {
    return this.publication?.commit(this.write);
  }

  async cleanUp(): Promise<void> {
    await this.publication?.close();
  }
}
