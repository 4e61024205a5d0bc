import { CellVector } from '../../../../functions/batch/vectors.ts';
import type { TableFormat } from '../../../../functions/input/formats/csv/format.ts';
import { type LineState, SpanScanner } from '../../../../functions/input/formats/csv/scan/span-scanner.ts';
import { withKernel } from '../../../../functions/kernel/kernel.ts';
import { WINDOW_BYTES } from '../../../../functions/kernel/memory-map.ts';

export function tableFormat(width: number, changes: Partial<TableFormat> = {}): TableFormat {
  const dialect = { delimiter: ',', quote: true, backslash: false };
  const shape = { names: undefined, width, cellCounts: [width], furtherCells: 'empty' } as const;
  return { ...dialect, ...shape, dataStart: 0, linesBeforeData: 0, totalsRow: false, ...changes } as TableFormat;
}

/** Scans the records that bytes `start` to `end` own. */
export function scanRange(bytes: Buffer, format: TableFormat, start = 0, end = bytes.length, from?: LineState) {
  return withKernel(undefined, async (kernel) => {
    const origin = Math.max(0, start - 1);
    let position = origin;
    const source = {
      async read(target: Uint8Array) {
        const count = bytes.copy(target, 0, position);
        position += count;
        return count;
      },
      close() {},
    };
    const columns = Array.from({ length: format.width }, () => new CellVector(kernel));
    const rows: string[][] = [];
    const bad: { line: number; text: string }[] = [];
    const span = await new SpanScanner(kernel).scan(
      {
        source,
        format,
        startsMidFile: start > 0,
        end: end - origin,
        from,
        offset: origin,
        widestWindow: 8 * WINDOW_BYTES,
      },
      {
        consume(batch) {
          for (const [column, cells] of columns.entries()) cells.locate(batch, column);
          for (const row of batch.selectedRows()) rows.push(columns.map((cells) => cells.text(row)));
        },
        reject: (line, _cause, text) => bad.push({ line, text: text.toString() }) > 0,
      },
    );
    return { span, rows, bad };
  });
}
