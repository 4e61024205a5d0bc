/* The calendar, and reading ISO 8601 as milliseconds since 1970, with decimals. Other spellings are left unread. */

import { SELECTION, STATE_MISSING, STATE_READ, STATE_UNREAD, VALUE_BYTES, VALUE_STATE } from '../../memory-map';
import { byteAt, COLON, LETTER_T, LETTER_Z, MINUS, PLUS, POINT, QUOTE, SPACE, ZERO } from '../bytes';
import { boundsOf, endOf, selectionEnd, startOf } from '../selection';
import { powerOfTen, storeValue } from './numbers';

/* What writing a date takes, wherever the date comes from. */

/** The calendar repeats every 400 years, an era. */
export const ERA_DAYS: u32 = 146_097;
/** Days count from 1 March of year 0, so that each leap day ends its year. */
export const DAYS_TO_1970: i64 = 719_468;

export function floorDivide(value: i64, divisor: i64): i64 {
  const whole = value / divisor;
  return whole - i64(whole * divisor > value);
}

/** The year within the era, the month and the day, as 16, 8 and 8 bits. */
export function dateInEra(dayOfEra: u32): u32 {
  const yearOfEra = (dayOfEra - dayOfEra / 1460 + dayOfEra / 36_524 - dayOfEra / 146_096) / 365;
  const dayOfYear = dayOfEra - (365 * yearOfEra + yearOfEra / 4 - yearOfEra / 100);
  const fromMarch = (5 * dayOfYear + 2) / 153;
  const day = dayOfYear - (153 * fromMarch + 2) / 5 + 1;
  return ((yearOfEra + u32(fromMarch >= 10)) << 16) | ((((fromMarch + 2) % 12) + 1) << 8) | day;
}

export function writePair(value: u32, to: usize): void {
  store<u16>(to, (ZERO + value / 10) | ((ZERO + (value % 10)) << 8));
}

/** Writes the separator and two digits, and returns where they end. */
export function writeField(separator: u32, value: u32, to: usize): usize {
  store<u8>(to, separator);
  inline.always(writePair(value, to + 1));
  return to + 3;
}

/** Fails every range check, even as part of a year. */
const NOT_DIGITS: u32 = 100_000;
/** Further from 1970, nanoseconds overflow 64 bits. */
const MAX_NANOSECOND_SECONDS: i64 = 9_000_000_000;
const MONTH_DAYS = memory.data<u8>([0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]);
/** "00:00:00". Once that is taken off, adding the next sets the high bit of each byte that is not what it should be. */
const MIDNIGHT: u64 = 0x30303a30303a3030;
const ABOVE_DIGIT_OR_COLON: u64 = 0x76767f76767f7676;
const HIGH_BITS: u64 = 0x8080808080808080;

/** Neighbouring rows mostly have the same month, so the last one read is kept: its eight bytes, first second and days. */
let monthText: u64 = 0;
let monthStart: i64 = 0;
let monthDays: u32 = 0;

function twoDigits(at: usize): u32 {
  const tens = byteAt(at) - ZERO;
  const ones = byteAt(at + 1) - ZERO;
  return tens <= 9 && ones <= 9 ? tens * 10 + ones : NOT_DIGITS;
}

export function daysInMonth(year: u32, month: u32): u32 {
  const isLeapFebruary = month === 2 && year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
  return byteAt(MONTH_DAYS + month) + u32(isLeapFebruary);
}

export function daysSince1970(year: u32, month: u32, day: u32): i64 {
  // Counting from March puts the leap day at the year's end.
  const years = year - u32(month <= 2);
  const months = month > 2 ? month - 3 : month + 9;
  return i64(years * 365 + years / 4 - years / 100 + years / 400 + (153 * months + 2) / 5 + day) - 719_469;
}

/** Reads eight bytes such as `1999-12-`. What is no month has no days. */
function readMonth(start: usize): void {
  const year = inline.always(twoDigits(start)) * 100 + inline.always(twoDigits(start + 2));
  const month = inline.always(twoDigits(start + 5));
  const isMonth = byteAt(start + 4) === MINUS && byteAt(start + 7) === MINUS && year - 1000 <= 8999 && month - 1 <= 11;
  monthText = load<u64>(start);
  monthStart = inline.always(daysSince1970(year, month, 1)) * 86_400;
  monthDays = isMonth ? inline.always(daysInMonth(year, month)) : 0;
}

/** The seconds since midnight that eight bytes such as 23:59:59 spell, or a negative number. */
function readClock(text: u64): i64 {
  const digits = text ^ MIDNIGHT;
  if ((((digits + ABOVE_DIGIT_OR_COLON) | digits) & HIGH_BITS) !== 0) return -1;
  const pairs = digits * 10 + (digits >> 8);
  const hour = pairs & 0xff;
  const minute = (pairs >> 24) & 0xff;
  const second = (pairs >> 48) & 0xff;
  return hour > 23 || minute > 59 || second > 59 ? -1 : i64(hour * 3600 + minute * 60 + second);
}

function readDate(start: usize, end: usize, value: usize): u32 {
  if (start === end) return STATE_MISSING;
  if (end - start < 10) return STATE_UNREAD;
  if (load<u64>(start) !== monthText) inline.always(readMonth(start));
  const daysBefore = inline.always(twoDigits(start + 8)) - 1;
  if (daysBefore >= monthDays) return STATE_UNREAD;
  let seconds = monthStart + i64(daysBefore * 86_400);
  let fraction: i64 = 0;
  let decimals: u32 = 0;

  if (end - start > 10) {
    if (end - start < 19 || (byteAt(start + 10) !== LETTER_T && byteAt(start + 10) !== SPACE)) return STATE_UNREAD;
    const clock = inline.always(readClock(load<u64>(start + 11)));
    if (clock < 0) return STATE_UNREAD;
    seconds += clock;
    let at = start + 19;
    if (at < end && byteAt(at) === POINT) {
      for (at++; at < end && decimals < 9 && byteAt(at) - ZERO <= 9; at++, decimals++) {
        fraction = fraction * 10 + i64(byteAt(at) - ZERO);
      }
      if (decimals === 0) return STATE_UNREAD;
    }
    if (end - at === 6 && (byteAt(at) === PLUS || byteAt(at) === MINUS) && byteAt(at + 3) === COLON) {
      const hours = inline.always(twoDigits(at + 1));
      const minutes = inline.always(twoDigits(at + 4));
      if (hours > 13 || minutes > 59) return STATE_UNREAD;
      const ahead = i64(hours * 3600 + minutes * 60);
      seconds += byteAt(at) === PLUS ? -ahead : ahead;
    } else if (at !== end && (end - at !== 1 || byteAt(at) !== LETTER_Z)) return STATE_UNREAD;
  }

  if (decimals !== 0) return inline.always(storeInstant(value, seconds, fraction, decimals));
  inline.always(storeValue(value, seconds * 1000, 0));
  return STATE_READ;
}

/** `fraction` is of a second, and has `decimals` digits. Returns the state. */
export function storeInstant(value: usize, seconds: i64, fraction: i64, decimals: u32): u32 {
  if (decimals > 6 && abs(seconds) > MAX_NANOSECOND_SECONDS) return STATE_UNREAD;
  const exact = seconds * i64(inline.always(powerOfTen(decimals))) + fraction;
  if (decimals >= 3) inline.always(storeValue(value, exact, decimals - 3));
  else inline.always(storeValue(value, exact * i64(inline.always(powerOfTen(3 - decimals))), 0));
  return STATE_READ;
}

/** Fills a value vector from a cell vector, and returns how many values are missing or unread. */
export function readDates(count: u32, cells: usize, values: usize): u32 {
  let unusual: u32 = 0;
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    const bounds = boundsOf(cells, row);
    const value = values + row * VALUE_BYTES;
    const quotes = usize(byteAt(startOf(bounds)) === QUOTE);
    const state = inline.always(readDate(startOf(bounds) + quotes, endOf(bounds) - quotes, value));
    if (state === STATE_READ) continue;
    store<u8>(value, state, VALUE_STATE);
    unusual++;
  }
  return unusual;
}
