/* A zstd frame may end in the low half of its content's XXH64. */
import { HASH_LANES } from '../../zstd-layout';
import { finishHash, hashStripes } from '../xxh64';

export function hashZstdStripes(decoder: usize, start: usize, end: usize): usize {
  return hashStripes(decoder + HASH_LANES, start, end);
}

export function finishZstdHash(decoder: usize, start: usize, end: usize, total: f64): u32 {
  return u32(finishHash(decoder + HASH_LANES, start, end, total));
}
