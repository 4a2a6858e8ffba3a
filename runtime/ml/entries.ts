/** What tdq/ml sends to workers as if it were users' code. Each loads the real work when it is first called. */
import type { ModelSource } from "./models/model.js";
import type { Prediction } from "./models/predict.js";
import type { ParameterServer } from "./models/training.js";

export async function predictColumns(prediction: Prediction, ...columns: unknown[][]): Promise<number[] | number[][]> {
  return (await import("./models/predict.js")).predictRows(prediction, columns);
}

export async function parameterServer(source: ModelSource): Promise<ParameterServer> {
  return (await import("./models/training.js")).startServer(source);
}
