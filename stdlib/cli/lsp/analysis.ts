/** Analyses a document. That happens at each keystroke, and the server's own input is the protocol, so sources need care. */

import type { BindObserver } from "../../../compiler/bind/binder.js";
import { contentHash } from "../../../compiler/content-hash.js";
import type { InspectContext, SourceRequest } from "../../../compiler/lower/connector.js";
import type { Source } from "../../../compiler/plan/source.js";
import type { Program } from "../../../compiler/syntax/ast.js";
import { parse } from "../../../compiler/syntax/parse.js";
import { type Diagnostic, RunError } from "../../../runtime/errors.js";
import { descriptorAt } from "../../../runtime/io/commit/replace.js";
import { locatedFiles } from "../../../runtime/io/http.js";
import { localStorage } from "../../../runtime/io/local.js";
import { absolutePath, schemeOf } from "../../../runtime/io/paths.js";
import { discardSpooled } from "../../../runtime/io/spool.js";
import type { StoredFile } from "../../../runtime/io/storage.js";
import type { DataType, Schema } from "../../../runtime/vector/types.js";
import { startJob } from "../../client/driver.js";
import { Inspector, inspectSource, pathsOf } from "../../client/inspector.js";
import { Planner } from "../../client/planner.js";
import { diagnosticsOf } from "../terminal.js";

const UNREAD_STREAM = "unread-stream";

const KEEP_MS = 10 * 60_000;
const KEEP_FAILURE_MS = 30_000;

/** Remembers remote sources for a while. Local ones are quick to look at again, and so are never stale. */
export class SourceCache {
  private sources = new Map<string, Promise<Source>>();
  /** By address, so that a source's options can be edited without another download. */
  private files = new Map<string, Promise<StoredFile>>();
  private expiry: NodeJS.Timeout | undefined;

  readonly inspect = async (request: SourceRequest, context: InspectContext): Promise<Source> => {
    const paths = pathsOf(request);
    for (const path of paths) {
      if (await isStream(path)) throw new RunError(UNREAD_STREAM, `only a run may read ${path}`);
    }
    if (paths.length > 0 && paths.every((path) => schemeOf(path) === "local")) return inspectSource(request, context);
    // The source moves as the text before it is edited.
    const placeless = { ...request, span: undefined };
    const key = contentHash(placeless);
    const { sources } = this;
    let source = sources.get(key);
    if (!source) {
      source = locatedFiles.run(this.files, () => inspectSource(placeless, context));
      sources.set(key, source);
      source.catch(() => setTimeout(() => sources.delete(key), KEEP_FAILURE_MS).unref());
      this.expiry ??= setTimeout(() => this.clear(), KEEP_MS).unref();
    }
    return source.catch((error: unknown) => {
      throw error instanceof RunError ? new RunError(error.code, error.message, { hint: error.hint }) : error;
    });
  };

  clear(): void {
    clearTimeout(this.expiry);
    // An analysis under way may still be reading them.
    const unused = Promise.allSettled(this.sources.values());
    for (const file of this.files.values()) unused.then(() => file).then(discardSpooled, () => {});
    [this.sources, this.files, this.expiry] = [new Map(), new Map(), undefined];
  }
}

/** What the server took from a stream would be lost to its real reader. */
async function isStream(written: string): Promise<boolean> {
  if (written === "-") return true;
  if (schemeOf(written) !== "local") return false;
  const path = absolutePath(written);
  return descriptorAt(path) !== undefined || (await localStorage.stat(path)) === "stream";
}

/** What binding found out about a program, by syntax node. */
export interface Analysis {
  readonly program: Program;
  readonly diagnostics: readonly Diagnostic[];
  readonly types: ReadonlyMap<object, DataType>;
  /** A table's columns, or those that a verb gets. */
  readonly schemas: ReadonlyMap<object, Schema>;
}

/** No fault of the text: params and streams are given when it runs, and its pipeline may not be written yet. */
const EXPECTED_WHILE_EDITING: ReadonlySet<string> = new Set(["missing-param", "no-pipeline", UNREAD_STREAM]);

/** Where a text is analysed. */
export interface Workspace {
  readonly file: string;
  readonly sources: SourceCache;
}

export async function analyzeText(text: string, { file, sources }: Workspace): Promise<Analysis> {
  const { program, diagnostics: syntaxErrors } = parse(text, file);
  const types = new Map<object, DataType>();
  const schemas = new Map<object, Schema>();
  const observer: BindObserver = {
    onExpr: (syntax, { type }) => types.set(syntax, type),
    onTable: (syntax, schema) => schemas.set(syntax, schema),
    onVerb: (call, input) => schemas.set(call, input),
  };
  const syntax = { kind: "program", program, params: new Map(), tables: new Map() } as const;
  const planner = await Planner.start({ ...startJob({}), inspector: new Inspector({}, sources.inspect) });
  // A file that can't be read is one more diagnostic.
  const problems = await planner.analyze([syntax], observer).then((bound) => bound.diagnostics, diagnosticsOf);
  // What the parser had to skip would make the binder report errors that aren't there.
  const diagnostics =
    syntaxErrors.length > 0 ? syntaxErrors : problems.filter(({ code }) => !EXPECTED_WHILE_EDITING.has(code));
  return { program, diagnostics, types, schemas };
}

/** The columns at the end of a text's last pipeline. After `groupby`, those that its aggregates can read. */
export async function columnsAfter(text: string, workspace: Workspace): Promise<Schema> {
  const { program, schemas } = await analyzeText(`${text}\n| agg()`, workspace);
  const last = program.statements.at(-1);
  const probe = last?.kind === "pipeline" ? last.verbs.at(-1) : undefined;
  return (probe && schemas.get(probe)) ?? [];
}
