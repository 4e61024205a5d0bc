/* The functions of times, which are milliseconds since 1970. Those near the calendar's ends are left to the host. */
import { VALUE_BYTES, VALUE_SCALE } from '../../memory-map';
import {
  DAY,
  DAY_OF_WEEK,
  HOUR,
  MINUTE,
  MONTH,
  TRUNCATE_TIME,
  UNIT_DAY,
  UNIT_HOUR,
  UNIT_MILLISECOND,
  UNIT_MINUTE,
  UNIT_MONTH,
  UNIT_SECOND,
  UNIT_WEEK,
  YEAR,
  ZONE_DAY_BYTES,
  ZONE_DAYS,
  ZONE_OFFSET,
} from '../../operations';
import { DAYS_TO_1970, dateInEra, daysSince1970, ERA_DAYS, floorDivide } from '../values/dates';
import { powerOfTen, storeValue } from '../values/numbers';
import { fits, scaleOf, valueAt } from './operands';

export const DAY_MS: u64 = 86_400_000;
/** Here times count from 1 March of year 0, a Wednesday: none is negative, and each leap day ends its year. */
export const MS_TO_1970: i64 = DAYS_TO_1970 * i64(DAY_MS);
const FIRST_MS: i64 = 366 * i64(DAY_MS);
const LAST_MS: i64 = MS_TO_1970 + 253_402_300_799_999;
/** Of a millisecond. */
const MAX_DECIMALS: u32 = 6;

/** Whole milliseconds since that day, or zero for a time that is left to the host. */
export function sinceYearZero(value: usize): u64 {
  const scale = scaleOf(value);
  if (scale > MAX_DECIMALS) return 0;
  const digits = load<i64>(value);
  const ms = (scale === 0 ? digits : floorDivide(digits, i64(powerOfTen(scale)))) + MS_TO_1970;
  return u64(ms - FIRST_MS) > u64(LAST_MS - FIRST_MS) ? 0 : u64(ms);
}

/** The year, the month and the day, as 16, 8 and 8 bits. */
export function dateOf(days: u32): u32 {
  return inline.always(dateInEra(days % ERA_DAYS)) + (((days / ERA_DAYS) * 400) << 16);
}

function unitMs(unit: u32): u64 {
  if (unit === UNIT_SECOND) return 1000;
  if (unit === UNIT_MINUTE) return 60_000;
  if (unit === UNIT_HOUR) return 3_600_000;
  if (unit === UNIT_MILLISECOND) return 1;
  return unit === UNIT_WEEK ? 7 * DAY_MS : DAY_MS;
}

function startOfUnit(ms: u64, unit: u32): i64 {
  if (unit <= u32(UNIT_DAY)) return i64(ms - (ms % inline.always(unitMs(unit)))) - MS_TO_1970;
  const days = u32(ms / DAY_MS);
  if (unit === UNIT_WEEK) return i64(u64(days - ((days + 2) % 7)) * DAY_MS) - MS_TO_1970;
  const date = dateOf(days);
  return daysSince1970(date >> 16, unit === UNIT_MONTH ? (date >> 8) & 0xff : 1, 1) * i64(DAY_MS);
}

function partOf(operation: i32, ms: u64): u32 {
  if (operation === MINUTE) return u32((ms / 60_000) % 60);
  if (operation === HOUR) return u32((ms / 3_600_000) % 24);
  const days = u32(ms / DAY_MS);
  if (operation === DAY_OF_WEEK) return ((days + 2) % 7) + 1;
  const date = dateOf(days);
  if (operation === YEAR) return date >> 16;
  if (operation === MONTH) return (date >> 8) & 0xff;
  if (operation !== DAY) unreachable();
  return date & 0xff;
}

/** `option` is a unit, or a zone's table. */
export function calculateTime(operation: i32, option: u32, value: usize, to: usize): bool {
  const ms = inline.always(sinceYearZero(value));
  if (ms === 0) return false;
  if (operation === TRUNCATE_TIME) storeValue(to, inline.always(startOfUnit(ms, option)), 0);
  else if (operation !== ZONE_OFFSET) storeValue(to, partOf(operation, ms), 0);
  else {
    const day = i64(ms / DAY_MS) - DAYS_TO_1970;
    const entry = option + (u32(day) & (ZONE_DAYS - 1)) * ZONE_DAY_BYTES;
    if (load<f64>(entry) !== f64(day)) return false;
    const isChanged = f64(i64(ms) - MS_TO_1970) >= load<f64>(entry + 8);
    storeValue(to, i64(load<f64>(entry + (isChanged ? 24 : 16))), 0);
  }
  return true;
}

/** Whether it needs no calendar. */
export function isByClock(operation: i32, unit: u32): bool {
  return operation === HOUR || operation === MINUTE || (operation === TRUNCATE_TIME && unit <= u32(UNIT_DAY));
}

/**
 * Computes such an operation for as long as the times are from 1970 on and have the first one's scale, and returns the place in
 * the selection of the next row. The kernel exports it so that it is not inlined, as it needs the registers.
 */
export function calculateByClock(
  start: usize,
  last: usize,
  operation: i32,
  unit: u32,
  operand: u64,
  values: usize,
): usize {
  const scale: u32 = load<u16>(valueAt(operand, load<u32>(start)) + VALUE_SCALE);
  if (scale > MAX_DECIMALS) return start;
  const ms = unitMs(operation === HOUR ? UNIT_HOUR : operation === MINUTE ? UNIT_MINUTE : unit);
  const divisor = ms * powerOfTen(scale);
  const mostDigits = scale > 4 ? u64(i64.MAX_VALUE) : u64(LAST_MS - MS_TO_1970) * powerOfTen(scale);
  let place = start;
  for (; place < last; place += 4) {
    const row = load<u32>(place);
    const time = v128.load(valueAt(operand, row));
    const digits = u64(i64x2.extract_lane(time, 0));
    if (i16x8.extract_lane_u(time, 4) !== scale) break;
    if (digits > mostDigits) break;
    const units = digits / divisor;
    const outcome =
      operation === HOUR ? u64(u32(units) % 24) : operation === MINUTE ? u64(u32(units) % 60) : units * ms;
    v128.store(values + row * VALUE_BYTES, i64x2(outcome, 0));
  }
  return place;
}

/** `difference` is a value of milliseconds. Months and years have no one length, so they are not for this. */
export function countUnits(unit: u32, difference: usize): bool {
  if (scaleOf(difference) > MAX_DECIMALS) return false;
  storeValue(difference, load<i64>(difference) / i64(unitMs(unit) * powerOfTen(scaleOf(difference))), 0);
  return true;
}

export function fromUnixTime(seconds: usize, to: usize): bool {
  const digits = load<i64>(seconds);
  const scale = scaleOf(seconds);
  const factor = i64(powerOfTen(3 - min<u32>(scale, 3)));
  if (!fits(digits, factor)) return false;
  storeValue(to, digits * factor, max<u32>(scale, 3) - 3);
  return sinceYearZero(to) !== 0;
}
