/**
 * Pure work that can take long. It yields wherever its caller may pause or drop it, so that planning a huge job holds
 * up neither signals nor the event loop.
 */
export type Steps<Result> = Generator<void, Result, void>;

/** Yielding costs as much as the smallest steps do. */
const SMALL_STEPS = 16;
let smallSteps = 0;

/** For a loop of small steps: whether to yield after this one. */
export function isTimeToYield(): boolean {
  smallSteps = (smallSteps + 1) % SMALL_STEPS;
  return smallSteps === 0;
}

/** Takes all steps without a pause. */
export function finish<Result>(steps: Steps<Result>): Result {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}
