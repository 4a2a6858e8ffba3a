import { NumberBuilder } from "../../../vector/builder/number.js";
import { type Column, type ListColumn, listColumn, type NumberColumn, numberColumn } from "../../../vector/column.js";
import { compareNumbers } from "../../../vector/value.js";
import { NumberOutput } from "../../expression/outputs.js";
import { type Neighbours, quantileOf } from "../selection.js";
import type { Collector, QuantileRequest, Selection } from "./collector.js";

/** About what V8 needs for a small object and its arrays. */
const SKETCH_OVERHEAD = 256;

/** A sketch for each group. */
export class QuantileSketches implements Collector {
  byteLength = 0;
  private readonly sketches: QuantileSketch[] = [];

  resize(groups: number): void {
    while (this.sketches.length < groups) {
      this.sketches.push(new QuantileSketch());
      this.byteLength += SKETCH_OVERHEAD;
    }
  }

  update([column]: readonly Column[], { rows, count, groups }: Selection): void {
    const numbers = (column as NumberColumn).values;
    let growth = 0;
    for (let i = 0; i < count; i++) {
      const sketch = this.sketches[groups[rows[i]]];
      growth -= sketch.byteLength;
      sketch.add(numbers[rows[i]]);
      growth += sketch.byteLength;
    }
    this.byteLength += growth;
  }

  merge([partial]: readonly Column[], length: number, groups: Int32Array): void {
    const { starts, ends, items } = partial as ListColumn;
    for (let row = 0; row < length; row++) {
      const sketch = this.sketches[groups[row]];
      this.byteLength -= sketch.byteLength;
      sketch.merge((items as NumberColumn).values.subarray(starts[row], ends[row]));
      this.byteLength += sketch.byteLength;
    }
  }

  partials(start: number, end: number): Column[] {
    const items = new NumberBuilder();
    const offsets = new Int32Array(end - start + 1);
    for (let group = start; group < end; group++) {
      const saved = this.sketches[group].save();
      items.append(numberColumn(saved.length, null, saved));
      offsets[group - start + 1] = items.length;
    }
    return [listColumn(end - start, null, offsets.subarray(0, -1), offsets.subarray(1), items.view())];
  }

  results(start: number, end: number, request: QuantileRequest | undefined): Column {
    const results = new NumberOutput();
    const values = results.begin(end - start);
    for (let group = start; group < end; group++) {
      const result = this.sketches[group].result(request);
      if (result === undefined) results.setNull(group - start);
      else values[group - start] = result;
    }
    return results.finish();
  }
}

const LEVEL_VALUES = 2048;

/**
 * A number at level `h` stands for 2^h of the input. A full level passes every other of its numbers up, which moves any
 * rank by at most 2^h. So each level in use costs at most 1/2048 of the ranks, and far less as errors cancel.
 */
export class QuantileSketch {
  byteLength = 0;
  private readonly levels: number[][] = [];
  /** A bit for each level: whether it next passes up its odd or its even numbers. */
  private parities = 0x55555555;

  add(value: number): void {
    this.push(0, value);
  }

  merge(saved: Float64Array): void {
    for (let at = 0, level = 0; at < saved.length; level++) {
      for (const end = at + 1 + saved[at++]; at < end; at++) this.push(level, saved[at]);
    }
  }

  /** For each level, its length and then its numbers. */
  save(): Float64Array {
    return Float64Array.from(this.levels.flatMap((values) => [values.length, ...values]));
  }

  result(request: QuantileRequest | undefined): number | undefined {
    const weighted = this.levels.flatMap((values, level) => values.map((value) => ({ value, weight: 2 ** level })));
    if (weighted.length === 0) return undefined;
    weighted.sort((a, b) => compareNumbers(a.value, b.value));
    const count = weighted.reduce((sum, { weight }) => sum + weight, 0);
    return quantileOf(count, request as QuantileRequest, (rank): Neighbours => {
      let i = 0;
      let passed = weighted[0].weight;
      while (passed <= rank) passed += weighted[++i].weight;
      return [weighted[i].value, weighted[passed > rank + 1 ? i : Math.min(i + 1, weighted.length - 1)].value];
    });
  }

  private push(level: number, value: number): void {
    while (this.levels.length <= level) this.levels.push([]);
    this.byteLength += 12;
    if (this.levels[level].push(value) === LEVEL_VALUES) this.halve(level);
  }

  private halve(level: number): void {
    const values = new Float64Array(this.levels[level]).sort();
    this.levels[level] = [];
    this.byteLength -= 12 * LEVEL_VALUES;
    this.parities ^= 1 << level;
    for (let i = (this.parities >>> level) & 1; i < LEVEL_VALUES; i += 2) this.push(level + 1, values[i]);
  }
}
