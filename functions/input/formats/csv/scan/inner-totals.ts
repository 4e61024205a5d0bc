/* Where files that each end in a total were joined, such a total stands just above a repeat of the header. */
import { KIB } from '../../../../limits.ts';
import type { TableFormat } from '../format.ts';
import { RecordReader } from '../record-reader.ts';
import { lastRowLine, mayHoldLabel, totalsLabelColumn } from '../totals.ts';
import type { BatchReader } from './batch-reader.ts';

/** Enough for a total and its footnotes, and little enough to search at the end of every batch. */
const TAIL_BYTES = 2 * KIB;

/** Among the rows just read from `start` on, those that are such a total by their label. */
export function innerTotals({ batch, setAside, originOf }: BatchReader, start: number, format: TableFormat): number[] {
  const totals = new Set(setAside.repeats.map((repeat) => lastTotal(batch.kernel.bytes, start, repeat, format)));
  totals.delete(undefined);
  return totals.size === 0 ? [] : [...batch.selectedRows()].filter((row) => totals.has(originOf(row)));
}

/** Where the records from `start` to `end` end in a labelled total, its start. Only what follows can show whether it ends a joined file. */
export function totalAtEnd(bytes: Buffer, start: number, end: number, format: TableFormat): number | undefined {
  if (format.totalsRow === false || !format.top?.names) return undefined;
  if (!mayHoldLabel(bytes.subarray(Math.max(start, end - TAIL_BYTES), end))) return undefined;
  return lastTotal(bytes, start, end, format);
}

/** The start of the last row from `start` to `end`, if it has a total's label. */
function lastTotal(bytes: Buffer, start: number, end: number, format: TableFormat): number | undefined {
  const text = bytes.subarray(start, end);
  const line = lastRowLine(text, true, format);
  const record = new RecordReader(text, format);
  const isTotal = record.read(line, text.length, true) === 'record' && totalsLabelColumn(record) !== undefined;
  return isTotal ? start + line : undefined;
}
