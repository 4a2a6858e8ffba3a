import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import type { Program, Syntax } from "../../../compiler/syntax/ast.js";
import { printable } from "../../../compiler/syntax/printable.js";
import { type ProgramTypes, typedModule } from "../../../compiler/typescript/typed-module.js";
import type { DataType } from "../../../runtime/column/types.js";
import type { Value } from "../../../runtime/column/value.js";
import { Frame } from "../../frame/frame.js";
import { readTypes } from "../../frame/schema.js";
import type { ProgramFlags } from "../flags.js";
import type { Context } from "../main.js";
import { openProgram } from "../programs.js";
import { EXIT, print, usageError } from "../terminal.js";

/** Writes `FILE.ts` beside each program. */
export async function types(
  paths: readonly string[],
  flags: Pick<ProgramFlags, "param"> & { readonly check?: boolean },
  context: Context,
): Promise<void> {
  for (const path of paths) {
    const exitCode = await context.reporter.attempt(async () => {
      if (path === "-") throw usageError("`types` needs a file", "the module that it writes loads the program from it");
      const { syntax } = await openProgram(path, flags, context);
      const text = typedModule({ file: basename(path), ...(await typesOf(syntax, context)) });
      const target = `${path}.ts`;
      if (existsSync(target) && readFileSync(target, "utf8").replaceAll("\r\n", "\n") === text) return;
      if (!flags.check) return writeFileSync(target, text);
      context.exitCode ||= EXIT.failed;
      await print(context.terminal, `${printable(target)}\n`);
    });
    context.exitCode = Math.max(context.exitCode, exitCode);
  }
}

async function typesOf(syntax: Syntax, { terminal }: Context): Promise<Omit<ProgramTypes, "file">> {
  const whole = syntax as Extract<Syntax, { kind: "program" }>;
  const params = paramsOf(whole.program);
  const standIns = params
    .filter((param) => param.required)
    .map(({ name, type }): [string, Syntax] => [name, { kind: "value", type, value: standInFor(type) }]);
  // Several programs may be given at once, so a param that only another declares is no fault.
  const given = [...whole.params].filter(([name]) => params.some((param) => param.name === name));
  const frame = new Frame({ ...whole, params: new Map([...standIns, ...given]) });
  return { params, schema: (await frame.check({ signal: terminal.signal })).schema };
}

function paramsOf({ statements }: Program): ProgramTypes["params"] {
  const declared = statements.filter((statement) => statement.kind === "param");
  const fields = readTypes(declared.map(({ name, type }) => ({ name, value: type })));
  return fields.map((field, i) => ({ ...field, required: declared[i].fallback === undefined }));
}

/** A value that most uses accept. One that decides the columns, such as a path, needs `--param`. */
function standInFor(type: DataType): Value {
  switch (type.kind) {
    case "bool":
      return true;
    case "string":
      return "";
    case "bytes":
      return new Uint8Array();
    case "duration":
      return [0, 1, 0];
    case "list":
      return [standInFor(type.item)];
    case "record":
      return type.fields.map((field) => standInFor(field.type));
    default:
      return 1;
  }
}
