/*
 * Computes one step of an expression for the selected rows. `schema/functions.ts` says what each operation means, and
 * its twins compute the rows that are left to the host. A null operand gives a null.
 */
import {
  CELL_BYTES,
  MARKS,
  SCALE_IN_TEXT,
  SELECTION,
  STATE_LONG,
  STATE_READ,
  VALUE_BYTES,
  VALUE_DIGITS,
  VALUE_SCALE,
  VALUE_TEXT_BYTES,
} from '../../memory-map';
import {
  COMPARE_VALUES,
  COPY_CELLS,
  COPY_VALUES,
  FALSE,
  FROM_UNIX_TIME,
  IS_MISSING,
  LENGTH,
  LIKE,
  MEMO_BYTES,
  MULTIPLY,
  PRINT_NUMBERS,
  PRINT_TIMES,
  PRINT_VERDICTS,
  REMAINDER,
  ROUND,
  SUBTRACT,
  TIME_DIFFERENCE,
  TRUE,
  UNKNOWN,
  ZONE_OFFSET,
} from '../../operations';
import { copyBytes, POINT } from '../bytes';
import { boundsOf, endOf, mark, selectionEnd, startOf } from '../selection';
import { isWide } from '../values/wide';
import {
  calculate,
  calculateShort,
  calculateWide,
  compareValues,
  digitsEnd,
  isExact,
  orderOf,
  roundOff,
  roundWide,
  writeDigitsAt,
} from './arithmetic';
import { computeCell, judgeCell, measureCell, textsEnd, UNJUDGED, writeTextsAt } from './cell-steps';
import { compareWithConstant, judgeLacking, longestInnerPart, prepareComparison } from './conditions';
import {
  between,
  cellAt,
  isAbsent,
  isConstant,
  isRead,
  LEFT,
  NULL,
  operandAt,
  rowsUpToLast,
  scaleOf,
  stateOf,
  storeMissing,
  valueAt,
} from './operands';
import { printTime, printVerdict, writeScaled, writeWide } from './print';
import { findByte } from './texts';
import { calculateByClock, calculateTime, countUnits, fromUnixTime, isByClock } from './times';

/** Where the text that the last call wrote ends. */
export let writtenEnd: usize = 0;
/** Where the next row that is left to the host is listed. */
let leftEnd: usize = 0;

function leave(row: u32): void {
  store<u32>(leftEnd, row);
  leftEnd += 4;
}

function computeValue(operation: i32, option: u32, a: usize, b: usize, to: usize): bool {
  if (operation <= REMAINDER) return inline.always(calculate(operation, a, b, to));
  if (operation <= ROUND) {
    if (option !== 0 && scaleOf(b) !== 0) return false;
    return roundOff(operation, a, option === 0 ? 0 : load<i64>(b), to);
  }
  if (operation === FROM_UNIX_TIME) return fromUnixTime(a, to);
  if (operation === TIME_DIFFERENCE) return calculate(SUBTRACT, b, a, to) && countUnits(option, to);
  return inline.always(calculateTime(operation, option, a, to));
}

/** A long value that is not exact here may be infinite, or too long, which makes the row bad even beside a missing one. */
function computeUnusual(operation: i32, option: u32, a: usize, b: usize, to: usize): bool {
  if (!(isExact(a) || isAbsent(a)) || !(isExact(b) || isAbsent(b))) return false;
  if (isAbsent(a) || isAbsent(b)) {
    storeMissing(to);
    return true;
  }
  if (operation <= REMAINDER) return calculateWide(operation, a, b, to);
  const hasPlaces = option !== 0;
  return (
    operation <= ROUND && !(hasPlaces && scaleOf(b) !== 0) && roundWide(operation, a, hasPlaces ? load<i64>(b) : 0, to)
  );
}

function computeValues(count: u32, operation: i32, option: u32, first: u64, second: u64, values: usize): void {
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    if (operation <= MULTIPLY) {
      place = calculateShort(place, last, operation, first, second, values);
      if (place === last) break;
    } else if (isByClock(operation, option)) {
      place = calculateByClock(place, last, operation, option, first, values);
      if (place === last) break;
    }
    const row = load<u32>(place);
    const a = valueAt(first, row);
    const b = valueAt(second, row);
    const to = values + row * VALUE_BYTES;
    if ((stateOf(a) | stateOf(b)) === STATE_READ && inline.always(computeValue(operation, option, a, b, to))) continue;
    if (!computeUnusual(operation, option, a, b, to)) leave(row);
  }
}

/** The host keeps the digits of most long values by their address, so it must copy those. */
function copyValues(count: u32, operand: u64, values: usize): void {
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    const value = valueAt(operand, row);
    v128.store(values + row * VALUE_BYTES, v128.load(value));
    if (isRead(value)) continue;
    if (isAbsent(value)) storeMissing(values + row * VALUE_BYTES);
    else if (scaleOf(value) !== SCALE_IN_TEXT && !isWide(value)) leave(row);
  }
}

/** `passes` has the outcomes that are true, as BELOW, EQUAL and ABOVE. */
function compareAll(count: u32, passes: u32, first: u64, second: u64, verdicts: usize): void {
  const isWithConstant = !isConstant(first) && isConstant(second) && isRead(usize(second));
  if (isWithConstant) prepareComparison(usize(second));
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    if (isWithConstant) {
      place = compareWithConstant(place, last, passes, usize(first), verdicts);
      if (place === last) break;
    }
    const row = load<u32>(place);
    const a = valueAt(first, row);
    const b = valueAt(second, row);
    const scaleAndState: u32 = load<u16>(a + VALUE_SCALE);
    let order: u32;
    if (scaleAndState === u32(load<u16>(b + VALUE_SCALE)) && scaleAndState >> 8 === STATE_READ) {
      order = inline.always(orderOf(load<i64>(a), load<i64>(b)));
    } else if (isAbsent(a) || isAbsent(b)) {
      store<u8>(verdicts + row, UNKNOWN);
      continue;
    } else {
      order = inline.always(compareValues(a, b));
      if (order === 0) leave(row);
    }
    store<u8>(verdicts + row, u32((order & passes) !== 0) * TRUE);
  }
}

function printNumber(value: usize, decimal: u32, to: usize): u64 {
  if (isRead(value)) return between(to, inline.always(writeScaled(load<i64>(value), scaleOf(value), decimal, to)));
  if (isWide(value)) return between(to, writeWide(value, decimal, to));
  if (scaleOf(value) !== SCALE_IN_TEXT) return LEFT;
  const start: usize = load<u32>(value + VALUE_DIGITS);
  const end = start + load<u16>(value + VALUE_TEXT_BYTES);
  return decimal === POINT || findByte(start, end, POINT) === end ? between(start, end) : LEFT;
}

/** `option` is the decimal mark, or whether times are days. */
function printAll(count: u32, operation: i32, option: u32, operand: u64, cells: usize, area: usize): usize {
  let free = area;
  if (operation === PRINT_TIMES) {
    memory.fill(area, 0, MEMO_BYTES);
    free += MEMO_BYTES;
  }
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    const value = valueAt(operand, row);
    let cell = NULL;
    if (operation === PRINT_VERDICTS) cell = printVerdict(load<u8>(usize(operand) + row));
    else if (isAbsent(value)) cell = NULL;
    else if (operation === PRINT_NUMBERS) cell = inline.always(printNumber(value, option, free));
    else cell = isRead(value) ? inline.always(printTime(value, option !== 0, area, free)) : LEFT;
    store<u64>(cells + row * CELL_BYTES, cell);
    if (startOf(cell) === free) free = endOf(cell);
    if (cell === LEFT) leave(row);
  }
  return free;
}

function takeCells(count: u32, operand: u64, cells: usize): void {
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    store<u64>(cells + row * CELL_BYTES, cellAt(operand, row));
  }
}

function computeFromCells(count: u32, operation: i32, option: u32, operands: usize, to: usize): void {
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    if (operation >= LIKE) {
      const verdict = inline.always(judgeCell(operation, option, operands, row));
      store<u8>(to + row, verdict);
      if (verdict === UNJUDGED) leave(row);
    } else if (operation >= LENGTH) inline.always(measureCell(operation, operands, row, to + row * VALUE_BYTES));
    else {
      const cell = computeCell(operation, option, operands, row);
      store<u64>(to + row * CELL_BYTES, cell);
      if (cell === LEFT) leave(row);
    }
  }
}

/** No row is left to the host, so `list` is free for those that may be like the pattern. */
function likeAll(count: u32, parts: usize, operands: usize, verdicts: usize, list: usize): void {
  const operand = operandAt(operands, 0);
  const part = isConstant(operand) ? 0 : longestInnerPart(parts);
  const last = part === 0 ? selectionEnd(count) : judgeLacking(count, usize(operand), part, verdicts, list);
  for (let place = part === 0 ? usize(SELECTION) : list; place < last; place += 4) {
    const row = load<u32>(place);
    store<u8>(verdicts + row, inline.always(judgeCell(LIKE, parts, operands, row)));
  }
}

/**
 * `operands` lists them, and then a zero. What `option` is depends on the operation. New text is written from `area`
 * on. Lists the rows that are left to the host at `leftRows`, and returns how many they are.
 */
export function computeStep(
  count: u32,
  operation: i32,
  option: u32,
  operands: usize,
  to: usize,
  area: usize,
  leftRows: usize,
): u32 {
  leftEnd = leftRows;
  writeDigitsAt(area);
  writeTextsAt(area);
  let end = area;
  const first = operandAt(operands, 0);
  const second = operandAt(operands, 1) === 0 ? first : operandAt(operands, 1);
  if (operation === COPY_VALUES) copyValues(count, first, to);
  else if (u32(operation) <= u32(ZONE_OFFSET)) computeValues(count, operation, option, first, second, to);
  else if (operation === COMPARE_VALUES) compareAll(count, option, first, second, to);
  else if (operation === IS_MISSING) {
    for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
      store<u8>(to + load<u32>(place), isAbsent(valueAt(first, load<u32>(place))) ? TRUE : FALSE);
    }
  } else if (operation >= PRINT_NUMBERS && operation <= PRINT_VERDICTS)
    end = printAll(count, operation, option, first, to, area);
  else if (operation === LIKE) likeAll(count, option, operands, to, leftRows);
  else if (operation === LENGTH) inline.always(computeFromCells(count, LENGTH, 0, operands, to));
  else if (operation === COPY_CELLS) takeCells(count, first, to);
  else if (operation > COPY_CELLS) computeFromCells(count, operation, option, operands, to);
  else unreachable();
  writtenEnd = max(end, max(digitsEnd, textsEnd));
  return u32(leftEnd - leftRows) >> 2;
}

export function sumCellBytes(count: u32, cells: usize): u32 {
  let bytes: usize = 0;
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const bounds = boundsOf(cells, load<u32>(place));
    bytes += endOf(bounds) - startOf(bounds);
  }
  return u32(bytes);
}

/** Copies the cells' text to `area`, so that it outlasts the batch. */
export function keepCells(count: u32, cells: usize, area: usize): void {
  let free = area;
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const cell = cells + load<u32>(place) * CELL_BYTES;
    const bounds = load<u64>(cell);
    if (bounds === NULL) continue;
    const end = copyBytes(startOf(bounds), endOf(bounds), free);
    store<u64>(cell, between(free, end));
    free = end;
  }
}

/** Makes the marked rows' cells null, and clears the marks. */
export function nullMarked(count: u32, cells: usize): void {
  for (let first: u32 = 0, end = rowsUpToLast(count); first < end; first += 16) {
    const marks = v128.load(MARKS + first);
    if (!v128.any_true(marks)) continue;
    v128.store(MARKS + first, i8x16.splat(0));
    for (let lanes = i8x16.bitmask(i8x16.shl(marks, 7)); lanes !== 0; lanes &= lanes - 1) {
      store<u64>(cells + (first + ctz(lanes)) * CELL_BYTES, NULL);
    }
  }
}

/** Marks the rows of a vector of values, or else of cells, that are null. */
export function markNulls(count: u32, vector: usize, hasValues: bool): void {
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    if (hasValues ? isAbsent(vector + row * VALUE_BYTES) : boundsOf(vector, row) === NULL) mark(row);
  }
}

/** How many values are past what a float holds, as the infinite ones are. */
export function countInfinite(count: u32, values: usize): u32 {
  let found: u32 = 0;
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const value = values + load<u32>(place) * VALUE_BYTES;
    found += u32(stateOf(value) === STATE_LONG) & u32(abs(load<f64>(value)) > f64.MAX_VALUE);
  }
  return found;
}
