/*
 * Copies a result to the address that a dashboard reads. A hidden record beside it says which contents rowsift put
 * there, and as of when. A run enters its result in the record first, and then replaces the file on the condition that
 * it is still the one that was judged. So whatever the file holds after a crash or a race, the record knows it.
 */

import { createHash } from 'node:crypto';
import { RowsiftError } from '../errors.ts';
import { MIB } from '../limits.ts';
import { readRange } from '../storage/reading.ts';
import { isS3, type PinnedFile, type Storage, VersionDiffers } from '../storage/storage.ts';
import { publishedRecordOf } from './files.ts';

/** A file is known by its length and by this much of each end, so that a large one need not be read. */
const HASHED_END_BYTES = 4 * MIB;
/** Besides the entry of the file in place, the record keeps this many, of runs that may be about to replace it. */
const KEPT_ENTRIES = 50;
/** A try fails only because another run wrote first, so this many fail only under heavy contention. */
const MOST_TRIES = 50;
/** A copy that is still being written is touched far more often. */
const ABANDONED_AFTER_MS = 600_000;

interface Entry {
  /** ISO 8601, in UTC, so these sort as text. */
  asOf: string;
  runId: string;
  /** The content's fingerprint. Records that are stored already have it under this name. */
  mark: string;
  result: PinnedFile;
}

interface PublishedRecord {
  version: 1;
  entries: Entry[];
}

interface Standing {
  file: PinnedFile | undefined;
  /** The latest entry with the file's content. */
  current: Entry | undefined;
  entries: Entry[];
  recordVersion: string | undefined;
}

export type Publication = Omit<Entry, 'mark'>;

/** The `asOf` of what is published there, if anything is. Throws for a file that rowsift did not publish. */
export async function publishedAsOf(storage: Storage, target: string): Promise<string | undefined> {
  return (await retrying(target, () => readStanding(storage, target))).current?.asOf;
}

/** Safe to repeat. Returns false if the file holds a result with a later `asOf`, which stays. */
export async function publish(storage: Storage, target: string, publication: Publication): Promise<boolean> {
  const entry = { ...publication, mark: await fingerprintOf(storage, publication.result) };
  if (!isS3(target)) await removeAbandonedCopies(storage, target);
  const replaced: string[] = [];
  const isWritten = await retrying(target, async () => {
    const { file, current, entries, recordVersion } = await readStanding(storage, target);
    if (current && current.asOf > entry.asOf) return false;
    if (current && current.mark !== entry.mark) replaced.push(current.mark);
    const others = entries.filter((other) => other !== current && other.runId !== entry.runId).slice(-KEPT_ENTRIES);
    const record: PublishedRecord = { version: 1, entries: [...others, ...(current ? [current] : []), entry] };
    const content = `${JSON.stringify(record, null, 2)}\n`;
    if (!(await storage.putIf(publishedRecordOf(target), content, recordVersion))) throw new VersionDiffers(target);
    await storage.concatenate(target, [entry.result], { version: file?.version });
    return true;
  });
  return isWritten && !(isS3(target) && (await restoreLater(storage, target, entry, replaced)));
}

/**
 * An ETag follows the content, so a write's condition misses a later run that has just published the very bytes that
 * were there already. The record shows such a run, and its result is then put back. Returns whether there was one.
 */
async function restoreLater(storage: Storage, target: string, own: Entry, replaced: string[]): Promise<boolean> {
  const later = latestWith((await readRecord(storage, target)).entries, replaced);
  if (!later || later.asOf <= own.asOf) return false;
  // The record is not trusted to name a file to copy, unless that file holds what was published here before.
  if ((await fingerprintOf(storage, later.result)) !== later.mark) return false;
  await publish(storage, target, later);
  return true;
}

/** On disk a file is written under a hidden name, which a killed run leaves behind. */
async function removeAbandonedCopies(storage: Storage, target: string): Promise<void> {
  const cut = target.lastIndexOf('/') + 1;
  const [folder, name] = [target.slice(0, cut), target.slice(cut)];
  const skipFile = (path: string): boolean => !path.includes(`.${name}.`) || !/\.\d+-\w+\.tmp$/.test(path);
  for await (const { location, modified } of storage.list(folder, { prefix: '.', skipFolder: () => true, skipFile })) {
    const isAbandoned = !skipFile(location.slice(cut)) && Date.now() - Date.parse(modified) > ABANDONED_AFTER_MS;
    if (isAbandoned) await storage.remove(location);
  }
}

async function retrying<T>(target: string, attempt: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof VersionDiffers)) throw error;
      if (tries === MOST_TRIES) throw new Error(`Other runs keep publishing to ${target}.`, { cause: error });
    }
  }
}

/** Runs write the record before the file. Reading them in the other order ensures that the record has the file's entry. */
async function readStanding(storage: Storage, target: string): Promise<Standing> {
  const file = await storage.stat(target);
  const fingerprint =
    file &&
    (await fingerprintOf(storage, file).catch((error) => {
      throw error instanceof RowsiftError && error.name === 'InputChanged' ? new VersionDiffers(target) : error;
    }));
  const { entries, recordVersion } = await readRecord(storage, target);
  const current = latestWith(entries, fingerprint ? [fingerprint] : []);
  if (file && !current) {
    const problem = `${target} holds a file that rowsift did not publish, or that was changed since.`;
    throw new RowsiftError('OutputTaken', `${problem} Move it away, or choose another "publish".`);
  }
  return { file, current, entries, recordVersion };
}

async function readRecord(storage: Storage, target: string): Promise<Pick<Standing, 'entries' | 'recordVersion'>> {
  const stored = await storage.get(publishedRecordOf(target));
  if (!stored) return { entries: [], recordVersion: undefined };
  try {
    const { entries }: PublishedRecord = JSON.parse(stored.content.toString());
    return { entries: entries.filter(({ asOf }) => typeof asOf === 'string'), recordVersion: stored.version };
  } catch {
    return { entries: [], recordVersion: stored.version };
  }
}

function latestWith(entries: Entry[], fingerprints: string[]): Entry | undefined {
  return entries
    .filter((entry) => fingerprints.includes(entry.mark))
    .sort((a, b) => Date.parse(a.asOf) - Date.parse(b.asOf))
    .at(-1);
}

/** A fingerprint of the content. Unlike a version it is the same for a copy, so it can be recorded before that is made. */
async function fingerprintOf(storage: Storage, file: PinnedFile): Promise<string> {
  const hash = createHash('sha256');
  const headEnd = Math.min(file.bytes, HASHED_END_BYTES);
  hash.update(await readRange(storage, file, 0, headEnd));
  hash.update(await readRange(storage, file, Math.max(headEnd, file.bytes - HASHED_END_BYTES), file.bytes));
  return `${file.bytes}-${hash.digest('hex')}`;
}
