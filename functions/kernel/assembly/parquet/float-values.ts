/* Reads floats as the decimals that their shortest spellings show. */
import { MAX_SCALE, STATE_MISSING, VALUE_BYTES, VALUE_STATE } from '../../memory-map';
import { floatPowerOfTen, powerOfTen, storeValue } from '../values/numbers';
import {
  floatDigits,
  floatExponent,
  INFINITE,
  isFloatNegative,
  LOG10_OF_2,
  NOT_A_NUMBER,
  splitFloat,
} from './number-text';

/** No two decimals of 15 digits read as the same double. */
const SURE_DIGITS: f64 = 1e15;
const MOST_SURE_SCALE: i32 = 15;
const MOST_DIGITS: i32 = 18;
/** In place of a count of missing values: one value does not fit a value vector. */
export const TOO_LONG: i32 = -1;

/** The exponents of the doubles, from about 5e-7 to 1e15, whose digits need only a power of ten that a double holds. */
const LEAST_USUAL_EXPONENT: i32 = -73;
const MOST_USUAL_EXPONENT: i32 = -2;
const FRACTION_BITS: u64 = 52;
const FRACTION: u64 = (1 << FRACTION_BITS) - 1;
/** Taken from a double's exponent field, it gives the power of two that its last bit stands for. */
const LAST_BIT_BIAS: i32 = 1075;

export function markMissing(value: usize): i32 {
  store<u8>(value, STATE_MISSING, VALUE_STATE);
  return 1;
}

/** How many of the doubles that `readUsualDoubles` last took were null. */
let nullDoubles: i32 = 0;

/**
 * The fewest digits that read back as a positive double, filled up with zeros to `scale` decimals. That scale makes the
 * gap between doubles at least 1 and under 10, so the digits are a multiple of ten if one is near enough, or else the
 * nearest integer. A float product is off by only a few, and the low 64 bits of the exact one put it right.
 */
function digitsOfDouble(size: f64, mantissa: u64, exponent: i32, scale: i32): i64 {
  const power = floatPowerOfTen(scale);
  // Here a unit has `shift` binary places, and half the gap between doubles is five to the `scale`.
  const shift = i64(1 - exponent - scale);
  const halfGap = i64(reinterpret<f64>(reinterpret<u64>(power) - (u64(scale) << FRACTION_BITS)));
  const estimate = i64(size * power);
  const error = i64(2 * mantissa) * halfGap - (estimate << shift);
  const whole = estimate + (error >> shift);
  const fraction = error & ((i64(1) << shift) - 1);
  const last = i64(u64(whole) % 10);
  const pastTens = (last << shift) + fraction;
  const isTensBelow = (pastTens - halfGap) >> 63;
  const isTensAbove = ((i64(10) << shift) - pastTens - halfGap) >> 63;
  const roundsUp = 2 * fraction + (whole & 1) > i64(1) << shift;
  const isTens = isTensBelow | isTensAbove;
  return whole + (((10 & isTensAbove) - last) & isTens) + (i64(roundsUp) & ~isTens);
}

/** Takes nulls, amounts with up to `usualScale` decimals, and long doubles of a usual size. Returns the place of any other. */
function readUsualDoubles(
  start: usize,
  end: usize,
  scalars: usize,
  rows: usize,
  values: usize,
  usualScale: i32,
): usize {
  const usualPower = floatPowerOfTen(usualScale);
  let nulls = 0;
  let place = start;
  for (; place < end; place += 4) {
    const scalar: usize = load<u32>(scalars + place);
    const value = values + load<u32>(rows + place) * VALUE_BYTES;
    if (scalar === 0) {
      nulls += inline.always(markMissing(value));
      continue;
    }
    const float = load<f64>(scalar);
    const guess = nearest(float * usualPower);
    if (abs(guess) < SURE_DIGITS) {
      if (guess / usualPower === float) {
        inline.always(storeValue(value, i64(guess), usualScale));
        continue;
      }
    }
    const bits = reinterpret<i64>(float);
    const exponent = (i32(bits >> FRACTION_BITS) & 0x7ff) - LAST_BIT_BIAS;
    if (u32(exponent - LEAST_USUAL_EXPONENT) > u32(MOST_USUAL_EXPONENT - LEAST_USUAL_EXPONENT)) break;
    // Below a power of two the gap is half as wide.
    if ((bits & FRACTION) === 0) break;
    const scale = -((exponent * LOG10_OF_2) >> 22);
    const digits = inline.always(digitsOfDouble(abs(float), (bits & FRACTION) | (FRACTION + 1), exponent, scale));
    // It may be an amount with more decimals than usual so far, and those are best kept short.
    if (u64(digits) % 1000 === 0) break;
    inline.always(storeValue(value, (digits ^ (bits >> 63)) - (bits >> 63), scale));
  }
  nullDoubles = nulls;
  return place;
}

/** As `readScalarValues`, for floats of any size. */
export function readFloats(count: u32, scalars: usize, rows: usize, values: usize, size: u32, powers: usize): i32 {
  let missing = 0;
  // Most columns hold amounts with a few decimals, so the most decimals seen so far are tried first.
  let usualScale = 0;
  for (let place: usize = 0; place < count << 2; place += 4) {
    if (size === 8) {
      place = readUsualDoubles(place, count << 2, scalars, rows, values, usualScale);
      missing += nullDoubles;
      if (place === count << 2) break;
    }
    const scalar: usize = load<u32>(scalars + place);
    const value = values + load<u32>(rows + place) * VALUE_BYTES;
    const kind = scalar === 0 ? NOT_A_NUMBER : splitFloat(scalar, size, powers);
    if (kind === NOT_A_NUMBER) {
      missing += markMissing(value);
      continue;
    }
    if (kind === INFINITE || floatExponent < -i32(MAX_SCALE) || floatExponent > MOST_DIGITS) return TOO_LONG;
    let digits = i64(floatDigits);
    if (floatExponent > 0) {
      if (floatDigits >= powerOfTen(MOST_DIGITS - floatExponent)) return TOO_LONG;
      digits *= i64(powerOfTen(floatExponent));
    } else if (-floatExponent > usualScale && -floatExponent <= MOST_SURE_SCALE && f64(digits) < SURE_DIGITS) {
      usualScale = -floatExponent;
    }
    inline.always(storeValue(value, isFloatNegative ? -digits : digits, max(0, -floatExponent)));
  }
  return missing;
}
