/* zstd's FSE and Huffman tables. A function that reads a description returns where it ends, or 0 if it is unsound. */
import {
  ENTRY_ALL_BITS,
  ENTRY_NUMBER,
  HUFFMAN_LITERAL,
  HUFFMAN_TABLE,
  MOST_LOG,
  NO_TABLE,
  PREDEFINED,
  PREDEFINED_LOG,
  STATES,
  SYMBOL_COUNT,
  SYMBOLS,
  TABLE_LOG,
  TABLE_SCRATCH,
  WEIGHTS,
} from '../../zstd-layout';
import { byteAt } from '../bytes';

export const HUFFMAN_BITS: u32 = 11;
/** How many bits of a stream eight bytes are sure to hold. */
export const SURE_BITS: i32 = 57;
/** The parts of the scratch area. */
const COUNTS: usize = TABLE_SCRATCH;
const NEXT_STATES: usize = COUNTS + 128;
const SPREAD: usize = NEXT_STATES + 128;
const LITERAL_WEIGHTS: usize = SPREAD + 512;
const WEIGHT_STARTS: usize = LITERAL_WEIGHTS + 320;

/** Streams are read backwards from the highest set bit. Returns how many bits lie below that, or -1. */
export function bitsIn(start: usize, end: usize): i32 {
  return end > start && byteAt(end - 1) !== 0 ? i32((end - start) << 3) + 23 - i32(clz(byteAt(end - 1))) : -1;
}

/** At least SURE_BITS, from the top down, of a stream that has `left` of them. Those before its start are arbitrary. */
export function nextBits(start: usize, left: i32): u64 {
  return load<u64>(start + ((left - SURE_BITS) >> 3)) << u64(-left & 7);
}

export function topBits(bits: u64, count: u64): u32 {
  return u32((bits >> 1) >> ~count);
}

export function lowBits(bits: u64, count: u64): u64 {
  return bits & ~(u64.MAX_VALUE << count);
}

/** The address of the entry that comes after this one, where `bits` end with those of its next state. */
export function nextState(entry: u64, bits: u64): usize {
  return usize(entry >> 32) + (usize(inline.always(lowBits(bits, entry))) << 3);
}

/** From the counts, in which -1 stands for less than one. */
function buildStates(decoder: usize, alphabet: usize, log: u32): void {
  const size: u32 = 1 << log;
  const symbols = byteAt(alphabet + SYMBOL_COUNT);
  let firstRare = size;
  for (let symbol: u32 = 0; symbol < symbols; symbol++) {
    const count = i32(load<i16>(decoder + COUNTS + (symbol << 1)));
    if (count < 0) store<u8>(decoder + SPREAD + --firstRare, symbol);
    store<u16>(decoder + NEXT_STATES + (symbol << 1), abs(count));
  }
  for (let symbol: u32 = 0, state: u32 = 0; symbol < symbols; symbol++) {
    for (let left = i32(load<i16>(decoder + COUNTS + (symbol << 1))); left > 0; left--) {
      store<u8>(decoder + SPREAD + state, symbol);
      do state = (state + (size >> 1) + (size >> 3) + 3) & (size - 1);
      while (state >= firstRare);
    }
  }
  for (let state: u32 = 0; state < size; state++) {
    const symbol = byteAt(decoder + SPREAD + state);
    const next = u32(load<u16>(decoder + NEXT_STATES + (symbol << 1)));
    store<u16>(decoder + NEXT_STATES + (symbol << 1), next + 1);
    const bits = log + clz(next) - 31;
    const low = load<u32>(alphabet + SYMBOLS + (symbol << 2)) + bits + (bits << ENTRY_ALL_BITS);
    const leastNext = alphabet + STATES + (((next << bits) - size) << 3);
    store<u64>(alphabet + STATES + (state << 3), u64(low) | (u64(leastNext) << 32));
  }
  store<u8>(alphabet + TABLE_LOG, log);
}

function readDistribution(decoder: usize, alphabet: usize, start: usize, end: usize): usize {
  const log: u32 = 5 + (byteAt(start) & 15);
  if (log > byteAt(alphabet + MOST_LOG)) return 0;
  let bit: u32 = 4;
  for (let symbol: u32 = 0, left = i32(1 << log); left > 0; ) {
    if (symbol >= byteAt(alphabet + SYMBOL_COUNT) || start + (bit >> 3) >= end) return 0;
    // The least numbers take one bit fewer than the others.
    const bits = 32 - clz(left + 1);
    const lowMask = (1 << (bits - 1)) - 1;
    const shortCount = 2 * lowMask - left;
    let number = (load<i32>(start + (bit >> 3)) >> (bit & 7)) & (2 * lowMask + 1);
    const isShort = (number & lowMask) < shortCount;
    number = isShort ? number & lowMask : number > lowMask ? number - shortCount : number;
    bit += bits - i32(isShort);
    store<i16>(decoder + COUNTS + (symbol++ << 1), number - 1);
    left -= abs(number - 1);
    for (let zeros: u32 = number === 1 ? 3 : 0; zeros === 3 && symbol < 64; bit += 2) {
      zeros = (load<u32>(start + (bit >> 3)) >> (bit & 7)) & 3;
      symbol += zeros;
    }
  }
  const next = start + ((bit + 7) >> 3);
  if (next > end) return 0;
  buildStates(decoder, alphabet, log);
  return next;
}

/** The modes are: predefined, one symbol, described here, and as in the block before. */
export function readStates(decoder: usize, alphabet: usize, mode: u32, start: usize, end: usize): usize {
  if (mode === 3) return byteAt(alphabet + TABLE_LOG) === NO_TABLE ? 0 : start;
  memory.fill(decoder + COUNTS, 0, 128);
  if (mode === 2) return readDistribution(decoder, alphabet, start, end);
  if (mode === 1) {
    if (start >= end || byteAt(start) >= byteAt(alphabet + SYMBOL_COUNT)) return 0;
    store<i16>(decoder + COUNTS + (byteAt(start) << 1), 1);
    buildStates(decoder, alphabet, 0);
    return start + 1;
  }
  for (let symbol: usize = 0; symbol < 64; symbol++) {
    store<i16>(decoder + COUNTS + (symbol << 1), load<i8>(alphabet + PREDEFINED + symbol));
  }
  buildStates(decoder, alphabet, byteAt(alphabet + PREDEFINED_LOG));
  return start;
}

/** Two states take turns on one stream, until it runs out. Returns how many weights there are, or 0. */
function unpackWeights(decoder: usize, start: usize, end: usize): u32 {
  const alphabet = decoder + WEIGHTS;
  const stream = readStates(decoder, alphabet, 2, start, end);
  const log: u32 = byteAt(alphabet + TABLE_LOG);
  let left: i32 = stream === 0 ? -1 : bitsIn(stream, end) - i32(2 * log);
  if (left < 0) return 0;
  let state = alphabet + STATES + (topBits(nextBits(stream, left + 2 * log), log) << 3);
  let other = alphabet + STATES + (topBits(nextBits(stream, left + log), log) << 3);
  for (let count: u32 = 1; count <= 255; count++) {
    const entry = load<u64>(state);
    store<u8>(decoder + LITERAL_WEIGHTS + count - 1, u32(entry) >> ENTRY_NUMBER);
    if (left < 0) return count;
    state = other;
    other = nextState(entry, rotl(nextBits(stream, left), entry));
    left -= u32(entry) & 0xff;
  }
  return 0;
}

export function readHuffmanTable(decoder: usize, start: usize, end: usize): usize {
  const weights = decoder + LITERAL_WEIGHTS;
  const head = byteAt(start);
  const next = start + 1 + (head < 128 ? head : (head - 126) >> 1);
  if (next > end) return 0;
  const count = head < 128 ? unpackWeights(decoder, start + 1, next) : head - 127;
  let total: u32 = 0;
  for (let literal: u32 = 0; literal < count; literal++) {
    if (head >= 128) store<u8>(weights + literal, (byteAt(start + 1 + (literal >> 1)) >> ((~literal & 1) << 2)) & 15);
    total += (1 << byteAt(weights + literal)) >> 1;
  }
  // The last literal's weight is what fills the table.
  const bits: u32 = 32 - clz(total);
  const rest: u32 = (1 << bits) - total;
  if (total === 0 || bits > HUFFMAN_BITS || (rest & (rest - 1)) !== 0) return 0;
  store<u8>(weights + count, ctz(rest) + 1);

  // Codes are given out by rising weight, and then by literal.
  const starts = decoder + WEIGHT_STARTS;
  memory.fill(starts, 0, 64);
  for (let literal: u32 = 0; literal <= count; literal++) {
    const weight = byteAt(weights + literal);
    const above = starts + ((weight + 1) << 2);
    if (weight > 0) store<u32>(above, load<u32>(above) + (4 << (weight + HUFFMAN_BITS - bits)));
  }
  for (let at = starts + 4; at < starts + 64; at += 4) store<u32>(at, load<u32>(at) + load<u32>(at - 4));
  for (let literal: u32 = 0; literal <= count; literal++) {
    const weight = byteAt(weights + literal);
    if (weight === 0) continue;
    const first = load<u32>(starts + (weight << 2));
    const last = first + (4 << (weight + HUFFMAN_BITS - bits));
    store<u32>(starts + (weight << 2), last);
    const entry = (u64(literal) << HUFFMAN_LITERAL) | u64(bits + 1 - weight);
    for (let at = first; at < last; at += 8) store<u64>(decoder + HUFFMAN_TABLE + at, entry);
  }
  return next;
}
