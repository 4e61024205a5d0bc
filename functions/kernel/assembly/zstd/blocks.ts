/* A compressed block of zstd: literals, and then sequences, each of which copies some of them and then a match. */
import {
  ALPHABET_BYTES,
  ENTRY_ALL_BITS,
  ENTRY_FLAGS,
  ENTRY_NUMBER,
  HASH_LANES,
  HUFFMAN_TABLE,
  LEAST_MATCH_BYTES,
  LITERAL_LENGTHS,
  MATCH_LENGTHS,
  NO_TABLE,
  OFFSETS,
  RECENT_OFFSETS,
  STATES,
  TABLE_LOG,
  UNUSUAL,
} from '../../zstd-layout';
import { byteAt } from '../bytes';
import { copyMatch } from '../parquet/codecs';
import { startHash } from '../xxh64';
import { literalsEnd, literalsStart, readLiterals } from './literals';
import { bitsIn, lowBits, nextBits, nextState, readStates, topBits } from './tables';

/** The bytes of a vector that holds the three recent offsets, and then the number that a sequence has for its own. */
const LATEST: i32 = 0x03020100;
const SECOND: i32 = 0x07060504;
const THIRD: i32 = 0x0b0a0908;
const CODED: i32 = 0x0f0e0d0c;
/**
 * Each move has the new recent offsets, and what to add to the first. The numbers 1 to 3 pick a recent one. After no
 * literals they pick the next, and 3 the latest less one. New and recent offsets come at random, so no branch tells them apart.
 */
// biome-ignore format: a line holds the moves for an even number and an odd one
const OFFSET_MOVES = memory.data<i32>([
  0, 0, 0, 0, LATEST, SECOND, THIRD, 0,
  0, 0, 0, 0, SECOND, LATEST, THIRD, 0,
  SECOND, LATEST, THIRD, 0, THIRD, LATEST, SECOND, 0,
  THIRD, LATEST, SECOND, 0, LATEST, LATEST, SECOND, -1,
  CODED, LATEST, SECOND, -3, CODED, LATEST, SECOND, -3,
  CODED, LATEST, SECOND, -3, CODED, LATEST, SECOND, -3,
], 16);
/** Where three entries' UNUSUAL flags add up. */
const ANY_UNUSUAL: u64 = (3 * UNUSUAL) << ENTRY_FLAGS;

/** Where the literals start that the last `runSequences` did not copy. */
let firstLiteralLeft: usize = 0;

export function startZstdFrame(decoder: usize): void {
  for (let place: usize = 0; place < 3; place++) store<u8>(decoder + place * ALPHABET_BYTES + TABLE_LOG, NO_TABLE);
  store<u16>(decoder + HUFFMAN_TABLE, 0);
  v128.store(decoder + RECENT_OFFSETS, i32x4(1, 4, 8, 0));
  startHash(decoder + HASH_LANES);
}

/** At least 57 bits of a stream, from the one at `place` up. */
function bitsFrom(start: usize, place: i64): u64 {
  return load<u64>(start + (i32(place) >> 3)) >> (place & 7);
}

function extraBitsOf(entry: u64): u64 {
  return ((entry >> ENTRY_ALL_BITS) - entry) & 0xff;
}

function withExtraBits(leading: usize, entry: u64, bits: u64): usize {
  const count = inline.always(extraBitsOf(entry));
  return usize((u64(leading) << count) | inline.always(lowBits(bits, count)));
}

function moveOffsets(recent: v128, coded: u32, flags: u32): v128 {
  const move = v128.load(OFFSET_MOVES + (((flags & (UNUSUAL - 1)) | (coded & 1)) << 4));
  const moved = i8x16.swizzle(i32x4.replace_lane(recent, 3, coded), move);
  return i32x4.add(moved, v128.shuffle<u32>(move, i32x4.splat(0), 3, 4, 5, 6));
}

/**
 * From its low end, a sequence's bits are: the next states of offset, match length and literal length, and then their
 * extra bits in the opposite order. A usual one has at most 56 bits, no extra ones for its lengths, and short copies.
 */
function runSequences(
  decoder: usize,
  count: u32,
  start: usize,
  end: usize,
  history: usize,
  to: usize,
  toEnd: usize,
): usize {
  const lengthLog = byteAt(decoder + LITERAL_LENGTHS + TABLE_LOG);
  const offsetLog = byteAt(decoder + OFFSETS + TABLE_LOG);
  const matchLog = byteAt(decoder + MATCH_LENGTHS + TABLE_LOG);
  const allBits = bitsIn(start, end);
  const first = nextBits(start, allBits);
  let lengthState = decoder + LITERAL_LENGTHS + STATES + (topBits(first, lengthLog) << 3);
  let offsetState = decoder + OFFSETS + STATES + (topBits(first << lengthLog, offsetLog) << 3);
  let matchState = decoder + MATCH_LENGTHS + STATES + (topBits(first << (lengthLog + offsetLog), matchLog) << 3);
  let left = i64(allBits - i32(lengthLog + offsetLog + matchLog));
  let recent = v128.load(decoder + RECENT_OFFSETS);
  const lastLiteral = literalsEnd;
  let literal = literalsStart;
  let out = to;
  let sum: u64 = 0;
  for (let sequences = count; sequences > 0; sequences--) {
    if (left < 0) return 0;
    // A shift looks only at the low six bits of its count, so an entry's fields need no mask.
    const lengthEntry = load<u64>(lengthState);
    const offsetEntry = load<u64>(offsetState);
    const matchEntry = load<u64>(matchState);
    sum = lengthEntry + offsetEntry + matchEntry;
    const ownBits = (sum >> ENTRY_ALL_BITS) & 0xff;
    // The word is read from the sequence's high end, so that it need not wait for the entries.
    let bits = load<u64>(start - 7 + (i32(left) >> 3)) >> ((left | 56) - ownBits);
    left -= ownBits;
    let offsetBits = bits >> sum;
    let length: usize = u32(lengthEntry) >> ENTRY_NUMBER;
    let matchLength: usize = u32(matchEntry) >> ENTRY_NUMBER;
    // Below this offset, the two blind copies do not make the match.
    let leastOffset = matchLength;
    v128.store(out, v128.load(literal));
    if ((sum & ANY_UNUSUAL) !== 0) {
      bits = inline.always(bitsFrom(start, left));
      length = inline.always(withExtraBits(length, lengthEntry, bits >> sum));
      const rest = inline.always(bitsFrom(start, left + (sum & 0xff) + inline.always(extraBitsOf(lengthEntry))));
      matchLength = LEAST_MATCH_BYTES + inline.always(withExtraBits(matchLength - LEAST_MATCH_BYTES, matchEntry, rest));
      offsetBits = rest >> inline.always(extraBitsOf(matchEntry));
      leastOffset = u32.MAX_VALUE;
      if (length > lastLiteral - literal || length + matchLength > toEnd - out) return 0;
      for (let done: usize = 16; done < length; done += 16) v128.store(out + done, v128.load(literal + done));
    }
    offsetState = inline.always(nextState(offsetEntry, bits));
    bits >>= offsetEntry;
    matchState = inline.always(nextState(matchEntry, bits));
    lengthState = inline.always(nextState(lengthEntry, bits >> matchEntry));

    const highBits = u64.MAX_VALUE << (offsetEntry >> ENTRY_NUMBER);
    recent = inline.always(moveOffsets(recent, u32((offsetBits & ~highBits) - highBits), u32(sum) >> ENTRY_FLAGS));
    const offset: usize = i32x4.extract_lane(recent, 0);
    const match = out + length;
    literal += length;
    out = match + matchLength;
    // V8 would work out all three tests before one branch, which takes more instructions.
    if (literal > lastLiteral) return 0;
    if (out > toEnd) return 0;
    if (offset > match - history) return 0;
    v128.store(match, v128.load(match - offset));
    v128.store(match + 16, v128.load(match - offset + 16));
    if (offset >= leastOffset) continue;
    if (offset === 0) return 0;
    inline.always(copyMatch(offset, matchLength, match));
  }
  v128.store(decoder + RECENT_OFFSETS, recent);
  firstLiteralLeft = literal;
  // The last sequence has no bits for a next state.
  return left + (sum & 0xff) === 0 ? out : 0;
}

/**
 * Matches may reach back to `history`. Returns where the output ends, or 0 if the block is unsound or does not fit. It may
 * read 32 bytes before the block, and write 32 past `toEnd`.
 */
export function unpackZstdBlock(
  decoder: usize,
  start: usize,
  end: usize,
  history: usize,
  to: usize,
  toEnd: usize,
): usize {
  let at = readLiterals(decoder, start, end);
  if (at === 0 || at >= end) return 0;
  const head = byteAt(at);
  const count = head < 128 ? head : head < 255 ? ((head - 128) << 8) + byteAt(at + 1) : u32(load<u16>(at + 1)) + 0x7f00;
  at += head < 128 ? 1 : head < 255 ? 2 : 3;
  let out = to;
  firstLiteralLeft = literalsStart;
  if (count > 0) {
    const modes = byteAt(at++);
    for (let place: u32 = 0; place < 3 && at !== 0; place++) {
      at = readStates(decoder, decoder + place * ALPHABET_BYTES, (modes >> (6 - 2 * place)) & 3, at, end);
    }
    out = at === 0 || (modes & 3) !== 0 ? 0 : runSequences(decoder, count, at, end, history, to, toEnd);
  } else if (at !== end) return 0;
  const rest = literalsEnd - firstLiteralLeft;
  if (out === 0 || rest > toEnd - out) return 0;
  memory.copy(out, firstLiteralLeft, rest);
  return out + rest;
}
