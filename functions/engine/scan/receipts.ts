/* Reduce's first step: gather the receipts, prove the boundaries, and turn spans into line numbers. */

import pMap from 'p-map';
import type { Cut, Span } from '../../input/input-format.ts';
import { REQUESTS_AT_ONCE } from '../../limits.ts';
import { readJson } from '../../storage/reading.ts';
import type { PinnedFile, Storage } from '../../storage/storage.ts';
import { sumOf } from '../../sum.ts';
import type { Capacity, Run } from '../run.ts';
import { loadTaskList, type Stage, type StageRef, stageOf } from '../stage.ts';
import {
  attemptName,
  endsScan,
  type Piece,
  RECEIPT,
  type Receipt,
  type RunPlan,
  type ScanEnd,
  startsMidFile,
} from '../work-files.ts';

/*
 * A task that starts mid-file may have to guess which of two states it starts in: for CSV, between records or inside
 * quotes. A file's first task knows. So if each task began in the state that the one before ended in, every guess was
 * right.
 *
 * Where the chain breaks, round two runs from the other state each unproven task whose guess differs from the end state
 * before it, and round three every unproven task that has run once. Then each has run from both, so there is no fourth.
 */

export interface Attempt {
  /** Absent if the attempt says nothing of states: no record starts in its range, or it could not be read. */
  span?: Pick<Span, 'from' | 'to' | 'otherFrom'>;
  /** If this attempt is the right one, the run fails and later tasks do not matter. */
  endsRun: boolean;
}

export interface ProofTask<T extends Attempt> {
  startsMidFile: boolean;
  /** The guess first. */
  attempts: T[];
}

export interface Proof<T> {
  /** The right attempt of each task, up to one that ends the run. Only of use if there is nothing to repair. */
  proven: T[];
  repairs: { task: number; from: string }[];
}

export function proveBoundaries<T extends Attempt>(tasks: ProofTask<T>[], round: number): Proof<T> {
  const proof: Proof<T> = { proven: [], repairs: [] };
  /** Undefined at a file's start, where a task needs no guess. */
  let state: string | undefined;
  let isProven = true;
  for (const [task, { startsMidFile, attempts }] of tasks.entries()) {
    if (!startsMidFile) [state, isProven] = [undefined, true];
    const right: T | undefined = attempts.find(({ span }) => !span || (isProven && span.from === (state ?? span.from)));
    if (right) {
      proof.proven.push(right);
      if (right.endsRun) break;
      state = right.span?.to ?? state;
      continue;
    }
    const guess = attempts[0].span as NonNullable<Attempt['span']>;
    if (attempts.length === 1 && guess.otherFrom !== undefined && (round > 1 || guess.from !== state)) {
      proof.repairs.push({ task, from: guess.otherFrom });
    }
    [state, isProven] = [guess.to, false];
  }
  return proof;
}

/** A receipt with its task. */
export type Attempted<Ended extends ScanEnd, Part> = Ended & {
  task: number;
  pieces: Part[];
  endsRun: boolean;
  /** What to add to the attempt's line numbers, once it is proven. */
  lineOffset: number;
};

export interface TaskAttempt extends Attempted<Receipt, Piece> {
  /** How long its rescan took. */
  rescanMs?: number;
}

export interface Attempts<Attempt = TaskAttempt> {
  all: Attempt[];
  /** In input order, up to one that ends the run. */
  proven: Attempt[];
  taskCount: number;
}

/** What Reduce has to make the result from, once the scan is proven. `finished` is the stage that has just ended. */
export interface Reduction {
  storage: Storage;
  run: Run;
  plan: RunPlan;
  proven: TaskAttempt[];
  finished: StageRef;
}

const LAST_ROUND = 3;

/**
 * The attempts at the tasks of a stage that scans files, or else the repair round that must come first: the tasks that may have
 * misread their start, from their other state. `receipts` is what the names of the stage's receipts start with.
 */
export async function gatherAttempts<Ended extends ScanEnd = Receipt, Part extends { cut?: Cut } = Piece>(
  storage: Storage,
  run: Run,
  finished: StageRef,
  { taskList, capacity }: { taskList: PinnedFile; capacity: Capacity },
  receipts = RECEIPT,
): Promise<Attempts<Attempted<Ended, Part>> | Stage> {
  const { round } = finished;
  const { tasks, work: pieces } = await loadTaskList<Part[]>(storage, taskList);
  const prefix = run.work + receipts;
  const repaired = new Set<string>();
  if (round > 1) {
    for await (const { location } of storage.list(run.work, { prefix: receipts }))
      repaired.add(location.slice(prefix.length));
  }

  const load = async (task: number, name: string): Promise<Attempted<Ended, Part>[]> => {
    const receipt = await readJson<Ended>(storage, prefix + name);
    if (!receipt) return [];
    return [{ ...receipt, task, pieces: pieces[task], endsRun: endsScan(receipt), lineOffset: 0 }];
  };
  const chain = await pMap(
    tasks,
    async ({ task }) => {
      const attempts = await load(task, attemptName({ task }));
      // A task that guessed its start may have a second receipt, from a repair round that started it in the other state.
      const from = attempts[0]?.span?.otherFrom;
      const other = attemptName({ task, from });
      if (from !== undefined && repaired.has(other)) attempts.push(...(await load(task, other)));
      return { startsMidFile: startsMidFile(pieces[task]), attempts };
    },
    { concurrency: REQUESTS_AT_ONCE },
  );

  // Once a task has ended the run, later ones may never have been started.
  const missing = chain.findIndex(({ attempts }) => attempts.length === 0);
  const { proven, repairs } = proveBoundaries(missing < 0 ? chain : chain.slice(0, missing), round);
  if (missing >= 0 && !proven.at(-1)?.endsRun) throw new Error(`Map task ${missing} left no receipt in ${run.work}.`);
  if (repairs.length > 0 && round >= LAST_ROUND) throw new Error(`Map task ${repairs[0].task} left no second receipt.`);
  if (repairs.length > 0) {
    const cuts = repairs.flatMap(({ task }) => pieces[task][0].cut ?? []);
    const again = repairs.map(({ task, from }) => ({ ...tasks[task], from }));
    const bytes = sumOf(cuts, ({ start, end }) => end - start);
    return stageOf({ ...finished, round: round + 1 }, { taskList, tasks: again }, capacity, bytes);
  }
  let line = 0;
  for (const attempt of proven) {
    attempt.lineOffset = chain[attempt.task].startsMidFile ? line : 0;
    line = attempt.lineOffset + (attempt.span?.endLine ?? 0);
  }
  return { all: chain.flatMap(({ attempts }) => attempts), proven, taskCount: tasks.length };
}
