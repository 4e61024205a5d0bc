/* Files in folders that are not data: known by their names, or by the record that a run published them. */

import { posix } from 'node:path';
import pMap from 'p-map';
import { RowsiftError } from '../../errors.ts';
import { REQUESTS_AT_ONCE } from '../../limits.ts';
import { OUTPUT_FILES, publishedRecordOf } from '../../output/files.ts';
import type { ListedFile, PinnedFile, Storage } from '../../storage/storage.ts';
import { compileAnyTime } from '../../values/time-templates.ts';
import type { PathTest } from './glob-matching.ts';

/** A `name=value` folder is a partition, whatever its name starts with. */
const HIDDEN = /(^|\/)(\.|_(?![^/=]*=[^/]*\/))/;
/** What AWS delivers among access logs, trails and Athena's results, in the order in which it gives way to other files. */
const STRAYS = [
  /\/ELB\w+LogTestFile$|\.(csv|txt)\.metadata$/,
  /\/(conn|health_check)_log[_.][^/]*elasticloadbalancing[^/]*$|\/AWSLogs\/(.*\/)?(conn|health_check)_log[_.][^/]*$|[/_]CloudTrail-Digest[/_]/s,
  /[/_]CloudTrail-Aggregated[/_]/,
  /[/_]CloudTrail-Insight[/_]/,
];
/** A folder such as `.git` can be large, and a warning is not worth a long search. */
const MOST_FOLDERS_SEARCHED = 10;
const MOST_NAMES_SEARCHED = 1000;

/** Why a file that lies in a folder or matches a glob is not read, in the words of a mirror's `_files.csv`. */
export const REASONS = {
  excluded: '"exclude" names it',
  hidden: 'a name in its path starts with "_" or "."',
  folderMarker: 'it marks a folder',
  jobFile: 'it is the job file',
  keyFile: 'it is a key file',
  link: 'it is a link to a file that is read',
  published: 'a run published it',
  stray: 'AWS delivers it beside the data',
};

export interface PassedOverFile extends PinnedFile {
  reason: keyof typeof REASONS;
  /** Its path below the folder that was searched, which is what `exclude` matches. */
  below: string;
}

/** A folder's path must end in `/`. */
export function isHidden(path: string): boolean {
  return HIDDEN.test(path);
}

/** Hadoop and the S3 console's forerunners mark a folder with an empty object of such a name. */
export function isFolderMarker(path: string): boolean {
  return path.endsWith('$folder$');
}

/** Strays are data where there is nothing else, as in a folder of connection logs. */
export function withoutStrays(files: ListedFile[]): ListedFile[] {
  return STRAYS.reduce((left, stray) => {
    const others = left.filter(({ location }) => !stray.test(location));
    return others.length > 0 ? others : left;
  }, files);
}

/**
 * One of the `hidden` files, or a file in one of the `hidden` folders, that has the extension of a file that is read.
 * Paths are below `folder`, and a folder's ends in `/`.
 */
export async function findHiddenData(
  storage: Storage,
  { folder, files, hidden }: { folder: string; files: ListedFile[]; hidden: Set<string> },
  wouldRead: PathTest,
): Promise<string | undefined> {
  if (hidden.size === 0) return undefined;
  const extensions = new Set(files.map(({ location }) => extensionOf(location)));
  extensions.delete('');
  const runFiles: string[] = Object.values(OUTPUT_FILES).filter(isHidden);
  const looksLikeData = (path: string): boolean =>
    extensions.has(extensionOf(path)) && !runFiles.includes(posix.basename(path)) && wouldRead(path);

  const paths = [...hidden].sort();
  const file = paths.find((path) => !path.endsWith('/') && looksLikeData(path));
  if (file !== undefined || extensions.size === 0) return file && folder + file;
  for (const below of paths.filter((path) => path.endsWith('/')).slice(0, MOST_FOLDERS_SEARCHED)) {
    const found = await findFirst(storage, folder + below, (path) => looksLikeData(below + path));
    if (found) return found;
  }
  return undefined;
}

/** The location of a wanted file below the folder. Undefined if there is none among the first names, or the folder cannot be read. */
export async function findFirst(storage: Storage, folder: string, wanted: PathTest): Promise<string | undefined> {
  let names = 0;
  const isEnough = (): boolean => ++names > MOST_NAMES_SEARCHED;
  try {
    for await (const { location } of storage.list(folder, {
      skipFolder: isEnough,
      skipFile: (path) => !wanted(path),
    })) {
      if (wanted(location.slice(folder.length))) return location;
      if (isEnough()) break;
    }
  } catch (error) {
    if (!(error instanceof RowsiftError)) throw error;
  }
  return undefined;
}

/** That of `a.csv.gz` is `.csv`, and that of `a.gz` is `.gz`. */
export function extensionOf(path: string): string {
  return /(?<=[^/])(\.\w+)(\.gz|\.zstd?)?$/i.exec(path)?.[1].toLowerCase() ?? '';
}

/** `publish` is a location that may hold times. Data can have a name that fits it too, so the record decides. */
export async function withoutPublished(
  storage: Storage,
  files: ListedFile[],
  publish: string | undefined,
): Promise<ListedFile[]> {
  if (publish === undefined) return files;
  const fits = compileAnyTime(publish);
  const isPublished = async ({ location, linkTarget = location }: ListedFile): Promise<boolean> =>
    (fits(location) || fits(linkTarget)) && (await storage.stat(publishedRecordOf(linkTarget))) !== undefined;
  const published = await pMap(files, isPublished, { concurrency: REQUESTS_AT_ONCE });
  return files.filter((_, index) => !published[index]);
}
