/* Writes the selected rows by a recipe, as lines of the result or as entries of a segment. */
import {
  ENTRY_HEADER_BYTES,
  FLAG_OTHER_DELIMITER,
  FLAG_WHOLE_ROW,
  PART_BYTES,
  PART_COPY,
  PART_END,
  PART_KEY_END,
  PART_LIST_ITEM,
  PART_PROJECTION,
  PART_ROW,
  ROW_BOUNDS,
  SELECTION,
} from '../../memory-map';
import { byteAt, COMMA, compareKeys, copyBytes, isBlank, LF, QUOTE } from '../bytes';
import { rewriteCell } from '../cells';
import { locateRow } from '../csv/records';
import { writeKeyPart } from '../keys/key-parts';
import { boundsOf, endOf, selectionEnd, startOf } from '../selection';

/** How many entries the last `writeEntries` wrote. */
export let entriesWritten: u32 = 0;

function copyCell(cells: usize, row: u32, to: usize): usize {
  const bounds = boundsOf(cells, row);
  return copyBytes(startOf(bounds), endOf(bounds), to);
}

function writeVectorCell(cells: usize, row: u32, delimiter: u32, to: usize): usize {
  const bounds = boundsOf(cells, row);
  return rewriteCell(startOf(bounds), endOf(bounds), delimiter, to);
}

/**
 * A projection is, in 32-bit fields: the result's delimiter, flags, how many of the row's indexed cells are needed, the
 * address of room for their starts, and the number of columns. Then each column has two: its place among the indexed
 * cells, or -1 and the address of a cell vector. With neither, the cell is empty.
 */
function writeProjection(projection: usize, row: u32, to: usize): usize {
  const delimiter = load<u32>(projection);
  const mayHoldDelimiter = (load<u32>(projection, 4) & FLAG_OTHER_DELIMITER) !== 0;
  const starts: usize = load<u32>(projection, 12);
  const columns = load<u32>(projection, 16);
  locateRow(row, load<u32>(projection, 8), starts);
  let end = to;
  let firstCellEnd = to;
  for (let index: u32 = 0; index < columns; index++) {
    if (index > 0) store<u8>(end++, delimiter);
    const column = load<i32>(projection + (index << 3), 20);
    if (column >= 0) {
      const cellStart: usize = load<u32>(starts + (column << 2));
      const cellEnd: usize = load<u32>(starts + (column << 2), 4) - 1;
      const mayNeedQuotes = mayHoldDelimiter && byteAt(cellStart) !== QUOTE;
      end = mayNeedQuotes ? rewriteCell(cellStart, cellEnd, delimiter, end) : copyBytes(cellStart, cellEnd, end);
    } else {
      const cells: usize = load<u32>(projection + (index << 3), 24);
      if (cells !== 0) end = writeVectorCell(cells, row, delimiter, end);
    }
    if (index === 0) firstCellEnd = end;
  }
  if ((load<u32>(projection, 4) & FLAG_WHOLE_ROW) === 0 || !isBlank(to, end, delimiter)) return end;
  // Readers pass over a blank record, so its first cell gets quotes.
  memory.copy(firstCellEnd + 2, firstCellEnd, end - firstCellEnd);
  memory.copy(to + 1, to, firstCellEnd - to);
  store<u8>(to, QUOTE);
  store<u8>(firstCellEnd + 1, QUOTE);
  return end + 2;
}

function writePart(part: usize, row: u32, to: usize): usize {
  const vector: usize = load<u32>(part, 4);
  switch (load<i32>(part)) {
    case PART_ROW:
      return inline.always(copyCell(ROW_BOUNDS, row, to));
    case PART_PROJECTION:
      return writeProjection(vector, row, to);
    case PART_LIST_ITEM:
      return writeVectorCell(vector, row, COMMA, to);
    default:
      return writeKeyPart(part, row, to);
  }
}

/** The recipe has one part. Returns where the lines end. */
export function writeLines(count: u32, recipe: usize, to: usize): usize {
  let end = to;
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    end = writePart(recipe, load<u32>(place), end);
    store<u8>(end++, LF);
  }
  return end;
}

/** Returns where the entries end. With a `limit` key, rows past it are left out, and those at it unless `keepEqual`. */
export function writeEntries(
  count: u32,
  recipe: usize,
  to: usize,
  limit: usize,
  limitLength: usize,
  keepEqual: bool,
): usize {
  let entry = to;
  let written: u32 = 0;
  for (let place: usize = SELECTION, last = selectionEnd(count); place < last; place += 4) {
    const row = load<u32>(place);
    const key = entry + ENTRY_HEADER_BYTES;
    let end = key;
    let part = recipe;
    for (; load<u32>(part) !== PART_KEY_END; part += PART_BYTES) {
      if (load<u32>(part) === PART_COPY) end = copyCell(load<u32>(part, 4), row, end);
      else end = writeKeyPart(part, row, end);
    }
    const keyEnd = end;
    if (limitLength !== 0 && compareKeys(key, limit, min(keyEnd - key, limitLength)) >= i32(keepEqual)) continue;
    for (part += PART_BYTES; load<u32>(part) !== PART_END; part += PART_BYTES)
      end = inline.always(writePart(part, row, end));
    store<u32>(entry, keyEnd - key);
    store<u32>(entry, end - keyEnd, 4);
    entry = end;
    written++;
  }
  entriesWritten = written;
  return entry;
}
