import { CompileError } from "../../compiler/diagnostics.js";
import { postOrder } from "../../compiler/post-order.js";
import type { Program, Syntax } from "../../compiler/syntax/ast.js";
import { childrenOf } from "../../compiler/syntax/children.js";
import { renderDiagnostic } from "../../compiler/syntax/render.js";
import { type Diagnostic, RunError } from "../../runtime/errors.js";

export interface ProgramText {
  readonly file: string;
  readonly text: string;
}

const texts = new WeakMap<Program, ProgramText>();

export function rememberText(program: Program, text: ProgramText): void {
  texts.set(program, text);
}

/** The texts of all programs that a frame is made from. */
export function textsIn(root: Syntax): ProgramText[] {
  const nodes = postOrder([root], (node) => (node.kind === "program" ? [...node.tables.values()] : childrenOf(node)));
  return nodes.flatMap((node) => (node.kind === "program" && texts.get(node.program)) || []);
}

/** Makes an error print as the command would print it, with the lines that it is about. */
export function addExcerpts<Failure>(error: Failure, programs: readonly ProgramText[]): Failure {
  const render = (diagnostic: Diagnostic): string => {
    // Programs that weren't given a file share one name, and a line of the wrong one would mislead.
    const candidates = new Set(programs.filter(({ file }) => file === diagnostic.span?.file).map(({ text }) => text));
    return renderDiagnostic(diagnostic, candidates.size === 1 ? [...candidates][0] : undefined, { color: false });
  };
  if (!(error instanceof CompileError || error instanceof RunError)) return error;
  const rendered = (error instanceof CompileError ? error.diagnostics : [error]).map(render).join("\n\n");
  const frames = error.stack?.indexOf("\n    at ") ?? -1;
  error.stack = `${error.name}: ${rendered}${frames < 0 ? "" : error.stack?.slice(frames)}`;
  if (error instanceof CompileError) error.message = rendered;
  return error;
}
