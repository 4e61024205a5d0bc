/* Writes text and numbers as keys: bytes whose order is the values' order, and of which none is the start of another. */
import { FLAG_BY_VALUE, FLAG_RESPELL, FLAG_TYPED_UNLESS_QUOTED, FLAG_VERBATIM } from '../../key-layout';
import {
  CHARACTER_TRAITS,
  EXPONENT_BIAS,
  FLAG_DESCENDING,
  FLAG_EMPTY_IS_MISSING,
  FLAG_LOWER_CASE,
  MISSING_KEY,
  PART_BYTE,
  PART_TEXT_KEY,
  SELECTION,
  STATE_LONG,
  STATE_READ,
  TEXT_END,
  TEXT_SHIFT,
  TRAIT_STABLE,
  TRAIT_STABLE_IN_LOWER_CASE,
  VALUE_BYTES,
  VALUE_SCALE,
  VALUE_STATE,
  ZERO_HEAD,
} from '../../memory-map';
import { BACKSLASH, byteAt, invertBytes, QUOTE, SPACE } from '../bytes';
import { writeLongNumberKey, writeOddText } from '../host';
import { boundsOf, endOf, mark, selectionEnd, startOf } from '../selection';
import { countDigits } from '../values/digits';
import { powerOfTen } from '../values/numbers';
import { isAsciiSpace, mayStartSpace } from '../values/utf8';
import { respell } from './spellings';

const LETTER_X: u32 = 0x78;
const LANE_MASKS = memory.data<i8>([
  -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
]);

/** All ones in the first `length` bytes, which is at most 16. */
export function firstLanes(length: usize): v128 {
  return v128.load(LANE_MASKS + 16 - length);
}

export function toLowerAscii(bytes: v128): v128 {
  const isUpper = i8x16.lt_u(i8x16.sub(bytes, i8x16.splat(0x41)), i8x16.splat(26));
  return v128.or(bytes, v128.and(isUpper, i8x16.splat(0x20)));
}

/**
 * The first bytes of characters that all stay as they are in a key: most of Latin, Cyrillic, Chinese and Korean. For
 * each low half of a byte, the bits say for which of the high halves C, D and E that holds.
 */
const STABLE_LEADS = memory.data<u8>([2, 2, 0, 3, 7, 7, 5, 5, 5, 5, 1, 5, 4, 4, 0, 1]);
const HIGH_HALVES = memory.data<u8>([0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 4, 8]);
/** The first two bytes of U+1F000 to U+1FFFF, where the emoji are. None has a case, or another form. */
const EMOJI_START: u32 = 0x9ff0;

function hasTrait(at: usize, trait: u32): bool {
  const lead = byteAt(at);
  if (lead >= 0xf0) return u32(load<u16>(at)) === EMOJI_START;
  let character = ((lead & 0x1f) << 6) | (byteAt(at + 1) & 0x3f);
  if (lead >= 0xe0) character = (character << 6) | (byteAt(at + 2) & 0x3f);
  return (load<u8>(CHARACTER_TRAITS + character) & trait) !== 0;
}

/** Whether every non-ASCII character is known to stay as it is. The text is valid UTF-8. */
export function isStable(start: usize, end: usize, lowerCase: bool): bool {
  const stableLeads = lowerCase ? i8x16.splat(0) : v128.load(STABLE_LEADS);
  const highHalves = v128.load(HIGH_HALVES);
  for (let block = start; block < end; block += 16) {
    const bytes = v128.load(block);
    const stable = i8x16.swizzle(stableLeads, v128.and(bytes, i8x16.splat(0x0f)));
    const others = v128.andnot(i8x16.swizzle(highHalves, i8x16.shr_u(bytes, 4)), stable);
    if (!v128.any_true(others)) continue;
    for (let lanes = i8x16.bitmask(i8x16.ne(others, i8x16.splat(0))); lanes !== 0; lanes &= lanes - 1) {
      const at = block + ctz(lanes);
      if (at < end && !inline.always(hasTrait(at, lowerCase ? TRAIT_STABLE_IN_LOWER_CASE : TRAIT_STABLE))) return false;
    }
  }
  return true;
}

/** Makes each pair of quotes in a written text one, and returns where the text then ends. */
function undouble(start: usize, end: usize): usize {
  let next = start;
  for (let at = start; at < end; ) {
    const byte = byteAt(at);
    store<u8>(next++, byte);
    at += 1 + usize(byte === QUOTE + TEXT_SHIFT);
  }
  return next;
}

/** Whether a binary cell has letters at all: it holds no control character, and no \xNN for a byte outside UTF-8. */
function readsAsText(start: usize, end: usize): bool {
  for (let at = start; at < end; at++) {
    if (byteAt(at) < SPACE || (byteAt(at) === BACKSLASH && at + 1 < end && byteAt(at + 1) === LETTER_X)) return false;
  }
  return true;
}

/** Writes a cell unquoted and, unless it is verbatim, trimmed and in NFC. It writes no terminator. */
export function writeText(bounds: u64, to: usize, givenFlags: u32): usize {
  let flags = givenFlags;
  let start = startOf(bounds);
  let end = endOf(bounds);
  if (byteAt(start) === QUOTE) {
    start++;
    end--;
  }
  if ((flags & FLAG_VERBATIM) === 0) {
    while (start < end && isAsciiSpace(byteAt(start))) start++;
    while (start < end && isAsciiSpace(byteAt(end - 1))) end--;
  } else if ((flags & FLAG_LOWER_CASE) !== 0 && !readsAsText(start, end)) flags ^= FLAG_LOWER_CASE;
  const lowerCase = (flags & FLAG_LOWER_CASE) !== 0;

  const length = end - start;
  let allBytes = i8x16.splat(0);
  let quotes = i8x16.splat(0);
  for (let done: usize = 0; done < length; done += 16) {
    const bytes = v128.and(v128.load(start + done), firstLanes(min<usize>(16, length - done)));
    allBytes = v128.or(allBytes, bytes);
    quotes = v128.or(quotes, i8x16.eq(bytes, i8x16.splat(i8(QUOTE))));
    v128.store(to + done, i8x16.add(lowerCase ? toLowerAscii(bytes) : bytes, i8x16.splat(i8(TEXT_SHIFT))));
  }
  if (!v128.any_true(i8x16.shr_s(v128.or(allBytes, quotes), 7))) return to + length;
  const isVerbatim = (flags & FLAG_VERBATIM) !== 0 && !lowerCase;
  if (!isVerbatim && !isStable(start, end, lowerCase)) return writeOddText(start, end, to, flags);
  return v128.any_true(quotes) ? undouble(to, to + length) : to + length;
}

export function writeNumber(digits: i64, scale: u32, to: usize): usize {
  const magnitude = u64(abs(digits));
  let head: u32 = ZERO_HEAD;
  let first19: u64 = 0;
  if (magnitude !== 0) {
    const length = inline.always(countDigits(magnitude));
    head = EXPONENT_BIAS + length - 1 - scale;
    first19 = magnitude * powerOfTen(19 - length);
  }
  store<u16>(to, bswap<u16>(u16(head)));
  store<u64>(to, bswap<u64>(first19), 2);
  store<u8>(to, 0, 10);
  if (digits < 0) invertBytes(to, to + 11);
  return to + 11;
}

function writeByte(byte: u32, to: usize): usize {
  store<u8>(to, byte);
  return to + 1;
}

export function flagsOf(part: usize): u32 {
  return load<u32>(part, 8) | load<u32>(load<u32>(part, 12));
}

/** JSON's strings are text, whatever they hold. */
function respellCell(bounds: u64, flags: u32, start: usize, end: usize): usize {
  const isString = (flags & FLAG_TYPED_UNLESS_QUOTED) !== 0 && byteAt(startOf(bounds)) === QUOTE;
  return isString ? end : respell(start, end, (flags & FLAG_BY_VALUE) === 0);
}

/** Writes a part of a key for one row. */
export function writeKeyPart(part: usize, row: u32, to: usize): usize {
  const vector: usize = load<u32>(part, 4);
  const flags = inline.always(flagsOf(part));
  let end: usize;
  if (load<u32>(part) === PART_TEXT_KEY) {
    end = inline.always(writeText(boundsOf(vector, row), to, flags));
    if ((flags & FLAG_RESPELL) !== 0) end = respellCell(boundsOf(vector, row), flags, to, end);
    if (end === to && (flags & FLAG_EMPTY_IS_MISSING) !== 0) return writeByte(MISSING_KEY, to);
    store<u8>(end++, TEXT_END);
  } else if (load<u32>(part) === PART_BYTE) return writeByte(flags, to);
  else {
    const value = vector + row * VALUE_BYTES;
    const state: u32 = load<u8>(value, VALUE_STATE);
    if (state === STATE_READ) end = writeNumber(load<i64>(value), load<u8>(value, VALUE_SCALE), to);
    else if (state === STATE_LONG) end = writeLongNumberKey(vector, row, to);
    else return writeByte(MISSING_KEY, to);
  }
  if ((flags & FLAG_DESCENDING) !== 0) invertBytes(to, end);
  return end;
}

/** Whether the cell holds nothing but white space. */
export function isEmptyCell(bounds: u64, scratch: usize): bool {
  const quotes = usize(byteAt(startOf(bounds)) === QUOTE);
  const start = startOf(bounds) + quotes;
  if (start + quotes >= endOf(bounds)) return true;
  return inline.always(mayStartSpace(byteAt(start))) && writeText(bounds, scratch, 0) === scratch;
}

export function markEmptyCells(count: u32, cells: usize, scratch: usize): void {
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    if (inline.always(isEmptyCell(boundsOf(cells, row), scratch))) mark(row);
  }
}
