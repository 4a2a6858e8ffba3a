import type { ts } from "ts-morph";
import { isVariable, memberRead, parseFunction } from "./parse-function.js";
import { tsMorph } from "./ts-morph.js";

/** The properties of its first parameter that a function's text reads; undefined if it could read any. */
export function rowReads(text: string, isMethod: boolean): string[] | undefined {
  if (/\[native code\]|\b(arguments|eval)\b/.test(text)) return undefined;
  const { ts } = tsMorph();
  const { root, declarationOf } = parseFunction(text, isMethod);
  if (!ts.isFunctionLike(root)) return undefined;
  const [parameter] = root.parameters;
  if (!parameter) return [];
  const reads: (string | undefined)[] = parameter.dotDotDotToken ? [undefined] : [];

  function readPattern(pattern: ts.BindingName): void {
    if (!ts.isObjectBindingPattern(pattern)) return void reads.push(undefined);
    for (const { dotDotDotToken, propertyName, name } of pattern.elements) {
      const key = propertyName ?? name;
      reads.push(!dotDotDotToken && (ts.isIdentifier(key) || ts.isStringLiteral(key)) ? key.text : undefined);
    }
  }

  function visit(node: ts.Node): void {
    if (ts.isIdentifier(node) && isVariable(node) && declarationOf(node) === parameter) {
      if (ts.isVariableDeclaration(node.parent)) readPattern(node.parent.name);
      else reads.push(memberRead(node));
    }
    ts.forEachChild(node, visit);
  }

  if (ts.isIdentifier(parameter.name)) visit(root);
  else readPattern(parameter.name);
  // A method such as `hasOwnProperty` can see all of the row.
  return reads.every((name): name is string => name !== undefined && !(name in Object.prototype)) ? reads : undefined;
}
