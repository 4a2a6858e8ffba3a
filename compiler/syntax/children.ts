import type { Statement, Syntax } from "./ast.js";

/** The nodes directly below one, in the order of the text. */
export function childrenOf(node: Statement | Syntax): readonly Syntax[] {
  switch (node.kind) {
    case "param":
      return node.fallback ? [node.type, node.fallback] : [node.type];
    case "let":
      return [node.value];
    case "pipeline":
      return [node.source, ...node.verbs];
    case "call":
      return node.args.map((arg) => arg.value);
    case "operator":
      return node.operands;
    case "list":
      return node.items;
    case "record":
      return node.fields.map((field) => field.value);
    case "field":
      return [node.record];
    default:
      return [];
  }
}
