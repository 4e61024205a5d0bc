/*
 * What is too much for the reducer goes through the Merge stage, in one pass or several. A pass does one of three things:
 *
 * - `gather` merges neighbouring segments into longer ones.
 * - `combine` and `reduce` do the job's step of that name, each task for one range of keys.
 *
 * This file has what the passes hand each other, all plain data.
 */
import type { Failure } from '../../errors.ts';
import type { MergeUsage } from '../../output/stage-costs.ts';
import type { Ranking } from '../../output/summary.ts';
import type { KeyRange, Segment } from '../../sort/entries.ts';
import type { PinnedFile } from '../../storage/storage.ts';

export type MergeStep = 'combine' | 'reduce';

/** Travels with the stage. */
export interface MergePass {
  /** The step that the pass does, or gathers for. */
  step: MergeStep;
  gathers: boolean;
  decimal: '.' | ',';
  /** What the passes before this one took. */
  earlier: MergeUsage;
}

/** A line of the task list. */
export interface MergeWork {
  segments: Segment[];
  keyFileSegments: Segment[];
  keys?: KeyRange;
}

export interface WrittenRows {
  file: PinnedFile;
  rows: number;
  ranking?: Ranking;
}

export interface MergeReceipt {
  /** What a pass leaves, unless it reduces. */
  segments: Segment[];
  /** The rows of a pass that reduces, as the result has them. */
  part?: WrittenRows;
  failure?: Failure;
  usage: MergeUsage;
}
