/* Writes numbers as text. Each function returns where its text ends. */
import { LEAST_POWER, MAX_DECIMAL_BYTES } from '../../parquet-memory-map';
import { byteAt, MINUS, PLUS, POINT } from '../bytes';
import { writeDigits } from '../values/digits';

/* The fewest decimal digits that read back as a given float, by Giulietti's Schubfach method. */

/** With 22 binary places. */
export const LOG10_OF_2: i32 = 1262611;

const FINITE: u32 = 0;
export const INFINITE: u32 = 1;
export const NOT_A_NUMBER: u32 = 2;

/** What `splitFloat` found: a finite float's size is `floatDigits` times ten to the `floatExponent`. */
export let floatDigits: u64 = 0;
export let floatExponent: i32 = 0;
export let isFloatNegative = false;

function highProduct(a: u64, b: u64): u64 {
  const aLow = a & 0xffffffff;
  const bLow = b & 0xffffffff;
  const middle = (a >> 32) * bLow + ((aLow * bLow) >> 32);
  return (a >> 32) * (b >> 32) + (middle >> 32) + ((aLow * (b >> 32) + (middle & 0xffffffff)) >> 32);
}

/** The top word of a 192-bit number, made odd if the middle one shows that it is not exact. */
function rounded(top: u64, middle: u64): u64 {
  return top | u64(middle > 1);
}

/** The float is `mantissa` times two to the `exponent`. At a power of two, the float below lies at half the distance. */
function findShortest(mantissa: u64, exponent: i32, isPowerOfTwo: bool, powers: usize): void {
  // The other factors are log10(4/3) and log2(10) in fixed point.
  const tens = (exponent * LOG10_OF_2 - (isPowerOfTwo ? 524031 : 0)) >> 22;
  const shift = u64(exponent + ((-tens * 1741647) >> 19) + 1);
  const low = load<u64>(powers + ((-tens - i32(LEAST_POWER)) << 4));
  const high = load<u64>(powers + ((-tens - i32(LEAST_POWER)) << 4), 8);
  // In quarters of the last digit: the float, and the range of what reads back as it. Those are 192-bit products with the
  // power, and the range's ends lie a shifted power away from the float, which spares multiplying again.
  const factor = (mantissa << 2) << shift;
  const carried = inline.always(highProduct(low, factor));
  const word0 = low * factor;
  const word1 = high * factor + carried;
  const word2 = inline.always(highProduct(high, factor)) + u64(word1 < carried);
  const middle = inline.always(rounded(word2, word1));

  const up = shift + 1;
  const above1 = ((high << up) | (low >> (64 - up))) + u64(word0 + (low << up) < word0);
  const most =
    inline.always(rounded(word2 + (high >> (64 - up)) + u64(word1 + above1 < word1), word1 + above1)) - (mantissa & 1);
  const down = up - u64(isPowerOfTwo);
  const below1 = ((high << down) | (low >> (64 - down))) + u64(word0 < low << down);
  const least =
    inline.always(rounded(word2 - (high >> (64 - down)) - u64(word1 < below1), word1 - below1)) + (mantissa & 1);

  const below = middle >> 2;
  const shorter = below / 10;
  const fitsShorterAbove = 40 * shorter + 40 <= most;
  if (below >= 10 && least <= 40 * shorter !== fitsShorterAbove) {
    floatDigits = shorter + u64(fitsShorterAbove);
    for (floatExponent = tens + 1; floatDigits % 10 === 0; floatDigits /= 10) floatExponent++;
    return;
  }
  const fitsAbove = 4 * below + 4 <= most;
  const isNearerAbove = middle + (below & 1) > 4 * below + 2;
  const fitsBelow = least <= 4 * below;
  floatDigits = below + u64((u32(fitsBelow === fitsAbove) & u32(isNearerAbove)) | (u32(fitsAbove) & u32(!fitsBelow)));
  // A longer number that ended in 0 would have been the shorter one.
  floatExponent = tens + i32(floatDigits === 10);
  if (floatDigits === 10) floatDigits = 1;
}

/** Reads a float of 2, 4 or 8 bytes, and returns its class. */
export function splitFloat(scalar: usize, size: u32, powers: usize): u32 {
  const fractionBits: u32 = size === 8 ? 52 : size === 4 ? 23 : 10;
  const topExponent = (1 << (8 * size - 1 - fractionBits)) - 1;
  const bits = load<u64>(scalar);
  const fraction = bits & ((u64(1) << fractionBits) - 1);
  const exponent = i32(bits >> fractionBits) & topExponent;
  isFloatNegative = ((bits >> (8 * size - 1)) & 1) !== 0;
  if (exponent === topExponent) return fraction === 0 ? INFINITE : NOT_A_NUMBER;
  floatDigits = 0;
  floatExponent = 0;
  if (exponent === 0 && fraction === 0) return FINITE;
  const mantissa = fraction | (u64(exponent !== 0) << fractionBits);
  findShortest(mantissa, max(exponent, 1) - (topExponent >> 1) - fractionBits, fraction === 0 && exponent > 1, powers);
  return FINITE;
}

const LETTER_E: u32 = 0x65;
/** As little-endian ASCII. */
const WORD_NAN: u64 = 0x4e614e;
const WORD_INFINITY: u64 = 0x7974696e69666e49;
const BILLION: u64 = 1_000_000_000;
/** A long decimal's 32-bit limbs, and then its groups of nine digits. */
const LIMBS = memory.data(i32(MAX_DECIMAL_BYTES));
const GROUPS = memory.data(48);

export function writeByte(byte: u32, to: usize): usize {
  store<u8>(to, byte);
  return to + 1;
}

/** Puts a point before the last `scale` of the digits that end at `end`. */
function insertPoint(scale: u32, end: usize): usize {
  if (scale === 0) return end;
  for (let at = end; at > end - scale; at--) store<u8>(at, byteAt(at - 1));
  store<u8>(end - scale, POINT);
  return end + 1;
}

export function writeDecimal(digits: i64, scale: u32, to: usize): usize {
  return insertPoint(scale, writeDigits(u64(abs(digits)), scale + 1, digits < 0 ? writeByte(MINUS, to) : to));
}

/** Whether the big-endian integer has nothing but its sign before its last eight bytes. */
export function fitsInEightBytes(start: usize, end: usize): bool {
  for (let at = start; at + 8 < end; at++) if (load<i8>(at) !== load<i8>(end - 8) >> 7) return false;
  return true;
}

export function lastEightBytes(start: usize, end: usize): i64 {
  const length = min<usize>(8, end - start);
  return length === 0 ? 0 : bswap<i64>(load<i64>(end - length)) >> i64(64 - 8 * length);
}

/** The big-endian integer has at most MAX_DECIMAL_BYTES. */
export function writeLongDecimal(start: usize, end: usize, scale: u32, to: usize): usize {
  if (fitsInEightBytes(start, end)) return writeDecimal(lastEightBytes(start, end), scale, to);
  const isNegative = byteAt(start) >= 0x80;
  const limbsEnd = LIMBS + ((end - start + 3) & ~3);
  store<u32>(limbsEnd - 4, 0);
  let carry = u32(isNegative);
  for (let place: usize = 0; place < end - start; place++) {
    carry += byteAt(end - 1 - place) ^ (isNegative ? 0xff : 0);
    store<u8>(LIMBS + place, carry);
    carry >>= 8;
  }
  let group = GROUPS;
  for (let top = limbsEnd; top > LIMBS; group += 4) {
    let rest: u64 = 0;
    for (let limb = top; limb > LIMBS; rest %= BILLION) {
      limb -= 4;
      rest = (rest << 32) | load<u32>(limb);
      store<u32>(limb, u32(rest / BILLION));
    }
    store<u32>(group, u32(rest));
    while (top > LIMBS && load<u32>(top - 4) === 0) top -= 4;
  }
  group -= 4;
  const leading = max(1, i32(scale) + 1 - 9 * i32((group - GROUPS) >> 2));
  let at = writeDigits(load<u32>(group), leading, isNegative ? writeByte(MINUS, to) : to);
  for (; group > GROUPS; group -= 4) at = writeDigits(load<u32>(group - 4), 9, at);
  return insertPoint(scale, at);
}

/** As JavaScript writes a number, but -0 keeps its sign. */
export function writeFloat(scalar: usize, size: u32, powers: usize, to: usize): usize {
  const kind = splitFloat(scalar, size, powers);
  if (kind === NOT_A_NUMBER) {
    store<u64>(to, WORD_NAN);
    return to + 3;
  }
  const start = isFloatNegative ? writeByte(MINUS, to) : to;
  if (kind !== FINITE) {
    store<u64>(start, WORD_INFINITY);
    return start + 8;
  }
  const end = writeDigits(floatDigits, 1, start);
  const power = floatExponent + i32(end - start) - 1;
  if (power < -6 || power > 20) {
    const sign = writeByte(LETTER_E, insertPoint(u32(end - start) - 1, end));
    return writeDigits(abs(power), 1, writeByte(power < 0 ? MINUS : PLUS, sign));
  }
  if (floatExponent > 0) return writeDigits(0, floatExponent, end);
  return power < 0 ? writeDecimal(floatDigits, -floatExponent, start) : insertPoint(-floatExponent, end);
}
