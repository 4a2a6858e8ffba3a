// How one file lays out its table, as the options that a user could give. Detection fills in those that aren't given.

import type { Options, OptionValue, SourceRequest } from "../../../compiler/lower/connector.js";
import { ALIGNED, type Syntax } from "../../../runtime/formats/csv/fields.js";
import { shown } from "../../../runtime/formats/text/errors.js";
import { badOption, characterOption } from "../files/text-options.js";

export interface Dialect {
  /** A character, or a name in `ALIGNED`. */
  readonly separator: string;
  /** These three are empty if there is none. */
  readonly quote: string;
  readonly escape: string;
  readonly comment: string;
  readonly trim: boolean;
  readonly skip: number;
  readonly header: boolean;
  readonly skipAfterHeader: number;
  readonly rowNames: boolean;
  readonly skipFooter: number;
  readonly shortRows: "pad" | "error";
  readonly emptyRows: "keep" | "skip";
}

export type Given = Partial<Dialect>;
export type Punctuation = Pick<Dialect, "separator" | "quote" | "escape" | "trim">;

export const CLEAN: Dialect = {
  separator: ",",
  quote: '"',
  escape: "",
  comment: "",
  trim: true,
  skip: 0,
  header: true,
  skipAfterHeader: 0,
  rowNames: false,
  skipFooter: 0,
  shortRows: "error",
  emptyRows: "keep",
};

const KEYS = Object.keys(CLEAN) as (keyof Dialect)[];

function optionName(key: keyof Dialect): string {
  return key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

/** The options of a request, checked. */
export function givenDialect({ options, span }: SourceRequest): Given {
  const entries = KEYS.map((key) => [key, options[optionName(key)]]);
  const given: Given = Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  const { separator, quote = CLEAN.quote, comment } = given;
  if (!ALIGNED.has(separator ?? "")) characterOption("separator", separator, span);
  for (const name of ["quote", "escape"] as const) {
    const character = given[name] ?? CLEAN[name];
    if (character !== "" && (characterOption(name, character, span) === separator || character <= " "))
      throw badOption(`\`${name}:\` can't be the separator or a space`, "choose another", span);
  }
  if (comment !== undefined && !/^(?:[!-~][ -~]{0,3})?$/.test(comment)) {
    const message = `\`comment:\` takes up to four characters of ASCII, not ${shown(comment)}`;
    throw badOption(message, 'use one such as "#" or "//", or "" for none', span);
  }
  // A quote that escapes itself is doubled, which needs no option.
  return given.escape === quote ? { ...given, escape: "" } : given;
}

export function syntaxOf({ separator, quote, escape: escapeMark, trim }: Punctuation): Syntax {
  const codeOf = (character: string): number => (character === "" ? -1 : character.charCodeAt(0));
  return {
    separator: ALIGNED.get(separator) ?? codeOf(separator),
    quote: codeOf(quote),
    escape: codeOf(escapeMark),
    trim: trim || ALIGNED.has(separator),
  };
}

/** The options that all of some files share, but for those that go without saying. */
export function sharedOptions(dialects: readonly Dialect[]): Options {
  const [first] = dialects;
  const options: Record<string, OptionValue> = {};
  for (const key of first ? KEYS : []) {
    // With `skip:`, a header may start as a comment does.
    const isTelling = key === "separator" || key === "header" || (key === "skip" && first.comment !== "");
    if ((isTelling || first[key] !== CLEAN[key]) && dialects.every((other) => other[key] === first[key]))
      options[optionName(key)] = first[key];
  }
  return options;
}
