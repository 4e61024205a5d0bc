/* A separator's rank is the number of separators before it. These go between ranks and offsets, by what `separators.ts` made. */
import { everyFourth } from '../block-masks';

/** How many bits an unaligned load of the bitmap is sure to give. */
export const WORD_BITS: u32 = 56;
const EACH_BYTE: u64 = 0x0101010101010101;
const HIGH_BITS: u64 = 0x8080808080808080;

/** Where the text starts, a bit for each of its bytes, and the rank at each block. Loops copy them into variables. */
export let base: usize = 0;
export let bitmap: usize = 0;
export let ranks: usize = 0;

/** Lays out the index of a text from `room` on, and returns where it ends. */
export function placeIndex(start: usize, length: u32, room: usize): usize {
  base = start;
  bitmap = room + 8;
  ranks = bitmap + (length >> 3) + 16;
  return ranks + (length >> 4) + 16;
}

export function separatorBits(bitmap: usize, offset: u32): u64 {
  return (load<u64>(bitmap + (offset >> 3)) >> u64(offset & 7)) & ((u64(1) << WORD_BITS) - 1);
}

/** The offset of the first separator at or after `from`. */
export function nextSeparator(bitmap: usize, from: u32): u32 {
  let offset = from;
  while (inline.always(separatorBits(bitmap, offset)) === 0) offset += WORD_BITS;
  return offset + u32(ctz(inline.always(separatorBits(bitmap, offset))));
}

/** How many separators lie up to `offset`, that one included. */
export function rankAt(bitmap: usize, ranks: usize, offset: u32): u32 {
  const block = offset >> 6;
  return u32(load<u64>(ranks + (block << 2))) + u32(popcnt(load<u64>(bitmap + (block << 3)) << u64(~offset)));
}

export function rankBefore(bitmap: usize, ranks: usize, offset: u32): u32 {
  const block = offset >> 6;
  return u32(load<u64>(ranks + (block << 2)) >> 32) - u32(popcnt(load<u64>(bitmap + (block << 3)) >> u64(offset)));
}

/** Eight times the number of the first byte of `sums` that is above `limit`. All are below 128. */
function firstByteAbove(sums: u64, limit: u64): u64 {
  return ctz((sums + (127 - limit) * EACH_BYTE) & HIGH_BITS) - 7;
}

/** The place of the set bit that has `before` others below it, with no branch: first its byte, and then its place in that. */
function placeOfBit(bits: u64, before: u64): u32 {
  const counts = u64(i64x2.extract_lane(i8x16.popcnt(i64x2.splat(bits)), 0));
  const sums = counts * EACH_BYTE;
  const shift = inline.always(firstByteAbove(sums, before));
  const spread = (((bits >> shift) & 0xff) * EACH_BYTE) & 0x8040201008040201;
  const bitSums = (((spread + ~HIGH_BITS) >> 7) & EACH_BYTE) * EACH_BYTE;
  return u32(shift + (inline.always(firstByteAbove(bitSums, before - (((sums << 8) >> shift) & 0xff))) >> 3));
}

/** The block that has the separator of this rank. There must be one, in or after `firstBlock`. */
export function blockOfRank(ranks: usize, rank: u32, firstBlock: u32): u32 {
  const wanted = i32x4.splat(rank);
  let block = firstBlock;
  let above: u64;
  do {
    const next = ranks + (block << 2) + 4;
    const first = i32x4.gt_s(v128.load(next), wanted);
    const second = i32x4.gt_s(v128.load(next + 16), wanted);
    above = u64(i64x2.extract_lane(inline.always(everyFourth(first, second, first, second, 0)), 0));
    block += u32(ctz(above) >> 3);
  } while (above === 0);
  return block;
}

export function offsetOfRank(bitmap: usize, ranks: usize, rank: u32, block: u32): u32 {
  const before = rank - load<u32>(ranks + (block << 2));
  return (block << 6) + inline.always(placeOfBit(load<u64>(bitmap + (block << 3)), before));
}
