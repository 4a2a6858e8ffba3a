/**
 * Samples a source of many files. Most are like the ones before, and the scan's own parser shows that a hundred times
 * sooner than inference does. Only a file that could change a type or a column is studied, so the result is the same.
 */

import type { InspectContext } from "../../../compiler/lower/connector.js";
import { whileBusy } from "../../../runtime/backends/local/workers/tiering.js";
import type { RowParser } from "../../../runtime/formats/text/scan.js";
import { TextWindow } from "../../../runtime/formats/text/window.js";
import { Region } from "../../../runtime/kernels/heap.js";
import type { FileSet } from "./format.js";
import { FILES_STUDIED, type Sampler, sampleFiles } from "./text-files.js";

/** What the files that were studied lead one to expect of the others. */
export interface Expectation<Result> {
  /** Equal for two expectations of the same types. */
  readonly key: string;
  /** Undefined unless the file's sample is as expected. */
  match(sample: Sampler, position: number): Promise<Result | undefined>;
}

type Study<Studied> = (sample: Sampler, position: number) => Promise<Studied>;
type Expect<Studied, Matched> = (studied: readonly Studied[]) => Promise<Expectation<Matched>>;

/** Up to this many files are all studied. Of more, about half as many are, evenly spread, for their statistics. */
const FEW_FILES = 32;
const FILES_IN_ROUND = 64;

/** Gives a result for each file, from `study` or from the last expectation. */
export function studyFiles<Studied, Matched>(
  set: FileSet,
  context: InspectContext,
  study: Study<Studied>,
  expect: Expect<Studied, Matched>,
): Promise<(Studied | Matched)[]> {
  if (set.files.length <= FEW_FILES) return sampleFiles(set, context, study);
  return whileBusy(() => studyMany(set, context, study, expect));
}

async function studyMany<Studied, Matched>(
  set: FileSet,
  context: InspectContext,
  study: Study<Studied>,
  expect: Expect<Studied, Matched>,
): Promise<(Studied | Matched)[]> {
  const { length } = set.files;
  const positions = [...set.files.keys()];
  const spacing = Math.ceil((2 * length) / FEW_FILES);
  const studied = new Map((await sampleFiles(set, context, study, positions.slice(0, FILES_STUDIED))).entries());
  const matched = new Map<number, { readonly key: string; readonly result: Matched }>();
  const expectNow = async (): Promise<Expectation<Matched> & { readonly basis: number }> => ({
    ...(await expect(positions.flatMap((position) => studied.get(position) ?? []))),
    basis: studied.size,
  });

  let expected = await expectNow();
  const visit = async (sample: Sampler, position: number): Promise<void> => {
    const result = (length - 1 - position) % spacing === 0 ? undefined : await expected.match(sample, position);
    if (result === undefined) studied.set(position, await study(sample, position));
    else matched.set(position, { key: expected.key, result });
  };
  // A file that matched is looked at again if a later one changes the types.
  for (;;) {
    const open = positions.filter((position) => !studied.has(position) && matched.get(position)?.key !== expected.key);
    if (open.length === 0) break;
    for (let done = 0; done < open.length; done += FILES_IN_ROUND) {
      await sampleFiles(set, context, visit, open.slice(done, done + FILES_IN_ROUND));
      if (studied.size >= 2 * expected.basis + FILES_STUDIED) expected = await expectNow();
    }
    if (studied.size > expected.basis && studied.size < length) expected = await expectNow();
  }
  return positions.map((position) => studied.get(position) ?? (matched.get(position)?.result as Matched));
}

/** The rows in some text and the bytes that they take. Undefined if it has none, or one that would stop a scan. */
export async function measureRows(
  text: Buffer,
  endsFile: boolean,
  makeParser: (region: Region) => RowParser,
): Promise<{ rows: number; bytes: number } | undefined> {
  const region = new Region();
  try {
    const parser = makeParser(region);
    const window = await TextWindow.over(text, parser.cutsAtLines, region);
    window.last = endsFile;
    let rows = 0;
    for (let count = 1; count > 0 && !parser.stop; rows += count) count = parser.fill(window);
    return parser.stop || rows === 0 ? undefined : { rows, bytes: window.at };
  } finally {
    region.release();
  }
}
