/* Lists of 32-bit levels, lengths and indices, and the scalars that they lead to. */
import { CELL_BYTES, MARKS, SELECTION, VALUE_BYTES, VALUE_STATE } from '../../memory-map';
import { endOf, selectionEnd, startOf } from '../selection';

export function sumOf(list: usize, count: u32): f64 {
  let sum: u64 = 0;
  for (let at = list, end = list + (count << 2); at < end; at += 4) sum += load<u32>(at);
  return f64(sum);
}

export function sumOfLanes(lanes: v128): i32 {
  const halves = i32x4.add(lanes, v128.shuffle<u64>(lanes, lanes, 1, 0));
  return i32x4.extract_lane(halves, 0) + i32x4.extract_lane(halves, 1);
}

export function countEqual(list: usize, count: u32, wanted: u32): u32 {
  const end = list + (count << 2);
  let lanes = i32x4.splat(0);
  let at = list;
  for (; at + 16 <= end; at += 16) lanes = i32x4.sub(lanes, i32x4.eq(v128.load(at), i32x4.splat(wanted)));
  let equal: u32 = sumOfLanes(lanes);
  for (; at < end; at += 4) equal += u32(load<u32>(at) === wanted);
  return equal;
}

/** Lists the address of each wanted entry's scalar, or 0 for a null. `wanted` rises, and has their numbers less `shift`. */
export function locateScalars(
  wanted: usize,
  count: u32,
  shift: i32,
  indices: usize,
  nullIndex: u32,
  scalars: usize,
  size: u32,
  to: usize,
): void {
  if (indices === 0) {
    const first = i32x4.splat(scalars + shift * size);
    for (let at: usize = 0; at < count << 2; at += 16) {
      v128.store(to + at, i32x4.add(first, i32x4.mul(v128.load(wanted + at), i32x4.splat(size))));
    }
    return;
  }
  if (count > 0 && load<u32>(wanted + ((count - 1) << 2)) - load<u32>(wanted) === count - 1) {
    const first = indices + ((load<u32>(wanted) + shift) << 2);
    for (let at: usize = 0; at < count << 2; at += 16) {
      const four = v128.load(first + at);
      const addresses = i32x4.add(i32x4.splat(scalars), i32x4.mul(four, i32x4.splat(size)));
      v128.store(to + at, v128.andnot(addresses, i32x4.eq(four, i32x4.splat(nullIndex))));
    }
    return;
  }
  for (let at: usize = 0; at < count << 2; at += 4) {
    const index = load<u32>(indices + ((load<u32>(wanted + at) + shift) << 2));
    store<u32>(to + at, (scalars + index * size) & (u32(index === nullIndex) - 1));
  }
}

/** Marks the wanted rows that are null. The arguments are as in `locateScalars`. */
export function markNullEntries(wanted: usize, count: u32, shift: i32, indices: usize, nullIndex: u32): void {
  for (let at = wanted, end = wanted + (count << 2); at < end; at += 4) {
    const row = load<u32>(at);
    // Nulls come at random, so no branch depends on them.
    const isNull = u32(load<u32>(indices + ((row + shift) << 2)) === nullIndex);
    store<u8>(MARKS + row, load<u8>(MARKS + row) | isNull);
  }
}

/** Gives each selected row the cell that `table` has for its code, and returns the size of those cells. */
export function gatherCells(count: u32, codes: usize, table: usize, cells: usize): f64 {
  let bytes: u64 = 0;
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    const bounds = load<u64>(table + load<u32>(codes + (row << 2)) * CELL_BYTES);
    store<u64>(cells + row * CELL_BYTES, bounds);
    bytes += endOf(bounds) - startOf(bounds);
  }
  return f64(bytes);
}

/** The same for values, each read or missing. Returns how many are missing. */
export function gatherValues(count: u32, codes: usize, table: usize, values: usize): u32 {
  let missing: u32 = 0;
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    const value = v128.load(table + load<u32>(codes + (row << 2)) * VALUE_BYTES);
    v128.store(values + row * VALUE_BYTES, value);
    missing += u32(i8x16.extract_lane_u(value, u8(VALUE_STATE)) !== 0);
  }
  return missing;
}

/** The length of the longest of these byte arrays. */
export function longestScalar(scalars: usize, count: u32): u32 {
  let longest: u32 = 0;
  for (let at = scalars, end = scalars + (count << 3); at < end; at += 8) {
    longest = max(longest, load<u32>(at, 4) - load<u32>(at));
  }
  return longest;
}

/** Where a scalar's bytes start and end. A `size` of 0 stands for byte arrays. */
export function scalarBounds(scalar: usize, size: u32): u64 {
  return size === 0 ? load<u64>(scalar) : u64(scalar) | (u64(scalar + size) << 32);
}
