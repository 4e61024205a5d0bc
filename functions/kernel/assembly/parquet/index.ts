export { packBlock, snappyReached, unpackLz4, unpackSnappy } from './codecs';
export {
  distinctEnd,
  findExtremes,
  indexValues,
  leastValue,
  mostValue,
  plainBytes,
  writeBooleans,
  writeLevels,
  writePlain,
  writeRuns,
} from './encode';
export {
  addPrefixes,
  fetchedAhead,
  joinStreams,
  placeByLengths,
  readBits,
  readByteArrays,
  readDeltas,
  readRuns,
} from './encodings';
export { clearBloomBits, hasScalar, mayHoldAny } from './leftovers';
export {
  countEqual,
  gatherCells,
  gatherValues,
  locateScalars,
  longestScalar,
  markNullEntries,
  sumOf,
} from './lists';
export { presenceOfLevels, readPresence, spreadIndices } from './presence';
export { writeScalarCells } from './scalar-cells';
export { compareDoubles, readIntegers, readScalarValues } from './scalar-values';
export { keepOddTexts, locateBytes, markEmptyScalars, rewriteTexts, surveyTexts } from './text-cells';
export { indexRowGroups, listFields } from './thrift';
