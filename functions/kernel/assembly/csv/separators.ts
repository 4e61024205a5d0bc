/*
 * The first pass over strict RFC 4180 text, 64 bytes at a time. It makes a bitmap of the separators outside quotes, a bit
 * for each byte, and lists the line ends among them. It also checks that each quote is at the edge of a cell. It goes in
 * steps, so that what else must look at the text can do so while that is in the processor's first cache.
 */
import { BATCH_ROWS, CELL_BYTES, ROW_BOUNDS } from '../../memory-map';
import { equalNibbles, lineEndNibbles, lineEndTable, toMasks } from '../block-masks';
import { copyBytes, QUOTE } from '../bytes';
import { keepOddBlocks } from './utf8-blocks';

const STEP_BYTES: u32 = 16_384;
const FULL_BATCH: usize = ROW_BOUNDS + BATCH_ROWS * CELL_BYTES;

/** False only if the text is all ASCII. */
export let sawNonAscii: bool = false;
export let sawQuote: bool = false;
export let sawQuotedLineEnd: bool = false;
/** How many line ends outside quotes there are so far. Each one's offset is at the start of a row of ROW_BOUNDS. */
export let lineEndCount: u32 = 0;
/** The end of the list of the blocks that `keepOddBlocks` has kept, or 0 if none is made. */
export let oddBlocksEnd: usize = 0;

/** The vectors that the loop compares with. Loaded from memory, they stay in registers through it. */
const PATTERNS = memory.data(64, 16);
const DELIMITERS = memory.data(64, 16);
const BLOCK_PAST_END = memory.data(64, 16);
/**
 * A block's quotes, delimiters, line ends and high bits. Each turn uses those that the turn before stored, so that neither
 * half waits for the other. V8 would undo that if they were variables.
 */
const MASKS = memory.data(32, 16);

/* Where the last step stopped. */

let nextAhead: u32 = 0;
let lastInside: u64 = 0;
let lastQuoted: u64 = 0;
let lastSeparators: u64 = 0;
let lastRank: u32 = 0;
/** Whether this text so far, and the one before it, were ASCII with no quote. */
let mayBeBare: bool = false;

/** Unless `oddBlocks` is 0, the text's UTF-8 is looked at too, and that list is begun. */
export function startScan(delimiter: u32, oddBlocks: usize): void {
  const delimiters = i8x16.splat(i8(delimiter));
  for (let at: usize = 0; at < 64; at += 16) v128.store(DELIMITERS + at, delimiters);
  v128.store(PATTERNS, delimiters);
  v128.store(PATTERNS, i8x16.splat(i8(QUOTE)), 16);
  v128.store(PATTERNS, lineEndTable(), 32);
  v128.store(PATTERNS, i8x16.splat(i8(0x80)), 48);
  // The first turn is given a block that ends in a delimiter, which is not counted.
  v128.store(MASKS, i64x2(0, i64.MIN_VALUE));
  v128.store(MASKS, i64x2(0, 0), 16);
  lastRank = -1;
  lastInside = lastQuoted = 0;
  nextAhead = lineEndCount = 0;
  mayBeBare = !(sawNonAscii || sawQuote);
  sawNonAscii = sawQuote = sawQuotedLineEnd = false;
  oddBlocksEnd = oddBlocks;
}

/** Whether the text is at its end, or its line ends fill a batch. */
export function isScanDone(length: u32): bool {
  return nextAhead >= length + 64 || lineEndCount >= u32(BATCH_ROWS);
}

/**
 * Returns false if a quote is out of place. `ranks` gets, for each block and one more, the number of separators before it.
 * The eight bytes before `bitmap` are overwritten.
 */
export function scanStep(start: usize, length: u32, bitmap: usize, ranks: usize): bool {
  const end = start + length;
  const stop = min(nextAhead + STEP_BYTES, length + 64);
  const listedBefore = oddBlocksEnd;
  // Delimiters can follow anything and end no row, so with them after the text the last block is no special case.
  copyBytes(end, end + 64, BLOCK_PAST_END);
  copyBytes(DELIMITERS, DELIMITERS + 64, end);
  if (mayBeBare) mayBeBare = scanBareBlocks(start, stop, bitmap, ranks);
  const isStrict =
    mayBeBare ||
    (listedBefore === 0 ? scanBlocks(start, stop, bitmap, ranks) : scanAndListBlocks(start, stop, bitmap, ranks));
  copyBytes(BLOCK_PAST_END, BLOCK_PAST_END + 64, end);
  if (oddBlocksEnd !== listedBefore) {
    sawNonAscii = true;
    oddBlocksEnd = keepOddBlocks(listedBefore, oddBlocksEnd, start);
  }
  return isStrict;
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

/** Returns where the list ends. The first is stored even where there is none, which spares a branch that cannot be predicted. */
function listLineEnds(breaks: u64, offset: u32, to: usize): usize {
  const first = u32(ctz(breaks));
  store<u64>(to, offset + first);
  let listed = to + (~(first >> 3) & CELL_BYTES);
  for (let left = breaks & (breaks - 1); left !== 0; left &= left - 1) {
    store<u64>(listed, offset + u32(ctz(left)));
    listed += CELL_BYTES;
  }
  return listed;
}

/** Returns the rank after the block that lies before `ahead`. */
function storeSeparators(separators: u64, rankBefore: u32, ahead: u32, bitmap: usize, ranks: usize): u32 {
  const rank = rankBefore + u32(popcnt(separators));
  store<u64>(bitmap - 8 + (ahead >> 3), separators);
  store<u64>(ranks + (ahead >> 4), rank);
  return rank;
}

/* The next three are exported so that they are not inlined, as each loop needs all of the processor's registers. */

/** A quicker step for ASCII with no quote. If it meets anything else, it returns false and the step is still to do. */
export function scanBareBlocks(start: usize, stop: u32, bitmap: usize, ranks: usize): bool {
  const delimiters = v128.load(PATTERNS);
  const quotes = v128.load(PATTERNS, 16);
  const table = v128.load(PATTERNS, 32);
  const firstMasks = v128.load(MASKS + 8);
  // With a quote's bits flipped, all other ASCII is above zero.
  let least = quotes;
  let separators: u64 = 0;
  let rank = lastRank;
  let listed: usize = ROW_BOUNDS + lineEndCount * CELL_BYTES;
  let ahead = nextAhead;
  do {
    const breaks = load<u64>(MASKS + 16);
    separators = load<u64>(MASKS + 8) | breaks;
    const a = v128.load(start + ahead);
    const b = v128.load(start + ahead + 16);
    const c = v128.load(start + ahead + 32);
    const d = v128.load(start + ahead + 48);
    least = i8x16.min_s(
      least,
      i8x16.min_s(
        i8x16.min_s(v128.xor(a, quotes), v128.xor(b, quotes)),
        i8x16.min_s(v128.xor(c, quotes), v128.xor(d, quotes)),
      ),
    );
    const nibbles = inline.always(equalNibbles(a, b, c, d, delimiters));
    v128.store(MASKS + 8, inline.always(toMasks(nibbles, inline.always(lineEndNibbles(a, b, c, d, table)))));
    rank = inline.always(storeSeparators(separators, rank, ahead, bitmap, ranks));
    listed = inline.always(listLineEnds(breaks, ahead - 64, listed));
    ahead += 64;
  } while (ahead < stop && listed < FULL_BATCH);

  if (!i8x16.all_true(i8x16.gt_s(least, i8x16.splat(0)))) {
    v128.store(MASKS + 8, firstMasks);
    return false;
  }
  endStep(separators, rank, listed, ahead);
  return true;
}

export function scanBlocks(start: usize, stop: u32, bitmap: usize, ranks: usize): bool {
  return inline.always(scan(start, stop, bitmap, ranks, false));
}

export function scanAndListBlocks(start: usize, stop: u32, bitmap: usize, ranks: usize): bool {
  return inline.always(scan(start, stop, bitmap, ranks, true));
}

/** Every store is of eight bytes, so that their bounds checks share one register. */
function scan(start: usize, stop: u32, bitmap: usize, ranks: usize, listsNonAscii: bool): bool {
  const delimiters = v128.load(PATTERNS);
  const quotes = v128.load(PATTERNS, 16);
  const table = v128.load(PATTERNS, 32);
  const highBits = v128.load(PATTERNS, 48);
  let nonAscii = oddBlocksEnd;
  let allBytes = i8x16.splat(0);
  let allQuotes = u64(sawQuote);
  let quotedBreaks = u64(sawQuotedLineEnd);
  let inside = lastInside;
  let quotedBefore = lastQuoted;
  let separatorsBefore = lastSeparators;
  let rank = lastRank;
  let listed: usize = ROW_BOUNDS + lineEndCount * CELL_BYTES;
  let ahead = nextAhead;
  do {
    const offset = ahead - 64;
    const quote = load<u64>(MASKS);
    let breaks = load<u64>(MASKS + 16);
    let separators = load<u64>(MASKS + 8) | breaks;
    if (listsNonAscii) {
      store<u64>(nonAscii, offset);
      nonAscii += usize(load<u64>(MASKS + 24) !== 0) << 2;
    }

    const a = v128.load(start + ahead);
    const b = v128.load(start + ahead + 16);
    const c = v128.load(start + ahead + 32);
    const d = v128.load(start + ahead + 48);
    const bytes = v128.or(v128.or(a, b), v128.or(c, d));
    if (!listsNonAscii) allBytes = v128.or(allBytes, bytes);
    const quoteNibbles = inline.always(equalNibbles(a, b, c, d, quotes));
    v128.store(MASKS, inline.always(toMasks(quoteNibbles, inline.always(equalNibbles(a, b, c, d, delimiters)))));
    const nibbles = inline.always(lineEndNibbles(a, b, c, d, table));
    v128.store(MASKS + 16, inline.always(toMasks(nibbles, listsNonAscii ? v128.and(bytes, highBits) : nibbles)));

    allQuotes |= quote;
    if (allQuotes !== 0) {
      inside = inline.always(runningParity(quote)) ^ u64(i64(inside) >> 63);
      quotedBreaks |= breaks & inside;
      breaks &= ~inside;
      separators &= ~inside;
      // Quoted text may start or end only beside a separator.
      const quoted = inside | quote;
      const edges = quoted ^ (quoted << 1) ^ (quotedBefore >> 63);
      if ((edges & ~(separators | (separators << 1) | (separatorsBefore >> 63))) !== 0) return false;
      quotedBefore = quoted;
    }
    separatorsBefore = separators;

    rank = inline.always(storeSeparators(separators, rank, ahead, bitmap, ranks));
    listed = inline.always(listLineEnds(breaks, offset, listed));
    ahead += 64;
  } while (ahead < stop && listed < FULL_BATCH);

  if (i8x16.bitmask(allBytes) !== 0) sawNonAscii = true;
  oddBlocksEnd = nonAscii;
  sawQuote = allQuotes !== 0;
  sawQuotedLineEnd = quotedBreaks !== 0;
  lastInside = inside;
  lastQuoted = quotedBefore;
  endStep(separatorsBefore, rank, listed, ahead);
  return true;
}

function endStep(separators: u64, rank: u32, listed: usize, ahead: u32): void {
  lastSeparators = separators;
  lastRank = rank;
  lineEndCount = u32(listed - ROW_BOUNDS) / CELL_BYTES;
  nextAhead = ahead;
}
