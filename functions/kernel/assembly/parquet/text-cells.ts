/* Fills cell vectors from scalars of text or other bytes. The arguments are as in `scalar-cells.ts`. */

import { MARKS } from '../../memory-map';
import { CHECK_QUOTES, HAS_NON_ASCII, HAS_QUOTE, SPELLED_PLAINLY, SPELLED_REVERSIBLY } from '../../parquet-memory-map';
import { BACKSLASH, byteAt, CR, LF, QUOTE, SPACE } from '../bytes';
import { escapeInCell } from '../cells';
import { firstLanes } from '../keys/key-parts';
import { endOf, startOf, storeBounds } from '../selection';
import { characterLength, mayStartSpace } from '../values/utf8';
import { scalarBounds } from './lists';
import { writeByte } from './number-text';
import { writeHex, writeThreeQuotes } from './scalar-cells';

const TAB: u32 = 0x09;
const UPPER_A: u32 = 0x41;
const LOWER_A: u32 = 0x61;
const LETTER_N: u32 = 0x6e;
const LETTER_R: u32 = 0x72;
const LETTER_T: u32 = 0x74;
const LETTER_X: u32 = 0x78;
/** As little-endian ASCII. */
const WORD_U00: u32 = 0x303075;

/** The length of the UTF-8 character at `at`, or 0 if there is none. */
function lengthWithin(at: usize, end: usize): usize {
  const length: usize = byteAt(at) < 0x80 ? 1 : characterLength(at);
  return length <= end - at ? length : 0;
}

/** Whether the bytes are UTF-8 with no quote. */
function isPlainText(start: usize, end: usize): bool {
  let odd = i8x16.splat(0);
  for (let at = start; at < end; at += 16) {
    const bytes = v128.and(v128.load(at), inline.always(firstLanes(min<usize>(16, end - at))));
    odd = v128.or(odd, v128.or(bytes, i8x16.eq(bytes, i8x16.splat(i8(QUOTE)))));
  }
  if (!v128.any_true(i8x16.shr_s(odd, 7))) return true;
  for (let at = start; at < end; ) {
    const length = inline.always(lengthWithin(at, end));
    if (length === 0 || byteAt(at) === QUOTE) return false;
    at += length;
  }
  return true;
}

function hasQuote(start: usize, end: usize): bool {
  const quotes = i8x16.splat(i8(QUOTE));
  let found = i8x16.splat(0);
  let at = start;
  for (; at + 16 < end; at += 16) found = v128.or(found, i8x16.eq(v128.load(at), quotes));
  const last = v128.and(v128.load(at), inline.always(firstLanes(end - at)));
  return v128.any_true(v128.or(found, i8x16.eq(last, quotes)));
}

/** Says in one pass whether a stretch has a quote, and whether it has more than ASCII. */
export function surveyTexts(start: usize, end: usize): u32 {
  const quotes = i8x16.splat(i8(QUOTE));
  let allBytes = i8x16.splat(0);
  let found = i8x16.splat(0);
  let at = start;
  for (; at + 64 <= end; at += 64) {
    const d = v128.load(at, 48);
    const c = v128.load(at, 32);
    const b = v128.load(at, 16);
    const a = v128.load(at);
    allBytes = v128.or(allBytes, v128.or(v128.or(a, b), v128.or(c, d)));
    found = v128.or(found, v128.or(i8x16.eq(a, quotes), i8x16.eq(b, quotes)));
    found = v128.or(found, v128.or(i8x16.eq(c, quotes), i8x16.eq(d, quotes)));
  }
  for (; at < end; at += 16) {
    const bytes = v128.and(v128.load(at), firstLanes(min<usize>(16, end - at)));
    allBytes = v128.or(allBytes, bytes);
    found = v128.or(found, i8x16.eq(bytes, quotes));
  }
  return (v128.any_true(found) ? HAS_QUOTE : 0) | (i8x16.bitmask(allBytes) !== 0 ? HAS_NON_ASCII : 0);
}

function onesUnlessZero(number: usize): i64 {
  return -i64(number) >> 63;
}

/** Points the cells at the scalars' bytes, whatever they hold, and returns their size. */
export function locateBytes(count: u32, scalars: usize, rows: usize, cells: usize, size: u32): f64 {
  let bytes: u64 = 0;
  for (let place: usize = 0; place < count << 2; place += 4) {
    const scalar: usize = load<u32>(scalars + place);
    // Nulls and empty texts come at random, so masks stand in for branches.
    const bounds = inline.always(scalarBounds(scalar, size)) & onesUnlessZero(scalar);
    const length = endOf(bounds) - startOf(bounds);
    // The byte at an empty cell must be no quote, and the one at address 0 never is.
    store<u64>(cells + (load<u32>(rows + place) << 3), bounds & onesUnlessZero(length));
    bytes += length;
  }
  return f64(bytes);
}

/** As `Column.markEmptyStrings`. The arguments are as in `locateScalars`. */
export function markEmptyScalars(
  wanted: usize,
  count: u32,
  shift: i32,
  indices: usize,
  nullIndex: u32,
  scalars: usize,
): bool {
  for (let at = wanted, end = wanted + (count << 2); at < end; at += 4) {
    const row = load<u32>(at);
    const index = indices === 0 ? row + shift : load<u32>(indices + ((row + shift) << 2));
    const bounds = load<u64>(scalars + (index << 3)) & onesUnlessZero(index ^ nullIndex);
    const isFilled = u32(onesUnlessZero(endOf(bounds) - startOf(bounds)));
    // An empty text counts as one that starts with a letter.
    if (inline.always(mayStartSpace((byteAt(startOf(bounds)) & isFilled) | (UPPER_A & ~isFilled)))) return false;
    store<u8>(MARKS + row, isFilled + 1);
  }
  return true;
}

/** Leaves in `scalars` only the texts that fail the check and must be rewritten, and returns their size. */
export function keepOddTexts(count: u32, scalars: usize, size: u32, check: i32): f64 {
  let oddBytes: u64 = 0;
  for (let at = scalars, last = scalars + (count << 2); at < last; at += 4) {
    const scalar: usize = load<u32>(at);
    if (scalar === 0) continue;
    const bounds = inline.always(scalarBounds(scalar, size));
    const isOdd =
      check === CHECK_QUOTES
        ? inline.always(hasQuote(startOf(bounds), endOf(bounds)))
        : !inline.always(isPlainText(startOf(bounds), endOf(bounds)));
    if (isOdd) oddBytes += endOf(bounds) - startOf(bounds);
    else store<u32>(at, 0);
  }
  return f64(oddBytes);
}

/** Writes what follows the backslash in a JSON string. */
function writeJsonEscape(byte: u32, to: usize): usize {
  if (byte === QUOTE) return writeByte(QUOTE, escapeInCell(QUOTE, to));
  if (byte === BACKSLASH) return writeByte(BACKSLASH, to);
  if (byte === LF || byte === CR || byte === TAB) {
    return writeByte(byte === LF ? LETTER_N : byte === CR ? LETTER_R : LETTER_T, to);
  }
  store<u32>(to, WORD_U00);
  return writeHex(byte, LOWER_A, to + 3);
}

/** Writes the texts that are left, in at most six bytes for each byte and six more for each text. Returns their end. */
export function rewriteTexts(
  count: u32,
  scalars: usize,
  rows: usize,
  cells: usize,
  size: u32,
  spelling: i32,
  to: usize,
): usize {
  const asJson = spelling !== SPELLED_PLAINLY;
  let out = to;
  for (let place: usize = 0; place < count << 2; place += 4) {
    const scalar: usize = load<u32>(scalars + place);
    if (scalar === 0) continue;
    const start = out;
    out = asJson ? writeThreeQuotes(out) : writeByte(QUOTE, out);
    for (let at = startOf(scalarBounds(scalar, size)), end = endOf(scalarBounds(scalar, size)); at < end; ) {
      const byte = byteAt(at);
      const length = inline.always(lengthWithin(at, end));
      if (length === 0 || (byte === BACKSLASH && spelling === SPELLED_REVERSIBLY)) {
        if (asJson) out = writeByte(BACKSLASH, out);
        out = writeHex(byte, UPPER_A, writeByte(LETTER_X, writeByte(BACKSLASH, out)));
      } else if (asJson && (byte < SPACE || byte === QUOTE || byte === BACKSLASH)) {
        out = writeJsonEscape(byte, writeByte(BACKSLASH, out));
      } else {
        out = inline.always(escapeInCell(byte, out));
        store<u32>(out, load<u32>(at));
        out += length;
      }
      at += max<usize>(length, 1);
    }
    out = asJson ? writeThreeQuotes(out) : writeByte(QUOTE, out);
    storeBounds(cells, load<u32>(rows + place), start, out);
  }
  return out;
}
