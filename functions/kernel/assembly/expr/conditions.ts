/* The two commonest conditions, for all the selected rows at once: a comparison with a constant, and `like`. */
import { MAX_SCALE, SELECTION, STATE_MISSING, VALUE_BYTES, VALUE_SCALE } from '../../memory-map';
import { END_OF_PARTS, FALSE, TRUE, UNKNOWN } from '../../operations';
import { QUOTE } from '../bytes';
import { boundsOf, endOf, selectionEnd, startOf } from '../selection';
import { scaleUp, wideHigh, wideLow } from '../values/wide';
import { NULL, scaleOf } from './operands';
import { findByte, findInLongText } from './texts';

/** For each scale, the greatest digits that are below the constant, and the greatest that are not above it. */
const THRESHOLDS = memory.data(16 * (MAX_SCALE + 1), 16);
/** Texts that lie no further apart than this are searched as one. */
const MOST_GAP_BYTES: usize = 16;

function storeThresholds(scale: u32, floor: i64, isExact: bool): void {
  store<i64>(THRESHOLDS + (scale << 4), floor - i64(isExact));
  store<i64>(THRESHOLDS + (scale << 4), floor, 8);
}

/** The constant has been read. No value's digits are the least integer, so that stands for a constant below them all. */
export function prepareComparison(constant: usize): void {
  const digits = load<i64>(constant);
  const ownScale = scaleOf(constant);
  for (let scale = ownScale; scale <= u32(MAX_SCALE); scale++) {
    const fits = scaleUp(digits, digits >> 63, scale - ownScale) && wideHigh === i64(wideLow) >> 63;
    if (fits && i64(wideLow) !== i64.MIN_VALUE) storeThresholds(scale, wideLow, true);
    else storeThresholds(scale, digits < 0 ? i64.MIN_VALUE : i64.MAX_VALUE, false);
  }
  let isExact = true;
  for (let scale = i32(ownScale) - 1, floor = digits; scale >= 0; scale--) {
    const rest = floor % 10;
    isExact = isExact && rest === 0;
    floor = floor / 10 - i64(rest < 0);
    storeThresholds(scale, floor, isExact);
  }
}

/**
 * Compares values with the prepared constant, up to one that is long, and returns its place in the selection. `passes` has
 * the outcomes that are true, as BELOW, EQUAL and ABOVE. The kernel exports it so that it is not inlined, as it needs the registers.
 */
export function compareWithConstant(start: usize, last: usize, passes: u32, values: usize, verdicts: usize): usize {
  // A byte for each of the three outcomes, and then three for a value that is missing.
  const byOutcome =
    (u64((passes & 1) | ((passes & 2) << 7) | ((passes & 4) << 14)) * TRUE) | (u64(UNKNOWN * 0x010101) << 32);
  let place = start;
  // Mostly all have the first one's scale, whose thresholds then stay in registers.
  const usual: u32 = min<u32>(MAX_SCALE, load<u16>(values + load<u32>(start) * VALUE_BYTES + VALUE_SCALE));
  const below = load<i64>(THRESHOLDS + (usual << 4));
  const notAbove = load<i64>(THRESHOLDS + (usual << 4) + 8);
  for (; place < last; place += 4) {
    const row = load<u32>(place);
    const value = v128.load(values + row * VALUE_BYTES);
    if (i16x8.extract_lane_u(value, 4) !== usual) break;
    const digits = i64x2.extract_lane(value, 0);
    store<u8>(verdicts + row, u32(byOutcome) >> ((u32(digits > below) + u32(digits > notAbove)) << 3));
  }
  for (; place < last; place += 4) {
    const row = load<u32>(place);
    const scaleAndState: u32 = load<u16>(values + row * VALUE_BYTES + VALUE_SCALE);
    const state = scaleAndState >> 8;
    if (state > u32(STATE_MISSING)) break;
    const digits = load<i64>(values + row * VALUE_BYTES);
    const thresholds = THRESHOLDS + ((scaleAndState & (state - 1)) << 4);
    const outcome = u32(digits > load<i64>(thresholds + 8)) + u32(digits > load<i64>(thresholds)) + (state << 2);
    store<u8>(verdicts + row, u32(byOutcome >> (outcome << 3)));
  }
  return place;
}

/** The longest part between two `%` of a pattern that has no quote, which a cell would double. Zero if there is none. */
export function longestInnerPart(parts: usize): usize {
  let longest: usize = 0;
  for (let part = parts + 4 + load<u32>(parts); ; part += 4 + load<u32>(part)) {
    const end = part + 4 + load<u32>(part);
    if (load<u32>(end) === END_OF_PARTS) break;
    const isLonger = load<u32>(part) > (longest === 0 ? 0 : load<u32>(longest));
    if (isLonger && findByte(part + 4, end, QUOTE) === end) longest = part;
  }
  return longest;
}

/**
 * Judges the cells that lack a part of a `like` pattern. Lists the other rows, and returns where that list ends. A Parquet
 * page's texts follow each other, so one search passes over many.
 */
export function judgeLacking(count: u32, cells: usize, part: usize, verdicts: usize, list: usize): usize {
  const length: usize = load<u32>(part);
  const last = selectionEnd(count);
  let listEnd = list;
  for (let place: usize = SELECTION; place < last; ) {
    const first = boundsOf(cells, load<u32>(place));
    let textEnd = endOf(first);
    let next = place + 4;
    for (; next < last && textEnd > startOf(first); next += 4) {
      const cell = boundsOf(cells, load<u32>(next));
      const isFilled = u32(i32(startOf(cell) - endOf(cell)) >> 31);
      if (((startOf(cell) - textEnd) & isFilled) > MOST_GAP_BYTES) break;
      textEnd += (endOf(cell) - textEnd) & isFilled;
    }
    let found = findInLongText(startOf(first), textEnd, part + 4, length);
    for (; place < next; place += 4) {
      const row = load<u32>(place);
      const cell = boundsOf(cells, row);
      store<u8>(verdicts + row, FALSE + u32(cell === NULL) * (UNKNOWN - FALSE));
      if (found >= endOf(cell)) continue;
      if (startOf(cell) === endOf(cell)) continue;
      store<u32>(listEnd, row);
      listEnd += 4;
      found = findInLongText(endOf(cell), textEnd, part + 4, length);
    }
  }
  return listEnd;
}
