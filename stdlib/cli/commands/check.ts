import { CompileError } from "../../../compiler/diagnostics.js";
import { type Diagnostic, RunError } from "../../../runtime/errors.js";
import { Frame } from "../../frame/frame.js";
import type { UnknownRow } from "../../frame/value-types.js";
import type { ProgramFlags } from "../flags.js";
import type { Context } from "../main.js";
import { openProgram } from "../programs.js";
import { type ProgramSyntax, standInsFor } from "../stand-ins.js";

export async function check(files: readonly string[], flags: ProgramFlags, context: Context): Promise<void> {
  const { reporter, terminal } = context;
  for (const file of files.length > 0 ? files : [undefined]) {
    const exitCode = await reporter.attempt(async () => {
      const frame = await openProgram(file, flags, context);
      for (const warning of await warningsOf(frame, terminal.signal)) reporter.report(warning);
    });
    context.exitCode = Math.max(context.exitCode, exitCode);
  }
}

/** A param's value belongs to a run, so its lack is a fault only where the check needs it, as for a path. */
async function warningsOf(frame: Frame<UnknownRow>, signal: AbortSignal): Promise<readonly Diagnostic[]> {
  try {
    return (await frame.check({ signal })).warnings;
  } catch (error) {
    if (!(error instanceof CompileError) || error.diagnostics.some(({ code }) => code !== "missing-param")) throw error;
    const syntax = frame.syntax as ProgramSyntax;
    const filled = new Frame({ ...syntax, params: new Map([...syntax.params, ...standInsFor(syntax)]) });
    const { warnings } = await filled.check({ signal }).catch((failure: unknown) => {
      if (failure instanceof RunError) throw error;
      // Wrong names and types are wrong for any value. The rest may be the stand-in's doing.
      const found = failure instanceof CompileError ? failure.diagnostics : undefined;
      const certain = found?.filter(({ code }) => /^unknown-(column|function|verb)$|^type-mismatch$/.test(code));
      throw certain?.length ? new CompileError(certain) : found ? error : failure;
    });
    return warnings.filter(({ code }) => code !== "always-fails");
  }
}
