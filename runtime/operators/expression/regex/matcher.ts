/** Programs in the kernels' memory. */
import type { Region } from "../../../kernels/heap.js";
import { kernels } from "../../../kernels/module.js";
import { compileProgram, type Program, type Refusal, type RegexUse } from "./program.js";
import { foldsOf } from "./sets.js";

const { regex } = kernels;
const { PAGE_COUNT, WANTED_PAGE } = kernels.regexProgram;
const MAX_MATCHERS = 1024;
const MAX_MATCHER_BYTES = 8 << 20;

export class Matcher {
  readonly data: number;
  readonly pieces: number;
  private readonly code: number;
  private directory: Int32Array | undefined;
  private pages = new Uint8Array(0);
  private pageBytes = 0;

  constructor(
    private readonly region: Region,
    readonly program: Program,
  ) {
    const { code, data, dataBytes, pieces } = program;
    const [words, bytes] = [region.array(Int32Array, code.length + pieces.length), region.array(Uint8Array, dataBytes)];
    words.set(code);
    words.set(pieces, code.length);
    let offset = 0;
    for (const piece of data) {
      bytes.set(piece, offset);
      offset += piece.length;
    }
    this.code = words.byteOffset;
    this.pieces = this.code + 4 * code.length;
    this.data = bytes.byteOffset;
  }

  /** Makes this the program that the kernels run. */
  bind(workspace: Uint8Array): void {
    const { groupSlots, notes, isLinear, required, openingSet, sets } = this.program;
    regex.setProgram(this.code, this.data, groupSlots, notes, isLinear, required[0], required[1], openingSet);
    const directory = this.directory?.byteOffset ?? 0;
    regex.setMemory(directory, this.pages.byteOffset, sets.length, workspace.byteOffset, workspace.length);
  }

  fillWantedPages(): void {
    this.directory ??= this.region.zeros(Int32Array, PAGE_COUNT);
    const { directory, program } = this;
    for (let page = directory.indexOf(WANTED_PAGE); page >= 0; page = directory.indexOf(WANTED_PAGE, page)) {
      directory[page] = this.pageBytes + 1;
      for (const set of program.sets) this.append(set.page(page));
      if (program.foldsCase) this.append(foldsOf(page));
    }
  }

  private append(bytes: Uint8Array): void {
    this.pages = this.region.grown(this.pages, this.pageBytes + bytes.length);
    this.pages.set(bytes, this.pageBytes);
    this.pageBytes += bytes.length;
  }
}

/** Compiles the patterns of one call, each once for as long as there are few. */
export class Matchers {
  private readonly known = new Map<string, Matcher | Refusal>();
  private readonly region: Region;
  private bytes = 0;

  constructor(
    region: Region,
    private readonly options: Pick<RegexUse, "flags" | "group">,
  ) {
    this.region = region.child();
  }

  /** A matcher is good until the next call. */
  get(pattern: string, replacement: string): Matcher | Refusal {
    // No text that was UTF-8 holds half of a character.
    const key = replacement === "" ? pattern : `${pattern}\ud800${replacement}`;
    let found = this.known.get(key);
    if (found) return found;
    if (this.known.size === MAX_MATCHERS || this.bytes > MAX_MATCHER_BYTES) {
      this.known.clear();
      this.region.clear();
      this.bytes = 0;
    }
    const program = compileProgram({ flags: this.options.flags, group: this.options.group, pattern, replacement });
    found = "refused" in program ? program : new Matcher(this.region, program);
    this.known.set(key, found);
    if ("code" in program) this.bytes += 4 * program.code.length + program.dataBytes;
    return found;
  }
}
