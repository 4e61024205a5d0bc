/*
 * The first pass over strict RFC 4180 text, 64 bytes at a time. It makes a bitmap of the separators outside quotes, a bit
 * for each byte, and lists the line ends among them. It also checks that each quote is at the edge of a cell.
 */
import { BATCH_ROWS, CELL_BYTES, ROW_BOUNDS } from '../../memory-map';
import { equalNibbles, lineEndNibbles, lineEndTable, toMasks } from '../block-masks';
import { QUOTE } from '../bytes';

export const REFUSED: i32 = -1;

/** False only if the text is all ASCII. */
export let sawNonAscii: bool = false;
/** The end of the list of the offsets of blocks that are not all ASCII. */
export let nonAsciiEnd: usize = 0;
export let sawQuote: bool = false;
export let sawQuotedLineEnd: bool = false;

/** The vectors that the loop compares with. Loaded from memory, they stay in registers through it. */
const PATTERNS = memory.data(64, 16);
const BLOCK_PAST_END = memory.data(64, 16);

/**
 * Returns the number of line ends outside quotes, or REFUSED, and stops early once they fill a batch. Each one's offset
 * goes to the start of a row of ROW_BOUNDS. `ranks` gets, for each block and one more, the number of separators before it.
 * Unless `nonAscii` is 0, the blocks that are not all ASCII are listed there, which slows the scan by a tenth.
 */
export function findSeparators(
  start: usize,
  end: usize,
  delimiter: u32,
  bitmap: usize,
  ranks: usize,
  nonAscii: usize,
): i32 {
  v128.store(PATTERNS, i8x16.splat(i8(delimiter)));
  v128.store(PATTERNS, i8x16.splat(i8(QUOTE)), 16);
  v128.store(PATTERNS, lineEndTable(), 32);
  v128.store(PATTERNS, i8x16.splat(i8(0x80)), 48);
  nonAsciiEnd = nonAscii;
  // Delimiters can follow anything and end no row, so with them after the text the last block is no special case.
  memory.copy(BLOCK_PAST_END, end, 64);
  memory.fill(end, u8(delimiter), 64);
  const length = u32(end - start);
  const found =
    nonAscii === 0 ? scanBlocks(start, length, bitmap, ranks) : scanAndListBlocks(start, length, bitmap, ranks);
  memory.copy(end, BLOCK_PAST_END, 64);
  return found;
}

/** Each bit becomes the parity of the bits up to it: set from an opening quote to just before its closing one. */
function runningParity(bits: u64): u64 {
  let parity = bits ^ (bits << 1);
  parity ^= parity << 2;
  parity ^= parity << 4;
  parity ^= parity << 8;
  parity ^= parity << 16;
  return parity ^ (parity << 32);
}

/** The bytes that come right after those in `mask`, given the same mask of the block before. */
function following(mask: u64, maskBefore: u64): u64 {
  return (mask << 1) | (maskBefore >> 63);
}

/** These two are exported so that they are not inlined, as the loop needs all of the processor's registers. */
export function scanBlocks(start: usize, length: u32, bitmap: usize, ranks: usize): i32 {
  return inline.always(scan(start, length, bitmap, ranks, false));
}

export function scanAndListBlocks(start: usize, length: u32, bitmap: usize, ranks: usize): i32 {
  return inline.always(scan(start, length, bitmap, ranks, true));
}

function scan(start: usize, length: u32, bitmap: usize, ranks: usize, listsNonAscii: bool): i32 {
  const delimiters = v128.load(PATTERNS);
  const quotes = v128.load(PATTERNS, 16);
  const table = v128.load(PATTERNS, 32);
  const highBits = v128.load(PATTERNS, 48);
  let nonAscii = nonAsciiEnd;
  let allBytes = i8x16.splat(0);
  let allQuotes: u64 = 0;
  let inside: u64 = 0;
  let quoteBefore: u64 = 0;
  let bareBefore: u64 = 0;
  let misplaced: u64 = 0;
  let quotedBreaks: u64 = 0;
  let rank: u32 = 0;
  store<u32>(ranks, 0);
  let listed: usize = ROW_BOUNDS;
  let quotesAndDelimiters = i8x16.splat(0);
  let lineEndsAndHighBits = i8x16.splat(0);

  // Each turn makes one block's masks and uses those of the block before, so neither half waits for the other.
  for (let ahead: u32 = 0; ahead < length + 64; ahead += 64) {
    const offset = ahead - 64;
    const quote = u64(i64x2.extract_lane(quotesAndDelimiters, 0));
    let breaks = u64(i64x2.extract_lane(lineEndsAndHighBits, 0));
    const isNonAscii = i64x2.extract_lane(lineEndsAndHighBits, 1) !== 0;
    let separators = u64(i64x2.extract_lane(quotesAndDelimiters, 1)) | breaks;

    const a = v128.load(start + ahead);
    const b = v128.load(start + ahead + 16);
    const c = v128.load(start + ahead + 32);
    const d = v128.load(start + ahead + 48);
    const bytes = v128.or(v128.or(a, b), v128.or(c, d));
    if (!listsNonAscii) allBytes = v128.or(allBytes, bytes);
    quotesAndDelimiters = inline.always(
      toMasks(inline.always(equalNibbles(a, b, c, d, quotes)), inline.always(equalNibbles(a, b, c, d, delimiters))),
    );
    const nibbles = inline.always(lineEndNibbles(a, b, c, d, table));
    lineEndsAndHighBits = inline.always(toMasks(nibbles, listsNonAscii ? v128.and(bytes, highBits) : nibbles));
    if (ahead === 0) continue;

    // Bare bytes are the text of unquoted cells, which no quote may touch.
    let bare = ~separators;
    allQuotes |= quote;
    if (allQuotes !== 0) {
      inside = inline.always(runningParity(quote)) ^ u64(i64(inside) >> 63);
      bare &= ~(inside | quote);
      misplaced |= (following(bare, bareBefore) & quote) | (following(quote, quoteBefore) & bare);
      quoteBefore = quote;
      quotedBreaks |= breaks & inside;
      breaks &= ~inside;
      separators &= ~inside;
    }
    bareBefore = bare;

    store<u64>(bitmap + (offset >> 3), separators);
    rank += u32(popcnt(separators));
    store<u32>(ranks + (ahead >> 4), rank);
    if (listsNonAscii) {
      store<u32>(nonAscii, offset);
      nonAscii += usize(isNonAscii) << 2;
    }
    // The first is stored even where there is none, which spares a branch that cannot be predicted.
    const first = u32(ctz(breaks));
    store<u32>(listed, offset + first);
    listed += CELL_BYTES * (1 - (first >> 6));
    breaks &= breaks - 1;
    if (breaks !== 0) {
      do {
        store<u32>(listed, offset + u32(ctz(breaks)));
        listed += CELL_BYTES;
        breaks &= breaks - 1;
      } while (breaks !== 0);
    }
    if (listed >= usize(ROW_BOUNDS + BATCH_ROWS * CELL_BYTES)) break;
  }

  sawNonAscii = listsNonAscii ? nonAscii !== nonAsciiEnd : i8x16.bitmask(allBytes) !== 0;
  nonAsciiEnd = nonAscii;
  sawQuote = allQuotes !== 0;
  sawQuotedLineEnd = quotedBreaks !== 0;
  return misplaced === 0 ? i32((listed - ROW_BOUNDS) / CELL_BYTES) : REFUSED;
}
