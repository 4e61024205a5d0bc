/* From a job's `input`, `exclude` and `keys` to pinned files, in input order. */

import { type Fix, RowsiftError } from '../../errors.ts';
import { MAX_FILES } from '../../limits.ts';
import { type InputItem, pathOfItem } from '../../schema/fields.ts';
import { type Job, tableItemsOf } from '../../schema/job.ts';
import { isErasure, isMirror } from '../../schema/semi-join.ts';
import { pathsOf } from '../../schema/settle-times.ts';
import { displayName, type Place, resolveFolder, resolveLocation } from '../../storage/locations.ts';
import { folderOf, type Storage } from '../../storage/storage.ts';
import { holdsTime } from '../../values/time-templates.ts';
import { type FileFields, type InputOrigin, inputFieldsOf, MOST_PATHS_IN_FIX, tableFieldsOf } from './file-fields.ts';
import type { Found, SearchRules } from './folder-search.ts';
import { GatheredFiles } from './gathered-files.ts';
import type { Exclusions } from './glob-matching.ts';
import { isGlob } from './globs.ts';
import type { ManifestInputs } from './manifests/manifest-inputs.ts';
import { mayBeDelivered, mayBeManifest } from './manifests/names.ts';
import type { PassedOverFile } from './passed-over.ts';
import { type InputFile, type Pinned, pinFiles, tooManyFiles } from './source-file.ts';

const NAMED_GAPS = 3;

/** An item of `input` or `keys` with a range of times stands for many paths, of which one at least must match. */
interface SpelledItem {
  item: InputItem;
  /** The path as the job has it, if this is one of a range's. */
  range?: string;
}

async function spellOutRanges(job: Job, written: InputItem[]): Promise<SpelledItem[]> {
  const items: SpelledItem[] = [];
  for (const item of new Set(written)) {
    const range = pathOfItem(item);
    if (!holdsTime(range)) {
      items.push({ item });
      continue;
    }
    const paths = await pathsOf(job, range);
    if (paths.length === 0)
      throw new RowsiftError('InvalidJob', `As of ${job.asOf}, the range in "${range}" runs backwards.`);
    for (const path of paths)
      items.push({ item: typeof item === 'string' ? path : { ...item, manifest: path }, range });
  }
  return items;
}

/** A day with no files may be a quiet day, or a delivery that failed. Throws for a range that has none at all. */
function warnOfGaps(role: string, items: SpelledItem[], unmatched: Set<SpelledItem>): string[] {
  return [...new Set([...unmatched].map(({ range }) => range))].map((range) => {
    const all = items.filter((each) => each.range === range);
    const gaps = all.filter((each) => unmatched.has(each)).map(({ item }) => `"${pathOfItem(item)}"`);
    if (gaps.length === all.length) {
      throw new RowsiftError(
        'BadInput',
        `No file matches the ${role} "${range}", from ${gaps[0]} to ${gaps.at(-1)}. Check the path, and "asOf".`,
      );
    }
    const more = gaps.length > NAMED_GAPS ? ` and ${gaps.length - NAMED_GAPS} more` : '';
    return `No file matches ${gaps.length} of the ${all.length} paths of "${range}": ${gaps.slice(0, NAMED_GAPS).join(', ')}${more}.`;
  });
}

export interface TableFiles {
  keyFiles: InputFile[];
  /** For each lookup in turn. */
  lookupFiles?: InputFile[][];
}

export function filesOfTables({ keyFiles, lookupFiles = [] }: TableFiles): InputFile[] {
  return [...keyFiles, ...lookupFiles.flat()];
}

/** The files that a job reads, pinned and in order. */
export interface Sources extends TableFiles {
  inputs: InputFile[];
  warnings?: string[];
  /** The deepest folder common to the `input` items as written. A manifest stands for its files. */
  root?: string;
  /** For a mirror: the files in the inputs' folders and globs that are not read, and for an erasure those of the keys and of each lookup. */
  passedOver?: PassedOverFile[];
  passedOverTables?: PassedOverFile[][];
  /** Set if the input passed over a folder or glob of key files: the fixes that say whether they are input too. */
  keysAmongInputs?: Fix[];
  origin?: InputOrigin;
}

type SourceOptions = Partial<Pick<SearchRules, 'output' | 'skipsOutput'>>;

/** What the items of `input` or of `keys` lead to. */
interface FoundFiles {
  gathered: GatheredFiles;
  /** The locations of the manifests that were matched. */
  manifests: string[];
  /** The folders and globs that passed over key files. */
  withKeyFiles: Found[];
  warnings: string[];
}

/** A path of the job matches no file. Where files are dropped, it may yet come. */
export class MissingSource extends RowsiftError {
  /** As the job gives it. */
  readonly path: string;

  constructor(place: Place, role: FileFields['role'] | 'manifest', path: string) {
    const location = resolveLocation(place, path);
    const where = location === path ? '' : ` (${location})`;
    const looksLikeFile = /\.\w+$/.test(path) && !isGlob(path);
    const advice = looksLikeFile ? 'Check the path.' : role === 'keys' ? KEYS_RULE : PASSING_RULE;
    super('BadInput', `No file matches the ${role.replace(/\..*/s, '')} "${path}"${where}. ${advice}`);
    this.path = path;
  }
}

const PASSING_RULE =
  'Folders and globs pass over names that start with "_" or ".", the job file, key files, results and "exclude".';
const KEYS_RULE = '"keys" names files that hold the keys, not the keys themselves.';

export async function findSources(
  storage: Storage,
  job: Job,
  place: Place,
  { output, skipsOutput }: SourceOptions = {},
): Promise<Sources> {
  const inputFields = inputFieldsOf(job);
  const items = await spellOutRanges(job, inputFields.items);
  // Every path is checked before any is looked at.
  locationsOf(place, items);
  const keys = await findTableFiles(storage, job, place, output);
  const excluded = await exclusionsOf(inputFields);
  const rules: SearchRules = {
    storage,
    place,
    excluded,
    output,
    skipsOutput,
    publish: publishOf(job, place),
    listsPassedOver: isMirror(job),
  };
  const keyFiles = new Set([
    ...filesOfTables(keys).map(({ location, linkTarget }) => linkTarget ?? location),
    ...keys.manifests,
  ]);
  const keyPaths = tableItemsOf(job).map(pathOfItem);
  const isNamedKeyFile = (location: string): boolean =>
    keyPaths.some((path) => resolveLocation(place, path) === location);
  // An input that is, or lies in, a folder of key files can only mean those files: a table is matched against itself.
  const isWithinKeys = (item: InputItem): boolean =>
    keyPaths.some((path) => resolveFolder(place, pathOfItem(item)).startsWith(resolveFolder(place, path)));
  const rulesFor = (item: InputItem): SearchRules =>
    typeof item !== 'string' || isWithinKeys(item) ? rules : { ...rules, keyFiles };

  const { gathered: inputs, withKeyFiles, warnings } = await findFiles(rules, inputFields, items, rulesFor);
  const [among] = withKeyFiles.flatMap((found) => {
    const met = found.keyFilesMet?.filter((location) => !inputs.has(location) && !isNamedKeyFile(location)) ?? [];
    return met.length > 0 ? [{ found, met }] : [];
  });
  const keysAmongInputs =
    among && (await import('./earlier-results.ts')).fixesForKeysAmongInputs(job, among.found, among.met);
  const { files, root, passedOver } = inputs;
  return {
    inputs: files,
    keyFiles: keys.keyFiles,
    lookupFiles: keys.lookupFiles,
    warnings: [...warnings, ...keys.warnings],
    root,
    passedOver,
    passedOverTables: keys.passedOver,
    keysAmongInputs,
    origin: files.length > 1 ? originOf(place, items, inputs) : undefined,
  };
}

/** The job's own `exclude` is for the input alone, as its `where` and `format` are. */
export async function findTableFiles(
  storage: Storage,
  job: Job,
  place: Place,
  output?: string,
): Promise<TableFiles & { manifests: string[]; warnings: string[]; passedOver: PassedOverFile[][] }> {
  const tables: FoundFiles[] = [];
  for (const fields of tableFieldsOf(job)) {
    const excluded = await exclusionsOf(fields);
    const rules = { storage, place, excluded, output, publish: publishOf(job, place), listsPassedOver: isErasure(job) };
    const found = await findFiles(rules, fields, await spellOutRanges(job, fields.items));
    if (fields.items.length > 0 && found.gathered.files.length === 0) {
      const what = fields.role === 'keys' ? 'key file' : `file for "${fields.role}"`;
      throw new RowsiftError('BadInput', `The manifest "${pathOfItem(fields.items[0])}" lists no ${what}.`);
    }
    tables.push(found);
  }
  const [keyFiles, ...lookupFiles] = tables.map(({ gathered }) => gathered.files);
  return {
    keyFiles,
    ...(lookupFiles.length > 0 && { lookupFiles }),
    manifests: tables.flatMap(({ manifests }) => manifests),
    warnings: tables.flatMap(({ warnings }) => warnings),
    passedOver: tables.map(({ gathered }) => gathered.passedOver),
  };
}

async function findFiles(
  rules: SearchRules,
  fields: FileFields,
  items: SpelledItem[],
  rulesFor = (_item: InputItem): SearchRules => rules,
): Promise<FoundFiles> {
  const { storage, place } = rules;
  const gathered = new GatheredFiles(place);
  const unmatched = new Set<SpelledItem>();
  const [manifests, withKeyFiles]: [string[], Found[]] = [[], []];
  let listed: ManifestInputs | undefined;
  for (const [index, pinned] of (await pinFiles(storage, locationsOf(place, items))).entries()) {
    const { item, range } = items[index];
    const found = await findPath(rulesFor(item), item, pinned, fields.role).catch((error) => {
      if (!(range && error instanceof MissingSource)) throw error;
    });
    if (!found) {
      unmatched.add(items[index]);
      continue;
    }
    if (typeof item !== 'string') {
      listed ??= new (await import('./manifests/manifest-inputs.ts')).ManifestInputs(rules, fields);
      gathered.add(await listed.filesOf(item, found));
      for (const { location, linkTarget } of found.files) manifests.push(linkTarget ?? location);
      continue;
    }
    const isAlone = items.length === 1 && found.files.length === 1;
    if (!fields.namesRecords && found.files.some((file) => mayBeManifest(file, isAlone))) {
      await (await import('./manifests/met-as-data.ts')).refuseManifestAsData(rules, fields, item, found);
    }
    if (found.files.length > 1 && found.files.some(mayBeDelivered)) {
      await (await import('./manifests/met-as-data.ts')).refuseTwoDeliveries(rules, fields, item, found);
    }
    if (found.earlierResults.length > 0) {
      throw (await import('./earlier-results.ts')).askAboutEarlierResults(place, fields, item, found);
    }
    if (found.keyFilesMet?.length) withKeyFiles.push(found);
    gathered.add(found);
  }
  const warnings = [...warnOfGaps(fields.role, items, unmatched), ...gathered.warnings];
  return { gathered, manifests, withKeyFiles, warnings };
}

async function exclusionsOf({ exclude }: FileFields): Promise<Exclusions> {
  if (exclude.length === 0) return { file: () => false, folder: () => false };
  return (await import('./glob-matching.ts')).compileExclusions(exclude);
}

function locationsOf(place: Place, items: SpelledItem[]): string[] {
  if (items.length > MAX_FILES) throw tooManyFiles();
  return items.map(({ item }) => resolveLocation(place, pathOfItem(item)));
}

function originOf(place: Place, spelled: SpelledItem[], inputs: GatheredFiles): InputOrigin | undefined {
  const paths = spelled.flatMap(({ item, range }) => (typeof item === 'string' && !range ? item : []));
  if (paths.length < spelled.length || paths.length > MOST_PATHS_IN_FIX + 1) return undefined;
  if (paths.length === 1) {
    const { root } = inputs;
    return { folder: root === resolveFolder(place, '.') ? '' : displayName(place, root) };
  }
  const locations = paths.map((path) => resolveLocation(place, path));
  if (!locations.every((location) => inputs.has(location))) return undefined;
  return { items: paths.map((path, index) => ({ path, name: displayName(place, locations[index]) })) };
}

function publishOf({ publish }: Job, place: Place): string | undefined {
  return publish && resolveLocation(place, publish);
}

async function findPath(rules: SearchRules, item: InputItem, pinned: Pinned, role: FileFields['role']): Promise<Found> {
  if (pinned !== undefined && !(pinned instanceof Error)) {
    return { folder: folderOf(pinned.location), files: [pinned], earlierResults: [], passedOver: [] };
  }
  const path = pathOfItem(item);
  const { searchPath } = await import('./folder-search.ts');
  // A role that may read `orders/` alone is refused `orders`, so a refusal counts only if there is no such folder.
  const found = await searchPath(rules, path, pinned);
  if (found) return found;
  throw new MissingSource(rules.place, typeof item === 'string' ? role : 'manifest', path);
}
