import type { AccumulatorsSpec, ResultSpec } from "../../../runtime/operators/aggregate/accumulators.js";
import { collectorKinds } from "../../../runtime/operators/aggregate/collectors/index.js";
import { fieldsOf, layoutOf } from "../../../runtime/vector/column.js";
import { isWide, type Schema } from "../../../runtime/vector/types.js";
import type { ColumnCall } from "../../plan/plan.js";
import { CodeWriter } from "../code.js";
import type { ArgumentCode, FunctionCatalog, GeneratedState, StateCode, Tally } from "../functions.js";
import { type PlacedResult, type PlacedState, placeOf, StateLayout } from "./layout.js";

type Generated = PlacedState<GeneratedState>;

/** V8 optimizes small functions far better than large ones. */
const STATES_PER_LOOP = 8;

/** Accumulators for aggregates of rows of `schema`. */
export function compileAggregates(
  schema: Schema,
  calls: readonly ColumnCall[],
  catalog: FunctionCatalog,
): AccumulatorsSpec {
  const fed = calls.map((call) => ({ call, feed: 0 }));
  return compileLayout(new StateLayout([schema], fed, catalog), 0, false);
}

/** Accumulators that read the rows of one feed. They merge the partials of any feed, and finish all calls. */
export function compileLayout(layout: StateLayout, feed: number, oneGroup: boolean): AccumulatorsSpec {
  const code = new CodeWriter();
  const loops = new LoopWriter(code, layout, oneGroup);
  const states = [...layout.states.values()].filter((placed): placed is Generated => !("kind" in placed.state));
  const chunk = inLoops(states.filter((state) => state.feed === feed)).map((some) => loops.chunk(some));
  const combine = inLoops(states).map((some) => loops.combine(some));
  const finish: string[] = [];
  const results = layout.results.map((result): ResultSpec => {
    if ("collector" in result) return { collector: result.index, request: result.request };
    const finishers = loops.finish(result).map((name) => finish.push(name) - 1);
    if (!result.isPlain) return { finishers };
    const [tally, count] = result.placed as readonly PlacedState<Tally>[];
    return { finishers, plain: { ...placeOf(tally), countOffset: count?.offset } };
  });
  code.line(
    `return { chunk: [${chunk.join(", ")}], combine: [${combine.join(", ")}], finish: [${finish.join(", ")}] };`,
  );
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

function inLoops(states: readonly Generated[]): Generated[][] {
  const loops = Math.ceil(states.length / STATES_PER_LOOP);
  const each = Math.ceil(states.length / loops);
  return Array.from({ length: loops }, (_, loop) => states.slice(loop * each, (loop + 1) * each));
}

const PARAMETERS = "state, groups, length, columns";
/** A loop over a state of up to so many numbers takes several rows in each iteration. */
const NARROW_STATE = 8;
const UNROLLED_ROWS = 4;

/** Names the arrays that a function reads, each once, ahead of its loop. */
class Arrays {
  private readonly names = new Map<string, string>();
  private readonly wideColumns: string[] = [];

  constructor(private readonly code: CodeWriter) {}

  declare(stem: string, source: string): string {
    let name = this.names.get(source);
    if (name === undefined) {
      name = this.code.name(stem);
      this.names.set(source, name);
      this.code.line(`const ${name} = ${source};`);
    }
    return name;
  }

  /** The two doubles a row that a wide column has beyond its `values`. */
  excessOf(column: string): string {
    if (!this.wideColumns.includes(column)) this.wideColumns.push(column);
    return this.declare(
      "excess",
      `${this.code.support("excessOf")}(${column}, length, ${this.wideColumns.indexOf(column)})`,
    );
  }
}

/** Writes the functions over the states of a layout. With `oneGroup`, a loop keeps its state in variables. */
class LoopWriter {
  constructor(
    private readonly code: CodeWriter,
    private readonly layout: StateLayout,
    private readonly oneGroup: boolean,
  ) {}

  /** Two loops, of which the first is for batches with no nulls and no 64-bit integers, and a function that chooses. */
  chunk(states: readonly Generated[]): string {
    const { code } = this;
    const tests = new Set(states.flatMap(plainnessTests));
    const plain = this.chunkLoop("chunkPlain", states, true);
    if (tests.size === 0) return plain;
    const general = this.chunkLoop("chunkGeneral", states, false);
    return this.function("chunk", PARAMETERS, () => {
      code.line(`if (${[...tests].join(" && ")}) ${plain}(${PARAMETERS});`, `else ${general}(${PARAMETERS});`);
    });
  }

  combine(states: readonly Generated[]): string {
    return this.function("combine", PARAMETERS, () => {
      const arrays = new Arrays(this.code);
      const partials = (first: number, length: number): string[] =>
        Array.from({ length }, (_, i) => `${arrays.declare("partials", `columns[${first + i}].values`)}[row]`);
      const others = states.map(({ state, offset }) => partials(offset, state.initial.length));
      this.overRows(states, (cells) => {
        for (const [i, { state }] of states.entries())
          this.inVariables(cells[i], (held) => state.combine(held, others[i], this.code));
      });
    });
  }

  /** A function for the result, or for each of its fields. */
  finish({ placed, type, finish }: Extract<PlacedResult, { placed: unknown }>): string[] {
    const { code } = this;
    const cells = placed.map((state) => this.inMemory(state));
    const { present, values } = finish(cells, code);
    return values.map((value, field) =>
      this.function("finish", "state, limbs, start, length, results", () => {
        const wide = isWide(layoutOf(type) === "record" ? fieldsOf(type)[field].type : type);
        const store = wide ? `results.setExact(row, ${value});` : `results.values[row] = ${value};`;
        code.block("for (let row = 0; row < length; row++)", () => {
          code.line(...this.locate("start + row"));
          code.line(...(present ? [`if (${present}) ${store}`, "else results.setNull(row);"] : [store]));
        });
      }),
    );
  }

  private chunkLoop(stem: string, states: readonly Generated[], plain: boolean): string {
    const { code } = this;
    return this.function(stem, PARAMETERS, () => {
      const arrays = new Arrays(code);
      const guards = states.map((state) => this.guardOf(state, arrays, plain));
      const args = states.map((state) => this.argumentsOf(state, arrays, plain));
      const addRow = (cells: readonly StateCode[]): void => {
        for (const guard of new Set(guards)) {
          const body = (): void => {
            for (const [i, { state }] of states.entries())
              if (guards[i] === guard) this.inVariables(cells[i], (held) => state.chunk(held, args[i], code));
          };
          if (guard === "") body();
          else code.block(`if (${guard})`, body);
        }
      };
      if (plain && !this.oneGroup && this.layout.initial.length <= NARROW_STATE) this.overRowsUnrolled(states, addRow);
      else this.overRows(states, addRow);
    });
  }

  private guardOf(state: PlacedState, arrays: Arrays, plain: boolean): string {
    if (state.types.some((type) => type.kind === "null")) return "false";
    const masks = (plain ? [] : columnsRead(state)).map((column) =>
      arrays.declare("valid", `columns[${column}].valid ?? ${this.code.support("ALL_VALID")}`),
    );
    if (state.where !== undefined) masks.push(arrays.declare("wanted", `columns[${state.where}].values`));
    return masks.map((mask) => `${mask}[row] !== 0`).join(" && ");
  }

  private argumentsOf(state: PlacedState, arrays: Arrays, plain: boolean): ArgumentCode[] {
    return numbersRead(state).map(({ source, wide }) => {
      const value = `${arrays.declare("values", `${source}.values`)}[row]`;
      if (plain || !wide) return { value };
      const excess = arrays.excessOf(source);
      return { value, excess: [`${excess}[2 * row]`, `${excess}[2 * row + 1]`] };
    });
  }

  private overRows(states: readonly Generated[], body: (cells: readonly StateCode[]) => void): void {
    const { code, oneGroup } = this;
    const stored = states.map((state) => this.inMemory(state));
    const cells = oneGroup
      ? stored.map((cell) => ({ ...cell, slots: cell.slots.map(() => code.name("held")) }))
      : stored;
    const held = oneGroup ? cells.flatMap((cell, i) => cell.slots.map((name, j) => [name, stored[i].slots[j]])) : [];
    if (oneGroup) code.line(...this.locate("0"), ...held.map(([name, slot]) => `let ${name} = ${slot};`));
    code.block("for (let row = 0; row < length; row++)", () => {
      if (!oneGroup) code.line(...this.locate("groups[row]"));
      body(cells);
    });
    code.line(...held.map(([name, slot]) => `${slot} = ${name};`));
  }

  /** Reads some rows' groups before it writes any state, which halves the time of a short loop on some processors. */
  private overRowsUnrolled(states: readonly Generated[], body: (cells: readonly StateCode[]) => void): void {
    const { code } = this;
    const cells = states.map((state) => this.inMemory(state));
    const steps = Array.from({ length: UNROLLED_ROWS }, (_, step) => step);
    code.line("let first = 0;");
    code.block(`for (; first + ${UNROLLED_ROWS} <= length; first += ${UNROLLED_ROWS})`, () => {
      code.line(...steps.map((step) => `const group${step} = groups[first + ${step}];`));
      for (const step of steps) {
        code.block(`row${step}:`, () => {
          code.line(`const row = first + ${step};`, ...this.locate(`group${step}`));
          body(cells);
        });
      }
    });
    code.block("for (let row = first; row < length; row++)", () => {
      code.line(...this.locate("groups[row]"));
      body(cells);
    });
  }

  /** V8 can't tell that a state is no other array, so it would read a number again after each write. */
  private inVariables(cell: StateCode, body: (held: StateCode) => void): void {
    const { code } = this;
    if (this.oneGroup) {
      body(cell);
      return;
    }
    const slots = cell.slots.map(() => code.name("held"));
    code.line(`let ${slots.map((name, i) => `${name} = ${cell.slots[i]}`).join(", ")};`);
    body({ ...cell, slots });
    code.line(...slots.map((name, i) => `${cell.slots[i]} = ${name};`));
  }

  private locate(group: string): string[] {
    return [`const group = ${group};`, `const at = group * ${this.layout.initial.length};`];
  }

  private inMemory({ state, offset, limbOffset }: PlacedState): StateCode {
    return {
      slots: state.initial.map((_, slot) => (offset + slot === 0 ? "state[at]" : `state[at + ${offset + slot}]`)),
      limbs: `limbs, group * ${this.layout.limbs} + ${limbOffset}, ${("kind" in state && state.limbs) || 0}`,
    };
  }

  private function(stem: string, parameters: string, body: () => void): string {
    const name = this.code.name(stem);
    this.code.block(`function ${name}(${parameters})`, body);
    return name;
  }
}

function columnsRead({ args, where }: PlacedState): readonly number[] {
  return where === undefined ? args : [...args, where];
}

function numbersRead({ args, types }: PlacedState): { source: string; wide: boolean }[] {
  return args.flatMap((column, i) => {
    return layoutOf(types[i]) === "number" ? { source: `columns[${column}]`, wide: isWide(types[i]) } : [];
  });
}

function plainnessTests(state: PlacedState): string[] {
  return [
    ...columnsRead(state).map((column) => `columns[${column}].valid === null`),
    ...numbersRead(state).flatMap(({ source, wide }) => (wide ? `${source}.low === null` : [])),
  ];
}
