// Lists and records, and the functions that take either text or a list.

import {
  type Operand,
  type RowCode,
  rangeArguments,
  type TextRange,
  unlessNull,
  valueOperand,
} from "../../../compiler/codegen/expression/row-code.js";
import type { CallSite, VectorForm } from "../../../compiler/codegen/functions.js";
import { nearestName } from "../../../compiler/diagnostics.js";
import { convert, fieldExpr, listExpr, recordExpr } from "../../../compiler/plan/coerce.js";
import type { CallExpr, Expr } from "../../../compiler/plan/expr.js";
import {
  BOOL,
  findColumn,
  formatName,
  INT,
  listOf,
  mapValueType,
  positionOf,
  type RecordType,
  STRING,
} from "../../../runtime/vector/types.js";
import { UNLIMITED } from "../define.js";
import {
  argumentOf,
  callOf,
  constantText,
  formula,
  inCategory,
  PATTERN,
  refuseArgument,
  regroup,
  unified,
} from "./define.js";
import { SMALL } from "./exact.js";
import { valueAndList } from "./logic.js";

/** The first argument, which is a string, bytes or a list. */
function sequenceArgument(site: CallSite): Expr {
  const [x] = site.args;
  if (x.type.kind === "null" || x.type.kind === "time") return convert(x, STRING);
  const isSequence = ["string", "bytes", "list"].includes(x.type.kind);
  return isSequence ? x : refuseArgument(site, 0, "a string, bytes or a list", "cast it with `string(x)`");
}

function positionArguments(site: CallSite): Expr[] {
  return site.args.slice(1).map((_, i) => argumentOf(site, i + 1, INT));
}

function bindField(site: CallSite): Expr {
  const [record] = site.args;
  if (record.type.kind !== "record") return refuseArgument(site, 0, "a record");
  const name = constantText(site, 1) as string;
  if (findColumn(record.type.fields, name) >= 0) return fieldExpr(record, name);
  const names = record.type.fields.map((field) => field.name);
  const nearest = nearestName(name, names);
  const hint = nearest ? `did you mean \`${nearest}\`?` : `the fields are ${names.map(formatName).join(", ")}`;
  return site.fail("unknown-field", `no field named \`${name}\``, { at: 1, hint });
}

function emitField(call: CallExpr, code: RowCode): Operand {
  const record = code.evaluate(call.args[0]);
  const position = positionOf((record.type as RecordType).fields, call.settings?.name as string);
  if (record.form !== "cell") return code.nullable(call, [record], `${code.value(record)}[${position}]`);
  return code.readCell(call.type, code.arrayOf(record.column, `fields[${position}]`), record.index, record.nulls);
}

/** The field of a record that is a column already is one too. */
function vectorizeField({ args: [record], settings }: CallExpr): VectorForm | undefined {
  const isField = record.kind === "call" && !record.user && record.name === "field";
  if (record.kind !== "column" && !(isField && vectorizeField(record))) return undefined;
  const position = positionOf((record.type as RecordType).fields, settings?.name as string);
  return { name: "field", settings: { position } };
}

/** Code for where a list that is still in its column starts and ends among the items. */
function itemBounds(code: RowCode, list: Operand & { readonly form: "cell" }): [string, string] {
  return [
    `${code.arrayOf(list.column, "starts")}[${list.index}]`,
    `${code.arrayOf(list.column, "ends")}[${list.index}]`,
  ];
}

/** For a function of sequences whose kernel takes strings. */
function onStrings(name: "length" | "slice" | "character"): (call: CallExpr) => VectorForm | undefined {
  return (call) => (call.args[0].type.kind === "string" ? { name } : undefined);
}

function vectorizeItem(call: CallExpr): VectorForm | undefined {
  const [sequence, position] = call.args;
  const isSplit = sequence.kind === "call" && !sequence.user && sequence.name === "split";
  return isSplit ? { name: "splitPart", args: [...sequence.args, position] } : onStrings("character")(call);
}

function emitItem(call: CallExpr, code: RowCode): Operand {
  const args = code.evaluateAll(call.args);
  const [sequence, position] = [args[0], code.value(args[1])];
  if (sequence.form !== "cell") return code.nullable(call, args, `${code.value(sequence)}.at(${position}) ?? null`);
  const [start, end] = itemBounds(code, sequence);
  const nulls = code.nullsOf(args);
  const item = code.define("item", unlessNull({ nulls }, "0", `(${position} < 0 ? ${end} : ${start}) + ${position}`));
  const isOutside = code.define("is_outside", [...nulls, `${item} < ${start}`, `${item} >= ${end}`].join(" || "));
  const index = code.define("index", `${isOutside} ? 0 : ${item}`);
  return code.readCell(call.type, code.arrayOf(sequence.column, "items"), index, [isOutside]);
}

function bindLookup(site: CallSite): Expr {
  const [map] = site.args;
  const type = mapValueType(map.type) ?? refuseArgument(site, 0, "a map");
  return callOf(site, type, [map, argumentOf(site, 1, STRING)], { name: "lookup" });
}

function emitLookup(call: CallExpr, code: RowCode): Operand {
  const args = code.evaluateAll(call.args);
  const [map, key] = args;
  if (map.form !== "cell") return code.nullable(call, args, code.call("valueForKey", code.value(map), code.value(key)));
  const search = code.call("findEntry", map.column, map.index, rangeArguments(code.range(key)));
  const entry = code.define("entry", unlessNull({ nulls: code.nullsOf(args) }, "-1", search));
  const isMissing = code.define("is_missing", `${entry} < 0`);
  const index = code.define("index", `${isMissing} ? 0 : ${entry}`);
  return code.readCell(call.type, code.arrayOf(map.column, "items.fields[1]"), index, [isMissing]);
}

function emitLength(call: CallExpr, code: RowCode): Operand {
  const x = code.evaluate(call.args[0]);
  if (x.form === "cell") return code.guarded(call, [x], itemBounds(code, x).reverse().join(" - "));
  if (x.type.kind === "list") return code.guarded(call, [x], `${code.value(x)}.length`);
  const range = code.range(x);
  return code.pure(call, [x], `${range.end} - ${range.start}`);
}

function emitSlice(call: CallExpr, code: RowCode): Operand {
  const args = code.evaluateAll(call.args);
  const [x, ...bounds] = args;
  const positions = bounds.map((bound) => code.value(bound));
  if (x.type.kind === "list") return code.guarded(call, args, `${code.value(x)}.slice(${positions.join(", ")})`);
  const whole = code.range(x);
  const nulls = code.nullsOf(args);
  const offset = (position: string): string => code.call("itemOffset", whole.start, whole.end, position);
  const start = code.define("start", unlessNull({ nulls }, "0", offset(positions[0])));
  const last = positions.length > 1 ? `Math.max(${start}, ${offset(positions[1])})` : whole.end;
  const range: TextRange = { bytes: whole.bytes, start, end: code.define("end", unlessNull({ nulls }, "0", last)) };
  return { form: "range", type: call.type, nulls, ...range };
}

function bindContains(site: CallSite): Expr {
  const x = sequenceArgument(site);
  if (x.type.kind === "list") return callOf(site, BOOL, valueAndList(site, site.args[1], x).reverse());
  return callOf(site, BOOL, unified(site, [x, site.args[1]], "the text and the part to look for"));
}

function emitContains(call: CallExpr, code: RowCode): Operand {
  const args = code.evaluateAll(call.args);
  const [x, part] = args;
  const search = code.call("isInList", code.constant("type", part.type), code.value(part), code.value(x));
  return code.guarded(call, args, `${search} === true`);
}

/** The most operands that a text kernel takes. */
const KERNEL_PARTS = 16;

function bindConcat(site: CallSite): Expr {
  const kinds = new Set(site.args.map((arg) => arg.type.kind).filter((kind) => kind !== "null"));
  const isText = !kinds.has("list") && !(kinds.size === 1 && kinds.has("bytes"));
  const args = isText ? site.args.map((arg) => convert(arg, STRING, site.span)) : unified(site, site.args, "the lists");
  return callOf(site, args[0].type, args);
}

function emitConcat(call: CallExpr, code: RowCode): Operand {
  const parts = code.evaluateAll(call.args);
  if (call.type.kind === "list") {
    const spread = parts.map((part) => `...(${unlessNull(part, "[]", code.value(part))})`);
    return code.pure(call, [], `[${spread.join(", ")}]`);
  }
  const range = code.buffered((buffer) => {
    for (const part of parts) code.appendText(buffer, part);
  });
  return { form: "range", type: call.type, nulls: [], ...range };
}

function emitMembers(call: CallExpr, code: RowCode): Operand {
  const members = code.evaluateAll(call.args).map((member) => code.valueOrNull(member));
  return valueOperand(call.type, code.define(call.type.kind, `[${members.join(", ")}]`));
}

export const nestedOperators = inCategory("Operators", [
  {
    operator: "make_list",
    signature: "[a, b, …]",
    summary: "A list. Its items widen to one type.",
    example: ["[1, 2.5, null]", "[1,2.5,null]"],
    arity: [0, UNLIMITED],
    types: null,
    strict: false,
    bind: (site) => listExpr(unified(site, site.args, "the items of a list")),
    emit: emitMembers,
  },
  {
    operator: "make_record",
    signature: "{name: value, …}",
    summary: "A record.",
    example: ['{id: 1, tags: ["a"]}', '{"id":1,"tags":["a"]}'],
    arity: [0, 0],
    types: null,
    strict: false,
    bind: () => recordExpr([], []),
    emit: emitMembers,
  },
  {
    operator: "field",
    signature: "record.name",
    summary: 'A field of a record, also written `record["name"]`.',
    example: ["{a: 1, b: 2}.b", "2"],
    types: "FieldAccess",
    bind: bindField,
    vectorized: vectorizeField,
    emit: emitField,
  },
  {
    operator: "lookup",
    signature: "map.key",
    summary: "The value of a key in a map, or null. `map[key]` takes any string.",
    example: ['[{key: "a", value: 1}].a', "1"],
    types: null,
    bind: bindLookup,
    emit: emitLookup,
  },
  {
    operator: "at",
    signature: "x[i]",
    summary:
      "An item of a list, a character or a byte, from 0; negative positions count from the end. Null past an end.",
    example: ["[10, 20, 30][-1]", "30"],
    types: "Indexing",
    bind(site) {
      if (site.args[0].type.kind === "record") return bindField(site);
      if (mapValueType(site.args[0].type) && site.args[1].type.kind === "string") return bindLookup(site);
      const x = sequenceArgument(site);
      const type = x.type.kind === "list" ? x.type.item : x.type.kind === "bytes" ? INT : STRING;
      return callOf(site, type, [x, ...positionArguments(site)]);
    },
    vectorized: vectorizeItem,
    emit: emitItem,
  },
]);

export const sequenceFunctions = inCategory("Text and lists", [
  {
    signature: "length(x)",
    summary: "The code points in a string, the items in a list, or the number of bytes.",
    example: ['length("a😀")', "2"],
    types: { takes: ["Sequence"], gives: INT },
    magnitude: SMALL,
    bind: (site) => callOf(site, INT, [sequenceArgument(site)]),
    vectorized: onStrings("length"),
    emit: emitLength,
  },
  {
    signature: "slice(x, start, end)",
    summary:
      "A string, bytes or a list from `start` up to `end`, or to its own end. Negative positions count from there.",
    example: ['slice("abcdef", 1, -2)', '"bcd"'],
    arity: [2, 3],
    types: { takes: ["Sequence", INT, INT], gives: "Same" },
    bind(site) {
      const x = sequenceArgument(site);
      return callOf(site, x.type, [x, ...positionArguments(site)]);
    },
    vectorized: onStrings("slice"),
    emit: emitSlice,
  },
  {
    signature: "contains(x, part)",
    summary: "Whether a string or bytes has this part, or a list this item.",
    example: ["contains([1, 2], 2)", "true"],
    types: { takes: ["Sequence", "AnyInput"], gives: BOOL },
    estimates: PATTERN,
    bind: bindContains,
    vectorized: (call) => (call.args[0].type.kind === "list" ? undefined : { name: "contains" }),
    emit: emitContains,
  },
  {
    signature: "concat(a, b, …)",
    summary: "Joins lists, bytes, or other values as text. It skips nulls.",
    example: ['concat("row ", 7, null)', '"row 7"'],
    types: "Concat",
    strict: false,
    bind: bindConcat,
    split: regroup,
    vectorized: ({ type, args }) =>
      type.kind !== "list" && args.length <= KERNEL_PARTS ? { name: "concat", isPartial: true } : undefined,
    emit: emitConcat,
  },
  {
    signature: "join_text(list, separator)",
    summary: "The items of a list as one string, without the nulls.",
    example: ['join_text(["a", null, "b"], "-")', '"a-b"'],
    types: { takes: ["Input<readonly unknown[]>", STRING], gives: STRING },
    bind(site) {
      const [list] = site.args;
      if (list.type.kind !== "list" && list.type.kind !== "null") refuseArgument(site, 0, "a list", "write `[a, b]`");
      return callOf(site, STRING, [convert(list, listOf(STRING), site.span), argumentOf(site, 1, STRING)]);
    },
    emit: formula("guarded", (code, list, separator) => code.call("joinItems", list, separator)),
  },
]);
