/* Asks a chunk's Bloom filter about values, and tells whether it and the statistics speak only of those that the chunk has. */
import { byteAt } from '../bytes';

const PRIME_1: u64 = 0x9e3779b185ebca87;
const PRIME_2: u64 = 0xc2b2ae3d27d4eb4f;
const PRIME_3: u64 = 0x165667b19e3779f9;
const PRIME_4: u64 = 0x85ebca77c2b2ae63;
const PRIME_5: u64 = 0x27d4eb2f165667c5;
const BLOCK_BYTES: usize = 32;

/** Scalars of `size` bytes lie end to end. With a size of 0, each is the two addresses between which its bytes lie. */
function scalarStart(scalars: usize, place: u32, size: usize): usize {
  return size === 0 ? load<u32>(scalars + (place << 3)) : scalars + place * size;
}

function scalarLength(scalars: usize, place: u32, size: usize): usize {
  return size === 0 ? load<u32>(scalars + (place << 3), 4) - load<u32>(scalars + (place << 3)) : size;
}

export function hasScalar(scalars: usize, count: u32, size: usize, sought: usize, length: usize): bool {
  for (let place: u32 = 0; place < count; place++) {
    if (scalarLength(scalars, place, size) !== length) continue;
    const start = scalarStart(scalars, place, size);
    let same: usize = 0;
    while (same < length && byteAt(start + same) === byteAt(sought + same)) same++;
    if (same === length) return true;
  }
  return false;
}

function mix(lane: u64, input: u64): u64 {
  return rotl<u64>(lane + input * PRIME_2, 31) * PRIME_1;
}

function takeLane(hash: u64, lane: u64): u64 {
  return (hash ^ mix(0, lane)) * PRIME_1 + PRIME_4;
}

/** XXH64 with a seed of 0. */
function hashOf(start: usize, length: usize): u64 {
  const end = start + length;
  let at = start;
  let hash = PRIME_5;
  if (length >= 32) {
    let a = PRIME_1 + PRIME_2;
    let b = PRIME_2;
    let c: u64 = 0;
    let d: u64 = 0 - PRIME_1;
    for (; at + 32 <= end; at += 32) {
      a = mix(a, load<u64>(at));
      b = mix(b, load<u64>(at, 8));
      c = mix(c, load<u64>(at, 16));
      d = mix(d, load<u64>(at, 24));
    }
    hash = rotl<u64>(a, 1) + rotl<u64>(b, 7) + rotl<u64>(c, 12) + rotl<u64>(d, 18);
    hash = takeLane(takeLane(takeLane(takeLane(hash, a), b), c), d);
  }
  hash += u64(length);
  for (; at + 8 <= end; at += 8) hash = rotl<u64>(hash ^ mix(0, load<u64>(at)), 27) * PRIME_1 + PRIME_4;
  for (; at + 4 <= end; at += 4) hash = rotl<u64>(hash ^ (u64(load<u32>(at)) * PRIME_1), 23) * PRIME_2 + PRIME_3;
  for (; at < end; at++) hash = rotl<u64>(hash ^ (u64(byteAt(at)) * PRIME_5), 11) * PRIME_1;
  hash = (hash ^ (hash >> 33)) * PRIME_2;
  hash = (hash ^ (hash >> 29)) * PRIME_3;
  return hash ^ (hash >> 32);
}

/** In a split block Bloom filter, a value sets one bit in each of the eight words of one block. */
const SALTS = memory.data<u32>([
  0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d, 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31,
]);

function blockOf(hash: u64, filter: usize, filterBytes: usize): usize {
  return filter + BLOCK_BYTES * usize(((hash >> 32) * u64(filterBytes / BLOCK_BYTES)) >> 32);
}

function bitOf(hash: u64, word: usize): u32 {
  return 1 << ((u32(hash) * load<u32>(SALTS + word)) >> 27);
}

/** Clears the bits that each scalar sets. Any that are left were set by other values. */
export function clearBloomBits(scalars: usize, count: u32, size: usize, filter: usize, filterBytes: usize): void {
  for (let place: u32 = 0; place < count; place++) {
    const hash = hashOf(scalarStart(scalars, place, size), scalarLength(scalars, place, size));
    const block = blockOf(hash, filter, filterBytes);
    for (let word: usize = 0; word < BLOCK_BYTES; word += 4) {
      store<u32>(block + word, load<u32>(block + word) & ~bitOf(hash, word));
    }
  }
}

/** Whether all the bits of any one of the scalars are set. */
export function mayHoldAny(scalars: usize, count: u32, size: usize, filter: usize, filterBytes: usize): bool {
  for (let place: u32 = 0; place < count; place++) {
    const hash = hashOf(scalars + place * size, size);
    const block = blockOf(hash, filter, filterBytes);
    let unset: u32 = 0;
    for (let word: usize = 0; word < BLOCK_BYTES; word += 4) unset |= bitOf(hash, word) & ~load<u32>(block + word);
    if (unset === 0) return true;
  }
  return false;
}
