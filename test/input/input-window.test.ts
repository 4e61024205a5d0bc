import { expect, test } from 'vitest';
import { widestWindow } from '../../functions/input/input-window.ts';
import { MIB } from '../../functions/limits.ts';

test.each([
  [0, 0, 8],
  [8, 8, 8],
  [16, 1, 4],
  [1, 16, 4],
  [500, 0, 2],
])('a job of %i columns and %i added ones gets a window of %i MiB', (columns, addedCount, mebibytes) => {
  const written = Array(columns).fill(0);
  expect(widestWindow({ examined: [], written, addedCount, tests: [] })).toBe(mebibytes * MIB);
});
