/* XXH64 with a seed of 0, for zstd's checksums and Parquet's Bloom filters. Its state is 32 bytes at `lanes`. */
import { byteAt } from './bytes';

const PRIME_1: u64 = 0x9e3779b185ebca87;
const PRIME_2: u64 = 0xc2b2ae3d27d4eb4f;
const PRIME_3: u64 = 0x165667b19e3779f9;
const PRIME_4: u64 = 0x85ebca77c2b2ae63;
const PRIME_5: u64 = 0x27d4eb2f165667c5;
const OWN_LANES = memory.data(32, 16);

function mix(lane: u64, word: u64): u64 {
  return rotl(lane + word * PRIME_2, 31) * PRIME_1;
}

export function startHash(lanes: usize): void {
  v128.store(lanes, i64x2(PRIME_1 + PRIME_2, PRIME_2));
  v128.store(lanes + 16, i64x2(0, u64(0) - PRIME_1));
}

/** Takes in whole stripes of 32 bytes, and returns where the rest starts. */
export function hashStripes(lanes: usize, start: usize, end: usize): usize {
  let a = load<u64>(lanes);
  let b = load<u64>(lanes + 8);
  let c = load<u64>(lanes + 16);
  let d = load<u64>(lanes + 24);
  let at = start;
  for (; at + 32 <= end; at += 32) {
    a = inline.always(mix(a, load<u64>(at)));
    b = inline.always(mix(b, load<u64>(at + 8)));
    c = inline.always(mix(c, load<u64>(at + 16)));
    d = inline.always(mix(d, load<u64>(at + 24)));
  }
  v128.store(lanes, i64x2(a, b));
  v128.store(lanes + 16, i64x2(c, d));
  return at;
}

/** The bytes are those after the last stripe, of `total` in all. */
export function finishHash(lanes: usize, start: usize, end: usize, total: f64): u64 {
  let hash = PRIME_5;
  if (total >= 32) {
    hash =
      rotl(load<u64>(lanes), 1) +
      rotl(load<u64>(lanes + 8), 7) +
      rotl(load<u64>(lanes + 16), 12) +
      rotl(load<u64>(lanes + 24), 18);
    for (let at = lanes; at < lanes + 32; at += 8) hash = (hash ^ mix(0, load<u64>(at))) * PRIME_1 + PRIME_4;
  }
  hash += u64(total);
  let at = start;
  for (; at + 8 <= end; at += 8) hash = rotl(hash ^ mix(0, load<u64>(at)), 27) * PRIME_1 + PRIME_4;
  for (; at + 4 <= end; at += 4) hash = rotl(hash ^ (u64(load<u32>(at)) * PRIME_1), 23) * PRIME_2 + PRIME_3;
  for (; at < end; at++) hash = rotl(hash ^ (u64(byteAt(at)) * PRIME_5), 11) * PRIME_1;
  hash = (hash ^ (hash >> 33)) * PRIME_2;
  hash = (hash ^ (hash >> 29)) * PRIME_3;
  return hash ^ (hash >> 32);
}

export function xxh64(start: usize, length: usize): u64 {
  startHash(OWN_LANES);
  return finishHash(OWN_LANES, hashStripes(OWN_LANES, start, start + length), start + length, f64(length));
}
