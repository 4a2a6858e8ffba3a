import fc from "fast-check";
import { compileProjection } from "../../../compiler/codegen/expression/index.js";
import { bind } from "../../../compiler/compile.js";
import { CompileError } from "../../../compiler/diagnostics.js";
import type { Expr } from "../../../compiler/plan/expr.js";
import { finish } from "../../../compiler/steps.js";
import type { Project } from "../../../compiler/verbs/project.js";
import { Region } from "../../../runtime/kernels/heap.js";
import { makeProjector } from "../../../runtime/operators/expression/evaluate.js";
import { columnFromValues } from "../../../runtime/vector/builder/index.js";
import { valueAt } from "../../../runtime/vector/cells.js";
import type { Batch } from "../../../runtime/vector/column.js";
import { formatType, type Schema } from "../../../runtime/vector/types.js";
import type { Value } from "../../../runtime/vector/value.js";
import { formatJson } from "../../../runtime/vector/values/text.js";
import { catalog } from "../../../stdlib/catalog.js";
import { optionsOf, queryOf, type TestOptions } from "../../support/queries.js";

/** A program's columns: each one's type, and its cells in JSON. */
export async function columnsOf(program: string, options: TestOptions = {}) {
  const { schema, batches } = await queryOf(program).compute(optionsOf(options));
  return schema.map(({ type }, i) => ({
    type: formatType(type),
    cells: batches.flatMap(({ length, columns }) =>
      Array.from({ length }, (_, row) => formatJson(type, valueAt(type, columns[i], row))),
    ),
  }));
}

/** The typed expressions of `select(…)` over a table with this schema. */
export function bindExprs(schema: string, ...codes: readonly string[]) {
  const items = codes.map((code, i) => `c${i} = ${code}`);
  const { syntax } = queryOf(`from rows([], schema: ${schema}) | select(${items.join(", ")})`);
  const inspected = { file: () => undefined, host: () => undefined };
  const { tables, diagnostics } = finish(bind([syntax], { catalog, inspected }));
  if (!tables) throw new CompileError(diagnostics);
  const { exprs, input } = tables[0].plan as Project;
  return { schema: input.schema, exprs };
}

/** Clear it after each test. */
export const region = new Region();

export function batchOf(schema: Schema, ...columns: readonly Value[][]): Batch {
  return { length: columns[0].length, columns: columns.map((values, i) => columnFromValues(schema[i].type, values)) };
}

/** Gives the values of each expression for a batch. */
export function projectorOf(schema: Schema, exprs: readonly Expr[], functions = catalog) {
  const project = makeProjector(finish(compileProjection(schema, exprs, functions)), region);
  return (batch: Batch) =>
    project(batch).map((column, i) =>
      Array.from({ length: batch.length }, (_, row) => valueAt(exprs[i].type, column, row)),
    );
}

export const sample = <Item>(items: fc.Arbitrary<Item>, numRuns: number, seed = 1): Item[] =>
  fc.sample(items, { numRuns, seed });

export const textOf = (units: readonly string[], maxLength: number) =>
  fc.string({ unit: fc.constantFrom(...units), maxLength, size: "max" });
