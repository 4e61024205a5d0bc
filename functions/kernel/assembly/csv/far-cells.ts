/* Goes straight to a column's cells by the ranks, since in long rows a walk's length cannot be predicted. */
import { CELL_BYTES, ROW_BOUNDS, SELECTION } from '../../memory-map';
import { boundsOf, selectionEnd, startOf, storeBounds } from '../selection';
import { blockOfRank, nextSeparator, offsetOfRank, rankBefore } from './ranks';

/**
 * `ranksPerRow` is 0 unless every row has that many separators, its line end's included. Each step is a long chain of
 * instructions, so it has a loop of its own, in which several rows overlap. The first passes its results in `cells`.
 */
export function locateFarCells(
  count: u32,
  column: u32,
  cells: usize,
  start: usize,
  bitmap: usize,
  ranks: usize,
  ranksPerRow: u32,
): void {
  const last = selectionEnd(count);
  for (let place: usize = SELECTION; place < last; place += 4) {
    const row = load<u32>(place);
    const rowStart = u32(startOf(boundsOf(ROW_BOUNDS, row)) - start);
    const before = ranksPerRow !== 0 ? row * ranksPerRow : inline.always(rankBefore(bitmap, ranks, rowStart));
    const rank = before + column - 1;
    storeBounds(cells, row, inline.always(blockOfRank(ranks, rank, rowStart >> 6)), rank);
  }
  for (let place: usize = SELECTION; place < last; place += 4) {
    const cell = cells + load<u32>(place) * CELL_BYTES;
    const blockAndRank = load<u64>(cell);
    const offset = inline.always(offsetOfRank(bitmap, ranks, u32(blockAndRank >> 32), u32(blockAndRank))) + 1;
    storeBounds(cell, 0, start + offset, start + inline.always(nextSeparator(bitmap, offset)));
  }
}
