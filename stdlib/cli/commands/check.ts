import type { ProgramFlags } from "../flags.js";
import type { Context } from "../main.js";
import { openProgram } from "../programs.js";

export async function check(files: readonly string[], flags: ProgramFlags, context: Context): Promise<void> {
  const { reporter, terminal } = context;
  for (const file of files.length > 0 ? files : [undefined]) {
    const exitCode = await reporter.attempt(async () => {
      const frame = await openProgram(file, flags, context);
      const { warnings } = await frame.check({ signal: terminal.signal });
      for (const warning of warnings) reporter.report(warning);
    });
    context.exitCode = Math.max(context.exitCode, exitCode);
  }
}
