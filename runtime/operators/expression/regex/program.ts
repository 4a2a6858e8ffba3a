/** Compiles a pattern to the instructions of `kernels/assembly/regex-program.ts`. */
import { Lru } from "../../../exec/lru.js";
import { kernels } from "../../../kernels/module.js";
import { compileRegex, orProblem, RegexProblem, refuse } from "./pattern.js";
import { compileReplacement } from "./replacement.js";
import { ASCII_END, type CharacterSet, characterSet } from "./sets.js";
import { firstSets, joinTexts, openingSetOf, partsOf, requiredTexts, withSharedStarts } from "./shortcuts.js";
import {
  canBeEmpty,
  childrenOf,
  type GroupKey,
  type Lookaround,
  parseRegex,
  type RegexNode,
  type RegexTree,
  type Repetition,
} from "./syntax.js";

/** A pattern as a user wrote it, with the group that is wanted or the replacement. */
export interface RegexUse {
  readonly pattern: string;
  readonly flags: string;
  readonly group: GroupKey;
  readonly replacement: string;
}

export interface Program {
  readonly code: readonly number[];
  /** In pieces: the bytes that can start a match, and then sets and texts. */
  readonly data: readonly Uint8Array[];
  readonly dataBytes: number;
  /** By their numbers. */
  readonly sets: readonly CharacterSet[];
  /** A back-reference ignores case. */
  readonly foldsCase: boolean;
  readonly groupSlots: number;
  readonly notes: number;
  /** If not, the matcher may give up on a text. */
  readonly isLinear: boolean;
  /** The offset and the length of a text that every match holds. */
  readonly required: readonly [number, number];
  /** The offset of the set that `openingSetOf` gives, or 0. */
  readonly openingSet: number;
  /** The first slot of the group that is wanted. */
  readonly slot: number;
  /** Three numbers for each piece of the replacement. */
  readonly pieces: readonly number[];
}

/** Which argument can't be used, and why. */
export interface Refusal {
  readonly refused: "pattern" | "replacement";
  readonly reason: string;
}

const OP = kernels.regexProgram;
/** Counted with repetitions written out, where nested ones multiply. */
const MAX_PARTS = 250_000;
const MAX_READ_GROUPS = 250;
const MAX_COUNT = 2 ** 31 - 1;
const FIRST_LEAD_BYTE = 0xc0;
const NO_BYTES = new Uint8Array(0x100);
const LINE_ENDS = String.raw`[\n\r\u2028\u2029]`;

/** The binder checks a constant pattern, and then each task needs it. */
const recentPrograms = new Lru<Program | Refusal>(16);

export function compileProgram(use: RegexUse): Program | Refusal {
  return recentPrograms.get(JSON.stringify([use.pattern, use.flags, use.group, use.replacement]), () => compile(use));
}

function compile({ pattern, flags, group, replacement }: RegexUse): Program | Refusal {
  const regex = compileRegex(pattern, flags, group);
  if (regex instanceof RegexProblem) return { refused: "pattern", reason: regex.message };
  const template = compileReplacement(replacement, regex);
  if (template instanceof RegexProblem) return { refused: "replacement", reason: template.message };
  const program = orProblem(() => new Assembler(regex, parseRegex(regex), group, piecesOf(template)).assemble());
  return program instanceof RegexProblem ? { refused: "pattern", reason: program.message } : program;
}

/** Plain text, a group, or a number that the kernel knows. */
type Piece = string | { readonly key: GroupKey } | number;

const SIGN_PIECES: Readonly<Record<string, Piece>> = {
  $$: "$",
  "$&": { key: 0 },
  "$`": kernels.regex.TEXT_BEFORE,
  "$'": kernels.regex.TEXT_AFTER,
};

function piecesOf(replacement: string): Piece[] {
  return (replacement.match(/\$(?:\d\d|<[^>]*>|.)|[^$]+/gs) ?? []).map((token) => {
    if (token[0] !== "$") return token;
    return SIGN_PIECES[token] ?? { key: token[1] === "<" ? token.slice(2, -1) : Number(token.slice(1)) };
  });
}

function groupsIn(node: RegexNode): GroupKey[] {
  return [...(node.kind === "group" ? node.keys : []), ...childrenOf(node).flatMap(groupsIn)];
}

/** A byte for each byte, which says whether a match can start with it. */
function firstBytes(root: RegexNode, flags: string): Uint8Array {
  const marks = NO_BYTES.slice().fill(1, FIRST_LEAD_BYTE);
  for (const source of new Set(canBeEmpty(root) ? ["[^]"] : firstSets(root))) {
    const { bytes } = characterSet(source, flags);
    for (let byte = 0; byte < ASCII_END; byte++) marks[byte] |= bytes[byte];
  }
  return marks;
}

function refuseSize(): never {
  return refuse(`it has over ${MAX_PARTS} parts once its repetitions are written out: use smaller counts, or \`*\``);
}

class Assembler {
  private readonly code: number[] = [];
  private readonly data: Uint8Array[] = [];
  private dataBytes = 0;
  private readonly sets: CharacterSet[] = [];
  private readonly setOffsets = new Map<string, number>();
  /** The first slot of each group that is read. No other is captured. */
  private readonly slots: ReadonlyMap<GroupKey, number>;
  private notes = 0;
  private parts = 0;
  private isLinear: boolean;
  /** Inside a lookbehind. */
  private isBackward = false;
  /** How many rounds that end in `PROGRESS` are open. */
  private depth = 0;
  /** Whether several paths can lead here since the last choice. Only then does the next one need notes. */
  private pathsMeet = true;

  constructor(
    private readonly regex: RegExp,
    private readonly tree: RegexTree,
    private readonly group: GroupKey,
    private readonly replacement: readonly Piece[],
  ) {
    const replaced = replacement.flatMap((piece) => (typeof piece === "object" ? piece.key : []));
    const read = [...new Set([0, group, ...replaced, ...tree.references])];
    if (read.length > MAX_READ_GROUPS + 1) refuse(`at most ${MAX_READ_GROUPS} groups can be referred to`);
    this.slots = new Map(read.map((key, i) => [key, 2 * i]));
    this.isLinear = tree.references.length === 0;
  }

  assemble(): Program {
    const { root, references } = this.tree;
    this.append(NO_BYTES);
    this.write({ kind: "sequence", parts: partsOf(root) });
    this.add(OP.MATCH);
    // A pattern that says where it starts finds that place faster than it would any text further in.
    const findsStart = this.code[0] === OP.LITERAL || this.code[0] === OP.TEXT_START;
    if (!findsStart) this.data[0] = firstBytes(root, this.regex.flags);
    const [longest = ""] = findsStart ? [] : requiredTexts(root).sort((a, b) => b.length - a.length);
    const pieces = this.replacement.flatMap((piece) => {
      if (typeof piece !== "string") return [typeof piece === "number" ? piece : this.slotOf(piece.key), 0, 0];
      const [offset, length] = this.text(piece);
      return [kernels.regex.OWN_TEXT, offset, offset + length];
    });
    const { code, data, sets, groupSlots, isLinear } = this;
    const required = this.text(longest);
    // What a back-reference matches depends on where the run began.
    const opening = references.length > 0 ? undefined : openingSetOf(root);
    const openingSet = opening === undefined ? 0 : this.set(opening);
    const foldsCase = references.length > 0 && this.regex.ignoreCase;
    const notes = references.length > 0 ? 0 : this.notes;
    return {
      code,
      data,
      dataBytes: this.dataBytes,
      sets,
      foldsCase,
      groupSlots,
      notes,
      isLinear,
      required,
      openingSet,
      slot: this.slotOf(this.group),
      pieces,
    };
  }

  private get groupSlots(): number {
    return 2 * this.slots.size;
  }

  private slotOf(key: GroupKey): number {
    return this.slots.get(key) as number;
  }

  private slotsAmong(keys: readonly GroupKey[]): number[] {
    return keys.flatMap((key) => this.slots.get(key) ?? []);
  }

  private write(node: RegexNode): void {
    if (++this.parts > MAX_PARTS) refuseSize();
    const { isBackward } = this;
    switch (node.kind) {
      case "character":
        this.add(isBackward ? OP.CHARACTER_BEFORE : OP.CHARACTERS, this.set(node.source), 1);
        break;
      case "assertion":
        this.writeAssertion(node.source);
        break;
      case "sequence":
        for (const part of isBackward ? node.parts.toReversed() : joinTexts(node.parts)) {
          if (typeof part === "string") this.writeText(part);
          else this.write(part);
        }
        break;
      case "choice":
        this.writeChoice(isBackward || node.isArranged ? node.parts : withSharedStarts(node.parts));
        break;
      case "group": {
        const slots = this.slotsAmong(node.keys);
        for (const slot of slots) this.add(OP.SAVE, slot + Number(isBackward));
        this.write(node.body);
        for (const slot of slots) this.add(OP.SAVE, slot + Number(!isBackward));
        break;
      }
      case "reference":
        this.add(OP.REFERENCE, this.slotOf(node.key), Number(isBackward), Number(this.regex.ignoreCase));
        break;
      case "lookaround":
        this.writeLookaround(node);
        break;
      case "repetition":
        this.writeRepetition(node);
    }
  }

  private writeText(text: string): void {
    this.parts += text.length >> 4;
    this.add(OP.LITERAL, ...this.text(text));
  }

  private writeAssertion(source: string): void {
    if (source[0] === "\\") this.add(OP.WORD_EDGE, this.set("\\w"), Number(source === "\\b"));
    else if (this.regex.multiline) this.add(source === "^" ? OP.LINE_START : OP.LINE_END, this.set(LINE_ENDS));
    else this.add(source === "^" ? OP.TEXT_START : OP.TEXT_END);
  }

  private writeChoice(parts: readonly RegexNode[]): void {
    const jumps = parts.slice(0, -1).map((part) => {
      const split = this.addSplit();
      this.write(part);
      const jump = this.add(OP.JUMP);
      this.endSplit(split, false);
      this.pathsMeet = false;
      return jump;
    });
    this.write(parts[parts.length - 1]);
    for (const jump of jumps) this.code[4 * jump + 1] = this.next;
    this.pathsMeet = true;
  }

  private writeLookaround({ body, isBehind, isNegated }: Lookaround): void {
    const { isBackward, pathsMeet } = this;
    const captures = !isNegated && this.slotsAmong(groupsIn(body)).length > 0;
    if (captures) this.isLinear = false;
    const look = this.add(OP.LOOK, 0, Number(!isNegated), Number(captures));
    [this.isBackward, this.pathsMeet] = [isBehind, true];
    this.write(body);
    this.add(OP.MATCH);
    this.code[4 * look + 1] = this.next;
    [this.isBackward, this.pathsMeet] = [isBackward, pathsMeet];
  }

  private writeRepetition({ body, least, most, isLazy }: Repetition): void {
    const isEndless = most > MAX_COUNT;
    if (body.kind === "character" && !isLazy && !this.isBackward && least <= MAX_COUNT) {
      const set = this.set(body.source);
      if (least > 0) this.add(OP.CHARACTERS, set, least);
      if (most === least) return;
      this.pathsMeet ||= isEndless;
      this.add(OP.RUN, set, isEndless ? -1 : most - least, this.choice());
      this.pathsMeet = true;
      return;
    }
    const forgotten = most > 1 ? this.slotsAmong(groupsIn(body)) : [];
    const writeRound = (): void => {
      // A back-reference can read a group that is still open, so it needs both ends gone.
      for (const slot of forgotten) this.add(OP.FORGET, slot);
      if (this.tree.references.length > 0) for (const slot of forgotten) this.add(OP.FORGET, slot + 1);
      this.write(body);
    };
    for (let round = 0; round < least; round++) writeRound();
    const splits: number[] = [];
    const mayStall = canBeEmpty(body);
    this.pathsMeet ||= isEndless;
    while (splits.length < (isEndless ? 1 : most - least)) {
      splits.push(this.addSplit());
      if (mayStall) this.add(OP.SAVE, this.groupSlots + this.depth++);
      writeRound();
      if (mayStall) this.add(OP.PROGRESS, this.groupSlots + --this.depth);
    }
    if (isEndless) this.add(OP.JUMP, splits[0]);
    for (const split of splits) this.endSplit(split, isLazy);
    this.pathsMeet ||= splits.length > 0;
  }

  private get next(): number {
    return this.code.length / 4;
  }

  private add(operation: number, a = 0, b = 0, c = 0): number {
    this.code.push(operation, a, b, c);
    return this.next - 1;
  }

  private choice(): number {
    if (!this.pathsMeet) return OP.UNNOTED;
    const choice = this.notes | (this.depth << OP.DEPTH_SHIFT);
    this.notes += 1 + this.depth;
    if (this.notes >> OP.DEPTH_SHIFT > 0) refuseSize();
    this.pathsMeet = false;
    return choice;
  }

  /** A choice between what is written next, and what follows `endSplit`. */
  private addSplit(): number {
    return this.add(OP.SPLIT, this.next + 1, this.next + 1, this.choice());
  }

  private endSplit(split: number, skipsFirst: boolean): void {
    this.code[4 * split + (skipsFirst ? 1 : 2)] = this.next;
  }

  /** Gives the offset. */
  private append(bytes: Uint8Array): number {
    this.data.push(bytes);
    this.dataBytes += bytes.length;
    return this.dataBytes - bytes.length;
  }

  private text(text: string): [offset: number, length: number] {
    const bytes = Buffer.from(text);
    return [this.append(bytes), bytes.length];
  }

  /** Gives the set's offset. */
  private set(source: string): number {
    let offset = this.setOffsets.get(source);
    if (offset === undefined) {
      const set = characterSet(source, this.regex.flags);
      const number = this.sets.push(set) - 1;
      offset = this.append(set.bytes);
      this.append(Uint8Array.of(number, number >> 8, number >> 16, 0));
      this.setOffsets.set(source, offset);
    }
    return offset;
  }
}
