// One measurement of the built package, in a process of its own. It prints JSON.

import * as array from "../../../dist/array.js";
import { Client } from "../../../dist/index.js";

const { name, size, threads, runs, memoryLimit, path } = JSON.parse(process.argv[2]);
const client = await Client.local({ threads, memoryLimit });

/** The same values as in dask_array.py. */
const sawtooth = (count, chunks) => array.arange(count, { chunks }).mod(1009).div(1009);
const random = () => array.random([size, size], { seed: 1 });

/** The column means of x + xᵀ are those of x plus its row means, which takes no transpose to check. */
function symmetricMeans(x) {
  const expected = x.mean({ axis: 0 }).add(x.mean({ axis: 1 }));
  return { timed: x.add(x.transpose()).mean({ axis: 0 }), expected };
}

const WORKLOADS = {
  async chain() {
    const x = await sawtooth(size).persist({ client });
    return { timed: x.mul(2).add(1).sqrt().sub(x).abs().sum() };
  },
  async product() {
    const square = sawtooth(size * size).reshape([size, size]);
    const x = await square.rechunk(Math.ceil(size / 2)).persist({ client });
    return { timed: x.matmul(x) };
  },
  generated: async () => symmetricMeans(random()),
  persisted: async () => symmetricMeans(await random().persist({ client })),
  async file() {
    await random().toNpy(path).compute({ client });
    return symmetricMeans(await array.fromNpy(path));
  },
};

const { timed, expected } = await WORKLOADS[name]();
const seconds = [];
const cpuSeconds = [];
let data;
for (let run = 0; run < runs; run++) {
  const [started, used] = [performance.now(), process.cpuUsage()];
  ({ data } = await timed.compute({ client }));
  const { user, system } = process.cpuUsage(used);
  seconds.push((performance.now() - started) / 1000);
  cpuSeconds.push((user + system) / 1e6);
}
const peakBytes = process.resourceUsage().maxRSS * 1024;
const wanted = await expected?.compute({ client });
if (wanted?.data.some((value, i) => !(Math.abs(value - data[i]) < 1e-10))) throw new Error(`${name}: a mean is wrong`);
const digest = data.reduce((sum, value, i) => sum + value * (1 + (i % 7)), 0);
console.log(JSON.stringify({ seconds, cpuSeconds, peakBytes, digest }));
await client.close();
