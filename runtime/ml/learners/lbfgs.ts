/** Limited-memory BFGS with backtracking, turned inside out: each evaluation of the loss is a pass over the rows. */
import { addMultiple, dot } from "../../array/linear/householder.js";

export interface Evaluation {
  readonly point: Float64Array;
  readonly loss: number;
  readonly gradient: Float64Array;
}

export interface Search {
  /** The point to evaluate next. */
  readonly trial: Float64Array;
  readonly best?: Evaluation;
  /** The latest moves, oldest first, and how each changed the gradient. */
  readonly history: readonly { readonly move: Float64Array; readonly change: Float64Array }[];
}

const HISTORY = 20;
const SUFFICIENT_DECREASE = 1e-4;
/** Near the minimum, a true decrease can be hidden by this much rounding in the loss. */
const ROUNDING = 1e-13;

function minus(a: Float64Array, b: Float64Array): Float64Array {
  return a.map((value, i) => value - b[i]);
}

/** The search after its trial point has been evaluated. */
export function continueSearch({ best, history }: Search, found: Evaluation): Required<Search> {
  let remembered = history;
  if (best) {
    const move = minus(found.point, best.point);
    const isBetter = found.loss <= best.loss * (1 + ROUNDING) + SUFFICIENT_DECREASE * dot(move, best.gradient);
    if (!isBetter) return { best, history, trial: best.point.map((value, i) => value + move[i] / 3) };
    const change = minus(found.gradient, best.gradient);
    if (dot(move, change) > 0) remembered = [...history, { move, change }].slice(-HISTORY);
  }
  return { best: found, history: remembered, trial: minus(found.point, newtonStep(found.gradient, remembered)) };
}

/** The gradient times the inverse of the curvature that the history suggests. */
function newtonStep(gradient: Float64Array, history: Search["history"]): Float64Array {
  const reduced = gradient.slice();
  const amounts = history.toReversed().map(({ move, change }) => {
    const amount = dot(move, reduced) / dot(move, change);
    addMultiple(reduced, -amount, change);
    return amount;
  });
  const last = history.at(-1);
  const scale = last ? dot(last.move, last.change) / dot(last.change, last.change) : 1;
  const step = reduced.map((value) => value * scale);
  for (const { move, change } of history) {
    addMultiple(step, (amounts.pop() as number) - dot(change, step) / dot(move, change), move);
  }
  return step;
}
