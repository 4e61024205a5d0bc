/* A job's key files, taken as one: which of them are read, what columns they have, and about how many keys. */

import { valueColumnsOf } from '../binding/binding.ts';
import { chooseFiles } from '../binding/choose-files.ts';
import type { FirstFile } from '../binding/sampled-file.ts';
import { foundFormat, type OpenTable, openTable } from '../input/open-table.ts';
import type { NamedFile } from '../input/sources/source-file.ts';
import { type FileFormat, HEAD_ROWS } from '../input/table-sample.ts';
import { KEY_SLOT_BYTES } from '../kernel/memory-map.ts';
import { NO_COLUMNS, type TypedColumns } from '../output/result-shape.ts';
import type { KeyFileSummary } from '../output/summary.ts';
import { columnNamed } from '../schema/column-refs.ts';
import { derivedColumnsOf } from '../schema/derive.ts';
import type { KeyFileFields } from '../schema/fields.ts';
import { type ListedFile, refuseArchived, type Storage } from '../storage/storage.ts';
import { sumOf } from '../sum.ts';
import {
  type InputKey,
  type KeyFileContent,
  KeyReader,
  type KeyRequest,
  type KeyRowsRequest,
  type NamedKeyFile,
} from './key-reader.ts';
import { keySetBytes } from './key-set.ts';
import { exampleOf } from './near-misses.ts';

export interface KeySource extends NamedKeyFile {
  source: ListedFile;
}

/** The job's key files, as one table. */
export interface KeyFile {
  /** Those that are read. */
  files: ListedFile[];
  summary: KeyFileSummary;
  /** Of the first file that holds a record, if there is one. */
  content?: KeyFileContent;
  /** That file and those after it, for a reader that opens them anew. */
  filled?: { files: NamedKeyFile[]; first: FirstFile; asked: KeyRequest };
  /** Opens each later file that holds a record, and closes it when the next is asked for. */
  later(): AsyncIterable<KeyFileContent>;
  /** What a join adds to each row. */
  otherColumns: TypedColumns;
}

/** The caller closes `content.open.data`. `isTimed` says that it runs in a function, which has only so long. */
export async function openKeyFiles(
  storage: Storage,
  named: KeySource[],
  fields: KeyFileFields,
  inputKey: InputKey,
  rows: KeyRowsRequest,
  isTimed = false,
): Promise<KeyFile> {
  const derived = await derivedColumnsOf(fields, 'keys.derive');
  const readerFor = (pathColumns: string[]): KeyReader =>
    new KeyReader(storage, { fields, derived, inputKey, rows, pathColumns });
  const { request, tests } = readerFor([]);
  const inspect = async (file: KeySource, path: string[]): Promise<FileFormat | undefined> => {
    const open = await openTable(storage, file.file, {
      ...readerFor(path).request,
      file: file.name,
      listed: file.listed,
    });
    open?.data.close();
    return open?.table.format;
  };
  const chosen = await chooseFiles(named, { columns: request.columns, tests, derived, request, inspect });
  // If all are ruled out, the first still gives a join its columns, and `where` drops its rows.
  const files = chosen.files.length > 0 ? chosen.files : named.slice(0, 1);
  const sources = files.map(({ source }) => source);
  refuseArchived(sources);

  const reader = readerFor(chosen.pathColumns);
  if (rows.joined) await reader.learnMembers(files, isTimed);
  const bytes = sumOf(files, ({ file }) => file.bytes);
  const summaryOf = ({ name, file }: NamedFile): KeyFileSummary => ({
    file: name,
    version: file.version,
    bytes,
    fileCount: files.length,
  });
  for (const [index, file] of files.entries()) {
    const content = await reader.open(file);
    if (!content) continue;
    const { open, sampled } = content;
    const { format } = open.table;
    const first = {
      name: file.name,
      type: open.type,
      format,
      styles: sampled.styles,
      kinds: sampled.kinds,
      derivedDecimal: sampled.derivedDecimal,
    };
    const others = otherColumnsOf(content);
    return {
      files: sources,
      summary: {
        ...summaryOf(file),
        format: foundFormat(open, valueColumnsOf({ added: content.sampled.table.added, values: [] })),
      },
      content,
      filled: {
        files: files.slice(index).map(({ name, file, listed }) => ({ name, file, listed })),
        first,
        asked: reader.asked,
      },
      later: () => reader.openEach(files.slice(index + 1), first),
      otherColumns: {
        names: format.names && others.map((column) => sampled.nameAt(column) ?? ''),
        width: others.length,
        cellTypes: sampled.cellTypes(others, 'written'),
      },
    };
  }
  return { files: sources, summary: summaryOf(files[0]), later: () => reader.openEach([]), otherColumns: NO_COLUMNS };
}

/** The columns besides the key, in the first file's order. Throws if the files differ, so call it only for a join. */
export function otherColumnsOf({ sampled, keyColumns }: Pick<KeyFileContent, 'sampled' | 'keyColumns'>): number[] {
  const { table, request } = sampled;
  const own = sampled.selectedColumns(undefined);
  const paths = table.format.names?.slice(own.length);
  const selected = (request.joined ?? []).flatMap((ref) => {
    if (sampled.isDerived(ref)) return sampled.column(ref);
    const path = columnNamed(paths, String(ref), request.file);
    return path === undefined ? [] : own.length + path;
  });
  const columns = new Set([...own, ...selected]);
  return [...columns].filter((column) => !keyColumns.includes(column));
}

export interface KeyEstimate {
  keys: number;
  /** The size of an average key, and that of the set. */
  keyBytes: number;
  bytes: number;
  /** The size of the files once unpacked, if they are text. */
  textBytes: number | undefined;
}

/** From the sample, as if no key were repeated or filtered out. */
export function estimateKeys({ summary, content }: KeyFile): KeyEstimate {
  if (!content) return { keys: 0, keyBytes: 0, bytes: 0, textBytes: 0 };
  const keys = estimateRows(content.open, summary.bytes);
  const lengths = keysInSample(content.sampled, content.keyColumns, HEAD_ROWS).map(
    (key) => Buffer.byteLength(key.join(' ')) + 1,
  );
  const mean = (size: (length: number) => number): number => sumOf(lengths, size) / Math.max(1, lengths.length);
  const { cutsFor, table } = content.open;
  return {
    keys,
    keyBytes: mean((length) => length),
    bytes: keySetBytes(keys, Math.ceil(keys * mean((length) => (length > KEY_SLOT_BYTES ? length : 0)))),
    textBytes: cutsFor ? undefined : keys * table.bytesPerRow,
  };
}

/** Of files that have `bytes` in all, and are like this one. Text packs to about a third. */
export function estimateRows({ table, compression }: Pick<OpenTable, 'table' | 'compression'>, bytes: number): number {
  return Math.ceil(((compression.length > 0 ? 3 : 1) * bytes) / table.bytesPerRow);
}

export function exampleIn(file: Pick<OpenTable, 'table'>, columns: number[]): string | undefined {
  return exampleOf(keysInSample(file, columns, HEAD_ROWS));
}

export function keysInSample({ table }: Pick<OpenTable, 'table'>, columns: number[], limit?: number): string[][] {
  const cells = columns.map((column) => table.cells(column, limit));
  return cells[0].map((_, row) => cells.map((column) => column[row]));
}
