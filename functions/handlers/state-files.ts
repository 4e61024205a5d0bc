/* The small JSON files that the handlers leave in a run's scratch folder, for each other and for the state machine. */

import { posix } from 'node:path';
import type { Run } from '../engine/run.ts';
import type { Stage, StageRef } from '../engine/stage.ts';
import { readJson } from '../storage/reading.ts';
import { addressOf, type PinnedFile, type Storage } from '../storage/storage.ts';
import { STATE_FILES } from './names.ts';

export function writeRecord(storage: Storage, work: string, name: string, value: unknown): Promise<PinnedFile> {
  return storage.put(work + STATE_FILES + name, JSON.stringify(value));
}

export function readRecord<T>(storage: Storage, work: string, name: string): Promise<T | undefined> {
  return readJson(storage, work + STATE_FILES + name);
}

/** The input of the Map state and of Reduce. The tasks go by reference, since there can be 10,000 of them. */
export interface MapState {
  status: 'map';
  run: Run;
  stage: StageRef;
  /** In the work bucket: the tasks, as a JSON array. */
  tasksKey: string;
  maxConcurrency: number;
}

export async function toMapState(
  storage: Storage,
  run: Run,
  { stage, tasks, maxConcurrency }: Stage,
): Promise<MapState> {
  // The tasks point into one attempt's task list, so they are named for it.
  const name = `${posix.parse(stage.taskList.location).name}-${stage.round}.json`;
  const { location } = await writeRecord(storage, run.work, name, tasks);
  // To Step Functions zero means no limit.
  return { status: 'map', run, stage, tasksKey: addressOf(location).Key, maxConcurrency: Math.max(1, maxConcurrency) };
}
