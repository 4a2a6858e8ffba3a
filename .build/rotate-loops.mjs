// An AssemblyScript transform that tests each loop's condition at its end.
//
// V8 moves a loop's invariants out of it only from code that every pass must run. While the test comes first, the body is no
// such code, and each pass would build its constant vectors again.
import { ForStatement, Node, WhileStatement } from "assemblyscript";

/** `for (start; test; step) body` becomes `{ start; if (test) do body; while (step, test); }`. */
function rotated(loop) {
  const { initializer, condition, incrementor, body, range } = loop;
  const next = incrementor ? Node.createCommaExpression([incrementor, condition], range) : condition;
  // AssemblyScript compiles a `do` loop's test in its body's scope, where the body's names would hide outer ones.
  const scoped = Node.createBlockStatement([Node.createBlockStatement([body], range)], range);
  const guarded = Node.createIfStatement(condition, Node.createDoStatement(scoped, next, range), null, range);
  return initializer ? Node.createBlockStatement([initializer, guarded], range) : guarded;
}

function rotateWithin(parent) {
  for (const [key, child] of Object.entries(parent)) {
    if (!Array.isArray(child) && !(child instanceof Node)) continue;
    rotateWithin(child);
    const testsFirst = child instanceof WhileStatement || (child instanceof ForStatement && child.condition);
    if (testsFirst) parent[key] = rotated(child);
  }
}

export const rotateLoops = {
  afterParse({ sources }) {
    for (const source of sources) if (!source.isLibrary) rotateWithin(source.statements);
  },
};
