import { expect, test } from 'vitest';
import { copyBytes, copyOf, fillBytes } from '../functions/bulk-bytes.ts';

const LENGTHS = [0, 1, 7, 8, 1023, 1024, 3001];
const counting = (length) => Uint8Array.from({ length }, (_, place) => place + 1);
const shared = () => Buffer.from(new SharedArrayBuffer(4100), 3, 4000).fill(0xee);

test.each(LENGTHS)('%i bytes are copied as `set` copies them, into a buffer or a plain view', (length) => {
  for (const at of [0, 5, 4000 - length]) {
    const [expected, buffer, view] = [shared(), shared(), new Uint8Array(shared())];
    expected.set(counting(length), at);
    copyBytes(counting(length), buffer, at);
    copyBytes(counting(length), view, at);
    expect([[...buffer], [...view]]).toEqual([[...expected], [...expected]]);
  }
});

test.each([11, 2000])('a copy of %i bytes that does not fit is refused', (length) => {
  expect(() => copyBytes(counting(length), shared(), 4001 - length)).toThrow(RangeError);
});

test.each(LENGTHS)('a copy of %i bytes does not change with its source', (length) => {
  const source = counting(length);
  const copy = copyOf(source);
  source.fill(0);
  expect([...copy]).toEqual([...counting(length)]);
});

test.each(LENGTHS)('%i bytes are filled as `fill` fills them', (length) => {
  for (const byte of [0, 0xff]) {
    const filled = shared();
    fillBytes(filled, byte, 5, 5 + length);
    expect([...filled]).toEqual([...shared().fill(byte, 5, 5 + length)]);
  }
});
