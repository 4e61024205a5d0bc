import pMap from 'p-map';
import { RowsiftError } from '../../errors.ts';
import { MAX_FILES, REQUESTS_AT_ONCE } from '../../limits.ts';
import { addressOf, isS3, type ListedFile, type PinnedFile, type Storage } from '../../storage/storage.ts';
import type { PassedOverFile } from './passed-over.ts';

/** What a manifest says of the delimited files that it lists. */
export interface ListedColumns {
  names: string[];
  delimiter?: string;
  /** The index of a column whose cells are URL-encoded. */
  encoded?: number;
}

export interface InputFile extends ListedFile {
  columns?: ListedColumns;
}

export interface NamedFile {
  /** The file's name as messages and the summary give it. */
  name: string;
  file: PinnedFile;
}

/** `end` is where the folder's location ends. */
export type Partitions = ReadonlyMap<string, { name: string; cell: string; end: number }>;

export function tooManyFiles(): RowsiftError {
  const problem = `The input has more than ${MAX_FILES.toLocaleString('en-US')} files, the limit for one run.`;
  return new RowsiftError('LimitPassed', `${problem} Narrow "input" or "exclude", or run it in parts.`);
}

export function passOver(
  { location, bytes, version }: PinnedFile,
  folder: string,
  reason: PassedOverFile['reason'],
): PassedOverFile {
  return { location, bytes, version, reason, below: location.slice(folder.length) };
}

/** With this many files in one bucket, a listing is tried first: it gives a thousand for each request. */
const LEAST_TO_LIST = 500;
/** A listing that passes more objects than this for each one that is wanted is slower than asking for each. */
const MOST_LISTED_PER_FILE = 5;

/** Undefined where there is no such file, and an error where access is refused. */
export type Pinned = ListedFile | RowsiftError | undefined;

/** Finds the size and version of files that are named one by one. */
export async function pinFiles(storage: Storage, locations: string[]): Promise<Pinned[]> {
  const buckets = new Map<string, Set<string>>();
  for (const location of locations.filter(isS3)) {
    const bucket = addressOf(location).Bucket;
    buckets.set(bucket, (buckets.get(bucket) ?? new Set<string>()).add(location));
  }
  const listed = new Map<string, ListedFile>();
  for (const wanted of buckets.values()) {
    if (wanted.size >= LEAST_TO_LIST) await listWanted(storage, wanted, listed).catch(refusalOnly);
  }
  const pin = (location: string): Pinned | Promise<Pinned> =>
    location.endsWith('/') ? undefined : (listed.get(location) ?? storage.stat(location).catch(refusalOnly));
  return pMap(locations, pin, { concurrency: REQUESTS_AT_ONCE });
}

export function isDenied(error: unknown): error is RowsiftError {
  return error instanceof RowsiftError && error.name === 'Denied';
}

/** What all the texts start with. */
export function commonStart(texts: Iterable<string>): string {
  let common: string | undefined;
  for (const text of texts) {
    common ??= text;
    while (!text.startsWith(common)) common = [...common].slice(0, -1).join('');
  }
  return common ?? '';
}

async function listWanted(storage: Storage, wanted: Set<string>, listed: Map<string, ListedFile>): Promise<void> {
  const common = commonStart(wanted);
  const cut = common.lastIndexOf('/') + 1;
  let [left, allowed] = [wanted.size, wanted.size * MOST_LISTED_PER_FILE];
  for await (const file of storage.list(common.slice(0, cut), { prefix: common.slice(cut) })) {
    if (wanted.has(file.location)) {
      listed.set(file.location, file);
      left--;
    }
    if (left === 0 || --allowed === 0) return;
  }
}

function refusalOnly(error: unknown): RowsiftError {
  if (isDenied(error)) return error;
  throw error;
}
