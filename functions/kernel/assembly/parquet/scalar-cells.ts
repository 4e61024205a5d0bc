/*
 * Fills cell vectors from scalars. `scalars` lists their addresses, with 0 for a null, and `rows` where each one's cell goes.
 * A `size` of 0 stands for byte arrays.
 */

import {
  JULIAN_DAY_OF_1970,
  SCALAR_BOOLEAN,
  SCALAR_DATE,
  SCALAR_FLOAT,
  SCALAR_INT96,
  SCALAR_LONG_DECIMAL,
  SCALAR_SIGNED,
  SCALAR_TIME,
  SCALAR_TIMESTAMP,
  SCALAR_UNSIGNED,
  SCALAR_UUID,
} from '../../parquet-memory-map';
import { byteAt, COLON, LETTER_T, LETTER_Z, MINUS, PLUS, POINT, QUOTE, ZERO } from '../bytes';
import { endOf, startOf, storeBounds } from '../selection';
import { DAYS_TO_1970, dateInEra, ERA_DAYS, floorDivide, writeField } from '../values/dates';
import { writeDigits, writeFraction } from '../values/digits';
import { powerOfTen } from '../values/numbers';
import { scalarBounds } from './lists';
import { writeByte, writeDecimal, writeFloat, writeLongDecimal } from './number-text';

/* Writes dates, times and durations in ISO 8601. Each function returns where its text ends. */

const LETTER_D: u32 = 0x44;
const LETTER_M: u32 = 0x4d;
const LETTER_P: u32 = 0x50;
const LETTER_S: u32 = 0x53;

/** `days` count from 1970. A year past four digits has a sign and at least six. */
export function writeDate(days: i64, to: usize): usize {
  const era = inline.always(floorDivide(days + DAYS_TO_1970, ERA_DAYS));
  const date = inline.always(dateInEra(u32(days + DAYS_TO_1970 - era * ERA_DAYS)));
  const year = era * 400 + (date >> 16);
  const start = u64(year) <= 9999 ? to : writeByte(year < 0 ? MINUS : PLUS, to);
  const afterYear = writeDigits(abs(year), start === to ? 4 : 6, start);
  return writeField(MINUS, date & 0xff, writeField(MINUS, (date >> 8) & 0xff, afterYear));
}

/** `time` is in seconds, with `scale` decimals. Trailing zeros are left out, so that an instant reads the same in any unit. */
function writeTime(time: u64, scale: u32, to: usize): usize {
  const seconds = time / powerOfTen(scale);
  const afterMinutes = writeField(COLON, u32((seconds / 60) % 60), writeDigits(seconds / 3600, 2, to));
  return writeFraction(
    time - seconds * powerOfTen(scale),
    scale,
    POINT,
    writeField(COLON, u32(seconds % 60), afterMinutes),
  );
}

/** `time` counts from the start of that day, and may lie outside it. */
export function writeTimestamp(days: i64, time: i64, scale: u32, to: usize): usize {
  const day = 86_400 * i64(powerOfTen(scale));
  const moreDays = floorDivide(time, day);
  return writeTime(time - moreDays * day, scale, writeByte(LETTER_T, writeDate(days + moreDays, to)));
}

/** The scalar holds months, days and milliseconds. */
function writeInterval(scalar: usize, to: usize): usize {
  let at = writeByte(LETTER_M, writeDigits(load<u32>(scalar), 1, writeByte(LETTER_P, to)));
  at = writeByte(LETTER_T, writeByte(LETTER_D, writeDigits(load<u32>(scalar, 4), 1, at)));
  at = writeDigits(load<u32>(scalar, 8) / 1000, 1, at);
  return writeByte(LETTER_S, writeFraction(load<u32>(scalar, 8) % 1000, 3, POINT, at));
}

const LETTER_A: u32 = 0x61;
/** As little-endian ASCII. */
const WORD_TRUE: u64 = 0x65757274;
const WORD_FALSE: u64 = 0x65736c6166;
/** A bit for each byte of a UUID that follows a hyphen. */
const UUID_HYPHENS: u32 = 0b101_0101_0000;

export function signedAt(scalar: usize, size: u32): i64 {
  return size === 4 ? i64(load<i32>(scalar)) : load<i64>(scalar);
}

function unsignedAt(scalar: usize, size: u32): u64 {
  return size === 4 ? u64(load<u32>(scalar)) : load<u64>(scalar);
}

export function writeHex(byte: u32, letterA: u32, to: usize): usize {
  store<u8>(to, (byte >> 4) + (byte >> 4 < 10 ? ZERO : letterA - 10));
  return writeByte((byte & 15) + ((byte & 15) < 10 ? ZERO : letterA - 10), to + 1);
}

function writeUuid(scalar: usize, to: usize): usize {
  let at = to;
  for (let place: u32 = 0; place < 16; place++) {
    at = writeHex(byteAt(scalar + place), LETTER_A, ((UUID_HYPHENS >> place) & 1) !== 0 ? writeByte(MINUS, at) : at);
  }
  return at;
}

function writeScalar(scalar: usize, kind: i32, size: u32, scale: u32, powers: usize, to: usize): usize {
  switch (kind) {
    case SCALAR_BOOLEAN:
      store<u64>(to, byteAt(scalar) !== 0 ? WORD_TRUE : WORD_FALSE);
      return to + (byteAt(scalar) !== 0 ? 4 : 5);
    case SCALAR_SIGNED:
      return writeDecimal(signedAt(scalar, size), scale, to);
    case SCALAR_UNSIGNED:
      return writeDigits(unsignedAt(scalar, size), 1, to);
    case SCALAR_LONG_DECIMAL:
      return writeLongDecimal(startOf(scalarBounds(scalar, size)), endOf(scalarBounds(scalar, size)), scale, to);
    case SCALAR_FLOAT:
      return writeFloat(scalar, size, powers, to);
    case SCALAR_DATE:
      return writeDate(load<i32>(scalar), to);
    case SCALAR_TIME:
      return writeTime(unsignedAt(scalar, size), scale, to);
    case SCALAR_TIMESTAMP:
      return writeTimestamp(0, load<i64>(scalar), scale, to);
    case SCALAR_INT96:
      return writeTimestamp(i64(load<i32>(scalar, 8)) - JULIAN_DAY_OF_1970, load<i64>(scalar), 9, to);
    case SCALAR_UUID:
      return writeUuid(scalar, to);
    default:
      return writeInterval(scalar, to);
  }
}

/** Opens or closes a JSON string inside a cell of strict text. */
export function writeThreeQuotes(to: usize): usize {
  store<u16>(to, QUOTE * 0x0101);
  return writeByte(QUOTE, to + 2);
}

/** For scalars other than text. Returns where the cells end. */
export function writeScalarCells(
  count: u32,
  scalars: usize,
  rows: usize,
  cells: usize,
  kind: i32,
  size: u32,
  scale: u32,
  isUtc: bool,
  asJson: bool,
  powers: usize,
  to: usize,
): usize {
  let at = to;
  for (let place: usize = 0; place < count << 2; place += 4) {
    const scalar: usize = load<u32>(scalars + place);
    const row = load<u32>(rows + place);
    if (scalar === 0) {
      storeBounds(cells, row, 0, 0);
      continue;
    }
    let end =
      kind === SCALAR_SIGNED
        ? writeDecimal(signedAt(scalar, size), scale, at)
        : writeScalar(scalar, kind, size, scale, powers, at);
    if (isUtc) end = writeByte(LETTER_Z, end);
    // Of the floats, NaN and the infinities are no JSON numbers, and only they end in a letter.
    if (asJson && (kind > SCALAR_FLOAT || (kind === SCALAR_FLOAT && byteAt(end - 1) - ZERO > 9))) {
      memory.copy(at + 3, at, end - at);
      writeThreeQuotes(at);
      end = writeThreeQuotes(end + 3);
    }
    storeBounds(cells, row, at, end);
    at = end;
  }
  return at;
}
