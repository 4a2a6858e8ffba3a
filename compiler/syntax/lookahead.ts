import { type ILookaheadStrategy, LLkLookaheadStrategy } from "chevrotain";

type Options<Method extends keyof ILookaheadStrategy> = Parameters<NonNullable<ILookaheadStrategy[Method]>>[0];
type Decision<Result, Given extends unknown[]> = (this: unknown, ...given: Given) => Result;

function onFirstUse<Result, Given extends unknown[]>(build: () => Decision<Result, Given>): Decision<Result, Given> {
  let decide: Decision<Result, Given> | undefined;
  return function (...given) {
    decide ??= build();
    return decide.apply(this, given);
  };
}

/** Works out each of the grammar's decisions when a program first needs it. A short program needs few of them. */
export class LazyLookahead extends LLkLookaheadStrategy {
  override buildLookaheadForAlternation(
    options: Options<"buildLookaheadForAlternation">,
  ): ReturnType<ILookaheadStrategy["buildLookaheadForAlternation"]> {
    return onFirstUse(() => super.buildLookaheadForAlternation(options));
  }

  override buildLookaheadForOptional(options: Options<"buildLookaheadForOptional">): () => boolean {
    return onFirstUse(() => super.buildLookaheadForOptional(options));
  }
}
