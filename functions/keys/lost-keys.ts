/* For an erasure: the ways in which reading a key file could lose a key in silence. */

import type { Batch } from '../batch/batch.ts';
import type { CellVector } from '../batch/vectors.ts';
import type { SampledFile } from '../binding/sampled-file.ts';
import type { Fix } from '../errors.ts';
import { formatFix, question } from '../question.ts';
import { positionOf } from '../schema/column-refs.ts';
import type { Cause } from '../values/cause.ts';
import { depthOfName, isContainer, listMembers, repeatedPath } from '../values/member-paths.ts';
import { columnKey, looseName } from '../values/text.ts';

const ONE_ID = /^(?=\S*[\d@])\S+$/;
const NAMES_A_KEY = /^(?![^@]*@|.*\d).*(?:id|key|mail|user|name|customer|account|phone|number|code|address)/i;

export interface LostKey extends Cause {
  fixes: Fix[];
}

/** A header is sure only if the job says so, or names one of its columns. */
export function askAboutHeader(
  sampled: SampledFile,
  keyColumns: number[],
  input: { names?: string[] | undefined; areNamesGuessed?: boolean },
): void {
  const { options, columns, file } = sampled.request;
  const above = sampled.linesAbove();
  const title = above.find(({ kind, cells }) => kind === 'title' && ONE_ID.test(cells.join(' ').trim()));
  const header = above.find(({ kind }) => kind === 'header');
  if (title && header && options.skipLines === undefined) {
    const problem = 'this was taken for a title, but could be a key. If it is one, move it below the header.';
    throw question(`${file}, line ${title.line}: ${problem}`, [formatFix(true, { skipLines: header.line - 1 })]);
  }
  if (!header || options.header || options.columns) return;
  // Where the input's first row is no header but a user's, the key file may start with that same user.
  const inputNames = input.names?.filter((name) => !input.areNamesGuessed || NAMES_A_KEY.test(name)) ?? [];
  const names = [...columns.filter((ref) => positionOf(ref) === undefined).map(String), ...inputNames];
  if (header.cells.some((cell) => names.some((name) => depthOfName(cell, name) === 0))) return;
  // A later file that had a header would most likely have the first one's.
  const looksLikeKey = !sampled.isFirst || keyColumns.some((column) => /[\d@]/.test(header.cells[column] ?? ''));
  const fixes = [!looksLikeKey, looksLikeKey].map((isHeader) => formatFix(true, { header: isHeader }));
  const problem = 'this was taken for a header by its looks alone. If it is a row, its key would not be erased.';
  throw question(`${file}, line ${header.line}: ${problem}`, fixes, { excerpt: header.cells.join(', ').slice(0, 300) });
}

/** Rejects the rows that lack the key's member, have it twice or may have it elsewhere, and keys that are lists or objects. */
export function rejectLostKeys(batch: Batch, cells: CellVector, sampled: SampledFile, keyColumns: number[]): void {
  const { format } = sampled.table;
  const records = batch.vectors?.records;
  const causes = new Map<number, LostKey>();
  const lose = (row: number, words: string, fixes: Fix[] = []): unknown =>
    causes.set(row, { code: 'bad-value', words, fixes });
  for (const column of keyColumns) {
    const added = sampled.table.addedAt(column);
    const name = added?.name ?? format.names?.[column];
    if (name === undefined || added?.text !== undefined) continue;
    const sources = added ? sampled.request.columns.map(String) : [name];
    const isLookalike = (path: string): boolean =>
      !sources.includes(path) && sources.some((source) => looseName(path) === looseName(source));
    const likeColumn = added ? undefined : format.names?.find(isLookalike);
    if (format.ownWidth === undefined && likeColumn === undefined) continue;
    const loseTo = (row: number, other: string): void => {
      const derive = { any_key: `coalesce(${[name, other].map((path) => JSON.stringify(path)).join(', ')})` };
      const fixes = keyColumns.length === 1 && !added ? [{ keys: { derive, column: 'any_key' } }] : [];
      lose(row, `lacks "${name}" and has "${other}", so its key would not be erased`, fixes);
    };
    cells.locate(batch, column);
    for (const row of format.ownWidth === undefined ? [] : cells.bracketedRows(batch)) {
      if (isContainer(cells.text(row))) lose(row, `has a list or an object as "${name}", where a key is one value`);
    }
    for (const row of records?.repeatsMember ? batch.selectedRows() : []) {
      const members = listMembers(records?.textOf(row) as string);
      if (repeatedPath(members, [name])) lose(row, `has the member "${name}" twice`);
    }
    if (!records && likeColumn === undefined) continue;
    batch.branch(() => {
      cells.markEmpty(batch);
      batch.keepMarked(true);
      for (const row of batch.selectedRows()) {
        const members = records ? listMembers(records.textOf(row)) : [];
        const hasMember = members.some(({ path }) => sources.some((source) => columnKey(source) === columnKey(path)));
        // Beside a member of the record's own, though it be empty, one of that name further in is someone else.
        const isOther = (path: string): boolean =>
          hasMember ? isLookalike(path) : depthOfName(path, name) !== undefined;
        const other = records ? members.find(({ path, text }) => text && isOther(path))?.path : likeColumn;
        if (other !== undefined) loseTo(row, other);
        else if (!hasMember)
          lose(row, `lacks "${name}", so its key would not be erased`, [{ keys: { where: { [name]: { not: '' } } } }]);
      }
    });
  }
  batch.reject(causes);
}
