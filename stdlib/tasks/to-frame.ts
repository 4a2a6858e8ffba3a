/** Frames whose rows come from users' values. */
import { makeFlow } from "../../compiler/lower/flow.js";
import { blockwise, listed, makeStage, type Stage } from "../../compiler/lower/stage.js";
import type { BuiltInSources } from "../../compiler/plan/built-in-sources.js";
import type { Source } from "../../compiler/plan/source.js";
import type { Schema } from "../../runtime/column/types.js";
import { callOperator } from "../../runtime/kernel/registry.js";
import type { RowsSpec } from "../../runtime/tasks/frames.js";
import type { Client } from "../client/client.js";
import { Collection } from "../client/collection.js";
import type { ComputeOptions } from "../client/options.js";
import type { Planner } from "../client/planner.js";
import { SuppliedTable } from "../client/supplied-tables.js";
import { badOption } from "../client/usage.js";
import { misuse } from "../frame/expression/literals.js";
import { Frame } from "../frame/frame.js";
import { readSchema } from "../frame/schema.js";
import type { RowOf, SchemaSpec } from "../frame/value-types.js";
import { type Delayed, wholeOf } from "./delayed.js";
import { Future } from "./future.js";
import { lowerRecipe, type Recipe, recipeOf, VALUES } from "./recipe.js";

/** Nothing is known of the rows before the run, and too low a guess would broadcast them. */
const GUESSED_ROWS_PER_PARTITION = 250_000;
const CONCAT_FAN_IN = 16;

class RecipeTable extends SuppliedTable {
  override readonly client: Client | undefined;

  constructor(
    readonly label: string,
    private readonly recipe: Recipe,
    private readonly specOf: (planner: Planner) => RowsSpec | Promise<RowsSpec>,
  ) {
    super();
    this.client = recipe.home;
  }

  async inspect(planner: Planner): Promise<Source<BuiltInSources["staged"]>> {
    const spec = await this.specOf(planner);
    const { schema } = spec;
    const values = await lowerRecipe(this.recipe, planner);
    const { partitions } = values;
    const operator = callOperator("valuesToRows", spec);
    const flow = makeFlow({ name: "to-rows", partitions, inputs: [blockwise(values)], operator, schema });
    const statistics = { rows: GUESSED_ROWS_PER_PARTITION * partitions, columns: new Map() };
    return { format: "staged", id: flow.stage.key, label: this.label, schema, statistics, detail: flow };
  }
}

export function frameOf<Row>(label: string, recipe: Recipe, spec: SchemaSpec, values: RowsSpec["values"]): Frame<Row> {
  const schema = readSchema(spec ?? {});
  if (schema.length === 0) throw misuse("there are no columns", "name them with `schema`");
  return new Frame({ kind: "host", host: new RecipeTable(label, recipe, () => ({ schema, values })) });
}

/** A frame of a row for each value. Its schema is found when it is first planned, and then kept. */
export function inferredFrame<Row>(
  label: string,
  recipe: Recipe,
  infer: (options: ComputeOptions) => Promise<Schema>,
): Frame<Row> {
  let schema: Schema | undefined;
  async function specOf({ client, job }: Planner): Promise<RowsSpec> {
    const { signal, priority, retries, resources, workers } = job.options;
    schema ??= await infer({ client, signal, priority, retries, resources, workers });
    return { schema, values: "row" };
  }
  return new Frame({ kind: "host", host: new RecipeTable(label, recipe, specOf) });
}

/** The partitions of all these stages in turn. Each task lists every input, so many are joined a few at a time. */
function concat(stages: readonly Stage[]): Stage {
  if (stages.length === 1) return stages[0];
  if (stages.length > CONCAT_FAN_IN) {
    const starts = [...stages.keys()].filter((start) => start % CONCAT_FAN_IN === 0);
    return concat(starts.map((start) => concat(stages.slice(start, start + CONCAT_FAN_IN))));
  }
  const parts = stages.flatMap((stage, input) => Array.from({ length: stage.partitions }, (_, p) => ({ input, p })));
  const partitionsOf = (input: number): number[][] => parts.map((part) => (part.input === input ? [part.p] : []));
  const inputs = stages.map((stage, input) => listed(stage, partitionsOf(input)));
  return makeStage({ name: "concat", partitions: Math.max(1, parts.length), inputs, output: VALUES });
}

/** A frame with a partition for each of these, which give arrays of rows. Properties outside the schema are ignored. */
export function fromDelayed<const Schema extends SchemaSpec>(
  parts: readonly (Delayed<readonly object[]> | Future<readonly object[]>)[],
  options: { readonly schema: Schema },
): Frame<RowOf<Schema>> {
  if (!Array.isArray(parts) || !parts.every((part) => part instanceof Collection || part instanceof Future)) {
    throw badOption("parts", "an array of delayed values or futures", parts);
  }
  return frameOf(`delayed(${parts.length})`, recipeOf(parts.map(wholeOf), concat), options?.schema, "rows");
}
