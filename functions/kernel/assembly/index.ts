export { copyMemory, fillMemory } from './bulk-memory';
export { touchedSum } from './cache';
export { parsedEnd, parsedLineEnds } from './cells';
export { locateCells, warmedCells } from './csv/columns';
export {
  countLineEnds,
  indexCrlfRows,
  indexedEnd,
  indexedLineEnds,
  indexOtherRows,
  indexRecords,
  indexUsualRows,
  isSurelyUtf8,
} from './csv/records';
export { sawNonAscii, scanAndListBlocks, scanBareBlocks, scanBlocks } from './csv/separators';
export { quoteStrayCells, strayCells } from './csv/stray-quotes';
export { findJoinedRows, findRepeatsAndComments, mayRepeatTop } from './csv/suspects';
export { keepOddBlocks } from './csv/utf8-blocks';
export { codeIntegers, spreadItemResults, storeItemResults } from './dictionaries';
export { calculateShort } from './expr/arithmetic';
export { computeStep, countInfinite, keepCells, markNulls, nullMarked, sumCellBytes, writtenEnd } from './expr/compute';
export { compareWithConstant, judgeLacking } from './expr/conditions';
export { changeVerdicts, fillVerdicts, joinVerdicts, judgeMarked, markVerdicts } from './expr/operands';
export { markHolding } from './expr/texts';
export { calculateByClock } from './expr/times';
export { makeJsonCells, makeJsonLines, markJsonNulls } from './json/cells';
export { capturedBytes, capturedTwice, findNamedValues, wantJsonPaths } from './json/paths';
export { passJsonValue, readJsonRecords, rowWithOtherMember, spannedLines } from './json/records';
export { findJsonStops, jsonFault, jsonFaultAt } from './json/tokens';
export * from './keys/index';
export * from './logs/cells';
export { amissField, findLogStops, readLogLines } from './logs/lines';
export * from './parquet/index';
export { copyCells, joinCells, keepMarked, writeCounting } from './selection';
export {
  addToGroups,
  endGroup,
  groupsWritten,
  isGroupTooLong,
  listsBegun,
  listValues,
  longestList,
  noteValues,
  prepareGroups,
} from './sort/groups';
export { lastMerged, mergeEntries, startMerge } from './sort/merge';
export { entriesWritten, writeEntries, writeLines } from './sort/output';
export { gatherEntries, sortEntries, sortScratchBytes, warmed } from './sort/sort';
export * from './totals/index';
export { readDates } from './values/dates';
export { addRoughly, keepRoughlyBetween, readNumbers } from './values/numbers';
export { countInState, newTemplate, readByOutline, readShortByOutline } from './values/outlines';
export { startZstdFrame, unpackZstdBlock } from './zstd/blocks';
export { finishZstdHash, hashZstdStripes } from './zstd/checksum';

/** Where the module's own constants end. The memory map must start past them. */
export const constantsEnd: usize = __data_end;
