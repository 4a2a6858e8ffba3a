// biome-ignore-all lint/correctness/noPrecisionLoss: these literals are 64-bit integers
// AssemblyScript. Writes dates and times as ISO 8601 does, for the years that have four digits.
import { POINT, putMillionths, putPadded, spreadDigits } from "./digits";

export const FIRST_DAY: i64 = -719_528;
export const DAY_COUNT: i64 = 3_652_425;
export const MICROS_PER_DAY: i64 = 86_400_000_000;

const DAYS_PER_ERA: u32 = 146_097;
/** Years are counted from March, so that a leap day comes last, and from an era early, so that none is negative. */
const ERA_START_TO_FIRST_DAY: u32 = DAYS_PER_ERA - 60;
/** `0000-00-` and `00:00:00`, to which digits are added. */
const YEAR_AND_MONTH: u64 = 0x2d30302d30303030;
const CLOCK: u64 = 0x30303a30303a3030;
const LETTER_T = 0x54;
const LETTER_Z = 0x5a;

/** `days` counts from `FIRST_DAY`. */
export function putDate(to: usize, days: u32): usize {
  const quarterDays = (days + ERA_START_TO_FIRST_DAY) * 4 + 3;
  const century = quarterDays / DAYS_PER_ERA;
  const inCentury = (quarterDays % DAYS_PER_ERA) | 3;
  const dayOfYear = (inCentury % 1461) >> 2;
  const fromMarch = (dayOfYear * 5 + 2) / 153;
  const day = dayOfYear - (fromMarch * 153 + 2) / 5 + 1;
  const isNextYear = u32(fromMarch >= 10);
  const year = century * 100 + inCentury / 1461 + isNextYear - 400;
  const digits = inline.always(spreadDigits(year * 10_000 + (fromMarch + 3 - isNextYear * 12) * 100 + day));
  store<u64>(to, YEAR_AND_MONTH | (digits & 0xffffffff) | ((digits & 0xffff00000000) << 8));
  store<u16>(to, u32(digits >> 48) | 0x3030, 8);
  return to + 10;
}

/** `time` is the microseconds since midnight, and `nanos` are those past them. */
export function putTime(to: usize, time: u64, nanos: u32): usize {
  const seconds = u32(time / 1_000_000);
  const digits = inline.always(spreadDigits((seconds / 3600) * 10_000 + ((seconds / 60) % 60) * 100 + (seconds % 60)));
  const hours = (digits >> 16) & 0xffff;
  store<u64>(to, CLOCK | hours | ((digits >> 8) & 0xffff000000) | (digits & 0xffff000000000000));
  const micros = u32(time - u64(seconds) * 1_000_000);
  if (nanos === 0) return inline.always(putMillionths(to + 8, micros));
  store<u8>(to, POINT, 8);
  return putPadded(to + 9, micros * 1000 + nanos, 9) - usize(nanos % 10 === 0) - usize(nanos % 100 === 0);
}

/** `micros` counts from the start of `FIRST_DAY`. */
export function putTimestamp(to: usize, micros: u64, nanos: u32): usize {
  const days = micros / u64(MICROS_PER_DAY);
  to = inline.always(putDate(to, u32(days)));
  store<u8>(to, LETTER_T);
  to = inline.always(putTime(to + 1, micros - days * u64(MICROS_PER_DAY), nanos));
  store<u8>(to, LETTER_Z);
  return to + 1;
}
