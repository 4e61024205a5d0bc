/*
 * A first or last row with no label is a total if it is the sum of the others and something else about it is odd: it
 * has a hole, which is an empty cell where every other row has a value, or, in a run's first file, a sum of three digits.
 * Few rows look odd, so no scan keeps sums. The task that meets such a row reads the file once more to add it up.
 */

import Big from 'big.js';
import { type ValueColumn, ValueVector } from '../../../batch/vectors.ts';
import { Area } from '../../../kernel/area.ts';
import { withKernelNow } from '../../../kernel/kernel.ts';
import { WINDOW_BYTES } from '../../../kernel/memory-map.ts';
import { GIB, KIB, MAX_RECORD_BYTES, SAMPLE_BYTES } from '../../../limits.ts';
import type { ByteReader } from '../../../storage/storage.ts';
import { LF } from '../../../values/text.ts';
import { kindOf, readValue } from '../../../values/values.ts';
import { toChunks } from '../../codecs/byte-readers.ts';
import { HEAD_ROWS } from '../../table-sample.ts';
import { rowFault } from './faults.ts';
import type { SummedColumn, TableFormat } from './format.ts';
import { RecordReader } from './record-reader.ts';
import { BatchReader } from './scan/batch-reader.ts';
import { isFootnote, totalsLabelColumn } from './totals.ts';

/** With fewer rows to add up, one value is too often their sum by chance. */
const MIN_ADDENDS = 4;
const THREE_DIGITS = /(?:\d\D*){3}/;
/** So much of a file shows which of its columns have gaps. */
export const NEARBY_BYTES = 64 * KIB;
/** One task could not add up a larger file in good time, and no report is so large. */
export const MOST_ADDED_BYTES = GIB;
/** The floats that the kernel's `addRoughly` keeps: the first value, the last, the sum, and the sum of the sizes. */
const ROUGH_FIELDS = 4;

/** `data` is the sample from `dataStart` on, and `values` are the columns that the job ranks or sums. */
export function withSummedColumns(
  format: TableFormat,
  values: ValueColumn[],
  sample: { data: Buffer; isWhole: boolean; isFirstInput: boolean; firstRow: number },
): TableFormat {
  const { data, isWhole, isFirstInput, firstRow } = sample;
  const numbers = values.filter(({ style }) => style.type === 'number');
  if (format.totalsRow === false || numbers.length === 0) return format;
  const least = isFirstInput ? (isWhole ? leastSumsOfWhole : leastSumsOfStart)(data, format, numbers) : [];
  const found = { ...format, summed: numbers.map((column, place) => ({ ...column, leastSum: least[place] })) };
  return startsOddly(data.subarray(firstRow), found) ? { ...found, oddFirstRow: firstRow } : found;
}

export function startsOddly(rows: Buffer, format: TableFormat): boolean {
  const record = new RecordReader(rows, format);
  return record.read(0, rows.length, true) === 'record' && looksOdd(record, rows, format);
}

/** False only if the record just read is sure to be no such total. `nearby` starts with any of the file's records. */
export function looksOdd(record: RecordReader, nearby: Buffer, format: TableFormat): boolean {
  const { summed = [], width } = format;
  if (summed.every(({ column }) => record.isEmpty(column)) || rowFault(record, format)) return false;
  if (summed.some((column) => !record.isEmpty(column.column) && isLarge(record.text(column.column), column)))
    return true;
  let holes: number[] = [];
  for (let column = 0; column < width; column++) if (record.isEmpty(column)) holes.push(column);
  if (holes.length === 0) return false;
  const other = new RecordReader(nearby, format);
  const isEmptyInOther = (column: number): boolean => other.isEmpty(column);
  for (let at = 0, rows = 0; holes.length > 0 && rows < HEAD_ROWS; at = other.next, rows++) {
    if (other.read(at, nearby.length, false) !== 'record') break;
    if (!holes.some(isEmptyInOther)) continue;
    const isSame = record.bytes.compare(nearby, at, other.end, record.start, record.end) === 0;
    if (isSame || !isRow(other, format) || totalsLabelColumn(other) !== undefined) continue;
    holes = holes.filter((column) => !isEmptyInOther(column));
  }
  return holes.length > 0;
}

export interface Candidate {
  texts: string[];
  /** Where the row starts, from `dataStart`. */
  offset: number;
  place: 'first' | 'last';
  /** Set where the job says that there is a total, so that being the sum is enough. */
  isExpected?: boolean;
}

/**
 * Undefined unless the row is a total. No other row has the same cell in its `labelColumn`, which holds text if any such
 * column does. `rows` is the file from `dataStart` on.
 */
export async function confirmSum(
  { texts, offset, place, isExpected }: Candidate,
  rows: ByteReader,
  format: TableFormat,
): Promise<{ labelColumn: number | undefined } | undefined> {
  const keyOf = (text = ''): string => text.trim().normalize();
  const keys = Array.from({ length: format.width }, (_, column) => keyOf(texts[column]));
  let unique = [...keys.keys()];
  let holes = unique.filter((column) => keys[column] === '');
  let sums = (format.summed ?? []).map((column) => new RunningSum(column, texts)).filter(({ own }) => !own.eq(0));
  let endsInTotal = false;
  await readRows(rows, format, (record, start) => {
    if (start === offset) return place === 'first';
    const cells = record.texts();
    const isLabelled = totalsLabelColumn(record) !== undefined;
    endsInTotal = isLabelled || format.totalsRow === true;
    unique = unique.filter((column) => keyOf(cells[column]) !== keys[column]);
    if (!isLabelled) holes = holes.filter((column) => !record.isEmpty(column));
    for (const sum of sums) sum.add(cells);
    const isOdd = isExpected || holes.length > 0;
    sums = sums.filter((sum) => (isOdd || sum.isLarge) && !(start > SAMPLE_BYTES && sum.isFarPast));
    if (start > MOST_ADDED_BYTES) sums = [];
    return sums.length > 0;
  });
  if (!sums.some((sum) => sum.isOwn() || (place === 'first' && endsInTotal && sum.isOwn('but for the last'))))
    return undefined;
  return { labelColumn: unique.find((column) => kindOf(keys[column]) === 'text') ?? unique[0] };
}

/** One column's sum over the other rows, beside the row's own value. */
class RunningSum {
  readonly own: Big;
  readonly isLarge: boolean;
  readonly #column: SummedColumn;
  #total = new Big(0);
  #last = new Big(0);
  #addends = 0;
  #roughTotal = 0;
  #roughSizes = 0;

  constructor(column: SummedColumn, texts: string[]) {
    this.#column = column;
    this.own = new Big(literalOf(texts[column.column], column));
    this.isLarge = isLarge(texts[column.column] ?? '', column);
  }

  add(texts: string[]): void {
    const literal = literalOf(texts[this.#column.column], this.#column);
    this.#last = new Big(literal);
    if (this.#last.eq(0)) return;
    this.#total = this.#total.plus(this.#last);
    this.#addends++;
    this.#roughTotal += Number(literal);
    this.#roughSizes += Math.abs(Number(literal));
  }

  /** Whether the sum has grown well past the row's value, in a column whose values mostly have one sign. */
  get isFarPast(): boolean {
    const size = Math.abs(this.#roughTotal);
    return 2 * size >= this.#roughSizes && size > 2 * Math.abs(this.own.toNumber());
  }

  isOwn(butForLast?: 'but for the last'): boolean {
    const total = butForLast ? this.#total.minus(this.#last) : this.#total;
    return this.#addends - Number(Boolean(butForLast)) >= MIN_ADDENDS && total.eq(this.own);
  }
}

function isLarge(text: string, column: SummedColumn): boolean {
  const { leastSum } = column;
  return leastSum !== undefined && Math.abs(Number(literalOf(text, column))) >= leastSum && THREE_DIGITS.test(text);
}

/** What is missing, unreadable or beyond the range of a float adds nothing. */
function literalOf(text: string | undefined, { style }: ValueColumn): string {
  const literal = readValue(text ?? '', style);
  return typeof literal === 'string' && Number.isFinite(Number(literal)) && Number(literal) !== 0 ? literal : '0';
}

function isRow(record: RecordReader, format: TableFormat): boolean {
  if (record.isBlank() || rowFault(record, format)) return false;
  // This runs for each of many small files, so the cells become strings only if the record could be a footnote.
  return !record.isEmpty(format.width - 1) || !record.isEmpty(1) || !isFootnote(record.texts(), format);
}

/** Shows `visit` each good row and where it starts, until it returns false. */
async function readRows(
  source: ByteReader,
  format: TableFormat,
  visit: (record: RecordReader, start: number) => boolean,
): Promise<void> {
  let [held, position] = [Buffer.alloc(0), 0];
  const visitHeld = (endsFile: boolean): boolean => {
    const record = new RecordReader(held, format);
    let at = 0;
    for (; at < held.length && record.read(at, held.length, endsFile) === 'record'; at = record.next) {
      if (isRow(record, format) && !visit(record, position + at)) return false;
    }
    [held, position] = [held.subarray(at), position + at];
    return held.length <= MAX_RECORD_BYTES;
  };
  for await (const chunk of toChunks(source, SAMPLE_BYTES)) {
    held = Buffer.concat([held, chunk]);
    if (!visitHeld(false)) return;
  }
  visitHeld(true);
}

/** For each column, the least size that its sum could have, going by the sample of a file that is larger. */
function leastSumsOfStart(data: Buffer, format: TableFormat, columns: ValueColumn[]): (number | undefined)[] {
  const { sums } = addRoughly(data.subarray(0, Math.max(0, data.lastIndexOf(LF))), format, columns);
  // Where values of both signs cancel out, a part of the file says nothing of the sum, and every run would read twice.
  return sums.map(([, , sum, sizes]) => (2 * Math.abs(sum) >= sizes ? Math.abs(sum) / 2 : undefined));
}

/** For each column of a whole file, 0 if its first or last value is near the sum of the others, and otherwise undefined. */
function leastSumsOfWhole(data: Buffer, format: TableFormat, columns: ValueColumn[]): (number | undefined)[] {
  const { sums, hasAllRows } = addRoughly(data, format, columns);
  return sums.map(([first, last, sum, sizes]) => {
    // The last row may be a total that is dropped, and the first then sums the rest.
    const isNear = [2 * first, 2 * last, 2 * first + last].some((twice) => Math.abs(sum - twice) < 1e-8 * sizes);
    return isNear || !hasAllRows ? 0 : undefined;
  });
}

/** Gives each column its ROUGH_FIELDS. The kernel adds in floats, several times faster than the plain scanner could. */
function addRoughly(
  data: Buffer,
  format: TableFormat,
  columns: ValueColumn[],
): { sums: number[][]; hasAllRows: boolean } {
  return withKernelNow((kernel) => {
    const reader = new BatchReader(kernel);
    const values = new ValueVector(kernel);
    const text = new Area(kernel, data.length + 2);
    text.content.set(data);
    // The last row may lack its line end.
    text.content.set([LF, 0], data.length);
    const totals = columns.map(() => new Area(kernel, 8 * ROUGH_FIELDS).clear());
    const end = text.address + data.length + 1;
    let at = text.address;
    while (at < end) {
      const next = reader.read(format, at, Math.min(end, at + WINDOW_BYTES)).end;
      if (next === at) break;
      at = next;
      for (const [index, column] of columns.entries()) {
        values.read(reader.batch, column);
        kernel.call.addRoughly(reader.batch.count, values.address, totals[index].address);
      }
    }
    const sums = totals.map(({ content }) => [...new Float64Array(content.buffer, content.byteOffset, ROUGH_FIELDS)]);
    return { sums, hasAllRows: at >= end };
  });
}
