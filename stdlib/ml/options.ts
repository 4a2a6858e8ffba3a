import { badOption, onlyOptions } from "../client/usage.js";

/** The options with their defaults. A flag must be a boolean, and a number can't be negative or NaN. */
export function withDefaults<Options extends object>(given: Partial<Options>, defaults: Options): Options {
  const names = Object.keys(defaults) as (keyof Options & string)[];
  onlyOptions(given as Options, ...names);
  const options = { ...defaults };
  for (const name of names) {
    const value = given[name] ?? defaults[name];
    const type = typeof defaults[name];
    if (type === "boolean" && typeof value !== type) throw badOption(name, "true or false", value);
    if (type === "number" && !(typeof value === "number" && value >= 0))
      throw badOption(name, "a number from 0", value);
    options[name] = structuredClone(value) as Options[typeof name];
  }
  return options;
}
