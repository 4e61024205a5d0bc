import type { ParquetExports } from './parquet-exports.ts';
import type { ParserExports } from './parser-exports.ts';

/** What `assembly/index.ts` exports. Addresses and flags are numbers, and an address past 2 GiB comes back negative. */
export interface KernelExports extends ParquetExports, ParserExports {
  memory: { buffer: ArrayBuffer; grow(pages: number): number };

  indexRecords(
    start: number,
    end: number,
    scratch: number,
    delimiter: number,
    quoting: number,
    width: number,
    cellCount: number,
    firstPairs: number,
  ): number;
  indexedEnd: { value: number };
  indexedLineEnds: { value: number };
  sawNonAscii: { value: number };
  quoteStrayCells(start: number, end: number, to: number, shifts: number, delimiter: number, quoting: number): number;
  strayCells: { value: number };
  mayRepeatTop(start: number, end: number, profile: number): number;
  findRepeatsAndComments(profile: number, to: number): number;
  findJoinedRows(count: number, delimiter: number, width: number, to: number): number;
  countLineEnds(start: number, end: number): number;
  locateCells(count: number, column: number, cells: number): void;

  readNumbers(count: number, cells: number, values: number, decimal: number, thousands: number): number;
  readDates(count: number, cells: number, values: number): number;
  readByOutline(from: number, count: number, cells: number, values: number, table: number): number;
  newTemplate: { value: number };
  countInState(count: number, values: number, state: number): number;
  readAddresses(count: number, cells: number, role: number, addresses: number): number;

  computeCells(count: number, operation: number, option: number, operands: number, cells: number, area: number): number;
  sumCellBytes(count: number, cells: number): number;

  markHolding(count: number, cells: number, test: number, list: number, listEnd: number, scratch: number): void;
  indexBlocks(ranges: number, count: number, index: number): void;
  markInRanges(count: number, addresses: number, ranges4: number, index: number, ranges6: number, count6: number): void;
  markEmptyCells(count: number, cells: number, scratch: number): void;
  markCompared(count: number, recipe: number, area: number, bound: number, length: number, wanted: number): void;
  markFound(count: number, table: number): void;
  keepMarked(count: number, wanted: number): number;
  keepNearBest(
    count: number,
    values: number,
    sign: number,
    heap: number,
    size: number,
    slack: number,
    kept: number,
  ): number;
  leastNearBest: { value: number };
  addRoughly(count: number, values: number, total: number): void;
  keepRoughlyBetween(count: number, values: number, low: number, high: number): number;

  writeRowKeys(count: number, recipe: number, area: number): number;
  packKey(start: number, end: number, row: number): number;
  insertKeys(rows: number, count: number, table: number): void;
  moveSlots(oldStart: number, oldEnd: number, table: number): void;
  fillFilter(table: number): void;

  addCounts(count: number, field: number): void;
  addSums(count: number, values: number): number;
  addExtremes(count: number, values: number, sign: number): void;
  writeTotalEntries(table: number, to: number): number;
  countValues(start: number, end: number, groupColumns: number, to: number): number;
  prepareFold(
    fold: number,
    columns: number,
    per: number,
    flags: number,
    minCount: number,
    share: number,
    whole: number,
  ): void;
  limitFold(key: number, keyLength: number, keepEqual: number, low: number, high: number): void;
  foldTotals(open: number, start: number, end: number, to: number): number;
  foldedEnd: { value: number };
  foldedCount: { value: number };
  foldStop: { value: number };

  writeLines(count: number, recipe: number, to: number): number;
  writeEntries(count: number, recipe: number, to: number, limit: number, length: number, keepEqual: number): number;
  entriesWritten: { value: number };
  sortScratchBytes(count: number): number;
  sortEntries(start: number, count: number, scratch: number, latestFirst: number): void;
  gatherEntries(index: number, count: number, to: number): number;
  startMerge(cursors: number, count: number, tree: number): void;
  mergeEntries(cursors: number, count: number, tree: number, to: number, limit: number): number;
  lastMerged: { value: number };

  noteValues(count: number, cells: number, table: number, lists: number, to: number): number;
  longestList: { value: number };
  listsBegun: { value: number };
  listValues(start: number, end: number, table: number, lists: number, entries: number, entriesEnd: number): number;
  prepareGroups(open: number, keyColumns: number, isSpelled: number, delimiter: number, maxRowBytes: number): void;
  addToGroups(start: number, end: number, to: number): number;
  endGroup(to: number): number;
  groupsWritten: { value: number };
  isGroupTooLong: { value: number };
}

/** What `assembly/host.ts` declares. */
export interface KernelHost {
  writeOddText(start: number, end: number, to: number, flags: number): number;
  writeLongNumberKey(values: number, row: number, to: number): number;
  writeLiteral(values: number, row: number, to: number): number;
}

/** The part of the WebAssembly global that is used. Its full types come only with the DOM's. */
export interface WebAssemblyApi {
  Module: new (binary: Uint8Array) => object;
  Instance: new (module: object, imports: { host: KernelHost }) => { exports: KernelExports };
}
