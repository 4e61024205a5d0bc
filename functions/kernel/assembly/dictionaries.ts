/* Moves results between the rows of a dictionary column and its items. `codes` has four bytes for each row. */
import { NO_RESULT, SELECTION } from '../memory-map';
import { denseRows, selectionEnd } from './selection';

function codeOf(codes: usize, row: u32): u32 {
  return load<u32>(codes + (row << 2));
}

function isNoResult<Result>(result: Result): bool {
  const everyByte = u64(NO_RESULT) * 0x0101010101010101;
  if (isVector<Result>()) return u64(i64x2.extract_lane(result as v128, 1)) === everyByte;
  return result === (everyByte as Result);
}

/** A true result may look like none, so only then is `known` asked. Returns where the list of new rows then ends. */
function spreadOne<Result>(row: u32, code: u32, known: usize, results: usize, vector: usize, listEnd: usize): usize {
  const result = load<Result>(results + code * sizeof<Result>());
  store<Result>(vector + row * sizeof<Result>(), result);
  if (!inline.always(isNoResult<Result>(result))) return listEnd;
  const wasKnown: usize = load<u8>(known + code);
  store<u8>(known + code, 1);
  store<u32>(listEnd, row);
  return listEnd + 4 - (wasKnown << 2);
}

function spreadEach<Result>(count: u32, codes: usize, known: usize, results: usize, vector: usize, list: usize): u32 {
  let end = list;
  let first: u32 = 0;
  for (const dense = denseRows(count); first < dense; first += 4) {
    const four = v128.load(codes + (first << 2));
    end = inline.always(spreadOne<Result>(first, i32x4.extract_lane(four, 0), known, results, vector, end));
    end = inline.always(spreadOne<Result>(first + 1, i32x4.extract_lane(four, 1), known, results, vector, end));
    end = inline.always(spreadOne<Result>(first + 2, i32x4.extract_lane(four, 2), known, results, vector, end));
    end = inline.always(spreadOne<Result>(first + 3, i32x4.extract_lane(four, 3), known, results, vector, end));
  }
  for (let place = selectionEnd(first), last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    end = inline.always(spreadOne<Result>(row, codeOf(codes, row), known, results, vector, end));
  }
  return u32(end - list) >> 2;
}

/**
 * Gives each selected row the result of its item, of 1, 4, 8 or 16 bytes. Lists at `newRows` the first row of each item
 * whose byte in `known` is not set yet, sets it, and returns how many those are.
 */
export function spreadItemResults(
  count: u32,
  codes: usize,
  known: usize,
  results: usize,
  resultBytes: u32,
  vector: usize,
  newRows: usize,
): u32 {
  if (resultBytes === 1) return spreadEach<u8>(count, codes, known, results, vector, newRows);
  if (resultBytes === 4) return spreadEach<u32>(count, codes, known, results, vector, newRows);
  if (resultBytes === 8) return spreadEach<u64>(count, codes, known, results, vector, newRows);
  return spreadEach<v128>(count, codes, known, results, vector, newRows);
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
