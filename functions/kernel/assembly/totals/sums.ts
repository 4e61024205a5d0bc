/* Counts, sums and averages. In each loop, `first` is the accumulator of group 0, and those of others are `step` apart. */
import {
  MAX_SCALE,
  SCALE_IN_CELL,
  SCALE_WIDE,
  SELECTION,
  STATE_LONG,
  STATE_MISSING,
  STATE_READ,
  STATE_UNREAD,
  VALUE_BYTES,
  VALUE_DIGITS,
  VALUE_SCALE,
  VALUE_STATE,
  VALUE_WIDE_SCALE,
} from '../../memory-map';
import { SUM_HAS_HOST_PART, SUM_HIGH, SUM_SCALE } from '../../totals-layout';
import { denseRows, mark, selectionEnd } from '../selection';
import { powerOfTen, storeValue } from '../values/numbers';
import {
  bitsIn,
  divideWide,
  isWide,
  LOW_HALF,
  loadWide,
  MOST_BITS,
  scaleUp,
  setWide,
  wideHigh,
  wideLow,
} from '../values/wide';
import { idOf } from './groups';

/** Added to the word that starts with a sum's scale, this counts one more addend. */
const ONE_ADDEND: u64 = 0x100;
/** While its high half is within this, a sum has room for any value with nine more decimals. */
const ROOMY_HIGH: i64 = 1 << 56;
/** Of the selection. After so many rows, the quicker loop for values that are alike is tried again. */
const MIXED_STRETCH_BYTES: usize = 4 * 256;
const AVERAGE_DECIMALS: u32 = 12;

/** How many values of the batch could not be added so far. */
let markedRows: u32 = 0;

function addAlike(sum: usize, low: u64, high: i64): void {
  const lows = load<u64>(sum) + low;
  store<u64>(sum, lows);
  store<i64>(sum + SUM_HIGH, load<i64>(sum + SUM_HIGH) + high + i64(lows < low));
}

/** Returns false, with the sum's value unchanged, if 128 bits may not hold the outcome. It counts no addend. */
export function addToSum(sum: usize, low: u64, high: i64, scale: u32): bool {
  const flag = load<u8>(sum, SUM_SCALE) & SUM_HAS_HOST_PART;
  const ownScale: u32 = load<u8>(sum, SUM_SCALE) ^ flag;
  if (scale > ownScale) {
    if (!scaleUp(load<u64>(sum), load<i64>(sum, SUM_HIGH), scale - ownScale)) return false;
    store<u64>(sum, wideLow);
    store<i64>(sum, wideHigh, SUM_HIGH);
    store<u8>(sum, scale | flag, SUM_SCALE);
  } else if (inline.always(bitsIn(load<u64>(sum), load<i64>(sum, SUM_HIGH))) > MOST_BITS) return false;
  if (!inline.always(scaleUp(low, high, max(scale, ownScale) - scale))) return false;
  inline.always(addAlike(sum, wideLow, wideHigh));
  return true;
}

function countOne(at: usize): void {
  store<u64>(at, load<u64>(at) + 1);
}

export function addCounts(count: u32, ids: usize, first: usize, step: u32): void {
  let row: u32 = 0;
  for (const dense = denseRows(count); row < dense; row += 4) {
    const counts = i32x4.add(i32x4.splat(first), i32x4.mul(v128.load(ids + (row << 2)), i32x4.splat(step)));
    countOne(i32x4.extract_lane(counts, 0));
    countOne(i32x4.extract_lane(counts, 1));
    countOne(i32x4.extract_lane(counts, 2));
    countOne(i32x4.extract_lane(counts, 3));
  }
  for (let place = selectionEnd(row), last = selectionEnd(count); place < last; place += 4) {
    countOne(first + idOf(ids, load<u32>(place)) * step);
  }
}

/** Counts the value unless it is missing. Returns false if it cannot add it. */
function addValue(sum: usize, value: usize): bool {
  const state = load<u8>(value + VALUE_STATE);
  if (state === STATE_MISSING) return true;
  store<u64>(sum + SUM_SCALE, load<u64>(sum + SUM_SCALE) + ONE_ADDEND);
  const digits = load<i64>(value);
  if (state === STATE_READ) return addToSum(sum, u64(digits), digits >> 63, load<u8>(value + VALUE_SCALE));
  if (!isWide(value)) return false;
  const scale = loadWide(value);
  return addToSum(sum, wideLow, wideHigh, scale);
}

/** Adds values that have their sum's scale, up to any other. Returns its place in the selection. */
function addAlikeValues(start: usize, last: usize, ids: usize, first: usize, step: u32, values: usize): usize {
  let place = start;
  for (; place < last; place += 4) {
    const row = load<u32>(place);
    const value = v128.load(values + row * VALUE_BYTES);
    const sum = first + idOf(ids, row) * step;
    const scaleAndCount = load<u64>(sum + SUM_SCALE);
    const scaleAndState: u32 = i16x8.extract_lane_u(value, 4);
    if (scaleAndState !== u32(scaleAndCount & 0xff)) {
      if (scaleAndCount !== 0 || scaleAndState >> 8 !== STATE_READ) break;
    }
    store<u64>(sum + SUM_SCALE, (scaleAndCount + ONE_ADDEND) | scaleAndState);
    const digits = i64x2.extract_lane(value, 0);
    const low = load<u64>(sum) + digits;
    store<u64>(sum, low);
    const carry = (digits >> 63) + i64(low < u64(digits));
    if (carry !== 0) store<i64>(sum + SUM_HIGH, load<i64>(sum + SUM_HIGH) + carry);
  }
  return place;
}

/**
 * The same for values that are missing, or have up to nine decimals fewer than their sum, as floats do. Those come at
 * random, so no branch tells them apart.
 */
function addMixedValues(start: usize, last: usize, ids: usize, first: usize, step: u32, values: usize): usize {
  let place = start;
  for (; place < last; place += 4) {
    const row = load<u32>(place);
    const value = v128.load(values + row * VALUE_BYTES);
    const sum = first + idOf(ids, row) * step;
    let scaleAndCount = load<u64>(sum + SUM_SCALE);
    const state: u32 = i8x16.extract_lane_u(value, u8(VALUE_STATE));
    // All ones for a value that is read, and zero for one that is missing.
    const isRead = i64(state) - STATE_MISSING;
    const scale = i8x16.extract_lane_u(value, u8(VALUE_SCALE)) & u32(isRead);
    if (scaleAndCount === 0) scaleAndCount = scale;
    const moreDecimals = (u32(scaleAndCount & 0xff) - scale) & u32(isRead);
    const high = load<i64>(sum + SUM_HIGH);
    if (state > u32(STATE_MISSING)) break;
    if (moreDecimals > 9) break;
    if (u64(high + ROOMY_HIGH) > u64(2 * ROOMY_HIGH)) break;
    const factor = powerOfTen(moreDecimals) & isRead;
    const digits = i64x2.extract_lane(value, 0);
    const addend = u64(digits) * factor;
    const above = ((digits >> 32) * i64(factor) + i64((u64(u32(digits)) * factor) >> 32)) >> 32;
    const low = load<u64>(sum) + addend;
    store<u64>(sum, low);
    store<i64>(sum + SUM_HIGH, high + above + i64(low < addend));
    store<u64>(sum + SUM_SCALE, scaleAndCount + (ONE_ADDEND & isRead));
  }
  return place;
}

/** Adds a stretch of values of any kind, and returns where it ends. */
function addOtherValues(start: usize, end: usize, ids: usize, first: usize, step: u32, values: usize): usize {
  const last = min(end, start + MIXED_STRETCH_BYTES);
  for (let place = start; place < last; place += 4) {
    place = addMixedValues(place, last, ids, first, step, values);
    if (place === last) break;
    const row = load<u32>(place);
    if (addValue(first + idOf(ids, row) * step, values + row * VALUE_BYTES)) continue;
    mark(row);
    markedRows++;
  }
  return last;
}

/** Counts every value, and marks the rows whose value it cannot add. Returns how many those are. */
export function addSums(count: u32, ids: usize, first: usize, step: u32, values: usize): u32 {
  markedRows = 0;
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; ) {
    place = addOtherValues(addAlikeValues(place, last, ids, first, step, values), last, ids, first, step, values);
  }
  return markedRows;
}

/** Adds the first values, a multiple of four, if all have the sum's scale. Returns how many it has added. */
function addFirstValues(count: u32, sum: usize, values: usize): u32 {
  const scales = i32x4.splat(load<u8>(sum, SUM_SCALE));
  let differences = i32x4.splat(0);
  let wrapped = differences;
  let highs = differences;
  for (let at = values, end = values + count * VALUE_BYTES; at < end; at += 4 * VALUE_BYTES) {
    const d = v128.load(at, 48);
    const c = v128.load(at, 32);
    const b = v128.load(at, 16);
    const a = v128.load(at);
    wrapped = i64x2.add(wrapped, i64x2.add(i64x2.add(a, b), i64x2.add(c, d)));
    highs = i64x2.add(highs, i64x2.add(i64x2.shr_s(a, 32), i64x2.shr_s(b, 32)));
    highs = i64x2.add(highs, i64x2.add(i64x2.shr_s(c, 32), i64x2.shr_s(d, 32)));
    differences = v128.or(differences, v128.or(v128.xor(a, scales), v128.xor(b, scales)));
    differences = v128.or(differences, v128.or(v128.xor(c, scales), v128.xor(d, scales)));
    if (i16x8.extract_lane_u(differences, 4) !== 0) return 0;
  }
  const high = i64x2.extract_lane(highs, 0);
  inline.always(addHalves(sum, u64(i64x2.extract_lane(wrapped, 0) - (high << 32)), high, count));
  return count;
}

/** Takes the sums of some addends' low and high 32 bits. */
function addHalves(sum: usize, lows: u64, highs: i64, addends: u64): void {
  inline.always(addAlike(sum, lows, 0));
  inline.always(addAlike(sum, u64(highs << 32), highs >> 32));
  store<u64>(sum, load<u64>(sum, SUM_SCALE) + addends * ONE_ADDEND, SUM_SCALE);
}

/** As `addSums`, where all rows are one group. Values with the sum's scale are added up in registers, by their halves. */
export function addToOneSum(count: u32, ids: usize, sum: usize, values: usize): u32 {
  const scale: u32 = load<u8>(sum, SUM_SCALE);
  const last = selectionEnd(count);
  let lows: u64 = 0;
  let highs: i64 = 0;
  let addends: u64 = 0;
  let place = selectionEnd(addFirstValues(denseRows(count), sum, values));
  for (; place < last; place += 4) {
    const value = values + load<u32>(place) * VALUE_BYTES;
    const scaleAndState: u32 = load<u16>(value + VALUE_SCALE);
    if (scaleAndState !== scale) {
      if (scaleAndState >> 8 === STATE_MISSING) continue;
      break;
    }
    const digits = load<i64>(value);
    lows += u32(digits);
    highs += digits >> 32;
    addends++;
  }
  addHalves(sum, lows, highs, addends);
  markedRows = 0;
  while (place < last) place = addOtherValues(place, last, ids, sum, 0, values);
  return markedRows;
}

/** Here and below, a row of the batch stands for a group, and `first` is the accumulator of row 0. */
export function readCounts(count: u32, first: usize, step: u32, areSums: bool, values: usize): void {
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    const at = first + row * step;
    const counted = areSums ? load<u64>(at + SUM_SCALE) / ONE_ADDEND : load<u64>(at);
    inline.always(storeValue(values + row * VALUE_BYTES, i64(counted), 0));
  }
}

/** Rounds half to even. Returns false if the average is too long for a value. */
function storeAverage(low: u64, high: i64, scale: u32, addends: u64, value: usize): bool {
  const isNegative = high < 0;
  const magnitude = isNegative ? 0 - low : low;
  const highMagnitude = isNegative ? ~high + i64(low === 0) : high;
  if (!scaleUp(magnitude, highMagnitude, AVERAGE_DECIMALS - min(scale, AVERAGE_DECIMALS))) return false;
  // In twice the quotient, the last bit says whether half or more is left over.
  setWide(wideLow << 1, (wideHigh << 1) | i64(wideLow >> 63));
  let remainders = divideWide(addends);
  for (let left = i32(scale - AVERAGE_DECIMALS); left > 0; left -= 9)
    remainders |= divideWide(powerOfTen(min(9, left)));
  const digits = i64((wideLow >> 1) + (wideLow & (u64(remainders !== 0) | (wideLow >> 1)) & 1));
  if (wideHigh !== 0 || digits < 0) return false;
  storeValue(value, isNegative ? -digits : digits, AVERAGE_DECIMALS);
  return true;
}

/**
 * A value past 64 bits gets a float close to it, and the host works out its digits if they are wanted. One of which not
 * even that can be said is left unread.
 */
export function readSums(count: u32, first: usize, step: u32, isAveraged: bool, values: usize): void {
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    const value = values + row * VALUE_BYTES;
    const sum = first + row * step;
    const low = load<u64>(sum);
    const high = load<i64>(sum + SUM_HIGH);
    const scale: u32 = load<u8>(sum + SUM_SCALE);
    const addends = load<u64>(sum + SUM_SCALE) / ONE_ADDEND;
    const divisor: u64 = isAveraged ? addends : 1;
    const isShort = high === i64(low) >> 63 && i64(low) !== i64.MIN_VALUE;
    if (addends === 0) store<u8>(value, STATE_MISSING, VALUE_STATE);
    else if (scale >= u32(SUM_HAS_HOST_PART) || divisor > LOW_HALF) store<u8>(value, STATE_UNREAD, VALUE_STATE);
    else if (isShort && !isAveraged && scale <= u32(MAX_SCALE)) inline.always(storeValue(value, i64(low), scale));
    else if (!isAveraged || !storeAverage(low, high, scale, addends, value)) {
      const digits = isShort ? f64(i64(low)) : f64(high) * 18446744073709551616.0 + f64(low);
      const power = f64(powerOfTen(scale >> 1)) * f64(powerOfTen(scale - (scale >> 1)));
      store<f64>(value, digits / power / f64(divisor));
      // A sum's digits are at hand, for an expression to go on with.
      store<u16>(value, (isAveraged ? SCALE_IN_CELL : SCALE_WIDE) | (STATE_LONG << 8), VALUE_SCALE);
      store<u8>(value, scale, VALUE_WIDE_SCALE);
      store<u32>(value, sum, VALUE_DIGITS);
    }
  }
}
