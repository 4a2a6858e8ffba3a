/** Programs over data of awkward shapes, each some times larger than a limit of 300 MB. */

export interface Shape {
  /** Writes an input, in a run of its own that has no limit. */
  readonly setUp?: string;
  /** The same for DuckDB, whose pages hold up to 100 MB. */
  readonly setUpSql?: string;
  readonly program: string;
  /** For a program that writes: what gives the row to check. */
  readonly check?: string;
  readonly expected: Readonly<Record<string, number>>;
}

/** `functions.ts`, beside the programs. */
export const FUNCTIONS = `
export const grow = (i: number): string => String(i % 10).repeat(i < 9000 ? 1 : 500_000);
export const growLater = async (i: number): Promise<string> => grow(i);
`;

const WIDTH = 2000;
const WIDE_ROWS = 20_000;
const LAST = `c${WIDTH - 1}`;

const listed = (count: number, item: (i: number) => string): string =>
  Array.from({ length: count }, (_, i) => item(i)).join(", ");
const sumBelow = (count: number): number => (count * (count - 1)) / 2;

/** `k` is a permutation of `i`, and `s` a text of so many bytes that sorts as `k` does. */
function cells(rows: number, bytes: number): string {
  return `from range(${rows}, partitions: 4) | derive(k = i * 7919 % ${rows})
    | derive(s = pad_end(pad_start(string(k), 8, "0"), ${bytes}, "ab"))`;
}

/** Each column is a permutation of `i`. */
function wide(rows: number): string {
  return `from range(${rows}, partitions: 4) | derive(${listed(WIDTH, (c) => `c${c} = (i * 7919 + ${c}) % ${rows}`)})`;
}

function written(program: string, file: string, totals: string, expected: Shape["expected"]): Shape {
  const format = file.split(".")[1];
  const check = `from ${format}("${file}") | ${totals}`;
  return { program: `${program} | write(${format}("${file}"))`, check, expected };
}

/** For a program that gives `s`. */
function text(program: string, rows: number, bytes: number, file = "out.arrow"): Shape {
  return written(program, file, "agg(rows = count(), bytes = sum(length(s)))", { rows, bytes });
}

function sorted(program: string, rows: number, column: string): Shape {
  const totals = `select(${column}) | derive(place = over(row_number())) | agg(right = count(where: ${column} == place - 1))`;
  return written(program, "out.arrow", totals, { right: rows });
}

function columns(program: string, rows: number, file = "out.arrow"): Shape {
  return written(program, file, `agg(rows = count(), last = sum(${LAST}))`, { rows, last: sumBelow(rows) });
}

const GROWN_BYTES = 9000 + 1000 * 500_000;

const calling = (name: string): Shape =>
  text(`import { ${name} } from "./functions.ts"\nfrom range(10000) | select(s = ${name}(i))`, 10_000, GROWN_BYTES);

const largePages = (compression: string, rows: number, bytes: number): Shape => ({
  setUpSql: `copy (select i, repeat(md5(i::varchar), ${bytes / 32}) s from range(${rows}) t(i)) to 'in.parquet'
    (compression ${compression})`,
  ...text('from parquet("in.parquet")', rows, rows * bytes),
});

export const SHAPES: Readonly<Record<string, Shape>> = {
  "cells: joining to 1 MB": text(
    `let large = ${cells(20, 1e6)} | select(k, s)
    from range(1000, partitions: 2) | derive(k = i % 20) | join(large, on: k)`,
    1000,
    1e9,
  ),
  "cells: joining 50 kB on both sides": text(
    `let other = ${cells(6000, 50e3)} | select(k, t = s)\n${cells(6000, 50e3)} | join(other, on: k)`,
    6000,
    300e6,
  ),
  "cells: exploding beside 500 kB": text(
    `${cells(20, 500e3)} | derive(l = split(repeat("a,", 99), ",")) | explode(l)`,
    2000,
    1e9,
  ),
  "cells: making 1 MB": text(cells(600, 1e6), 600, 600e6, "out.parquet"),
  "cells: making them abruptly": text(
    'from range(10000) | select(s = repeat("a", if(i < 9000, 1, 500000)))',
    10_000,
    GROWN_BYTES,
  ),
  "cells: making them on the way to a filter": {
    program: 'from range(3000) | filter(ends_with(pad_start(string(i), 300000, "x"), "7")) | agg(rows = count())',
    expected: { rows: 300 },
  },
  "cells: a constant of 100 kB": text('from range(8000) | select(i, s = repeat("x", 100000))', 8000, 800e6),
  "cells: from a function": calling("grow"),
  "cells: from an async function": calling("growLater"),
  "cells: from `list` and `join_text`": text(
    `${cells(600_000, 1000)} | groupby(g = k % 600) | agg(s = join_text(list(s), ""))`,
    600,
    600e6,
  ),
  "cells: sorting 50 kB": sorted(`${cells(12_000, 50e3)} | sort(k)`, 12_000, "k"),
  "cells: sorting by 1 MB": sorted(`${cells(600, 1e6)} | sort(s)`, 600, "k"),
  "cells: `lag` of 500 kB": text(
    `${cells(1200, 500e3)} | select(s = over(lag(s), by: k % 10, order: k))`,
    1200,
    1190 * 500e3,
  ),

  "keys: sorting by 2 kB": sorted(`${cells(300_000, 2000)} | sort(s)`, 300_000, "k"),
  "keys: grouping by 2 kB": text(`${cells(300_000, 2000)} | groupby(s) | agg(n = count())`, 300_000, 600e6),
  "keys: joining on 2 kB": text(
    `let other = ${cells(150_000, 2000)} | select(j = i, s)\n${cells(150_000, 2000)} | join(other, on: s)`,
    150_000,
    300e6,
  ),
  "keys: `partition_by` with 3,000": {
    program: `from range(600000, partitions: 2) | derive(k = i % 3000, ${listed(8, (c) => `c${c} = concat("row ", i * ${c + 1})`)})
      | write(parquet("out/", partition_by: [k]))`,
    check: 'from parquet("out/") | agg(right = count(where: k == i % 3000))',
    expected: { right: 600_000 },
  },

  "columns: sorting 2,000": sorted(`${wide(WIDE_ROWS)} | sort(${LAST})`, WIDE_ROWS, LAST),
  "columns: grouping 2,000": columns(
    `${wide(4000)} | groupby(i) | agg(${listed(WIDTH, (c) => `c${c} = sum(c${c})`)})`,
    4000,
  ),
  "columns: joining to 2,000": columns(
    `let other = ${wide(WIDE_ROWS)}\nfrom range(${WIDE_ROWS}) | join(other, on: i)`,
    WIDE_ROWS,
  ),
  ...Object.fromEntries(
    ["parquet", "arrow", "csv", "jsonl"].map((format) => [
      `columns: writing 2,000 as \`${format}\``,
      columns(wide(WIDE_ROWS), WIDE_ROWS, `out.${format}`),
    ]),
  ),

  "files: Parquet pages of 100 MB, Snappy": largePages("snappy", 250_000, 3200),
  "files: Parquet cells of 320 kB, zstd": largePages("zstd", 2000, 320e3),
  "files: Parquet pages of 100 MB, delta encoded": largePages("zstd, parquet_version v2", 250_000, 3200),
  "files: 30,000 of CSV": {
    setUp:
      'from range(600000, partitions: 1) | derive(k = i % 30000, s = concat("row ", i)) | write(csv("in/", partition_by: [k]))',
    program: 'from csv("in/") | agg(rows = nunique(s))',
    expected: { rows: 600_000 },
  },
  "files: a Parquet row group of 2,000 columns": {
    setUpSql: `copy (select ${listed(WIDTH, (c) => `(i * 7919 + ${c}) % ${WIDE_ROWS} c${c}`)} from range(${WIDE_ROWS}) t(i))
      to 'in.parquet'`,
    ...columns('from parquet("in.parquet")', WIDE_ROWS),
  },
  "files: Arrow batches of 64 MB, LZ4": {
    setUp: `${cells(600_000, 1000)} | write(arrow("in.arrow", compression: "lz4"))`,
    ...text('from arrow("in.arrow")', 600_000, 600e6),
  },
};
