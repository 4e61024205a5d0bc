/*
 * Whether a key set will fit. A key file's size says little, as its keys may repeat or be filtered out, so Plan always
 * starts on the set. It gives up once the set passes its limit, or earlier where it plainly will.
 */
import type { Batch } from '../../batch/batch.ts';
import { sumOf } from '../../sum.ts';
import { estimateKeys, type KeyFile, keysInSample } from '../key-file.ts';
import type { KeyFileContent } from '../key-reader.ts';

/** Shares of the limit: how large the set is when it is first judged, and how much it grows between two judgements. */
const FIRST_JUDGED = 1 / 4;
const STEP = 1 / 16;
/** A forecast is rough, and a set that would have fitted loses time by being sorted. */
const MARGIN = 1.5;

interface Position {
  /** The share of the key files that has been read. */
  progress: number;
  offeredKeys: number;
  keys: number;
  bytes: number;
}

export class Forecast {
  readonly #limitBytes: number;
  readonly #expected: { rows: number; textBytes: number | undefined };
  readonly #read = { rows: 0, textBytes: 0, offeredKeys: 0 };
  #last: { file?: KeyFileContent; rows: number } = { rows: 0 };
  #judged: Position = { progress: 0, offeredKeys: 0, keys: 0, bytes: 0 };

  constructor(keyFile: KeyFile, limitBytes: number) {
    const { keys, textBytes } = estimateKeys(keyFile);
    this.#limitBytes = limitBytes;
    this.#expected = { rows: keys, textBytes };
  }

  /** Takes each batch once its keys are in the set, with the set's count and size. */
  isTooLarge(batch: Batch, file: KeyFileContent, keys: number, bytes: number): boolean {
    const [read, expected, earlier, limit] = [this.#read, this.#expected, this.#judged, this.#limitBytes];
    // A scanner's tally starts anew with each file.
    read.rows += batch.tally.read - (file === this.#last.file ? this.#last.rows : 0);
    this.#last = { file, rows: batch.tally.read };
    read.textBytes += batch.textBytes;
    read.offeredKeys += batch.count;
    if (bytes > limit) return true;
    if (bytes - earlier.bytes < STEP * limit) return false;
    const progress = expected.textBytes ? read.textBytes / expected.textBytes : read.rows / expected.rows;
    this.#judged = { progress, offeredKeys: read.offeredKeys, keys, bytes };
    if (bytes < FIRST_JUDGED * limit) return false;
    const atThisPace = bytes + ((bytes - earlier.bytes) * (1 - progress)) / (progress - earlier.progress);
    // Where keys recur at random, the share of rows that repeat one is the share of all keys that have been seen.
    const repeatShare = 1 - (keys - earlier.keys) / (read.offeredKeys - earlier.offeredKeys);
    return Math.min(atThisPace, bytes / repeatShare) > MARGIN * limit;
  }
}

/** For a dry run: the set's size, going by how the sample's keys repeat, if `where` drops no row. */
export function likelySetBytes(keyFile: KeyFile): number {
  const { content } = keyFile;
  const { keys: rows, bytes } = estimateKeys(keyFile);
  const sample = content ? keysInSample(content.sampled, content.keyColumns).map((key) => key.join('\0')) : [];
  // In a sorted file a key's rows follow one another, and say nothing of how many other keys there are.
  const unrepeated = sample.filter((key, row) => key !== sample[row - 1]);
  const counts = new Map<string, number>();
  for (const key of unrepeated) counts.set(key, (counts.get(key) ?? 0) + 1);
  const [once, twice] = [1, 2].map((times) => sumOf([...counts.values()], (count) => Number(count === times)));
  // Chao's estimator of how many kinds there are.
  const kinds = counts.size + (once === 0 ? 0 : once ** 2 / (2 * twice));
  return bytes * Math.min(kinds / rows, unrepeated.length / sample.length || 0);
}
