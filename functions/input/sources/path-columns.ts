/* Columns that come from a file's path: its name, and each `name=value` folder as Hive writes them. */

import { question } from '../../question.ts';
import type { ColumnRef } from '../../schema/fields.ts';
import { folderOf } from '../../storage/storage.ts';
import { columnKey, percentDecoded } from '../../values/text.ts';
import type { FormatRequest } from '../format-request.ts';
import type { TableSample } from '../table-sample.ts';
import type { NamedFile, Partitions } from './source-file.ts';

const FILE_COLUMN = '_file';
/** What Hive writes for a null or an empty value. */
const DEFAULT_PARTITION = '__HIVE_DEFAULT_PARTITION__';
const PARTITION = /(?<=\/)([^/=]+)=([^/]*)(?=\/)/g;

/** Those of `refs` that the path of some file has, spelled as the first such path does. */
export function pathColumnsAmong(refs: ColumnRef[], files: NamedFile[]): string[] {
  const sought = new Set(refs.filter((ref) => typeof ref === 'string').map(columnKey));
  const names = sought.delete(FILE_COLUMN) ? [FILE_COLUMN] : [];
  for (const { file } of files) {
    if (sought.size === 0) break;
    for (const [key, { name }] of partitionsOf(file.location)) if (sought.delete(key)) names.push(name);
  }
  return names;
}

export function withoutPathColumns(refs: ColumnRef[], pathColumns: string[]): ColumnRef[] {
  const keys = pathColumns.map(columnKey);
  return refs.filter((ref) => typeof ref === 'number' || !keys.includes(columnKey(ref)));
}

/** Those of the path's columns that folders give. A file's own column of such a name comes before the folder's. */
export function folderColumnsAmong(pathColumns: string[]): string[] {
  return pathColumns.filter((column) => column !== FILE_COLUMN);
}

/** The path's columns, less those that the file is to give. */
export function leftToPath(pathColumns: string[], table: TableSample, { folders, mayLack }: FormatRequest): string[] {
  const { names = [], type } = table.format;
  return pathColumns.filter((name) => {
    const column = names.findIndex((own) => columnKey(own) === columnKey(name));
    if (column < 0 || name === FILE_COLUMN) return true;
    // JSON has a column for any name, since any record may have it. One that does not takes the folder's value.
    return type === 'json' && !mayLack && !folders?.has(columnKey(name)) && !table.cells(column).some(Boolean);
  });
}

/** Undefined if the file is in no folder of that name. */
export function pathCell(column: string, { name, file }: NamedFile): string | undefined {
  return column === FILE_COLUMN ? name : partitionsOf(file.location).get(columnKey(column))?.cell;
}

/** The file's cell in each of these columns. */
export function pathCells(
  columns: string[],
  file: NamedFile,
  { mayLack, keyNames }: Pick<FormatRequest, 'mayLack' | 'keyNames'>,
): Map<string, string> {
  const cellIn = (column: string): string => {
    const cell = pathCell(column, file);
    if (cell !== undefined || mayLack) return cell ?? '';
    const problem = `${file.name} is in no folder named "${column}=…", from which other files have that column.`;
    throw question(problem, keyNames ? [] : [{ missingColumns: 'empty' }]);
  };
  return new Map(columns.map((column) => [column, cellIn(column)]));
}

/** Files come folder by folder, so the last answer is nearly always the next. */
let last: { folder: string; partitions: Partitions } = { folder: '', partitions: new Map() };

/** The `name=value` folders in the location, by `columnKey`. Of two folders with one name, the deeper counts. */
export function partitionsOf(location: string): Partitions {
  const folder = folderOf(location);
  if (folder !== last.folder) {
    const entries = Array.from(folder.matchAll(PARTITION), ({ 0: whole, 1: escapedName, 2: value, index }) => {
      const name = percentDecoded(escapedName);
      const cell = value === DEFAULT_PARTITION ? '' : percentDecoded(value);
      return [columnKey(name), { name, cell, end: index + whole.length + 1 }] as const;
    });
    last = { folder, partitions: new Map(entries) };
  }
  return last.partitions;
}
