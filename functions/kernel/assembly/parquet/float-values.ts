/* Reads floats as the decimals that their shortest spellings show. */
import { MAX_SCALE, STATE_MISSING, VALUE_BYTES, VALUE_SCALE, VALUE_STATE } from '../../memory-map';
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
const FRACTION_BITS: i64 = 52;
const FRACTION: i64 = (1 << FRACTION_BITS) - 1;
const EXPONENT: i64 = 0x7ff << FRACTION_BITS;
/** Taken from a double's exponent field, it gives the power of two that its last bit stands for. */
const LAST_BIT_BIAS: i32 = 1075;

/** The binary places of the fixed-point numbers that find a long double's last digits. */
const PLACES: i64 = 56;
/** Nulls come at random, so no branch passes over them: a loop reads one of these, which it can take, in their place. */
const ZERO = memory.data<f64>([0]);
const ONE = memory.data<f64>([1]);
/** After a long double this close to the last, in bytes of a list, ever more of those that follow are taken to be long. */
const NEAR_BYTES: usize = 4 * 4;

export function markMissing(value: usize): i32 {
  store<u8>(value, STATE_MISSING, VALUE_STATE);
  return 1;
}

/** How many of the floats that `readFloats` has taken so far are missing. */
let missing: i32 = 0;

function doubleAt(scalar: usize, standIn: usize): f64 {
  return load<f64>(scalar + usize(scalar === 0) * standIn);
}

function storeDouble(value: usize, digits: i64, scale: i32, isNull: i32): void {
  store<i64>(value, digits);
  store<u64>(value + VALUE_SCALE, u32(scale | ((isNull * STATE_MISSING) << 8)));
}

/** Takes nulls and amounts with up to `scale` decimals. Returns the place of any other. */
function readAmounts(start: usize, end: usize, scalars: usize, rows: usize, values: usize, scale: i32): usize {
  const power = floatPowerOfTen(scale);
  let nulls = 0;
  let place = start;
  for (; place < end; place += 4) {
    const scalar: usize = load<u32>(scalars + place);
    const double = inline.always(doubleAt(scalar, ZERO));
    const guess = nearest(double * power);
    if (guess / power !== double) break;
    if (abs(guess) >= SURE_DIGITS) break;
    inline.always(storeDouble(values + load<u32>(rows + place) * VALUE_BYTES, i64(guess), scale, i32(scalar === 0)));
    nulls += i32(scalar === 0);
  }
  missing += nulls;
  return place;
}

/**
 * The fewest digits that read back as a double, filled up with zeros to one more decimal than `power` has. That power makes
 * the gap between doubles at least a tenth and under 1, so they are an integer if one is within half a gap, or else the
 * nearest tenth. A float product is off by little, and the low 64 bits of the exact one put it right.
 */
function digitsOfDouble(double: f64, power: f64): i64 {
  const bits = reinterpret<i64>(double);
  const mantissa = (((bits & FRACTION) | (FRACTION + 1)) ^ (bits >> 63)) - (bits >> 63);
  const gap = i64(power * reinterpret<f64>((bits & EXPONENT) + ((PLACES - FRACTION_BITS) << FRACTION_BITS)));
  const estimate = i64(double * power);
  const error = mantissa * gap - (estimate << PLACES);
  const whole = (error + (gap >> 1)) >> PLACES;
  const isWhole = ((error - (gap >> 1)) >> PLACES) - whole;
  const fifths = 5 * error;
  // Rounds half to even.
  const tenths = (fifths + ((1 << (PLACES - 2)) - 1) + ((fifths >> (PLACES - 1)) & 1)) >> (PLACES - 1);
  return (tenths & ~isWhole) + ((5 * (estimate + (whole & isWhole))) << 1);
}

/** Takes nulls, zeros and doubles of a usual size, each with 16 or 17 digits. Returns the place of any other. */
function readLongDoubles(start: usize, end: usize, scalars: usize, rows: usize, values: usize): usize {
  let nulls = 0;
  let place = start;
  for (; place < end; place += 4) {
    const scalar: usize = load<u32>(scalars + place);
    const value = values + load<u32>(rows + place) * VALUE_BYTES;
    const double = inline.always(doubleAt(scalar, ONE));
    const exponent = (i32(reinterpret<u64>(double) >> FRACTION_BITS) & 0x7ff) - LAST_BIT_BIAS;
    if (u32(exponent - LEAST_USUAL_EXPONENT) > u32(MOST_USUAL_EXPONENT - LEAST_USUAL_EXPONENT)) {
      if (double !== 0) break;
      inline.always(storeValue(value, 0, 0));
      continue;
    }
    const scale = -((exponent * LOG10_OF_2) >> 22);
    const digits = inline.always(digitsOfDouble(double, floatPowerOfTen(scale - 1)));
    inline.always(storeDouble(value, digits, scale, i32(scalar === 0)));
    nulls += i32(scalar === 0);
  }
  missing += nulls;
  return place;
}

/** As `readScalarValues`, for floats of any size. */
export function readFloats(count: u32, scalars: usize, rows: usize, values: usize, size: u32, powers: usize): i32 {
  const end: usize = count << 2;
  missing = 0;
  // Most columns hold amounts with a few decimals, which are best kept short. The most decimals seen so far are tried first.
  let usualScale = 0;
  let longEnd: usize = 0;
  let longBytes: usize = 0;
  for (let place: usize = 0; place < end; place += 4) {
    if (size === 8) {
      place = readLongDoubles(place, min(end, longEnd), scalars, rows, values);
      if (place >= longEnd) place = readAmounts(place, end, scalars, rows, values, usualScale);
      if (place === end) break;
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
    } else if (-floatExponent <= MOST_SURE_SCALE && f64(digits) < SURE_DIGITS) {
      usualScale = -floatExponent;
    } else if (place >= longEnd) {
      longBytes = place - longEnd < NEAR_BYTES ? 2 * longBytes + 4 : 0;
      longEnd = place + 4 + longBytes;
    }
    inline.always(storeValue(value, isFloatNegative ? -digits : digits, max(0, -floatExponent)));
  }
  return missing;
}
