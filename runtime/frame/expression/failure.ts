import type { DataType } from "../../column/types.js";
import type { Value } from "../../column/value.js";
import { RunError, type Span } from "../../errors.js";
import { describeValue } from "../../values/text.js";

/** How a call explains that it failed. `{0}`, `{1}` and so on in the message stand for its arguments' values. */
export interface Failure {
  readonly code: string;
  readonly message: string;
  readonly hint: string;
}

export interface FailureSite extends Failure {
  readonly types: readonly DataType[];
  readonly span?: Span;
}

export function failure({ code, message, hint, types, span }: FailureSite, ...values: Value[]): RunError {
  const filled = message.replace(/\{(\d)\}/g, (written, i: string) =>
    Number(i) < values.length ? describeValue(types[Number(i)], values[Number(i)]) : written,
  );
  return new RunError(code, filled, { hint, span });
}
