/* The Match stage, whose tasks each take a range of hashes, and the Gather stage that comes first where segments are many. */

import { BOUND_BYTES, withHashFences } from '../../keys/sorted/key-sorter.ts';
import { type Matched, type MatchRequest, matchProbes } from '../../keys/sorted/match-probes.ts';
import { KIB, MIB } from '../../limits.ts';
import type { MergeUsage } from '../../output/stage-costs.ts';
import { bytesIn, type Segment } from '../../sort/entries.ts';
import { mergeToFile } from '../../sort/merge.ts';
import { slicesFor } from '../../sort/ranges.ts';
import type { Storage } from '../../storage/storage.ts';
import type { Capacity } from '../run.ts';
import { attemptPrefix, loadWork, saveReceipt, type TaskFunction } from '../stage.ts';

/** A smaller read costs more, in requests or in seeks, than merging the segments once more. */
const LEAST_SLICE_BYTES = { lambda: MIB, local: 32 * KIB };

export interface GatherWork {
  segments: Segment[];
  /** Whether they are sorted by hash, and not by key. */
  isHashed: boolean;
}

export type GatherReceipt = { segments: Segment[]; usage: MergeUsage };
export type MatchReceipt = Omit<Matched, 'writtenBytes'> & { usage: MergeUsage };

/** Hashes are even, and neither side repeats an entry within a segment, so equal ranges are equal work whatever the keys. */
export function divideMatch(
  { keys, probes, ...shared }: Omit<MatchRequest, 'range' | 'leastSliceBytes'>,
  count: number,
  { platform }: Capacity,
): MatchRequest[] {
  const boundAt = (place: number): string | undefined => {
    const bound = Buffer.alloc(BOUND_BYTES);
    bound.writeUInt32BE(Math.floor(((place % count) / count) * 2 ** (8 * BOUND_BYTES)));
    return place % count === 0 ? undefined : bound.toString('latin1');
  };
  return Array.from({ length: count }, (_, task) => {
    const range = { from: boundAt(task), below: boundAt(task + 1) };
    const leastSliceBytes = LEAST_SLICE_BYTES[platform];
    return { range, keys: slicesFor(keys, range), probes: slicesFor(probes, range), ...shared, leastSliceBytes };
  });
}

export const runGatherTask = taskOf(
  ({ segments }: GatherWork) => segments,
  async (storage, { segments, isHashed }, scratch) => {
    const merged = await mergeToFile(storage, segments, { scratch });
    return { segments: isHashed ? withHashFences(merged) : merged, writtenBytes: bytesIn(merged) };
  },
);

export const runMatchTask = taskOf(({ keys, probes }: MatchRequest) => [...keys, ...probes], matchProbes);

/** What `merge` returns goes into the receipt, with what the task took. */
function taskOf<Work>(
  segmentsOf: (work: Work) => Segment[],
  merge: (storage: Storage, work: Work, scratch: string) => Promise<{ writtenBytes: number }>,
): TaskFunction {
  return async (storage, run, stage, task, onBytes) => {
    const startedAt = Date.now();
    const work = await loadWork<Work>(storage, stage, task);
    const { writtenBytes, ...left } = await merge(storage, work, attemptPrefix(run, `${stage.name}-${task.task}`));
    const read = segmentsOf(work);
    const usage = { passes: 0, tasks: 1, slices: read.length, writtenBytes, seconds: (Date.now() - startedAt) / 1000 };
    await saveReceipt(storage, stage, task, { ...left, usage });
    onBytes?.(bytesIn(read));
    return { bytes: bytesIn(read), rows: 0 };
  };
}
