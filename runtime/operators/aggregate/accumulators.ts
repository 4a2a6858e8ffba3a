import { type GeneratedCode, link } from "../../exec/generated.js";
import type { TaskContext } from "../../exec/operator.js";
import type { Region } from "../../kernels/heap.js";
import { kernels } from "../../kernels/module.js";
import { type Batch, type Column, numberColumn, recordColumn } from "../../vector/column.js";
import type { DataType } from "../../vector/types.js";
import { NumberOutput } from "../expression/outputs.js";
import { type Collector, grownWithZeros, type QuantileRequest, selectRows } from "./collectors/collector.js";
import { type CollectorName, collectorKinds } from "./collectors/index.js";
import type { UserAggregate } from "./collectors/user-states.js";
import { type PlainResult, PlainResults } from "./plain-results.js";
import { aggregateSupport } from "./support.js";
import { type GroupNumbers, mergeTallies, type TallySpec, updateTallies } from "./tallies.js";

export interface CollectorSpec {
  readonly name: CollectorName;
  readonly types: readonly DataType[];
  readonly user?: UserAggregate;
  /** The columns that it reads. Absent when its rows come by another way, so that here it only merges. */
  readonly args?: readonly number[];
  readonly where?: number;
  /** Its partial columns run from the first of these up to the second. */
  readonly partials: readonly [number, number];
}

export type ResultSpec =
  /** Generated finishers: one, or one for each field. */
  | { readonly finishers: readonly number[]; readonly plain?: PlainResult }
  | { readonly collector: number; readonly request?: QuantileRequest };

export interface AccumulatorsSpec {
  /** An empty group's numbers. Partials have a column for each, then for each limb, then those of the collectors. */
  readonly initial: readonly number[];
  /** A group's numbers that are seldom touched, and so lie apart. They start at 0. */
  readonly limbs: number;
  readonly tallies: readonly TallySpec[];
  /** Gives the finishers. */
  readonly code: GeneratedCode;
  readonly collectors: readonly CollectorSpec[];
  readonly results: readonly ResultSpec[];
  readonly partialTypes: readonly DataType[];
  /** A group's state grows with its rows. */
  readonly holdsValues: boolean;
}

type Finisher = (
  state: Float64Array,
  limbs: Float64Array,
  start: number,
  length: number,
  results: NumberOutput,
) => void;

/**
 * The state of some aggregates for groups with dense ids. A group's numbers lie side by side, for kernels and generated finishers;
 * other state is in collectors. Calls take at most `BATCH_ROWS` rows or groups, and results are good until the next.
 */
export class Accumulators {
  private size = 0;
  private state: Float64Array = new Float64Array(0);
  private limbs: Float64Array = new Float64Array(0);
  private readonly magnitudes: Float64Array;
  private collectors: readonly Collector[];
  private readonly collectorsRegion: Region;
  private readonly finishers: readonly Finisher[];
  private readonly outputs: NumberOutput[] = [];
  private readonly plainResults: PlainResults[] = [];
  private readonly partialNumbers: Float64Array[] = [];

  constructor(
    private readonly spec: AccumulatorsSpec,
    private readonly region: Region,
  ) {
    this.finishers = link<Finisher[]>(spec.code, aggregateSupport);
    this.magnitudes = new Float64Array(spec.initial.length);
    this.collectorsRegion = region.child();
    this.collectors = this.makeCollectors();
  }

  get byteLength(): number {
    let bytes = this.state.byteLength + this.limbs.byteLength;
    for (const collector of this.collectors) bytes += collector.byteLength;
    return bytes;
  }

  /** Makes room for the numbers of this many groups. */
  expect(groups: number): void {
    this.state = this.region.grown(this.state, groups * this.spec.initial.length);
    this.limbs = this.region.grown(this.limbs, groups * this.spec.limbs);
  }

  /** Adds empty groups, up to this many. */
  resize(groups: number): void {
    if (groups <= this.size) return;
    const { initial, limbs } = this.spec;
    const start = this.size * initial.length;
    this.expect(groups);
    this.state.set(initial, start);
    kernels.groups.repeat(this.state.byteOffset + 8 * start, 8 * initial.length, groups - this.size);
    this.limbs = grownWithZeros(this.limbs, this.size * limbs, groups * limbs, this.region);
    for (const collector of this.collectors) collector.resize(groups);
    this.size = groups;
  }

  /** Forgets all groups, but keeps the room for their numbers. */
  clear(): void {
    this.size = 0;
    this.magnitudes.fill(0);
    this.collectorsRegion.clear();
    this.collectors = this.makeCollectors();
  }

  /** Forgets all groups, and frees their memory. */
  free(): void {
    this.clear();
    this.region.free(this.state);
    this.region.free(this.limbs);
    [this.state, this.limbs] = [new Float64Array(0), new Float64Array(0)];
  }

  /** Adds rows, in order. `groups[row]` is a row's group. */
  update({ length, columns }: Batch, groups: Int32Array): void {
    updateTallies(this.spec.tallies, this.numbers(), { length, columns }, groups);
    for (const [i, { name, args, where }] of this.spec.collectors.entries()) {
      if (!args) continue;
      const inputs = args.map((position) => columns[position]);
      const condition = where === undefined ? undefined : columns[where];
      const required = collectorKinds[name].keepsNulls ? [] : inputs;
      this.collectors[i].update(inputs, selectRows(length, groups, condition, required));
    }
  }

  /** Adds what `partials` gave, as if its rows came after all so far. */
  merge({ length, columns }: Batch, groups: Int32Array): void {
    mergeTallies(this.spec.tallies, this.numbers(), { length, columns }, groups);
    for (const [i, { partials }] of this.spec.collectors.entries()) {
      this.collectors[i].merge(columns.slice(...partials), length, groups);
    }
  }

  /** The states of some groups, as columns of `partialTypes`. */
  partials(start: number, end: number): Column[] {
    const { initial, limbs } = this.spec;
    const numbers = Array.from({ length: initial.length + limbs }, (_, i) => {
      const [source, width, at] =
        i < initial.length ? [this.state, initial.length, i] : [this.limbs, limbs, i - initial.length];
      const values = this.region.grown(this.partialNumbers[i] ?? new Float64Array(0), end - start);
      this.partialNumbers[i] = values;
      kernels.groups.copyStrided(
        source.byteOffset + 8 * (start * width + at),
        8 * width,
        end - start,
        values.byteOffset,
      );
      return numberColumn(end - start, null, values);
    });
    return [...numbers, ...this.collectors.flatMap((collector) => collector.partials(start, end))];
  }

  /** A column for each aggregate. */
  results(start: number, end: number): Column[] {
    return this.spec.results.map((result, i) => {
      if ("collector" in result) return this.collectors[result.collector].results(start, end, result.request);
      if (result.plain) {
        this.plainResults[i] ??= new PlainResults(result.plain, this.region);
        const column = this.plainResults[i].read(this.numbers(), start, end - start);
        if (column) return column;
      }
      const fields = result.finishers.map((finisher) => {
        this.outputs[finisher] ??= new NumberOutput();
        const results = this.outputs[finisher];
        results.begin(end - start);
        this.finishers[finisher](this.state, this.limbs, start, end - start, results);
        return results.finish();
      });
      return fields.length === 1 ? fields[0] : recordColumn(end - start, fields[0].valid, fields);
    });
  }

  /** Moves the values behind exact quantiles to disk. Meant for a few huge groups; `partials` can't follow it. */
  spill(task: TaskContext): void {
    for (const collector of this.collectors) collector.spill?.(task);
  }

  private numbers(): GroupNumbers {
    const { size, state, limbs, magnitudes, spec } = this;
    return { size, state, width: spec.initial.length, limbs, limbWidth: spec.limbs, magnitudes };
  }

  private makeCollectors(): Collector[] {
    return this.spec.collectors.map(({ name, types, user }) =>
      collectorKinds[name].make(types, this.collectorsRegion, user),
    );
  }
}
