/*
 * Where files of delimited text were joined end to end, a later one may have other columns under other names. Its header
 * is then read as a row, and its keys may lie in any column. An erasure must not pass over that.
 */
import type { Batch } from '../batch/batch.ts';
import type { CellVector } from '../batch/vectors.ts';
import type { SampledFile } from '../binding/sampled-file.ts';
import { HEAD_ROWS } from '../input/table-sample.ts';
import { ROW_CAPACITY } from '../kernel/memory-map.ts';
import { formatFix } from '../question.ts';
import { depthOfName } from '../values/member-paths.ts';
import { looseName, NINE, QUOTE, SPACE, ZERO } from '../values/text.ts';
import { kindOf } from '../values/values.ts';
import type { LostKey } from './lost-keys.ts';

/** What would tell a header from a file's rows. It is stored in bindings. */
export interface HeaderSigns {
  width: number;
  /** The file's own, in their loose form. */
  names: string[];
  /** The columns whose first cells are nothing like names, as numbers are not. */
  nameless: number[];
  /** One of those that starts with a digit, and if possible a key column. */
  numeric: number | undefined;
  keyColumns: number[];
  /** Whether each of those holds a whole key, so that they may trade places. */
  isAnyOf: boolean;
  /** Whether the job says if the file has a header, which settles a row that only may be one. */
  isSaid: boolean;
}

export interface JoinedHeader {
  row: number;
  /** False if it has the key's name, or one like `uid`, in a column that is not read as one. */
  mayBeChance: boolean;
}

export const JOINED_HEADER = 'looks like the header of a joined-on file, whose keys may lie in another column';

/** One sign can be chance, such as a word among numbers. */
const LEAST_SIGNS = 2;
const MOST_NAME_BYTES = 80;
const MOST_DIGITS = 3;
const ID_NAME = /(?:^|[-_. ]|^[GgUu]?[Uu])[Ii][Dd]$|[a-z]I[Dd]$/;
const AT = 0x40;
const UNDERSCORE = 0x5f;
const LETTER_A = 0x61;
const LETTER_D = 0x64;
const LETTER_I = 0x69;
const LETTER_Z = 0x7a;
const NO_NAME = -1;
const BLANK = 0;
/** By row, for the batch at hand. */
const signCounts = new Uint16Array(ROW_CAPACITY);

/** Undefined for a file that cannot have such a header. */
export function headerSignsOf(
  { table, request }: SampledFile,
  columns: number[],
  isAnyOf = false,
): HeaderSigns | undefined {
  const { type, width, names = [] } = table.format;
  const keyColumns = columns.filter((column) => column < width);
  if (type !== 'csv' || width < 2 || keyColumns.length === 0) return undefined;
  const head = table.rows(HEAD_ROWS);
  const rows = head.map((row) => row.map(hashOfText));
  // A joined-on header may lie in the sample too.
  const end = rows.findIndex((row) => !row.includes(NO_NAME));
  const above = end < 0 ? rows : rows.slice(0, end);
  const nameless = [...Array(width).keys()].filter(
    (column) => above.some((row) => row[column] === NO_NAME) && above.every((row) => row[column] <= BLANK),
  );
  return {
    numeric: [...keyColumns, ...nameless].find((column) => nameless.includes(column) && /^\d/.test(head[0][column])),
    width,
    names: names.map(looseName),
    nameless,
    keyColumns,
    isAnyOf,
    isSaid: request.options.header !== undefined,
  };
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

function judge(texts: string[], { names, nameless, keyColumns, isAnyOf }: HeaderSigns): 'header' | 'perhaps' | 'row' {
  const loose = texts.map(looseName);
  const filled = [...texts.keys()].filter((column) => texts[column] !== '');
  const areNames =
    filled.every((column) => kindOf(texts[column]) === 'text') &&
    new Set(filled.map((column) => texts[column])).size === filled.length;
  const namesKey = (column: number, key: number): boolean => depthOfName(texts[column], names[key] ?? '') === 0;
  // A name that the first header has in the same place is nothing new.
  const others = filled.filter((column) => !keyColumns.includes(column) && loose[column] !== names[column]);
  const hasKeyName = others.some((column) => keyColumns.some((key) => namesKey(column, key)));
  const isKeyRead = isAnyOf
    ? keyColumns.some((column) => keyColumns.some((key) => namesKey(column, key)))
    : keyColumns.every((key) => namesKey(key, key));
  if (!areNames || (isKeyRead && !hasKeyName)) return 'row';
  const ids = others.filter((column) => ID_NAME.test(texts[column]));
  const signs = [
    ...filled.filter((column) => nameless.includes(column)),
    ...filled.filter((column) => names.includes(loose[column])),
    ...ids,
  ];
  if (signs.length < LEAST_SIGNS) return 'row';
  return hasKeyName || ids.length > 0 ? 'header' : 'perhaps';
}

/** In most files the first byte of one cell rules each row out. */
export function dropNumbers(batch: Batch, cells: CellVector, { numeric }: HeaderSigns): void {
  if (numeric === undefined) return;
  cells.locate(batch, numeric);
  batch.count = dropDigitStarts(batch.kernel.bytes, batch.kernel.words, cells.address / 4, batch.selectedRows());
}

/** Narrows the selection with no text made. */
function keepLikelyRows(batch: Batch, cells: CellVector, signs: HeaderSigns): void {
  const { kernel } = batch;
  const { width, names, nameless } = signs;
  dropNumbers(batch, cells, signs);
  if (batch.count === 0) return;
  const hashes = new Set(names.map(hashOfText));
  signCounts.fill(0);
  for (const column of new Set([...nameless, ...Array(width).keys()])) {
    cells.locate(batch, column);
    const sign = Number(nameless.includes(column));
    batch.count = keepNames(kernel.bytes, kernel.words, cells.address / 4, batch.selectedRows(), hashes, sign);
    if (batch.count === 0) return;
  }
  batch.keepWhere((row) => signCounts[row] >= LEAST_SIGNS);
}

/** This and the next move the rows that stay to the front, and return their number. `cells` counts in words. */
function dropDigitStarts(bytes: Uint8Array, words: Uint32Array, cells: number, rows: Uint32Array): number {
  let kept = 0;
  for (let place = 0; place < rows.length; place++) {
    const cell = cells + 2 * rows[place];
    if ((bytes[words[cell]] & 0xf0) !== ZERO || words[cell] === words[cell + 1]) rows[kept++] = rows[place];
  }
  return kept;
}

/** It also counts each row's signs, of which any name in this column is `sign`. */
function keepNames(
  bytes: Uint8Array,
  words: Uint32Array,
  cells: number,
  rows: Uint32Array,
  hashes: Set<number>,
  sign: number,
): number {
  let kept = 0;
  for (let place = 0; place < rows.length; place++) {
    const row = rows[place];
    const hash = hashOfName(bytes, words[cells + 2 * row], words[cells + 2 * row + 1]);
    if (hash === NO_NAME) continue;
    rows[kept++] = row;
    if (hash !== BLANK) signCounts[row] += sign + Number(hashes.has(hash)) + Number(endsInId(hash));
  }
  return kept;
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
  let sum = 0;
  let lastTwo = 0;
  let firstDigit = 0;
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
