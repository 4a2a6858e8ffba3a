/** Fitted estimators as plain data, and what each makes of a matrix. */
import { RunError } from "../errors.js";
import { affine, nearestCenters } from "./row-kernels.js";
import type { Matrix } from "./samples.js";

export type Categories = readonly string[] | readonly number[];

interface Convergence {
  readonly iterations: number;
  readonly converged: boolean;
}

export interface Steps {
  StandardScaler: { readonly mean: number[]; readonly scale: number[] };
  /** A feature with null for its categories passes through. A string comes as its place among them, or -1. */
  OneHotEncoder: { readonly categories: (Categories | null)[]; readonly ignoreUnknown: boolean };
  PCA: {
    readonly mean: number[];
    readonly components: number[][];
    readonly explainedVariance: number[];
    readonly explainedVarianceRatio: number[];
  };
  LinearRegression: { readonly coef: number[]; readonly intercept: number };
  /** With two classes there is one row of coefficients, for the second. */
  LogisticRegression: Convergence & {
    readonly classes: number[];
    readonly coef: number[][];
    readonly intercept: number[];
  };
  KMeans: Convergence & { readonly centers: number[][]; readonly inertia: number };
}

export type StepOf<Kind extends keyof Steps> = { readonly kind: Kind } & Steps[Kind];
export type Step = { [Kind in keyof Steps]: StepOf<Kind> }[keyof Steps];

/** What a classifier or a clustering gives in place of its labels. */
export type Output = "probabilities" | "squared-distance";

export function applySteps(steps: readonly Step[], matrix: Matrix, output?: Output): Matrix {
  return steps.reduce((input, step) => applyStep(step, input, output), matrix);
}

function applyStep(step: Step, input: Matrix, output?: Output): Matrix {
  switch (step.kind) {
    case "StandardScaler":
      return standardize(input, step.mean, step.scale);
    case "OneHotEncoder":
      return encode(input, step);
    case "PCA":
      return affine(standardize(input, step.mean, Array(input.width).fill(1)), step.components);
    case "LinearRegression":
      return affine(input, [step.coef], [step.intercept]);
    case "LogisticRegression": {
      const scores = affine(input, step.coef, step.intercept);
      return output === "probabilities" ? probabilities(scores) : classify(scores, step.classes);
    }
    case "KMeans": {
      const { labels, distances } = nearestCenters(input, Float64Array.from(step.centers.flat()));
      return { rows: input.rows, width: 1, x: output === "squared-distance" ? distances : labels };
    }
  }
}

function blank(rows: number, width: number): Matrix {
  return { rows, width, x: new Float64Array(rows * width) };
}

function standardize({ rows, width, x }: Matrix, mean: readonly number[], scale: readonly number[]): Matrix {
  const result = blank(rows, width);
  for (let c = 0; c < width; c++) {
    const [center, unit] = [mean[c], scale[c]];
    for (let at = c; at < x.length; at += width) result.x[at] = (x[at] - center) / unit;
  }
  return result;
}

/** Turns one row of scores into probabilities, and gives the logarithm of the sum of their exponentials. */
export function softmax(scores: Float64Array, from: number, to: number): number {
  let most = scores[from];
  let total = 0;
  for (let at = from; at < to; at++) most = Math.max(most, scores[at]);
  for (let at = from; at < to; at++) {
    scores[at] = Math.exp(scores[at] - most);
    total += scores[at];
  }
  for (let at = from; at < to; at++) scores[at] /= total;
  return most + Math.log(total);
}

function probabilities(scores: Matrix): Matrix {
  const result = scores.width === 1 ? affine(scores, [[0], [1]]) : scores;
  for (let at = 0; at < result.x.length; at += result.width) softmax(result.x, at, at + result.width);
  return result;
}

function classify({ rows, width, x }: Matrix, classes: readonly number[]): Matrix {
  const result = blank(rows, 1);
  for (let row = 0; row < rows; row++) {
    let best = width === 1 && x[row] > 0 ? 1 : 0;
    for (let c = 1; c < width; c++) if (x[row * width + c] > x[row * width + best]) best = c;
    result.x[row] = classes[best];
  }
  return result;
}

export function unknownCategory(what: string, value: string | number): RunError {
  return new RunError(
    "unknown-category",
    `${what} holds ${JSON.stringify(value)}, which the encoder wasn't fitted on`,
    {
      hint: "pass `ignoreUnknown: true` to encode it as zeros",
    },
  );
}

function encode({ rows, width, x }: Matrix, { categories, ignoreUnknown }: Steps["OneHotEncoder"]): Matrix {
  const result = blank(
    rows,
    categories.reduce((sum, known) => sum + (known?.length ?? 1), 0),
  );
  let first = 0;
  for (const [c, known] of categories.entries()) {
    const places = new Map(known?.map((category, place) => [typeof category === "string" ? place : category, place]));
    for (let row = 0; row < rows; row++) {
      const value = x[row * width + c];
      const place = known ? places.get(value) : 0;
      if (place !== undefined) result.x[row * result.width + first + place] = known ? 1 : value;
      else if (!ignoreUnknown) throw unknownCategory(`feature ${c}`, value);
    }
    first += known?.length ?? 1;
  }
  return result;
}

/** The names of the columns that a step makes of those with these names. */
export function namesAfter(step: Step, names: readonly string[], output?: Output): readonly string[] {
  if (step.kind === "StandardScaler") return names;
  if (step.kind === "PCA") return step.components.map((_, place) => `pc${place + 1}`);
  if (step.kind === "OneHotEncoder") {
    return names.flatMap((name, c) => step.categories[c]?.map((category) => `${name}_${category}`) ?? name);
  }
  const hasProbabilities = step.kind === "LogisticRegression" && output === "probabilities";
  return hasProbabilities ? step.classes.map((label) => `probability_${label}`) : ["prediction"];
}
