import { BATCH_ROWS, type Batch, numberColumn } from "../../column/column.js";
import { drawsFrom, type Seed } from "./random.js";

/** How a column is made. `parameters` are the bounds, or the mean and standard deviation. */
export type ColumnRecipe =
  | { readonly kind: "position" }
  | {
      readonly kind: "randint" | "uniform" | "normal";
      readonly parameters: readonly [number, number];
      readonly seed: Seed;
    };

export interface GenerateSpec {
  readonly columns: readonly ColumnRecipe[];
}

/** Makes the rows from `start` up to `end`. */
export async function* generate(
  { columns }: GenerateSpec,
  _inputs: unknown,
  _task: unknown,
  [start, end]: readonly [number, number],
): AsyncGenerator<Batch> {
  const size = Math.min(BATCH_ROWS, end - start);
  const buffers = columns.map(() => new Float64Array(size));
  for (let row = start; row < end; row += BATCH_ROWS) {
    const length = Math.min(BATCH_ROWS, end - row);
    for (let c = 0; c < columns.length; c++) fillColumn(buffers[c], length, row, columns[c]);
    yield { length, columns: buffers.map((values) => numberColumn(length, null, values)) };
  }
}

function fillColumn(values: Float64Array, count: number, start: number, recipe: ColumnRecipe): void {
  if (recipe.kind === "position") {
    for (let i = 0; i < count; i++) values[i] = start + i;
    return;
  }
  const [a, b] = recipe.parameters;
  const draws = drawsFrom(start, count, recipe.seed);
  if (recipe.kind === "randint") scaleToIntegers(draws, count, a, b);
  else if (recipe.kind === "uniform") scaleToRange(draws, count, a, b);
  values.set(draws.subarray(0, count));
  if (recipe.kind === "normal")
    toNormal(values, drawsFrom(start, count, [recipe.seed[1], recipe.seed[0]]), count, a, b);
}

function scaleToIntegers(values: Float64Array, count: number, low: number, high: number): void {
  for (let i = 0; i < count; i++) values[i] = low + Math.floor(values[i] * (high - low));
}

function scaleToRange(values: Float64Array, count: number, low: number, high: number): void {
  for (let i = 0; i < count; i++) {
    const value = low + values[i] * (high - low);
    // Rounding can reach the excluded bound.
    values[i] = value < high ? value : low;
  }
}

/** The Box-Muller transform. */
function toNormal(values: Float64Array, angles: Float64Array, count: number, mean: number, deviation: number): void {
  for (let i = 0; i < count; i++) {
    values[i] = mean + deviation * Math.sqrt(-2 * Math.log(1 - values[i])) * Math.cos(2 * Math.PI * angles[i]);
  }
}
