import { expect, test } from 'vitest';
import { InputWindow } from '../../functions/input/input-window.ts';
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
