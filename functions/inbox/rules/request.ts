/* What Trigger asks of the state machine. Step Functions starts each name once, which is what absorbs repeated events. */
import { createHash } from 'node:crypto';
import { RESULT_SIGNS } from '../../output/files.ts';
import type { ListedFile } from '../../storage/storage.ts';
import { isFolderName, QUIET_SECONDS } from './folder.ts';

/*
 * A run id is `<time>-<data>-<job>`: when its newest file was dropped, so that a listing ends with the latest run,
 * then a digest of the data's versions, and one of the job's and key file's. The two digests are separate so that a
 * listing of results shows whether this version of a file has had a run, under whichever job.
 */

const RUN_ID = '\\d{8}T\\d{6}Z-([0-9a-f]{16})-[0-9a-f]{8}';

function isRunId(text: string): boolean {
  return new RegExp(`^${RUN_ID}$`).test(text);
}

/** Long enough to tell apart all the files of a folder. */
function dataDigest(data: ListedFile[]): string {
  return digestOf(data).slice(0, 16);
}

/** `jobFiles` are job.json and any key file. */
export function jobDigest(jobFiles: ListedFile[]): string {
  return digestOf(jobFiles).slice(0, 8);
}

export function runIdOf(data: ListedFile[], jobFiles: ListedFile[]): string {
  const newest = [...data, ...jobFiles].reduce((latest, { modified }) => (modified > latest ? modified : latest), '');
  return `${newest.slice(0, 19).replace(/[-:]/g, '')}Z-${dataDigest(data)}-${jobDigest(jobFiles)}`;
}

/** The time counts as well as the ETag, so that dropping the same bytes again runs them again. */
function digestOf(files: ListedFile[]): string {
  const hash = createHash('sha256');
  for (const { location, version, modified } of files) hash.update(JSON.stringify([location, version, modified]));
  return hash.digest('hex');
}

/* Which files to run, where each file is a run of its own. */

/** How many files a new job or key file runs again, although they have a result. */
export const NEWEST_FILES = 100;

const RESULT_PATH = new RegExp(`(?:^|/)${RUN_ID}/(?:${RESULT_SIGNS.join('|').replaceAll('.', '\\.')})$`);

export function newestFirst(a: { location: string; modified: string }, b: typeof a): number {
  if (a.modified !== b.modified) return a.modified > b.modified ? -1 : 1;
  return a.location > b.location ? -1 : 1;
}

/** The digest of the data that a result came from. Undefined if the location is not a result's. */
export function dataBehind(location: string): string | undefined {
  return RESULT_PATH.exec(location)?.[1];
}

/** A result for an earlier version of the file does not count. `answered` holds what `dataBehind` gave. */
export function lacksResult(file: ListedFile, answered: Set<string>): boolean {
  return !answered.has(dataDigest([file]));
}

export function dueForNewJob(files: ListedFile[], answered: Set<string>): ListedFile[] {
  return files.toSorted(newestFirst).filter((file, rank) => rank < NEWEST_FILES || lacksResult(file, answered));
}

export interface DropRequest {
  /** The name of the inbox folder. It sets the run's scope, which nothing in job.json can widen. */
  folder: string;
  /** The path of a file that is a run of its own. */
  file?: string;
  /** The run that Trigger found due. Absent to have the whole folder looked at, once it is quiet. */
  runId?: string;
}

export type StartExecution = (request: DropRequest) => Promise<void>;

interface ExecutionStart {
  name: string;
  input: { drop: DropRequest };
}

/** A request with no run id is started once for each window of time. */
export function executionFor(drop: DropRequest, nowMs: number): ExecutionStart {
  const occasion = drop.runId ?? Math.floor(nowMs / (QUIET_SECONDS * 1000));
  const digest = createHash('sha256')
    .update(JSON.stringify([drop.folder, drop.file, occasion]))
    .digest('hex');
  const readable = [drop.folder, drop.file].flatMap((name) => name?.match(/[A-Za-z0-9]+/g) ?? []).join('-');
  return { name: `${`drop-${readable}`.slice(0, 50)}-${digest.slice(0, 24)}`, input: { drop } };
}

/** Undefined for any other input, which is then read as a job. Every field is checked, as anyone could have typed it. */
export function dropRequestIn(input: unknown): DropRequest | undefined {
  if (typeof input !== 'object' || input === null || 'job' in input || !('drop' in input)) return undefined;
  const { folder, file, runId } = (input.drop ?? {}) as Record<string, unknown>;
  if (typeof folder !== 'string' || !isFolderName(folder)) return undefined;
  if (runId === undefined) return file === undefined ? { folder } : undefined;
  if (typeof runId !== 'string' || !isRunId(runId)) return undefined;
  if (file === undefined) return { folder, runId };
  return typeof file === 'string' && !/(^|\/)\./.test(file) ? { folder, file, runId } : undefined;
}

/*
 * When a set may run. An execution looks at the folder when it starts, and up to twice more, 30 s apart. It runs as soon
 * as two looks in a row agree. Modified times would not do: a multipart upload is dated from its start, not its end.
 *
 * All the events of one 30 s window start the same execution, and its second look comes after that window has closed, so
 * it sees all their changes. A later change starts a later execution. So this one can safely give up, and a steady stream
 * of files does not pile up waiting executions.
 */

const MAX_LOOKS = 3;

export interface Look {
  count: number;
  /** The run that the folder would give. Null while a file is awaited. */
  runId: string | null;
}

export function afterLook(runId: string | null, last: Look | undefined): 'run' | 'give up' | Look {
  if (runId === last?.runId) return runId === null ? 'give up' : 'run';
  const count = (last?.count ?? 0) + 1;
  return count < MAX_LOOKS ? { count, runId } : 'give up';
}
