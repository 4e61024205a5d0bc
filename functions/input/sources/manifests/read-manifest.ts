/* Reads a manifest, one of AWS's or a text file of paths, and pins the files that it lists. */
import { RowsiftError } from '../../../errors.ts';
import { MAX_FILES, MIB } from '../../../limits.ts';
import { displayName, refuseUnreadable, resolveLocation } from '../../../storage/locations.ts';
import { folderOf, isS3, type ListedFile, type PinnedFile, S3_SCHEME, type Storage } from '../../../storage/storage.ts';
import { prepend, toChunks } from '../../codecs/byte-readers.ts';
import { unpack } from '../../codecs/unpack.ts';
import type { SearchRules } from '../folder-search.ts';
import { pinFiles, tooManyFiles } from '../source-file.ts';
import { type AwsManifest, addressIn, recogniseManifest } from './aws-manifests.ts';

/** Room for the most files that a job may have, with long paths. */
const MAX_MANIFEST_BYTES = 400 * MIB;
const STARTS_AS_JSON = /^\s*(\{\s*["}]|\[\s*["{\]])/;

export type Manifest = AwsManifest | { paths: string[] };

export async function readManifest(storage: Storage, file: PinnedFile, name: string): Promise<Manifest> {
  const text = await readText(storage, file, name);
  if (!STARTS_AS_JSON.test(text)) return { paths: linesOf(text) };
  const manifest = recogniseManifest(jsonValues(text), file.location);
  if (manifest) return manifest;
  const kinds = 'S3 Inventory, a Cost and Usage Report, Redshift UNLOAD or a DynamoDB export';
  throw notAManifest(name, `it starts as JSON, but is not a whole manifest of ${kinds}`);
}

async function readText(storage: Storage, file: PinnedFile, name: string): Promise<string> {
  const { sample, rest } = await unpack(storage, file, name);
  // Windows PowerShell writes the output of a command as UTF-16.
  const decoder = new TextDecoder(sample.bytes[0] === 0xff ? 'utf-16le' : 'utf-8', { fatal: true });
  let [text, bytes] = ['', 0];
  try {
    for await (const chunk of toChunks(prepend(sample.bytes, rest), MIB)) {
      bytes += chunk.length;
      if (Math.max(bytes, file.bytes) > MAX_MANIFEST_BYTES) {
        const limit = `the limit of ${MAX_MANIFEST_BYTES / MIB} MiB for a manifest`;
        throw new RowsiftError('LimitPassed', `${name} passes ${limit}. Is it data?`);
      }
      text += decoder.decode(chunk, { stream: true });
    }
    return text + decoder.decode();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_ENCODING_INVALID_ENCODED_DATA') throw error;
    throw notAManifest(name, 'it is not UTF-8 text');
  } finally {
    rest.close();
  }
}

function linesOf(text: string): string[] {
  return text
    .split(/[\r\n]+/)
    .map((line) => line.trim())
    .filter((line) => line !== '');
}

/** The whole text's one value, or each line's. None if it is not JSON. */
function jsonValues(text: string): unknown[] {
  for (const parts of [() => [text], () => linesOf(text)]) {
    try {
      return parts().map((part) => JSON.parse(part));
    } catch {}
  }
  return [];
}

function notAManifest(name: string, reason: string): RowsiftError {
  const advice = 'A manifest of your own is a text file with one path on each line.';
  return new RowsiftError('BadInput', `${name} cannot be read as a manifest: ${reason}. ${advice}`);
}

type Rules = Pick<SearchRules, 'storage' | 'place'>;

/** `location` is the manifest's. The files are in its order. */
export async function pinListed(rules: Rules, location: string, manifest: Manifest): Promise<ListedFile[]> {
  const name = displayName(rules.place, location);
  const listed = 'paths' in manifest ? manifest.paths : manifest.files;
  if (listed.length > MAX_FILES) throw tooManyFiles();
  if (listed.length === 0) return [];
  const folder = folderOf(location);
  if ('paths' in manifest) {
    const locations = listed.map((path) => resolveLocation({ base: folder }, path));
    return pinAll(rules, name, locations);
  }
  if (listed[0].endsWith('.ion.gz')) {
    const advice = 'Export the table as DynamoDB JSON.';
    throw new RowsiftError('BadInput', `${name} lists files in Amazon Ion, which rowsift does not read. ${advice}`);
  }
  if (isS3(location)) return pinAll(rules, name, await locateInS3(rules, location, manifest));
  return findDownloaded(rules, name, folder, listed);
}

/** Every location is checked before any is looked at. */
async function pinAll({ storage, place }: Rules, name: string, locations: string[]): Promise<ListedFile[]> {
  for (const location of locations) refuseUnreadable(place, location);
  return (await pinFiles(storage, locations)).map((pinned, index) => {
    if (pinned instanceof Error) throw pinned;
    if (pinned) return pinned;
    const problem = `${name} lists ${displayName(place, locations[index])}, and there is no such file.`;
    throw new RowsiftError('BadInput', `${problem} Every file that a manifest lists must be there.`);
  });
}

/** AWS writes a manifest into the bucket of its files. A replica of both still names the first bucket. */
async function locateInS3({ storage, place }: Rules, location: string, manifest: AwsManifest): Promise<string[]> {
  const inBucket = (bucket: string | undefined, file: string): string =>
    resolveLocation(place, isS3(file) ? file : `${S3_SCHEME}${bucket}/${file}`);
  const own = addressIn(location).bucket;
  let bucket = manifest.bucket ?? own;
  if (bucket !== own) {
    const beside = inBucket(own, manifest.files[0]);
    refuseUnreadable(place, beside);
    if (await storage.stat(beside)) bucket = own;
  }
  return manifest.files.map((file) => inBucket(bucket, file));
}

/**
 * Each key is looked for below the folders above the manifest, nearest first. Where only a part of the bucket was
 * downloaded, all keys lack the same first folders: as few as let the first key be found.
 */
async function findDownloaded(
  { storage }: Rules,
  name: string,
  folder: string,
  listed: string[],
): Promise<ListedFile[]> {
  const above = Array.from(folder.matchAll(/\//g), ({ index }) => folder.slice(0, index + 1)).reverse();
  const find = async (file: string, foldersLacking: number): Promise<ListedFile | undefined> => {
    const path = addressIn(file).key.split('/').slice(foldersLacking).join('/');
    for (const base of above) {
      const found = await storage.stat(resolveLocation({ base }, `./${path}`));
      if (found) return found;
    }
    return undefined;
  };
  const depth = addressIn(listed[0]).key.split('/').length - 1;
  let lacking = 0;
  while (lacking < depth && !(await find(listed[0], lacking))) lacking++;

  const files: ListedFile[] = [];
  for (const file of listed) {
    const found = await find(file, lacking);
    if (!found) {
      const problem = `${name} lists ${file}, which is not below any folder above the manifest.`;
      throw new RowsiftError('BadInput', `${problem} Download every file too, or give the manifest's s3:// URL.`);
    }
    files.push(found);
  }
  return files;
}
