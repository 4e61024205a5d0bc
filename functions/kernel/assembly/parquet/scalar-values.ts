/* Fills a value vector straight from scalars, with the values that their cells would give. */
import { STATE_MISSING, VALUE_BYTES } from '../../memory-map';
import { UNKNOWN } from '../../operations';
import {
  JULIAN_DAY_OF_1970,
  SCALAR_DATE,
  SCALAR_FLOAT,
  SCALAR_INT96,
  SCALAR_LONG_DECIMAL,
  SCALAR_UNSIGNED,
} from '../../parquet-memory-map';
import { endOf, startOf } from '../selection';
import { storeValue } from '../values/numbers';
import { markMissing, readFloats, TOO_LONG } from './float-values';
import { scalarBounds, sumOfLanes } from './lists';
import { fitsInEightBytes, lastEightBytes } from './number-text';
import { signedAt } from './scalar-cells';

const DAY_MS: i64 = 86_400_000;
const DAY_NS: i64 = 86_400_000_000_000;
/** Nanoseconds fit 64 bits for this many days on either side of 1970. */
const MOST_INT96_DAYS: i64 = 106_750;
/** Where STATE_MISSING has its one bit, counted from the scale. */
const MISSING_BIT = 8;

/**
 * `scalars` has an address, or 0, for each of the `rows`. Returns how many values are missing, or -1 if one does not fit a
 * value vector. For dates and timestamps, `scale` counts the decimals of a millisecond.
 */
export function readScalarValues(
  count: u32,
  scalars: usize,
  rows: usize,
  values: usize,
  kind: i32,
  size: u32,
  scale: u32,
  powers: usize,
): i32 {
  if (kind === SCALAR_FLOAT) return readFloats(count, scalars, rows, values, size, powers);
  let missing = 0;
  for (let place: usize = 0; place < count << 2; place += 4) {
    const scalar: usize = load<u32>(scalars + place);
    const value = values + load<u32>(rows + place) * VALUE_BYTES;
    if (scalar === 0) {
      missing += markMissing(value);
      continue;
    }
    let digits = inline.always(signedAt(scalar, size));
    if (kind === SCALAR_DATE) digits *= DAY_MS;
    else if (kind === SCALAR_INT96) {
      const days = i64(load<i32>(scalar, 8)) - JULIAN_DAY_OF_1970;
      if (abs(days) > MOST_INT96_DAYS || u64(digits) > u64(DAY_NS)) return TOO_LONG;
      digits += days * DAY_NS;
    } else if (kind === SCALAR_UNSIGNED && digits < 0) {
      if (size === 8) return TOO_LONG;
      digits &= 0xffffffff;
    } else if (kind === SCALAR_LONG_DECIMAL) {
      const bounds = scalarBounds(scalar, size);
      if (!fitsInEightBytes(startOf(bounds), endOf(bounds))) return TOO_LONG;
      digits = lastEightBytes(startOf(bounds), endOf(bounds));
    }
    // It has no opposite, which sums and keys rely on.
    if (digits === i64.MIN_VALUE) return TOO_LONG;
    inline.always(storeValue(value, digits, scale));
  }
  return missing;
}

function gatherFour(addresses: v128): v128 {
  const first = v128.load32_zero(i32x4.extract_lane(addresses, 0));
  const two = v128.load32_lane(i32x4.extract_lane(addresses, 1), first, 1);
  const three = v128.load32_lane(i32x4.extract_lane(addresses, 2), two, 2);
  return v128.load32_lane(i32x4.extract_lane(addresses, 3), three, 3);
}

function gatherTwo(first: usize, second: usize): v128 {
  return v128.load64_lane(second, v128.load64_zero(first), 1);
}

/** Arm has one instruction for each of these shuffles, and takes four for one of 64-bit lanes. */
function storeFour(firstTwo: v128, lastTwo: v128, scalesAndStates: v128, to: usize): void {
  const zeros = i32x4.splat(0);
  const lows = v128.shuffle<u32>(firstTwo, lastTwo, 0, 2, 4, 6);
  const highs = v128.shuffle<u32>(firstTwo, lastTwo, 1, 3, 5, 7);
  const firstEven = v128.shuffle<u32>(lows, scalesAndStates, 0, 4, 1, 5);
  const firstOdd = v128.shuffle<u32>(highs, zeros, 0, 4, 1, 5);
  const lastEven = v128.shuffle<u32>(lows, scalesAndStates, 2, 6, 3, 7);
  const lastOdd = v128.shuffle<u32>(highs, zeros, 2, 6, 3, 7);
  v128.store(to, v128.shuffle<u32>(firstEven, firstOdd, 0, 4, 1, 5));
  v128.store(to + VALUE_BYTES, v128.shuffle<u32>(firstEven, firstOdd, 2, 6, 3, 7));
  v128.store(to + 2 * VALUE_BYTES, v128.shuffle<u32>(lastEven, lastOdd, 0, 4, 1, 5));
  v128.store(to + 3 * VALUE_BYTES, v128.shuffle<u32>(lastEven, lastOdd, 2, 6, 3, 7));
}

/** Reads neighbouring entries, four at a time, into neighbouring values. It returns what `readEachInteger` does. */
function readFours<Stored>(
  firstEntry: u32,
  count: u32,
  indices: usize,
  nullIndex: u32,
  scalars: usize,
  factor: i32,
  scale: u32,
  values: usize,
): i32 {
  const nullIndices = i32x4.splat(nullIndex);
  const starts = i32x4.splat(scalars);
  const factors = i32x4.splat(factor);
  const scales = i32x4.splat(scale);
  const leastIntegers = i64x2.shl(i64x2.splat(1), 63);
  let missing = i32x4.splat(0);
  let tooLong = i32x4.splat(0);
  let to = values;
  for (let entry = firstEntry; entry < firstEntry + count; entry += 4, to += 4 * VALUE_BYTES) {
    let states = scales;
    let low: v128;
    let high: v128;
    if (indices === 0) {
      low = v128.load(scalars + entry * sizeof<Stored>());
      high = sizeof<Stored>() === 8 ? v128.load(scalars + (entry << 3) + 16) : low;
    } else {
      const four = v128.load(indices + (entry << 2));
      const areNull = i32x4.eq(four, nullIndices);
      missing = i32x4.sub(missing, areNull);
      states = i32x4.sub(scales, i32x4.shl(areNull, MISSING_BIT));
      const addresses = i32x4.add(starts, i32x4.shl(four, alignof<Stored>()));
      if (sizeof<Stored>() === 8) {
        low = inline.always(gatherTwo(i32x4.extract_lane(addresses, 0), i32x4.extract_lane(addresses, 1)));
        high = inline.always(gatherTwo(i32x4.extract_lane(addresses, 2), i32x4.extract_lane(addresses, 3)));
      } else high = low = inline.always(gatherFour(addresses));
    }
    if (sizeof<Stored>() === 8) {
      tooLong = v128.or(tooLong, v128.or(i64x2.eq(low, leastIntegers), i64x2.eq(high, leastIntegers)));
    } else {
      low = i64x2.extmul_low_i32x4_s(low, factors);
      high = i64x2.extmul_high_i32x4_s(high, factors);
    }
    inline.always(storeFour(low, high, states, to));
  }
  return v128.any_true(tooLong) ? TOO_LONG : sumOfLanes(missing);
}

/** Nulls come at random, so no branch depends on them. What lies where a null's scalar would is read, and passed over. */
function readEachInteger<Stored>(
  wanted: usize,
  count: u32,
  shift: i32,
  indices: usize,
  nullIndex: u32,
  scalars: usize,
  size: u32,
  factor: i64,
  scale: u32,
  values: usize,
): i32 {
  const reversed = i8x16(7, 6, 5, 4, 3, 2, 1, 0, 15, 14, 13, 12, 11, 10, 9, 8);
  const spareBits = u64(128 - 8 * size);
  const end = wanted + (count << 2);
  let missing: u32 = 0;
  let tooLong: u32 = 0;
  let at = wanted;
  const firstRow = load<u32>(wanted);
  if (!isVector<Stored>() && load<u32>(end - 4) === firstRow + count - 1) {
    const to = values + firstRow * VALUE_BYTES;
    const found = readFours<Stored>(firstRow + shift, count & ~3, indices, nullIndex, scalars, i32(factor), scale, to);
    // A null may lie on such an integer, so the loop below has the last word.
    if (found !== TOO_LONG) {
      missing = found;
      at += (count & ~3) << 2;
    }
  }
  for (; at < end; at += 4) {
    const row = load<u32>(at);
    const index = indices === 0 ? row + shift : load<u32>(indices + ((row + shift) << 2));
    const isNull = u32(index === nullIndex);
    let digits: i64;
    if (isVector<Stored>()) {
      // A big-endian decimal of up to 16 bytes.
      const halves = i8x16.swizzle(v128.load(scalars + index * size), reversed);
      const high = i64x2.extract_lane(halves, 0) >> spareBits;
      digits =
        size <= 8
          ? high
          : (i64x2.extract_lane(halves, 1) >>> spareBits) | ((i64x2.extract_lane(halves, 0) << 1) << ~spareBits);
      if (size > 8) tooLong |= u32(high !== digits >> 63) & ~isNull;
    } else if (sizeof<Stored>() === 8) digits = load<i64>(scalars + (index << 3));
    else digits = i64(load<i32>(scalars + (index << 2))) * factor;
    if (sizeof<Stored>() > 4) tooLong |= u32(digits === i64.MIN_VALUE) & ~isNull;
    missing += isNull;
    v128.store(values + row * VALUE_BYTES, i64x2(digits, scale | ((isNull * STATE_MISSING) << 8)));
  }
  return tooLong !== 0 ? TOO_LONG : i32(missing);
}

/** `locateScalars` and `readScalarValues` in one pass, for what is stored as a signed integer of up to 16 bytes, as most values are. */
export function readIntegers(
  wanted: usize,
  count: u32,
  shift: i32,
  indices: usize,
  nullIndex: u32,
  scalars: usize,
  kind: i32,
  size: u32,
  scale: u32,
  values: usize,
): i32 {
  if (kind === SCALAR_LONG_DECIMAL)
    return readEachInteger<v128>(wanted, count, shift, indices, nullIndex, scalars, size, 1, scale, values);
  if (size === 8)
    return readEachInteger<i64>(wanted, count, shift, indices, nullIndex, scalars, size, 1, scale, values);
  const factor = kind === SCALAR_DATE ? DAY_MS : 1;
  return readEachInteger<i32>(wanted, count, shift, indices, nullIndex, scalars, size, factor, scale, values);
}

/** As `Column.compareDoubles`. The first arguments are those of `readIntegers`. A null and a NaN give UNKNOWN. */
export function compareDoubles(
  wanted: usize,
  count: u32,
  shift: i32,
  indices: usize,
  nullIndex: u32,
  scalars: usize,
  bound: f64,
  verdicts: u32,
  to: usize,
): void {
  const byOutcome = (verdicts << 8) | UNKNOWN;
  for (let at = wanted, end = wanted + (count << 2); at < end; at += 4) {
    const row = load<u32>(at);
    const index = indices === 0 ? row + shift : load<u32>(indices + ((row + shift) << 2));
    const double = load<f64>(scalars + (index << 3));
    const outcome = u32(double < bound) + 2 * u32(double === bound) + 3 * u32(double > bound);
    store<u8>(to + row, byOutcome >> ((outcome * u32(index !== nullIndex)) << 3));
  }
}
