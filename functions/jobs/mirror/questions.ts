/* What an erasure asks when it cannot be sure that the mirror would hold no key. */

import { posix } from 'node:path';
import type { SampledFile } from '../../binding/sampled-file.ts';
import { type Fix, RowsiftError } from '../../errors.ts';
import { cannotMirror } from '../../input/mirror/mirror-writer.ts';
import { type FileFields, inputFieldsOf, MOST_PATHS_IN_FIX, tableFieldsOf } from '../../input/sources/file-fields.ts';
import { escapeGlob } from '../../input/sources/globs.ts';
import { extensionOf, isHidden, type PassedOverFile, REASONS } from '../../input/sources/passed-over.ts';
import type { Sources } from '../../input/sources/sources.ts';
import { publishedFileOf } from '../../output/files.ts';
import { countOf } from '../../output/report/quantities.ts';
import { question } from '../../question.ts';
import type { ColumnRef } from '../../schema/fields.ts';
import { isErasure, type SemiJoinJob } from '../../schema/semi-join.ts';
import { displayName, type Place } from '../../storage/locations.ts';
import { columnKey, looseName } from '../../values/text.ts';
import { isOneCell, type JobKey, spellingGroups } from './key-places.ts';
import type { Doubt, ScannedFile } from './scan-notes.ts';

const MOST_COLUMNS_IN_FIX = 20;

export const CHECKSUM = /\.(?:crc|crc32c?|md5|sha\d+|checksum)$/i;
/** What Hadoop, Spark, Databricks, Athena and macOS leave beside the data. */
const MARKER =
  /^(?:_SUCCESS|_(?:started|committed)_.*|_(?:common_)?metadata|\.DS_Store|\.(?:git)?keep|.*\.(?:csv|txt)\.metadata)$/;
/** What rowsift writes that holds no row. */
const OWN = /^_(?:summary\.json|claim\.json|status\.json|dry-run\.json|report\.html|files\.csv)$/;

function mayBeData({ location, bytes, reason }: PassedOverFile): boolean {
  const name = posix.basename(location);
  const isBeside = CHECKSUM.test(name) || MARKER.test(name) || OWN.test(name) || publishedFileOf(location);
  return bytes > 0 && !isBeside && ['hidden', 'stray', 'published'].includes(reason);
}

export function askAboutPassedOver(job: SemiJoinJob, place: Place, sources: Sources): void {
  const { inputs, passedOver = [], passedOverTables = [] } = sources;
  for (const [table, fields] of tableFieldsOf(job).entries()) {
    // The rows that another run set aside are not part of its result.
    const files = passedOverTables[table]?.filter(
      (file) => mayBeData(file) && !file.location.endsWith('/_rejects.csv'),
    );
    if (files?.length > 0) throw askToRead(fields, place, files, 'Any keys there would not be erased.');
  }
  const extensions = new Set(inputs.map(({ location }) => extensionOf(location)));
  const data = passedOver.filter((file) => mayBeData(file) && extensions.has(extensionOf(file.location)));
  if (data.length > 0) throw askToRead(inputFieldsOf(job), place, data, 'Any rows there would not be erased.');
}

function askToRead(fields: FileFields, place: Place, files: PassedOverFile[], risk: string): RowsiftError {
  const [{ location, reason }] = files;
  const others =
    files.length > 1 ? `, and so ${files.length > 2 ? 'were' : 'was'} ${countOf(files.length - 1, 'other file')}` : '';
  const problem = `${displayName(place, location)} was passed over, as ${REASONS[reason]}${others}. ${risk}`;
  // Many files go by the hidden folders that they lie in.
  const outermost = (below: string): string => /^.*?(?<=^|\/)[_.][^/]*\/?/s.exec(below)?.[0] ?? below;
  const named = new Map(
    files.map(({ location, below }) => {
      const part = files.length > MOST_PATHS_IN_FIX ? outermost(below) : below;
      return [displayName(place, location.slice(0, -below.length) + part), part];
    }),
  );
  if (named.size <= MOST_PATHS_IN_FIX) {
    const patterns = [...named.values()].map((below) => `/${escapeGlob(below)}`);
    return question(problem, [
      fields.fix({ items: [...fields.items, ...named.keys()] }),
      fields.fix({ exclude: [...fields.exclude, ...patterns] }),
    ]);
  }
  if (!files.every(({ below }) => isHidden(below))) return question(`${problem} Name them, or exclude them.`, []);
  // In each of many folders: a glob that spells the name's first character reads them.
  const starts = (file: PassedOverFile): string[] =>
    file.below
      .split('/')
      .flatMap((name, place, { length }) => (isHidden(name) ? `${name[0]}*${place < length - 1 ? '/**' : ''}` : []));
  const globs = files.map(
    (file) =>
      `${escapeGlob(displayName(place, `${file.location.slice(0, -file.below.length)}*`).slice(0, -1))}**/${starts(file).join('/')}`,
  );
  return question(problem, [
    fields.fix({ items: [...fields.items, ...new Set(globs)] }),
    fields.fix({
      exclude: [...fields.exclude, ...new Set(files.map(({ below }) => `${posix.basename(outermost(below))[0]}*`))],
    }),
  ]);
}

export interface Judged {
  job: SemiJoinJob;
  key: JobKey;
  /** In input order, by the names that messages give them. */
  files: [name: string, ScannedFile][];
  leavingOut(names: string[]): Fix[];
}

/** Throws if the scan has left a doubt, or if a file cannot lose its rows. */
export function judgeScan(judged: Judged): void {
  if (isErasure(judged.job)) {
    askAboutDoubts(judged);
    if (judged.job.missingColumns !== 'empty') askAboutKeyless(judged);
  }
  const labelled = judged.files.filter(([, { rowLabels, removed, keyPath }]) => rowLabels && removed > 0 && !keyPath);
  if (labelled.length === 0) return;
  const [[name, { rowLabels }]] = labelled;
  const cause = `pandas stored its column "${rowLabels}" as a range of numbers, which cannot have gaps`;
  throw cannotMirror(name, `${cause}. Write it again with index=True, or after reset_index()`);
}

function askAboutDoubts({ job, key, files, leavingOut }: Judged): void {
  const doubts = files.flatMap(([name, file]) => doubtsOf(file).map((doubt) => ({ ...doubt, name, type: file.type })));
  if (doubts.length === 0) return;
  const [{ name, type, line, problem, columns, format, ifByChance }] = doubts;
  const names = [...new Set(doubts.map((doubt) => doubt.name))];
  const where = line === undefined ? name : `${name}, ${type === 'parquet' ? 'row' : 'line'} ${line}`;
  const others = names.length > 1 ? ` ${countOf(names.length - 1, 'other file')} may keep a key too.` : '';
  // One fix names all the spellings that any file has.
  const reading = columns?.length
    ? fixesReading(
        job,
        key,
        doubts.flatMap((doubt) => doubt.columns ?? []),
      )
    : [];
  const settling = format ? [{ format }] : reading;
  const advice = columns?.length ? ' Read it too, with coalesce in "derive", or mend the file.' : ' Mend the file.';
  const fixes = [...settling, ...leavingOut([name]), ...(ifByChance ? [{ format: ifByChance }] : [])];
  throw question(`${where}: ${problem}${others}${settling.length > 0 ? '' : advice}`, fixes);
}

/** The fix that makes these key columns too, if `onAny` can say that. */
function fixesReading(job: SemiJoinJob, key: JobKey, columns: ColumnRef[]): Fix[] {
  const onAny = [...new Set([...key.refs, ...columns])];
  const canAdd = isOneCell(key) && onAny.length > key.refs.length && onAny.length <= MOST_COLUMNS_IN_FIX;
  return canAdd ? [{ onAny, ...(job.onAny === undefined && { on: null }) }] : [];
}

/** For a header or a schema that lacks a key column but has another spelling of it. `missingColumns` would guard less. */
export function askAboutSpelling(job: SemiJoinJob, key: JobKey, { table, request }: SampledFile): void {
  const { names = [], type } = table.format;
  if (request.mayLack || type === 'json') return;
  for (const ref of key.refs.filter((each) => typeof each === 'string')) {
    const isGiven = request.folders?.has(columnKey(ref)) || names.some((name) => columnKey(name) === columnKey(ref));
    const other = isGiven ? undefined : names.find((name) => looseName(name) === looseName(ref))?.trim();
    const fixes = other === undefined ? [] : fixesReading(job, key, [other]);
    if (fixes.length > 0)
      throw question(`${request.file} has no column "${ref}", but has ${JSON.stringify(other)}.`, fixes);
  }
}

function doubtsOf({ doubts = [], keyPath, kept }: ScannedFile): Doubt[] {
  // Such a file is left out, with all that it holds.
  if (keyPath && kept === 0) return [];
  if (!keyPath) return doubts;
  const problem = `its folder "${keyPath.name}=…" is named for a key, but its rows have other keys.`;
  return [{ problem, columns: [keyPath.name] }, ...doubts];
}

function askAboutKeyless({ job, key, files, leavingOut }: Judged): void {
  const groups = spellingGroups(key);
  const parts = key.refs.map((_, part) => [...key.sources.keys()].filter((place) => key.sources[place].part === part));
  // A file needs one of each of these lists. JSON may leave out any column that is not needed to make a key.
  const ofJson = groups.length < key.sources.length ? groups : key.width > 1 ? parts : [[...key.sources.keys()]];
  const lacked = ({ type, sources = [], kept }: ScannedFile): number[] | undefined => {
    const needed = kept === 0 ? [] : type === 'json' ? ofJson : groups;
    return needed.find((places) => places.length > 0 && !places.some((place) => sources.includes(place)));
  };
  const keyless = files.filter(([, file]) => lacked(file));
  if (keyless.length === 0) return;
  const [[name, file]] = keyless;
  const columns = lacked(file)?.map((place) => JSON.stringify(key.sources[place].ref));
  const others = keyless.length > 1 ? `, nor of ${countOf(keyless.length - 1, 'other file')},` : '';
  const problem = `No record of ${name}${others} has ${columns?.join(' or ')}, so nothing shows whose they are.`;
  const names = keyless.map(([each]) => each);
  const reading = fixesReading(
    job,
    key,
    keyless.flatMap(([, { lookalikes = [] }]) => lookalikes),
  );
  const fixes = [
    ...(file.lookalikes ? reading : []),
    { missingColumns: 'empty' },
    ...(names.length <= MOST_PATHS_IN_FIX ? leavingOut(names) : []),
  ];
  throw question(
    `${problem} If they have the key under another name, add that to "onAny". Are they to be kept?`,
    fixes,
  );
}

export function emptyKeySet(keyFile: string): RowsiftError {
  const problem = `${keyFile} holds no keys, and a mirror made with none would look like finished work`;
  return new RowsiftError('BadInput', `${problem}. Check the key file and any "keys.where".`);
}
