/* Writes numbers, times and verdicts as cells. Each function returns where its text ends. */
import { FALSE, MEMO_BYTES, TRUE } from '../../operations';
import { byteAt, COLON, LETTER_T, LETTER_Z, MINUS, POINT, ZERO } from '../bytes';
import { writeField, writePair } from '../values/dates';
import { spreadDigits, writeDigits, writeFraction } from '../values/digits';
import { powerOfTen } from '../values/numbers';
import { EIGHT_ZEROS } from '../values/whole-numbers';
import { divideWide, loadWide, negateWide, wideHigh } from '../values/wide';
import { between, LEFT, NULL, scaleOf } from './operands';
import { DAY_MS, dateOf, MS_TO_1970, sinceYearZero } from './times';

const WIDE_DIGITS: usize = 40;
const MAX_POWER: u32 = 18;
/** "truefalse" */
const WORDS = memory.data<u8>([0x74, 0x72, 0x75, 0x65, 0x66, 0x61, 0x6c, 0x73, 0x65]);

function writeNumber(isNegative: bool, whole: u64, fraction: u64, decimals: u32, mark: u32, to: usize): usize {
  store<u8>(to, MINUS);
  const end = writeDigits(whole, 1, to + usize(isNegative && (whole | fraction) !== 0));
  return writeFraction(fraction, decimals, mark, end);
}

/** The usual number, of up to eight digits and seven decimals, with no loop. */
function writeShort(isNegative: bool, magnitude: u32, scale: u32, mark: u32, to: usize): usize {
  const digits = inline.always(spreadDigits(magnitude));
  const leadingZeros = min<u32>(u32(ctz(digits) >> 3), 7 - scale);
  const start = to + usize(isNegative);
  const wholeEnd = start + 8 - scale - leadingZeros;
  store<u8>(to, MINUS);
  store<u64>(start, (digits >> u64(8 * leadingZeros)) | EIGHT_ZEROS);
  const fraction = scale === 0 ? u64(0) : digits >> u64(64 - 8 * scale);
  if (fraction === 0) return wholeEnd;
  store<u64>(wholeEnd, ((fraction | EIGHT_ZEROS) << 8) | mark);
  return wholeEnd + 9 - usize(clz(fraction) >> 3);
}

export function writeScaled(digits: i64, scale: u32, mark: u32, to: usize): usize {
  const magnitude = u64(abs(digits));
  if (magnitude < 100_000_000 && scale < 8)
    return inline.always(writeShort(digits < 0, u32(magnitude), scale, mark, to));
  if (scale > MAX_POWER) return writeNumber(digits < 0, 0, magnitude, scale, mark, to);
  const whole = magnitude / powerOfTen(scale);
  return writeNumber(digits < 0, whole, magnitude - whole * powerOfTen(scale), scale, mark, to);
}

export function writeWide(value: usize, mark: u32, to: usize): usize {
  const scale = loadWide(value);
  const start = to + usize(wideHigh < 0);
  if (wideHigh < 0) negateWide();
  store<u8>(to, MINUS);
  const digits = start + 1;
  for (let at = digits + WIDE_DIGITS; at > digits; at -= 8) {
    store<u64>(at - 8, spreadDigits(u32(divideWide(100_000_000))) | EIGHT_ZEROS);
  }
  const point = digits + WIDE_DIGITS - scale;
  let first = digits;
  while (first + 1 < point && byteAt(first) === ZERO) first++;
  let last = digits + WIDE_DIGITS;
  while (last > point && byteAt(last - 1) === ZERO) last--;
  let end = start;
  for (let at = first; at < last; at++) {
    if (at === point) store<u8>(end++, mark);
    store<u8>(end++, byteAt(at));
  }
  return end;
}

/** In ISO 8601, in UTC. */
function writeTime(value: usize, isDay: bool, to: usize): u64 {
  const ms = sinceYearZero(value);
  if (ms === 0) return LEFT;
  const date = dateOf(u32(ms / DAY_MS));
  writePair((date >> 16) / 100, to);
  writePair((date >> 16) % 100, to + 2);
  let end = writeField(MINUS, date & 0xff, writeField(MINUS, (date >> 8) & 0xff, to + 4));
  if (isDay) return between(to, end);
  const clock = u32((ms % DAY_MS) / 1000);
  end = writeField(COLON, clock % 60, writeField(COLON, (clock / 60) % 60, writeField(LETTER_T, clock / 3600, end)));
  const scale = scaleOf(value);
  const fraction = load<i64>(value) - (i64(ms - (ms % 1000)) - MS_TO_1970) * i64(powerOfTen(scale));
  end = writeFraction(u64(fraction), scale + 3, POINT, end);
  store<u8>(end, LETTER_Z);
  return between(to, end + 1);
}

/** A batch's rows mostly fall in few hours or days, so `memo` holds recent times and the bounds of their texts. */
export function printTime(value: usize, isDay: bool, memo: usize, to: usize): u64 {
  if (scaleOf(value) !== 0) return writeTime(value, isDay, to);
  const time = load<u64>(value);
  const entry = memo + (usize((time * 0x9e3779b97f4a7c15) >> 50) & (MEMO_BYTES - 16));
  if (load<u64>(entry + 8) === 0 || load<u64>(entry) !== time) {
    store<u64>(entry, time);
    store<u64>(entry + 8, writeTime(value, isDay, to));
  }
  return load<u64>(entry + 8);
}

export function printVerdict(verdict: u32): u64 {
  if (verdict === FALSE) return between(WORDS + 4, WORDS + 9);
  return verdict === TRUE ? between(WORDS, WORDS + 4) : NULL;
}
