import { writeFileSync } from "node:fs";
import { extname } from "node:path";
import type { ExplainOptions } from "../../client/options.js";
import type { EngineFlags, ProgramFlags } from "../flags.js";
import type { Context } from "../main.js";
import { openProgram, withEngine } from "../programs.js";
import { print } from "../terminal.js";

interface ExplainFlags extends ProgramFlags, EngineFlags, Pick<ExplainOptions, "stage" | "format" | "tasks" | "code"> {
  readonly output?: string;
}

export async function explain(file: string | undefined, flags: ExplainFlags, context: Context): Promise<void> {
  const { stage, tasks, code, output } = flags;
  const format = flags.format ?? (["json", "dot", "svg"] as const).find((name) => extname(output ?? "") === `.${name}`);
  const frame = await openProgram(file, flags, context);
  await withEngine(flags, context, async (options) => {
    const text = `${(await frame.explain({ ...options, stage, format, tasks, code })).trimEnd()}\n`;
    if (output === undefined) await print(context.terminal, text);
    else writeFileSync(output, text);
  });
}
