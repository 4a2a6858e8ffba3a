import { relative } from "node:path";
import { fileURLToPath } from "node:url";
import type { Argument, CallSyntax } from "../../../compiler/syntax/ast.js";
import type { Span } from "../../../runtime/errors.js";

type Boundary = (...args: never[]) => unknown;

/**
 * A call whose span is where the user's code called the builder, so that errors can name the line.
 * `boundary` is the running function that the user's call reached through exactly one other.
 */
export function locatedCall(name: string, args: readonly Argument[], boundary: Boundary): CallSyntax {
  const span = callerSpan(boundary);
  return { kind: "call", name: { text: name, span }, args, span };
}

function callerSpan(boundary: Boundary): Span | undefined {
  const holder: { stack?: unknown } = {};
  const limit = Error.stackTraceLimit;
  Reflect.set(Error, "stackTraceLimit", 2);
  Error.captureStackTrace(holder, boundary);
  Reflect.set(Error, "stackTraceLimit", limit);
  const frame = typeof holder.stack === "string" ? holder.stack.split("\n")[2] : undefined;
  const place = frame && /(?:at (?:async )?|\()((?:file:|\/|[A-Za-z]:\\).*):(\d+):(\d+)\)?$/.exec(frame);
  if (!place) return undefined;
  const path = place[1].startsWith("file:") ? fileURLToPath(place[1]) : place[1];
  return { file: relative("", path), offset: 0, length: 0, line: Number(place[2]), column: Number(place[3]) };
}
