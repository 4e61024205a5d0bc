/*
 * Turns sorted entries into a row for each key. A key's entries may come in several calls, so the open group, the one
 * being gathered, is kept as an entry of its own. Its value is the key as the first row spelled it, if that row's
 * entry has it, and then the values so far. A key length of zero means that no group is open.
 */
import { SPELLING_PREFIX } from '../../key-layout';
import {
  CANDIDATES,
  ENTRY_HEADER_BYTES,
  SELECTION,
  TABLE_HEAP,
  TABLE_SLOT_BYTES,
  TABLE_SLOTS,
  TEXT_SHIFT,
} from '../../memory-map';
import { byteAt, COMMA, compareKeys, copyBytes, LF } from '../bytes';
import { STEP_BYTES, touchAll } from '../cache';
import { rewriteCell, writeCell } from '../cells';
import { firstLanes } from '../keys/key-parts';
import { copySlotKey } from '../keys/row-keys';
import { boundsOf, endOf, selectionEnd, startOf } from '../selection';
import { closeEntry, endOfTexts, keyOf } from './entries';

export let groupsWritten: u32 = 0;
/** Set when the open group's row passes the limit. Nothing more is written then. */
export let isGroupTooLong: bool = false;

let group: usize = 0;
let keyColumns: u32 = 0;
let delimiter: u32 = 0;
let maxRowBytes: usize = 0;

/** `open` is the open group's address, with room for all that the next call may add. */
export function prepareGroups(open: usize, columns: u32, resultDelimiter: u32, limit: usize): void {
  group = open;
  keyColumns = columns;
  delimiter = resultDelimiter;
  maxRowBytes = limit;
  groupsWritten = 0;
  isGroupTooLong = false;
}

function isSpelled(value: usize, end: usize): bool {
  return value < end && byteAt(value) === SPELLING_PREFIX;
}

/** Writes the open group's row, if one is open, and returns where it ends. */
export function endGroup(to: usize): usize {
  if (load<u32>(group) === 0) return to;
  const value = group + ENTRY_HEADER_BYTES + load<u32>(group);
  let text = isSpelled(value, value + load<u32>(group, 4)) ? value + 1 : group + ENTRY_HEADER_BYTES;
  let end = to;
  for (let column: u32 = 0; column < keyColumns; column++) {
    const next = endOfTexts(text, 1);
    end = writeCell(text, next - 1, TEXT_SHIFT, delimiter, end);
    store<u8>(end++, delimiter);
    text = next;
  }
  end = writeCell(text, value + load<u32>(group, 4), 0, delimiter, end);
  isGroupTooLong = end - to > maxRowBytes;
  store<u8>(end, LF);
  groupsWritten++;
  return end + 1;
}

/** Adds entries to the open group, and writes the rows of the groups that they end. Returns where those end. */
export function addToGroups(start: usize, end: usize, to: usize): usize {
  let rowsEnd = to;
  for (let entry = start; entry < end && !isGroupTooLong; ) {
    const keyLength = load<u32>(entry);
    const value = entry + ENTRY_HEADER_BYTES + keyLength;
    const next = value + load<u32>(entry, 4);
    const openKey = group + ENTRY_HEADER_BYTES;
    if (load<u32>(group) === keyLength && compareKeys(openKey, entry + ENTRY_HEADER_BYTES, keyLength) === 0) {
      const comma = openKey + keyLength + load<u32>(group, 4);
      const values = isSpelled(value, next) ? endOfTexts(value, keyColumns) : value;
      store<u8>(comma, COMMA);
      store<u32>(group, copyBytes(values, next, comma + 1) - openKey - keyLength, 4);
      isGroupTooLong = usize(load<u32>(group, 4)) > maxRowBytes;
    } else {
      rowsEnd = endGroup(rowsEnd);
      if (!isGroupTooLong) copyBytes(entry, next, group);
    }
    entry = next;
  }
  return rowsEnd;
}

/*
 * Joins the values of rows with one key into one entry, without sorting the rows. Each matched row has a slot in the key
 * set, and each slot a word in `lists`. First the values are noted in input order, and a word counts its list's bytes.
 * Then each list gets an entry of just that size, and its word says where the next value goes.
 */

/** Set in a word once it is an offset among the entries. */
const PLACED: u32 = 0x80000000;

/** Within a factor of two, the size of the longest list that the last `noteValues` added to, and how many lists it began. */
export let longestList: u32 = 0;
export let listsBegun: u32 = 0;

/** Writes a note for each selected row: the number of its slot and the length of its value, then that value. */
export function noteValues(count: u32, cells: usize, table: usize, outcomes: usize, lists: usize, to: usize): usize {
  const slotBytes = load<u32>(table, TABLE_SLOT_BYTES);
  const slots: usize = load<u32>(table, TABLE_SLOTS);
  let note = to;
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    const bounds = boundsOf(cells, row);
    const end = inline.always(rewriteCell(startOf(bounds), endOf(bounds), COMMA, note + ENTRY_HEADER_BYTES));
    const slotNumber = u32(load<u32>(outcomes + (row << 2)) - slots) / slotBytes;
    store<u64>(note, u64(slotNumber) | (u64(end - note - ENTRY_HEADER_BYTES) << 32));
    note = end;
  }
  countBytes(to, note, lists);
  return note;
}

/** The words lie far apart, and in a loop as short as this their loads overlap. */
function countBytes(start: usize, end: usize, lists: usize): void {
  let allSizes: u32 = 0;
  let begun: u32 = 0;
  for (let note = start; note < end; ) {
    const word = lists + (load<u32>(note) << 2);
    const length = load<u32>(note + 4);
    const size = load<u32>(word);
    // Each value counts a comma, so a list of one empty value is not taken for none.
    store<u32>(word, size + length + 1);
    begun += u32(size === 0);
    allSizes |= size + length;
    note += ENTRY_HEADER_BYTES + length;
  }
  longestList = allSizes;
  listsBegun = begun;
}

/** Unlike `copyBytes`, it leaves alone what follows. */
function copyExactly(start: usize, length: usize, to: usize): void {
  if (length > 16) memory.copy(to, start, length);
  else v128.store(to, v128.bitselect(v128.load(start), v128.load(to), firstLanes(length)));
}

/**
 * Brings into the cache what the next notes will need: the end of a list that is placed, or else the key's slot. Returns the
 * first note that it did not reach.
 */
function warmLists(start: usize, end: usize, table: usize, lists: usize, entries: usize): usize {
  const slots: usize = load<u32>(table, TABLE_SLOTS);
  const slotBytes = load<u32>(table, TABLE_SLOT_BYTES);
  let note = start;
  let listed: usize = CANDIDATES;
  for (; note < end && listed - CANDIDATES < STEP_BYTES; listed += 4) {
    const word = load<u32>(lists + (load<u32>(note) << 2));
    const slot = slots + load<u32>(note) * slotBytes;
    store<u32>(listed, slot ^ ((slot ^ (entries + (word ^ PLACED))) & u32(i32(word) >> 31)));
    note += ENTRY_HEADER_BYTES + load<u32>(note + 4);
  }
  touchAll(CANDIDATES, listed);
  return note;
}

/** Moves noted values to their lists' entries, which lie from `entries` to `entriesEnd` so far. Returns their new end. */
export function listValues(
  start: usize,
  end: usize,
  table: usize,
  lists: usize,
  entries: usize,
  entriesEnd: usize,
): usize {
  const slots: usize = load<u32>(table, TABLE_SLOTS);
  const heap: usize = load<u32>(table, TABLE_HEAP);
  let free = entriesEnd;
  for (let note = start, warmEnd = start; note < end; ) {
    if (note === warmEnd) warmEnd = warmLists(note, end, table, lists, entries);
    const slotNumber = load<u32>(note);
    const length: usize = load<u32>(note + 4);
    const word = load<u32>(lists + (slotNumber << 2));
    let to: usize;
    if ((word & PLACED) !== 0) {
      to = entries + (word ^ PLACED);
      store<u8>(to++, COMMA);
    } else {
      to = inline.always(copySlotKey(slots + slotNumber * load<u32>(table, TABLE_SLOT_BYTES), heap, keyOf(free)));
      free = closeEntry(free, to, to + word - 1);
    }
    inline.always(copyExactly(note + ENTRY_HEADER_BYTES, length, to));
    store<u32>(lists + (slotNumber << 2), u32(to + length - entries) | PLACED);
    note += ENTRY_HEADER_BYTES + length;
  }
  return free;
}
