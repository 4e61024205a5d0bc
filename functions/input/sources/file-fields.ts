/* The fields by which a job names the files of its input, keys or lookups, and the fixes that change which files those are. */
import type { Fix } from '../../errors.ts';
import { asList, type InputItem, type KeyFileFields } from '../../schema/fields.ts';
import { type Job, keyFileOf } from '../../schema/job.ts';
import { lookupsOf } from '../../schema/lookup.ts';
import { escapeGlob } from './globs.ts';

/** A fix is spelled out in the message, so it names no more paths than this. */
export const MOST_PATHS_IN_FIX = 10;

export interface FileFields {
  /** The job's field, as messages call it. */
  role: 'input' | 'keys' | `lookup.${string}`;
  items: InputItem[];
  exclude: string[];
  /** Whether the job says where JSON's records lie, so that even a manifest is meant as data. */
  namesRecords: boolean;
  /** The fix that sets these. */
  fix(change: { items?: InputItem[]; exclude?: string[] }): Fix;
}

export function inputFieldsOf({ input, exclude, format }: Job): FileFields {
  return {
    role: 'input',
    items: asList(input),
    exclude: asList(exclude),
    namesRecords: format?.records !== undefined,
    fix: ({ items, exclude }) => ({ ...(exclude && { exclude }), ...(items && { input: items }) }),
  };
}

/** The fields of the keys, even if the job has none, and then those of each lookup. */
export function tableFieldsOf(job: Job): FileFields[] {
  const fieldsOf = (
    role: FileFields['role'],
    table: KeyFileFields | undefined,
    within: (fix: Fix) => Fix,
  ): FileFields => ({
    role,
    items: asList(table?.file),
    exclude: asList(table?.exclude),
    namesRecords: table?.format?.records !== undefined,
    fix: ({ items, exclude }) => within({ ...(exclude && { exclude }), ...(items && { file: items }) }),
  });
  return [
    fieldsOf('keys', keyFileOf(job), (keys) => ({ keys })),
    ...lookupsOf(job).map(([name, table]) => fieldsOf(`lookup.${name}`, table, (fix) => ({ lookup: { [name]: fix } }))),
  ];
}

/**
 * How the job comes by its files, which go by the names that messages give them. With several folders there is none, as
 * a pattern for a file in one could take a file from another too.
 */
export type InputOrigin =
  /** What the names start with, below which `exclude` matches. */
  | { folder: string }
  /** The job names each file. */
  | { items: { path: string; name: string }[] };

/** None if no change to the job leaves out just these files. */
export function fixesLeavingOut(job: Job, origin: InputOrigin | undefined, files: string[]): Fix[] {
  if (!origin) return [];
  if ('items' in origin) {
    const input = origin.items.filter(({ name }) => !files.includes(name)).map(({ path }) => path);
    return input.length > 0 ? [{ input }] : [];
  }
  if (!files.every((name) => name.startsWith(origin.folder))) return [];
  const patterns = files.map((name) => `/${escapeGlob(name.slice(origin.folder.length))}`);
  return [{ exclude: [...asList(job.exclude), ...patterns] }];
}
