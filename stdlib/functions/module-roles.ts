/** Tells the modules that a worker may load from those that are the user's program. */
import { readFileSync, realpathSync, statSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, resolve } from "node:path";

/**
 * - `program`: the entry point, or a module that imports it. A worker never loads it.
 * - `driver`: it imports tdq, so loading it may start a computation. A worker loads it only as a last resort.
 * - `library`: any other of the user's modules.
 */
export type Role = "program" | "driver" | "library" | "package";

const SPECIFIER = /\b(?:(?:import|export)\s+type\b[^;"']*|from\s*|import\s*|require\s*\(\s*)["']([^"'\n]+)["']/g;
const ENDINGS = ["", ".ts", ".js", ".tsx", ".mjs", ".cjs", "/index.ts", "/index.js"];

const importsByPath = new Map<string, { readonly files: readonly string[]; readonly usesTdq: boolean }>();
const roles = new Map<string, Role>();

function entryPoints(): string[] {
  const require = createRequire(import.meta.url);
  const entry = process.argv[1] && (findFile(resolve(process.argv[1])) ?? mainOfFolder(process.argv[1], require));
  return [entry, require.main?.filename].filter((path) => typeof path === "string");
}

function mainOfFolder(folder: string, require: NodeJS.Require): string | undefined {
  try {
    return require.resolve(resolve(folder));
  } catch {
    return undefined;
  }
}

function isFile(path: string): boolean {
  try {
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

function findFile(path: string): string | undefined {
  const found = [...ENDINGS.map((ending) => path + ending), path.replace(/\.([cm]?)js$/, ".$1ts")].find(isFile);
  return found && realpathSync(found);
}

/** By a look at the text: a match inside a comment only makes a function travel by value. */
function importsOf(path: string): { readonly files: readonly string[]; readonly usesTdq: boolean } {
  let imports = importsByPath.get(path);
  if (!imports) {
    const specifiers = [...readFileSync(path, "utf8").matchAll(SPECIFIER)]
      .filter(([statement]) => !/^\w+\s+type\b/.test(statement))
      .map(([, specifier]) => specifier);
    const relative = specifiers.filter((specifier) => specifier.startsWith("."));
    imports = {
      files: relative.flatMap((specifier) => findFile(resolve(dirname(path), specifier)) ?? []),
      usesTdq: specifiers.some((specifier) => /^tdq(\/|$)/.test(specifier)),
    };
    importsByPath.set(path, imports);
  }
  return imports;
}

function findRole(path: string): Role {
  const entries = entryPoints();
  if (entries.includes(path) || !isFile(path)) return "program";
  if (/[\\/]node_modules[\\/]/.test(path)) return "package";
  const reached = new Set([path]);
  for (const file of reached) for (const imported of importsOf(file).files) reached.add(imported);
  if (entries.some((entry) => reached.has(entry))) return "program";
  return [...reached].some((file) => importsOf(file).usesTdq) ? "driver" : "library";
}

export function roleOf(path: string): Role {
  const role = roles.get(path) ?? findRole(path);
  roles.set(path, role);
  return role;
}
