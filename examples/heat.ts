// Lets heat spread from a hot square over an insulated plate, and saves the temperatures:
//
//   npx tsx examples/heat.ts plate.npy
import { compute } from "tdq";
import * as array from "tdq/array";

const SIDE = 1000;
const ROUNDS = 3;
/** Each step reaches one element further, so a margin this deep lets a block take so many steps alone. */
const STEPS_PER_ROUND = 10;

function diffuse({ data, shape: [rows, columns] }: array.ArrayValue<"float64">): Float64Array {
  let [now, next] = [data, new Float64Array(data.length) as Float64Array];
  for (let step = 0; step < STEPS_PER_ROUND; step++) {
    for (let row = 1; row < rows - 1; row++) {
      for (let at = row * columns + 1; at < (row + 1) * columns - 1; at++) {
        next[at] = (now[at] + now[at - 1] + now[at + 1] + now[at - columns] + now[at + columns]) / 5;
      }
    }
    [now, next] = [next, now];
  }
  return now;
}

const isCentral = array.linspace(-1, 1, SIDE, { chunks: 250 }).abs().lt(0.01);
let plate = array.where(isCentral.expandDims(1).and(isCentral), 100, 0);
for (let round = 0; round < ROUNDS; round++) {
  plate = plate.mapOverlap(diffuse, { depth: STEPS_PER_ROUND, boundary: "reflect" });
}

const saved = plate.toNpy(process.argv[2] ?? "plate.npy", { mode: "overwrite" });
const [total, peak] = await compute(plate.sum(), plate.max(), saved);
console.log(`total heat ${total.data[0].toFixed(3)}, hottest point ${peak.data[0].toFixed(3)}`);
