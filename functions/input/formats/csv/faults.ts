/* What can be wrong with a record, and which changes to the job may settle it. */

import { type Failure, toFailure } from '../../../errors.ts';
import { RECORD_LIMIT } from '../../../limits.ts';
import { question } from '../../../question.ts';
import type { Cause } from '../../../values/cause.ts';
import { ENCODING_PATCHES, type FormatPatch, formatFixes } from '../../format-question.ts';
import type { FormatRequest } from '../../format-request.ts';
import type { TableFormat } from './format.ts';
import { RecordReader } from './record-reader.ts';

export const CAUSES = {
  textAfterQuote: { code: 'text-after-quote', words: 'has text after a closing quote' },
  strayQuotes: {
    code: 'stray-quotes',
    words: 'has several lines, each of which would be a whole row if its quotes were plain text',
  },
  comment: { code: 'comment', words: 'starts with #, as the comments above the table do' },
  spaces: { code: 'malformed', words: 'has several spaces in a row, which may be one delimiter or empty cells' },
  lateDelimiter: { code: 'late-delimiter', words: 'has a delimiter, though the first rows are of one column' },
  title: { code: 'title', words: 'repeats a title from above the table' },
  totals: { code: 'last-total', words: 'looks like a totals row' },
  innerTotals: { code: 'inner-total', words: 'looks like the total that ends one of several joined files' },
  firstTotals: { code: 'first-total', words: 'is the sum of all the rows below it' },
} satisfies Record<string, Cause>;

/** The cause of a total with no label. No other row has the same cell in `labelColumn`, so `where` can drop it by that. */
export interface SumCause extends Cause {
  labelColumn?: number;
}

/** What ends the run whatever `maxBadRows` allows. */
export type StopReason =
  'open-quote' | 'long-open-quote' | 'long-record' | 'swallowed-rows' | 'not-utf8' | 'other-order' | 'other-fields';

export function describeStop(reason: StopReason, request: FormatRequest): Failure {
  const failure = (problem: string, patches: FormatPatch[] = [], name?: 'LimitPassed'): Failure =>
    toFailure(question(problem, formatFixes(request, patches), { name }));
  switch (reason) {
    case 'open-quote':
      return failure('a quote in this record never closes.', quotePatches());
    case 'long-open-quote':
      return failure(`a quote does not close within ${RECORD_LIMIT}.`, quotePatches(), 'LimitPassed');
    case 'long-record':
      return failure(`this record passes ${RECORD_LIMIT}. Check its line ends.`, [], 'LimitPassed');
    case 'swallowed-rows':
      return failure('a quote in this bad row takes in the rows below it, so it cannot be set aside.', quotePatches());
    case 'other-fields':
      return failure(
        'this #Fields: line names other fields than the first, or has them in another order. Divide the file here.',
      );
    case 'not-utf8':
      return failure('this is not UTF-8 text.', ENCODING_PATCHES);
    case 'other-order':
      return failure(
        'this is the header of a joined-on file, with its columns in another order. Keep the files apart.',
      );
  }
}

/** For quotes that do not pair up. `text` is the record, if it is known. */
export function quotePatches(text?: Buffer): FormatPatch[] {
  const patches: FormatPatch[] = [{ quote: false }, { escape: '\\' }];
  return text?.includes('\\"') ? patches.reverse() : patches;
}

export function recordOf(text: Buffer, format: TableFormat): RecordReader {
  const record = new RecordReader(text, format);
  record.read(0, text.length, true);
  return record;
}

/** Why the record just read is no row of the table, if it is not. */
export function rowFault(record: RecordReader, format: TableFormat): Cause | undefined {
  if (record.isComment) return CAUSES.comment;
  if (format.doubtsQuotes && record.hasQuotedLineEnd && joinsWholeRows(record, format)) return CAUSES.strayQuotes;
  if (record.hasTextAfterQuote) return CAUSES.textAfterQuote;
  if (format.unseenDelimiters?.some((unseen) => !record.isQuoted(0) && record.text(0).includes(unseen)))
    return CAUSES.lateDelimiter;
  const { cellCount } = record;
  const ignoresFurther = format.furtherCells === 'ignored';
  if (!fitsTable(cellCount, format)) {
    const wanted = ignoresFurther ? format.width : format.cellCounts[0];
    return {
      code: 'cell-count',
      words: `has ${cellCount} ${cellCount === 1 ? 'cell' : 'cells'} where the table has ${wanted}`,
    };
  }
  if (format.doubtsSpaces && cellCount > format.width && record.texts().slice(0, format.width).includes('')) {
    return CAUSES.spaces;
  }
  for (let cell = format.width; cell < cellCount && !ignoresFurther; cell++) {
    if (!record.isEmpty(cell))
      return { code: 'malformed', words: `has text in cell ${cell + 1}, past the last named column` };
  }
  return undefined;
}

export function fitsTable(cellCount: number, { width, cellCounts, furtherCells, pads }: TableFormat): boolean {
  if (pads && cellCount <= Math.max(...cellCounts)) return true;
  return furtherCells === 'ignored' ? cellCount >= width : cellCounts.includes(cellCount);
}

function joinsWholeRows(record: RecordReader, format: TableFormat): boolean {
  return linesAsRows(record, format).every(Boolean);
}

/** Whether a stray quote has made a bad record of several lines, so that setting it aside would lose good rows. */
export function swallowsRows(text: Buffer, format: TableFormat): boolean {
  const record = recordOf(text, format);
  if (!record.hasQuotedLineEnd || format.width === 1) return false;
  const [first, ...later] = linesAsRows(record, format);
  // A well-formed record is more likely to hold real text of several lines, some of which may look like rows.
  return later.some(Boolean) && (rowFault(record, format) !== undefined || (first && later.every(Boolean)));
}

/** For each of the record's lines that is not blank, whether it would be a whole row if quotes were plain text. */
function linesAsRows(record: RecordReader, format: TableFormat): boolean[] {
  const line = new RecordReader(record.bytes, { ...format, quote: false, backslash: false });
  const unpadded = { ...format, pads: false };
  const areRows: boolean[] = [];
  for (let at = record.start; at < record.end; at = line.next) {
    line.read(at, record.end, true);
    if (!line.isBlank()) areRows.push(!rowFault(line, unpadded));
  }
  return areRows;
}
