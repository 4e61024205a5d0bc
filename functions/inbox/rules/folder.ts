import type { Failure } from '../../errors.ts';
import type { Place } from '../../storage/locations.ts';

/** Folders of the data bucket. The construct needs these names too. */
export const INBOX = 'inbox/';
export const INBOX_RESULTS = 'results/inbox/';
export const JOB_FILE = 'job.json';
export const STATUS_FILE = '_status.json';

/** How long a dropped set must stay unchanged before it runs. */
export const QUIET_SECONDS = 30;

const MAX_NAME_BYTES = 900;

/** One folder of the inbox, and the locations that go with it. */
export interface DropFolder {
  name: string;
  inbox: string;
  jobFile: string;
  results: string;
  statusFile: string;
}

export function isFolderName(name: string): boolean {
  return !name.includes('/') && !['', '.', '..'].includes(name);
}

/** `data` is the data bucket's root. */
export function dropFolder(data: string, name: string): DropFolder {
  const inbox = `${data}${INBOX}${name}/`;
  const results = `${data}${INBOX_RESULTS}${name}/`;
  return { name, inbox, jobFile: inbox + JOB_FILE, results, statusFile: results + STATUS_FILE };
}

export function placeOf(folder: DropFolder): Place {
  return { base: folder.inbox, jobFile: folder.jobFile, confined: true };
}

/** `file` is a path below the folder, for a file that is a run of its own. */
export function outputOf(folder: DropFolder, runId: string, file?: string): string {
  return `${folder.results}${file === undefined ? '' : `${file}/`}${runId}/`;
}

/** Why a file cannot be a run of its own, if its results' keys would pass S3's 1,024 bytes. */
export function nameTooLong(folder: DropFolder, file: string): Failure | undefined {
  if (Buffer.byteLength(folder.name + file) <= MAX_NAME_BYTES) return undefined;
  const message = `The names of the folder and the file are over ${MAX_NAME_BYTES} bytes together. Drop it under a shorter one.`;
  return { name: 'LimitPassed', message };
}

/**
 * The dropped files that an event's key may mean. AWS does not say whether EventBridge form-encodes keys as S3's
 * other notifications do, so both spellings are given. Looking at a file that has not changed does no harm.
 */
export function filesMeantBy(key: string): { name: string; file: string }[] {
  return [...new Set([key, formDecoded(key)])].flatMap((reading) => {
    if (!reading.startsWith(INBOX) || reading.endsWith('/')) return [];
    const [name, ...below] = reading.slice(INBOX.length).split('/');
    return isFolderName(name) && below.length > 0 ? [{ name, file: below.join('/') }] : [];
  });
}

function formDecoded(key: string): string {
  try {
    return decodeURIComponent(key.replaceAll('+', ' '));
  } catch {
    return key;
  }
}
