/* How much a join will write, from counts and marks alone. A row that matches is taken to meet an average key's rows. */
import { ENTRY_HEADER_BYTES } from '../../kernel/memory-map.ts';
import { bytesIn, type Segment } from '../../sort/entries.ts';
import { largeUnits } from '../../sort/ranges.ts';
import { sumOf } from '../../sum.ts';

export interface JoinSide {
  segments: Segment[];
  rows: number;
}

export function estimateJoin(input: JoinSide, matchedRows: number, keyFile: JoinSide, keys: number): number {
  if (matchedRows === 0) return bytesIn(input.segments);
  const pairs = matchedRows * Math.max(1, (keyFile.rows * shareInPlay(input.segments, keyFile.segments)) / keys);
  return (pairs + input.rows - matchedRows) * rowBytes(input) + pairs * rowBytes(keyFile);
}

/** One key, such as "unknown", can have most of a key file's rows. It counts only if the input's marks show it too. */
function shareInPlay(input: Segment[], keyFile: Segment[]): number {
  const large = largeUnits(keyFile, undefined);
  for (const { marks = [] } of input) for (const [, key] of marks) large.delete(key);
  return 1 - sumOf([...large.values()], (bytes) => bytes) / bytesIn(keyFile);
}

/** An average entry, less its header and key, and with the delimiter or line end that follows it. */
function rowBytes({ segments, rows }: JoinSide): number {
  const marks = segments.flatMap((segment) => segment.marks ?? []);
  const keyBytes = sumOf(marks, ([, key]) => key.length) / marks.length;
  return Math.max(0, bytesIn(segments) / rows - ENTRY_HEADER_BYTES - keyBytes) + 1;
}
