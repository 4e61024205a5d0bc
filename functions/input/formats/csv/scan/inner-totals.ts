/* Where files that each end in a total were joined, such a total stands just above a repeat of the header. */
import type { TableFormat } from '../format.ts';
import { RecordReader } from '../record-reader.ts';
import { lastRowLine, totalsLabelColumn } from '../totals.ts';
import type { BatchReader } from './batch-reader.ts';

/** Among the rows just read from `start` on, those that are such a total by their label. */
export function innerTotals({ batch, setAside, originOf }: BatchReader, start: number, format: TableFormat): number[] {
  const totals = new Set<number>();
  for (const repeat of setAside.repeats) {
    const above = batch.kernel.bytes.subarray(start, repeat);
    const line = lastRowLine(above, true, format);
    const record = new RecordReader(above, format);
    if (record.read(line, above.length, true) === 'record' && totalsLabelColumn(record) !== undefined) {
      totals.add(start + line);
    }
  }
  return totals.size === 0 ? [] : [...batch.selectedRows()].filter((row) => totals.has(originOf(row)));
}
