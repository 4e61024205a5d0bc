/*
 * Finds records and cells in strict RFC 4180 text. It walks the line ends that `separators.ts` has listed, and checks each
 * record's cell count. CR and LF both count as line ends, so CRLF is a record followed by an empty one. If anything is out
 * of place the whole window is refused, since one stray quote inverts the meaning of every byte after it.
 */
import { CANDIDATES, CELL_BYTES, LAST_KIND, PAIR_MASK, ROW_BOUNDS, SELECTION } from '../../memory-map';
import { byteAt, CR, isBlank, LF, QUOTE, SPACE } from '../bytes';
import { boundsOf, endOf, selectionEnd, startOf, storeBounds, writeCounting } from '../selection';
import { blockOfRank, offsetOfRank, rankAt, rankBefore } from './ranks';
import { findSeparators, nonAsciiEnd, REFUSED, sawQuote, sawQuotedLineEnd } from './separators';
import { areBlocksUtf8 } from './utf8-blocks';

/** How many bits an unaligned load of the bitmap is sure to give. */
const WORD_BITS: u32 = 56;
const CRLF: u16 = 0x0a0d;
const LONG_ROW_BYTES: u32 = 160;
/** Before this column, a walk from the row's start is short. */
const FIRST_FAR_COLUMN: u32 = 3;

/** The end of the last whole record indexed. */
export let indexedEnd: usize = 0;
export let indexedLineEnds: u32 = 0;
export let listedRows: u32 = 0;

let base: usize = 0;
let bitmap: usize = 0;
let ranks: usize = 0;
let nonAscii: usize = 0;
/** Whether the rows are long enough for `locateFarCells` to be the quicker. */
let hasLongRows: bool = false;

/**
 * Indexes and selects the whole records from `start`, a record's start, up to `end`. Returns their number, or REFUSED.
 * Each must have `cellCount` cells, those past `width` empty; or, where `cellCount` is 0, at least `width` cells.
 * Rows whose start is marked in `firstPairs` are listed in CANDIDATES. `scratch` needs a quarter of the window's size, and
 * 64 bytes. `listsNonAscii` readies the text for `isSurelyUtf8`.
 */
export function indexRecords(
  start: usize,
  end: usize,
  scratch: usize,
  delimiter: u32,
  quoting: bool,
  width: u32,
  cellCount: u32,
  firstPairs: usize,
  listsNonAscii: bool,
): i32 {
  base = start;
  bitmap = scratch;
  ranks = scratch + ((end - start) >> 3) + 16;
  nonAscii = listsNonAscii ? ranks + ((end - start) >> 4) + 16 : 0;
  const found = findSeparators(start, end, delimiter, scratch, ranks, nonAscii);
  if (found === REFUSED || (sawQuote && !quoting)) return REFUSED;

  listedRows = 0;
  const endBytes: u32 = found > 0 && load<u16>(start + load<u32>(ROW_BOUNDS)) === CRLF ? 2 : 1;
  let rows: u32 = 0;
  if (cellCount === 0 || cellCount === width) {
    rows =
      endBytes === 1
        ? indexUsualRows(found, delimiter, width, firstPairs)
        : indexCrlfRows(found, delimiter, width, firstPairs);
  }
  let lineEnds = u32(found) - rows * (endBytes - 1);
  let next = rows === 0 ? start : endOf(boundsOf(ROW_BOUNDS, rows - 1)) + endBytes;
  let rankAtNext = rows * (width + endBytes - 1);
  let listed: usize = CANDIDATES + (listedRows << 2);
  for (let index = rows * endBytes; index < u32(found); index++) {
    const lineEnd = load<u32>(ROW_BOUNDS + index * CELL_BYTES);
    const rowStart = next;
    let rowEnd = start + lineEnd;
    next = rowEnd + 1;
    if (rowEnd === rowStart) {
      rankAtNext++;
      if (index > 0 && byteAt(rowEnd - 1) === CR && byteAt(rowEnd) === LF) lineEnds--;
      continue;
    }
    const rank = inline.always(rankAt(scratch, ranks, lineEnd));
    const cells = rank - rankAtNext;
    rankAtNext = rank;

    const head = load<u32>(rowStart);
    const firstByte = head & 0xff;
    const mayBeBlank = firstByte === delimiter || firstByte === SPACE;
    if (mayBeBlank && isBlank(rowStart, rowEnd, delimiter)) continue;
    if (cellCount === 0 ? cells < width : cells !== cellCount) return REFUSED;
    if (cells !== width) {
      const lastCellEnd = endOfCells(rowStart, width);
      if (cellCount !== 0 && rowEnd - lastCellEnd !== cells - width) return REFUSED;
      rowEnd = lastCellEnd;
      if (mayBeBlank && isBlank(rowStart, rowEnd, delimiter)) return REFUSED;
    }
    storeBounds(ROW_BOUNDS, rows, rowStart, rowEnd);
    if (inline.always(kindOfStart(head, firstPairs)) !== 0) {
      store<u32>(listed, rows);
      listed += 4;
    }
    rows++;
  }
  listedRows = u32(listed - CANDIDATES) >> 2;
  writeCounting(SELECTION, rows);
  if (found > 0 && byteAt(next - 1) === CR && byteAt(next) === LF) next++;
  indexedEnd = next;
  hasLongRows = u32(next - start) > rows * LONG_ROW_BYTES;
  indexedLineEnds = sawQuotedLineEnd ? countLineEnds(start, next) : lineEnds;
  return i32(rows);
}

/** These two are exported so that they are not inlined, as alone each fits in the processor's registers. */
export function indexUsualRows(lineEnds: u32, delimiter: u32, width: u32, firstPairs: usize): u32 {
  return inline.always(indexAlike(lineEnds, delimiter, width, firstPairs, 1));
}

export function indexCrlfRows(lineEnds: u32, delimiter: u32, width: u32, firstPairs: usize): u32 {
  return inline.always(indexAlike(lineEnds, delimiter, width, firstPairs, 2));
}

/** Takes rows for as long as each has `width` cells, cannot be blank and has a line end of `endBytes`. Returns their number. */
function indexAlike(lineEnds: u32, delimiter: u32, width: u32, firstPairs: usize, endBytes: u32): u32 {
  const start = base;
  const bitmapStart = bitmap;
  const ranksStart = ranks;
  let rowStart = start;
  let at: usize = ROW_BOUNDS;
  const last = at + (lineEnds / endBytes) * CELL_BYTES;
  for (let rank = width; at < last; at += CELL_BYTES, rank += width + endBytes - 1) {
    const lineEnd = u32(load<u64>(endBytes === 1 ? at : 2 * at - ROW_BOUNDS));
    if (endBytes === 2 && u16(load<u64>(start + lineEnd)) !== CRLF) break;
    const head = u32(load<u64>(rowStart));
    if (inline.always(rankAt(bitmapStart, ranksStart, lineEnd)) !== rank) break;
    if ((head & 0xff) <= SPACE) break;
    if ((head & 0xff) === delimiter) break;
    storeBounds(at, 0, rowStart, start + lineEnd);
    rowStart = start + lineEnd + endBytes;
    if (inline.always(kindOfStart(head, firstPairs)) !== 0) {
      store<u32>(CANDIDATES + (listedRows++ << 2), (at - ROW_BOUNDS) / CELL_BYTES);
    }
  }
  return u32(at - ROW_BOUNDS) / CELL_BYTES;
}

/** Of the records last indexed. If not, the host must look. */
export function isSurelyUtf8(): bool {
  return nonAscii !== 0 && areBlocksUtf8(nonAscii, nonAsciiEnd, base, indexedEnd);
}

/** What a row may be, by its first four bytes. */
export function kindOfStart(head: u32, firstPairs: usize): u32 {
  const bytes = head >> (u32((head & 0xff) === QUOTE) << 3);
  const kind = byteAt(firstPairs + (bytes & PAIR_MASK));
  if (kind === 0) return 0;
  return kind <= u32(LAST_KIND) || kind === (((bytes >> 16) & 0xff) | 0x20) ? kind : 0;
}

/** CRLF counts once, at its CR. `start` is not inside one. */
export function countLineEnds(start: usize, end: usize): u32 {
  if (start >= end) return 0;
  const lf = i8x16.splat(i8(LF));
  const cr = i8x16.splat(i8(CR));
  let count = u32(byteAt(start) === LF || byteAt(start) === CR);
  let at = start + 1;
  while (at + 16 <= end) {
    let lanes = i8x16.splat(0);
    const stop = min(end - 15, at + 255 * 16);
    for (; at < stop; at += 16) {
      const bytes = v128.load(at);
      const loneLf = v128.andnot(i8x16.eq(bytes, lf), i8x16.eq(v128.load(at - 1), cr));
      lanes = i8x16.sub(lanes, v128.or(loneLf, i8x16.eq(bytes, cr)));
    }
    const sums = i32x4.extadd_pairwise_i16x8_u(i16x8.extadd_pairwise_i8x16_u(lanes));
    count += i32x4.extract_lane(sums, 0) + i32x4.extract_lane(sums, 1);
    count += i32x4.extract_lane(sums, 2) + i32x4.extract_lane(sums, 3);
  }
  for (; at < end; at++) count += u32(byteAt(at) === CR || (byteAt(at) === LF && byteAt(at - 1) !== CR));
  return count;
}

function separatorBits(bitmapStart: usize, offset: u32): u64 {
  return (load<u64>(bitmapStart + (offset >> 3)) >> u64(offset & 7)) & ((u64(1) << WORD_BITS) - 1);
}

/** The offset of the first separator at or after `from`. */
function nextSeparator(from: u32): u32 {
  let offset = from;
  while (separatorBits(bitmap, offset) === 0) offset += WORD_BITS;
  return offset + u32(ctz(separatorBits(bitmap, offset)));
}

function endOfCells(rowStart: usize, count: u32): usize {
  let offset = u32(rowStart - base);
  for (let cell: u32 = 0; cell < count; cell++) offset = nextSeparator(offset) + 1;
  return base + offset - 1;
}

/** Clears the lowest `count` of the set bits, up to seven. A loop would take longer to start than to run. */
function withoutLowest(bits: u64, count: u32): u64 {
  if (count === 0) return bits;
  let left = count & 1 ? dropLowest(bits) : bits;
  if (count & 2) left = dropLowest(dropLowest(left));
  if (count & 4) left = dropLowest(dropLowest(dropLowest(dropLowest(left))));
  return left;
}

function dropLowest(bits: u64): u64 {
  return bits & (bits - 1);
}

/** Fills a cell vector for the selected rows. */
export function locateCells(count: u32, column: u32, cells: usize): void {
  if (hasLongRows && column >= FIRST_FAR_COLUMN) locateFarCells(count, column, cells);
  else locateNearCells(count, column, cells);
}

/**
 * Goes straight to each cell by the ranks, since in long rows a walk's length cannot be predicted. Each step is a long
 * chain of instructions, so it has a loop of its own, in which many rows overlap. They pass their results in `cells`.
 */
function locateFarCells(count: u32, column: u32, cells: usize): void {
  const start = base;
  const bitmapStart = bitmap;
  const ranksStart = ranks;
  const last = selectionEnd(count);
  for (let place: usize = SELECTION; place < last; place += 4) {
    const row = load<u32>(place);
    const rowStart = u32(startOf(boundsOf(ROW_BOUNDS, row)) - start);
    storeBounds(cells, row, rowStart >> 6, inline.always(rankBefore(bitmapStart, ranksStart, rowStart)) + column - 1);
  }
  for (let place: usize = SELECTION; place < last; place += 4) {
    const cell = cells + load<u32>(place) * CELL_BYTES;
    const blockAndRank = load<u64>(cell);
    const rank = u32(blockAndRank >> 32);
    storeBounds(cell, 0, inline.always(blockOfRank(ranksStart, rank, u32(blockAndRank))), rank);
  }
  for (let place: usize = SELECTION; place < last; place += 4) {
    const cell = cells + load<u32>(place) * CELL_BYTES;
    const blockAndRank = load<u64>(cell);
    store<u64>(cell, inline.always(offsetOfRank(bitmapStart, ranksStart, u32(blockAndRank >> 32), u32(blockAndRank))));
  }
  for (let place: usize = SELECTION; place < last; place += 4) {
    const cell = cells + load<u32>(place) * CELL_BYTES;
    const offset = u32(load<u64>(cell)) + 1;
    storeBounds(cell, 0, start + offset, start + inline.always(nextSeparator(offset)));
  }
}

function locateNearCells(count: u32, column: u32, cells: usize): void {
  const start = base;
  const bitmapStart = bitmap;
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    let offset = u32(startOf(boundsOf(ROW_BOUNDS, row)) - start);
    let cellStart = offset;
    let bits = inline.always(separatorBits(bitmapStart, offset));
    // One of the first cells usually ends within these bits, and then they need not be counted.
    if (column - 1 < 8) {
      const before = inline.always(withoutLowest(bits, column - 1));
      const after = dropLowest(before);
      if (after !== 0) {
        storeBounds(cells, row, start + offset + u32(ctz(before)) + 1, start + offset + u32(ctz(after)));
        continue;
      }
    }
    if (column !== 0) {
      let left = column;
      for (let here = u32(popcnt(bits)); here < left; here = u32(popcnt(bits))) {
        left -= here;
        offset += WORD_BITS;
        bits = inline.always(separatorBits(bitmapStart, offset));
      }
      for (; left > 1; left--) bits = dropLowest(bits);
      cellStart = offset + u32(ctz(bits)) + 1;
      bits = dropLowest(bits);
    }
    while (bits === 0) {
      offset += WORD_BITS;
      bits = inline.always(separatorBits(bitmapStart, offset));
    }
    storeBounds(cells, row, start + cellStart, start + offset + u32(ctz(bits)));
  }
}

/** Stores where each of a row's first `count` cells starts, and where the next would. */
export function locateRow(row: u32, count: u32, starts: usize): void {
  let offset = u32(startOf(boundsOf(ROW_BOUNDS, row)) - base);
  store<u32>(starts, base + offset);
  for (let cell: u32 = 1; cell <= count; cell++) {
    offset = inline.always(nextSeparator(offset)) + 1;
    store<u32>(starts + (cell << 2), base + offset);
  }
}
