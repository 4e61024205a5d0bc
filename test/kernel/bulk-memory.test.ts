import { expect, test } from 'vitest';
import { Kernel } from '../../functions/kernel/kernel.ts';
import { GIB } from '../../functions/limits.ts';

const kernel = new Kernel();
const counting = () => Buffer.from(Array.from({ length: 200 }, (_, place) => place + 1));
const low = kernel.allocate(200);
kernel.allocate(2 * GIB);
const high = kernel.allocate(200);

const RANGES = [
  [0, 0],
  [9, 5],
  [5, 6],
  [3, 150],
];

test.each(RANGES)('bytes %i to %i are filled and copied as a buffer does it, past 2 GiB too', (start, end) => {
  for (const at of [low, high]) {
    const after = (change) => {
      kernel.bytes.set(counting(), at);
      change();
      return kernel.copyOut(at, at + 200);
    };
    expect(after(() => kernel.fill(0xff, at + start, at + end))).toEqual(counting().fill(0xff, start, end));
    for (const to of [0, 4, 50]) {
      const copied = after(() => kernel.copyWithin(at + to, at + start, at + end));
      expect(copied).toEqual(counting().copyWithin(to, start, end));
    }
  }
});
