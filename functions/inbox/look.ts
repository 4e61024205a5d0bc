/* What an inbox folder holds right now. Every decision about it starts here, never from what an event says. */
import pMap from 'p-map';
import { type Failure, RowsiftError, toFailure } from '../errors.ts';
import {
  filesOfTables,
  findSources,
  findTableFiles,
  MissingSource,
  type Sources,
  type TableFiles,
} from '../input/sources/sources.ts';
import { MIB } from '../limits.ts';
import type { Job } from '../schema/job.ts';
import type { ListedFile, Storage } from '../storage/storage.ts';
import { type DropFolder, JOB_FILE, placeOf } from './rules/folder.ts';
import { dataBehind, runIdOf } from './rules/request.ts';
import { parseStandingJob, type StandingJob } from './rules/standing-job.ts';

export const LOOKUPS_AT_ONCE = 16;
const MAX_JOB_BYTES = MIB;

/** Why nothing can run. */
export interface Obstacle {
  awaiting?: string[];
  problem?: Failure;
}

export interface Setup extends StandingJob {
  folder: DropFolder;
  tables: TableFiles;
  /** job.json and the files of the keys and lookups. */
  jobFiles: ListedFile[];
  /** A path of `keys` or of a lookup, if it matches nothing yet. */
  awaiting: string[];
}

export interface PinnedRun {
  runId: string;
  job: Job;
  sources: Sources;
}

export async function readSetup(storage: Storage, folder: DropFolder): Promise<Setup | Obstacle> {
  try {
    const jobFile = await storage.stat(folder.jobFile);
    if (!jobFile) return { awaiting: [JOB_FILE] };
    if (jobFile.bytes > MAX_JOB_BYTES) throw new RowsiftError('InvalidJob', `${JOB_FILE} is over 1 MiB. Is it data?`);
    const read = await storage.get(folder.jobFile);
    if (read?.version !== jobFile.version) return await readSetup(storage, folder);

    const standing = await parseStandingJob(read.content, folder);
    const { tables, awaiting } = await findTableFiles(storage, standing.job, placeOf(folder)).then(
      ({ keyFiles, lookupFiles }) => ({ tables: { keyFiles, lookupFiles }, awaiting: [] }),
      (error) =>
        error instanceof MissingSource ? { tables: { keyFiles: [] }, awaiting: [error.path] } : Promise.reject(error),
    );
    return { ...standing, folder, tables, jobFiles: [jobFile, ...filesOfTables(tables)], awaiting };
  } catch (error) {
    return asProblem(error);
  }
}

export async function pinSet(storage: Storage, setup: Setup): Promise<PinnedRun | Obstacle> {
  try {
    const sources = await findSources(storage, setup.job, placeOf(setup.folder));
    // The key files have been looked at again, and the id must stand for the versions that will be read.
    const jobFiles = [setup.jobFiles[0], ...filesOfTables(sources)];
    return { runId: runIdOf(sources.inputs, jobFiles), job: setup.job, sources };
  } catch (error) {
    if (!(error instanceof MissingSource)) return asProblem(error);
    return { awaiting: [...new Set([error.path, ...(await missingInputs(storage, setup))])] };
  }
}

/** Undefined if the file is gone, or is no run of its own under this job, or must wait for the key file. */
export async function pinFile(storage: Storage, setup: Setup, file: string): Promise<PinnedRun | undefined> {
  if (!setup.runsAlone(file) || setup.awaiting.length > 0) return undefined;
  const listed = await storage.stat(setup.folder.inbox + file);
  return listed && fileRun(setup, listed);
}

export function fileRun(setup: Setup, file: ListedFile): PinnedRun {
  return {
    runId: runIdOf([file], setup.jobFiles),
    job: { ...setup.job, input: pathOf(setup, file) },
    sources: { inputs: [file], ...setup.tables },
  };
}

export function pathOf({ folder }: Setup, file: ListedFile): string {
  return file.location.slice(folder.inbox.length);
}

export async function listDataFiles(storage: Storage, setup: Setup): Promise<ListedFile[]> {
  const files: ListedFile[] = [];
  for await (const file of storage.list(setup.folder.inbox)) if (setup.runsAlone(pathOf(setup, file))) files.push(file);
  return files;
}

/** The digests of the data that has a result somewhere below this folder. */
export async function listAnswered(storage: Storage, results: string): Promise<Set<string>> {
  const answered = new Set<string>();
  for await (const { location } of storage.list(results)) {
    const data = dataBehind(location);
    if (data) answered.add(data);
  }
  return answered;
}

/** Finding sources stops at the first path that matches nothing, but users want to see them all. */
async function missingInputs(storage: Storage, { job, folder, awaiting, paths }: Setup): Promise<string[]> {
  const tables = awaiting.length > 0 ? { keys: undefined, lookup: undefined } : {};
  const missing = (input: string): Promise<string[]> =>
    findSources(storage, { ...job, input, ...tables } as Job, placeOf(folder)).then(
      () => [],
      (error) => (error instanceof RowsiftError ? [input] : Promise.reject(error)),
    );
  return (await pMap(paths, missing, { concurrency: LOOKUPS_AT_ONCE })).flat();
}

function asProblem(error: unknown): Obstacle {
  if (error instanceof RowsiftError) return { problem: toFailure(error) };
  throw error;
}
