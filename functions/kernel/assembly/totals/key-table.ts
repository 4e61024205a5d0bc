/*
 * A hash table that numbers its keys, so that what belongs to them can lie in plain arrays. The index has four bytes a
 * slot: the key's number plus one, and in the bits above that a part of its hash, which spares most comparisons.
 */
import { CANDIDATES, ROW_HASHES, SELECTION } from '../../memory-map';
import {
  GROUPS_HEAP,
  KEYS_ARE_TEXT,
  KEYS_COUNT,
  KEYS_INDEX,
  KEYS_INDEX_BITS,
  KEYS_LIST,
  KEYS_WIDTH,
  WORD_BYTES,
} from '../../totals-layout';
import { copyBytes } from '../bytes';
import { STEP_BYTES, touchAll } from '../cache';
import { hashOf, isLong, LONG_ADDRESS, LONG_LENGTH, rowHash, startsLong } from '../keys/row-keys';
import { selectionEnd } from '../selection';
import { copyToHeap, idOf } from './groups';

const MULTIPLIER: u64 = 0x9e3779b97f4a7c15;
/** CANDIDATES lists the addresses to touch. While an index is filled, the keys' parts of their hashes lie beyond those. */
const TAGS: usize = CANDIDATES + 2 * STEP_BYTES;
const CHANGED_ROWS: usize = CANDIDATES + 4 * STEP_BYTES;
/** So few keys stay in the processor's cache. */
const CACHED_KEYS: u32 = 8192;

function mixWord(hash: u64, word: u64): u64 {
  const spread = (hash ^ word) * MULTIPLIER;
  return (spread ^ (spread >> 32)) * MULTIPLIER;
}

function hashWords(key: usize, width: usize): u64 {
  let hash: u64 = 0;
  for (let at = key; at < key + width; at += WORD_BYTES) hash = inline.always(mixWord(hash, load<u64>(at)));
  return hash;
}

/** A long key has more than sixteen bytes. */
function areSameBytes(a: usize, b: usize, length: usize): bool {
  let differences = v128.xor(v128.load(a + length - 16), v128.load(b + length - 16));
  for (let at: usize = 0; at < length - 16; at += 16) {
    differences = v128.or(differences, v128.xor(v128.load(a + at), v128.load(b + at)));
  }
  return !v128.any_true(differences);
}

function isSameKey(key: usize, listed: usize, width: usize, heap: usize, isText: bool): bool {
  const low = load<u64>(key);
  if (low !== load<u64>(listed)) return false;
  if (isText && startsLong(low)) {
    const length = load<u32>(key + LONG_LENGTH);
    if (length !== load<u32>(listed + LONG_LENGTH)) return false;
    const text = heap + load<u32>(listed + LONG_ADDRESS);
    return inline.always(areSameBytes(text, load<u32>(key + LONG_ADDRESS), length));
  }
  for (let at: usize = WORD_BYTES; at < width; at += WORD_BYTES) {
    if (load<u64>(key + at) !== load<u64>(listed + at)) return false;
  }
  return true;
}

/** Each row reads a slot, then a key, and then perhaps a text, so those are touched in turn. */
function warmCache(rows: usize, last: usize, table: usize, heap: usize): void {
  const index: usize = load<u32>(table, KEYS_INDEX);
  const bits = load<u32>(table, KEYS_INDEX_BITS);
  const list: usize = load<u32>(table, KEYS_LIST);
  const width = load<u32>(table, KEYS_WIDTH);
  let end: usize = CANDIDATES;
  for (let place = rows; place < last; place += 4, end += 4) {
    store<u32>(end, index + (u32(rowHash(load<u32>(place)) >> u64(64 - bits)) << 2));
  }
  touchAll(CANDIDATES, end);
  end = CANDIDATES;
  for (let place = rows; place < last; place += 4) {
    const hash = rowHash(load<u32>(place));
    const id = (load<u32>(index + (u32(hash >> u64(64 - bits)) << 2)) ^ ((u32(hash) >> bits) << bits)) - 1;
    store<u32>(end, list + id * width);
    end += usize(id < (u32(1) << bits) - 1) << 2;
  }
  touchAll(CANDIDATES, end);
  if (load<u32>(table, KEYS_ARE_TEXT) === 0) return;
  let textsEnd = end;
  for (let at: usize = CANDIDATES; at < end; at += 4) {
    // A long key ends in its length and its offset.
    const key = v128.load(load<u32>(at));
    const text = heap + i32x4.extract_lane(key, 3);
    store<u32>(textsEnd, text);
    store<u32>(textsEnd + 4, text + i32x4.extract_lane(key, 2));
    textsEnd += usize(startsLong(i64x2.extract_lane(key, 0))) << 3;
  }
  touchAll(end, textsEnd);
}

function findSome(rows: usize, last: usize, groups: usize, table: usize, keys: usize, ids: usize, isText: bool): void {
  const index: usize = load<u32>(table, KEYS_INDEX);
  const bits = load<u32>(table, KEYS_INDEX_BITS);
  const list: usize = load<u32>(table, KEYS_LIST);
  const width: usize = isText ? 16 : load<u32>(table, KEYS_WIDTH);
  const heap: usize = load<u32>(groups, GROUPS_HEAP);
  const mask: u32 = (1 << bits) - 1;
  let count = load<u32>(table, KEYS_COUNT);
  if (count > CACHED_KEYS) warmCache(rows, last, table, heap);
  for (let place = rows; place < last; place += 4) {
    const row = load<u32>(place);
    const key = keys + row * width;
    const hash = rowHash(row);
    const tag = u32(hash) & ~mask;
    let id: u32 = 0;
    for (let at = u32(hash >> u64(64 - bits)); ; at = (at + 1) & mask) {
      const slot = load<u32>(index + (at << 2));
      if (slot === 0) {
        id = count++;
        store<u32>(index + (at << 2), tag | count);
        inline.always(copyBytes(key, key + width, list + id * width));
        if (isText && isLong(key)) {
          const length = load<u32>(key + LONG_LENGTH);
          const offset = copyToHeap(groups, load<u32>(key + LONG_ADDRESS), length, length);
          store<u32>(list + id * width + LONG_ADDRESS, offset);
        }
        break;
      }
      id = (slot ^ tag) - 1;
      if (id < mask && inline.always(isSameKey(key, list + id * width, width, heap, isText))) break;
    }
    store<u32>(ids + (row << 2), id);
  }
  store<u32>(table, count, KEYS_COUNT);
}

function findTexts(rows: usize, last: usize, groups: usize, table: usize, keys: usize, ids: usize): void {
  inline.always(findSome(rows, last, groups, table, keys, ids, true));
}

/** Rows are often in the order of their keys, so one whose key is that of the row before is not looked up. */
function findWords(rows: usize, last: usize, groups: usize, table: usize, keys: usize, ids: usize): void {
  const width = load<u32>(table, KEYS_WIDTH);
  let before = keys + load<u32>(rows) * width;
  let changed = CHANGED_ROWS;
  for (let place = rows; place < last; place += 4) {
    const row = load<u32>(place);
    const key = keys + row * width;
    let differences = u64(place === rows);
    let hash: u64 = 0;
    for (let at: usize = 0; at < width; at += WORD_BYTES) {
      const word = load<u64>(key + at);
      differences |= word ^ load<u64>(before + at);
      hash = inline.always(mixWord(hash, word));
    }
    store<u64>(ROW_HASHES + (row << 3), hash);
    store<u32>(changed, row);
    changed += usize(differences !== 0) << 2;
    before = key;
  }
  inline.always(findSome(CHANGED_ROWS, changed, groups, table, keys, ids, false));
  if (changed - CHANGED_ROWS === last - rows) return;
  store<u32>(changed, u32.MAX_VALUE);
  for (let place = rows, next = CHANGED_ROWS; place < last; place += 4) {
    const row = load<u32>(place);
    next += usize(row === load<u32>(next)) << 2;
    store<u32>(ids + (row << 2), idOf(ids, load<u32>(next - 4)));
  }
}

/** Gives each selected row the number of its key, and adds the keys that are new. There must be room for all. */
export function numberKeys(count: u32, groups: usize, table: usize, keys: usize, ids: usize): void {
  for (let rows: usize = SELECTION, end = selectionEnd(count); rows < end; rows += STEP_BYTES) {
    const last = min(end, rows + STEP_BYTES);
    if (load<u32>(table, KEYS_ARE_TEXT) !== 0) findTexts(rows, last, groups, table, keys, ids);
    else findWords(rows, last, groups, table, keys, ids);
  }
}

function indexSome(table: usize, first: u32, end: u32): void {
  const index: usize = load<u32>(table, KEYS_INDEX);
  const bits = load<u32>(table, KEYS_INDEX_BITS);
  const list: usize = load<u32>(table, KEYS_LIST);
  const width = load<u32>(table, KEYS_WIDTH);
  const isText = load<u32>(table, KEYS_ARE_TEXT) !== 0;
  const mask: u32 = (1 << bits) - 1;
  for (let id = first; id < end; id++) {
    const key = list + id * width;
    const hash = isText ? inline.always(hashOf(key)) : inline.always(hashWords(key, width));
    store<u32>(CANDIDATES + ((id - first) << 2), index + (u32(hash >> u64(64 - bits)) << 2));
    store<u32>(TAGS + ((id - first) << 2), u32(hash) & ~mask);
  }
  touchAll(CANDIDATES, CANDIDATES + ((end - first) << 2));
  for (let id = first; id < end; id++) {
    let at = u32(load<u32>(CANDIDATES + ((id - first) << 2)) - index) >> 2;
    while (load<u32>(index + (at << 2)) !== 0) at = (at + 1) & mask;
    store<u32>(index + (at << 2), load<u32>(TAGS + ((id - first) << 2)) | (id + 1));
  }
}

/** Enters all the keys in an index that is empty. */
export function indexKeys(table: usize): void {
  const count = load<u32>(table, KEYS_COUNT);
  for (let first: u32 = 0; first < count; first += 128) indexSome(table, first, min(count, first + 128));
}

/** Keeps the first row of each key whose number is `firstNew` or more, and returns how many rows are left. */
export function keepNewKeys(count: u32, ids: usize, firstNew: u32): u32 {
  let kept: u32 = 0;
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    if (idOf(ids, row) === firstNew + kept) store<u32>(SELECTION + (kept++ << 2), row);
  }
  return kept;
}
