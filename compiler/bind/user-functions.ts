/** Binds imports, and calls of the functions that users wrote in TypeScript. */

import {
  type DataType,
  findColumn,
  formatType,
  hasDate,
  isNumeric,
  listOf,
  recordOf,
  sameType,
  TIMESTAMP,
  TIMESTAMP_NS,
  withTimestamps,
} from "../../runtime/vector/types.js";
import type { AggregateFunction, CallSite, ScalarFunction } from "../codegen/functions.js";
import { convert, fitLiteral } from "../plan/coerce.js";
import type { Expr } from "../plan/expr.js";
import { namesOf } from "../plan/plan.js";
import { type Parameter, type Signature, USER_CALL, type UserDefinition } from "../plan/user-function.js";
import type { CallSyntax, ImportStatement, Name } from "../syntax/ast.js";
import { type Binder, type Environment, readable } from "./binder.js";
import type { Scope } from "./expression.js";

type Definition<Kind extends UserDefinition["kind"]> = Extract<UserDefinition, { kind: Kind }>;

/** The definition of one imported name. */
export function bindImport(binder: Binder, { names, path }: ImportStatement, { text, span }: Name): UserDefinition {
  const { problems } = binder;
  const request = { specifier: path.text, from: path.span?.file ?? "", names: names.map((name) => name.text) };
  const imported = binder.inspected.module?.(request) ?? problems.abandon();
  if ("problem" in imported) return problems.fail("unknown-module", imported.problem, path.span, imported.hint);
  const definition = imported.definitions.get(text) ?? problems.unknown("export", text, span, imported.exports);
  return typeof definition === "string" ? problems.fail("bad-import", `\`${text}\` ${definition}`, span) : definition;
}

/** The user's function that a call names, if it names one. */
export function findUserFunction(binder: Binder, syntax: CallSyntax, env: Environment): UserDefinition | undefined {
  if (syntax.callee) return binder.inspected.callee?.(syntax.callee) ?? binder.problems.abandon();
  const found = env.find("function", syntax.name.text);
  return found && "kind" in found ? found : undefined;
}

/** That function, in the form of the catalog's own. */
export function userFunction(
  binder: Binder,
  syntax: CallSyntax,
  env: Environment,
  scope: Scope,
): ScalarFunction | AggregateFunction | undefined {
  const definition = findUserFunction(binder, syntax, env);
  if (definition?.kind === "aggregate") return aggregateFunction(definition);
  if (definition?.kind === "row") return rowFunction(definition, env, scope);
  if (!definition) return undefined;
  const { signature, callee } = definition;
  if (typeof signature !== "string") return scalarFunction(definition, signature);
  const hint = "annotate it with types that columns can have, or export `udf(fn, type)`";
  return binder.problems.fail("bad-import", `\`${callee.name}\` ${signature}`, syntax.name.span, hint);
}

function scalarFunction({ callee, awaiting }: Definition<"function">, signature: Signature): ScalarFunction {
  const { listed, required, rest } = signature.parameters;
  const parameterAt = (at: number): Parameter => listed[at] ?? rest;
  return {
    summary: "",
    kind: "scalar",
    name: callee.name,
    signature: `${callee.name}(${[...listed.map(({ name }) => name), ...(rest ? ["…"] : [])].join(", ")})`,
    arity: [required, rest ? Number.POSITIVE_INFINITY : listed.length],
    bind(site) {
      const args = site.args.map((_, at) => bindArgument(site, at, parameterAt(at)));
      const user = { callee, awaiting, takesNull: args.map((_, at) => parameterAt(at).takesNull) };
      // A `Date` carries its nanoseconds unseen, and the function may give it back.
      const isFine = args.some(({ type }) => !sameType(type, withTimestamps(type, TIMESTAMP)));
      const type = isFine ? withTimestamps(signature.result, TIMESTAMP_NS) : signature.result;
      return { kind: "call", name: USER_CALL, type, args, user, canFail: true, span: site.span };
    },
  };
}

function bindArgument(site: CallSite, at: number, { name, type }: Parameter): Expr {
  const arg = site.args[at];
  const widened = widenedTo(arg.type, type);
  if (widened) return convert(arg, widened, site.span);
  const isTime = arg.kind === "literal" && arg.type.kind === "string" && type.kind === "timestamp";
  const message = `\`${site.name}\` takes ${describeType(type)} for \`${name}\`, but this is ${formatType(arg.type)}`;
  const hint = "cast it, or change the parameter's type";
  return (isTime ? fitLiteral(arg, type) : undefined) ?? site.fail("type-mismatch", message, { at, hint });
}

function describeType(type: DataType): string {
  if (type.kind === "decimal") return "a decimal";
  return type.kind === "float" ? "a number" : formatType(type);
}

/** The type in which values of the type `given` are what a parameter wants; undefined if there is none. */
function widenedTo(given: DataType, wanted: DataType): DataType | undefined {
  if (wanted.kind === "null" || given.kind === "null") return given;
  if (wanted.kind === "float") return given.kind === "int" ? given : isNumeric(given) ? wanted : undefined;
  if (wanted.kind === "int64" && given.kind === "int") return wanted;
  if (wanted.kind === "timestamp" && hasDate(given)) return given;
  if (wanted.kind === "timestamp(9)" && hasDate(given)) return wanted;
  if (wanted.kind === "string" && given.kind === "time") return given;
  if (wanted.kind === "list" && given.kind === "list") {
    const item = widenedTo(given.item, wanted.item);
    return item && listOf(item);
  }
  if (wanted.kind === "record" && given.kind === "record") {
    const fields = wanted.fields.flatMap(({ name, type }) => {
      const own = given.fields[findColumn(given.fields, name)];
      const widened = own && widenedTo(own.type, type);
      return widened ? { name, type: widened } : [];
    });
    if (fields.length < wanted.fields.length) return undefined;
    return recordOf(given.fields.map((field) => fields[findColumn(fields, field.name)] ?? field));
  }
  return wanted.kind === given.kind ? given : undefined;
}

function rowFunction(
  { callee, result, reads, awaiting }: Definition<"row">,
  env: Environment,
  scope: Scope,
): ScalarFunction {
  const row = namesOf(scope.windowed?.plan.schema ?? []).filter((name) => reads?.includes(name) ?? true);
  return {
    summary: "",
    kind: "scalar",
    name: callee.name,
    signature: `${callee.name}()`,
    arity: [0, 0],
    bind({ span }) {
      const args = row.map((name) => readable(scope.column(name, span, env), span));
      const user = { callee, awaiting, row, takesNull: row.map(() => true) };
      return { kind: "call", name: USER_CALL, type: result, args, user, canFail: true, span };
    },
  };
}

function aggregateFunction({ aggregate }: Definition<"aggregate">): AggregateFunction {
  return {
    summary: "",
    kind: "aggregate",
    name: USER_CALL,
    signature: "an aggregate of one column or more",
    arity: [1, Number.POSITIVE_INFINITY],
    // No warning is given, since most don't. The optimizer keeps the order all the same.
    readsOrder: false,
    bind: ({ args }) => ({ type: aggregate.type, args, user: aggregate }),
    plan: () => ({ collector: "user", user: aggregate }),
  };
}
