import { RowsiftError } from '../../errors.ts';
import { compileExclusions, selectByGlob } from '../../input/sources/glob-matching.ts';
import { isGlob, splitGlob } from '../../input/sources/globs.ts';
import { isFolderMarker, isHidden } from '../../input/sources/passed-over.ts';
import { asList } from '../../schema/fields.ts';
import { type Job, parseJob, readJobFile, tableItemsOf } from '../../schema/job.ts';
import { timedTexts } from '../../schema/times.ts';
import { type Place, resolveFolder, resolveLocation } from '../../storage/locations.ts';
import { type DropFolder, JOB_FILE, placeOf } from './folder.ts';

/** Every event looks at each named file, so a longer list is waited for as a folder is. */
const MAX_NAMED_FILES = 25;

const REFUSED_FIELDS = {
  output: "results go to the folder's own place under results/inbox/",
  publish: 'whoever may drop a file could then replace what others read',
  asOf: 'it runs whenever its files arrive',
  splitBytes: 'the planner chooses it',
  mergeBytes: 'the planner chooses it',
};

export interface StandingJob {
  job: Job;
  /** Whether each file is a run of its own. If not, the job's `input` is one set. */
  perFile: boolean;
  /** The paths that `input` names. */
  paths: string[];
  /** Whether `keys` or a lookup takes in the file at this path below the folder. */
  holdsKeys: (file: string) => boolean;
  /** The locations of the set's paths, if they are few and each could be a file. */
  namedLocations: string[];
  /** Whether the file at this path below the folder is a run of its own. */
  runsAlone: (file: string) => boolean;
}

export async function parseStandingJob(content: Uint8Array, folder: DropFolder): Promise<StandingJob> {
  const value = readJobFile(content, JOB_FILE);
  const perFile = typeof value === 'object' && value !== null && !('input' in value);
  const job = parseJob(perFile ? { ...value, input: './' } : value);
  for (const [field, reason] of Object.entries(REFUSED_FIELDS)) {
    if (field in job)
      throw new RowsiftError('InvalidJob', `A dropped job cannot set "${field}": ${reason}. Remove it.`);
  }
  for (const [field] of timedTexts(job)) {
    const problem = `A dropped job cannot have a time in "${field}": the same files must always give the same result.`;
    throw new RowsiftError('InvalidJob', `${problem} Write the time out, or run the job on a schedule.`);
  }

  const paths = asList(job.input).filter((item) => typeof item === 'string');
  const keyItems = tableItemsOf(job);
  const keyPaths = keyItems.filter((item) => typeof item === 'string');
  if (paths.length < asList(job.input).length || keyPaths.length < keyItems.length) {
    const problem = 'A dropped job takes no manifest, which could lead outside its folder.';
    throw new RowsiftError('InvalidJob', `${problem} Name the files themselves, or start the job in another way.`);
  }

  const place = placeOf(folder);
  const locations = paths.map((path) => resolveLocation(place, path));
  const mayBeFile = (path: string): boolean => !isGlob(path) && !resolveLocation(place, path).endsWith('/');
  const named = paths.length <= MAX_NAMED_FILES && [...paths, ...keyPaths].every(mayBeFile);
  const [passedOver, namedByKeys] = await Promise.all([compilePassedOver(job), compileNamedBy(place, keyPaths)]);
  const holdsKeys = (file: string): boolean => namedByKeys(folder.inbox + file);
  return {
    job,
    perFile,
    paths,
    holdsKeys,
    namedLocations: named ? locations : [],
    runsAlone: (file) => perFile && file !== JOB_FILE && !holdsKeys(file) && !passedOver(file),
  };
}

/** Whether folders and globs pass over a file for its name alone, given its path below them. */
async function compilePassedOver(job: Job): Promise<(path: string) => boolean> {
  const excluded = await compileExclusions(asList(job.exclude));
  return (path) => isHidden(path) || isFolderMarker(path) || excluded.file(path);
}

/** Whether one of the paths, as a file, a folder or a glob, would take in a file at this location. */
async function compileNamedBy(place: Place, paths: string[]): Promise<(location: string) => boolean> {
  const compileOne = async (path: string): Promise<(location: string) => boolean> => {
    const { folder, pattern } = isGlob(path) ? splitGlob(path) : { folder: path, pattern: '**' };
    const [file, start] = [resolveLocation(place, path), resolveFolder(place, folder)];
    const { wantsFile } = await selectByGlob(pattern);
    return (location) => location === file || (location.startsWith(start) && wantsFile(location.slice(start.length)));
  };
  const tests = await Promise.all(paths.map(compileOne));
  return (location) => tests.some((test) => test(location));
}
