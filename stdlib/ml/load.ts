/** Fitted models from their JSON. */
import { readFile } from "node:fs/promises";
import type { Estimator } from "./estimator.js";
import { KMeans, LinearRegression, LogisticRegression, OneHotEncoder, PCA, StandardScaler } from "./estimators.js";
import { Pipeline } from "./pipeline.js";
import { brokenModel, parseModel } from "./saved.js";

const CLASSES = { StandardScaler, OneHotEncoder, PCA, LinearRegression, LogisticRegression, KMeans };

type ClassOf<Model> = new (...args: never[]) => Model;

function restore<Model>(json: unknown, source: string, expected: ClassOf<Model>): Model {
  const { estimator, width, names, steps } = structuredClone(parseModel(json, source));
  let model: Estimator;
  try {
    const all = steps.map(({ kind, options }) => {
      const entries = Object.entries(options).map(([name, value]) => [
        name,
        value === "Infinity" ? Number(value) : value,
      ]);
      return new CLASSES[kind](Object.fromEntries(entries));
    });
    model = estimator === "Pipeline" || all.length > 1 ? new Pipeline(all) : all[0];
  } catch (error) {
    throw brokenModel(source, (error as Error).message);
  }
  model.adopt({ width, names, steps: steps.map(({ options: _options, ...step }) => step) });
  if (model instanceof expected) return model;
  throw brokenModel(source, `it holds a ${model.name()}, not a ${expected?.name}`);
}

/** Makes a model of the given class from what its `toJSON` gave. */
export function fromJSON<Model extends Estimator>(json: unknown, expected: ClassOf<Model>): Model {
  return restore(json, "this JSON", expected);
}

/** Reads a model of the given class from a file that its `save` wrote. */
export async function loadModel<Model extends Estimator>(path: string, expected: ClassOf<Model>): Promise<Model> {
  const json: unknown = await readFile(path, "utf8")
    .then(JSON.parse)
    .catch((error: Error) => Promise.reject(brokenModel(path, error.message)));
  return restore(json, path, expected);
}
