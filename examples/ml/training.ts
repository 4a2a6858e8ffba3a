// Trains a small network to multiply two numbers, with gradients from two blocks of rows at a time.
//
//   npx tsx examples/ml/training.ts
import * as tf from "@tensorflow/tfjs";
import { from } from "tdq/array";
import { trainParallel } from "tdq/ml";

const pairs = Array.from({ length: 4000 }, () => [2 * Math.random() - 1, 2 * Math.random() - 1]);
const x = from(pairs, { chunks: [2000, 2] });
const y = from(pairs.map(([a, b]) => a * b));

const model = tf.sequential({
  layers: [tf.layers.dense({ inputShape: [2], units: 16, activation: "relu" }), tf.layers.dense({ units: 1 })],
});
model.compile({ optimizer: tf.train.adam(0.02), loss: "meanSquaredError" });

const { losses } = await trainParallel(model, x, y, { epochs: 5, batchSize: 100 });
for (const [epoch, loss] of losses.entries()) console.log(`epoch ${epoch + 1}: loss ${loss.toFixed(4)}`);
