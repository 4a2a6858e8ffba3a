/** Checks the options that JavaScript callers pass, which no type checker may have seen. */
import { inspect } from "node:util";
import { CompileError } from "../../compiler/diagnostics.js";
import { parseSize } from "../../runtime/sizes.js";

export function badOption(name: string, wanted: string, given: unknown): CompileError {
  return new CompileError([{ code: "bad-option", message: `\`${name}\` must be ${wanted}, but is ${inspect(given)}` }]);
}

export function sizeOption(name: string, size: number | string | undefined): number | undefined {
  if (size === undefined) return undefined;
  const bytes = parseSize(String(size));
  if (bytes === undefined) throw badOption(name, 'a number of bytes, or a size such as "32MB"', size);
  return bytes;
}

export function countOption(name: string, count: number | undefined, least: number): number | undefined {
  if (count === undefined || (Number.isSafeInteger(count) && count >= least)) return count;
  throw badOption(name, `a whole number from ${least}`, count);
}

export function choiceOption<const Choice extends string>(
  name: string,
  choice: Choice | undefined,
  choices: readonly Choice[],
): Choice | undefined {
  if (choice === undefined || choices.includes(choice)) return choice;
  throw badOption(name, `one of ${choices.join(", ")}`, choice);
}
