/*
 * Searches a key set. The table holds keys as they are, and its filter holds their loose forms. A key that is not its own
 * loose form is also in an index by that form, though of keys that differ only in letter case or spaces one stands for
 * all. So a row that passes the filter and is not in the table meets every key that it may equal in value, or nearly match.
 */
import {
  FLAG_BINARY,
  FLAG_TYPED,
  FLAG_TYPED_UNLESS_QUOTED,
  KIND_OF_SPACE,
  LEAST_MATCH,
  LETTER_CASE,
  LOOSE,
  PLAIN_SPELLING,
  SEARCH_HAS_CODES,
  SEARCH_INDEX,
  SEARCH_INDEX_CAPACITY,
  SEARCH_OUTCOMES,
  SEARCH_RECIPE,
  SEARCH_TABLE,
  SEARCH_TYPED_AT,
  SEARCH_WORK,
  SEARCH_WORK_BYTES,
  VALUE_SPELLING,
} from '../../key-layout';
import {
  CANDIDATES,
  KEY_SLOT_BYTES,
  MARKS,
  PART_BYTES,
  PART_END,
  ROW_HASHES,
  ROW_SLOTS,
  SELECTION,
  TABLE_CAPACITY,
  TABLE_FILTER,
  TABLE_HEAP,
  TABLE_SLOT_BYTES,
  TABLE_SLOTS,
} from '../../memory-map';
import { byteAt, compareKeys, QUOTE } from '../bytes';
import { sumOfLanes } from '../parquet/lists';
import { boundsOf, denseRows, mark, selectionEnd, startOf, storeBounds } from '../selection';
import {
  filterBits,
  findSlot,
  isEmpty,
  listCandidates,
  scaleTo,
  slotFor,
  slotsEnd,
  TOUCH_STEP,
  touchLongKeys,
  touchSlots,
} from './hash-table';
import { flagsOf } from './key-parts';
import { endOfText, looseHashOf, packForm, SPARE_ROW, writeForm } from './loose-keys';
import { hashOf, keyLength, keyStart, rowHash, rowKey, writeKey } from './row-keys';

/** How far apart a row and a key are, besides 0 for a match and the bits of a near miss. */
const UNLIKE: u32 = LEAST_MATCH;
/** The differences that may explain a near miss, the simplest first. */
const EXPLANATIONS = memory.data<u8>([
  u8(VALUE_SPELLING),
  u8(LETTER_CASE),
  u8(KIND_OF_SPACE),
  u8(LETTER_CASE | KIND_OF_SPACE),
  u8(LOOSE),
]);
const EXPLANATION_COUNT: usize = 5;
const TOUCHED_SLOTS: usize = 256;

/** The slot of the key that the last near miss nearly matched. */
export let nearestSlot: usize = 0;

/** The search in hand. */
let table: usize = 0;
let heap: usize = 0;
let recipe: usize = 0;
let outcomes: usize = 0;
let typedAt: usize = 0;
let index: usize = 0;
let indexCapacity: u32 = 0;
/** An entry of the index is a slot's number from 1, in these bits, and part of a hash in the others. */
let slotMask: u32 = 0;
let firstWork: usize = 0;
let secondWork: usize = 0;

function begin(search: usize): void {
  table = load<u32>(search, SEARCH_TABLE);
  heap = load<u32>(table, TABLE_HEAP);
  recipe = load<u32>(search, SEARCH_RECIPE);
  outcomes = load<u32>(search, SEARCH_OUTCOMES);
  typedAt = load<u32>(search, SEARCH_TYPED_AT);
  index = load<u32>(search, SEARCH_INDEX);
  indexCapacity = load<u32>(search, SEARCH_INDEX_CAPACITY);
  slotMask = u32.MAX_VALUE >> clz(load<u32>(table, TABLE_CAPACITY));
  firstWork = load<u32>(search, SEARCH_WORK);
  secondWork = firstWork + load<u32>(search, SEARCH_WORK_BYTES);
}

function isOneColumn(): bool {
  return load<u32>(recipe + PART_BYTES) === PART_END;
}

function isSame(a: usize, aEnd: usize, b: usize, bEnd: usize): bool {
  return aEnd - a === bEnd - b && compareKeys(a, b, aEnd - a) === 0;
}

export function isTypedCell(part: usize, row: u32): bool {
  const flags = flagsOf(part);
  if ((flags & FLAG_TYPED_UNLESS_QUOTED) === 0) return (flags & FLAG_TYPED) !== 0;
  return byteAt(startOf(boundsOf(load<u32>(part, 4), row))) !== QUOTE;
}

/** Notes in the slots of the rows just inserted which of their columns are typed, a bit for each. */
export function noteTypedKeys(count: u32, search: usize): void {
  begin(search);
  for (let part = recipe, column: usize = 0; load<u32>(part) !== PART_END; part += PART_BYTES, column++) {
    for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
      const row = load<u32>(place);
      const bits = load<u32>(ROW_SLOTS + (row << 2)) + typedAt + (column >> 3);
      store<u8>(bits, byteAt(bits) | (u32(inline.always(isTypedCell(part, row))) << (column & 7)));
    }
  }
}

/** Fills the table's empty filter, and returns how many keys are not their own loose form. */
export function fillLooseFilter(search: usize): u32 {
  begin(search);
  const filter: usize = load<u32>(table, TABLE_FILTER);
  const words = load<u32>(table, TABLE_CAPACITY) >> 3;
  const slotBytes: usize = load<u32>(table, TABLE_SLOT_BYTES);
  const end = slotsEnd(table);
  const isSingle = isOneColumn();
  let others: u32 = 0;
  for (let slot: usize = load<u32>(table, TABLE_SLOTS), done: usize = 0; slot < end; slot += slotBytes, done++) {
    if (done % TOUCHED_SLOTS === 0) touchLongKeys(table, slot, min(end, slot + TOUCHED_SLOTS * slotBytes));
    if (isEmpty(slot)) continue;
    const hash = inline.always(looseHashOf(slot, heap, isSingle, firstWork));
    const word = filter + (scaleTo(hash, words) << 3);
    store<u64>(word, load<u64>(word) | inline.always(filterBits(hash)));
    others += u32(hash !== inline.always(hashOf(slot)));
  }
  return others;
}

function firstEntry(hash: u64): usize {
  return index + (scaleTo(hash, indexCapacity) << 2);
}

function nextEntry(entry: usize): usize {
  return entry + 4 === index + (indexCapacity << 2) ? index : entry + 4;
}

/** The slot that an entry names, or 0 if it cannot be for this hash. */
function slotAt(entry: usize, hash: u64): usize {
  const found = load<u32>(entry);
  if (((found ^ u32(hash)) & ~slotMask) !== 0) return 0;
  return load<u32>(table, TABLE_SLOTS) + ((found & slotMask) - 1) * load<u32>(table, TABLE_SLOT_BYTES);
}

/** Fills the empty index. Returns whether any key is a value in other than its shortest spelling. */
export function fillIndex(search: usize): bool {
  begin(search);
  const slotBytes: usize = load<u32>(table, TABLE_SLOT_BYTES);
  const end = slotsEnd(table);
  const isSingle = isOneColumn();
  let hasOtherSpellings = false;
  for (let slot: usize = load<u32>(table, TABLE_SLOTS), number: u32 = 1; slot < end; slot += slotBytes, number++) {
    if ((number - 1) % TOUCHED_SLOTS === 0) touchLongKeys(table, slot, min(end, slot + TOUCHED_SLOTS * slotBytes));
    if (isEmpty(slot)) continue;
    const hash = inline.always(looseHashOf(slot, heap, isSingle, firstWork));
    if (hash === inline.always(hashOf(slot))) continue;
    let entry = firstEntry(hash);
    let isStoodFor = false;
    for (; load<u32>(entry) !== 0; entry = nextEntry(entry)) {
      const other = slotAt(entry, hash);
      if (other !== 0 && !isStoodFor) isStoodFor = looseHashOf(other, heap, isSingle, firstWork) === hash;
    }
    if (isStoodFor || !hasOtherSpellings) {
      packForm(slot, heap, firstWork, PLAIN_SPELLING);
      if (rowHash(SPARE_ROW) !== hashOf(slot)) hasOtherSpellings = true;
      else if (isStoodFor) continue;
    }
    store<u32>(entry, (u32(hash) & ~slotMask) | number);
  }
  return hasOtherSpellings;
}

function isSameWithout(ignored: u32, a: usize, aEnd: usize, b: usize, bEnd: usize): bool {
  const firstEnd = writeForm(a, aEnd, firstWork, ignored);
  return isSame(firstWork, firstEnd, secondWork, writeForm(b, bEnd, secondWork, ignored));
}

function explain(cell: usize, cellEnd: usize, key: usize, keyEnd: usize): u32 {
  for (let place: usize = 0; place < EXPLANATION_COUNT; place++) {
    if (isSameWithout(byteAt(EXPLANATIONS + place), cell, cellEnd, key, keyEnd)) return byteAt(EXPLANATIONS + place);
  }
  return UNLIKE;
}

/** Two texts match if they are the same, or if one of them is typed and they spell one value. */
function distance(row: u32, slot: usize): u32 {
  let cell = keyStart(rowKey(row), 0);
  let key = keyStart(slot, heap);
  let differences: u32 = 0;
  for (let part = recipe, column: usize = 0; load<u32>(part) !== PART_END; part += PART_BYTES, column++) {
    const cellEnd = endOfText(cell);
    const keyEnd = endOfText(key);
    if (!isSame(cell, cellEnd, key, keyEnd)) {
      const isTypedKey = typedAt !== 0 && ((byteAt(slot + typedAt + (column >> 3)) >> (column & 7)) & 1) !== 0;
      const isByValue = isTypedKey || isTypedCell(part, row);
      if (!isByValue || !isSameWithout(PLAIN_SPELLING, cell, cellEnd, key, keyEnd)) {
        differences |= (flagsOf(part) & FLAG_BINARY) !== 0 ? UNLIKE : explain(cell, cellEnd, key, keyEnd);
      }
    }
    cell = cellEnd + 1;
    key = keyEnd + 1;
  }
  return differences;
}

/** The slot that holds this form of the row's key, or 0. The form is left as the spare row's key. */
function slotOfForm(row: u32, ignored: u32): usize {
  packForm(rowKey(row), 0, firstWork, ignored);
  const slot = slotFor(table, SPARE_ROW);
  return isEmpty(slot) ? 0 : slot;
}

let bestSlot: usize = 0;
let bestDistance: u32 = 0;

/** Of keys that are equally near, the first in key order is taken, so that the table's layout decides nothing. */
function consider(row: u32, slot: usize): void {
  if (slot === 0 || slot === bestSlot) return;
  const found = distance(row, slot);
  if (found >= UNLIKE || found > bestDistance) return;
  if (found === bestDistance) {
    const length = min(keyLength(slot), keyLength(bestSlot));
    if (compareKeys(keyStart(slot, heap), keyStart(bestSlot, heap), length) > 0) return;
  }
  bestSlot = slot;
  bestDistance = found;
}

/** The outcome of a row whose key is not in the table. */
function searchLoosely(row: u32): u32 {
  bestSlot = 0;
  bestDistance = UNLIKE;
  const loose = slotOfForm(row, LOOSE);
  const hash = rowHash(SPARE_ROW);
  consider(row, loose);
  if (hash !== rowHash(row)) consider(row, slotOfForm(row, PLAIN_SPELLING));
  if (indexCapacity !== 0) {
    for (let entry = firstEntry(hash); load<u32>(entry) !== 0; entry = nextEntry(entry))
      consider(row, slotAt(entry, hash));
  }
  if (bestDistance === 0) return u32(bestSlot);
  if (bestSlot !== 0) nearestSlot = bestSlot;
  return bestDistance % UNLIKE;
}

/**
 * Gives each selected row its outcome. The rows have their keys, and the hashes of the loose forms. Returns how many
 * CANDIDATES there are, among which are all rows that have an outcome but 0.
 */
export function searchKeys(count: u32, search: usize, hashesDiffer: bool): u32 {
  begin(search);
  const found = outcomes;
  // One fill is quicker than a store for each row, but only if no row between them is left out.
  const isEveryRow = count > 0 && load<u32>(selectionEnd(count - 1)) === count - 1;
  if (isEveryRow) memory.fill(found, 0, count << 2);
  for (let place: usize = SELECTION, last = selectionEnd(count); !isEveryRow && place < last; place += 4) {
    store<u32>(found + (load<u32>(place) << 2), 0);
  }
  const candidatesEnd = listCandidates(count, table);
  for (let place: usize = CANDIDATES; hashesDiffer && place < candidatesEnd; place += 4) {
    store<u64>(ROW_HASHES + (load<u32>(place) << 3), inline.always(hashOf(rowKey(load<u32>(place)))));
  }
  const hasCodes = load<u32>(search, SEARCH_HAS_CODES) !== 0;
  const mayBeNear = hashesDiffer || indexCapacity !== 0;
  const slotBytes = load<u32>(table, TABLE_SLOT_BYTES);
  const start = load<u32>(table, TABLE_SLOTS);
  const end = slotsEnd(table);
  for (let place: usize = CANDIDATES; place < candidatesEnd; place += 4) {
    if ((place - CANDIDATES) % TOUCH_STEP === 0) touchSlots(table, place, min(candidatesEnd, place + TOUCH_STEP));
    const row = load<u32>(place);
    const slot = inline.always(findSlot(load<u32>(ROW_SLOTS + (row << 2)), rowKey(row), slotBytes, start, end, heap));
    const outcome = !isEmpty(slot) ? u32(slot) : mayBeNear ? searchLoosely(row) : 0;
    store<u32>(
      found + (row << 2),
      hasCodes && outcome >= u32(LEAST_MATCH) ? load<u32>(outcome, KEY_SLOT_BYTES) : outcome,
    );
  }
  return u32(candidatesEnd - CANDIDATES) >> 2;
}

/**
 * The keys may spell one value in several ways, and a typed cell matches them all. They are numbered the same for every
 * row. This keeps the rows that match the spelling of that number, and gives them its slot. Returns how many are kept,
 * or -1 if no row's value has so many spellings.
 */
export function keepMatchingSpelling(count: u32, search: usize, wanted: u32): i32 {
  begin(search);
  let kept: usize = SELECTION;
  let exists = wanted === 0;
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    const slot = wanted === 0 ? slotOfForm(row, PLAIN_SPELLING) : otherSpelling(row, wanted);
    if (slot !== 0) exists = true;
    if (slot === 0 || distance(row, slot) !== 0) continue;
    store<u32>(outcomes + (row << 2), slot);
    store<u32>(kept, row);
    kept += 4;
  }
  return exists ? i32(kept - SELECTION) >> 2 : -1;
}

/** The slot of the `wanted`-th key that spells the row's values, but not in the shortest way. 0 if there are fewer. */
function otherSpelling(row: u32, wanted: u32): usize {
  const hash = looseHashOf(rowKey(row), 0, isOneColumn(), firstWork);
  const shortestEnd = packForm(rowKey(row), 0, firstWork, PLAIN_SPELLING);
  let met: u32 = 0;
  for (let entry = firstEntry(hash); load<u32>(entry) !== 0; entry = nextEntry(entry)) {
    const slot = slotAt(entry, hash);
    if (slot === 0 || isSame(firstWork, shortestEnd, keyStart(slot, heap), keyStart(slot, heap) + keyLength(slot)))
      continue;
    const isSpelling = isSame(firstWork, shortestEnd, secondWork, packForm(slot, heap, secondWork, PLAIN_SPELLING));
    if (isSpelling && ++met === wanted) return slot;
  }
  return 0;
}

/** Marks those of the listed rows that match, and returns how many are near misses. */
export function markMatches(rows: usize, count: u32, found: usize): u32 {
  const dense = rows === SELECTION ? denseRows(count) : 0;
  let lanes = i32x4.splat(0);
  for (let row: u32 = 0; row < dense; row += 4) {
    const outcomes = v128.load(found + (row << 2));
    const areMatches = i32x4.ge_u(outcomes, i32x4.splat(LEAST_MATCH));
    const marks = i32x4.extract_lane(i8x16.swizzle(areMatches, i32x4.splat(0x0c080400)), 0) & 0x01010101;
    store<u32>(MARKS + row, load<u32>(MARKS + row) | marks);
    lanes = i32x4.sub(lanes, v128.andnot(i32x4.ne(outcomes, i32x4.splat(0)), areMatches));
  }
  let nearMisses: u32 = sumOfLanes(lanes);
  for (let place = rows + (dense << 2), last = rows + (count << 2); place < last; place += 4) {
    const row = load<u32>(place);
    const outcome = load<u32>(found + (row << 2));
    if (outcome >= u32(LEAST_MATCH)) mark(row);
    nearMisses += u32(outcome - 1 < u32(LEAST_MATCH) - 1);
  }
  return nearMisses;
}

/** Keeps the rows whose outcome lies from `least` to `most`, and returns how many are left. */
export function keepOutcomes(count: u32, found: usize, least: u32, most: u32): u32 {
  let kept: usize = SELECTION;
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    store<u32>(kept, row);
    kept += usize(load<u32>(found + (row << 2)) - least <= most - least) << 2;
  }
  return u32(kept - SELECTION) >> 2;
}

/** Fills `keys` with where each row's matched key lies, or else its own, written from `area` on. Returns their size. */
export function locateMatchedKeys(count: u32, search: usize, keys: usize, area: usize): f64 {
  begin(search);
  let free = area;
  let bytes: u64 = 0;
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    const slot: usize = load<u32>(outcomes + (row << 2));
    const isMatch = slot >= usize(LEAST_MATCH);
    const start = isMatch ? inline.always(keyStart(slot, heap)) : free;
    if (!isMatch) free = writeKey(recipe, row, free);
    const end = isMatch ? start + inline.always(keyLength(slot)) : free;
    storeBounds(keys, row, start, end);
    bytes += end - start;
  }
  return f64(bytes);
}
