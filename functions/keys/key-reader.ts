/* Opens one key file at a time, and finds its key columns. */

import type { RowsRequest } from '../binding/input-reader.ts';
import type { JobBinder } from '../binding/job-binder.ts';
import { expressionCode } from '../binding/load-expressions.ts';
import { type FirstFile, SampledFile } from '../binding/sampled-file.ts';
import { type Fix, RowsiftError } from '../errors.ts';
import type { FormatRequest } from '../input/format-request.ts';
import { type OpenTable, openTable } from '../input/open-table.ts';
import { ReadAhead } from '../input/read-ahead.ts';
import {
  folderColumnsAmong,
  leftToPath,
  partitionsOf,
  pathCells,
  withoutPathColumns,
} from '../input/sources/path-columns.ts';
import type { ListedColumns, NamedFile } from '../input/sources/source-file.ts';
import { MAX_REDUCER_BYTES } from '../limits.ts';
import { formatFix, question } from '../question.ts';
import { type Columns, columnNamed } from '../schema/column-refs.ts';
import type { Condition } from '../schema/conditions.ts';
import { type DerivedColumn, withOperands } from '../schema/expression.ts';
import { asList, type KeyFileFields } from '../schema/fields.ts';
import type { Matching } from '../schema/matching.ts';
import type { ByteReader, PinnedFile, Storage } from '../storage/storage.ts';
import { sumOf } from '../sum.ts';
import { columnKey } from '../values/text.ts';
import { askAboutHeader } from './lost-keys.ts';

const OFFERED_COLUMNS = 5;

export interface KeyFileContent {
  stored: PinnedFile;
  open: OpenTable;
  sampled: SampledFile;
  keyColumns: number[];
  /** Its one column holds whole lines, comments and all. */
  isAddressList: boolean;
  missesNoKey: boolean | undefined;
  /** The added columns that hold the conditions of its `where`. */
  tests: number[];
}

/** The input's key. With `onAny`, it has more names than its width. */
export interface InputKey extends Columns, Pick<JobBinder, 'missesNoKey'> {
  /** Whether the names are those of a row that only looked like the input's header. */
  areNamesGuessed?: boolean;
  match: Matching['match'];
}

/** `named` are the columns that a lookup takes from the files. */
export type KeyRowsRequest = RowsRequest & { named?: string[] };

/** What a job asks of its key files. It is plain data. */
export interface KeyRequest {
  fields: KeyFileFields;
  derived: DerivedColumn[];
  inputKey: InputKey;
  rows: KeyRowsRequest & Pick<FormatRequest, 'members'>;
  /** The columns in use that come from the files' paths. */
  pathColumns: string[];
}

export interface NamedKeyFile extends NamedFile {
  /** What the file's manifest says of its columns. */
  listed?: ListedColumns;
}

export class KeyReader {
  readonly tests: Condition[];
  /** What is asked of every file. */
  readonly request: Omit<FormatRequest, 'file'>;
  readonly #storage: Storage;
  readonly #asked: KeyRequest;

  constructor(storage: Storage, asked: KeyRequest) {
    const { fields, derived, inputKey, rows, pathColumns } = asked;
    this.#storage = storage;
    this.#asked = asked;
    this.tests = fields.where ? expressionCode().conditionsOf(fields, derived, ['keys', 'where']) : [];
    const tested = fields.where ? expressionCode().testedColumns(this.tests) : [];
    const named = [...asList(fields.column), ...tested, ...(rows.named ?? [])];
    const columns = withoutPathColumns(withOperands(named, derived), pathColumns);
    this.request = {
      ...rows,
      options: fields.format ?? {},
      columns,
      folderColumns: folderColumnsAmong(pathColumns),
      mayDifferInType: !rows.joined,
      keyNames: inputKey.names?.slice(0, inputKey.width) ?? [],
    };
  }

  /** What another reader needs, to read the files as this one does. */
  get asked(): KeyRequest {
    return { ...this.#asked, rows: { ...this.#asked.rows, members: this.request.members } };
  }

  /** A join may add any member of any record, so they must all be known before the first file is given its columns. */
  async learnMembers(files: NamedKeyFile[], isTimed: boolean): Promise<void> {
    for (const { name, file, listed } of files) {
      const open = await openTable(this.#storage, file, { ...this.request, file: name, listed });
      open?.data.close();
      if (!open) continue;
      const first = { name, type: open.type, format: open.table.format };
      if (!first.format.records) return;
      if (isTimed && sumOf(files, (each) => each.file.bytes) > MAX_REDUCER_BYTES) throw tooManyToSearch();
      const { findMembers, IN_ALL } = await import('../input/find-members.ts');
      this.request.members = await findMembers(this.#storage, files, this.request, first, IN_ALL);
      return;
    }
  }

  /** Undefined if the file holds no records. `firstFile` may be this one. */
  async open(named: NamedKeyFile, firstFile?: FirstFile, source?: ByteReader): Promise<KeyFileContent | undefined> {
    const first = firstFile?.name === named.name ? undefined : firstFile;
    const { derived, inputKey, pathColumns } = this.#asked;
    // A file of one column is no hint for the next: each has a header only if it starts with the key's name.
    const like = first?.type === 'csv' && first.format.width === 1 ? undefined : first?.format;
    const folders = partitionsOf(named.file.location);
    const asTable = { ...this.request, file: named.name, folders, listed: named.listed, like, first };
    const isAddresses = inputKey.match === 'ip';
    const list = isAddresses
      ? await (await import('./address-list.ts')).openAddressList(this.#storage, named.file, asTable)
      : undefined;
    if (list) source?.close();
    const request = list?.request ?? asTable;
    const open = list?.open ?? (await openTable(this.#storage, named.file, request, source));
    if (!open) return undefined;
    try {
      const constants = pathCells(leftToPath(pathColumns, open.table, request), named, request);
      // Lists and tables of addresses may lie side by side, so the first shows nothing of the others' columns.
      const sampled = new SampledFile(open.table, request, isAddresses ? undefined : first, { constants, derived });
      const keyColumns = findKeyColumns(sampled, this.#asked);
      const tests = this.tests.length > 0 ? sampled.expressions.conditions(this.tests) : [];
      for (const column of this.#asked.rows.named ?? []) sampled.column(column);
      askIfDerivedIsKey(sampled, this.#asked);
      const { missesNoKey } = inputKey;
      if (missesNoKey) askAboutHeader(sampled, keyColumns, inputKey);
      const isAddressList = list !== undefined;
      return { stored: named.file, open, sampled, keyColumns, isAddressList, tests, missesNoKey };
    } catch (error) {
      open.data.close();
      throw error;
    }
  }

  async *openEach(files: NamedKeyFile[], first?: FirstFile): AsyncGenerator<KeyFileContent> {
    const ahead = new ReadAhead(
      this.#storage,
      files.map(({ file }) => file),
    );
    let content: KeyFileContent | undefined;
    try {
      for (const [place, file] of files.entries()) {
        content = await this.open(file, first, ahead.take(place));
        if (content) yield content;
        content?.open.data.close();
      }
    } finally {
      content?.open.data.close();
      ahead.close();
    }
  }
}

function tooManyToSearch(): RowsiftError {
  const problem = `A join must know every member of a JSON key file, and one function can search ${MAX_REDUCER_BYTES / 1e9} GB for them.`;
  return new RowsiftError('LimitPassed', `${problem} Store the keys as CSV or Parquet, or run the job locally.`);
}

/** A derived column that nothing uses was probably meant as the key, and would otherwise be passed over in silence. */
function askIfDerivedIsKey(file: SampledFile, { fields, derived, rows }: KeyRequest): void {
  const name = derived.at(-1)?.name;
  if (name === undefined || fields.column !== undefined || file.table.find(name) !== undefined) return;
  if (rows.joined?.some((ref) => columnKey(String(ref)) === columnKey(name))) return;
  throw question(`Nothing uses "${name}" of "keys.derive". Is it the key?`, [{ keys: { column: name } }]);
}

function findKeyColumns(file: SampledFile, { fields, derived, inputKey }: KeyRequest): number[] {
  if (fields.column !== undefined) return asList(fields.column).map((ref) => file.column(ref));
  const { format } = file.table;
  const { names = [] } = inputKey;
  if (format.width === 1 && inputKey.width === 1 && !names.some((name) => file.isDerived(name))) return [0];
  const named = names.flatMap((name) => {
    if (file.isDerived(name)) return file.column(name);
    const column = columnNamed(format.names, name, file.request.file);
    // Asked for by its name, a column that the manifest says is URL-encoded comes decoded.
    return column !== undefined && column === file.request.listed?.encoded ? file.column(name) : (column ?? []);
  });
  if (named.length === inputKey.width) return named;
  const key = inputKey.width === 1 ? "the input's key" : `each of the input's ${inputKey.width} key columns`;
  const problem = `${file.request.file} has ${named.length > inputKey.width ? 'several columns' : 'no column'} named like ${key}`;
  const choices =
    inputKey.width > 1
      ? []
      : Array.from({ length: Math.min(format.width, OFFERED_COLUMNS) }, (_, column) => column + 1);
  const fixes = choices.map((column): Fix => ({ keys: { column } }));
  if (choices.length > 0 && format.delimiter) fixes.splice(1, 0, formatFix(true, { delimiter: false }));
  if (choices.length > 0 && derived.length > 0) fixes.unshift({ keys: { column: derived[derived.length - 1].name } });
  throw question(fixes.length > 0 ? `${problem}.` : `${problem}. Name them in "keys.column".`, fixes, {
    excerpt: format.names && `Its columns: ${format.names.join(', ').slice(0, 1000)}`,
  });
}
