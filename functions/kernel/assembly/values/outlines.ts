/* Reads values of unusual spelling by the template for their outline. `batch/outlines.ts` says what those are. */
import {
  MAX_SCALE,
  SCALE_IN_CELL,
  SELECTION,
  STATE_LONG,
  STATE_MISSING,
  STATE_UNREAD,
  VALUE_BYTES,
  VALUE_SCALE,
  VALUE_STATE,
} from '../../memory-map';
import {
  FIELD_DAY,
  FIELD_EXPONENT,
  FIELD_FRACTION,
  FIELD_HOURS,
  FIELD_MINUTES,
  FIELD_MONTH,
  FIELD_SECONDS,
  FIELD_SHORT_YEAR,
  FIELD_WEEK,
  FIELD_WEEKDAY,
  FIELD_YEAR,
  FIELD_YEAR_DAY,
  FIELD_ZONE_HOURS,
  FIELD_ZONE_MINUTES,
  HAS_EXPONENT,
  HAS_NEGATIVE_EXPONENT,
  HAS_THOUSANDS,
  IS_AFTER_NOON,
  IS_BEFORE_NOON,
  IS_NEGATIVE,
  KIND_DATE,
  KIND_INFINITY,
  KIND_MISSING,
  KIND_NUMBER,
  KIND_UNREAD,
  MAX_OUTLINE_BYTES,
  MAX_TEMPLATES,
  OUTLINE_SLOTS,
  OUTLINE_SLOTS_START,
  TEMPLATE_BYTES,
  TEMPLATE_CONSTANT,
  TEMPLATE_DIGIT_PLACES,
  TEMPLATE_FIRST_YEAR,
  TEMPLATE_FLAGS,
  TEMPLATE_GROUP_COUNT,
  TEMPLATE_GROUPS,
  TEMPLATE_KIND,
  TEMPLATE_LENGTH,
  TEMPLATES_START,
} from '../../outline-memory-map';
import { byteAt, QUOTE, ZERO } from '../bytes';
import { firstLanes } from '../keys/key-parts';
import { boundsOf, denseRows, endOf, startOf } from '../selection';
import { daysInMonth, daysSince1970, storeInstant } from './dates';
import { floatPowerOfTen, MAX_BEFORE_DIGIT, powerOfTen, storeValue } from './numbers';
import { eightDigits, readDigits, withSign } from './whole-numbers';

/** The template that the last `readByOutline` began for an outline that was new, or 0. */
export let newTemplate: usize = 0;

const OUTLINE = memory.data(MAX_OUTLINE_BYTES, 16);
/** Lanes of each of these, which V8 would otherwise make anew for every row. */
const COMPARED = memory.data<u8>([u8(ZERO), 9, u8(ZERO + 1)]);

function mixIn(hash: u64, outline: v128): u64 {
  const half = (rotl(hash, 29) ^ u64(i64x2.extract_lane(outline, 0))) * 0x9e3779b97f4a7c15;
  return (rotl(half, 29) ^ u64(i64x2.extract_lane(outline, 1))) * 0x9e3779b97f4a7c15;
}

function slotOf(hash: u64): u32 {
  return u32(hash >> 40) & (OUTLINE_SLOTS - 1);
}

function templateAt(table: usize, number: u32): usize {
  return table + TEMPLATES_START + (number - 1) * TEMPLATE_BYTES;
}

/** Writes the cell's outline at OUTLINE, padded with zeros to 16 bytes, and returns its hash. */
function writeOutline(start: usize, length: usize): u64 {
  let hash = u64(length);
  for (let done: usize = 0; done < length; done += 16) {
    const bytes = v128.and(v128.load(start + done), firstLanes(min<usize>(16, length - done)));
    const isDigit = i8x16.le_u(i8x16.sub(bytes, i8x16.splat(i8(ZERO))), i8x16.splat(9));
    const outline = v128.bitselect(i8x16.splat(i8(ZERO + 1)), bytes, isDigit);
    v128.store(OUTLINE + done, outline);
    hash = inline.always(mixIn(hash, outline));
  }
  return hash;
}

function hasOutline(template: usize, length: usize): bool {
  for (let done: usize = 0; done < length; done += 16) {
    if (v128.any_true(v128.xor(v128.load(template + done), v128.load(OUTLINE + done)))) return false;
  }
  return usize(byteAt(template + TEMPLATE_LENGTH)) === length;
}

/** 0 if the outline is new. Then a template is begun for it, if it may be and there is room. */
function findTemplate(table: usize, start: usize, length: usize, mayBegin: bool): usize {
  const slots = table + OUTLINE_SLOTS_START;
  let slot = slotOf(inline.always(writeOutline(start, length)));
  for (; load<u16>(slots + (slot << 1)) !== 0; slot = (slot + 1) & (OUTLINE_SLOTS - 1)) {
    const template = templateAt(table, load<u16>(slots + (slot << 1)));
    if (inline.always(hasOutline(template, length))) return template;
  }
  if (mayBegin) beginTemplate(table, slots + (slot << 1), length);
  return 0;
}

function beginTemplate(table: usize, slot: usize, length: usize): void {
  const count = load<u32>(table);
  if (count === u32(MAX_TEMPLATES)) return;
  newTemplate = table + TEMPLATES_START + count * TEMPLATE_BYTES;
  store<u32>(table, count + 1);
  store<u16>(slot, count + 1);
  memory.copy(newTemplate, OUTLINE, MAX_OUTLINE_BYTES);
  store<u8>(newTemplate, length, TEMPLATE_LENGTH);
  store<u8>(newTemplate, KIND_UNREAD, TEMPLATE_KIND);
}

/** Returns the value's state. */
function readByTemplate(template: usize, start: usize, value: usize): u32 {
  switch (i32(byteAt(template + TEMPLATE_KIND))) {
    case KIND_NUMBER:
      return inline.always(readTemplateNumber(template, start, value));
    case KIND_DATE:
      return readTemplateDate(template, start, value);
    case KIND_INFINITY:
      return storeRough(
        value,
        (byteAt(template + TEMPLATE_FLAGS) & IS_NEGATIVE) !== 0 ? -f64.POSITIVE_INFINITY : f64.POSITIVE_INFINITY,
      );
    case KIND_MISSING:
      return STATE_MISSING;
    default:
      return STATE_UNREAD;
  }
}

/** Takes the selected rows from `from` on, as long as each is a short number with a template. Returns where it stopped. */
export function readShortByOutline(from: u32, count: u32, cells: usize, values: usize, table: usize, all: bool): u32 {
  const zeros = v128.load8_splat(COMPARED);
  const nines = v128.load8_splat(COMPARED + 1);
  const ones = v128.load8_splat(COMPARED + 2);
  let place = from;
  // This loop makes no call, so V8 keeps its values in registers.
  for (; place < count; place++) {
    const row = load<u32>(SELECTION + (place << 2));
    const value = values + row * VALUE_BYTES;
    if (!all && byteAt(value + VALUE_STATE) !== u32(STATE_UNREAD)) continue;
    const bounds = boundsOf(cells, row);
    const quotes = usize(byteAt(startOf(bounds)) === QUOTE);
    const start = startOf(bounds) + quotes;
    const length = endOf(bounds) - quotes - start;
    if (length > 16) break;
    const bytes = v128.and(v128.load(start), firstLanes(length));
    const digits = i8x16.sub(bytes, zeros);
    const outline = v128.bitselect(ones, bytes, i8x16.le_u(digits, nines));
    const number: u32 = load<u16>(table + OUTLINE_SLOTS_START + (slotOf(inline.always(mixIn(length, outline))) << 1));
    if (number === 0) break;
    const template = templateAt(table, number);
    if (v128.any_true(v128.xor(v128.load(template), outline))) break;
    const traits = load<u32>(template + TEMPLATE_LENGTH);
    if ((traits & 0xffff) !== (u32(length) | (KIND_NUMBER << 8))) break;
    const flags = (traits >> 16) & 0xff;
    if (inline.always(startsWithFalseThousands(template, flags, start))) break;
    const gathered = i8x16.swizzle(digits, v128.load(template + TEMPLATE_DIGIT_PLACES));
    const high = inline.always(eightDigits(i64x2.extract_lane(gathered, 0)));
    const whole = high * 100_000_000 + inline.always(eightDigits(i64x2.extract_lane(gathered, 1)));
    let exponent: i32 = 0;
    if ((flags & HAS_EXPONENT) !== 0) {
      const group = load<u32>(template + TEMPLATE_GROUPS - 4 + (byteAt(template + TEMPLATE_GROUP_COUNT) << 2));
      exponent = i32(inline.always(readDigits(start + (group & 0xff), (group >> 8) & 0xff)));
    }
    if (!inline.always(storeNumber(value, whole, 0, exponent, flags, traits >> 24))) break;
  }
  return place;
}

/**
 * Reads the unread values of the selected rows, from the one at `from` on. Returns the place in the selection of the
 * first that it cannot read, or `count`. With `all`, it takes every value for unread, and begins no template.
 */
export function readByOutline(from: u32, count: u32, cells: usize, values: usize, table: usize, all: bool): u32 {
  newTemplate = 0;
  for (let place = from; place < count; place++) {
    const row = load<u32>(SELECTION + (place << 2));
    const value = values + row * VALUE_BYTES;
    if (!all && byteAt(value + VALUE_STATE) !== u32(STATE_UNREAD)) continue;
    const bounds = boundsOf(cells, row);
    const quotes = usize(byteAt(startOf(bounds)) === QUOTE);
    const start = startOf(bounds) + quotes;
    const length = endOf(bounds) - quotes - start;
    if (length > usize(MAX_OUTLINE_BYTES)) return place;
    const template = inline.always(findTemplate(table, start, length, !all));
    const state = template === 0 ? u32(STATE_UNREAD) : inline.always(readByTemplate(template, start, value));
    store<u8>(value, state, VALUE_STATE);
    if (state === u32(STATE_UNREAD)) return place;
    if (length <= 16 && byteAt(template + TEMPLATE_KIND) === u32(KIND_NUMBER)) {
      place = readShortByOutline(place + 1, count, cells, values, table, all) - 1;
    }
  }
  return count;
}

/** How many of the selected rows have a value in this state. */
export function countInState(count: u32, values: usize, state: u32): u32 {
  const states = i16x8.splat(i16(state));
  let lanes = i16x8.splat(0);
  let place: u32 = 0;
  for (const dense = denseRows(count); place < dense; place += 2) {
    const two = values + place * VALUE_BYTES;
    lanes = i16x8.sub(lanes, i16x8.eq(i16x8.shr_u(v128.load(two + VALUE_BYTES), 8), states));
    lanes = i16x8.sub(lanes, i16x8.eq(i16x8.shr_u(v128.load(two), 8), states));
  }
  let found: u32 = i16x8.extract_lane_u(lanes, u8(VALUE_STATE >> 1));
  for (; place < count; place++) {
    found += u32(byteAt(values + load<u32>(SELECTION + (place << 2)) * VALUE_BYTES + VALUE_STATE) === state);
  }
  return found;
}

/* Makes a value from a cell's digits, given what each stands for. Whatever is out of the ordinary stays unread. */

/** Past this power of ten, 18 digits might not fit in a float. */
const MAX_ROUGH_POWER: i32 = 280;
/** Below this, eight more digits still leave at most 18. */
const MAX_BEFORE_GROUP: u64 = 10_000_000_000;
const FIELDS = memory.data(64, 16);

/** For a number too long for the integer. The host reads its digits from the cell if it comes to need them. */
function storeRough(value: usize, rough: f64): u32 {
  store<f64>(value, rough);
  store<u16>(value + VALUE_SCALE, SCALE_IN_CELL | (STATE_LONG << 8));
  return STATE_LONG;
}

function roughPowerOfTen(exponent: i32): f64 {
  let power: f64 = 1;
  let left = abs(exponent);
  // 10^19 is exact as a float, so there are few steps to round in.
  for (; left > 19; left -= 19) power *= 1e19;
  power *= inline.always(floatPowerOfTen(left));
  return exponent < 0 ? 1 / power : power;
}

function readTemplateNumber(template: usize, start: usize, value: usize): u32 {
  const flags = byteAt(template + TEMPLATE_FLAGS);
  const groups = template + TEMPLATE_GROUPS;
  if (inline.always(startsWithFalseThousands(template, flags, start))) return STATE_UNREAD;
  let digits: u64 = 0;
  let exponent: i32 = 0;
  let lostDigits: i32 = 0;
  for (let group = groups, last = groups + (byteAt(template + TEMPLATE_GROUP_COUNT) << 2); group < last; group += 4) {
    const fields = load<u32>(group);
    const at = start + (fields & 0xff);
    const length = (fields >> 8) & 0xff;
    if (fields >> 16 === u32(FIELD_EXPONENT)) exponent = i32(readDigits(at, length));
    else if (digits < MAX_BEFORE_GROUP) {
      digits = digits * inline.always(powerOfTen(length)) + inline.always(readDigits(at, length));
    } else {
      for (let digit = at; digit < at + length; digit++) {
        if (digits < MAX_BEFORE_DIGIT) digits = digits * 10 + u64(byteAt(digit) - ZERO);
        else lostDigits++;
      }
    }
  }
  const decimals = byteAt(template + TEMPLATE_CONSTANT);
  const isStored = inline.always(storeNumber(value, digits, lostDigits, exponent, flags, decimals));
  return isStored ? byteAt(value + VALUE_STATE) : STATE_UNREAD;
}

/** As in `0,123`. */
function startsWithFalseThousands(template: usize, flags: u32, start: usize): bool {
  return (flags & HAS_THOUSANDS) !== 0 && byteAt(start + byteAt(template + TEMPLATE_GROUPS)) === ZERO;
}

/** Stores the value and its state. False if its exponent is too large. */
function storeNumber(value: usize, digits: u64, lostDigits: i32, exponent: i32, flags: u32, decimals: u32): bool {
  const signed = inline.always(withSign(digits, u32((flags & IS_NEGATIVE) !== 0)));
  const power = ((flags & HAS_NEGATIVE_EXPONENT) !== 0 ? -exponent : exponent) + lostDigits - i32(decimals);
  if (lostDigits === 0 && u32(-power) <= u32(MAX_SCALE)) inline.always(storeValue(value, signed, -power));
  else if (lostDigits === 0 && power > 0 && power < 18 && digits < inline.always(powerOfTen(18 - power))) {
    inline.always(storeValue(value, signed * i64(inline.always(powerOfTen(power))), 0));
  } else if (abs(power) > MAX_ROUGH_POWER) return false;
  else inline.always(storeRough(value, f64(signed) * inline.always(roughPowerOfTen(power))));
  return true;
}

/** `found` has a bit for each field that the date has. */
function fieldOr(found: u32, field: u32, otherwise: u32): u32 {
  return select<u32>(load<u32>(FIELDS + (field << 2)), otherwise, (found >> field) & 1);
}

const NO_DAY: i64 = i64.MIN_VALUE;

/** Days since 1970. The rare last week and last day of a long year are left to the host. */
function findDay(template: usize, found: u32): i64 {
  let year = inline.always(fieldOr(found, FIELD_YEAR, 0));
  if ((found & (1 << FIELD_SHORT_YEAR)) !== 0) {
    const firstYear: u32 = load<u16>(template, TEMPLATE_FIRST_YEAR);
    year = firstYear + ((fieldOr(found, FIELD_SHORT_YEAR, 0) + 100 - (firstYear % 100)) % 100);
  }
  if (year === 0) return NO_DAY;
  if ((found & (1 << FIELD_YEAR_DAY)) !== 0) {
    const yearDay = fieldOr(found, FIELD_YEAR_DAY, 0);
    return yearDay - 1 < 365 ? daysSince1970(year, 1, yearDay) : NO_DAY;
  }
  if ((found & (1 << FIELD_WEEK)) !== 0) {
    const week = fieldOr(found, FIELD_WEEK, 0);
    const weekday = fieldOr(found, FIELD_WEEKDAY, 1);
    // The first week holds 4 January, and 5 January 1970 was a Monday.
    const fourth = daysSince1970(year, 1, 4);
    const monday = fourth - ((((fourth - 4) % 7) + 7) % 7);
    return week - 1 < 52 && weekday - 1 < 7 ? monday + i64(7 * (week - 1) + weekday - 1) : NO_DAY;
  }
  const month = inline.always(fieldOr(found, FIELD_MONTH, byteAt(template + TEMPLATE_CONSTANT)));
  const day = inline.always(fieldOr(found, FIELD_DAY, 1));
  return month - 1 < 12 && day - 1 < daysInMonth(year, month) ? daysSince1970(year, month, day) : NO_DAY;
}

function readTemplateDate(template: usize, start: usize, value: usize): u32 {
  const flags = byteAt(template + TEMPLATE_FLAGS);
  const groups = template + TEMPLATE_GROUPS;
  let found: u32 = 0;
  let decimals: u32 = 0;
  for (let group = groups, last = groups + (byteAt(template + TEMPLATE_GROUP_COUNT) << 2); group < last; group += 4) {
    const fields = load<u32>(group);
    const length = (fields >> 8) & 0xff;
    const field = fields >> 16;
    let number = u32(inline.always(readDigits(start + (fields & 0xff), length)));
    // Only a fraction can fill more than one group.
    if (((found >> field) & 1) !== 0) number += load<u32>(FIELDS + (field << 2)) * u32(powerOfTen(length));
    store<u32>(FIELDS + (field << 2), number);
    found |= 1 << field;
    if (field === u32(FIELD_FRACTION)) decimals += length;
  }
  const day = findDay(template, found);
  let hours = inline.always(fieldOr(found, FIELD_HOURS, 0));
  const minutes = inline.always(fieldOr(found, FIELD_MINUTES, 0));
  const seconds = inline.always(fieldOr(found, FIELD_SECONDS, 0));
  const zoneHours = inline.always(fieldOr(found, FIELD_ZONE_HOURS, 0));
  const zoneMinutes = inline.always(fieldOr(found, FIELD_ZONE_MINUTES, 0));
  if ((flags & (IS_BEFORE_NOON | IS_AFTER_NOON)) !== 0) {
    if (hours > 12) return STATE_UNREAD;
    hours = (hours % 12) + ((flags & IS_AFTER_NOON) !== 0 ? 12 : 0);
  }
  if (day === NO_DAY || max(hours, zoneHours) > 23 || max(max(minutes, seconds), zoneMinutes) > 59) return STATE_UNREAD;
  const ahead = i64(zoneHours * 3600 + zoneMinutes * 60) * ((flags & IS_NEGATIVE) !== 0 ? -1 : 1);
  const instant = day * 86_400 + i64(hours * 3600 + minutes * 60 + seconds) - ahead;
  return storeInstant(value, instant, i64(inline.always(fieldOr(found, FIELD_FRACTION, 0))), decimals);
}
