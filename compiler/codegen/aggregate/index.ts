import type { AccumulatorsSpec, ResultSpec } from "../../../runtime/operators/aggregate/accumulators.js";
import { collectorKinds } from "../../../runtime/operators/aggregate/collectors/index.js";
import { fieldsOf, layoutOf } from "../../../runtime/vector/column.js";
import { isWide, type Schema } from "../../../runtime/vector/types.js";
import type { ColumnCall } from "../../plan/plan.js";
import { CodeWriter } from "../code.js";
import type { FunctionCatalog, StateCode } from "../functions.js";
import { type PlacedResult, type PlacedState, placeOf, StateLayout } from "./layout.js";

/** Accumulators for aggregates of rows of `schema`. */
export function compileAggregates(
  schema: Schema,
  calls: readonly ColumnCall[],
  catalog: FunctionCatalog,
): AccumulatorsSpec {
  const fed = calls.map((call) => ({ call, feed: 0 }));
  return compileLayout(new StateLayout([schema], fed, catalog), 0);
}

/** Accumulators that read the rows of one feed. They merge the partials of any feed, and finish all calls. */
export function compileLayout(layout: StateLayout, feed: number): AccumulatorsSpec {
  const code = new CodeWriter();
  const names: string[] = [];
  const results = layout.results.map((result): ResultSpec => {
    if ("collector" in result) return { collector: result.index, request: result.request };
    const finishers = writeFinishers(result, layout, code).map((name) => names.push(name) - 1);
    if (!result.isPlain) return { finishers };
    const [tally, count] = result.placed;
    return { finishers, plain: { ...placeOf(tally), countOffset: count?.offset } };
  });
  code.line(`return [${names.join(", ")}];`);
  const { collectors, partialTypes } = layout.collectorsFor(feed);
  const holdsValues = collectors.some(({ name }) => collectorKinds[name].holds !== undefined);
  return {
    initial: layout.initial,
    limbs: layout.limbs,
    tallies: layout.talliesFor(feed),
    code: code.finish(),
    collectors,
    results,
    partialTypes,
    holdsValues,
  };
}

/** Writes a function for the result, or for each of its fields, and gives their names. */
function writeFinishers(
  { placed, type, finish }: Extract<PlacedResult, { placed: unknown }>,
  layout: StateLayout,
  code: CodeWriter,
): string[] {
  const { present, values } = finish(
    placed.map((state) => codeOf(state, layout)),
    code,
  );
  return values.map((value, field) => {
    const name = code.name("finish");
    const wide = isWide(layoutOf(type) === "record" ? fieldsOf(type)[field].type : type);
    const store = wide ? `results.setExact(row, ${value});` : `results.values[row] = ${value};`;
    code.block(`function ${name}(state, limbs, start, length, results)`, () => {
      code.block("for (let row = 0; row < length; row++)", () => {
        code.line("const group = start + row;", `const at = group * ${layout.initial.length};`);
        code.line(...(present ? [`if (${present}) ${store}`, "else results.setNull(row);"] : [store]));
      });
    });
    return name;
  });
}

function codeOf({ state, offset, limbOffset }: PlacedState, layout: StateLayout): StateCode {
  return {
    slots: state.initial.map((_, slot) => (offset + slot === 0 ? "state[at]" : `state[at + ${offset + slot}]`)),
    limbs: `limbs, group * ${layout.limbs} + ${limbOffset}, ${state.limbs ?? 0}`,
  };
}
