/*
 * A stage is a list of tasks and a function that runs one. Plan names the first stage. After each, Reduce names the next
 * or writes the result. The state machine and the local threads know nothing else of a run's course.
 */

import pMap from 'p-map';
import type { KeyColumnKinds } from '../keys/sorted/partial-sets.ts';
import { REQUESTS_AT_ONCE } from '../limits.ts';
import { BufferedFile } from '../sort/output-buffer.ts';
import { readJson, readRange } from '../storage/reading.ts';
import type { PinnedFile, Storage } from '../storage/storage.ts';
import type { MergePass } from './merge/pass.ts';
import type { Capacity, Run } from './run.ts';

/** Each has its function in `run-task.ts`. */
export type StageName = KeyStageName | 'scan' | 'rescan' | 'merge' | 'convert' | 'rewrite';

/** Those that come before the scan, where the keys do not fit in memory. */
const KEY_STAGES = ['keys', 'probe', 'gather', 'match'] as const;
type KeyStageName = (typeof KEY_STAGES)[number];

export function isKeyStage({ name }: StageRef): boolean {
  return KEY_STAGES.includes(name as KeyStageName);
}

/** Goes to each of a stage's tasks, and to Reduce once they are done. */
export interface StageRef {
  name: StageName;
  /** Which round of the scan this is, or follows. */
  round: number;
  /** A line for each task, so that a task reads only its own. */
  taskList: PinnedFile;
  taskCount: number;
  /** Only the Merge stage has one. */
  pass?: MergePass;
  /** What the earlier of the key stages have left for Reduce. */
  carried?: PinnedFile | undefined;
  /** Only the Probe stage has them. They decide what a row looks up. */
  keyColumns?: KeyColumnKinds | undefined;
}

export interface TaskRef {
  task: number;
  /** The byte range of the task's line in the task list. */
  at: [number, number];
  /** The state that a scan starts from. Set in repair rounds; in the first round the task guesses. */
  from?: string;
}

export interface Stage {
  status: 'map';
  stage: StageRef;
  tasks: TaskRef[];
  maxConcurrency: number;
  /** How much the tasks will read. */
  bytes: number;
}

export interface TaskList {
  taskList: PinnedFile;
  tasks: TaskRef[];
}

export function stageOf(
  ref: Omit<StageRef, 'taskList' | 'taskCount'>,
  { taskList, tasks }: TaskList,
  { concurrency }: Capacity,
  bytes: number,
): Stage {
  const stage = { ...ref, taskList, taskCount: tasks.length };
  return { status: 'map', stage, tasks, maxConcurrency: concurrency, bytes };
}

/** A task may run twice, even both at once. `onBytes` is told of its progress, and may throw to stop it. */
export type TaskFunction = (
  storage: Storage,
  run: Run,
  stage: StageRef,
  task: TaskRef,
  onBytes?: (bytes: number) => void,
) => Promise<TaskOutcome>;

export interface TaskOutcome {
  bytes: number;
  rows: number;
  /** Whether the task met a fault that is sure to fail the run. Reduce then needs no later task. */
  endsRun?: boolean;
}

/**
 * Any step can run twice, the first attempt finishing late. Each attempt names its files apart, so that it never
 * replaces one that a later step has pinned.
 */
export function attemptPrefix(run: Run, name: string): string {
  return `${run.work}${name}-${Date.now().toString(36)}${Math.random().toString(36).slice(2)}-`;
}

/** `work` has what each task needs to know, as plain data. */
export async function saveTaskList(storage: Storage, prefix: string, work: unknown[]): Promise<TaskList> {
  // Written as it is made, since a million files make a list of several hundred megabytes.
  const file = new BufferedFile(storage, `${prefix}tasks.jsonl`);
  const tasks: TaskRef[] = [];
  const taskList = await file.complete(async () => {
    for (const [task, item] of work.entries()) {
      const start = file.totalBytes;
      file.append(Buffer.from(`${JSON.stringify(item)}\n`));
      tasks.push({ task, at: [start, file.totalBytes] });
      if (file.isFull) await file.flush();
    }
  });
  return { taskList, tasks };
}

/** What `saveTaskList` returned, and the `work` that it was given. */
export async function loadTaskList<Work>(storage: Storage, taskList: PinnedFile): Promise<TaskList & { work: Work[] }> {
  const bytes = await readRange(storage, taskList, 0, taskList.bytes);
  const [tasks, work]: [TaskRef[], Work[]] = [[], []];
  for (let at = 0; at < bytes.length; ) {
    const next = bytes.indexOf('\n', at) + 1;
    tasks.push({ task: tasks.length, at: [at, next] });
    work.push(JSON.parse(bytes.toString('utf8', at, next)));
    at = next;
  }
  return { taskList, tasks, work };
}

/** One task's line of the list. */
export async function loadWork<Work>(storage: Storage, { taskList }: StageRef, { at }: TaskRef): Promise<Work> {
  return JSON.parse((await readRange(storage, taskList, ...at)).toString());
}

/** For the stages that scan no file, whose tasks have one receipt each. Write it last. */
export async function saveReceipt(storage: Storage, stage: StageRef, task: TaskRef, receipt: unknown): Promise<void> {
  await storage.put(receiptLocation(stage, task.task), JSON.stringify(receipt));
}

/** In the order of the tasks. */
export function loadReceipts<Receipt>(storage: Storage, stage: StageRef): Promise<Receipt[]> {
  const load = async (task: number): Promise<Receipt> => {
    const receipt = await readJson<Receipt>(storage, receiptLocation(stage, task));
    if (!receipt) throw new Error(`Task ${task} of the ${stage.name} stage left no receipt.`);
    return receipt;
  };
  return pMap(Array(stage.taskCount).keys(), load, { concurrency: REQUESTS_AT_ONCE });
}

function receiptLocation({ taskList }: StageRef, task: number): string {
  return `${taskList.location}-receipt-${task}`;
}
