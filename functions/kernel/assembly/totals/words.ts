/*
 * Turns a column of a key into words, so that a key of several columns is short and whole numbers are never printed. A
 * word depends only on the cell's key text: 12 is one word whether it comes as a value, as `12` or as `" 12"`. Each step
 * gives words to the rows that it can, keeps the others selected, and returns how many those are.
 */
import { SELECTION, STATE_MISSING, STATE_READ, TEXT_END, TEXT_SHIFT, VALUE_BYTES, VALUE_SCALE } from '../../memory-map';
import {
  GROUPS_HEAP,
  GROUPS_KEYS,
  GROUPS_TEXTS,
  KEYS_ARE_TEXT,
  KEYS_LIST,
  KEYS_WIDTH,
  WORD_BYTES,
} from '../../totals-layout';
import { byteAt, compareKeys, MINUS, ZERO, zeroBytes } from '../bytes';
import { copySlotKey, isLong, keyLength, keyStart, LONG_ADDRESS, LONG_LENGTH, rowKey } from '../keys/row-keys';
import { boundsOf, endOf, selectionEnd, startOf } from '../selection';
import { endOfTexts } from '../sort/entries';
import { countDigits, writeDigits } from '../values/digits';
import { powerOfTen } from '../values/numbers';
import { readWholeNumber } from '../values/whole-numbers';
import { idOf } from './groups';

/** The lowest 2^32 integers stand for texts, so a number among those counts as a text itself. */
const FIRST_TEXT: i64 = i64.MIN_VALUE;
const EMPTY_TEXT: i64 = FIRST_TEXT + 0xffffffff;
const MOST_WORD_CHARACTERS: usize = 20;

function isText(word: i64): bool {
  return word <= EMPTY_TEXT;
}

/** FIRST_TEXT unless the text is a whole number in its shortest spelling. `shift` is taken off each byte. */
function readWord(start: usize, end: usize, shift: u32): i64 {
  if (start === end) return EMPTY_TEXT;
  // A long text is seldom in the cache, so its length comes first.
  if (end - start > MOST_WORD_CHARACTERS) return FIRST_TEXT;
  const firstDigit = start + usize(byteAt(start) === MINUS + shift);
  if (byteAt(firstDigit) === ZERO + shift && end - start > 1) return FIRST_TEXT;
  const word = inline.always(readWholeNumber(start, end, shift));
  return isText(word) ? FIRST_TEXT : word;
}

export function wordsFromValues(count: u32, values: usize, words: usize): u32 {
  let kept: usize = SELECTION;
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    const value = v128.load(values + row * VALUE_BYTES);
    const word = i64x2.extract_lane(value, 0);
    store<i64>(words + (row << 3), word);
    // Both the scale and the state of a whole number are zero.
    if (i16x8.extract_lane_u(value, 4) === 0) {
      if (!isText(word)) continue;
    }
    store<u32>(kept, row);
    kept += 4;
  }
  return u32(kept - SELECTION) >> 2;
}

export function wordsFromCells(count: u32, cells: usize, words: usize): u32 {
  let kept: usize = SELECTION;
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    const bounds = boundsOf(cells, row);
    const word = inline.always(readWord(startOf(bounds), endOf(bounds), 0));
    store<i64>(words + (row << 3), word);
    store<u32>(kept, row);
    kept += usize(word === FIRST_TEXT) << 2;
  }
  return u32(kept - SELECTION) >> 2;
}

/** From the keys that `writeRowKeys` has just written. */
export function wordsFromKeys(count: u32, words: usize): u32 {
  let kept: usize = SELECTION;
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    const key = rowKey(row);
    const start: usize = isLong(key) ? load<u32>(key + LONG_ADDRESS) : key;
    const length: usize = isLong(key) ? load<u32>(key + LONG_LENGTH) : ctz(zeroBytes(key) | 0x10000);
    const word = inline.always(readWord(start, start + length - 1, TEXT_SHIFT));
    store<i64>(words + (row << 3), word);
    store<u32>(kept, row);
    kept += usize(word === FIRST_TEXT) << 2;
  }
  return u32(kept - SELECTION) >> 2;
}

/** From the numbers that the table of texts has given. */
export function wordsFromIds(count: u32, ids: usize, words: usize): void {
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    store<i64>(words + (row << 3), FIRST_TEXT + i64(idOf(ids, row)));
  }
}

/** Makes each value a key of two words, by clearing the bytes that mean nothing. Returns false if one is long. */
export function valuesAsKeys(count: u32, values: usize): bool {
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const value = values + load<u32>(place) * VALUE_BYTES;
    const scaleAndState: u32 = load<u16>(value + VALUE_SCALE);
    if (scaleAndState >> 8 === STATE_READ) store<u64>(value + VALUE_SCALE, scaleAndState);
    else if (scaleAndState >> 8 === STATE_MISSING) v128.store(value, i64x2(0, STATE_MISSING << 8));
    else return false;
  }
  return true;
}

/** Makes each row's code at `joint` stand for its code in one more dictionary too, which has `size` items. */
export function joinCodes(count: u32, codes: usize, size: u32, joint: usize): void {
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    store<u32>(joint + (row << 2), idOf(joint, row) * size + idOf(codes, row));
  }
}

/** Copies each row's word into its key. The keys lie `width` bytes apart. */
export function packWords(count: u32, words: usize, keys: usize, width: u32): void {
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    store<i64>(keys + row * width, load<i64>(words + (row << 3)));
  }
}

/**
 * Makes keys for a distinct count: a word that holds the group's and the accumulator's numbers, and the value's word.
 * Keeps the rows that have a value, and returns how many those are.
 */
export function packDistinctValues(count: u32, ids: usize, accumulator: u32, words: usize, keys: usize): u32 {
  let kept: usize = SELECTION;
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    const word = load<i64>(words + (row << 3));
    store<u64>(keys + (row << 4), u64(idOf(ids, row)) | (u64(accumulator) << 32));
    store<i64>(keys + (row << 4) + WORD_BYTES, word);
    store<u32>(kept, row);
    kept += usize(word !== EMPTY_TEXT) << 2;
  }
  return u32(kept - SELECTION) >> 2;
}

function copyListedText(groups: usize, table: usize, id: u32, to: usize): usize {
  return inline.always(copySlotKey(load<u32>(table, KEYS_LIST) + (id << 4), load<u32>(groups, GROUPS_HEAP), to));
}

/** Writes the word as a text key, and returns where that ends. */
export function writeWord(groups: usize, word: i64, to: usize): usize {
  let end = to;
  if (!isText(word)) {
    store<u8>(to, MINUS);
    end = writeDigits(u64(abs(word)), 1, to + usize(word < 0));
    for (let at = to; at < end; at += 16) v128.store(at, i8x16.add(v128.load(at), i8x16.splat(i8(TEXT_SHIFT))));
  } else if (word !== EMPTY_TEXT) return copyListedText(groups, load<u32>(groups, GROUPS_TEXTS), u32(word), to);
  store<u8>(end, TEXT_END);
  return end + 1;
}

/** With zeros added to make 19 digits, numbers of one sign are in the order of their texts. */
function leadingDigits(word: i64): u64 {
  const magnitude = u64(abs(word));
  return magnitude * powerOfTen(19 - inline.always(countDigits(magnitude)));
}

/** The word of a text key if that is a whole number, and otherwise that of some text. */
export function wordOfKey(key: usize): i64 {
  return readWord(key, endOfTexts(key, 1) - 1, TEXT_SHIFT);
}

/** Whether the group's first column is sure to come after the text key at `limit`, whose word is `limitWord`. */
export function startsPast(groups: usize, group: u32, limit: usize, limitWord: i64): bool {
  const table: usize = load<u32>(groups, GROUPS_KEYS);
  let slot: usize = load<u32>(table, KEYS_LIST) + group * load<u32>(table, KEYS_WIDTH);
  if (load<u32>(table, KEYS_ARE_TEXT) === 0) {
    const word = load<i64>(slot);
    if (!isText(word)) {
      if (isText(limitWord)) return (word < 0 ? MINUS : ZERO) + TEXT_SHIFT > byteAt(limit);
      if ((word ^ limitWord) < 0) return word >= 0;
      return inline.always(leadingDigits(word)) > inline.always(leadingDigits(limitWord));
    }
    if (word === EMPTY_TEXT) return false;
    slot = load<u32>(load<u32>(groups, GROUPS_TEXTS), KEYS_LIST) + (u32(word) << 4);
  }
  const text = inline.always(keyStart(slot, load<u32>(groups, GROUPS_HEAP)));
  return inline.always(compareKeys(text, limit, inline.always(keyLength(slot)))) > 0;
}

/** Writes a text key for each of the group's columns, and returns where they end. */
export function writeGroupKey(groups: usize, group: u32, to: usize): usize {
  const table: usize = load<u32>(groups, GROUPS_KEYS);
  if (load<u32>(table, KEYS_ARE_TEXT) !== 0) return inline.always(copyListedText(groups, table, group, to));
  const width = load<u32>(table, KEYS_WIDTH);
  const key: usize = load<u32>(table, KEYS_LIST) + group * width;
  let end = to;
  for (let at = key; at < key + width; at += WORD_BYTES) end = writeWord(groups, load<i64>(at), end);
  return end;
}
