export { keepNearBest, keepNearText, keepPresent, leastNearBest } from './best-values';
export { addExtremes, addExtremeTexts, readPicked } from './extremes';
export { keepNearTie, writeGroupCells, writePickedCells, writeRankKeys, writeTotalCells } from './group-rows';
export { warmAccumulators, warmedGroups } from './groups';
export { indexKeys, keepNewKeys, numberKeys } from './key-table';
export { lastMergedEntry, leftAddendsEnd, mergeGroups } from './merge-groups';
export { listedEnd, listPercentileValues, pickPercentiles } from './percentiles';
export {
  countDistinctValues,
  countEqualValues,
  noteSpellings,
  spillDistinctValues,
  spillGroups,
  spillLongValues,
  spillPercentileValues,
} from './spill';
export { addCounts, addSums, addToOneSum, readCounts, readSums } from './sums';
export {
  joinCodes,
  packDistinctValues,
  packWords,
  valuesAsKeys,
  wordsFromCells,
  wordsFromIds,
  wordsFromKeys,
  wordsFromValues,
} from './words';
