import { plain, withOptions } from "../expression/define.js";
import type { AnyInput, Expr, Fn, Input, KindOf, Same } from "../expression/types.js";

interface RegexOptions {
  /** Any of `i`, `m` and `s`. */
  readonly flags?: string;
}

type Text = Input<string>;
type Sequence = Input<string | Uint8Array | readonly unknown[]>;
type Test = Fn<Text, [part: Text], boolean>;
type Trim = Fn<Text, [characters?: Text], string>;
type Pad = Fn<Text, [width: Input<number>, filler?: Text], string>;
type Group = [pattern: Text, options?: RegexOptions] | [pattern: Text, group: number | string, options?: RegexOptions];

type Joined<Kind> = unknown extends Kind
  ? unknown
  : Kind extends Uint8Array | readonly unknown[]
    ? Kind | null
    : string;

interface Concat {
  <X extends AnyInput>(x: X, ...others: AnyInput[]): Expr<Joined<KindOf<X>>>;
  readonly "~method": <X>(this: X, ...others: AnyInput[]) => Expr<Joined<KindOf<X>>>;
}

/** The number of code points in a string, of items in a list, or of bytes. */
export const length: Fn<Sequence, [], number> = plain("length");
/** Part of a string or list. Positions start at 0, negative ones count from the end, and `end` is excluded. */
export const slice: Fn<Sequence, [start: Input<number>, end?: Input<number>], Same> = plain("slice");
/** Whether a string holds some text, or a list an item. */
export const contains: Fn<Sequence, [part: AnyInput], boolean> = plain("contains");
/** Joins lists, bytes, or other values as text, skipping nulls. */
export const concat: Concat = plain("concat");
/** The items of a list as one string, without the nulls. */
export const joinText: Fn<Input<readonly unknown[]>, [separator: Text], string> = plain("join_text");
/** In lower case. */
export const lower: Fn<Text, [], string> = plain("lower");
/** In upper case. */
export const upper: Fn<Text, [], string> = plain("upper");
/** Without spaces, or any of these characters, at either end. */
export const trim: Trim = plain("trim");
/** Without spaces, or any of these characters, at the start. */
export const trimStart: Trim = plain("trim_start");
/** Without spaces, or any of these characters, at the end. */
export const trimEnd: Trim = plain("trim_end");
/** Filled at the start to a width, with spaces by default. */
export const padStart: Pad = plain("pad_start");
/** Filled at the end to a width, with spaces by default. */
export const padEnd: Pad = plain("pad_end");
/** Whether a string starts with another. */
export const startsWith: Test = plain("starts_with");
/** Whether a string ends with another. */
export const endsWith: Test = plain("ends_with");
/** Where some text first occurs, from 0; or -1. */
export const indexOf: Fn<Text, [part: Text], number> = plain("index_of");
/** Replaces every occurrence of some text. */
export const replace: Fn<Text, [old: Text, replacement: Text], string> = plain("replace");
/** The parts between separators. */
export const split: Fn<Text, [separator: Text], string[]> = plain("split");
/** A string several times over. */
export const repeat: Fn<Text, [count: Input<number>], string> = plain("repeat");
/** SQL's `like`: `%` stands for any text, and `_` for one character. */
export const like: Fn<Text, [pattern: Text, options?: { readonly escape?: string }], boolean> = withOptions("like");
/** Whether a regular expression matches anywhere. */
export const matches: Fn<Text, [pattern: Text, options?: RegexOptions], boolean> = withOptions("matches");
/** A regular expression's first match, or a group of it; null without one. */
export const extract: Fn<Text, Group, string | null> = withOptions("extract");
/** Every match of a regular expression, or a group of each. */
export const extractAll: Fn<Text, Group, (string | null)[]> = withOptions("extract_all");
/** Replaces every match of a regular expression. `$1` stands for a group. */
export const replaceRegex: Fn<Text, [pattern: Text, replacement: Text, options?: RegexOptions], string> =
  withOptions("replace_regex");
