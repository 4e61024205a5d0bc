import pMap from 'p-map';
import { RowsiftError } from '../errors.ts';
import { MIB } from '../limits.ts';

/**
 * A location is an `s3://bucket/key` URL (the key as it is, not percent-encoded) or an absolute path written with `/`.
 * A folder's location ends in `/`.
 *
 * Methods throw `Denied` where access is refused and `InputChanged` where a pinned file is gone or has another version.
 */
export interface Storage {
  /** Undefined if there is no such file. A folder is not a file. */
  stat(location: string): Promise<ListedFile | undefined>;
  /** Every file below the folder, at any depth and in any order, without folder markers. */
  list(folder: string, options?: ListOptions): AsyncIterable<ListedFile>;
  /**
   * Streams bytes `start` up to `end` of that version of the file. Nothing is requested before the first read.
   * A caller that expects to stop at about `likelyEnd` says so, and little more is fetched unless it reads on.
   * A caller that stops early must close the reader, which may be fetching ahead.
   */
  open(file: PinnedFile, start?: number, end?: number, likelyEnd?: number): ByteReader;
  /** A small file, whole. Undefined if there is none. */
  get(location: string): Promise<{ content: Buffer; version: string } | undefined>;
  /** Writes a small file at once. */
  put(location: string, content: Uint8Array | string): Promise<PinnedFile>;
  /**
   * Writes only if the file has that version, or is absent where `version` is undefined; else returns false.
   * False can also mean that this very write landed and its reply was lost, so callers read the file to tell.
   */
  putIf(location: string, content: Uint8Array | string, version: string | undefined): Promise<boolean>;
  /** Writes a file of unknown length, which appears whole at `finish` or not at all. */
  create(location: string, only?: Precondition): FileWriter;
  /** Joins the parts into a file that appears whole or not at all, where possible without reading them. */
  concatenate(location: string, parts: (Uint8Array | PinnedFile)[], only?: Precondition): Promise<PinnedFile>;
  /** On disk, takes from a copy's group and from others any permission that the original denies them. */
  restrictLike?(copy: string, original: string): Promise<void>;
  /** Does nothing if there is no such file. */
  remove(location: string): Promise<void>;
  /** With all that it holds. Does nothing if there is no such folder. */
  removeFolder(folder: string): Promise<void>;
  /** Returns false if the guard had changed. */
  swap(swap: Swap): Promise<boolean>;
}

/** The version that a file must still have for a write to replace it, as in `putIf`. Else `VersionDiffers` is thrown. */
export interface Precondition {
  version: string | undefined;
}

/** Replaces files in `folder` with ones that were first written whole in `draft`. */
export interface Swap {
  draft: string;
  folder: string;
  /** In order. A name that ends in `/` is a subfolder. `move` brings it from the draft, in place of any namesake. */
  steps: { action: 'move' | 'remove'; name: string }[];
  /** The swap goes ahead only while this file has this version. */
  guard: { location: string; version: string };
}

export interface PinnedFile {
  location: string;
  bytes: number;
  /** The ETag, without quotes, or what stands for it on disk. Writing the same bytes again may change it. */
  version: string;
}

export interface ListedFile extends PinnedFile {
  /** ISO 8601. */
  modified: string;
  /** Where the file really is, if `location` leads to it through a symbolic link. */
  linkTarget?: string;
  /** S3's name for it, such as `STANDARD_IA`. Absent for `STANDARD`, and on disk. */
  storageClass?: string;
  /** Set if the file is known to need restoring before it can be read. */
  archived?: true;
  /** The bucket's region, if it is not the one that this process is set to. */
  otherRegion?: string;
}

export interface ListOptions {
  /** What the path below the folder starts with. */
  prefix?: string;
  /** A hint, given a subfolder's path below the folder (no `/` at its end): true means that the caller wants nothing from it. */
  skipFolder?: (path: string) => boolean;
  /** The same hint for a file. */
  skipFile?: (path: string) => boolean;
  /** True for a file that will not be read, so that it is no fault if it is a pipe or a link to nothing. It is then left out. */
  isUnread?: (path: string) => boolean;
}

export interface ByteReader {
  /** Fills `target` and returns the count, which is short only at the end. */
  read(target: Uint8Array): Promise<number>;
  close(): void;
}

export interface FileWriter {
  /** The caller may reuse `bytes` once this resolves. */
  write(bytes: Uint8Array): Promise<void>;
  finish(): Promise<PinnedFile>;
  /** Never throws. */
  abort(): Promise<void>;
}

export const S3_SCHEME = 's3://';

export function isS3(location: string): boolean {
  return location.startsWith(S3_SCHEME);
}

/** The location up to its last `/`. */
export function folderOf(location: string): string {
  return location.slice(0, location.lastIndexOf('/') + 1);
}

export interface S3Address {
  Bucket: string;
  Key: string;
}

export function addressOf(location: string): S3Address {
  const slash = location.indexOf('/', S3_SCHEME.length);
  return { Bucket: location.slice(S3_SCHEME.length, slash), Key: location.slice(slash + 1) };
}

/** For every AWS client's `requestHandler`. By default the SDK waits on a dead connection for ever. */
export const AWS_TIMEOUTS = { connectionTimeout: 5000, socketTimeout: 30_000 };

/** Four connections fill a function's network even at the 25 MB/s that one gives on a slow day. */
export const RANGES_AT_ONCE = 4;
/** S3's guide suggests up to 16 MB. Each range is a paid request, and at this size they add a tenth to a scan's cost. */
export const MAX_RANGE_BYTES = 20 * MIB;
const MIN_RANGE_BYTES = 4 * MIB;

/** How many GETs a read of so many bytes from S3 takes. */
export function rangeCountFor(bytes: number): number {
  return Math.max(1, Math.ceil(bytes / MAX_RANGE_BYTES), Math.min(RANGES_AT_ONCE, Math.floor(bytes / MIN_RANGE_BYTES)));
}

/* Replacing a folder's files with ones that were first written whole in a draft folder inside it. */

/** A draft folder's name starts with this. The dot makes readers of the folder pass over it. */
export const DRAFT_PREFIX = '.rowsift-draft-';
const FILES_AT_ONCE = 16;

/** `swap` for a store that cannot rename. It cannot be undone, so the guard is checked again before each step. */
export async function swapByCopy(storage: Storage, { draft, folder, steps, guard }: Swap): Promise<boolean> {
  for (const { action, name } of steps) {
    if ((await storage.stat(guard.location))?.version !== guard.version) return false;
    if (name.endsWith('/')) await storage.removeFolder(folder + name);
    else if (action === 'remove') await storage.remove(folder + name);
    if (action === 'remove') continue;
    const files = name.endsWith('/') ? storage.list(draft + name) : [await storage.stat(draft + name)];
    await pMap(
      files,
      (file) => {
        if (!file) throw new Error(`${draft}${name} is gone.`);
        return storage.concatenate(folder + file.location.slice(draft.length), [file]);
      },
      { concurrency: FILES_AT_ONCE },
    );
  }
  return true;
}

/** `removeFolder` for a store that has only files. */
export async function removeEachFile(storage: Storage, folder: string): Promise<void> {
  await pMap(storage.list(folder), ({ location }) => storage.remove(location), { concurrency: FILES_AT_ONCE });
}

/* The faults that every kind of storage reports in the same way. */

export function fileChanged(location: string, cause?: unknown): RowsiftError {
  const advice = 'Run the job again once nothing is writing to it.';
  return new RowsiftError('InputChanged', `${location} was changed or removed during the run. ${advice}`, { cause });
}

/**
 * For the fault of reading a run's own result. A second attempt at the same step may have written it again, which under
 * SSE-KMS gives it another ETag. Unlike a changed input, a retry mends that.
 */
export function retryIfRewritten(error: unknown): never {
  if (!(error instanceof RowsiftError) || error.name !== 'InputChanged') throw error;
  throw new Error('The result was written again while it was being read.', { cause: error });
}

/** A write's `Precondition` did not hold, and nothing was written. */
export class VersionDiffers extends RowsiftError {
  constructor(location: string, cause?: unknown) {
    super('OutputTaken', `${location} was changed by someone else while it was being written.`, { cause });
  }
}

/** Restoring the file mends this with no change to the job, so a run that meets it must stay fit to be redriven. */
export class FileArchived extends RowsiftError {
  constructor(location: string, { others = 0, cause }: { others?: number; cause?: unknown } = {}) {
    const more = others === 0 ? '' : `, and so ${others === 1 ? 'is 1 other file' : `are ${others} other files`}`;
    const advice = 'Restore what is archived and run or redrive the job, or leave it out with "exclude".';
    super('BadInput', `Cannot read ${location}: it is archived${more}. ${advice}`, { cause });
  }
}

export function refuseArchived(files: ListedFile[]): void {
  const archived = files.filter((file) => file.archived);
  if (archived.length > 0) throw new FileArchived(archived[0].location, { others: archived.length - 1 });
}
