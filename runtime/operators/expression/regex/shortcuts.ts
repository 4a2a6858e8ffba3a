/** What a pattern's tree says about its matches, by which the matcher skips places and alternatives. */
import { canBeEmpty, childrenOf, type RegexNode } from "./syntax.js";

/** Fewer alternatives are as quickly tried one by one. */
const MANY_ALTERNATIVES = 8;
const MAX_SHARED_CHARACTERS = 16;

/** The parts of a sequence, with each run of plain characters as one text. */
export function joinTexts(parts: readonly RegexNode[]): (RegexNode | string)[] {
  const joined: (RegexNode | string)[] = [];
  for (const part of parts) {
    if (part.kind !== "character" || part.text === undefined) joined.push(part);
    else joined.push((typeof joined.at(-1) === "string" ? joined.pop() : "") + part.text);
  }
  return joined;
}

/** Texts that every match holds. */
export function requiredTexts(node: RegexNode): string[] {
  if (node.kind === "choice" || node.kind === "lookaround" || (node.kind === "repetition" && node.least === 0))
    return [];
  return joinTexts(childrenOf(node)).flatMap((part) => (typeof part === "string" ? part : requiredTexts(part)));
}

/** The sets that can match the first character. */
export function firstSets(node: RegexNode): string[] {
  if (node.kind === "character") return [node.source];
  if (node.kind === "reference") return ["[^]"];
  const parts = node.kind === "lookaround" ? [] : childrenOf(node);
  const firstSolid = node.kind === "sequence" ? parts.findIndex((part) => !canBeEmpty(part)) : -1;
  return (firstSolid < 0 ? parts : parts.slice(0, firstSolid + 1)).flatMap(firstSets);
}

/** A set such that if no match starts at a run of it, none starts within: `\w` after `\b`, or one repeated without end. */
export function openingSetOf(node: RegexNode | undefined): string | undefined {
  if (node?.kind === "sequence" || node?.kind === "group") return openingSetOf(childrenOf(node)[0]);
  if (node?.kind === "assertion") return node.source === "\\b" ? "\\w" : undefined;
  const isEndless = node?.kind === "repetition" && node.most === Number.POSITIVE_INFINITY;
  return isEndless && node.body.kind === "character" ? node.body.source : undefined;
}

export function partsOf(node: RegexNode): readonly RegexNode[] {
  return node.kind === "sequence" ? node.parts : [node];
}

/** Equal for characters that match the same, and otherwise they match nothing in common. Undefined for any other node. */
function characterKey(node: RegexNode | undefined): string | undefined {
  if (node?.kind !== "character") return undefined;
  return node.text ?? (/^[a-z]$/i.test(node.source) ? node.source.toLowerCase() : undefined);
}

/**
 * Makes a tree of a long list of words: `ab|cd|ae` becomes `a(?:b|e)|cd`. An alternative moves only past those that
 * start with another character, so the first that matches is still the same.
 */
export function withSharedStarts(alternatives: readonly RegexNode[], shared = 0): readonly RegexNode[] {
  if (alternatives.length < MANY_ALTERNATIVES || shared === MAX_SHARED_CHARACTERS) return alternatives;
  const families: RegexNode[][] = [];
  const open = new Map<string, RegexNode[]>();
  for (const alternative of alternatives) {
    const key = characterKey(partsOf(alternative)[0]);
    const family = key === undefined ? undefined : open.get(key);
    if (family) family.push(alternative);
    else families.push([alternative]);
    if (key === undefined) open.clear();
    else if (!family) open.set(key, families[families.length - 1]);
  }
  return families.map((family) => {
    if (family.length === 1) return family[0];
    const rests = family.map((member): RegexNode => ({ kind: "sequence", parts: partsOf(member).slice(1) }));
    const rest: RegexNode = { kind: "choice", parts: withSharedStarts(rests, shared + 1), isArranged: true };
    return { kind: "sequence", parts: [partsOf(family[0])[0], rest] };
  });
}
