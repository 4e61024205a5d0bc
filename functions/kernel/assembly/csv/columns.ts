/*
 * Gives a batch the cells of a column. Long rows have left the cache by the time they are asked for, and each cell would
 * be a miss. So the columns that were asked of most rows in one batch are gathered during the next one's scan: their cells
 * are copied side by side. That also serves a column that a filter and a job both ask for.
 */
import { CELL_BYTES, ROW_CAPACITY, SELECTION } from '../../memory-map';
import { copyBytes } from '../bytes';
import { boundsOf, copyCells, endOf, selectionEnd, startOf, storeBounds, writeCounting } from '../selection';
import { locateFarCells, locateNearCells } from './locate';

/** In such rows each cell of a column has a cache line of its own. */
const LONG_ROW_BYTES: u32 = 64;
/** In shorter rows, or before this column, a walk from the row's start is the quicker way to a cell. */
const FAR_ROW_BYTES: u32 = 160;
const FIRST_FAR_COLUMN: u32 = 3;
const MOST_GATHERED: u32 = 8;
const ASKED = memory.data(4 * MOST_GATHERED);
const GATHERED = memory.data(4 * MOST_GATHERED);

/** Exported so that the loads which make it are not optimised away. */
export let warmedCells: u32 = 0;

let askedCount: u32 = 0;
let gatheredCount: u32 = 0;
let rowCount: u32 = 0;
let ranksPerRow: u32 = 0;
/** On average, in the last text that was indexed to its end. */
let rowBytes: u32 = 0;
/** The gathered columns' cell vectors, how many rows each has room for, and where the next copy goes. */
let vectors: usize = 0;
let mostRows: u32 = 0;
let free: usize = 0;

/** For a text of `length` bytes. `room` needs twice that, and 16 bytes. */
export function startColumns(length: u32, width: u32, room: usize): void {
  gatheredCount = 0;
  for (let place: u32 = 0; place < askedCount; place++) {
    const column = load<u32>(ASKED + (place << 2));
    if (column < width) store<u32>(GATHERED + (gatheredCount++ << 2), column);
  }
  askedCount = rowCount = 0;
  vectors = room;
  mostRows = length / (MOST_GATHERED * CELL_BYTES);
  free = room + length;
  if (gatheredCount > 0) writeCounting(SELECTION, min<u32>(mostRows, ROW_CAPACITY));
}

/** Call it as the index grows to `rows`. `separators` is 0 unless every row has that many, its line end's included. */
export function gatherRows(rows: u32, separators: u32): void {
  const first = rowCount;
  rowCount = rows;
  ranksPerRow = separators;
  if (rows > mostRows) gatheredCount = 0;
  if (gatheredCount === 0) return;
  for (let place: u32 = 0; place < gatheredCount; place++) {
    locateInLongRows(first, rows, load<u32>(GATHERED + (place << 2)), vectorAt(place));
    free = moveCells(vectorAt(place), first, rows, free);
  }
}

export function endColumns(textBytes: u32): void {
  rowBytes = textBytes / max(rowCount, 1);
}

/** Fills a cell vector for the selected rows. */
export function locateCells(count: u32, column: u32, cells: usize): void {
  if (rowBytes < LONG_ROW_BYTES || count === 0) {
    locateNearCells(0, count, column, cells);
    return;
  }
  if (count > rowCount / 2 && askedCount < MOST_GATHERED && placeIn(ASKED, askedCount, column) < 0) {
    store<u32>(ASKED + (askedCount++ << 2), column);
  }
  const place = placeIn(GATHERED, gatheredCount, column);
  if (place >= 0) copyCells(count, vectorAt(place), cells);
  else {
    locateInLongRows(0, count, column, cells);
    warmCells(count, cells);
  }
}

function vectorAt(place: u32): usize {
  return vectors + place * mostRows * CELL_BYTES;
}

function placeIn(list: usize, count: u32, column: u32): i32 {
  let place = i32(count) - 1;
  while (place >= 0 && load<u32>(list + (place << 2)) !== column) place--;
  return place;
}

function locateInLongRows(first: u32, count: u32, column: u32, cells: usize): void {
  if (rowBytes < FAR_ROW_BYTES || column < FIRST_FAR_COLUMN) locateNearCells(first, count, column, cells);
  else locateFarCells(first, count, column, cells, ranksPerRow);
}

/** Each copy keeps its separator, so that no quote follows an empty cell. Returns where the copies end. */
function moveCells(cells: usize, first: u32, rows: u32, to: usize): usize {
  let next = to;
  for (let row = first; row < rows; row++) {
    const bounds = boundsOf(cells, row);
    const length = endOf(bounds) - startOf(bounds);
    v128.store(next, v128.load(startOf(bounds)));
    if (length >= 16) inline.always(copyBytes(startOf(bounds) + 16, endOf(bounds) + 1, next + 16));
    storeBounds(cells, row, next, next + length);
    next += length + 1;
  }
  return next;
}

/** This loop is so short that many of its loads are under way at once. */
function warmCells(count: u32, cells: usize): void {
  let sum: u32 = 0;
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const bounds = boundsOf(cells, load<u32>(place));
    sum += u32(load<u64>(startOf(bounds))) + u32(load<u64>(endOf(bounds)));
  }
  warmedCells = sum;
}
