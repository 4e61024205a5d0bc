/*
 * Gives each selected row its key in the 16 bytes that a table's slot holds, so that most lookups touch one cache line,
 * and its hash.
 * A short key is there whole, padded with zeros. A long one is a marker, a hash, its length and its address.
 */
import { FLAG_RESPELL } from '../../key-layout';
import {
  ABOVE,
  BELOW,
  EQUAL,
  MISSING_KEY,
  PART_BYTES,
  PART_END,
  PART_TEXT_KEY,
  ROW_HASHES,
  ROW_KEYS,
  SELECTION,
  TEXT_END,
  TEXT_SHIFT,
} from '../../memory-map';
import { byteAt, compareKeys, copyBytes, QUOTE, SPACE, zeroBytes } from '../bytes';
import { boundsOf, endOf, mark, selectionEnd, startOf } from '../selection';
import { firstLanes, flagsOf, isStable, writeKeyPart, writeText } from './key-parts';

const MULTIPLIER: u64 = 0x9e3779b97f4a7c15;
const LONG_MARKER: u32 = 0xff;
export const LONG_LENGTH: usize = 8;
export const LONG_ADDRESS: usize = 12;

export function isLong(key: usize): bool {
  return byteAt(key) === LONG_MARKER;
}

/** Whether a key is long, by its first eight bytes. */
export function startsLong(low: u64): bool {
  return u32(low & 0xff) === LONG_MARKER;
}

export function rowKey(row: u32): usize {
  return ROW_KEYS + (row << 4);
}

export function mix(low: u64, high: u64): u64 {
  const spread = (low ^ rotl<u64>(high * MULTIPLIER, 32)) * MULTIPLIER;
  return (spread ^ (spread >> 32)) * MULTIPLIER;
}

/** Of a key as a slot holds it. A long key's address is no part of it. */
export function hashOf(key: usize): u64 {
  const low = load<u64>(key);
  return inline.always(mix(low, select<u64>(0, load<u64>(key + 8), startsLong(low))));
}

/** Of the text key that a slot holds. For a row's key, `heap` is 0. */
export function keyStart(slot: usize, heap: usize): usize {
  return isLong(slot) ? heap + load<u32>(slot, LONG_ADDRESS) : slot;
}

/** Text keys hold no zero byte, so the padding shows where a short one ends. */
export function keyLength(slot: usize): usize {
  return isLong(slot) ? load<u32>(slot, LONG_LENGTH) : ctz(zeroBytes(slot) | 0x10000);
}

/** Copies the text key that a table's slot holds, and returns where it ends. */
export function copySlotKey(slot: usize, heap: usize, to: usize): usize {
  const key = inline.always(keyStart(slot, heap));
  return inline.always(copyBytes(key, key + inline.always(keyLength(slot)), to));
}

export function rowHash(row: u32): u64 {
  return load<u64>(ROW_HASHES + (row << 3));
}

/** `hashed` is the key's second half, or zero if it is long. */
function storeKey(row: u32, key: v128, hashed: u64): void {
  v128.store(rowKey(row), key);
  store<u64>(ROW_HASHES + (row << 3), inline.always(mix(u64(i64x2.extract_lane(key, 0)), hashed)));
}

function storeShortKey(row: u32, key: v128): void {
  inline.always(storeKey(row, key, u64(i64x2.extract_lane(key, 1))));
}

function mixBlock(hash: u64, block: v128): u64 {
  return inline.always(mix(i64x2.extract_lane(block, 0) ^ rotl<u64>(hash, 29), i64x2.extract_lane(block, 1)));
}

function storeLongKey(row: u32, hash: u64, start: usize, end: usize): void {
  inline.always(storeKey(row, i64x2(hash | LONG_MARKER, u64(end - start) | (u64(start) << 32)), 0));
}

/** Makes the bytes from `start` to `end` the row's key, and returns where the next key may be written. */
export function packKey(start: usize, end: usize, row: u32): usize {
  v128.store(end, i8x16.splat(0));
  if (end - start <= 16 && !isLong(start)) {
    inline.always(storeShortKey(row, v128.load(start)));
    return start;
  }
  let hash: u64 = 0;
  for (let at = start; at < end; at += 16) hash = inline.always(mixBlock(hash, v128.load(at)));
  inline.always(storeLongKey(row, hash, start, end));
  return end;
}

export function writeKey(recipe: usize, row: u32, to: usize): usize {
  let end = to;
  for (let part = recipe; load<u32>(part) !== PART_END; part += PART_BYTES) end = writeKeyPart(part, row, end);
  return end;
}

/** For each length below 16: all ones over a text of that length, then what to add to make it a key. */
export const SHORT_PATTERNS = memory.data(16 * 32, 16);
const QUOTES = memory.data(16, 16);

export function storePatterns(): void {
  v128.store(QUOTES, i8x16.splat(i8(QUOTE)));
  for (let length: usize = 0; length < 16; length++) {
    const pattern = SHORT_PATTERNS + (length << 5);
    v128.store(pattern, firstLanes(length));
    v128.store(pattern + 16, v128.and(firstLanes(length), i8x16.splat(i8(TEXT_SHIFT))));
    store<u8>(pattern + 16 + length, TEXT_END);
  }
}

/**
 * Writes and hashes a long key in one loop, as `writeText` and `packKey` would in two. Returns false, with no key given, if
 * the text has a quote, or trimming or NFC may change it.
 */
function writeLongKey(row: u32, start: usize, length: usize, quotes: v128, to: usize): bool {
  if (byteAt(start) <= SPACE) return false;
  if (byteAt(start + length - 1) <= SPACE) return false;
  const shifts = i8x16.splat(i8(TEXT_SHIFT));
  const pattern = SHORT_PATTERNS + ((length & 15) << 5);
  const whole = length & ~15;
  const last = v128.and(v128.load(start + whole), v128.load(pattern));
  let allBytes = last;
  let found = i8x16.eq(last, quotes);
  let hash: u64 = 0;
  for (let done: usize = 0; done < whole; done += 16) {
    const bytes = v128.load(start + done);
    allBytes = v128.or(allBytes, bytes);
    found = v128.or(found, i8x16.eq(bytes, quotes));
    v128.store(to + done, i8x16.add(bytes, shifts));
    hash = inline.always(mixBlock(hash, i8x16.add(bytes, shifts)));
  }
  if (v128.any_true(i8x16.shr_s(v128.or(allBytes, found), 7))) {
    if (v128.any_true(found) || !inline.always(isStable(start, start + length, false))) return false;
  }
  const ending = i8x16.add(last, v128.load(pattern + 16));
  v128.store(to + whole, ending);
  inline.always(storeLongKey(row, inline.always(mixBlock(hash, ending)), to, to + length + 1));
  return true;
}

/** The usual key: one column, its case kept. */
function writePlainKeys(count: u32, cells: usize, flags: u32, area: usize): usize {
  storePatterns();
  const quotes = v128.load(QUOTES);
  let free = area;
  // Rows of an added column often share one cell, whose key need be made only once.
  let lastBounds: u64 = u64.MAX_VALUE;
  let lastRow: u32 = 0;
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    const bounds = boundsOf(cells, row);
    let start = startOf(bounds);
    let length = endOf(bounds) - start;
    let bytes = v128.load(start);
    if (u32(i8x16.extract_lane_u(bytes, 0)) === QUOTE) {
      bytes = v128.load(++start);
      length -= 2;
    }
    if (length < 16) {
      const pattern = SHORT_PATTERNS + (length << 5);
      const lanes = v128.load(pattern);
      // As signed bytes, spaces, quotes and all that is not ASCII are at most a quote.
      if (!v128.any_true(v128.andnot(lanes, i8x16.gt_s(bytes, quotes)))) {
        inline.always(storeShortKey(row, i8x16.add(v128.and(bytes, lanes), v128.load(pattern + 16))));
        continue;
      }
    }
    if (bounds === lastBounds) {
      v128.store(rowKey(row), v128.load(rowKey(lastRow)));
      store<u64>(ROW_HASHES + (row << 3), rowHash(lastRow));
      continue;
    }
    lastBounds = bounds;
    lastRow = row;
    if (length >= 16 && inline.always(writeLongKey(row, start, length, quotes, free))) {
      free += length + 1;
      continue;
    }
    const end = writeText(bounds, free, flags);
    store<u8>(end, TEXT_END);
    free = packKey(free, end + 1, row);
  }
  return free;
}

/** Whether the recipe is of one text, whose letter case and spelling are kept. */
export function isPlainRecipe(recipe: usize): bool {
  const isOneText = load<u32>(recipe) === PART_TEXT_KEY && load<u32>(recipe + PART_BYTES) === PART_END;
  return isOneText && load<u32>(recipe, 8) === 0 && (flagsOf(recipe) & FLAG_RESPELL) === 0;
}

/** Returns the end of the long keys, which are written from `area` on. */
export function writeRowKeys(count: u32, recipe: usize, area: usize): usize {
  if (isPlainRecipe(recipe)) return writePlainKeys(count, load<u32>(recipe, 4), flagsOf(recipe), area);
  let free = area;
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    free = packKey(free, writeKey(recipe, row, free), row);
  }
  return free;
}

/** Marks the rows whose value is not missing and compares with the bound in one of the `wanted` ways. */
export function markCompared(count: u32, recipe: usize, area: usize, bound: usize, length: usize, wanted: u32): void {
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    const order = compareKeys(area, bound, min(writeKey(recipe, row, area) - area, length));
    const outcome = order < 0 ? BELOW : order > 0 ? ABOVE : EQUAL;
    if ((outcome & wanted) !== 0 && byteAt(area) !== MISSING_KEY) mark(row);
  }
}
