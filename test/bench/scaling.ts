// tdq against itself: on more threads, and on more rows.
import { measure, type Settings } from "./measure.js";
import { formatSeconds, median } from "./report.js";
import { WORKLOADS } from "./workloads/index.js";

/** Few groups and many. */
const QUERIES = ["q1", "q3", "q4", "q5"];

async function timesOf(settings: Settings) {
  const workload = WORKLOADS.find(({ name }) => name === "groupby-csv");
  const measured = await measure(workload, { ...settings, peers: [], queries: settings.queries ?? QUERIES });
  return measured.map(({ query, timings }) => ({ query, seconds: timings.tdq.seconds }));
}

/** A Markdown table of groupby from CSV under two settings, with the second's time over the first's. */
async function compare(titles: string[], base: Settings, changed: Settings) {
  const [before, after] = [await timesOf(base), await timesOf(changed)];
  const ratios = before.map(({ seconds }, i) => median(after[i].seconds) / median(seconds));
  const mean = Math.exp(ratios.reduce((sum, ratio) => sum + Math.log(ratio), 0) / ratios.length);
  const rows = [
    ["", ...titles, "ratio"],
    ["---", "---:", "---:", "---:"],
    ...before.map(({ query, seconds }, i) => [
      query,
      formatSeconds(seconds),
      formatSeconds(after[i].seconds),
      ratios[i].toFixed(2),
    ]),
    ["geometric mean", "", "", `**${mean.toFixed(2)}**`],
  ];
  return rows.map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

export const SCALINGS = [
  {
    name: "scaling-threads",
    title: "More threads",
    run: (settings: Settings) =>
      compare(["1 thread", `${settings.threads} threads`], { ...settings, threads: 1 }, settings),
  },
  {
    name: "scaling-rows",
    title: "Ten times the rows",
    run: (settings: Settings) =>
      compare(["the rows", "ten times"], settings, { ...settings, rows: 10 * settings.rows }),
  },
];
