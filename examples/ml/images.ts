// Draws stripes into PNG files, and tells their direction with a convolution that runs on the workers.
//
//   npx tsx examples/ml/images.ts
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import * as tf from "@tensorflow/tfjs";
import { PNG } from "pngjs";
import { loadTensorFlow, readImages } from "tdq/ml";

const SIDE = 16;
const DIRECTIONS = ["across", "down"];

const folder = mkdtempSync(join(tmpdir(), "stripes-"));
for (let i = 0; i < 6; i++) {
  const png = new PNG({ width: SIDE, height: SIDE });
  for (let pixel = 0; pixel < SIDE * SIDE; pixel++) {
    const line = i % 2 === 0 ? Math.floor(pixel / SIDE) : pixel % SIDE;
    png.data.fill(line % (i + 2) === 0 ? 255 : 0, 4 * pixel, 4 * pixel + 4);
  }
  writeFileSync(join(folder, `${i}-${DIRECTIONS[i % 2]}.png`), PNG.sync.write(png));
}

// One filter finds changes from row to row, and the other from column to column.
const weights = [tf.tensor([1, 1, 1, -1, -1, 1, -1, -1], [2, 2, 1, 2])];
const edges = { inputShape: [SIDE, SIDE, 1], filters: 2, kernelSize: 2, useBias: false, weights };
const layers = [tf.layers.conv2d({ ...edges, activation: "relu" }), tf.layers.globalAveragePooling2d({})];
const model = await loadTensorFlow(tf.sequential({ layers }));

const { images, files } = await readImages(folder, { channels: 1, chunks: 2 });
const { data } = await model.predict(images.div(255)).argmax({ axis: 1 }).compute();
for (const [i, file] of files.entries()) console.log(basename(file), DIRECTIONS[Number(data[i])]);
rmSync(folder, { recursive: true });
