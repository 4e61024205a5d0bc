/* Rows travel as strict text with the result's delimiter, so they are delimited text already. */
import { formatRecord, textsOfRows } from '../../../kernel/strict-text.ts';
import type { OutputFormat } from '../../output-format.ts';
import { resultNames } from '../../result-shape.ts';

export const csvOutput: OutputFormat = {
  header(shape) {
    const names = resultNames(shape);
    return names ? `${formatRecord(names, shape.delimiter)}\n` : '';
  },
  createEncoder: (file) => ({ write: (rows) => file.flush(rows), finish: async () => undefined }),
  *readRows(start, shape) {
    const rows = textsOfRows(start.toString(), shape.delimiter);
    if (shape.names) rows.next();
    yield* rows;
  },
};
