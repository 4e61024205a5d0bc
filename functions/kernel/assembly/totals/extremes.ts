/* Least and greatest values. `sign` is 1 to keep the greatest, and -1 to keep the least. */
import {
  CANDIDATES,
  EXPONENT_BIAS,
  MAX_SCALE,
  SELECTION,
  STATE_MISSING,
  STATE_READ,
  STATE_UNREAD,
  TEXT_END,
  VALUE_BYTES,
  VALUE_SCALE,
  VALUE_STATE,
  ZERO_HEAD,
} from '../../memory-map';
import { FORM_NONE, FORM_NUMBER, PICKED_FORM, PICKED_LENGTH } from '../../totals-layout';
import { byteAt, compareKeys } from '../bytes';
import { STEP_BYTES, touchAll } from '../cache';
import { writeKeyPart } from '../keys/key-parts';
import { mark, selectionEnd } from '../selection';
import { floatPowerOfTen, storeValue } from '../values/numbers';
import { scaleUp, wideHigh, wideLow } from '../values/wide';
import { idOf, pickedKeyOf, pickKey } from './groups';

/** The key of a number of up to 19 digits. */
export const SHORT_KEY_BYTES: u32 = 11;

/** Negative, zero or positive, for two short values with different scales. */
function compareScaled(a: usize, b: usize): i32 {
  const moreDecimals = i32(load<u8>(b, VALUE_SCALE)) - i32(load<u8>(a, VALUE_SCALE));
  if (moreDecimals < 0) return -compareScaled(b, a);
  const digits = load<i64>(a);
  const isShort = scaleUp(u64(digits), digits >> 63, moreDecimals) && wideHigh === i64(wideLow) >> 63;
  if (!isShort) return digits < 0 ? -1 : 1;
  return i32(i64(wideLow) > load<i64>(b)) - i32(i64(wideLow) < load<i64>(b));
}

/**
 * Takes rows for as long as it can tell without a call, which would cost the loop its registers, and returns the place of
 * the next. With all their bits flipped, integers are in the opposite order.
 */
function addUsualExtremes(
  start: usize,
  last: usize,
  ids: usize,
  first: usize,
  step: u32,
  values: usize,
  sign: i32,
): usize {
  const flip = i64(sign >> 1);
  let place = start;
  for (; place < last; place += 4) {
    const row = load<u32>(place);
    const value = values + row * VALUE_BYTES;
    const picked = first + idOf(ids, row) * step;
    const digits = load<i64>(value);
    const scaleAndState: u32 = load<u16>(value + VALUE_SCALE);
    const held = load<u32>(picked + VALUE_SCALE);
    if (held === (scaleAndState | (FORM_NUMBER << 16))) {
      if ((digits ^ flip) > (load<i64>(picked) ^ flip)) store<i64>(picked, digits);
      continue;
    }
    if (scaleAndState >> 8 === STATE_MISSING) continue;
    if (scaleAndState >> 8 !== STATE_READ) break;
    if (((held >> 16) & 0xff) !== FORM_NONE) {
      const left = f64(digits) * floatPowerOfTen(held & 0xff);
      const lead = f64(sign) * (left - f64(load<i64>(picked)) * floatPowerOfTen(scaleAndState));
      if (abs(lead) <= 1e-14 * abs(left)) break;
      if (lead < 0) continue;
    }
    inline.always(pickNumber(picked, value));
  }
  return place;
}

function pickNumber(picked: usize, value: usize): void {
  store<i64>(picked, load<i64>(value));
  store<u32>(picked + VALUE_SCALE, u32(load<u8>(value + VALUE_SCALE)) | (FORM_NUMBER << 16));
}

/** Marks the rows whose value is long, and returns how many those are. `first` and `step` are as for sums. */
export function addExtremes(count: u32, ids: usize, first: usize, step: u32, values: usize, sign: i32): u32 {
  let marked: u32 = 0;
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    place = addUsualExtremes(place, last, ids, first, step, values, sign);
    if (place === last) break;
    const row = load<u32>(place);
    const value = values + row * VALUE_BYTES;
    const picked = first + idOf(ids, row) * step;
    if (load<u8>(value + VALUE_STATE) !== STATE_READ) {
      mark(row);
      marked++;
    } else if (sign * compareScaled(value, picked) > 0) pickNumber(picked, value);
  }
  return marked;
}

export function pickIfBeyond(groups: usize, picked: usize, key: usize, length: u32, sign: i32): void {
  const shorter = min(length, load<u32>(picked, PICKED_LENGTH));
  if (shorter === 0 || sign * inline.always(compareKeys(key, pickedKeyOf(groups, picked), shorter)) > 0) {
    pickKey(groups, picked, key, length);
  }
}

function warmPickedKeys(rows: usize, last: usize, ids: usize, first: usize, step: u32, groups: usize): void {
  let end: usize = CANDIDATES;
  for (let place = rows; place < last; place += 4, end += 4) {
    store<u32>(end, inline.always(pickedKeyOf(groups, first + idOf(ids, load<u32>(place)) * step)));
  }
  touchAll(CANDIDATES, end);
}

/** `part` writes a row's text as a key, for which `area` has room. An empty text is no value. */
export function addExtremeTexts(
  count: u32,
  ids: usize,
  first: usize,
  step: u32,
  part: usize,
  sign: i32,
  groups: usize,
  area: usize,
): void {
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    if ((place - SELECTION) % STEP_BYTES === 0)
      warmPickedKeys(place, min(last, place + STEP_BYTES), ids, first, step, groups);
    const row = load<u32>(place);
    const end = writeKeyPart(part, row, area);
    if (byteAt(area) !== TEXT_END) pickIfBeyond(groups, first + idOf(ids, row) * step, area, u32(end - area), sign);
  }
}

/** Returns false if the number does not fit a value. */
export function readShortKey(key: usize, value: usize): bool {
  const sign: i64 = byteAt(key) < u32(ZERO_HEAD >> 8) ? -1 : 0;
  const head = i32(bswap<u16>(load<u16>(key)) ^ u16(sign));
  let digits = bswap<u64>(load<u64>(key, 2)) ^ u64(sign);
  let scale = head === ZERO_HEAD ? 0 : 18 - (head - EXPONENT_BIAS);
  for (; scale >= 4 && digits !== 0 && digits % 10_000 === 0; scale -= 4) digits /= 10_000;
  for (; scale > 0 && digits % 10 === 0; scale--) digits /= 10;
  if (u32(scale) > u32(MAX_SCALE) || i64(digits) < 0) return false;
  storeValue(value, (i64(digits) ^ sign) - sign, scale);
  return true;
}

/** A row of the batch stands for a group, and `first` is the picked value of row 0. Long numbers are left unread. */
export function readPicked(count: u32, first: usize, step: u32, groups: usize, values: usize): void {
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    const value = values + row * VALUE_BYTES;
    const picked = first + row * step;
    const form = byteAt(picked + PICKED_FORM);
    if (form === FORM_NONE) store<u8>(value, STATE_MISSING, VALUE_STATE);
    else if (form === FORM_NUMBER) storeValue(value, load<i64>(picked), load<u8>(picked, VALUE_SCALE));
    else if (
      load<u32>(picked, PICKED_LENGTH) !== SHORT_KEY_BYTES ||
      !readShortKey(pickedKeyOf(groups, picked), value)
    ) {
      store<u8>(value, STATE_UNREAD, VALUE_STATE);
    }
  }
}
