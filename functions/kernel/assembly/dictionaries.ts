/* Moves results between the rows of a dictionary column and its items. `codes` has four bytes for each row. */
import { NO_RESULT, SELECTION, STATE_MISSING, STATE_READ, VALUE_BYTES, VALUE_SCALE } from '../memory-map';
import { evenBytes } from './block-masks';
import { denseRows, selectionEnd } from './selection';

const FEW_ITEMS: u32 = 128;

function codeOf(codes: usize, row: u32): u32 {
  return load<u32>(codes + (row << 2));
}

function isNoResult<Result>(result: Result): bool {
  const everyByte = u64(NO_RESULT) * 0x0101010101010101;
  if (isVector<Result>()) return u64(i64x2.extract_lane(result as v128, 1)) === everyByte;
  return result === (everyByte as Result);
}

/** Returns where the list of new rows then ends. */
function listIfNew(row: u32, code: u32, known: usize, listEnd: usize): usize {
  const wasKnown: usize = load<u8>(known + code);
  store<u8>(known + code, 1);
  store<u32>(listEnd, row);
  return listEnd + 4 - (wasKnown << 2);
}

/** A true result may look like none, so only then is `known` asked. */
function spreadOne<Result>(row: u32, code: u32, known: usize, results: usize, vector: usize, listEnd: usize): usize {
  const result = load<Result>(results + code * sizeof<Result>());
  store<Result>(vector + row * sizeof<Result>(), result);
  return inline.always(isNoResult<Result>(result)) ? inline.always(listIfNew(row, code, known, listEnd)) : listEnd;
}

/**
 * For the first `count` rows, sixteen at a time, where results are bytes and there are at most FEW_ITEMS. Returns where the
 * list of new rows ends.
 */
function spreadFew(
  count: u32,
  codes: usize,
  size: u32,
  known: usize,
  results: usize,
  vector: usize,
  list: usize,
): usize {
  const none = i8x16.splat(i8(NO_RESULT));
  const sixteens = i8x16.splat(16);
  let end = list;
  for (let first: u32 = 0; first < count; first += 16) {
    const at = codes + (first << 2);
    let places = evenBytes(
      evenBytes(v128.load(at), v128.load(at + 16)),
      evenBytes(v128.load(at + 32), v128.load(at + 48)),
    );
    let found = i8x16.splat(0);
    // A swizzle gives zero for a place past its sixteen bytes.
    for (let part = results; part < results + size; part += 16) {
      found = v128.or(found, i8x16.swizzle(v128.load(part), places));
      places = i8x16.sub(places, sixteens);
    }
    v128.store(vector + first, found);
    if (!v128.any_true(i8x16.eq(found, none))) continue;
    for (let lanes = i8x16.bitmask(i8x16.eq(found, none)); lanes !== 0; lanes &= lanes - 1) {
      const row = first + ctz(lanes);
      end = inline.always(listIfNew(row, codeOf(codes, row), known, end));
    }
  }
  return end;
}

/** It starts with the row at `place` in the selection, and returns where the list of new rows ends. */
function spreadEach<Result>(
  place: u32,
  count: u32,
  codes: usize,
  known: usize,
  results: usize,
  vector: usize,
  list: usize,
): usize {
  let end = list;
  let first = place;
  for (const dense = denseRows(count); first < dense; first += 4) {
    const four = v128.load(codes + (first << 2));
    end = inline.always(spreadOne<Result>(first, i32x4.extract_lane(four, 0), known, results, vector, end));
    end = inline.always(spreadOne<Result>(first + 1, i32x4.extract_lane(four, 1), known, results, vector, end));
    end = inline.always(spreadOne<Result>(first + 2, i32x4.extract_lane(four, 2), known, results, vector, end));
    end = inline.always(spreadOne<Result>(first + 3, i32x4.extract_lane(four, 3), known, results, vector, end));
  }
  for (let at = selectionEnd(first), last = selectionEnd(count); at < last; at += 4) {
    const row = load<u32>(at);
    end = inline.always(spreadOne<Result>(row, codeOf(codes, row), known, results, vector, end));
  }
  return end;
}

/**
 * Gives each selected row the result of its item, of 1, 4, 8 or 16 bytes. Lists at `newRows` the first row of each item
 * whose byte in `known` is not set yet, sets it, and returns how many those are.
 */
export function spreadItemResults(
  count: u32,
  codes: usize,
  size: u32,
  known: usize,
  results: usize,
  resultBytes: u32,
  vector: usize,
  newRows: usize,
): u32 {
  let end: usize;
  if (resultBytes === 1) {
    const done = size <= FEW_ITEMS ? denseRows(count) & ~15 : 0;
    end = spreadFew(done, codes, size, known, results, vector, newRows);
    end = spreadEach<u8>(done, count, codes, known, results, vector, end);
  } else if (resultBytes === 4) end = spreadEach<u32>(0, count, codes, known, results, vector, newRows);
  else if (resultBytes === 8) end = spreadEach<u64>(0, count, codes, known, results, vector, newRows);
  else end = spreadEach<v128>(0, count, codes, known, results, vector, newRows);
  return u32(end - newRows) >> 2;
}

function storeEach<Result>(count: u32, codes: usize, vector: usize, results: usize): void {
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    store<Result>(results + codeOf(codes, row) * sizeof<Result>(), load<Result>(vector + row * sizeof<Result>()));
  }
}

/** Copies each selected row's result to its item. */
export function storeItemResults(count: u32, codes: usize, vector: usize, resultBytes: u32, results: usize): void {
  if (resultBytes === 1) storeEach<u8>(count, codes, vector, results);
  else if (resultBytes === 4) storeEach<u32>(count, codes, vector, results);
  else if (resultBytes === 8) storeEach<u64>(count, codes, vector, results);
  else storeEach<v128>(count, codes, vector, results);
}

/**
 * Gives each selected row its integer's low bits as a code, or `nullCode`, which is a power of two. Widens the `range` of
 * the integers so far, and returns false if two of them could have one code, or a value is no integer.
 */
export function codeIntegers(count: u32, values: usize, range: usize, nullCode: u32, codes: usize): bool {
  let least = load<i64>(range);
  let most = load<i64>(range + 8);
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    const value = v128.load(values + row * VALUE_BYTES);
    const scaleAndState: u32 = i16x8.extract_lane_u(value, u8(VALUE_SCALE >> 1));
    let code = nullCode;
    if (scaleAndState === STATE_READ << 8) {
      const integer = i64x2.extract_lane(value, 0);
      code = u32(integer) & (nullCode - 1);
      least = min(least, integer);
      most = max(most, integer);
    } else if (scaleAndState >> 8 !== STATE_MISSING) return false;
    store<u32>(codes + (row << 2), code);
  }
  v128.store(range, i64x2(least, most));
  return least > most || u64(most - least) < u64(nullCode);
}
