/*
 * Some scans only find out what to read, and leave the writing to a rescan: a top-N over a columnar format notes where
 * its best rows lie, and fetches their other columns once it is known which of them rank in the end.
 */
import pMap from 'p-map';
import { fromFailure } from '../../errors.ts';
import type { RowPlace } from '../../jobs/job-logic.ts';
import { logicFor } from '../../jobs/logic-for.ts';
import { REQUESTS_AT_ONCE } from '../../limits.ts';
import { segmentsOf } from '../../sort/entries.ts';
import { readJson } from '../../storage/reading.ts';
import type { Storage } from '../../storage/storage.ts';
import { sumOf } from '../../sum.ts';
import type { Run } from '../run.ts';
import { attemptPrefix, type Stage, type StageRef, saveTaskList, stageOf } from '../stage.ts';
import { type Piece, RESCAN_RECEIPT, type Receipt, startsMidFile } from '../work-files.ts';
import type { Reduction, TaskAttempt } from './receipts.ts';

/** Returns the stage if it is still to come. Afterwards it gives each of `proven` the output of its rescan. */
export async function rescan({ storage, run, plan, proven, finished }: Reduction): Promise<Stage | undefined> {
  if (finished.name !== 'scan') return takeOutputs(storage, run, proven, finished);
  const prefix = attemptPrefix(run, 'rescan');
  const segments = proven.flatMap(({ partial, stretches }) => segmentsOf(partial, stretches));
  const notes = proven.map((attempt) => attempt.notes);
  const wanted = await (await logicFor(plan.job)).rowsToRescan?.({ storage, segments, scratch: prefix }, notes);
  const chosen = proven
    .map((attempt) => ({ attempt, pieces: wanted ? piecesWith(wanted, attempt) : attempt.pieces }))
    .filter(({ pieces }) => pieces.length > 0);
  if (chosen.length === 0) return takeOutputs(storage, run, proven, finished);
  const work = chosen.map(({ pieces }) => pieces);
  const { taskList, tasks } = await saveTaskList(storage, prefix, work);
  const refs = chosen.map(({ attempt: { task, pieces, span } }, place) => ({
    at: tasks[place].at,
    task,
    from: startsMidFile(pieces) ? span?.from : undefined,
  }));
  const bytes = sumOf(chosen, ({ attempt }) => attempt.bytes);
  return stageOf({ name: 'rescan', round: finished.round }, { taskList, tasks: refs }, plan.capacity, bytes);
}

function piecesWith(wanted: RowPlace[], { task, pieces }: TaskAttempt): Piece[] {
  const own = wanted.filter((place) => place.task === task);
  if (own.length === 0) return [];
  return pieces.flatMap((piece) => {
    const rows = own.flatMap((place) => (place.file === piece.index ? place.start : [])).sort((a, b) => a - b);
    return rows.length > 0 ? { ...piece, rows } : [];
  });
}

async function takeOutputs(storage: Storage, run: Run, proven: TaskAttempt[], finished: StageRef): Promise<undefined> {
  const stored = new Set<string>();
  for await (const { location } of storage.list(run.work, { prefix: RESCAN_RECEIPT })) stored.add(location);
  const load = async ({ task }: TaskAttempt): Promise<Receipt | undefined> => {
    const location = `${run.work}${RESCAN_RECEIPT}${task}`;
    return stored.has(location) ? readJson<Receipt>(storage, location) : undefined;
  };
  const receipts = await pMap(proven, load, { concurrency: REQUESTS_AT_ONCE });
  for (const [place, attempt] of proven.entries()) {
    const { partial, stretches = [], notes, bytes = 0, startedAt = 0, endedAt = 0, failure } = receipts[place] ?? {};
    if (failure) throw fromFailure(failure);
    Object.assign(attempt, { partial, stretches, notes, bytes: attempt.bytes + bytes, rescanMs: endedAt - startedAt });
  }
  if (finished.name === 'rescan' && stored.size < finished.taskCount)
    throw new Error('A task of the rescan left no receipt.');
}
