/* Lists a folder or a glob, and sorts what it holds into data and the rest. */

import { RowsiftError } from '../../errors.ts';
import { MAX_FILES } from '../../limits.ts';
import { splitResult } from '../../output/files.ts';
import { displayName, type Place, resolveFolder } from '../../storage/locations.ts';
import type { ListedFile, Storage } from '../../storage/storage.ts';
import { EVERYTHING, type Exclusions, type Selection, selectByGlob } from './glob-matching.ts';
import { isGlob, splitGlob } from './globs.ts';
import { Landmarks } from './landmarks.ts';
import {
  findHiddenData,
  isFolderMarker,
  isHidden,
  type PassedOverFile,
  withoutPublished,
  withoutStrays,
} from './passed-over.ts';
import { isDenied, passOver, tooManyFiles } from './source-file.ts';

export interface SearchRules {
  storage: Storage;
  place: Place;
  excluded: Exclusions;
  /** The locations of the key files, which are passed over as the job's own file is. */
  keyFiles?: ReadonlySet<string>;
  /** The run's output folder. */
  output: string | undefined;
  /** The location that the job publishes to, with its times not written out. */
  publish?: string;
  /** Whether to fill in `passedOver`, for which folders that hold no data must be listed too. */
  listsPassedOver?: boolean;
  /** Whether to leave the output folder unsearched, as the run has begun to write there. */
  skipsOutput?: boolean;
}

export interface Found {
  /** The folder that the path names outright. */
  folder: string;
  /** In the byte order of their names. */
  files: ListedFile[];
  /** The results of earlier runs that lie among other files, as locations of files or folders. */
  earlierResults: string[];
  /** The location of a file that was passed over for its name, but looks like data. */
  hiddenData?: string;
  /** The locations of what other jobs published among the files. */
  published?: string[];
  /** The key files that would otherwise be read. */
  keyFilesMet?: string[];
  passedOver: PassedOverFile[];
}

/** Reads a path that is no file as a folder and, failing that, as a glob. `refusal` is why it may yet be a file. */
export async function searchPath(rules: SearchRules, path: string, refusal?: Error): Promise<Found | undefined> {
  const found = await search(rules, resolveFolder(rules.place, path), EVERYTHING).catch((error) => {
    if (isDenied(error) && (refusal || isGlob(path))) return undefined;
    throw error;
  });
  if (found) return found;
  if (isGlob(path)) {
    const { folder, pattern } = splitGlob(path);
    return search(rules, resolveFolder(rules.place, folder), await selectByGlob(pattern));
  }
  if (refusal) throw refusal;
  return undefined;
}

/** Undefined if there is no file to read. */
async function search(rules: SearchRules, folder: string, selection: Selection): Promise<Found | undefined> {
  const { storage, place, excluded, output } = rules;
  const { listed, landmarks, hidden, keyFilesMet, passedOver } = await list(rules, folder, selection);
  const isOwnResult = (location: string | undefined): boolean => {
    const result = location && landmarks.resultOf(location);
    return !!result && splitResult(result).folder === output;
  };
  const data = listed.filter(({ location, linkTarget }) => !isOwnResult(location) && !isOwnResult(linkTarget));
  const notOwn = await withoutPublished(storage, data, rules.publish);
  const candidates = withoutStrays(notOwn);
  if (selection.prefix && candidates.length > 1) await landmarks.lookBeside(storage, folder, selection.prefix);
  // Where there is nothing else, as in a folder of daily reports, what other jobs published is the data.
  const unpublished = candidates.filter(({ location }) => !landmarks.published.has(location));
  const files = inByteOrder(unpublished.length > 0 ? unpublished : candidates);
  if (files.length === 0) return undefined;
  if (rules.listsPassedOver && files.length < data.length) {
    const [read, mayStray, notStrays] = [files, notOwn, candidates].map((list) => new Set(list));
    for (const file of data) {
      const isStray = mayStray.has(file) && !notStrays.has(file);
      if (!read.has(file)) passedOver.push(passOver(file, folder, isStray ? 'stray' : 'published'));
    }
  }

  refuseDataInOutput(rules, folder, files);
  await landmarks.lookAbove(storage, place, files[0]);
  landmarks.refuseTables(place, files);
  const results = files.flatMap(({ location }) => landmarks.resultOf(location) ?? []);
  const wouldRead = (path: string): boolean => selection.wantsFile(path) && !excluded.file(path);
  return {
    folder,
    files,
    earlierResults: results.length < files.length ? [...new Set(results)] : [],
    hiddenData: await findHiddenData(storage, { folder, files, hidden }, wouldRead),
    published:
      files.length < candidates.length
        ? candidates.map(({ location }) => location).filter((location) => landmarks.published.has(location))
        : [],
    keyFilesMet,
    passedOver,
  };
}

interface Listing {
  listed: ListedFile[];
  landmarks: Landmarks;
  /** Below the folder: some of what was passed over for a leading `_` or `.`. A folder's path ends in `/`. */
  hidden: Set<string>;
  keyFilesMet: string[];
  passedOver: PassedOverFile[];
}

/** Enough for a warning to find its example in. */
const MOST_HIDDEN_KEPT = 10_000;

/** A listing on disk asks about each name, and then leaves it alone if it is skipped. So the answers also take notes. */
async function list(rules: SearchRules, folder: string, selection: Selection): Promise<Listing> {
  const { storage, place, excluded, keyFiles, output, listsPassedOver, skipsOutput } = rules;
  const { prefix, wantsFile, wantsFolder, spellsHidden } = selection;
  const listing: Listing = {
    listed: [],
    landmarks: new Landmarks(output),
    hidden: new Set(),
    keyFilesMet: [],
    passedOver: [],
  };
  const { listed, landmarks, hidden, keyFilesMet, passedOver } = listing;
  // What is hidden in the output folder is the run's own, unless the search starts in there.
  const isRunsOwn = (path: string): boolean =>
    output !== undefined && !folder.startsWith(output) && (folder + path).startsWith(output);
  const noteHidden = (path: string): true => {
    if (hidden.size < MOST_HIDDEN_KEPT && !isRunsOwn(path)) hidden.add(path);
    return true;
  };
  const reasonByName = (path: string): PassedOverFile['reason'] | undefined => {
    if (folder + path === place.jobFile) return 'jobFile';
    if (excluded.file(path)) return 'excluded';
    if (isFolderMarker(path)) return 'folderMarker';
    const isSpelled = spellsHidden?.(path) && !isRunsOwn(path);
    return isHidden(path) && !isSpelled && noteHidden(path) ? 'hidden' : undefined;
  };

  const skipFolder = (path: string): boolean => {
    landmarks.note(folder, `${path}/`);
    if (!wantsFolder(path)) return true;
    if (listsPassedOver) return false;
    return excluded.folder(path) || (isHidden(`${path}/`) && !spellsHidden && noteHidden(`${path}/`));
  };
  const skipFile = (path: string): boolean => {
    landmarks.note(folder, path);
    if (!wantsFile(path) || (skipsOutput && isRunsOwn(path))) return true;
    return reasonByName(path) !== undefined && (!listsPassedOver || isRunsOwn(path));
  };
  const isUnread = (path: string): boolean => reasonByName(path) !== undefined;
  for await (const file of storage.list(folder, { prefix, skipFolder, skipFile, isUnread })) {
    const { location, linkTarget = location } = file;
    const path = location.slice(folder.length);
    if (skipFile(path)) continue;
    let reason = listsPassedOver ? reasonByName(path) : undefined;
    reason ??= linkTarget === place.jobFile ? 'jobFile' : keyFiles?.has(linkTarget) ? 'keyFile' : undefined;
    if (reason === 'keyFile') keyFilesMet.push(location);
    if (reason && listsPassedOver) passedOver.push(passOver(file, folder, reason));
    if (!reason && listed.push(file) > MAX_FILES) throw tooManyFiles();
  }
  return listing;
}

/** A search that starts inside the output folder must mean the files there. Any other would have to guess. */
function refuseDataInOutput({ place, output }: SearchRules, folder: string, files: ListedFile[]): void {
  if (output === undefined || folder.startsWith(output)) return;
  const file = files.find(({ location }) => location.startsWith(output));
  if (!file) return;
  const problem = `The output folder ${displayName(place, output)} holds ${displayName(place, file.location)}, which is among the job's files and which no run wrote.`;
  throw new RowsiftError('InvalidJob', `${problem} Choose another output folder.`);
}

/** Strings compare by UTF-16 units, which differs from UTF-8 only in putting surrogates below U+E000. */
function inByteOrder(files: ListedFile[]): ListedFile[] {
  const raiseSurrogate = (unit: string): string =>
    String.fromCharCode(unit.charCodeAt(0) + (unit < '\ue000' ? 0x2000 : -0x800));
  return files
    .map((file) => ({ file, key: file.location.replace(/[\ud800-\uffff]/g, raiseSurrogate) }))
    .sort((a, b) => (a.key < b.key ? -1 : 1))
    .map(({ file }) => file);
}
