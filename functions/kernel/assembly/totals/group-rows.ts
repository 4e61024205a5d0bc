/*
 * Makes keys and cells for a batch whose rows stand for groups, from `firstGroup` on. Each function writes from `area` on,
 * and `spare` has room for one group's key. Those that fill a cell vector return where its text ends.
 */
import {
  PART_BYTES,
  PART_END,
  SELECTION,
  STATE_READ,
  TEXT_END,
  TEXT_SHIFT,
  VALUE_BYTES,
  VALUE_SCALE,
  VALUE_STATE,
} from '../../memory-map';
import { GROUPS_SPELLINGS, PICKED_BYTES, PICKED_LENGTH } from '../../totals-layout';
import { compareKeys, copyBytes, LETTER_Z, QUOTE } from '../bytes';
import { writeCell } from '../cells';
import { writeScaled } from '../expr/print';
import { writeKeyPart } from '../keys/key-parts';
import { writeDate, writeTimestamp } from '../parquet/scalar-cells';
import { selectionEnd, storeBounds } from '../selection';
import { endOfTexts } from '../sort/entries';
import { powerOfTen } from '../values/numbers';
import { SHORT_KEY_BYTES } from './extremes';
import { pickedKeyOf } from './groups';
import { startsPast, wordOfKey, writeGroupKey } from './words';

const DAY_MS: i64 = 86_400_000;
/** A nanosecond, in decimals of a millisecond. */
const MOST_TIME_DECIMALS: u32 = 6;
const MOST_DECIMALS: u32 = 19;

/**
 * A group ranks by its `per` texts, then by what `recipe` writes, and last by its other texts, which follow a TEXT_END.
 * It keeps the rows that are within the limit, as `writeEntries` does, and returns how many those are.
 */
export function writeRankKeys(
  count: u32,
  groups: usize,
  firstGroup: u32,
  perColumns: u32,
  recipe: usize,
  limit: usize,
  limitLength: usize,
  keepEqual: bool,
  spare: usize,
  area: usize,
  keys: usize,
): u32 {
  let kept: u32 = 0;
  let key = area;
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    const groupEnd = writeGroupKey(groups, firstGroup + row, spare);
    const perEnd = inline.always(endOfTexts(spare, perColumns));
    let end = inline.always(copyBytes(spare, perEnd, key));
    for (let part = recipe; load<u32>(part) !== PART_END; part += PART_BYTES) end = writeKeyPart(part, row, end);
    store<u8>(end, TEXT_END);
    end = inline.always(copyBytes(perEnd, groupEnd, end + 1));
    if (limitLength !== 0 && compareKeys(key, limit, min(end - key, limitLength)) >= i32(keepEqual)) continue;
    storeBounds(keys, row, key, end);
    store<u32>(SELECTION + (kept++ << 2), row);
    key = end;
  }
  return kept;
}

/**
 * Often most groups tie, as those with a count of 1 do. Where they rank by one number, which `part` writes from `values`,
 * this drops most of those that tie with the limit and come after it, with no key made. Returns how many rows are left.
 */
export function keepNearTie(
  count: u32,
  groups: usize,
  firstGroup: u32,
  part: usize,
  values: usize,
  limit: usize,
  spare: usize,
): u32 {
  const last = selectionEnd(count);
  let kept: usize = SELECTION;
  let tied: usize = 0;
  for (; kept < last; kept += 4) {
    tied = values + load<u32>(kept) * VALUE_BYTES;
    if (load<u8>(tied, VALUE_STATE) !== STATE_READ) continue;
    if (compareKeys(spare, limit, writeKeyPart(part, load<u32>(kept), spare) - spare) === 0) break;
  }
  if (kept === last) return count;
  const digits = load<i64>(tied);
  const scaleAndState = load<u16>(tied, VALUE_SCALE);
  const text = limit + SHORT_KEY_BYTES + 1;
  const word = wordOfKey(text);
  for (let place = kept; place < last; place += 4) {
    const row = load<u32>(place);
    const value = v128.load(values + row * VALUE_BYTES);
    const isTied = i64x2.extract_lane(value, 0) === digits && i16x8.extract_lane_u(value, 4) === scaleAndState;
    if (isTied && inline.always(startsPast(groups, firstGroup + row, text, word))) continue;
    store<u32>(kept, row);
    kept += 4;
  }
  return u32(kept - SELECTION) >> 2;
}

/** An empty cell points at address 0, as the byte there must be no quote. */
function storeCell(cells: usize, row: u32, start: usize, end: usize): usize {
  storeBounds(cells, row, start < end ? start : 0, start < end ? end : 0);
  return end;
}

function storeKeyAsCell(cells: usize, row: u32, key: usize, to: usize): usize {
  return storeCell(cells, row, to, writeCell(key, endOfTexts(key, 1) - 1, TEXT_SHIFT, QUOTE, to));
}

export function writeGroupCells(
  count: u32,
  groups: usize,
  firstGroup: u32,
  column: u32,
  spare: usize,
  area: usize,
  cells: usize,
): usize {
  const spellings: usize = load<u32>(groups, GROUPS_SPELLINGS);
  let end = area;
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    const spelling = spellings + (firstGroup + row) * PICKED_BYTES;
    const isSpelled = spellings !== 0 && load<u32>(spelling, PICKED_LENGTH) > 0;
    if (!isSpelled) writeGroupKey(groups, firstGroup + row, spare);
    end = storeKeyAsCell(cells, row, endOfTexts(isSpelled ? pickedKeyOf(groups, spelling) : spare, column), end);
  }
  return end;
}

/** `first` is the picked text of row 0, and those of other rows are `step` apart. */
export function writePickedCells(count: u32, groups: usize, first: usize, step: u32, area: usize, cells: usize): usize {
  let end = area;
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    const picked = first + row * step;
    if (load<u32>(picked, PICKED_LENGTH) === 0) storeCell(cells, row, end, end);
    else end = storeKeyAsCell(cells, row, pickedKeyOf(groups, picked), end);
  }
  return end;
}

function writeInstant(digits: i64, scale: u32, hasWholeDays: bool, to: usize): usize {
  const day = DAY_MS * i64(powerOfTen(scale));
  if (hasWholeDays && digits % day === 0) return writeDate(digits / day, to);
  const end = writeTimestamp(0, digits, scale + 3, to);
  store<u8>(end, LETTER_Z);
  return end + 1;
}

/** With no `decimalMark`, the values are instants. The cell of a value that is missing or long is left empty. */
export function writeTotalCells(
  count: u32,
  values: usize,
  decimalMark: u32,
  hasWholeDays: bool,
  area: usize,
  cells: usize,
): usize {
  let end = area;
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    const value = values + row * VALUE_BYTES;
    const scale: u32 = load<u8>(value, VALUE_SCALE);
    const start = end;
    if (load<u8>(value, VALUE_STATE) === STATE_READ && scale <= (decimalMark ? MOST_DECIMALS : MOST_TIME_DECIMALS)) {
      const digits = load<i64>(value);
      end = decimalMark ? writeScaled(digits, scale, decimalMark, end) : writeInstant(digits, scale, hasWholeDays, end);
    }
    storeCell(cells, row, start, end);
  }
  return end;
}
