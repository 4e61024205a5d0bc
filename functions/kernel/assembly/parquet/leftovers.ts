/* Asks a chunk's Bloom filter about values, and tells whether it and the statistics speak only of those that the chunk has. */
import { byteAt } from '../bytes';
import { xxh64 } from '../xxh64';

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
    const hash = xxh64(scalarStart(scalars, place, size), scalarLength(scalars, place, size));
    const block = blockOf(hash, filter, filterBytes);
    for (let word: usize = 0; word < BLOCK_BYTES; word += 4) {
      store<u32>(block + word, load<u32>(block + word) & ~bitOf(hash, word));
    }
  }
}

/** Whether all the bits of any one of the scalars are set. */
export function mayHoldAny(scalars: usize, count: u32, size: usize, filter: usize, filterBytes: usize): bool {
  for (let place: u32 = 0; place < count; place++) {
    const hash = xxh64(scalars + place * size, size);
    const block = blockOf(hash, filter, filterBytes);
    let unset: u32 = 0;
    for (let word: usize = 0; word < BLOCK_BYTES; word += 4) unset |= bitOf(hash, word) & ~load<u32>(block + word);
    if (unset === 0) return true;
  }
  return false;
}
