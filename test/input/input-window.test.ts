import { expect, test } from 'vitest';
import { InputWindow, widestWindow } from '../../functions/input/input-window.ts';
import { withKernel } from '../../functions/kernel/kernel.ts';
import { KIB, MIB } from '../../functions/limits.ts';

test.each([10, MIB + 1, 3_300_000])('a scan that ends at %i reads little past it', (likelyEnd) =>
  withKernel(undefined, async (kernel) => {
    let readBytes = 0;
    const read = async ({ length }) => {
      readBytes += length;
      return length;
    };
    const window = new InputWindow(kernel);
    window.open({ read, close: () => undefined }, likelyEnd);
    while (window.position <= likelyEnd) {
      await window.fill();
      window.consumeTo(window.end - 100);
    }
    expect(readBytes - likelyEnd).toBeLessThan(640 * KIB);
  }),
);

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

test.each([
  [0, 8],
  [800, 8],
  [1600, 4],
  [40_000, 2],
])('rows of 400 bytes with %i in added cells are read %i MiB at a time', (addedRowBytes, mebibytes) =>
  withKernel(undefined, async (kernel) => {
    const window = new InputWindow(kernel);
    window.open({ read: async ({ length }) => length, close: () => undefined }, Number.POSITIVE_INFINITY);
    window.fitRows(400, addedRowBytes, 8 * MIB);
    await window.fill();
    expect(window.size).toBe(mebibytes * MIB);
  }),
);
