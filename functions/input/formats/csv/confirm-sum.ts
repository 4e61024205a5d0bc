/* Reads a file once more, to tell whether a row that looks odd is the sum of the others. Few runs need this. */

import Big from 'big.js';
import { MAX_RECORD_BYTES, SAMPLE_BYTES } from '../../../limits.ts';
import type { ByteReader } from '../../../storage/storage.ts';
import { kindOf } from '../../../values/values.ts';
import { toChunks } from '../../codecs/byte-readers.ts';
import type { SummedColumn, TableFormat } from './format.ts';
import { RecordReader } from './record-reader.ts';
import { totalsLabelColumn } from './totals.ts';
import { isLarge, isRow, literalOf, MOST_ADDED_BYTES } from './unlabelled-totals.ts';

/** With fewer rows to add up, one value is too often their sum by chance. */
const MIN_ADDENDS = 4;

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
