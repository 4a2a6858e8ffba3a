// Random tables. A block of seeds shares a few, so that each is loaded and written once for many pipelines.
import { Choices } from "../support/choices.js";
import { DOMAINS, type Domain, MOST_VALUES } from "./domains.js";

export interface TableColumn {
  readonly name: string;
  readonly domain: Domain;
  readonly cells: readonly (string | null)[];
  /** How often its commonest value occurs. */
  readonly repeats: number;
}

export interface RandomTable {
  /** All else follows from it. */
  readonly name: string;
  readonly rows: number;
  readonly columns: readonly TableColumn[];
}

export const BLOCK_SEEDS = 100;

/** One block in four runs as users' programs do. */
export function hasLowThresholds(seed: number): boolean {
  return Math.floor(seed / BLOCK_SEEDS) % 4 !== 0;
}

/** The least and most rows of each of a block's tables. */
const SIZES = { t0: [0, 12], t1: [8, 30], t2: [40, 150], t3: [100, 300], t4: [250, 700], t5: [17_000, 25_000] };

/** For each row, which of `count` values it has. */
function spread(choices: Choices, rows: number, count: number): (row: number) => number {
  let current = 0;
  const even = (): number => choices.below(count);
  return choices.pick<(row: number) => number>([
    even,
    even,
    (row) => (row * 7919) % count,
    (row) => Math.floor((row * count) / rows),
    (row) => count - 1 - Math.floor((row * count) / rows),
    () => (choices.oneIn(4) ? even() : 0),
    () => (current = choices.oneIn(20) ? even() : current),
    // What a task learns from its first batches is wrong for the later ones.
    (row) => choices.below(1 + count * (row / rows) ** 4),
  ]);
}

/** Whether something rare befalls each row: never, now and then, often, or in one stretch. */
function incidence(choices: Choices, rows: number): (row: number) => boolean {
  const start = choices.below(rows);
  return choices.pick<(row: number) => boolean>([
    () => false,
    () => false,
    () => choices.oneIn(7),
    () => choices.oneIn(7),
    () => choices.oneIn(2 + (rows >> 1)),
    (row) => row >= start && row < start + rows / 3,
  ]);
}

/** Equal values can be spelled apart, as 0 and -0.0 are. This gives them one spelling, which others may share. */
function spellingOf({ kind }: Domain, cell: string): string {
  if (kind === "float" || kind === "decimal") return String(Number(cell));
  if (kind.startsWith("time")) return cell.split(".")[0];
  return kind === "duration" ? "" : cell.replaceAll(" ", "");
}

function randomColumn(choices: Choices, name: string, domain: Domain, rows: number): TableColumn {
  const count = Math.min(MOST_VALUES, choices.pick([3, 20, 1 + (rows >> 2), 1 + rows, 1 + rows, 1 + 2 * rows]));
  const [place, isNull] = [spread(choices, rows, count), incidence(choices, rows)];
  const isEdge = choices.oneIn(rows <= 30 ? 2 : 12) ? () => true : incidence(choices, rows);
  const times = new Map<string, number>();
  let repeats = 1;
  const cells = Array.from({ length: rows }, (_, row) => {
    if (isNull(row)) return null;
    const cell = isEdge(row) ? choices.pick(domain.edges) : domain.nth(place(row));
    const key = spellingOf(domain, cell);
    times.set(key, (times.get(key) ?? 0) + 1);
    repeats = Math.max(repeats, times.get(key) as number);
    return cell;
  });
  return { name, domain, cells, repeats };
}

export function randomTable(block: number, size: keyof typeof SIZES): RandomTable {
  const name = `${size}_${block}`;
  const choices = new Choices(`table ${name}`);
  const [least, most] = SIZES[size];
  const rows = least + choices.below(most - least + 1);
  // The tables of a block have some domains in common, which makes them worth joining.
  const ofBlock = new Choices(`block ${block}`);
  const common = [DOMAINS[0], ofBlock.pick(DOMAINS), ofBlock.pick(DOMAINS)];
  const domains = [...common, ...choices.times(5, () => choices.pick(DOMAINS))];
  return { name, rows, columns: domains.map((domain, i) => randomColumn(choices, `x${i}`, domain, rows)) };
}

const made = new Map<string, RandomTable>();

/** One of the tables of a seed's block. */
export function pickTable(choices: Choices, seed: number): RandomTable {
  const isLarge = !hasLowThresholds(seed) && choices.oneIn(100);
  const size = isLarge ? "t5" : choices.pick(["t0", "t1", "t1", "t2", "t2", "t3", "t3", "t4"] as const);
  const block = Math.floor(seed / BLOCK_SEEDS);
  const name = `${size}_${block}`;
  if (!made.has(name)) {
    for (const other of made.keys()) if (!other.endsWith(`_${block}`)) made.delete(other);
    made.set(name, randomTable(block, size));
  }
  return made.get(name) as RandomTable;
}
