/* Parquet's encodings, each read into a list. No function reads on from a length or a count that it has not checked. */
import { byteAt, copyBytes } from '../bytes';
import { endOf, startOf, storeBounds } from '../selection';

/** Where the last `readVarint` ended. */
export let afterVarint: usize = 0;
/** Of no use, but that the compiler keeps the loads that make it. */
export let fetchedAhead: u32 = 0;

export function readVarint(start: usize): u64 {
  let value: u64 = 0;
  afterVarint = start;
  for (let shift: u64 = 0; shift < 64; shift += 7) {
    const byte = byteAt(afterVarint++);
    value |= u64(byte & 0x7f) << shift;
    if (byte < 0x80) break;
  }
  return value;
}

function readZigzag(start: usize): u64 {
  const folded = readVarint(start);
  return (folded >> 1) ^ -(folded & 1);
}

/** With the up to seven bits before it in its first byte, a number this wide still fits a lane. */
const MOST_LANE_BITS: u32 = 25;

/** For four numbers that start at these bits: the four bytes that each lies in. */
function bytesFrom(firstBits: v128): v128 {
  return i32x4.add(i32x4.mul(i32x4.shr_u(firstBits, 3), i32x4.splat(0x01010101)), i32x4.splat(0x03020100));
}

/** What moves each of them up to start at bit 7. A shift would move all lanes alike. */
function factorsFor(firstBits: v128): v128 {
  const places = v128.or(v128.and(firstBits, i32x4.splat(7)), i32x4.splat(0xffffff00));
  return i8x16.swizzle(i64x2.splat(0x0102040810204080), places);
}

function unpackLanes(at: usize, bytes: v128, factors: v128, masks: v128): v128 {
  return v128.and(i32x4.shr_u(i32x4.mul(i8x16.swizzle(v128.load(at), bytes), factors), 7), masks);
}

/** Widens numbers of up to 32 bits to four bytes each, and returns the largest. */
export function readBits(start: usize, bits: u32, count: u32, to: usize): u32 {
  const mask = u32((u64(1) << bits) - 1);
  const end = to + (count << 2);
  let at = start;
  let out = to;
  let largest: u32 = 0;
  if (bits <= MOST_LANE_BITS) {
    const low = i32x4.mul(i32x4(0, 1, 2, 3), i32x4.splat(bits));
    const high = i32x4.add(low, i32x4.splat((bits & 1) << 2));
    const lowBytes = inline.always(bytesFrom(low));
    const highBytes = inline.always(bytesFrom(high));
    const lowFactors = inline.always(factorsFor(low));
    const highFactors = inline.always(factorsFor(high));
    const masks = i32x4.splat(mask);
    let lanes = i32x4.splat(0);
    for (; out + 32 <= end; out += 32, at += bits) {
      const first = inline.always(unpackLanes(at, lowBytes, lowFactors, masks));
      const second = inline.always(unpackLanes(at + (bits >> 1), highBytes, highFactors, masks));
      v128.store(out, first);
      v128.store(out + 16, second);
      lanes = i32x4.max_u(lanes, i32x4.max_u(first, second));
    }
    lanes = i32x4.max_u(lanes, i64x2.shr_u(lanes, 32));
    largest = i32x4.extract_lane(i32x4.max_u(lanes, v128.shuffle<u64>(lanes, lanes, 1, 0)), 0);
  }
  for (let bit: u64 = 0; out < end; out += 4, bit += bits) {
    const number = u32(load<u64>(at + usize(bit >> 3)) >> (bit & 7)) & mask;
    store<u32>(out, number);
    largest = max(largest, number);
  }
  return largest;
}

/**
 * Reads the mix of repeated and bit-packed runs in which levels and dictionary indices are stored. Returns false if they
 * are unsound, or a number is above `most`.
 */
export function readRuns(start: usize, end: usize, bits: u32, count: u32, most: u32, to: usize): bool {
  let at = start;
  let out = to;
  for (let left = count; left > 0; ) {
    const header = inline.always(readVarint(at));
    at = afterVarint;
    const isPacked = (header & 1) !== 0;
    const length = u32(min<u64>(isPacked ? (header >> 1) << 3 : header >> 1, left));
    // The last run need not be padded to a multiple of eight numbers.
    const bytes = isPacked ? (u64(length) * bits + 7) >> 3 : u64((bits + 7) >> 3);
    if (at > end || bytes > u64(end - at)) return false;
    let largest: u32;
    if (isPacked) largest = readBits(at, bits, length, out);
    else {
      largest = u32(load<u64>(at) & ((u64(1) << (bytes << 3)) - 1));
      const repeated = i32x4.splat(largest);
      for (let done: usize = 0; done < length << 2; done += 16) v128.store(out + done, repeated);
    }
    if (largest > most && length > 0) return false;
    at += usize(bytes);
    out += length << 2;
    left -= length;
  }
  return true;
}

/** `bit` counts from `start`. */
function bitsAt(start: usize, bit: u64, bits: u32): u64 {
  const at = start + usize(bit >> 3);
  const shift = bit & 7;
  const value = (load<u64>(at) >> shift) | ((u64(byteAt(at + 8)) << 1) << (63 - shift));
  return bits === 0 ? 0 : value & (u64.MAX_VALUE >> u64(64 - bits));
}

/** Reads DELTA_BINARY_PACKED into integers of `size` bytes, 4 or 8. Returns where the input ends, or 0 if it is unsound. */
export function readDeltas(start: usize, end: usize, count: u32, size: usize, to: usize): usize {
  const blockLength = readVarint(start);
  const parts = readVarint(afterVarint);
  const total = readVarint(afterVarint);
  let value = readZigzag(afterVarint);
  let at = afterVarint;
  if (at > end || total !== u64(count) || blockLength > u64(i32.MAX_VALUE) || parts - 1 >= blockLength) return 0;
  const partLength = u32(blockLength / parts);
  store<u64>(to, value);
  let out = to + size;
  for (let left = max<i32>(count - 1, 0); left > 0; ) {
    const leastDelta = readZigzag(at);
    const widths = afterVarint;
    if (widths > end || parts > u64(end - widths)) return 0;
    at = widths + usize(parts);
    for (let part: usize = 0; part < usize(parts) && left > 0; part++) {
      const bits = byteAt(widths + part);
      const length = min<u32>(partLength, left);
      if (bits > 64 || (u64(length) * bits + 7) >> 3 > u64(end - at)) return 0;
      // A value of four bytes is stored as eight, and the next one overwrites the rest.
      for (let index: u32 = 0; index < length; index++, out += size) {
        value += leastDelta + inline.always(bitsAt(at, u64(index) * bits, bits));
        store<u64>(out, value);
      }
      at += usize(min<u64>((u64(partLength) * bits) >> 3, end - at));
      left -= length;
    }
  }
  return at;
}

/** Finds the plain byte arrays, each of which follows its length. The lengths become zeros, so that texts can be checked in bulk. */
export function readByteArrays(start: usize, end: usize, count: u32, to: usize): bool {
  let at = start;
  let ahead: u32 = 0;
  for (let out = to, last = to + (count << 3); out < last; out += 8) {
    // Each length leads to the next, so the loop would wait for memory every time. These loads fetch it sooner.
    const far = min(at + 2048, end);
    ahead |= load<u32>(far) | load<u32>(far + 64);
    const next = u64(at) + 4 + u64(load<u32>(at));
    if (next > u64(end)) return false;
    store<u32>(at, 0);
    store<u64>(out, u64(at + 4) | (next << 32));
    at = usize(next);
  }
  fetchedAhead = ahead;
  return true;
}

/** Finds byte arrays that lie end to end. */
export function placeByLengths(start: usize, end: usize, lengths: usize, count: u32, to: usize): bool {
  let at = start;
  for (let index: u32 = 0; index < count; index++) {
    const length: usize = load<u32>(lengths + (index << 2));
    if (length > end - at) return false;
    storeBounds(to, index, at, at + length);
    at += length;
  }
  return true;
}

/** Makes each of the `scalars` whole: it starts as the one before does. They are written end to end. */
export function addPrefixes(scalars: usize, prefixes: usize, count: u32, to: usize): bool {
  let previous = to;
  let out = to;
  for (let index: u32 = 0; index < count; index++) {
    const prefix: usize = load<u32>(prefixes + (index << 2));
    if (prefix > out - previous) return false;
    const suffix = load<u64>(scalars + (index << 3));
    const start = out;
    out = copyBytes(startOf(suffix), endOf(suffix), copyBytes(previous, previous + prefix, start));
    storeBounds(scalars, index, start, out);
    previous = start;
  }
  return true;
}

/** BYTE_STREAM_SPLIT holds the first byte of every value, then the second, and so on. */
export function joinStreams(start: usize, count: u32, size: usize, to: usize): void {
  let at = start;
  for (let byte: usize = 0; byte < size; byte++) {
    for (let out = to + byte, last = at + count; at < last; out += size) store<u8>(out, byteAt(at++));
  }
}
