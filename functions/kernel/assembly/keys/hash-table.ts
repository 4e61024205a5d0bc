/*
 * A hash table of keys with linear probing, for key sets and listed texts. It has a Bloom filter, one byte a
 * slot, that turns most rows away. Big tables are bound by memory latency, so the slots of many rows are touched in one
 * loop, where the loads overlap, before any is compared.
 */
import {
  CANDIDATES,
  ROW_SLOTS,
  TABLE_CAPACITY,
  TABLE_COUNT,
  TABLE_FILTER,
  TABLE_HEAP,
  TABLE_HEAP_USED,
  TABLE_SLOT_BYTES,
  TABLE_SLOTS,
} from '../../memory-map';
import { compareKeys, copyBytes } from '../bytes';
import { denseRows, mark, selectionEnd } from '../selection';
import { hashOf, isLong, LONG_ADDRESS, LONG_LENGTH, rowHash, rowKey, startsLong } from './row-keys';

/** Of a list of rows, at four bytes each: few enough that their pages stay in the processor's TLB. */
export const TOUCH_STEP: usize = 4 * 128;

/** Exported only so that the loads which warm the cache are not optimised away. */
export let touched: u32 = 0;

/** Maps a hash to 0 up to `size` in order, so that resizing walks both tables from start to end. */
export function scaleTo(hash: u64, size: u32): u32 {
  return u32(((hash >> 32) * u64(size)) >> 32);
}

export function filterBits(hash: u64): u64 {
  return (u64(1) << (hash >> 14)) | (u64(1) << (hash >> 20)) | (u64(1) << (hash >> 26));
}

/** 1 if the hash's word of the filter has all of its `filterBits`, and else 0. */
function passesFilter(filter: usize, words: u32, hash: u64): u64 {
  const word = load<u64>(filter + (scaleTo(hash, words) << 3));
  return (word >> (hash >> 14)) & (word >> (hash >> 20)) & (word >> (hash >> 26)) & 1;
}

export function isEmpty(slot: usize): bool {
  return load<u64>(slot) === 0;
}

export function slotsEnd(table: usize): usize {
  return load<u32>(table, TABLE_SLOTS) + load<u32>(table, TABLE_CAPACITY) * load<u32>(table, TABLE_SLOT_BYTES);
}

function homeSlot(table: usize, hash: u64): usize {
  const index = scaleTo(hash, load<u32>(table, TABLE_CAPACITY));
  return load<u32>(table, TABLE_SLOTS) + index * load<u32>(table, TABLE_SLOT_BYTES);
}

/** The first slot from `from` on that is empty or starts with these eight bytes. */
function probe(from: usize, low: u64, slotBytes: usize, start: usize, end: usize): usize {
  let slot = from;
  for (let found = load<u64>(slot); found !== low && found !== 0; found = load<u64>(slot)) {
    slot = select<usize>(start, slot + slotBytes, slot + slotBytes === end);
  }
  return slot;
}

/** The slot that holds the key, or the empty one where it would go. */
export function findSlot(from: usize, key: usize, slotBytes: usize, start: usize, end: usize, heap: usize): usize {
  const low = load<u64>(key);
  const high = load<u64>(key + 8);
  let slot = inline.always(probe(from, low, slotBytes, start, end));
  while (!isEmpty(slot)) {
    const stored = load<u64>(slot + 8);
    if (!startsLong(low)) {
      if (stored === high) break;
    } else if (u32(stored) === u32(high)) {
      if (inline.always(compareKeys(heap + usize(stored >> 32), usize(high >> 32), u32(high))) === 0) break;
    }
    slot = probe(slot + slotBytes === end ? start : slot + slotBytes, low, slotBytes, start, end);
  }
  return slot;
}

/** The same for one row's key. */
export function slotFor(table: usize, row: u32): usize {
  const home = homeSlot(table, rowHash(row));
  const start = load<u32>(table, TABLE_SLOTS);
  return findSlot(
    home,
    rowKey(row),
    load<u32>(table, TABLE_SLOT_BYTES),
    start,
    slotsEnd(table),
    load<u32>(table, TABLE_HEAP),
  );
}

/** Brings the text of these slots' long keys into the cache. */
export function touchLongKeys(table: usize, from: usize, to: usize): void {
  if (load<u32>(table, TABLE_HEAP_USED) === 0) return;
  const heap = load<u32>(table, TABLE_HEAP);
  let sum: u32 = 0;
  for (let slot = from; slot < to; slot += load<u32>(table, TABLE_SLOT_BYTES)) {
    const text = heap + select<u32>(load<u32>(slot + LONG_ADDRESS), 0, isLong(slot));
    sum += load<u32>(text) + load<u32>(text + 24);
  }
  touched = sum;
}

/** Sets ROW_SLOTS to where each listed row's search can start, and brings what it will read into the cache. */
export function touchSlots(table: usize, rows: usize, last: usize): void {
  const start: usize = load<u32>(table, TABLE_SLOTS);
  const capacity = load<u32>(table, TABLE_CAPACITY);
  const slotBytes = load<u32>(table, TABLE_SLOT_BYTES);
  for (let place = rows; place < last; place += 4) {
    const row = load<u32>(place);
    store<u32>(ROW_SLOTS + (row << 2), start + scaleTo(rowHash(row), capacity) * slotBytes);
  }
  let sum: u32 = 0;
  for (let place = rows; place < last; place += 4) {
    const slot = load<u32>(ROW_SLOTS + (load<u32>(place) << 2));
    sum += load<u32>(slot) + load<u32>(slot + 32);
  }
  if (load<u32>(table, TABLE_HEAP_USED) !== 0) {
    const heap = load<u32>(table, TABLE_HEAP);
    const end = slotsEnd(table);
    for (let place = rows; place < last; place += 4) {
      const row = load<u32>(place);
      const home = load<u32>(ROW_SLOTS + (row << 2));
      store<u32>(ROW_SLOTS + (row << 2), inline.always(probe(home, load<u64>(rowKey(row)), slotBytes, start, end)));
    }
    for (let place = rows; place < last; place += 4) {
      const slot = load<u32>(ROW_SLOTS + (load<u32>(place) << 2));
      const text = heap + select<u32>(load<u32>(slot + LONG_ADDRESS), 0, isLong(slot));
      sum += load<u32>(text) + load<u32>(text + 24);
    }
  }
  touched = sum;
}

/** Lists in CANDIDATES the selected rows whose hash passes the filter, and returns where that list ends. */
export function listCandidates(count: u32, table: usize): usize {
  const filter: usize = load<u32>(table, TABLE_FILTER);
  const words = load<u32>(table, TABLE_CAPACITY) >> 3;
  const dense = denseRows(count) & ~63;
  let end: usize = CANDIDATES;
  // With a bit for each row and no store, no load has to wait for the rows before.
  for (let first: u32 = 0; first < dense; first += 64) {
    let passed: u64 = 0;
    for (let row = first + 64; row > first; row -= 2) {
      passed = (passed << 1) | inline.always(passesFilter(filter, words, rowHash(row - 1)));
      passed = (passed << 1) | inline.always(passesFilter(filter, words, rowHash(row - 2)));
    }
    for (; passed !== 0; passed &= passed - 1, end += 4) store<u32>(end, first + u32(ctz(passed)));
  }
  for (let place = selectionEnd(dense), last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    store<u32>(end, row);
    end += usize(inline.always(passesFilter(filter, words, rowHash(row)))) << 2;
  }
  return end;
}

/** Marks the selected rows whose key is in the set, and leaves their slots in ROW_SLOTS. */
export function markFound(count: u32, table: usize): void {
  const candidatesEnd = listCandidates(count, table);
  const slotBytes = load<u32>(table, TABLE_SLOT_BYTES);
  const start = load<u32>(table, TABLE_SLOTS);
  const end = slotsEnd(table);
  const heap = load<u32>(table, TABLE_HEAP);
  for (let place: usize = CANDIDATES; place < candidatesEnd; place += 4) {
    if ((place - CANDIDATES) % TOUCH_STEP === 0) touchSlots(table, place, min(candidatesEnd, place + TOUCH_STEP));
    const row = load<u32>(place);
    const from = load<u32>(ROW_SLOTS + (row << 2));
    const slot = inline.always(findSlot(from, rowKey(row), slotBytes, start, end, heap));
    store<u32>(ROW_SLOTS + (row << 2), slot);
    if (!isEmpty(slot)) mark(row);
  }
}

/** Adds the listed rows' keys and leaves their slots in ROW_SLOTS. The caller has made room for all of them. */
export function insertKeys(rows: usize, count: u32, table: usize): void {
  const last = rows + (count << 2);
  const slotBytes = load<u32>(table, TABLE_SLOT_BYTES);
  const start = load<u32>(table, TABLE_SLOTS);
  const end = slotsEnd(table);
  const heap = load<u32>(table, TABLE_HEAP);
  let added: u32 = 0;
  for (let place = rows; place < last; place += 4) {
    if ((place - rows) % TOUCH_STEP === 0) touchSlots(table, place, min(last, place + TOUCH_STEP));
    const row = load<u32>(place);
    const key = rowKey(row);
    const slot = inline.always(findSlot(load<u32>(ROW_SLOTS + (row << 2)), key, slotBytes, start, end, heap));
    store<u32>(ROW_SLOTS + (row << 2), slot);
    if (!isEmpty(slot)) continue;
    added++;
    v128.store(slot, v128.load(key));
    if (isLong(key)) moveToHeap(table, slot);
  }
  store<u32>(table, load<u32>(table, TABLE_COUNT) + added, TABLE_COUNT);
}

function moveToHeap(table: usize, slot: usize): void {
  const used = load<u32>(table, TABLE_HEAP_USED);
  const start = load<u32>(slot, LONG_ADDRESS);
  const length = load<u32>(slot, LONG_LENGTH);
  copyBytes(start, start + length, load<u32>(table, TABLE_HEAP) + used);
  store<u32>(slot, used, LONG_ADDRESS);
  store<u32>(table, used + length, TABLE_HEAP_USED);
}

/** Moves the keys in the old slots into the table's new, empty ones, which may be wider. */
export function moveSlots(oldStart: usize, oldEnd: usize, oldBytes: usize, table: usize): void {
  const slotBytes: usize = load<u32>(table, TABLE_SLOT_BYTES);
  const end = slotsEnd(table);
  for (let old = oldStart; old < oldEnd; old += oldBytes) {
    if (isEmpty(old)) continue;
    let slot = homeSlot(table, hashOf(old));
    while (!isEmpty(slot)) slot = slot + slotBytes === end ? load<u32>(table, TABLE_SLOTS) : slot + slotBytes;
    // The last sixteen bytes overlap those before them, so that the next slot is left alone.
    copyBytes(old, old + (oldBytes & ~15), slot);
    v128.store(slot + oldBytes - 16, v128.load(old + oldBytes - 16));
  }
}

export function fillFilter(table: usize): void {
  const filter: usize = load<u32>(table, TABLE_FILTER);
  const words = load<u32>(table, TABLE_CAPACITY) >> 3;
  const slotBytes = load<u32>(table, TABLE_SLOT_BYTES);
  const end = slotsEnd(table);
  for (let slot: usize = load<u32>(table, TABLE_SLOTS); slot < end; slot += slotBytes) {
    const hash = inline.always(hashOf(slot));
    const word = filter + (scaleTo(hash, words) << 3);
    store<u64>(word, load<u64>(word) | select<u64>(0, inline.always(filterBits(hash)), isEmpty(slot)));
  }
}
