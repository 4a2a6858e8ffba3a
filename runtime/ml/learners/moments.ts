import type { Matrix } from "../samples.js";
import type { StepOf } from "../steps.js";
import type { Learner } from "./learner.js";

/** For each column, its mean and the sum of its squared distances from the mean. */
export interface Moments {
  readonly rows: number;
  readonly mean: number[];
  readonly squares: number[];
}

export function momentsOf({ rows, width, x }: Matrix): Moments {
  const moments: Moments = { rows, mean: [], squares: [] };
  for (let c = 0; c < width; c++) {
    // Measured from the first value, a constant column has exactly no spread.
    const origin = x[c];
    let sum = 0;
    for (let at = c; at < x.length; at += width) sum += x[at] - origin;
    const mean = origin + sum / rows;
    let squares = 0;
    for (let at = c; at < x.length; at += width) squares += (x[at] - mean) ** 2;
    moments.mean.push(mean);
    moments.squares.push(squares);
  }
  return moments;
}

export function mergeMoments(a: Moments, b: Moments): Moments {
  const rows = a.rows + b.rows;
  const gaps = a.mean.map((mean, c) => b.mean[c] - mean);
  return {
    rows,
    mean: gaps.map((gap, c) => a.mean[c] + (gap * b.rows) / rows),
    squares: gaps.map((gap, c) => a.squares[c] + b.squares[c] + (gap * gap * a.rows * b.rows) / rows),
  };
}

export interface ScalerOptions {
  /** Whether to subtract the mean. The default is true. */
  readonly withMean: boolean;
  /** Whether to divide by the standard deviation. The default is true. */
  readonly withStd: boolean;
}

export const scaler: Learner<ScalerOptions, Moments, StepOf<"StandardScaler">> = {
  summarize: momentsOf,
  merge: mergeMoments,
  advance({ rows, mean, squares }, { withMean, withStd }) {
    const scale = squares.map((sum, c) => {
      const deviation = Math.sqrt(sum / rows);
      return withStd && deviation > 4 * Number.EPSILON * Math.abs(mean[c]) ? deviation : 1;
    });
    return { result: { kind: "StandardScaler", mean: withMean ? mean : mean.map(() => 0), scale } };
  },
};
