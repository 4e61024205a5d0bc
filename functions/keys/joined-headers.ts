/*
 * Where files of delimited text were joined end to end, a later one may have other columns under other names. Its header
 * is then read as a row, and its keys may lie in any column. An erasure must not pass over that.
 */
import type { Batch } from '../batch/batch.ts';
import type { CellVector } from '../batch/vectors.ts';
import type { SampledFile } from '../binding/sampled-file.ts';
import { HEAD_ROWS } from '../input/table-sample.ts';
import { CELL_BYTES, ROW_CAPACITY } from '../kernel/memory-map.ts';
import { formatFix } from '../question.ts';
import { depthOfName } from '../values/member-paths.ts';
import { looseName, QUOTE } from '../values/text.ts';
import { kindOf } from '../values/values.ts';
import type { LostKey } from './lost-keys.ts';

/** What would tell a header from a file's rows. It is stored in bindings. */
export interface HeaderSigns {
  width: number;
  /** The file's own, in their loose form. */
  names: string[];
  /** The columns whose first cells are nothing like names, as numbers are not. */
  nameless: number[];
  keyColumns: number[];
  /** Whether the job says if the file has a header, which settles a row that only may be one. */
  isSaid: boolean;
}

export interface JoinedHeader {
  row: number;
  /** False if it has a name for the key in a column that is not read as one. */
  mayBeChance: boolean;
}

export const JOINED_HEADER = 'looks like the header of a joined-on file, whose keys may lie in another column';

/** One sign can be chance, such as a word among numbers. */
const LEAST_SIGNS = 2;
const MOST_NAME_BYTES = 80;
const MOST_DIGITS = 3;
const ID_NAME = /(?:^|[-_. ]|^[GgUu]?[Uu])[Ii][Dd]$|[a-z]I[Dd]$/;
const [SPACE, ZERO, NINE, AT, UNDERSCORE, LETTER_A, LETTER_Z, LETTER_I, LETTER_D] = Buffer.from(' 09@_azid');
const NO_NAME = -1;
const BLANK = 0;
/** By row, for the batch at hand. */
const signCounts = new Uint16Array(ROW_CAPACITY);

/** Undefined for a file that cannot have such a header. */
export function headerSignsOf({ table, request }: SampledFile, columns: number[]): HeaderSigns | undefined {
  const { type, width, names = [] } = table.format;
  const keyColumns = columns.filter((column) => column < width);
  if (type !== 'csv' || width < 2 || keyColumns.length === 0) return undefined;
  const rows = table.rows(HEAD_ROWS).map((row) => row.map(hashOfText));
  // A joined-on header may lie in the sample too.
  const end = rows.findIndex((row) => !row.includes(NO_NAME));
  const above = end < 0 ? rows : rows.slice(0, end);
  const nameless = [...Array(width).keys()].filter(
    (column) => above.some((row) => row[column] === NO_NAME) && above.every((row) => row[column] <= BLANK),
  );
  return { width, names: names.map(looseName), nameless, keyColumns, isSaid: request.options.header !== undefined };
}

/** The first selected row that looks like a header with the key somewhere else. */
export function findJoinedHeader(batch: Batch, cells: CellVector, signs: HeaderSigns): JoinedHeader | undefined {
  return batch.branch(() => {
    keepLikelyRows(batch, cells, signs);
    if (batch.count === 0) return undefined;
    const rows = [...batch.selectedRows()];
    const columns = Array.from({ length: signs.width }, (_, column) => {
      cells.locate(batch, column);
      return rows.map((row) => cells.text(row).trim());
    });
    for (const [place, row] of rows.entries()) {
      const verdict = judge(
        columns.map((texts) => texts[place]),
        signs,
      );
      if (verdict === 'header' || (verdict === 'perhaps' && !signs.isSaid))
        return { row, mayBeChance: verdict === 'perhaps' };
    }
    return undefined;
  });
}

/** For a key file, which can have no bad rows. */
export function rejectJoinedHeader(batch: Batch, cells: CellVector, signs: HeaderSigns): void {
  const found = findJoinedHeader(batch, cells, signs);
  if (!found) return;
  const fixes = found.mayBeChance ? [formatFix(true, { header: signs.names.length > 0 })] : [];
  batch.reject(new Map<number, LostKey>([[found.row, { code: 'bad-value', words: JOINED_HEADER, fixes }]]));
}

function judge(texts: string[], { names, nameless, keyColumns }: HeaderSigns): 'header' | 'perhaps' | 'row' {
  const loose = texts.map(looseName);
  const filled = [...texts.keys()].filter((column) => texts[column] !== '');
  const areNames =
    filled.every((column) => kindOf(texts[column]) === 'text') &&
    new Set(filled.map((column) => loose[column])).size === filled.length;
  const namesKey = (column: number, key: number): boolean => depthOfName(texts[column], names[key] ?? '') === 0;
  if (!areNames || keyColumns.every((key) => namesKey(key, key))) return 'row';
  const others = filled.filter((column) => !keyColumns.includes(column));
  const hasKeyName = others.some((column) => keyColumns.some((key) => namesKey(column, key)));
  const signs = [
    ...filled.filter((column) => nameless.includes(column)),
    ...filled.filter((column) => names.includes(loose[column])),
    ...others.filter((column) => ID_NAME.test(texts[column])),
  ];
  // Where the job reads the key's name in its new place too, nothing is missed.
  const isRead =
    !hasKeyName && keyColumns.some((column) => keyColumns.some((key) => key !== column && namesKey(column, key)));
  return signs.length < LEAST_SIGNS || isRead ? 'row' : hasKeyName ? 'header' : 'perhaps';
}

/** Narrows the selection with no text made. In most files the first byte of one cell rules each row out. */
function keepLikelyRows(batch: Batch, cells: CellVector, { width, names, nameless }: HeaderSigns): void {
  let hashes: Set<number> | undefined;
  signCounts.fill(0);
  const look = (column: number): void => {
    cells.locate(batch, column);
    const { bytes, words } = batch.kernel;
    const [rows, isNameless] = [batch.selectedRows(), nameless.includes(column)];
    let kept = 0;
    for (let place = 0; place < rows.length; place++) {
      const row = rows[place];
      const cell = (cells.address + row * CELL_BYTES) / 4;
      const hash = hashOfName(bytes, words[cell], words[cell + 1]);
      if (hash === NO_NAME) continue;
      rows[kept++] = row;
      if (hash === BLANK) continue;
      hashes ??= new Set(names.map(hashOfText));
      signCounts[row] += Number(isNameless) + Number(hashes.has(hash)) + Number(endsInId(hash));
    }
    batch.count = kept;
  };
  for (const column of nameless) if (batch.count > 0) look(column);
  for (let column = 0; column < width && batch.count > 0; column++) if (!nameless.includes(column)) look(column);
  batch.keepWhere((row) => signCounts[row] >= LEAST_SIGNS);
}

function hashOfText(text: string): number {
  const bytes = Buffer.from(text);
  return hashOfName(bytes, 0, bytes.length);
}

/**
 * A name starts with a letter, and has no `@` and at most one short number. Only its ASCII letters count in the hash, whose
 * lowest ten bits are the last two of those.
 */
function hashOfName(bytes: Uint8Array, start: number, end: number): number {
  let at = start;
  while (at < end && (bytes[at] === QUOTE || bytes[at] === SPACE)) at++;
  if (at === end) return BLANK;
  if (end - at > MOST_NAME_BYTES || !(isLetter(bytes[at]) || bytes[at] === UNDERSCORE || bytes[at] > 0x7f))
    return NO_NAME;
  let [sum, lastTwo, firstDigit] = [0, 0, 0];
  for (; at < end; at++) {
    const byte = bytes[at];
    if (isLetter(byte)) {
      sum = (Math.imul(sum, 31) + (byte & 31)) & 0x7ffff;
      lastTwo = ((lastTwo << 5) | (byte & 31)) & 0x3ff;
    } else if (byte === AT) return NO_NAME;
    else if (byte >= ZERO && byte <= NINE) {
      firstDigit ||= at;
      if (at - firstDigit >= MOST_DIGITS) return NO_NAME;
    }
  }
  return ((sum + 1) << 10) | lastTwo;
}

function endsInId(hash: number): boolean {
  return (hash & 0x3ff) === (((LETTER_I & 31) << 5) | (LETTER_D & 31));
}

function isLetter(byte: number): boolean {
  return (byte | 0x20) >= LETTER_A && (byte | 0x20) <= LETTER_Z;
}
