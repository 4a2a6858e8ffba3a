// Summarises web server logs in the Common Log Format, plain or compressed:
//
//   npx tsx examples/log-analysis.ts "examples/logs/*"
import { compute } from "tdq";
import { readText } from "tdq/bag";

interface Request {
  readonly host: string;
  readonly path: string;
  readonly status: number;
  readonly bytes: number;
}

const LINE = /^(\S+) \S+ \S+ \[[^\]]+\] "\S+ ([^\s?]+)[^"]*" (\d{3}) (\d+|-)/;

function parse(line: string): Request | null {
  const match = LINE.exec(line);
  return match && { host: match[1], path: match[2], status: Number(match[3]), bytes: Number(match[4]) || 0 };
}

const parsed = readText(process.argv[2] ?? "examples/logs/*").map(parse);
const requests = parsed.filter((request) => request !== null);

// One graph, so each line is read and parsed once.
const [unreadable, visitors, popular, statuses] = await compute(
  parsed.filter((request) => request === null).count(),
  requests.pluck("host").distinct().count(),
  requests
    .pluck("path")
    .frequencies()
    .topK(3, ([path, count]) => [count, path]),
  requests
    .toFrame({ schema: { status: "int", bytes: "int" } })
    .groupby("status")
    .agg((c) => ({ bytes: c.bytes.sum() }))
    .sort("status"),
);

console.log(`${visitors} visitors; ${unreadable} unreadable lines`);
for (const [path, count] of popular) console.log(`${path}: ${count} requests`);
for (const { status, bytes } of statuses.toRows()) console.log(`status ${status}: ${bytes} bytes`);
