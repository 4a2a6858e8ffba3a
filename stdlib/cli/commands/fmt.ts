import { writeFileSync } from "node:fs";
import { formatProgram } from "../../../compiler/syntax/format/format.js";
import { printable } from "../../../compiler/syntax/printable.js";
import type { Context } from "../main.js";
import { readSource } from "../programs.js";
import { EXIT, print } from "../terminal.js";

export async function fmt(
  paths: readonly string[],
  flags: { readonly check?: boolean },
  context: Context,
): Promise<void> {
  for (const path of paths) {
    const exitCode = await context.reporter.attempt(async () => {
      const { file, text } = await readSource(path, context);
      const formatted = formatProgram(text, file);
      if (path === "-" && !flags.check) return print(context.terminal, formatted);
      if (formatted === text) return;
      if (!flags.check) return writeFileSync(path, formatted);
      context.exitCode ||= EXIT.failed;
      await print(context.terminal, `${printable(file)}\n`);
    });
    context.exitCode = Math.max(context.exitCode, exitCode);
  }
}
