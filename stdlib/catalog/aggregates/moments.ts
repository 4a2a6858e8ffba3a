/** Variance and its kin, from running means and sums of squared deviations (Welford's update, Chan's merge). */
import type { AggregatePlan, BoundColumnCall, NumericState } from "../../../compiler/catalog/aggregate.js";
import type { CallSite } from "../../../compiler/catalog/definition.js";
import { type DataType, FLOAT } from "../../../runtime/column/types.js";
import { defineAggregate, numberArgument, scaleOf } from "./define.js";

/**
 * The count; for each argument its first value and its mean, counted from that value so that a large offset costs no
 * digits; then for each pair of arguments the sum of the products of their deviations.
 */
function moments(arity: number, pairs: readonly (readonly [number, number])[]): NumericState {
  const each = Array.from({ length: arity }, (_, i) => i);
  const partsOf = ([count, ...rest]: readonly string[]) => ({
    count,
    origins: rest.slice(0, arity),
    means: rest.slice(arity, 2 * arity),
    products: rest.slice(2 * arity),
  });
  return {
    name: "moments",
    initial: Array.from({ length: 1 + 2 * arity + pairs.length }, () => 0),
    chunk({ slots }, args, code) {
      const { count, origins, means, products } = partsOf(slots);
      const share = code.name("share");
      const deviations = each.map(() => code.name("deviation"));
      code.block(`if (${count} === 0)`, () => code.line(...each.map((i) => `${origins[i]} = ${args[i].value};`)));
      code.line(
        `const ${share} = 1 / (${count} += 1);`,
        ...each.map((i) => `const ${deviations[i]} = ${args[i].value} - ${origins[i]} - ${means[i]};`),
        ...each.map((i) => `${means[i]} += ${deviations[i]} * ${share};`),
        ...pairs.map(([a, b], i) => `${products[i]} += ${deviations[a]} * ${deviations[b]} * (1 - ${share});`),
      );
    },
    combine({ slots }, partial, code) {
      const { count, origins, means, products } = partsOf(slots);
      const other = partsOf(partial);
      const share = code.name("share");
      const gaps = each.map(() => code.name("gap"));
      code.block(`if (${count} === 0)`, () => code.line(...slots.map((slot, i) => `${slot} = ${partial[i]};`)));
      code.block(`else if (${other.count} > 0)`, () =>
        code.line(
          `const ${share} = ${other.count} / (${count} + ${other.count});`,
          ...each.map(
            (i) => `const ${gaps[i]} = ${other.origins[i]} - ${origins[i]} + (${other.means[i]} - ${means[i]});`,
          ),
          ...pairs.map(
            ([a, b], i) => `${products[i]} += ${other.products[i]} + ${gaps[a]} * ${gaps[b]} * ${count} * ${share};`,
          ),
          ...each.map((i) => `${means[i]} += ${gaps[i]} * ${share};`),
          `${count} += ${other.count};`,
        ),
      );
    },
  };
}

const OF_ONE = moments(1, [[0, 0]]);
const OF_TWO = moments(2, [
  [0, 0],
  [1, 1],
  [0, 1],
]);

function bindNumbers(call: CallSite): BoundColumnCall {
  return { type: FLOAT, args: call.args.map((_, at) => numberArgument(call, at)) };
}

/** The sample covariance of the first and the last argument, passed through `finish`. */
function planSpread(args: readonly DataType[], finish = (value: string): string => value): AggregatePlan {
  const scale = scaleOf(args[0]) + scaleOf(args[args.length - 1]);
  return {
    states: [args.length === 1 ? OF_ONE : OF_TWO],
    finish: ([{ slots }]) => ({
      present: `${slots[0]} > 1`,
      values: [finish(`${slots.at(-1)} / (${slots[0]} - 1)${scale > 0 ? ` / 1e${scale}` : ""}`)],
    }),
  };
}

export const spreads = [
  defineAggregate({
    signature: "var(x)",
    summary: "The sample variance; null for fewer than two values.",
    example: ["var(x)", "2"],
    bind: bindNumbers,
    plan: ({ args }) => planSpread(args),
  }),
  defineAggregate({
    signature: "std(x)",
    summary: "The sample standard deviation; null for fewer than two values.",
    example: ["round(std(x), 3)", "1.414"],
    bind: bindNumbers,
    plan: ({ args }) => planSpread(args, (variance) => `Math.sqrt(${variance})`),
  }),
  defineAggregate({
    signature: "cov(x, y)",
    summary: "The sample covariance of the rows where neither is null; null for fewer than two.",
    example: ["cov(x, y)", "-4"],
    arity: [2, 2],
    bind: bindNumbers,
    plan: ({ args }) => planSpread(args),
  }),
  defineAggregate({
    signature: "corr(x, y)",
    summary: "Pearson's correlation of the rows where neither is null; NaN if either doesn't vary.",
    example: ["round(corr(x, y), 3)", "-1"],
    arity: [2, 2],
    bind: bindNumbers,
    plan: () => ({
      states: [OF_TWO],
      finish([{ slots }]) {
        const [xx, yy, xy] = slots.slice(-3);
        const ratio = `${xy} / (Math.sqrt(${xx}) * Math.sqrt(${yy}))`;
        return { present: `${slots[0]} > 0`, values: [`Math.max(-1, Math.min(1, ${ratio}))`] };
      },
    }),
  }),
];
