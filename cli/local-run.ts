/* A run on this machine, for the command line and for `rowsift/run`. */

import { closeSync, openSync, readSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { basename } from 'node:path';
import type { DryRun, PlanRequest, Run, Success } from '../functions/engine/run.ts';
import { runJob } from '../functions/engine/run-job.ts';
import { RowsiftError } from '../functions/errors.ts';
import { DEFAULT_MAP_MEMORY_MB, MIB } from '../functions/limits.ts';
import { holdsResult, ownsOutput, releaseOutput, takenOver } from '../functions/output/claim.ts';
import { newDraft } from '../functions/output/draft.ts';
import { readSummary } from '../functions/output/summary.ts';
import { question } from '../functions/question.ts';
import type { Job } from '../functions/schema/job.ts';
import { isMirror } from '../functions/schema/semi-join.ts';
import { settleTimes } from '../functions/schema/settle-times.ts';
import { type Place, resolveFolder } from '../functions/storage/locations.ts';
import { RoutedStorage } from '../functions/storage/routed-storage.ts';
import { isS3, type Storage } from '../functions/storage/storage.ts';
import { finishedRun, type Outcome } from './outcome.ts';
import { Progress, type Watcher } from './progress.ts';
import { savePipes, withScratch } from './scratch.ts';
import { interruptibly, stoppableStorage } from './stopping.ts';
import { runStage } from './threads.ts';

export interface LocalSettings {
  threads?: number;
  mapMemoryMb?: number;
  overwrite?: boolean;
  isFromFlags?: boolean;
}

/** With a progress bar, and stopped by Ctrl-C. */
export function runLocally(job: Job, place: Place, settings: LocalSettings & { quiet: boolean }): Promise<Outcome> {
  const progress = new Progress('bytes', !settings.quiet);
  return interruptibly((signal) =>
    runWatched(job, place, settings, { signal, follow: (position) => progress.follow(position) }).finally(() =>
      progress.stop(),
    ),
  );
}

export async function runWatched(
  written: Job,
  place: Place,
  settings: LocalSettings,
  watcher: Watcher,
): Promise<Outcome> {
  const { threads = availableParallelism(), mapMemoryMb = DEFAULT_MAP_MEMORY_MB, overwrite = false } = settings;
  const job = await settleTimes(written, new Date().toISOString());
  const storage = new RoutedStorage();
  const folder = job.output === undefined ? undefined : resolveFolder(place, job.output);
  if (isMirror(job) && folder === undefined && !job.dryRun) {
    throw question('A mirror is many files, so it needs an output folder.', [{ output: 'mirror/' }], {
      name: 'InvalidJob',
    });
  }
  return withScratch(async (scratch) => {
    // The scratch folder's name is random already, which spares loading node:crypto.
    const id = `${Date.now().toString(36)}-${basename(scratch).slice(-6)}`;
    // In S3 a swap is a second copy, which only an earlier result is worth.
    const draft = folder && !job.dryRun && (overwrite || !isS3(folder)) ? newDraft(folder, id) : undefined;
    const request: PlanRequest = {
      run: {
        id,
        work: scratch,
        output: folder ?? `${scratch}output/`,
        draft,
        isFromFlags: settings.isFromFlags,
        isFolderUnseen: folder === undefined,
      },
      place: await savePipes(job, place, scratch, watcher.signal),
      capacity: { platform: 'local', concurrency: threads, mapMemoryMb },
      reuse: overwrite ? 'any' : 'failed',
    };
    const outcome = await runUntilStopped(storage, job, request, watcher);
    if (outcome.status === 'dry-run') return outcome;
    // An open file outlives its folder, so nothing is left to tidy while a slow reader takes the result.
    const content = folder ? undefined : chunksOf(openSync(outcome.result, 'r'));
    return { ...(await finishedRun(storage, outcome)), folder, content };
  });
}

async function runUntilStopped(
  storage: Storage,
  job: Job,
  request: PlanRequest,
  watcher: Watcher,
): Promise<Success | DryRun> {
  const { run } = request;
  const stoppable = stoppableStorage(storage, watcher.signal, run.output);
  try {
    const running = runJob(stoppable, job, request, (stage) => runStage(stoppable, run, stage, watcher));
    return await Promise.race([running, stoppable.abandoned]);
  } catch (error) {
    await stoppable.close();
    if (job.dryRun || job.output === undefined) throw error;
    if (!watcher.signal.aborted && (await hasLostDraft(storage, run, error))) throw takenOver(run);
    // If the folder cannot be read or tidied either, the first fault is still the one to tell.
    const remains = watcher.signal.aborted ? undefined : await describeRemains(storage, run).catch(() => undefined);
    if (remains && error instanceof Error) error.message += `\n${remains}`;
    await releaseOutput(storage, run).catch(() => undefined);
    throw error;
  } finally {
    // A draft that stays is cleared by the next run.
    if (run.draft) await storage.removeFolder(run.draft).catch(() => undefined);
  }
}

/** A run that takes a folder over removes the draft in it, which its owner then meets as files that vanish. */
async function hasLostDraft(storage: Storage, run: Run, error: unknown): Promise<boolean> {
  const mayBeVanishing = run.draft !== undefined && (!(error instanceof RowsiftError) || error.name === 'InputChanged');
  return mayBeVanishing && !(await ownsOutput(storage, run).catch(() => true));
}

/** A folder that holds a result after a failure could be taken to speak of that failure, or for it. */
async function describeRemains(storage: Storage, run: Run): Promise<string | undefined> {
  if (!(await ownsOutput(storage, run)) || !(await holdsResult(storage, run.output))) return undefined;
  const summary = await readSummary(storage, run.output);
  if (summary && summary.runId !== run.id) {
    return `Nothing was replaced: the result and the report in ${run.output} are those of an earlier run, started at ${summary.startedAt}.`;
  }
  return summary?.status === 'succeeded'
    ? `The run itself succeeded, and its result is in ${run.output}.`
    : `The result in ${run.output} may be an earlier run's.`;
}

/** Each chunk is valid until the next is asked for. */
function* chunksOf(descriptor: number): Iterable<Uint8Array> {
  const buffer = Buffer.allocUnsafe(MIB);
  try {
    for (let count = readSync(descriptor, buffer); count > 0; count = readSync(descriptor, buffer)) {
      yield buffer.subarray(0, count);
    }
  } finally {
    closeSync(descriptor);
  }
}
