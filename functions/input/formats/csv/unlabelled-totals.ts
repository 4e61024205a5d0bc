/*
 * A first or last row with no label is a total if it is the sum of the others and something else about it is odd: it
 * has a hole, which is an empty cell where every other row has a value, or, in a run's first file, a sum of three digits.
 * Few rows look odd, so no scan keeps sums. The task that meets such a row reads the file once more to add it up.
 */

import { type ValueColumn, ValueVector } from '../../../batch/vectors.ts';
import { Area } from '../../../kernel/area.ts';
import { withKernelNow } from '../../../kernel/kernel.ts';
import { WINDOW_BYTES } from '../../../kernel/memory-map.ts';
import { GIB, KIB } from '../../../limits.ts';
import { LF } from '../../../values/text.ts';
import { readValue } from '../../../values/values.ts';
import { HEAD_ROWS } from '../../table-sample.ts';
import { rowFault } from './faults.ts';
import type { SummedColumn, TableFormat } from './format.ts';
import { RecordReader } from './record-reader.ts';
import { BatchReader } from './scan/batch-reader.ts';
import { isFootnote, totalsLabelColumn } from './totals.ts';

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

export function isLarge(text: string, column: SummedColumn): boolean {
  const { leastSum } = column;
  return leastSum !== undefined && Math.abs(Number(literalOf(text, column))) >= leastSum && THREE_DIGITS.test(text);
}

/** What is missing, unreadable or beyond the range of a float adds nothing. */
export function literalOf(text: string | undefined, { style }: ValueColumn): string {
  const literal = readValue(text ?? '', style);
  return typeof literal === 'string' && Number.isFinite(Number(literal)) && Number(literal) !== 0 ? literal : '0';
}

export function isRow(record: RecordReader, format: TableFormat): boolean {
  if (record.isBlank() || rowFault(record, format)) return false;
  // This runs for each of many small files, so the cells become strings only if the record could be a footnote.
  return !record.isEmpty(format.width - 1) || !record.isEmpty(1) || !isFootnote(record.texts(), format);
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
