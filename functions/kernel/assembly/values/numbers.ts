/* Reads the usual spellings of numbers exactly, as an integer and a count of decimals, and leaves the rest unread. */
import {
  MAX_SCALE,
  SELECTION,
  STATE_LONG,
  STATE_MISSING,
  STATE_READ,
  STATE_UNREAD,
  VALUE_BYTES,
  VALUE_SCALE,
  VALUE_STATE,
} from '../../memory-map';
import { byteAt, MINUS, QUOTE, SPACE, ZERO } from '../bytes';
import { boundsOf, endOf, selectionEnd, startOf } from '../selection';
import { EIGHT_ZEROS, eightDigits, nonDigits, readWholeNumber, withSign } from './whole-numbers';

const NINE: u32 = 0x39;
/** Below this, one more digit still leaves at most 18. */
export const MAX_BEFORE_DIGIT: u64 = 100_000_000_000_000_000;

const FLOAT_POWERS = memory.data<f64>([
  1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20,
  1e21, 1e22,
]);

export function floatPowerOfTen(exponent: u32): f64 {
  return load<f64>(FLOAT_POWERS + (exponent << 3));
}

/** Exact up to 10^19, as each of these powers is a float. */
export function powerOfTen(exponent: u32): u64 {
  return u64(load<f64>(FLOAT_POWERS + (exponent << 3)));
}

export function storeValue(value: usize, digits: i64, scale: u32): void {
  store<i64>(value, digits);
  store<u64>(value + VALUE_SCALE, scale | (STATE_READ << 8));
}

/** Reads up to eight characters without a loop: a sign, digits and a decimal mark. Returns false for anything else. */
function readShort(text: u64, size: u32, decimal: u32, value: usize): bool {
  const negative = u32(u32(text & 0xff) === MINUS);
  const length = size - negative;
  if (((size - 1) | (length - 1)) >= 8) return false;
  let digits = ((text >> u64(negative << 3)) ^ EIGHT_ZEROS) << u64(64 - (length << 3));
  const others = inline.always(nonDigits(digits));
  let scale: u32 = 0;
  if (others !== 0) {
    scale = u32(clz(others) >> 3);
    if ((others & (others - 1)) !== 0 || scale === 0 || scale === length - 1) return false;
    if ((u32(digits >> u64(56 - (scale << 3))) & 0xff) !== (decimal ^ ZERO)) return false;
    const before = (others >> 7) - 1;
    digits = ((digits & before) << 8) | (digits & (~before << 8));
  }
  inline.always(storeValue(value, inline.always(withSign(inline.always(eightDigits(digits)), negative)), scale));
  return true;
}

/** Reads up to 18 digits with thousands in threes. Returns the value's state. */
function readLong(cellStart: usize, cellEnd: usize, decimal: u32, thousands: u32, value: usize): u32 {
  let at = cellStart;
  let end = cellEnd;
  while (at < end && byteAt(at) === SPACE) at++;
  while (at < end && byteAt(end - 1) === SPACE) end--;
  if (at === end) return STATE_MISSING;
  const negative = byteAt(at) === MINUS;
  if (negative) at++;
  const first = at;
  let digits: u64 = 0;
  let groupStart = at;
  let inFraction = false;
  for (; at < end; at++) {
    const byte = byteAt(at);
    if (byte - ZERO <= 9) {
      if (digits >= MAX_BEFORE_DIGIT) return STATE_UNREAD;
      digits = digits * 10 + u64(byte - ZERO);
      continue;
    }
    const group = at - groupStart;
    if (inFraction || group === 0 || (groupStart !== first && group !== 3)) return STATE_UNREAD;
    if (byte === decimal) inFraction = true;
    else if (byte !== thousands || group > 3 || byteAt(first) === ZERO) return STATE_UNREAD;
    groupStart = at + 1;
  }
  const lastGroup = u32(end - groupStart);
  if (lastGroup === 0 || (inFraction ? lastGroup > u32(MAX_SCALE) : groupStart !== first && lastGroup !== 3)) {
    return STATE_UNREAD;
  }
  inline.always(storeValue(value, negative ? -i64(digits) : i64(digits), inFraction ? lastGroup : 0));
  return STATE_READ;
}

/** Fills a value vector from a cell vector, and returns how many values are missing or unread. */
export function readNumbers(count: u32, cells: usize, values: usize, decimal: u32, thousands: u32): u32 {
  let unusual: u32 = 0;
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    const value = values + row * VALUE_BYTES;
    const bounds = boundsOf(cells, row);
    let start = startOf(bounds);
    let end = endOf(bounds);
    let text = load<u64>(start);
    if (u32(text & 0xff) === QUOTE) {
      text = load<u64>(++start);
      end--;
    }
    if (end - start <= 8) {
      if (inline.always(readShort(text, u32(end - start), decimal, value))) continue;
    } else if (inline.always(nonDigits((text ^ EIGHT_ZEROS) >> 8)) === 0) {
      const whole = inline.always(readWholeNumber(start, end, 0));
      inline.always(storeValue(value, whole, 0));
      if (whole !== i64.MIN_VALUE) continue;
    }
    // The first byte turns away money, brackets and words, which a whole column may be written in.
    const first = u32(text & 0xff);
    const mayBePlain = first - MINUS <= NINE - MINUS || first === SPACE || start === end;
    const state = mayBePlain ? inline.always(readLong(start, end, decimal, thousands, value)) : u32(STATE_UNREAD);
    store<u8>(value, state, VALUE_STATE);
    unusual += u32(state !== STATE_READ);
  }
  return unusual;
}

/** The value as a float, within a few rounding errors. */
export function roughValue(value: usize): f64 {
  const scaleAndState = load<u64>(value + VALUE_SCALE);
  const digits = load<i64>(value);
  if (u16(scaleAndState) === STATE_READ << 8) return f64(digits);
  if (u8(scaleAndState >> 8) === STATE_LONG) return reinterpret<f64>(digits);
  return f64(digits) / load<f64>(FLOAT_POWERS + (u32(u8(scaleAndState)) << 3));
}

/** Keeps the rows whose rough value is from `low` to `high`. */
export function keepRoughlyBetween(count: u32, values: usize, low: f64, high: f64): u32 {
  let kept: u32 = 0;
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    const rough = inline.always(roughValue(values + row * VALUE_BYTES));
    if (rough >= low && rough <= high) store<u32>(SELECTION + (kept++ << 2), row);
  }
  return kept;
}

/** Adds the selected rows' rough values, zeros aside, to four floats at `total`: first, last, sum, and sum of sizes. */
export function addRoughly(count: u32, values: usize, total: usize): void {
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const value = values + load<u32>(place) * VALUE_BYTES;
    const state = i32(byteAt(value + VALUE_STATE));
    const rough = state === STATE_READ || state === STATE_LONG ? roughValue(value) : 0;
    if (rough === 0) continue;
    if (load<f64>(total) === 0) store<f64>(total, rough);
    store<f64>(total, rough, 8);
    store<f64>(total, load<f64>(total, 16) + rough, 16);
    store<f64>(total, load<f64>(total, 24) + abs(rough), 24);
  }
}
