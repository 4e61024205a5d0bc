/*
 * Node 20 checks the bounds of every memory access on Arm, and a constant offset makes the check dearer. So the loops
 * here and elsewhere walk the selection by address, and load a start and an end together.
 */
import { CELL_BYTES, MARKS, SELECTION } from '../memory-map';
import { equalNibbles, toMask } from './block-masks';
import { copyBytes } from './bytes';

export function selectionEnd(count: u32): usize {
  return SELECTION + (count << 2);
}

/** Whether the selection is all of the first `count` rows. */
function isDense(count: u32): bool {
  return count > 0 && load<u32>(selectionEnd(count - 1)) === count - 1;
}

/** How many rows, from row 0, a loop can take four at a time with no look at the selection. */
export function denseRows(count: u32): u32 {
  return isDense(count) ? count & ~3 : 0;
}

/** Lists the numbers from 0, and up to three more than `count`. */
export function writeCounting(to: usize, count: u32): void {
  const step = i32x4.splat(4);
  let numbers = i32x4(0, 1, 2, 3);
  for (let at = to, end = to + (count << 2); at < end; at += 16) {
    v128.store(at, numbers);
    numbers = i32x4.add(numbers, step);
  }
}

export function boundsOf(cells: usize, row: u32): u64 {
  return load<u64>(cells + row * CELL_BYTES);
}

export function startOf(bounds: u64): usize {
  return usize(bounds);
}

export function endOf(bounds: u64): usize {
  return usize(bounds >> 32);
}

export function storeBounds(cells: usize, row: u32, start: usize, end: usize): void {
  store<u64>(cells + row * CELL_BYTES, u64(start) | (u64(end) << 32));
}

/** Copies the bounds of the selected rows' cells, and perhaps those of others. */
export function copyCells(count: u32, from: usize, to: usize): void {
  const last = selectionEnd(count);
  const rows = load<u32>(last - 4) + 1;
  if (rows < 4 * count) memory.copy(to, from, rows * CELL_BYTES);
  else {
    for (let place: usize = SELECTION; place < last; place += 4) {
      const row = load<u32>(place);
      store<u64>(to + row * CELL_BYTES, boundsOf(from, row));
    }
  }
}

/** Writes the selected rows' cells end to end, and lists how far from the first each one ends. */
export function joinCells(count: u32, cells: usize, ends: usize, to: usize): void {
  let out = to;
  for (let place: usize = 0; place < count << 2; place += 4) {
    const bounds = boundsOf(cells, load<u32>(SELECTION + place));
    out = copyBytes(startOf(bounds), endOf(bounds), out);
    store<u32>(ends + place, out - to);
  }
}

export function mark(row: u32): void {
  store<u8>(MARKS + row, 1);
}

/** As `keepMarked`, where all of the first `count` rows are selected. It takes 64 marks at a time. */
function selectMarked(count: u32): u32 {
  let kept: usize = SELECTION;
  for (let first: u32 = 0; first < count; first += 64) {
    const at: usize = MARKS + first;
    const marks = inline.always(
      equalNibbles(v128.load(at), v128.load(at + 16), v128.load(at + 32), v128.load(at + 48), i8x16.splat(1)),
    );
    let rows = inline.always(toMask(marks)) & (u64.MAX_VALUE >> u64(64 - min<u32>(64, count - first)));
    for (; rows !== 0; rows &= rows - 1, kept += 4) store<u32>(kept, first + u32(ctz(rows)));
  }
  memory.fill(MARKS, 0, count);
  return u32(kept - SELECTION) >> 2;
}

/** Keeps the rows whose mark is `wanted`, clears the marks, and returns how many rows are left. */
export function keepMarked(count: u32, wanted: u32): u32 {
  if (wanted !== 0 && isDense(count)) return selectMarked(count);
  let kept: usize = SELECTION;
  let row: u32 = 0;
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    row = load<u32>(place);
    store<u32>(kept, row);
    kept += usize(u32(load<u8>(MARKS + row)) === wanted) << 2;
  }
  memory.fill(MARKS, 0, row + 1);
  return u32(kept - SELECTION) >> 2;
}
