import { isAscii } from 'node:buffer';
import { HEAD_ROWS, type TableSample } from '../../../table-sample.ts';
import type { TableFormat } from '../format.ts';
import { withSums } from '../sampled-totals.ts';
import type { SampleRecord, SampleRecords } from './sample-records.ts';

/** A file's format, with the good data rows of its sample. */
export function sampledTable(
  format: TableFormat,
  records: SampleRecords,
  firstRow: number,
  isWhole: boolean,
): TableSample<TableFormat> {
  const { width, cellCounts, furtherCells, hashLines, totalsRow } = format;
  const isGood = (row: SampleRecord): boolean => {
    if (row.hasTextAfterQuote || (hashLines && row.startsWithHash)) return false;
    if (furtherCells === 'ignored') return row.cellCount >= width;
    return row.usedCells <= width && cellCounts.includes(row.cellCount);
  };
  const goodRows = (limit = Number.POSITIVE_INFINITY): SampleRecord[] => {
    const rows: SampleRecord[] = [];
    for (let row = records.at(firstRow); row && rows.length < limit; row = records.at(row.index + 1)) {
      const isTotal = totalsRow && !records.at(row.index + 1);
      if (isGood(row) && !isTotal) rows.push(row);
    }
    return rows;
  };
  const head = records.from(firstRow, HEAD_ROWS);
  const data = records.bytes.subarray(format.dataStart);
  let text: string | undefined;
  return {
    format,
    isWhole,
    bytesPerRow: head.length > 0 ? (head[head.length - 1].next - head[0].start) / head.length : width,
    cells: (column, limit) => goodRows(limit).map((row) => row.text(column)),
    spreadCells: (column) => records.spread().flatMap((row) => (isGood(row) ? row.text(column) : [])),
    rows: (limit) => goodRows(limit).map((row) => row.texts),
    mentions: (sought) => {
      if (typeof sought === 'string') return data.includes(sought);
      text ??= data.toString();
      return sought.test(text);
    },
    isAscii: () => isAscii(data),
    formatFor: (values, isFirstInput) => (isWhole ? withSums(data, format, values, isFirstInput) : format),
  };
}
