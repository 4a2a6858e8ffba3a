/** Finds all that a function's text takes from outside itself. */
import type { ts } from "ts-morph";
import { isAssigned, isVariable, memberRead, parseFunction } from "./parse-function.js";
import { tsMorph } from "./ts-morph.js";

export interface VariableUse {
  assigned: boolean;
  /** The properties that are read, if nothing else is done with the variable. */
  members: Set<string> | undefined;
  /** The literal texts that it is called with, which for `require` are modules. */
  readonly calledWith: Set<string>;
}

export interface OutsideUses {
  /** The text, in which the stand-ins below have replaced what can't be moved. Nothing has changed its position. */
  readonly text: string;
  readonly variables: ReadonlyMap<string, VariableUse>;
  /** The variable that stands for the class that this one extends. */
  readonly base: string | undefined;
  /** `this`, `super`, `arguments`, `eval` or a private name, which tie the function to its place. */
  readonly tie: string | undefined;
  /** Positions where a line break changes nothing. */
  readonly breaks: readonly number[];
}

/** Variables that stand for `import` and `import.meta`. */
export const IMPORT = "$mport";
export const IMPORT_META = "import$meta";

const MAX_KEPT = 2048;
const kept = new Map<string, OutsideUses>();

export function outsideUses(text: string, isMethod: boolean): OutsideUses {
  if (kept.size > MAX_KEPT) kept.clear();
  const uses = kept.get(text) ?? analyze(text, isMethod);
  kept.set(text, uses);
  return uses;
}

function analyze(original: string, isMethod: boolean): OutsideUses {
  const { ts } = tsMorph();
  const { root, offsetOf, declarationOf } = parseFunction(original, isMethod);
  const variables = new Map<string, VariableUse>();
  const breaks: number[] = [];
  let text = original;
  let tie: string | undefined;
  let base: string | undefined;

  function use(name: string, node: ts.Node): void {
    const found = variables.get(name) ?? { assigned: false, members: new Set(), calledWith: new Set() };
    variables.set(name, found);
    found.assigned ||= isAssigned(node);
    const member = memberRead(node);
    if (member === undefined) found.members = undefined;
    else found.members?.add(member);
    const { parent } = node;
    const [only, ...others] = ts.isCallExpression(parent) && parent.expression === node ? parent.arguments : [];
    if (only && others.length === 0 && ts.isStringLiteralLike(only)) found.calledWith.add(only.text);
  }

  function replace(node: ts.Node, standIn: string): void {
    const [start, end] = [offsetOf(node.getStart()), offsetOf(node.end)];
    text =
      text.slice(0, start) + standIn + text.slice(start + standIn.length, end).replace(/./g, " ") + text.slice(end);
  }

  function noteBreak(node: ts.Node): void {
    const start = offsetOf(node.getStart());
    // After a word such as `return`, a line break would end the statement.
    if (node.getFullStart() === node.getStart() && /[^\w$\P{ASCII}]/u.test(original[start - 1] ?? "a"))
      breaks.push(start);
  }

  /** `hasThis` is whether a function inside the text gives `this` and `arguments` their meaning here. */
  function visit(node: ts.Node, hasThis: boolean, hasSuper: boolean): void {
    const { parent } = node;
    if (ts.isIdentifier(node) || ts.isNewExpression(node) || ts.isThrowStatement(node)) noteBreak(node);
    if (ts.isIdentifier(node) && isVariable(node) && !declarationOf(node)) {
      if (node.text === "eval" || (node.text === "arguments" && !hasThis)) tie ??= node.text;
      else if (node.text !== "arguments") use(node.text, node);
    } else if (node.kind === ts.SyntaxKind.ThisKeyword && !hasThis) tie ??= "this";
    else if (node.kind === ts.SyntaxKind.SuperKeyword && !hasSuper) tie ??= "super";
    else if (ts.isPrivateIdentifier(node) && !isDeclaredPrivate(node)) tie ??= node.text;
    else if (node.kind === ts.SyntaxKind.ImportKeyword) {
      replace(node, IMPORT);
      use(IMPORT, node);
    } else if (ts.isMetaProperty(node) && node.keywordToken === ts.SyntaxKind.ImportKeyword) {
      replace(node, IMPORT_META);
      use(IMPORT_META, node);
      return;
    } else if (ts.isMetaProperty(node) && !hasThis) tie ??= "new.target";
    else if (ts.isExpressionWithTypeArguments(node) && parent.parent === root) {
      // V8 doesn't keep the variables that only `extends` used.
      base = ts.isIdentifier(node.expression) ? node.expression.text : unusedName(original);
      replace(node, base);
      return;
    } else if (isMethod && ts.isComputedPropertyName(node) && parent === root) {
      replace(node, "m");
      return;
    }
    const isMember = ts.isClassElement(node) || ts.isObjectLiteralElement(node);
    const opens = (ts.isFunctionLike(node) && !ts.isArrowFunction(node)) || ts.isClassElement(node);
    ts.forEachChild(node, (child) => {
      const isInside = opens && !ts.isComputedPropertyName(child);
      visit(child, hasThis || isInside, hasSuper || (isInside && isMember && node !== root));
    });
  }

  visit(root, false, false);
  return { text, variables, base, tie, breaks: [...new Set(breaks)].sort((a, b) => a - b) };
}

function isDeclaredPrivate(name: ts.PrivateIdentifier): boolean {
  const { ts } = tsMorph();
  const declares = (member: ts.ClassElement): boolean => member.name?.getText() === name.text;
  return ts.findAncestor(name, (node) => ts.isClassLike(node) && node.members.some(declares)) !== undefined;
}

/** Of one character, so that it fits wherever an expression stood. */
function unusedName(text: string): string {
  let code = 0x4e00;
  while (text.includes(String.fromCharCode(code))) code++;
  return String.fromCharCode(code);
}
