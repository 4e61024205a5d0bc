import { byteAt, ZERO } from '../bytes';
import { powerOfTen } from './numbers';
import { EIGHT_ZEROS } from './whole-numbers';

const EIGHT_DIGITS: u64 = 100_000_000;

/** A byte for each digit of a number below 10^8, the first lowest. It halves all parts at once: fours, pairs, digits. */
export function spreadDigits(value: u32): u64 {
  const fours = u64(value / 10_000) | (u64(value % 10_000) << 32);
  const hundreds = ((fours * 10_486) >> 20) & 0x0000007f0000007f;
  const pairs = hundreds | ((fours - 100 * hundreds) << 16);
  const tens = ((pairs * 103) >> 10) & 0x000f000f000f000f;
  return tens | ((pairs - 10 * tens) << 8);
}

/** Zero has none. */
export function countDigits(value: u64): u32 {
  // 1233 / 4096 is close to log10(2).
  const guess = (u32(64 - clz(value)) * 1233) >> 12;
  return guess + u32(value >= powerOfTen(guess));
}

/** Pads with zeros on the left. Returns where the digits end. */
export function writeDigits(value: u64, leastLength: u32, to: usize): usize {
  const end = to + max(leastLength, inline.always(countDigits(value)));
  let rest = value;
  let at = end;
  for (; at >= to + 8; rest /= EIGHT_DIGITS) {
    at -= 8;
    store<u64>(at, inline.always(spreadDigits(u32(rest % EIGHT_DIGITS))) | EIGHT_ZEROS);
  }
  for (; at > to; rest /= 10) store<u8>(--at, ZERO + u32(rest % 10));
  return end;
}

/** Writes the mark and a fraction of `decimals` digits, less its trailing zeros, unless it is zero. */
export function writeFraction(fraction: u64, decimals: u32, mark: u32, to: usize): usize {
  if (fraction === 0) return to;
  store<u8>(to, mark);
  let end = writeDigits(fraction, decimals, to + 1);
  while (byteAt(end - 1) === ZERO) end--;
  return end;
}
