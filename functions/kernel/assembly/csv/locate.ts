/* Finds a column's cells for the selection's places from `first` up to `count`, by the index of the last text that was scanned. */
import { CELL_BYTES, ROW_BOUNDS } from '../../memory-map';
import { boundsOf, selectionEnd, startOf, storeBounds } from '../selection';
import {
  base,
  bitmap,
  blockOfRank,
  nextSeparator,
  offsetOfRank,
  rankBefore,
  ranks,
  separatorBits,
  WORD_BITS,
} from './ranks';

/** Clears the lowest `count` of the set bits, up to seven. A loop would take longer to start than to run. */
function withoutLowest(bits: u64, count: u32): u64 {
  if (count === 0) return bits;
  let left = count & 1 ? dropLowest(bits) : bits;
  if (count & 2) left = dropLowest(dropLowest(left));
  if (count & 4) left = dropLowest(dropLowest(dropLowest(dropLowest(left))));
  return left;
}

function dropLowest(bits: u64): u64 {
  return bits & (bits - 1);
}

/** Walks the bitmap from each row's start. */
export function locateNearCells(first: u32, count: u32, column: u32, cells: usize): void {
  const start = base;
  const bitmapStart = bitmap;
  for (let place = selectionEnd(first), last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    let offset = u32(startOf(boundsOf(ROW_BOUNDS, row)) - start);
    let cellStart = offset;
    let bits = inline.always(separatorBits(bitmapStart, offset));
    // One of the first cells usually ends within these bits, and then they need not be counted.
    if (column - 1 < 8) {
      const before = inline.always(withoutLowest(bits, column - 1));
      const after = dropLowest(before);
      if (after !== 0) {
        storeBounds(cells, row, start + offset + u32(ctz(before)) + 1, start + offset + u32(ctz(after)));
        continue;
      }
    }
    if (column !== 0) {
      let left = column;
      for (let here = u32(popcnt(bits)); here < left; here = u32(popcnt(bits))) {
        left -= here;
        offset += WORD_BITS;
        bits = inline.always(separatorBits(bitmapStart, offset));
      }
      for (; left > 1; left--) bits = dropLowest(bits);
      cellStart = offset + u32(ctz(bits)) + 1;
      bits = dropLowest(bits);
    }
    while (bits === 0) {
      offset += WORD_BITS;
      bits = inline.always(separatorBits(bitmapStart, offset));
    }
    storeBounds(cells, row, start + cellStart, start + offset + u32(ctz(bits)));
  }
}

/**
 * Goes straight to each cell by the ranks, since in long rows a walk's length cannot be predicted. `ranksPerRow` is 0 if
 * rows differ in that. Each step is a long chain of instructions, so it has a loop of its own, in which several rows overlap.
 */
export function locateFarCells(first: u32, count: u32, column: u32, cells: usize, ranksPerRow: u32): void {
  const start = base;
  const bitmapStart = bitmap;
  const ranksStart = ranks;
  const last = selectionEnd(count);
  for (let place = selectionEnd(first); place < last; place += 4) {
    const row = load<u32>(place);
    const rowStart = u32(startOf(boundsOf(ROW_BOUNDS, row)) - start);
    const before = ranksPerRow !== 0 ? row * ranksPerRow : inline.always(rankBefore(bitmapStart, ranksStart, rowStart));
    const rank = before + column - 1;
    storeBounds(cells, row, inline.always(blockOfRank(ranksStart, rank, rowStart >> 6)), rank);
  }
  for (let place = selectionEnd(first); place < last; place += 4) {
    const cell = cells + load<u32>(place) * CELL_BYTES;
    const blockAndRank = load<u64>(cell);
    const before = inline.always(offsetOfRank(bitmapStart, ranksStart, u32(blockAndRank >> 32), u32(blockAndRank)));
    storeBounds(cell, 0, start + before + 1, start + inline.always(nextSeparator(bitmapStart, before + 1)));
  }
}
