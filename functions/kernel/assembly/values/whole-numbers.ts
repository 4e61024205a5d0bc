/* Reads digits many at a time, with no loop. Where there is a `shift`, it is taken off each byte, for text from a key. */
import { byteAt, MINUS } from '../bytes';

export const EIGHT_ZEROS: u64 = 0x3030303030303030;
const HIGH_BITS: u64 = 0x8080808080808080;
const MOST_DIGITS: u32 = 19;
/** What the largest number of 64 bits has before its last sixteen digits. */
const MOST_HIGH: u64 = 922;

/* V8 takes four instructions to make a wide constant in a branch, and one to load it. */

/** For each shift, eight of its digit zero. */
const ZEROS = memory.data<u64>([0x3030303030303030, 0x3131313131313131, 0x3232323232323232]);
/** Added to a byte, this sets its high bit if it is above 9. */
const ABOVE_NINE = memory.data<u64>([0x7676767676767676]);
const NINE = memory.data<u8>([9]);
/** From byte n on: the lanes that move n bytes to a vector's end, with zeros before them. */
const TO_END = memory.data<i8>([
  -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
]);
/** The first two leave, in a lane's high half, its low half times 10 or 100 plus its high half. */
const TO_PAIRS = memory.data<u16>([0x0a01]);
const TO_FOURS = memory.data<u16>([1, 100]);
const TO_EIGHTS = memory.data<u16>([10_000, 1]);

/** `negative` is 0 or 1. V8 makes a branch of `select`, and signs cannot be predicted. */
export function withSign(magnitude: u64, negative: u32): i64 {
  return (i64(magnitude) ^ -i64(negative)) + i64(negative);
}

/** The high bit of each byte that is no digit's value. */
export function nonDigits(digits: u64): u64 {
  return ((digits + load<u64>(ABOVE_NINE)) | digits) & HIGH_BITS;
}

/** Each byte is a digit's value, the first lowest. */
export function eightDigits(digits: u64): u64 {
  const pairs = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ff;
  const fours = (pairs * 100 + (pairs >> 16)) & 0x0000ffff0000ffff;
  return (fours * 10000 + (fours >> 32)) & 0xffffffff;
}

function sixteenDigits(digits: v128): u64 {
  const pairs = i16x8.shr_u(i16x8.mul(digits, v128.load16_splat(TO_PAIRS)), 8);
  const wide = i32x4.mul(pairs, v128.load32_splat(TO_FOURS));
  const fours = v128.shuffle<u16>(wide, wide, 1, 3, 5, 7, 9, 11, 13, 15);
  const eights = u64(i64x2.extract_lane(i32x4.dot_i16x8_s(fours, v128.load32_splat(TO_EIGHTS)), 0));
  return (eights & 0xffffffff) * 100_000_000 + (eights >> 32);
}

/** The values of one to eight bytes as digits, with zeros before them. */
function digitsAt(start: usize, length: u32, shift: u32): u64 {
  return (load<u64>(start) - load<u64>(ZEROS + (shift << 3))) << u64(0 - (length << 3));
}

/** The number that one to eight digits spell. */
export function readDigits(start: usize, length: u32): u64 {
  return inline.always(eightDigits(inline.always(digitsAt(start, length, 0))));
}

/** Reads a sign and up to 19 digits. Anything else, or past 64 bits, is i64.MIN_VALUE. */
export function readWholeNumber(start: usize, end: usize, shift: u32): i64 {
  const negative = u32(byteAt(start) === MINUS + shift);
  const first = start + negative;
  const length = u32(end - first);
  if (length - 1 < 8) {
    const digits = inline.always(digitsAt(first, length, shift));
    if (inline.always(nonDigits(digits)) !== 0) return i64.MIN_VALUE;
    return inline.always(withSign(inline.always(eightDigits(digits)), negative));
  }
  if (length - 1 >= MOST_DIGITS) return i64.MIN_VALUE;
  const zeros = v128.load8_splat(ZEROS + (shift << 3));
  let high: u64 = 0;
  let last: v128;
  if (length > 16) {
    const digits = inline.always(digitsAt(first, length - 16, shift));
    high = inline.always(eightDigits(digits));
    if (inline.always(nonDigits(digits)) !== 0) return i64.MIN_VALUE;
    if (high > MOST_HIGH) return i64.MIN_VALUE;
    last = i8x16.sub(v128.load(end - 16), zeros);
  } else last = i8x16.swizzle(i8x16.sub(v128.load(first), zeros), v128.load(TO_END + length));
  if (v128.any_true(i8x16.sub_sat_u(last, v128.load8_splat(NINE)))) return i64.MIN_VALUE;
  const magnitude = high * 10_000_000_000_000_000 + inline.always(sixteenDigits(last));
  return i64(magnitude) < 0 ? i64.MIN_VALUE : inline.always(withSign(magnitude, negative));
}
