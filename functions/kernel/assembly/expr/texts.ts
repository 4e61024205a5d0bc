/* Operations on UTF-8 text as it is, not as a cell spells it. A part of it is given as bounds, with nothing copied. */

import { SELECTION } from '../../memory-map';
import { CONTAINS, END_OF_PARTS, STARTS_WITH } from '../../operations';
import { byteAt, compareKeys, copyBytes } from '../bytes';
import { writeText } from '../keys/key-parts';
import { boundsOf, endOf, mark, selectionEnd, startOf } from '../selection';
import { isAsciiSpace, mayStartSpace } from '../values/utf8';
import { between, EMPTY, LEFT } from './operands';

function startsCharacter(at: usize): bool {
  return (byteAt(at) & 0xc0) !== 0x80;
}

export function countCharacters(start: usize, end: usize): i64 {
  let allBytes = i8x16.splat(0);
  for (let at = start; at < end; at += 16) allBytes = v128.or(allBytes, v128.load(at));
  if (i8x16.bitmask(allBytes) === 0) return end - start;
  let count: u32 = 0;
  for (let at = start; at < end; at += 16) {
    // As signed bytes, those that go on with a character are the lowest.
    const starts = i8x16.bitmask(i8x16.gt_s(v128.load(at), i8x16.splat(-65)));
    count += popcnt(starts & ((1 << min<u32>(16, u32(end - at))) - 1));
  }
  return count;
}

function skipCharacters(start: usize, end: usize, count: i64): usize {
  let at = start;
  for (let left = count; at < end; at++) if (startsCharacter(at) && left-- <= 0) break;
  return at;
}

/** Swaps the case of the 26 letters from `firstLetter` on. Only for ASCII. */
export function changeCase(start: usize, end: usize, firstLetter: u32, to: usize): u64 {
  let allBytes: u32 = 0;
  let next = to;
  for (let at = start; at < end; at++) {
    const byte = byteAt(at);
    allBytes |= byte;
    store<u8>(next++, byte ^ (u32(byte - firstLetter < 26) << 5));
  }
  return allBytes < 0x80 ? between(to, next) : LEFT;
}

export function substring(start: usize, end: usize, position: i64, length: i64): u64 {
  const skipped = position < 0 ? countCharacters(start, end) + position : position - 1;
  if (skipped < 0) return EMPTY;
  const first = skipCharacters(start, end, skipped);
  return between(first, length >= i64(end - first) ? end : skipCharacters(first, end, length));
}

export function splitPart(start: usize, end: usize, separator: u64, position: i64): u64 {
  const sought = startOf(separator);
  const length = endOf(separator) - sought;
  if (length === 0) return substring(start, end, position, 1);
  let skipped = position - 1;
  if (position < 0) {
    skipped = position + 1;
    for (let at = findText(start, end, sought, length); at < end; at = findText(at + length, end, sought, length)) {
      skipped++;
    }
  }
  if (skipped < 0) return EMPTY;
  let first = start;
  for (; skipped > 0 && first < end; skipped--) first = findText(first, end, sought, length) + length;
  return first < end ? between(first, findText(first, end, sought, length)) : EMPTY;
}

export function trim(textStart: usize, textEnd: usize): u64 {
  let start = textStart;
  let end = textEnd;
  while (start < end && isAsciiSpace(byteAt(start))) start++;
  while (start < end && isAsciiSpace(byteAt(end - 1))) end--;
  if (start === end) return EMPTY;
  let last = end - 1;
  while (last > start && !startsCharacter(last)) last--;
  return mayStartSpace(byteAt(start)) || mayStartSpace(byteAt(last)) ? LEFT : between(start, end);
}

export function positionOf(start: usize, end: usize, sought: u64): i64 {
  if (sought === EMPTY) return 1;
  const at = findText(start, end, startOf(sought), endOf(sought) - startOf(sought));
  return at < end ? countCharacters(start, at) + 1 : 0;
}

/** A result that would pass `limit` is left to the host. */
export function replace(start: usize, end: usize, sought: u64, replacement: u64, to: usize, limit: usize): u64 {
  if (sought === EMPTY) return LEFT;
  const length = endOf(sought) - startOf(sought);
  let copied = start;
  let next = to;
  for (
    let at = findText(start, end, startOf(sought), length);
    at < end;
    at = findText(copied, end, startOf(sought), length)
  ) {
    if (next + (end - copied) + (endOf(replacement) - startOf(replacement)) > limit) return LEFT;
    next = copyBytes(startOf(replacement), endOf(replacement), copyBytes(copied, at, next));
    copied = at + length;
  }
  return copied === start ? between(start, end) : between(to, copyBytes(copied, end, next));
}

/* Searches text 16 bytes at a time, and tests cells for what they start with, end with or contain. */

function lanesWith(at: usize, byte: u32): u32 {
  return i8x16.bitmask(i8x16.eq(v128.load(at), i8x16.splat(i8(byte))));
}

/** Where the byte first is, or `end`. */
export function findByte(start: usize, end: usize, byte: u32): usize {
  for (let at = start; at < end; at += 16) {
    const lanes = inline.always(lanesWith(at, byte));
    if (lanes !== 0) return min(at + ctz(lanes), end);
  }
  return end;
}

/** Where the text first starts, or `end`. It is not empty. */
function findText(start: usize, end: usize, sought: usize, length: usize): usize {
  const first = v128.load8_splat(sought);
  const last = v128.load8_splat(sought + length - 1);
  for (let block = start; block + length <= end; block += 16) {
    const found = v128.and(i8x16.eq(v128.load(block), first), i8x16.eq(v128.load(block + length - 1), last));
    if (!v128.any_true(found)) continue;
    for (let lanes = i8x16.bitmask(found); lanes !== 0; lanes &= lanes - 1) {
      const at = block + ctz(lanes);
      if (at + length <= end && inline.always(compareKeys(at, sought, length)) === 0) return at;
    }
  }
  return end;
}

/** The same, but quicker where the text is seldom found. */
export function findInLongText(start: usize, end: usize, sought: usize, length: usize): usize {
  const first = v128.load8_splat(sought);
  const middle = v128.load8_splat(sought + (length >> 1));
  const last = v128.load8_splat(sought + length - 1);
  let block = start;
  for (; block + 32 + length <= end; block += 32) {
    const low = inline.always(lanesWithThree(block, length, first, middle, last));
    const high = inline.always(lanesWithThree(block + 16, length, first, middle, last));
    if (!v128.any_true(v128.or(low, high))) continue;
    for (let lanes = i8x16.bitmask(low) | (i8x16.bitmask(high) << 16); lanes !== 0; lanes &= lanes - 1) {
      if (inline.always(compareKeys(block + ctz(lanes), sought, length)) === 0) return block + ctz(lanes);
    }
  }
  return inline.always(findText(block, end, sought, length));
}

function lanesWithThree(at: usize, length: usize, first: v128, middle: v128, last: v128): v128 {
  const ends = v128.and(i8x16.eq(v128.load(at + length - 1), last), i8x16.eq(v128.load(at), first));
  return v128.and(ends, i8x16.eq(v128.load(at + (length >> 1)), middle));
}

/** `parts` lists the texts between the `%` signs of a pattern that has some, each after its length. */
export function isLike(textStart: usize, end: usize, parts: usize): bool {
  let length: usize = load<u32>(parts);
  if (length > end - textStart || inline.always(compareKeys(textStart, parts + 4, length)) !== 0) return false;
  let start = textStart + length;
  for (let part = parts + 4 + length; start <= end; part += 4 + length) {
    length = load<u32>(part);
    if (length > end - start) return false;
    if (load<u32>(part + 4 + length) === END_OF_PARTS)
      return inline.always(compareKeys(end - length, part + 4, length)) === 0;
    if (length === 0) continue;
    start = inline.always(findText(start, end, part + 4, length)) + length;
  }
  return false;
}

function holds(test: i32, start: usize, end: usize, sought: usize, length: usize): bool {
  if (length > end - start) return false;
  if (test === CONTAINS && length > 0) return findText(start, end, sought, length) < end;
  return compareKeys(test === STARTS_WITH ? start : end - length, sought, length) === 0;
}

/**
 * Marks the rows whose cell, as a key, holds a listed text. Each of those is shifted like a key, after its length. A cell
 * that lacks the `hintBytes` at `hint` is passed over with no key made.
 */
export function markHolding(
  count: u32,
  cells: usize,
  test: i32,
  list: usize,
  listEnd: usize,
  hint: usize,
  hintBytes: usize,
  scratch: usize,
): void {
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    const cell = boundsOf(cells, row);
    if (hintBytes > 0 && inline.always(findText(startOf(cell), endOf(cell), hint, hintBytes)) === endOf(cell)) continue;
    const end = writeText(cell, scratch, 0);
    let item = list;
    while (item < listEnd && !holds(test, scratch, end, item + 4, load<u32>(item))) item += 4 + load<u32>(item);
    if (item < listEnd) mark(row);
  }
}
