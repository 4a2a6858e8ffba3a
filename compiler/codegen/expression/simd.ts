// Turns an expression whose functions all have SIMD forms into programs for the arithmetic kernel.
import { kernels } from "../../../runtime/kernels/module.js";
import {
  type ArithmeticProgram,
  type ArithmeticSpec,
  INSTRUCTION_WORDS,
} from "../../../runtime/operators/expression/arithmetic.js";
import { layoutOf } from "../../../runtime/vector/column.js";
import { argsOf, type CallExpr, type Expr } from "../../plan/expr.js";
import type { SimdForm, SimdOperation, Term } from "../functions.js";

const { arithmetic } = kernels;

const OPERATIONS: Readonly<Record<SimdOperation, number>> = {
  "+": arithmetic.ADD,
  "-": arithmetic.SUBTRACT,
  "*": arithmetic.MULTIPLY,
  "/": arithmetic.DIVIDE,
  floor: arithmetic.FLOOR,
  trunc: arithmetic.TRUNCATE,
  abs: arithmetic.ABSOLUTE,
  sqrt: arithmetic.ROOT,
  less: arithmetic.LESS,
  equal: arithmetic.EQUAL,
  and: arithmetic.AND,
  or: arithmetic.OR,
  not: arithmetic.NOT,
  select: arithmetic.SELECT,
  safe: arithmetic.REQUIRE_SAFE,
};

/** The strips of a longer program would leave the cache. */
const MAX_CALLS = 64;

export interface SimdPlan {
  readonly spec: ArithmeticSpec;
  /** The expressions that it reads as columns. */
  readonly inputs: readonly Expr[];
}

export interface SimdContext {
  formOf(call: CallExpr): SimdForm | undefined;
  /** Whether an expression below the root can be had as a column. */
  isColumnar(expr: Expr): boolean;
}

/** Undefined if some part of the expression is neither a column of numbers nor a call with a SIMD form. */
export function planSimd(root: CallExpr, context: SimdContext): SimdPlan | undefined {
  const tree: Tree = { forms: new Map(), inputs: [], labels: [] };
  const covers = (expr: Expr): boolean => {
    if (tree.forms.has(expr) || tree.inputs.includes(expr)) return true;
    const isNumber = layoutOf(expr.type) === "number";
    if (!isNumber && expr.type.kind !== "string") return false;
    if (expr.kind === "literal") {
      if (typeof expr.value === "string" && !tree.labels.includes(expr.value)) tree.labels.push(expr.value);
      return typeof expr.value !== "bigint";
    }
    if (expr !== root && context.isColumnar(expr))
      return isNumber && expr.type.kind !== "null" && tree.inputs.push(expr) > 0;
    const form = expr.kind === "call" ? context.formOf(expr) : undefined;
    if (form === undefined || tree.forms.size === MAX_CALLS) return false;
    tree.forms.set(expr, form);
    return (form.args ?? argsOf(expr)).every(covers);
  };
  const isText = root.type.kind === "string";
  if (!covers(root) || isText === (tree.labels.length === 0)) return undefined;
  const [plain, general] = [false, true].map((hasNulls) => new Assembler(tree, hasNulls).programOf(root));
  return { spec: { plain, general, labels: isText ? tree.labels : undefined }, inputs: tree.inputs };
}

interface Tree {
  readonly forms: Map<Expr, SimdForm>;
  readonly inputs: Expr[];
  readonly labels: string[];
}

/** A constant, an instruction's result, or an array of the result or of an input. */
type Operand = number | { readonly result: number } | { readonly array: number };

const [RESULT_VALUES, RESULT_VALIDITY, FIRST_INPUT] = [0, 1, 2];

class Assembler {
  private readonly instructions: (readonly [operation: number, ...Operand[]])[] = [];
  /** By instruction, so that equal ones run once. */
  private readonly results = new Map<string, Operand>();
  private readonly values = new Map<Term, Operand>();
  private readonly presences = new Map<Expr, Operand>();

  constructor(
    private readonly tree: Tree,
    private readonly hasNulls: boolean,
  ) {}

  programOf(root: Expr): ArithmeticProgram {
    this.add(arithmetic.WRITE, this.valueOf(root), { array: RESULT_VALUES });
    const present = this.presenceOf(root);
    if (present !== 1) this.add(arithmetic.WRITE_FLAGS, present, { array: RESULT_VALIDITY });
    const constants = this.instructions.flatMap(([, ...operands]) => operands.filter((x) => typeof x === "number"));
    const distinct = constants.filter((x, i) => constants.findIndex((other) => Object.is(other, x)) === i);
    const slotOf = (operand: Operand): number => {
      if (typeof operand === "number") return distinct.findIndex((other) => Object.is(other, operand));
      return distinct.length + ("result" in operand ? operand.result : this.instructions.length + operand.array);
    };
    const instructions = this.instructions.flatMap(([operation, ...operands]) =>
      [operation, ...operands.map(slotOf), 0, 0].slice(0, INSTRUCTION_WORDS),
    );
    return { instructions, constants: distinct, writesValidity: present !== 1 };
  }

  private valueOf(term: Term): Operand {
    if (typeof term === "number") return term;
    const value = this.values.get(term) ?? ("kind" in term ? this.valueOfExpr(term) : this.valueOfOperation(term));
    this.values.set(term, value);
    return value;
  }

  private valueOfExpr(expr: Expr): Operand {
    const { forms, inputs, labels } = this.tree;
    if (expr.kind === "literal")
      return typeof expr.value === "string" ? labels.indexOf(expr.value) : Number(expr.value);
    const form = forms.get(expr);
    return form ? this.valueOf(form.value) : { array: FIRST_INPUT + 2 * inputs.indexOf(expr) };
  }

  private valueOfOperation([operation, ...terms]: Exclude<Term, number | Expr>): Operand {
    if (operation === "present") return this.presenceOf(terms[0] as Expr);
    const operands = terms.map((term) => this.valueOf(term));
    const [first] = operands;
    if (operation === "and" || operation === "or") return this.connect(operation, operands);
    if (operation === "not" && typeof first === "number") return 1 - first;
    if (operation === "select" && typeof first === "number") return operands[first === 1 ? 1 : 2];
    if (operation === "select" && Object.is(operands[1], operands[2])) return operands[1];
    const result = this.add(OPERATIONS[operation], ...operands);
    return operation === "safe" ? first : result;
  }

  private presenceOf(expr: Expr): Operand {
    if (expr.kind === "literal") return Number(expr.value !== null);
    const present = this.presences.get(expr) ?? this.newPresenceOf(expr);
    this.presences.set(expr, present);
    return present;
  }

  private newPresenceOf(expr: Expr): Operand {
    const form = this.tree.forms.get(expr);
    // A form holds only for the rows that pass its value's checks: under `try`, the others are null.
    if (form) this.valueOf(expr);
    if (form?.present !== undefined) return this.valueOf(form.present);
    if (form) return this.valueOf(["and", ...(form.args ?? argsOf(expr)).map((arg): Term => ["present", arg])]);
    const validity = FIRST_INPUT + 2 * this.tree.inputs.indexOf(expr) + 1;
    return this.hasNulls ? this.add(arithmetic.READ_FLAGS, { array: validity }) : 1;
  }

  private connect(operation: "and" | "or", operands: readonly Operand[]): Operand {
    const settling = Number(operation === "or");
    if (operands.includes(settling)) return settling;
    const open = [...new Set(operands.filter((operand) => typeof operand !== "number"))] as Operand[];
    return open.length === 0 ? 1 - settling : open.reduce((a, b) => this.add(OPERATIONS[operation], a, b));
  }

  private add(operation: number, ...operands: readonly Operand[]): Operand {
    const parts = operands.map((x) => (typeof x === "object" ? JSON.stringify(x) : Object.is(x, -0) ? "-0" : x));
    const key = `${operation} ${parts}`;
    const result = this.results.get(key) ?? { result: this.instructions.push([operation, ...operands]) - 1 };
    this.results.set(key, result);
    return result;
  }
}
