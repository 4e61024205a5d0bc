/* Which of a page's entries have a value, as a bit for each. A flat column's levels are never widened to a list. */
import { byteAt } from '../bytes';
import { afterVarint, readVarint } from './encodings';

/** With up to seven bits before them in their first byte, so many still fit a word. */
const STEP_BITS: u32 = 56;

/** Reads levels of one bit, as `readRuns` would. Returns how many are set, or -1 if they are unsound. */
export function readPresence(start: usize, end: usize, count: u32, presence: usize): i32 {
  let at = start;
  let present: u32 = 0;
  store<u8>(presence, 0);
  for (let done: u32 = 0; done < count; ) {
    const header = inline.always(readVarint(at));
    at = afterVarint;
    const isPacked = (header & 1) !== 0;
    const length = u32(min<u64>(isPacked ? (header >> 1) << 3 : header >> 1, count - done));
    const bytes: usize = isPacked ? (length + 7) >> 3 : 1;
    if (at > end || bytes > end - at || (!isPacked && length > 0 && byteAt(at) > 1)) return -1;
    for (let from = at, last = done + length; done < last; from += STEP_BITS >> 3) {
      const step = min(STEP_BITS, last - done);
      const bits = (isPacked ? load<u64>(from) : -i64(byteAt(at))) & ((u64(1) << step) - 1);
      store<u64>(presence + (done >> 3), u64(byteAt(presence + (done >> 3))) | (bits << u64(done & 7)));
      present += u32(popcnt(bits));
      done += step;
    }
    at += bytes;
  }
  return present;
}

/** The same from a list of levels, of which those that are `present` have a value. */
export function presenceOfLevels(levels: usize, count: u32, present: u32, presence: usize): void {
  const presents = i32x4.splat(present);
  for (let done: u32 = 0; done < count; done += 8) {
    const first = i32x4.eq(v128.load(levels + (done << 2)), presents);
    const second = i32x4.eq(v128.load(levels + (done << 2) + 16), presents);
    store<u8>(presence + (done >> 3), i16x8.bitmask(i16x8.narrow_i32x4_s(first, second)));
  }
}

/** The bytes of the next four indices, and what makes a swizzle give zero. */
const A: i32 = 0x03020100;
const B: i32 = 0x07060504;
const C: i32 = 0x0b0a0908;
const D: i32 = 0x0f0e0d0c;
const _: i32 = -1;
/** By the bits of four entries: which of those indices each one gets. */
// biome-ignore format: a line holds four values of the bits
const SPREADS = memory.data<i32>([
  _, _, _, _,  A, _, _, _,  _, A, _, _,  A, B, _, _,
  _, _, A, _,  A, _, B, _,  _, A, B, _,  A, B, C, _,
  _, _, _, A,  A, _, _, B,  _, A, _, B,  A, B, _, C,
  _, _, A, B,  A, _, B, C,  _, A, B, C,  A, B, C, D,
], 16);
/** Four bits for each such value: how many of its own are set. */
const BIT_COUNTS: u64 = 0x4332322132212110;

/** Spreads the indices from the place `next` on over four entries, and returns the place of the first that is left. */
function spreadFour(bits: u32, indices: usize, next: u32, nulls: v128, to: usize): u32 {
  const four = indices === 0 ? i32x4.add(i32x4.splat(next), i32x4(0, 1, 2, 3)) : v128.load(indices + (next << 2));
  v128.store(to, i32x4.add(i8x16.swizzle(i32x4.sub(four, nulls), v128.load(SPREADS + (bits << 4))), nulls));
  return next + (u32(BIT_COUNTS >> u64(bits << 2)) & 15);
}

/** Gives each entry an index: `nullIndex` if it has no value, and otherwise the next of `indices`, or with none its place. */
export function spreadIndices(presence: usize, count: u32, indices: usize, nullIndex: u32, to: usize): void {
  const nulls = i32x4.splat(nullIndex);
  let next: u32 = 0;
  for (let at = presence, out = to, end = to + (count << 2); out < end; at++, out += 32) {
    const bits = byteAt(at);
    next = inline.always(spreadFour(bits & 15, indices, next, nulls, out));
    next = inline.always(spreadFour(bits >> 4, indices, next, nulls, out + 16));
  }
}
