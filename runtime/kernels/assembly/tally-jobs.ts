// AssemblyScript. Does a batch's counts, sums and extremes by group together, a strip of rows at a time, so that a group's
// state misses the cache only once.
import { offer } from "./extremes";
import { nullsAt } from "./shared/batch";
import { slotsOfFour } from "./shared/slots";
import { count, sumFloats } from "./tallies";

// A job is six words: its kind, `slots`, `values`, `valid`, whether `zero` is -0, and room for the address of a strip's terms.
export const COUNT = 0;
export const SUM = 1;
export const LEAST = 2;
export const GREATEST = 3;
export const JOB_WORDS = 6;
const JOB_BYTES: usize = 4 * JOB_WORDS;
const LONGEST_RUN: usize = 4;
/** The states of so many rows stay in the first cache. */
const STRIP_ROWS: usize = 256;
const STRIP_BYTES: usize = 8 * STRIP_ROWS;
/** The terms of a count. */
const ONES = memory.data(i32(STRIP_BYTES), 16);
/** The terms of each job of a run that has nulls. */
const FILLED = memory.data(i32(LONGEST_RUN * STRIP_BYTES), 16);

function slotsOf(job: usize): usize {
  return load<usize>(job, 4);
}

function validOf(job: usize): usize {
  return load<usize>(job, 12);
}

/** Terms with nulls have had their `zero` added already. */
function zeroOf(job: usize): f64 {
  return load<u32>(job, 16) | validOf(job) ? -0.0 : 0;
}

function termsOf(job: usize): usize {
  return load<usize>(job, 20);
}

/** Finds a job's terms for a strip. A null becomes a term that changes nothing, which costs less than leaving it out. */
function loadTerms(job: usize, first: usize, length: usize, room: usize): void {
  const kind = load<i32>(job);
  const valid = validOf(job);
  const values = kind === COUNT ? ONES : load<usize>(job, 8) + (first << 3);
  store<usize>(job, valid ? room : values, 20);
  if (!valid) return;
  const neutral = f64x2.splat(kind === LEAST ? NaN : kind === GREATEST ? -Infinity : -0.0);
  const zeros = f64x2.splat(kind === SUM && !load<u32>(job, 16) ? 0 : -0.0);
  for (let row: usize = 0; row < length; row += 4) {
    const nulls = inline.always(nullsAt(valid, first + row));
    const at = row << 3;
    const lower = f64x2.add(v128.load(values + at), zeros);
    const upper = f64x2.add(v128.load(values + at, 16), zeros);
    v128.store(room + at, v128.bitselect(neutral, lower, i64x2.extend_low_i32x4_s(nulls)));
    v128.store(room + at, v128.bitselect(neutral, upper, i64x2.extend_high_i32x4_s(nulls)), 16);
  }
}

function increasePair(slot: usize, terms: v128, zeros: v128): void {
  v128.store(slot, f64x2.add(v128.load(slot), f64x2.add(terms, zeros)));
}

function zerosOf(job: usize): v128 {
  return f64x2.replace_lane(f64x2.splat(zeroOf(job)), 1, zeroOf(job + JOB_BYTES));
}

/** Adds to the neighbouring slots of one row. `second` is for the third slot, or the third and fourth. */
function increaseRun(slot: usize, sums: usize, first: v128, second: v128, zeros: v128, laterZeros: v128): void {
  inline.always(increasePair(slot, first, zeros));
  if (sums === 4) inline.always(increasePair(slot + 16, second, laterZeros));
  if (sums === 3) store<f64>(slot, load<f64>(slot, 16) + f64x2.extract_lane(f64x2.add(second, laterZeros), 0), 16);
}

/** Does two to four sums whose slots lie side by side, at little more than the cost of one. Leaves up to three rows. */
function sumRun(job: usize, sums: usize, stride: usize, groups: usize, length: usize): usize {
  const slots = slotsOf(job);
  const later = sums > 2 ? job + 2 * JOB_BYTES : job;
  const a = termsOf(job);
  const b = termsOf(job + JOB_BYTES);
  const c = termsOf(later);
  const d = sums === 4 ? termsOf(later + JOB_BYTES) : c;
  const zeros = zerosOf(job);
  const laterZeros = sums === 4 ? zerosOf(later) : f64x2.splat(zeroOf(later));
  let row: usize = 0;
  for (let at: usize = 0; row + 4 <= length; row += 4, at += 32) {
    const four = inline.always(slotsOfFour(slots, stride, groups, row));
    const a01 = v128.load(a + at);
    const b01 = v128.load(b + at);
    const c01 = sums > 2 ? v128.load(c + at) : a01;
    const d01 = sums > 3 ? v128.load(d + at) : c01;
    const a23 = v128.load(a + at, 16);
    const b23 = v128.load(b + at, 16);
    const c23 = sums > 2 ? v128.load(c + at, 16) : a23;
    const d23 = sums > 3 ? v128.load(d + at, 16) : c23;
    inline.always(
      increaseRun(
        i32x4.extract_lane(four, 0),
        sums,
        v128.shuffle<f64>(a01, b01, 0, 2),
        v128.shuffle<f64>(c01, d01, 0, 2),
        zeros,
        laterZeros,
      ),
    );
    inline.always(
      increaseRun(
        i32x4.extract_lane(four, 1),
        sums,
        v128.shuffle<f64>(a01, b01, 1, 3),
        v128.shuffle<f64>(c01, d01, 1, 3),
        zeros,
        laterZeros,
      ),
    );
    inline.always(
      increaseRun(
        i32x4.extract_lane(four, 2),
        sums,
        v128.shuffle<f64>(a23, b23, 0, 2),
        v128.shuffle<f64>(c23, d23, 0, 2),
        zeros,
        laterZeros,
      ),
    );
    inline.always(
      increaseRun(
        i32x4.extract_lane(four, 3),
        sums,
        v128.shuffle<f64>(a23, b23, 1, 3),
        v128.shuffle<f64>(c23, d23, 1, 3),
        zeros,
        laterZeros,
      ),
    );
  }
  return row;
}

/** How many jobs from this one on can be done as a run of sums, or 1. */
function lengthOfRun(job: usize, end: usize): usize {
  let sums: usize = 0;
  for (let next = job; next < end && sums < LONGEST_RUN; next += JOB_BYTES, sums++) {
    if (load<i32>(next) > SUM || slotsOf(next) !== slotsOf(job) + (sums << 3)) break;
  }
  return max<usize>(sums, 1);
}

function doJob(job: usize, slots: usize, stride: usize, groups: usize, length: usize, terms: usize): void {
  const kind = load<i32>(job);
  if (kind > SUM) offer(slots, stride, groups, 0, length, terms, kind === LEAST);
  else if (kind === COUNT && !validOf(job)) count(slots, stride, groups, 0, length);
  else sumFloats(slots, stride, groups, 0, length, terms, zeroOf(job));
}

function isOneGroup(groups: usize, length: usize): bool {
  const first = v128.load32_splat(groups);
  let at: usize = 0;
  while (at < length << 2 && !v128.any_true(v128.xor(v128.load(groups + at), first))) at += 16;
  return at === length << 2;
}

/** Keeps each state in a register. In memory, each row of sorted keys would wait for the last one's write. */
function doStripOfOneGroup(jobs: usize, jobsEnd: usize, offset: usize, first: usize, length: usize): void {
  for (let job = jobs; job < jobsEnd; job += JOB_BYTES) {
    loadTerms(job, first, length, FILLED);
    doJob(job, slotsOf(job) + offset, 0, 0, length, termsOf(job));
  }
}

function doStrip(jobs: usize, jobsEnd: usize, stride: usize, groups: usize, first: usize, length: usize): void {
  for (let job = jobs; job < jobsEnd; ) {
    const size = lengthOfRun(job, jobsEnd);
    for (let i: usize = 0; i < size; i++) loadTerms(job + i * JOB_BYTES, first, length, FILLED + i * STRIP_BYTES);
    let done: usize = 0;
    if (size === 2) done = inline.always(sumRun(job, 2, stride, groups, length));
    else if (size === 3) done = inline.always(sumRun(job, 3, stride, groups, length));
    else if (size === 4) done = inline.always(sumRun(job, 4, stride, groups, length));
    for (const end = job + size * JOB_BYTES; job < end; job += JOB_BYTES) {
      if (done < length)
        doJob(job, slotsOf(job), stride, groups + (done << 2), length - done, termsOf(job) + (done << 3));
    }
  }
}

export function doJobs(jobs: usize, jobCount: i32, stride: usize, allGroups: usize, allRows: usize): void {
  for (let at: usize = 0; at < STRIP_BYTES; at += 8) store<f64>(ONES + at, 1);
  const jobsEnd = jobs + JOB_BYTES * jobCount;
  for (let first: usize = 0; first < allRows; first += STRIP_ROWS) {
    const length = min(STRIP_ROWS, allRows - first);
    const groups = allGroups + (first << 2);
    if (isOneGroup(groups, length)) doStripOfOneGroup(jobs, jobsEnd, load<u32>(groups) * stride, first, length);
    else doStrip(jobs, jobsEnd, stride, groups, first, length);
  }
}
