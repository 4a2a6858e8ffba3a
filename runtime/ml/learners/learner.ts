import { RunError } from "../../errors.js";
import type { Samples } from "../samples.js";

export type Outcome<State, Result> = { readonly state: State } | { readonly result: Result };

/** Learns in passes over the rows. `state` is undefined in the first. Summaries, states and results are plain data. */
export interface Learner<Options, Summary, Result, State = never> {
  /** Gets at least one row. */
  summarize(samples: Samples, options: Options, state?: State): Summary;
  /** Copies what a summary borrows from its samples. `merge` must do so for `later`. */
  keep?(summary: Summary): Summary;
  /** It may change and return `earlier`. */
  merge(earlier: Summary, later: Summary): Summary;
  /** Gives the state for another pass, or the result. */
  advance(summary: Summary, options: Options, state?: State): Outcome<State, Result>;
}

export function cannotFit(message: string, hint: string): RunError {
  return new RunError("cannot-fit", message, { hint });
}
