export { indexBlocks, readAddresses, searchAddresses, takeListItems } from './addresses';
export { fillFilter, insertKeys, markFound, moveSlots, touched } from './hash-table';
export { keepLargeNumbers, markEmptyKeys, needsRespelling, spellBytesAsUuids, spellUuidsAsBytes } from './key-cells';
export { markEmptyCells } from './key-parts';
export {
  fillIndex,
  fillLooseFilter,
  keepMatchingSpelling,
  keepOutcomes,
  locateMatchedKeys,
  markMatches,
  nearestSlot,
  noteTypedKeys,
  searchKeys,
} from './key-search';
export {
  addLookupRows,
  countMatches,
  differingColumn,
  locateLookupCells,
  lookupRowsDiffer,
  markLookupNulls,
  noteLookupCodes,
} from './lookup-rows';
export { loosenHashes } from './loose-keys';
export { keyStart, markCompared, packKey, writeRowKeys } from './row-keys';
export {
  dropRepeatedKeys,
  matchProbes,
  nextCandidate,
  noteTypedCandidates,
  selectCandidates,
  startMatch,
  writeKeyEntries,
  writeProbeEntries,
} from './sorted-keys';
export { takeSawFloat } from './spellings';
export { usualHashesDiffer, writeIntegerKeys, writeUsualKeys } from './usual-keys';
