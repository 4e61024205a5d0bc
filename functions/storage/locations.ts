/* From the paths that users write to the locations that storage takes, and back. */
import { resolve, sep } from 'node:path';
import { RowsiftError } from '../errors.ts';
import { isS3, S3_SCHEME } from './storage.ts';

/** Where a job's paths lead. */
export interface Place {
  /** The folder that relative paths start at. */
  base: string;
  /** The job's own file, which folders and globs pass over. */
  jobFile?: string;
  /** Whether the job may name files below `base` only. */
  confined?: boolean;
  /** The only folders that the job may read, if it is held to some. */
  readable?: string[];
  /** For each of the job's paths that is a pipe, the location of its copy. */
  copies?: [path: string, location: string][];
}

const ANY_SCHEME = /^[a-z][a-z0-9+.-]+:\/\//i;
const BUCKET_ROOT = /^s3:\/\/[\w.-]+(?=\/|$)/;
const DOT_SEGMENT = /(^|\/)\.\.?(\/|$)/;

/** A path that can only name a folder keeps a `/` at its end. */
export function resolveLocation(place: Place, path: string): string {
  if (path.includes('\0')) throw invalidPath(path, 'holds a NUL character');
  const copy = place.copies?.find(([piped]) => piped === path);
  if (copy) return copy[1];
  const base = asFolder(place.base);
  const location = ANY_SCHEME.test(path) ? checkedUrl(path) : isS3(base) ? joinKey(base, path) : joinPath(base, path);
  // Without its `/`, the folder's own name is a file beside it.
  // S3 takes `..` in a key as it is, but something on the way to it might not.
  if (place.confined && (!location.startsWith(base) || DOT_SEGMENT.test(location.slice(base.length)))) {
    throw new RowsiftError('Denied', `This job can name files in its own folder only, and "${path}" leads outside it.`);
  }
  return location;
}

export function refuseUnreadable({ readable }: Place, location: string): void {
  const isBelow = (folder: string): boolean =>
    `${location}/`.startsWith(folder) && !DOT_SEGMENT.test(location.slice(folder.length));
  if (!readable || readable.some(isBelow)) return;
  const advice = `Add its bucket or folder to the stack's "readFrom" and deploy again.`;
  throw new RowsiftError('Denied', `Cannot read ${location}: the stack may not read there. ${advice}`);
}

export function resolveFolder(place: Place, path: string): string {
  return asFolder(resolveLocation(place, path));
}

export function displayName(place: Place, location: string): string {
  const base = asFolder(place.base);
  return location.startsWith(base) && location !== base ? location.slice(base.length) : location;
}

function asFolder(location: string): string {
  return location.endsWith('/') ? location : `${location}/`;
}

function checkedUrl(url: string): string {
  if (!isS3(url))
    throw invalidPath(url, `is a kind of URL that rowsift cannot open. Use a path or ${S3_SCHEME}bucket/key`);
  const root = BUCKET_ROOT.exec(url)?.[0];
  if (root === undefined) throw invalidPath(url, `must start with a bucket's whole name, as in ${S3_SCHEME}bucket/key`);
  return url === root ? `${url}/` : url;
}

/** Not `path.join`, which would merge the doubled slashes that keys may hold. */
function joinKey(base: string, path: string): string {
  const [bucket, ...folders] = base.slice(S3_SCHEME.length, -1).split('/');
  const segments = path.startsWith('/') ? [] : folders;
  const given = path.replace(/^\//, '').split('/');
  for (const segment of given) {
    if (segment !== '.' && segment !== '..') segments.push(segment);
    else if (segment === '..' && segments.pop() === undefined) throw invalidPath(path, 'leads outside the bucket');
  }
  if (given.at(-1) === '.' || given.at(-1) === '..') segments.push('');
  return `${S3_SCHEME}${bucket}/${segments.join('/')}`;
}

function joinPath(base: string, path: string): string {
  const location = resolve(base, path).replaceAll(sep, '/');
  return /(^|\/)\.{0,2}$/.test(path) ? asFolder(location) : location;
}

function invalidPath(path: string, problem: string): RowsiftError {
  return new RowsiftError('InvalidJob', `The path ${JSON.stringify(path)} ${problem}.`);
}
