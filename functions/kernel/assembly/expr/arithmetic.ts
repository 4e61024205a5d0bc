/* Exact arithmetic, in 64 bits where that will do. Each function returns false for what does not fit. */
import {
  ABOVE,
  BELOW,
  EQUAL,
  MAX_SCALE,
  SCALE_WIDE,
  STATE_LONG,
  STATE_MISSING,
  VALUE_BYTES,
  VALUE_DIGITS,
  VALUE_SCALE,
  VALUE_WIDE_SCALE,
} from '../../memory-map';
import { ABSOLUTE, ADD, CEILING, DIVIDE, FLOOR, MULTIPLY, REMAINDER, ROUND, SUBTRACT } from '../../operations';
import { powerOfTen, roughValue, storeValue } from '../values/numbers';
import {
  addWide,
  bitsIn,
  isWide,
  loadWide,
  MOST_BITS,
  multiplyWide,
  negateWide,
  scaleUp,
  setWide,
  TWO_TO_64,
  wideHigh,
  wideLow,
} from '../values/wide';
import { fits, isRead, scaleOf, storeMissing, valueAt } from './operands';

/* Exact arithmetic in 128 bits, for what does not fit 64. Each function returns false for what it leaves to the host. */

const QUOTIENT_DECIMALS: u32 = 12;
const MAX_WIDE_SCALE: u32 = 38;
/** Keeps a quotient that is worked out in floats from being too high. */
const JUST_BELOW_ONE: f64 = 1 - 1.0 / 281474976710656.0;

/** Where the digits of the next wide result go. */
export let digitsEnd: usize = 0;
/** What the last `divideBy` left over. */
let restLow: u64 = 0;
let restHigh: i64 = 0;

export function writeDigitsAt(area: usize): void {
  digitsEnd = area;
}

export function isExact(value: usize): bool {
  return isRead(value) || isWide(value);
}

/** Of an integer that is not negative. */
function roughly(low: u64, high: i64): f64 {
  return f64(high) * TWO_TO_64 + f64(low);
}

/** Makes the wide integer not negative, and returns whether it was. */
function dropSign(): bool {
  const isNegative = wideHigh < 0;
  if (isNegative) negateWide();
  return isNegative;
}

function storeWide(scale: u32, to: usize): bool {
  if (scale > MAX_WIDE_SCALE || bitsIn(wideLow, wideHigh) > MOST_BITS) return false;
  if (wideHigh === i64(wideLow) >> 63 && i64(wideLow) !== i64.MIN_VALUE && scale <= u32(MAX_SCALE)) {
    storeValue(to, i64(wideLow), scale);
    return true;
  }
  store<u64>(digitsEnd, wideLow);
  store<i64>(digitsEnd + 8, wideHigh);
  store<u16>(to + VALUE_SCALE, SCALE_WIDE | (STATE_LONG << 8));
  store<u8>(to + VALUE_WIDE_SCALE, scale);
  store<u32>(to + VALUE_DIGITS, digitsEnd);
  digitsEnd += 16;
  const sign: f64 = dropSign() ? -1 : 1;
  store<f64>(
    to,
    (sign * roughly(wideLow, wideHigh)) / (f64(powerOfTen(scale >> 1)) * f64(powerOfTen(scale - (scale >> 1)))),
  );
  return true;
}

/** Divides the wide integer, some 48 bits of the quotient at a time. Neither is negative, and the divisor is not zero. */
function divideBy(low: u64, high: i64): void {
  const inverse = JUST_BELOW_ONE / roughly(low, high);
  let quotientLow: u64 = 0;
  let quotientHigh: i64 = 0;
  restLow = wideLow;
  restHigh = wideHigh;
  while (restHigh > high || (restHigh === high && restLow >= low)) {
    const guess = max<f64>(1, floor(roughly(restLow, restHigh) * inverse));
    const partHigh = i64(guess / TWO_TO_64);
    const partLow = u64(guess - f64(partHigh) * TWO_TO_64);
    quotientLow += partLow;
    quotientHigh += partHigh + i64(quotientLow < partLow);
    setWide(partLow, partHigh);
    multiplyWide(low, high);
    restHigh -= wideHigh + i64(restLow < wideLow);
    restLow -= wideLow;
  }
  setWide(quotientLow, quotientHigh);
}

/** How twice the rest compares with the divisor. */
function restAgainstHalf(low: u64, high: i64): u32 {
  const twiceHigh = (restHigh << 1) | i64(restLow >> 63);
  if (twiceHigh !== high) return twiceHigh < high ? BELOW : ABOVE;
  return restLow << 1 < low ? BELOW : restLow << 1 > low ? ABOVE : EQUAL;
}

/** Both values are exact. */
export function calculateWide(operation: i32, left: usize, right: usize, to: usize): bool {
  const bScale = loadWide(right);
  let bLow = wideLow;
  let bHigh = wideHigh;
  const aScale = loadWide(left);
  if (operation === MULTIPLY) {
    if (bitsIn(wideLow, wideHigh) + bitsIn(bLow, bHigh) > MOST_BITS) return false;
    multiplyWide(bLow, bHigh);
    return storeWide(aScale + bScale, to);
  }
  const aLow = wideLow;
  const aHigh = wideHigh;
  // A dividend gets as many more decimals than the divisor as the quotient is to have.
  const extra = operation === DIVIDE ? QUOTIENT_DECIMALS : 0;
  const scale = max(aScale, bScale + extra);
  if (!scaleUp(bLow, bHigh, scale - extra - bScale)) return false;
  if (operation === SUBTRACT) negateWide();
  const isDivisorNegative = operation >= DIVIDE && dropSign();
  bLow = wideLow;
  bHigh = wideHigh;
  if (!scaleUp(aLow, aHigh, scale - aScale)) return false;
  if (operation === ADD || operation === SUBTRACT) {
    addWide(bLow, bHigh);
    return storeWide(scale, to);
  }
  if ((bLow | u64(bHigh)) === 0) {
    storeMissing(to);
    return true;
  }
  const isNegative = dropSign();
  divideBy(bLow, bHigh);
  if (operation === REMAINDER) setWide(restLow, restHigh);
  else if (operation === DIVIDE) {
    const half = restAgainstHalf(bLow, bHigh);
    addWide(u64(half === ABOVE || (half === EQUAL && (wideLow & 1) !== 0)), 0);
  } else unreachable();
  if (isNegative !== (operation === DIVIDE && isDivisorNegative)) negateWide();
  return storeWide(operation === DIVIDE ? QUOTIENT_DECIMALS : scale, to);
}

export function roundWide(operation: i32, value: usize, places: i64, to: usize): bool {
  const scale = loadWide(value);
  if (operation === ABSOLUTE) dropSign();
  if (operation === ABSOLUTE || i64(scale) <= places) return storeWide(scale, to);
  if (places < 0 || !scaleUp(1, 0, scale - u32(places))) return false;
  const unitLow = wideLow;
  const unitHigh = wideHigh;
  loadWide(value);
  const isNegative = dropSign();
  divideBy(unitLow, unitHigh);
  const isAway =
    operation === ROUND
      ? restAgainstHalf(unitLow, unitHigh) !== BELOW
      : (restLow | u64(restHigh)) !== 0 && operation === (isNegative ? FLOOR : CEILING);
  addWide(u64(isAway), 0);
  if (isNegative) negateWide();
  return storeWide(u32(places), to);
}

const MAX_POWER: u32 = 18;
const STEP_DECIMALS: u32 = 6;
const STEP: u64 = 1_000_000;
/** A remainder below this has room for another step. */
const MAX_DIVISOR: u64 = 10_000_000_000_000;

/** Long division, six decimals at a time. */
function divide(a: i64, b: i64, to: usize): bool {
  const divisor = u64(abs(b));
  if (divisor > MAX_DIVISOR) return false;
  let quotient = u64(abs(a)) / divisor;
  let rest = u64(abs(a)) - quotient * divisor;
  let decimals: u32 = 0;
  for (; decimals < QUOTIENT_DECIMALS && rest !== 0; decimals += STEP_DECIMALS) {
    if (!fits(i64(quotient) + 1, i64(STEP))) return false;
    const digits = (rest * STEP) / divisor;
    quotient = quotient * STEP + digits;
    rest = rest * STEP - digits * divisor;
  }
  // An odd last digit tips an exact half upwards.
  if (2 * rest + (quotient & 1) > divisor) quotient++;
  storeValue(to, (a ^ b) < 0 ? -i64(quotient) : i64(quotient), decimals);
  return true;
}

/** How many of its leading bits only repeat the sign. */
function spareBits(digits: i64): i64 {
  return clz(digits ^ (digits >> 63));
}

/**
 * Adds, subtracts or multiplies for as long as each value is short or missing, and returns the place in the selection of
 * the next row. The kernel exports it so that it is not inlined, as it needs the registers.
 */
export function calculateShort(
  start: usize,
  last: usize,
  operation: i32,
  first: u64,
  second: u64,
  values: usize,
): usize {
  if (operation === MULTIPLY) return inline.always(calculateEach(start, last, MULTIPLY, first, second, values));
  if (operation === ADD) return inline.always(calculateEach(start, last, ADD, first, second, values));
  return inline.always(calculateEach(start, last, SUBTRACT, first, second, values));
}

function calculateEach(start: usize, last: usize, operation: i32, first: u64, second: u64, values: usize): usize {
  let place = start;
  for (; place < last; place += 4) {
    const row = load<u32>(place);
    const to = values + row * VALUE_BYTES;
    const left = v128.load(valueAt(first, row));
    const right = v128.load(valueAt(second, row));
    let a = i64x2.extract_lane(left, 0);
    let b = i64x2.extract_lane(right, 0);
    // With the state above it, a scale is past MAX_SCALE unless the value has been read.
    const aScale: u32 = i16x8.extract_lane_u(left, 4);
    const bScale: u32 = i16x8.extract_lane_u(right, 4);
    const scale = operation === MULTIPLY ? aScale + bScale : max(aScale, bScale);
    if (scale > u32(MAX_SCALE)) {
      if ((aScale | bScale) >> 8 !== STATE_MISSING) break;
      inline.always(storeMissing(to));
      continue;
    }
    if (operation === MULTIPLY) {
      if (spareBits(a) + spareBits(b) <= 65) break;
    } else {
      if (aScale !== bScale) {
        const gap = 2 * scale - aScale - bScale;
        // A power of ten has fewer than four bits for each zero.
        if (spareBits(aScale < bScale ? a : b) <= i64(4 * gap)) break;
        if (aScale < bScale) a *= i64(powerOfTen(gap));
        else b *= i64(powerOfTen(gap));
      }
      if (clz((a ^ (a >> 63)) | (b ^ (b >> 63))) <= 2) break;
    }
    v128.store(to, i64x2(operation === MULTIPLY ? a * b : operation === ADD ? a + b : a - b, scale));
  }
  return place;
}

/** `left` and `right` have been read. */
export function calculate(operation: i32, left: usize, right: usize, to: usize): bool {
  let a = load<i64>(left);
  let b = load<i64>(right);
  const aScale = scaleOf(left);
  const bScale = scaleOf(right);
  if (operation === MULTIPLY) {
    if (!fits(a, b) || aScale + bScale > u32(MAX_SCALE)) return false;
    storeValue(to, a * b, aScale + bScale);
    return true;
  }
  const scale = max(aScale, bScale);
  if (aScale !== bScale) {
    const gap = scale - min(aScale, bScale);
    if (gap > MAX_POWER) return false;
    const factor = i64(powerOfTen(gap));
    if (!fits(aScale < bScale ? a : b, factor)) return false;
    if (aScale < bScale) a *= factor;
    else b *= factor;
  }
  if (operation === ADD || operation === SUBTRACT) {
    const addend = operation === ADD ? b : -b;
    const sum = a + addend;
    if (((a ^ sum) & (addend ^ sum)) < 0 || sum === i64.MIN_VALUE) return false;
    storeValue(to, sum, scale);
  } else if (b === 0) storeMissing(to);
  else if (operation === DIVIDE) return divide(a, b, to);
  else if (operation === REMAINDER) storeValue(to, a % b, scale);
  else unreachable();
  return true;
}

/** `places` is for ROUND, and may be negative. */
export function roundOff(operation: i32, value: usize, places: i64, to: usize): bool {
  const digits = load<i64>(value);
  const scale = scaleOf(value);
  if (operation === ABSOLUTE || i64(scale) <= places) {
    storeValue(to, operation === ABSOLUTE ? abs(digits) : digits, scale);
    return true;
  }
  if (places < i64(scale) - i64(MAX_POWER)) return false;
  const unit = i64(powerOfTen(u32(i64(scale) - places)));
  let kept = digits / unit;
  const rest = digits - kept * unit;
  if (operation === FLOOR) kept -= i64(rest < 0);
  else if (operation === CEILING) kept += i64(rest > 0);
  else if (operation === ROUND) kept += i64(2 * rest >= unit) - i64(-2 * rest >= unit);
  else unreachable();
  const zeros = i64(powerOfTen(u32(max<i64>(-places, 0))));
  if (!fits(kept, zeros)) return false;
  storeValue(to, kept * zeros, u32(max<i64>(places, 0)));
  return true;
}

export function orderOf(a: i64, b: i64): u32 {
  return u32(a < b) * BELOW + u32(a === b) * EQUAL + u32(a > b) * ABOVE;
}

/** BELOW, EQUAL or ABOVE, or zero if only the host can tell. Neither value is missing. */
export function compareValues(left: usize, right: usize): u32 {
  if (isRead(left) && isRead(right)) {
    const gap = i32(scaleOf(left)) - i32(scaleOf(right));
    const a = load<i64>(left);
    const b = load<i64>(right);
    if (u32(abs(gap)) <= MAX_POWER) {
      const factor = i64(powerOfTen(u32(abs(gap))));
      if (fits(gap < 0 ? a : b, factor)) return gap < 0 ? orderOf(a * factor, b) : orderOf(a, b * factor);
    }
  }
  const a = roughValue(left);
  const b = roughValue(right);
  if (!(abs(a - b) > 1e-12 * (abs(a) + abs(b)) + 1e-300)) return 0;
  return a < b ? BELOW : ABOVE;
}
