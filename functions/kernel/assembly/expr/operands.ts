/* How a step reaches a row's operands, and the results that a text operation can have besides a text's bounds. */
import { MARKS, STATE_MISSING, STATE_READ, VALUE_SCALE, VALUE_STATE } from '../../memory-map';
import { NULL_CELL, OPERAND_BYTES, UNCHANGED } from '../../operations';
import { selectionEnd } from '../selection';

/** The host is to compute the row. */
export const LEFT: u64 = 1;
/** Both point at a zero, as the byte at an empty cell must not be a quote. */
export const EMPTY: u64 = 0;
export const NULL: u64 = u64(NULL_CELL) | (u64(NULL_CELL) << 32);

/** Just short of 2^63, by more than a float's error. */
const ROOM: f64 = 9.2233e18;

/** Whether the product fits 64 bits. */
export function fits(a: i64, b: i64): bool {
  return abs(f64(a) * f64(b)) < ROOM;
}

export function between(start: usize, end: usize): u64 {
  return start < end ? u64(start) | (u64(end) << 32) : EMPTY;
}

/** The listed operand in that place, or zero past the last. */
export function operandAt(operands: usize, place: u32): u64 {
  return load<u64>(operands + place * OPERAND_BYTES);
}

export function isConstant(operand: u64): bool {
  return operand >> 32 === 0;
}

export function valueAt(operand: u64, row: u32): usize {
  return usize(operand) + ((row & u32(operand >> 32)) << 4);
}

export function cellAt(operand: u64, row: u32): u64 {
  return load<u64>(usize(operand) + ((row & u32(operand >> 32)) << 3));
}

export function stateOf(value: usize): u32 {
  return load<u8>(value + VALUE_STATE);
}

export function scaleOf(value: usize): u32 {
  return load<u8>(value + VALUE_SCALE);
}

export function isRead(value: usize): bool {
  return stateOf(value) === STATE_READ;
}

/** An unreadable value counts too: its row has a cause already. */
export function isAbsent(value: usize): bool {
  return (stateOf(value) & STATE_MISSING) !== 0;
}

export function storeMissing(value: usize): void {
  store<u64>(value, 0);
  store<u64>(value + VALUE_SCALE, STATE_MISSING << 8);
}

/*
 * Works on verdicts sixteen rows at a time, up to the last selected row. What the other rows get does not matter.
 */

export function rowsUpToLast(count: u32): u32 {
  return count === 0 ? 0 : load<u32>(selectionEnd(count - 1)) + 1;
}

function lookUp(table: v128, verdicts: usize): v128 {
  return i8x16.swizzle(table, v128.and(v128.load(verdicts), i8x16.splat(0x0f)));
}

export function fillVerdicts(count: u32, verdicts: usize, verdict: u32): void {
  memory.fill(verdicts, u8(verdict), rowsUpToLast(count));
}

/** Gives the marked rows one verdict and the others another, which may be UNCHANGED, and clears the marks. */
export function judgeMarked(count: u32, verdicts: usize, ifMarked: u32, otherwise: u32): void {
  for (let row: u32 = 0, end = rowsUpToLast(count); row < end; row += 16) {
    const others = otherwise === UNCHANGED ? v128.load(verdicts + row) : i8x16.splat(i8(otherwise));
    const isUnmarked = i8x16.eq(v128.load(MARKS + row), i8x16.splat(0));
    v128.store(verdicts + row, v128.bitselect(others, i8x16.splat(i8(ifMarked)), isUnmarked));
    v128.store(MARKS + row, i8x16.splat(0));
  }
}

/** `table` is the address of a byte for each verdict: what it is to become. */
export function changeVerdicts(count: u32, from: usize, table: usize, to: usize): void {
  const changes = v128.load(table);
  for (let row: u32 = 0, end = rowsUpToLast(count); row < end; row += 16)
    v128.store(to + row, lookUp(changes, from + row));
}

/** For `keepMarked`, which must come next: `table` has a one for each verdict to mark. */
export function markVerdicts(count: u32, verdicts: usize, table: usize): void {
  changeVerdicts(count, verdicts, table, MARKS);
  v128.store(MARKS + rowsUpToLast(count), i8x16.splat(0));
}

export function joinVerdicts(count: u32, from: usize, isAnd: bool, to: usize): void {
  for (let row: u32 = 0, end = rowsUpToLast(count); row < end; row += 16) {
    const added = v128.and(v128.load(from + row), i8x16.splat(0x0f));
    v128.store(to + row, isAnd ? v128.and(v128.load(to + row), added) : v128.or(v128.load(to + row), added));
  }
}
