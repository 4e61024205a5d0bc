/* How each step of the finder chooses among its readings of a sample. */
import type { FormatPatch } from '../../../format-question.ts';
import type { SampleRecord } from './sample-records.ts';

/** Whether the job or the sample speaks against a reading. `rivals` are the others that still stand. */
export type Contradiction<Reading> = (reading: Reading, rivals: Reading[]) => boolean;

/** What a step gives in place of an answer. `problem` is about the record, and each patch chooses one reading. */
export interface Doubt {
  doubted: SampleRecord;
  problem: string;
  patches: FormatPatch[];
}

/** Applies each contradiction in turn, unless it would leave no reading. */
export function strikeOut<Reading>(readings: Reading[], contradictions: Contradiction<Reading>[]): Reading[] {
  return contradictions.reduce((left, contradicts) => {
    if (left.length < 2) return left;
    const standing = left.filter((reading, index) => !contradicts(reading, left.toSpliced(index, 1)));
    return standing.length > 0 ? standing : left;
  }, readings);
}
