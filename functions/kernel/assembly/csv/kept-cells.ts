/* A filter and a job often ask for the same column, so the last few that were located in all of a batch's rows are kept. */
import { CELL_BYTES } from '../../memory-map';
import { copyCells } from '../selection';

const KEPT_VECTORS: u32 = 4;
/** The column of each vector, or -1. */
const KEPT_COLUMNS = memory.data(4 * KEPT_VECTORS, 16);

let vectors: usize = 0;
let vectorBytes: usize = 0;
let nextPlace: u32 = 0;

/** `room` has 32 bytes for each row. */
export function forgetCells(rows: u32, room: usize): void {
  vectors = room;
  vectorBytes = rows * CELL_BYTES;
  v128.store(KEPT_COLUMNS, i32x4.splat(-1));
}

/** Fills a cell vector for the selected rows, if the column is kept. */
export function recallCells(count: u32, column: u32, cells: usize): bool {
  const places = i32x4.bitmask(i32x4.eq(v128.load(KEPT_COLUMNS), i32x4.splat(column)));
  if (places !== 0) copyCells(count, vectors + ctz(places) * vectorBytes, cells);
  return places !== 0;
}

export function keepIfWhole(count: u32, column: u32, cells: usize): void {
  if (count * CELL_BYTES !== vectorBytes) return;
  store<u32>(KEPT_COLUMNS + (nextPlace << 2), column);
  memory.copy(vectors + nextPlace * vectorBytes, cells, vectorBytes);
  nextPlace = (nextPlace + 1) % KEPT_VECTORS;
}
