import type { Diagnostic } from "../../../runtime/errors.js";
import type { EngineFlags, ProgramFlags } from "../flags.js";
import type { Context } from "../main.js";
import { ProgressBar } from "../output/progress.js";
import { printRows, type RowFormat } from "../output/rows.js";
import { openProgram, withEngine } from "../programs.js";

interface RunFlags extends ProgramFlags, EngineFlags {
  readonly format: RowFormat;
  readonly quiet?: boolean;
}

export async function run(file: string | undefined, flags: RunFlags, context: Context): Promise<void> {
  const frame = await openProgram(file, flags, context);
  const progress = new ProgressBar(context.terminal, !flags.quiet);
  const onWarning = (warning: Diagnostic): void => {
    progress.clear();
    if (!flags.quiet) context.reporter.report(warning);
  };
  await withEngine(flags, context, async (options) => {
    const tables = frame.batches({ ...options, onWarning, onProgress: (state) => progress.show(state) });
    await printRows(tables, flags.format, context.terminal, progress).finally(() => progress.clear());
  });
}
