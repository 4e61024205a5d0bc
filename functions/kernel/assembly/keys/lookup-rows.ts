/*
 * The rows of a lookup's table. Their cells lie one after another in one text, and a list has the offset of each and of
 * the end. A row's code is its number. The first rows are all null, so that any outcome of a search is a code.
 * Keys whose rows are alike mostly share one, which keeps the dictionaries small where many keys have few values.
 */
import { LEAST_MATCH, RECENT_ROWS } from '../../key-layout';
import { KEY_SLOT_BYTES, ROW_SLOTS, SELECTION } from '../../memory-map';
import { byteAt, compareKeys, copyBytes, QUOTE } from '../bytes';
import { NULL } from '../expr/operands';
import { sumOfLanes } from '../parquet/lists';
import { boundsOf, denseRows, endOf, mark, selectionEnd, startOf } from '../selection';
import { mix } from './row-keys';

/** Set in the offset of a cell that is null. */
const IS_NULL: u32 = 0x80000000;

/** The column in which the last two rows to be compared differ. */
export let differingColumn: u32 = 0;

function offsetAt(entry: usize): usize {
  return load<u32>(entry) & ~IS_NULL;
}

function withoutQuotes(entry: usize, text: usize): u64 {
  const start = text + offsetAt(entry);
  const end = text + offsetAt(entry + 4);
  const quotes = usize(start < end && byteAt(start) === QUOTE);
  return u64(start + quotes) | (u64(end - quotes) << 32);
}

export function lookupRowsDiffer(offsets: usize, text: usize, width: u32, first: u32, second: u32): bool {
  for (differingColumn = 0; differingColumn < width; differingColumn++) {
    const a = withoutQuotes(offsets + ((first * width + differingColumn) << 2), text);
    const b = withoutQuotes(offsets + ((second * width + differingColumn) << 2), text);
    const length = endOf(a) - startOf(a);
    if (length !== endOf(b) - startOf(b) || compareKeys(startOf(a), startOf(b), length) !== 0) return true;
  }
  return false;
}

function hashOfRow(entry: usize, width: u32, text: usize): u64 {
  let hash: u64 = 0;
  for (let at = text + offsetAt(entry), end = text + offsetAt(entry + (width << 2)); at < end; at += 8) {
    hash = mix(load<u64>(at) << u64(64 - 8 * min<usize>(8, end - at)), hash);
  }
  return hash;
}

/** Whether two rows have the same bytes and nulls. */
function isSameRow(a: usize, b: usize, width: u32, text: usize): bool {
  const shift = offsetAt(b) - offsetAt(a);
  for (let done: usize = 0; done < width << 2; done += 4)
    if (load<u32>(a + done) + shift !== load<u32>(b + done)) return false;
  const length = offsetAt(a + (width << 2)) - offsetAt(a);
  return (
    offsetAt(b + (width << 2)) - offsetAt(b) === length &&
    compareKeys(text + offsetAt(a), text + offsetAt(b), length) === 0
  );
}

/**
 * Adds the selected rows after the table's first `rows`, and returns how many it then has. `vectors` lists a cell vector
 * for each column, and `recent` has the last code for each of RECENT_ROWS hashes. Each row's code goes into `codes`.
 */
export function addLookupRows(
  count: u32,
  vectors: usize,
  width: u32,
  offsets: usize,
  text: usize,
  rows: u32,
  recent: usize,
  codes: usize,
): u32 {
  let next = rows;
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    const first = offsets + ((next * width) << 2);
    let to = text + offsetAt(first);
    for (let column: u32 = 0; column < width; column++) {
      const bounds = boundsOf(load<u32>(vectors + (column << 2)), row);
      store<u32>(first + (column << 2), u32(to - text) | (bounds === NULL ? IS_NULL : 0));
      to = inline.always(copyBytes(startOf(bounds), endOf(bounds), to));
    }
    store<u32>(first + (width << 2), to - text);
    const known = recent + ((u32(inline.always(hashOfRow(first, width, text)) >> 32) % RECENT_ROWS) << 2);
    const code = load<u32>(known);
    if (code === 0 || !inline.always(isSameRow(offsets + ((code * width) << 2), first, width, text)))
      store<u32>(known, next++);
    store<u32>(codes + (row << 2), load<u32>(known));
  }
  return next;
}

/** Puts each row's code after its key, in the slot that ROW_SLOTS gives. Returns the first row whose key has other cells, or -1. */
export function noteLookupCodes(count: u32, codes: usize, offsets: usize, text: usize, width: u32): i32 {
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    const note = load<u32>(ROW_SLOTS + (row << 2)) + KEY_SLOT_BYTES;
    const code = load<u32>(codes + (row << 2));
    if (load<u32>(note) === 0) store<u32>(note, code);
    else if (lookupRowsDiffer(offsets, text, width, load<u32>(note), code)) return row;
  }
  return -1;
}

export function countMatches(count: u32, outcomes: usize): u32 {
  const dense = denseRows(count);
  let lanes = i32x4.splat(0);
  for (let row: u32 = 0; row < dense; row += 4) {
    lanes = i32x4.sub(lanes, i32x4.ge_u(v128.load(outcomes + (row << 2)), i32x4.splat(LEAST_MATCH)));
  }
  let matched: u32 = sumOfLanes(lanes);
  for (let place = selectionEnd(dense), last = selectionEnd(count); place < last; place += 4) {
    matched += u32(load<u32>(outcomes + (load<u32>(place) << 2)) >= u32(LEAST_MATCH));
  }
  return matched;
}

/** Fills a cell vector, and returns the cells' size. `column` is the address of the column's offset in row 0. */
export function locateLookupCells(count: u32, codes: usize, column: usize, width: u32, text: usize, cells: usize): f64 {
  let bytes: u64 = 0;
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    const offsets = load<u64>(column + ((load<u32>(codes + (row << 2)) * width) << 2)) & 0x7fffffff7fffffff;
    const length = endOf(offsets) - startOf(offsets);
    // The byte at an empty cell must be no quote.
    store<u64>(cells + (row << 3), select<u64>(0, offsets + u64(text) * 0x100000001, length === 0));
    bytes += length;
  }
  return f64(bytes);
}

export function markLookupNulls(count: u32, codes: usize, column: usize, width: u32): void {
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    if ((load<u32>(column + ((load<u32>(codes + (row << 2)) * width) << 2)) & IS_NULL) !== 0) mark(row);
  }
}
