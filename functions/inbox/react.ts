/* What a changed file in the inbox sets off. Doing it twice, or late, starts nothing new. */

import pMap from 'p-map';
import { OUTPUT_FILES, RESULT_SIGNS } from '../output/files.ts';
import { readSummary } from '../output/summary.ts';
import { folderOf, type ListedFile, type Storage } from '../storage/storage.ts';
import {
  fileRun,
  LOOKUPS_AT_ONCE,
  listAnswered,
  listDataFiles,
  type PinnedRun,
  pathOf,
  pinFile,
  pinSet,
  readSetup,
  type Setup,
} from './look.ts';
import { type DropFolder, dropFolder, filesMeantBy, nameTooLong, outputOf } from './rules/folder.ts';
import {
  dueForNewJob,
  jobDigest,
  lacksResult,
  NEWEST_FILES,
  newestFirst,
  type StartExecution,
} from './rules/request.ts';
import { DRY_RUN_FILE, MAX_RUNS, parseStatus, type RunStatus, type Status, statusOf } from './rules/status.ts';

/** `data` is the data bucket's root, and `key` is as the event gives it. */
export async function reactToChange(storage: Storage, data: string, key: string, start: StartExecution): Promise<void> {
  for (const { name, file } of filesMeantBy(key)) {
    const folder = dropFolder(data, name);
    // Only one of the key's spellings is real. The other must not create a status for a folder that never existed.
    if (!(await storage.stat(folder.statusFile)) && !(await storage.stat(folder.inbox + file))) continue;
    const setup = await readSetup(storage, folder);
    if (!('job' in setup)) await updateStatus(storage, start, folder);
    else if (setup.perFile) await startFiles(storage, setup, file, start);
    else await startSet(storage, setup, file, start);
  }
}

function isJobOrKeys({ folder, holdsKeys }: Setup, file: string): boolean {
  return folder.inbox + file === folder.jobFile || holdsKeys(file);
}

async function startFiles(storage: Storage, setup: Setup, changed: string, start: StartExecution): Promise<void> {
  const startFile = (file: ListedFile): Promise<void> =>
    start({ folder: setup.folder.name, file: pathOf(setup, file), runId: fileRun(setup, file).runId });
  const due = await dueFiles(storage, setup, changed);
  const runnable = due.filter((file) => !nameTooLong(setup.folder, pathOf(setup, file)));
  await pMap(runnable, startFile, { concurrency: LOOKUPS_AT_ONCE });
  await updateStatus(storage, start, setup.folder, changed);
}

async function dueFiles(storage: Storage, setup: Setup, changed: string): Promise<ListedFile[]> {
  const { results } = setup.folder;
  if (setup.awaiting.length > 0) return [];
  if (isJobOrKeys(setup, changed)) {
    const [files, answered] = await Promise.all([listDataFiles(storage, setup), listAnswered(storage, results)]);
    return dueForNewJob(files, answered);
  }
  const file = (await pinFile(storage, setup, changed))?.sources.inputs[0];
  // A result from an earlier job.json is enough here. The event for the new job.json decides which files run again.
  return file && lacksResult(file, await listAnswered(storage, `${results}${changed}/`)) ? [file] : [];
}

async function startSet(storage: Storage, setup: Setup, changed: string, start: StartExecution): Promise<void> {
  const { folder, namedLocations } = setup;
  const named = await Promise.all(namedLocations.map((location) => storage.stat(location)));
  const set = named.length > 0 && named.every(Boolean) ? await pinSet(storage, setup) : undefined;
  // A set of named files starts at once when all are there. Any other set goes with no run id, and the execution waits
  // for quiet and lists it: a listing here, for each file that arrives, would take quadratic time.
  await start({ folder: folder.name, runId: set && 'runId' in set ? set.runId : undefined });
  if (isJobOrKeys(setup, changed) || namedLocations.includes(folder.inbox + changed))
    await updateStatus(storage, start, folder);
}

/*
 * Many functions update one `_status.json` at once. Each reads the file, then looks at the bucket, then writes only if
 * the file is still the one it read. It stops only once the file agrees with a fresh look, its own write included.
 * So whoever stops last has seen the last change, in whatever order the events came.
 *
 * S3 takes only a few conditional writes a second to one key, so in a burst a function gives up after a few tries.
 * It then starts the folder's execution for the current 30 s. When that ends, Finish rebuilds the whole status.
 */

const MAX_LOOKS = 4;

/** Where each file is a run of its own, `file` limits the update to that file's entry, unless the job has changed. */
export async function updateStatus(
  storage: Storage,
  start: StartExecution,
  folder: DropFolder,
  file?: string,
): Promise<void> {
  if (!(await tryUpdateStatus(storage, folder, file))) await start({ folder: folder.name });
}

/** False if the file was too busy. */
export async function tryUpdateStatus(storage: Storage, folder: DropFolder, file?: string): Promise<boolean> {
  for (let looks = 0; looks < MAX_LOOKS; looks++) {
    const stored = await storage.get(folder.statusFile);
    const before = stored?.content.toString() ?? '';
    const after = `${JSON.stringify(await observe(storage, folder, parseStatus(before), file), null, 2)}\n`;
    if (after === before) return true;
    await storage.putIf(folder.statusFile, after, stored?.version);
  }
  return false;
}

async function observe(storage: Storage, folder: DropFolder, stored?: Status, file?: string): Promise<Status> {
  const setup = await readSetup(storage, folder);
  if (!('job' in setup)) return statusOf(setup);
  const jobVersion = jobDigest(setup.jobFiles);
  if (!setup.perFile) {
    const set = await pinSet(storage, setup);
    return statusOf('runId' in set ? { jobVersion, runs: [await observeRun(storage, setup, set)] } : set);
  }
  if (setup.awaiting.length > 0) return statusOf({ awaiting: setup.awaiting });

  if (file === undefined || stored?.jobVersion !== jobVersion) {
    return statusOf({ jobVersion, runs: await observeFiles(storage, setup) });
  }
  const runs = stored.runs.filter((run) => run.file !== file);
  const pinned = await pinFile(storage, setup, file);
  if (pinned) runs.push(await observeRun(storage, setup, pinned));
  return statusOf({ jobVersion, runs });
}

async function observeFiles(storage: Storage, setup: Setup): Promise<RunStatus[]> {
  const files = (await listDataFiles(storage, setup)).sort(newestFirst);
  const failed = files.length > NEWEST_FILES ? await listFailed(storage, setup.folder) : new Set();
  const listed = files.filter(
    (file, rank) =>
      rank < NEWEST_FILES || failed.has(outputOf(setup.folder, fileRun(setup, file).runId, pathOf(setup, file))),
  );
  return pMap(listed.slice(0, MAX_RUNS), (file) => observeRun(storage, setup, fileRun(setup, file)), {
    concurrency: LOOKUPS_AT_ONCE,
  });
}

/** The output folders that have a summary and no result. */
async function listFailed(storage: Storage, folder: DropFolder): Promise<Set<string>> {
  const [ended, succeeded] = [new Set<string>(), new Set<string>()];
  for await (const { location } of storage.list(folder.results)) {
    const output = folderOf(location);
    if (location === output + OUTPUT_FILES.summary) ended.add(output);
    if (RESULT_SIGNS.includes(location.slice(output.length))) succeeded.add(output);
  }
  return new Set([...ended].filter((output) => !succeeded.has(output)));
}

async function observeRun(storage: Storage, setup: Setup, { runId, sources }: PinnedRun): Promise<RunStatus> {
  const [first] = sources.inputs;
  const own = setup.perFile ? { file: pathOf(setup, first), modified: first.modified } : undefined;
  const folder = outputOf(setup.folder, runId, own?.file);
  const run = (state: RunStatus['state']): RunStatus => ({ ...own, runId, state, folder });

  const error = own && nameTooLong(setup.folder, own.file);
  if (error) return { ...run('failed'), error };
  if (setup.job.dryRun && (await storage.stat(folder + DRY_RUN_FILE))) {
    return { ...run('succeeded'), result: folder + DRY_RUN_FILE };
  }
  const summary = await readSummary(storage, folder);
  if (!summary) return run('pending');
  if (summary.error) return { ...run('failed'), error: summary.error };
  return { ...run('succeeded'), result: folder + (summary.result ?? 'result.csv') };
}
