/*
 * Finds records and cells in strict RFC 4180 text. It walks the line ends that `separators.ts` has listed, and checks each
 * record's cell count. CR and LF both count as line ends, so CRLF is a record followed by an empty one. If anything is out
 * of place the whole window is refused, since one stray quote inverts the meaning of every byte after it.
 */
import { CANDIDATES, CELL_BYTES, LAST_KIND, PAIR_MASK, ROW_BOUNDS, SELECTION } from '../../memory-map';
import { byteAt, CR, isBlank, LF, QUOTE, SPACE } from '../bytes';
import { boundsOf, endOf, startOf, storeBounds, writeCounting } from '../selection';
import { endColumns, gatherRows, startColumns } from './columns';
import { base, bitmap, nextSeparator, placeIndex, rankAt, ranks } from './ranks';
import { isScanDone, lineEndCount, oddBlocksEnd, sawQuote, sawQuotedLineEnd, scanStep, startScan } from './separators';
import { areBlocksUtf8 } from './utf8-blocks';

const REFUSED: u32 = -1;
const CRLF: u16 = 0x0a0d;

/** The end of the last whole record indexed. */
export let indexedEnd: usize = 0;
export let indexedLineEnds: u32 = 0;
export let listedRows: u32 = 0;

let oddBlocks: usize = 0;

/**
 * Indexes and selects the whole records from `start`, a record's start, up to `end`. Returns their number, or REFUSED.
 * Each must have `cellCount` cells, those past `width` empty; or, where `cellCount` is 0, at least `width` cells.
 * Rows whose start is marked in `firstPairs` are listed in CANDIDATES. `scratch` needs three times the window's size, and
 * 128 bytes. `checksUtf8` readies the text for `isSurelyUtf8`.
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
  checksUtf8: bool,
): i32 {
  const length = u32(end - start);
  const indexEnd = placeIndex(start, length, scratch);
  oddBlocks = checksUtf8 ? indexEnd : 0;
  startColumns(length, width, indexEnd + (length >> 4) + 16);
  listedRows = 0;
  let endBytes: u32 = 1;
  let rows: u32 = 0;
  startScan(delimiter, oddBlocks);
  do {
    if (!scanStep(start, length, bitmap, ranks) || (sawQuote && !quoting)) return REFUSED;
    if (lineEndCount === 0 || (cellCount !== 0 && cellCount !== width)) continue;
    if (rows === 0 && load<u16>(start + load<u32>(ROW_BOUNDS)) === CRLF) endBytes = 2;
    rows =
      endBytes === 1
        ? indexUsualRows(rows, delimiter, width, firstPairs)
        : indexCrlfRows(rows, delimiter, width, firstPairs);
    gatherRows(rows, width + endBytes - 1);
  } while (!isScanDone(length));

  indexedEnd = rows === 0 ? start : endOf(boundsOf(ROW_BOUNDS, rows - 1)) + endBytes;
  indexedLineEnds = lineEndCount - rows * (endBytes - 1);
  if (rows * endBytes < lineEndCount) {
    rows = indexOtherRows(rows, endBytes, delimiter, width, cellCount, firstPairs);
    if (rows === REFUSED) return REFUSED;
    gatherRows(rows, 0);
  }
  writeCounting(SELECTION, rows);
  if (lineEndCount > 0 && byteAt(indexedEnd - 1) === CR && byteAt(indexedEnd) === LF) indexedEnd++;
  endColumns(u32(indexedEnd - start));
  if (sawQuotedLineEnd) indexedLineEnds = countLineEnds(start, indexedEnd);
  return i32(rows);
}

/** Takes the rest of the rows, and returns how many there are in all, or REFUSED. Exported so that it is compiled only if needed. */
export function indexOtherRows(
  taken: u32,
  endBytes: u32,
  delimiter: u32,
  width: u32,
  cellCount: u32,
  firstPairs: usize,
): u32 {
  const start = base;
  const found = lineEndCount;
  let rows = taken;
  let lineEnds = indexedLineEnds;
  let next = indexedEnd;
  let rankAtNext = rows * (width + endBytes - 1);
  let listed: usize = CANDIDATES + (listedRows << 2);
  for (let index = rows * endBytes; index < found; index++) {
    const lineEnd = load<u32>(ROW_BOUNDS + index * CELL_BYTES);
    const rowStart = next;
    let rowEnd = start + lineEnd;
    next = rowEnd + 1;
    if (rowEnd === rowStart) {
      rankAtNext++;
      if (index > 0 && byteAt(rowEnd - 1) === CR && byteAt(rowEnd) === LF) lineEnds--;
      continue;
    }
    const rank = inline.always(rankAt(bitmap, ranks, lineEnd));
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
  indexedEnd = next;
  indexedLineEnds = lineEnds;
  return rows;
}

/** These two are exported so that they are not inlined, as alone each fits in the processor's registers. */
export function indexUsualRows(taken: u32, delimiter: u32, width: u32, firstPairs: usize): u32 {
  return inline.always(indexAlike(taken, delimiter, width, firstPairs, 1));
}

export function indexCrlfRows(taken: u32, delimiter: u32, width: u32, firstPairs: usize): u32 {
  return inline.always(indexAlike(taken, delimiter, width, firstPairs, 2));
}

/** Takes more rows while each has `width` cells, cannot be blank and has a line end of `endBytes`. Returns how many are taken. */
function indexAlike(taken: u32, delimiter: u32, width: u32, firstPairs: usize, endBytes: u32): u32 {
  const start = base;
  const bitmapStart = bitmap;
  const ranksStart = ranks;
  let rowStart = taken === 0 ? start : endOf(boundsOf(ROW_BOUNDS, taken - 1)) + endBytes;
  let at: usize = ROW_BOUNDS + taken * CELL_BYTES;
  const last: usize = ROW_BOUNDS + (lineEndCount / endBytes) * CELL_BYTES;
  for (let rank = width + taken * (width + endBytes - 1); at < last; at += CELL_BYTES, rank += width + endBytes - 1) {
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
  return oddBlocks !== 0 && areBlocksUtf8(oddBlocks, oddBlocksEnd, base, indexedEnd);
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

function endOfCells(rowStart: usize, count: u32): usize {
  let offset = u32(rowStart - base);
  for (let cell: u32 = 0; cell < count; cell++) offset = nextSeparator(bitmap, offset) + 1;
  return base + offset - 1;
}

/** Stores where each of a row's first `count` cells starts, and where the next would. */
export function locateRow(row: u32, count: u32, starts: usize): void {
  let offset = u32(startOf(boundsOf(ROW_BOUNDS, row)) - base);
  store<u32>(starts, base + offset);
  for (let cell: u32 = 1; cell <= count; cell++) {
    offset = inline.always(nextSeparator(bitmap, offset)) + 1;
    store<u32>(starts + (cell << 2), base + offset);
  }
}
