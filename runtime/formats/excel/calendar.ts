// A sheet holds a time as a serial number: days since an epoch, with the time of day as the fraction.
import { daysFromCivil, MICROS_PER_DAY } from "../../vector/values/calendar.js";

/**
 * `1900` is Excel's, which starts with 1900-01-01 as 1, and counts a 29 February in that year. LibreOffice's `1899` agrees
 * with it from March 1900 on, and has no such day.
 */
export type Epoch = 1899 | 1900 | 1904;

/** The days that Excel shows, counted from 1970. */
export const FIRST_DAY: number = daysFromCivil(1900, 1, 1);
export const LAST_DAY: number = daysFromCivil(9999, 12, 31);

const START_1899 = daysFromCivil(1899, 12, 30);
const START_1904 = daysFromCivil(1904, 1, 1);
const FALSE_LEAP_DAY = 60;

/** The day of a whole serial number. Undefined for Excel's 0 January and 29 February 1900. */
export function dayOfSerial(serial: number, epoch: Epoch): number | undefined {
  if (epoch === 1904) return START_1904 + serial;
  // Excel has no dates below 0, and all who do count them as LibreOffice does.
  if (serial > FALSE_LEAP_DAY || serial < 0 || epoch === 1899) return START_1899 + serial;
  return serial === 0 || serial === FALSE_LEAP_DAY ? undefined : START_1899 + serial + 1;
}

/** In Excel's epoch of 1900. */
export function serialOfDay(day: number): number {
  const serial = day - START_1899;
  return serial > FALSE_LEAP_DAY ? serial : serial - 1;
}

/** Programs store times with 15 to 17 digits, of which those past the millisecond are noise. */
export const MILLISECOND = 1000;
/** Below this serial number, which is in 2079, a double tells microseconds apart. */
const FINE_SERIALS = 65_536;
/** Numbers outside these are no times, whatever their format: they would be before the year 1, or after 9999. */
export const FIRST_SERIAL = -693_593;
export const END_SERIAL = 2_958_466;

/** The microseconds in a serial number's fraction, which can round up to a whole day. `isExact` if tdq wrote it. */
export function timeOfSerial(serial: number, isExact: boolean): number {
  const step = isExact && Math.abs(serial) < FINE_SERIALS ? 1 : MILLISECOND;
  return step * Math.round(((serial - Math.floor(serial)) * MICROS_PER_DAY) / step);
}
