// Walks the objects that wrap a file's rows. It goes a token at a time, so what lies beside the rows can have any size.
import { CLOSE_BRACE, CLOSE_BRACKET, COMMA, OPEN_BRACE, OPEN_BRACKET, QUOTE } from "../text/ascii.js";
import { type RowError, shown } from "../text/errors.js";
import type { TextWindow } from "../text/window.js";
import { type JsonCursor, MAX_DEPTH, TOO_DEEP } from "./cursor.js";

/** An object or an array that has been entered. */
interface Container {
  readonly close: number;
  /** How many keys of the path lead to it, or `ASIDE`. */
  readonly level: number;
  /** Its first keys, for the error if none is the path's. */
  readonly keys: string[];
  hasPath: boolean;
}

const ASIDE = -1;
const MAX_KEYS_SHOWN = 12;

interface State {
  readonly open: Container[];
  /** What comes next. After a container's opening that is its `first` member, or its end. */
  next: "value" | "first" | "member" | "comma";
  /** That of the next value. */
  level: number;
}

export class Wrapper {
  /** `path` has the keys that lead from each of the file's objects to its rows. */
  constructor(
    private readonly path: readonly string[],
    private readonly state: State = { open: [], next: "comma", level: 0 },
  ) {}

  copy(): Wrapper {
    return new Wrapper(this.path, structuredClone(this.state));
  }

  /**
   * Moves the window to the next value at the path that isn't null, which the caller must pass before it asks again. The
   * cursor knows of a `fault`, which may be only that a token goes on past the window.
   */
  seek(window: TextWindow, cursor: JsonCursor): "found" | "end" | "fault" {
    const { state } = this;
    for (;;) {
      const at = cursor.space(window.at);
      window.at = at;
      if (at >= window.limit && state.open.length === 0) return "end";
      if (state.next === "value" && state.level === this.path.length && startsRows(cursor.bytes[at])) {
        state.next = "comma";
        return "found";
      }
      const end = at >= window.limit && !window.last ? cursor.fail(at, "") : this.passToken(window, cursor);
      if (end < 0) return "fault";
      window.at = end;
    }
  }

  private passToken(window: TextWindow, cursor: JsonCursor): number {
    const { state } = this;
    const { at, bytes } = window;
    const inner = state.open.at(-1);
    if (state.next === "value") return this.passValue(window, cursor);
    if (!inner) return this.expectValue(0, at);
    if (state.next !== "member" && bytes[at] === inner.close) return this.leave(inner, cursor, at);
    const isObject = inner.close === CLOSE_BRACE;
    if (state.next !== "comma") return isObject ? this.passKey(inner, cursor, at) : this.expectValue(ASIDE, at);
    if (bytes[at] !== COMMA) return cursor.fail(at, isObject ? "a comma or }" : "a comma or ]");
    state.next = "member";
    return at + 1;
  }

  private expectValue(level: number, at: number): number {
    [this.state.next, this.state.level] = ["value", level];
    return at;
  }

  private passKey(object: Container, cursor: JsonCursor, at: number): number {
    const keyEnd = cursor.key(at);
    const valueAt = keyEnd < 0 ? keyEnd : cursor.colon(keyEnd);
    if (valueAt < 0) return valueAt;
    if (object.level === ASIDE) return this.expectValue(ASIDE, valueAt);
    const key = cursor.text(at, keyEnd);
    if (object.keys.length < MAX_KEYS_SHOWN) object.keys.push(key);
    if (key !== this.path[object.level]) return this.expectValue(ASIDE, valueAt);
    object.hasPath = true;
    return this.expectValue(object.level + 1, valueAt);
  }

  private passValue({ at, bytes, limit, last }: TextWindow, cursor: JsonCursor): number {
    const { state } = this;
    const { open, level } = state;
    if (bytes[at] === OPEN_BRACE || (bytes[at] === OPEN_BRACKET && level === ASIDE)) {
      if (open.length >= MAX_DEPTH) return cursor.fail(at, TOO_DEEP);
      open.push({ close: bytes[at] === OPEN_BRACE ? CLOSE_BRACE : CLOSE_BRACKET, level, keys: [], hasPath: false });
      state.next = "first";
      return at + 1;
    }
    if (bytes[at] === OPEN_BRACKET) return cursor.refuse(at, this.wrongValue(level, "an array"));
    const end = cursor.value(at, 0);
    if (end < 0) return end;
    // A number may go on in the next window.
    if (end >= limit && !last) return cursor.fail(end, "");
    if (level !== ASIDE && !cursor.isNullAt(at))
      return cursor.refuse(
        at,
        this.wrongValue(level, bytes[at] === QUOTE ? "a string" : cursor.spelling(at, end).slice(0, 24)),
      );
    state.next = "comma";
    return end;
  }

  private leave({ level, keys, hasPath }: Container, cursor: JsonCursor, at: number): number {
    if (level !== ASIDE && !hasPath) {
      const hint =
        keys.length > 0 ? `correct \`at:\`; the keys there are ${keys.map(shown).join(", ")}` : "correct `at:`";
      return cursor.refuse(at, pathError(`${this.nameOf(level)} has no key ${shown(this.path[level])}`, hint));
    }
    this.state.open.pop();
    this.state.next = "comma";
    return at + 1;
  }

  private wrongValue(level: number, found: string): RowError {
    const wanted = level === this.path.length ? "an array of objects" : "an object";
    const hint = level === 0 ? "leave out `at:`" : "give `at:` the keys that lead to the array of rows";
    return pathError(`${this.nameOf(level)} is ${found}, but \`at:\` needs ${wanted} there`, hint);
  }

  private nameOf(level: number): string {
    return level === 0 ? "the outermost value" : shown(this.path.slice(0, level).join("."));
  }
}

function startsRows(byte: number): boolean {
  return byte === OPEN_BRACKET || byte === OPEN_BRACE;
}

function pathError(message: string, hint: string): RowError {
  return { code: "bad-json", message, hint, fatal: true };
}
