/* The kernel's quick ways through Parquet pages, each beside a plain one. */
import Big from 'big.js';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ScalarWriter } from '../../functions/input/formats/parquet/scalar-writer.ts';
import { withKernelNow } from '../../functions/kernel/kernel.ts';
import { STATE_MISSING, VALUE_BYTES, VALUE_STATE } from '../../functions/kernel/memory-map.ts';
import { SCALAR_FLOAT, SCALAR_SIGNED } from '../../functions/kernel/parquet-memory-map.ts';
import { varint } from '../../functions/parquet/thrift.ts';

const bytesOf = (numbers) => new Uint8Array(numbers.buffer);

const literalTag = (bytes) =>
  bytes.length <= 60
    ? [(bytes.length - 1) << 2, ...bytes]
    : [61 << 2, (bytes.length - 1) & 0xff, (bytes.length - 1) >> 8, ...bytes];

function matchTag(length, distance, isWide) {
  if (isWide) return [((length - 1) << 2) | 3, ...bytesOf(Uint32Array.of(distance))];
  if (length >= 4 && length < 12 && distance < 2048)
    return [((distance >> 8) << 5) | ((length - 4) << 2) | 1, distance & 0xff];
  return [((length - 1) << 2) | 2, distance & 0xff, distance >> 8];
}

function unpackSnappy(tags, size) {
  return withKernelNow((kernel) => {
    const packed = Uint8Array.from([...varint(size), ...tags]);
    const [start, to] = [kernel.store(packed), kernel.allocate(size)];
    const isSound = kernel.call.unpackSnappy(start, start + packed.length, to, to + size);
    return isSound ? [...kernel.copyOut(to, to + size)] : undefined;
  });
}

test('Snappy unpacks any mix of literals and matches, and refuses a match from before the start or a wrong size', () => {
  const literal = fc.oneof(
    fc.uint8Array({ minLength: 1, maxLength: 9 }),
    fc.uint8Array({ minLength: 55, maxLength: 300 }),
  );
  const distance = fc.oneof(fc.integer({ min: 1, max: 70 }), fc.integer({ min: 1, max: 5000 }));
  const match = fc.record({ length: fc.integer({ min: 1, max: 64 }), distance, width: fc.nat(9) });
  const parts = fc.array(fc.oneof(literal, match, match), { maxLength: 400, size: 'max' });
  fc.assert(
    fc.property(parts, parts, (before, after) => {
      const [plain, tags] = [[7], literalTag([7])];
      const add = (part) => {
        if (part instanceof Uint8Array) return [plain.push(...part), tags.push(...literalTag(part))];
        const distance = Math.min(part.distance, plain.length);
        for (let left = part.length; left > 0; left--) plain.push(plain[plain.length - distance]);
        return tags.push(...matchTag(part.length, distance, part.width === 0));
      };
      before.forEach(add);
      const [faultAt, tooFar] = [tags.length, matchTag(4, plain.length + 1, plain.length >= 0xffff)];
      after.forEach(add);
      expect(unpackSnappy(tags, plain.length)).toEqual(plain);
      expect(unpackSnappy(tags, plain.length - 1)).toBeUndefined();
      expect(unpackSnappy(tags.toSpliced(faultAt, 0, ...tooFar), plain.length + 4)).toBeUndefined();
    }),
    { seed: 3, numRuns: 60 },
  );
});

test.each([...Array(33).keys()])('a bit-packed run of %i bits is read, and held to its greatest number', (bits) => {
  for (const count of [1, 7, 8, 9, 16, 100]) {
    const numbers = fc.sample(fc.integer({ min: 0, max: 2 ** bits - 1 }), { seed: bits + count, numRuns: count });
    // The padding after the last number is all ones, and must not count.
    const packed = numbers.reduceRight((all, number) => (all << BigInt(bits)) | BigInt(number), 2n ** 256n - 1n);
    const groups = Math.ceil(count / 8);
    const run = Array.from({ length: groups * bits }, (_, place) => Number((packed >> BigInt(8 * place)) & 0xffn));
    withKernelNow((kernel) => {
      const [start, to] = [kernel.store(Uint8Array.of(2 * groups + 1, ...run)), kernel.allocate(4 * count)];
      const readUpTo = (most) => kernel.call.readRuns(start, start + 1 + run.length, bits, count, most, to);
      const greatest = Math.max(...numbers);
      expect(readUpTo(greatest)).toBe(1);
      expect([...kernel.words.subarray(to / 4, to / 4 + count)]).toEqual(numbers);
      if (greatest > 0) expect(readUpTo(greatest - 1)).toBe(0);
    });
  }
});

test('levels of one bit, in any mix of runs, give each entry with a value the next index', () => {
  const repeated = fc.tuple(fc.nat(130), fc.nat(1)).map(([length, level]) => ({
    bytes: [...varint(2 * length), level],
    levels: Array(length).fill(level),
  }));
  const packed = fc.uint8Array({ maxLength: 20, size: 'max' }).map((bytes) => ({
    bytes: [2 * bytes.length + 1, ...bytes],
    levels: [...bytes].flatMap((byte) => [...Array(8).keys()].map((bit) => (byte >> bit) & 1)),
  }));
  fc.assert(
    fc.property(fc.array(fc.oneof(repeated, packed)), fc.nat(7), fc.boolean(), (runs, padding, hasIndices) => {
      const stored = runs.flatMap(({ bytes }) => bytes);
      const all = runs.flatMap(({ levels }) => levels);
      const levels = all.slice(0, Math.max(0, all.length - padding));
      withKernelNow((kernel) => {
        const [presence, to] = [kernel.allocate(all.length), kernel.allocate(4 * levels.length)];
        const read = (bytes, count) => {
          const start = kernel.store(Uint8Array.from(bytes));
          return kernel.call.readPresence(start, start + bytes.length, count, presence);
        };
        expect(read(stored, all.length + 1)).toBe(-1);
        expect(read([...stored, 2, 2], all.length + 1)).toBe(-1);
        const values = levels.filter((level) => level === 1).map((_, place) => (hasIndices ? 7 * place + 3 : place));
        expect(read(stored, levels.length)).toBe(values.length);
        kernel.call.spreadIndices(presence, levels.length, hasIndices ? kernel.storeNumbers(values) : 0, 99_999, to);
        const expected = levels.map((level) => (level === 1 ? values.shift() : 99_999));
        expect([...kernel.words.subarray(to / 4, to / 4 + levels.length)]).toEqual(expected);
      });
    }),
    { seed: 5, numRuns: 300 },
  );
});

test.each([[[]], [[3]], [[1, 2, 3, 4, 5]], [[0, 1, 2, 3, 5]]])('the scalars of the rows %j are located', (rows) => {
  const [indices, nullIndex, shift] = [[4, 0, 9, 2, 9, 1, 8, 3], 9, 2];
  withKernelNow((kernel) => {
    const [wanted, to] = [kernel.storeNumbers(rows), kernel.allocate(4 * rows.length)];
    kernel.call.locateScalars(wanted, rows.length, shift, kernel.storeNumbers(indices), nullIndex, 1000, 12, to);
    const expected = rows
      .map((row) => indices[row + shift])
      .map((index) => (index === nullIndex ? 0 : 1000 + 12 * index));
    expect([...kernel.words.subarray(to / 4, to / 4 + rows.length)]).toEqual(expected);
  });
});

const valuesIn = (kernel, values, rows) =>
  rows.map((row) =>
    kernel.bytes[values + row * VALUE_BYTES + VALUE_STATE] === STATE_MISSING
      ? null
      : new Big(kernel.literal(values, row)).toFixed(),
  );

test.each([4, 8])('integers of %i bytes are read through indices with nulls, for any run of rows', (size) => {
  const most = 2n ** BigInt(8 * size - 1) - 1n;
  const items = fc.array(fc.bigInt(-most, most), { minLength: 1, maxLength: 20 });
  fc.assert(
    fc.property(items, fc.array(fc.nat(), { minLength: 4, maxLength: 40 }), fc.nat(3), (integers, picks, first) => {
      const indices = picks.map((pick) => pick % (integers.length + 1));
      const rows = [...indices.keys()].slice(first);
      withKernelNow((kernel) => {
        const stored = size === 8 ? BigInt64Array.from(integers) : Int32Array.from(integers, Number);
        const page = [kernel.storeNumbers(indices), integers.length, kernel.store(bytesOf(stored))];
        const values = kernel.allocate(indices.length * VALUE_BYTES);
        const nulls = kernel.call.readIntegers(
          kernel.storeNumbers(rows),
          rows.length,
          0,
          ...page,
          SCALAR_SIGNED,
          size,
          0,
          values,
        );
        const expected = rows.map((row) => integers[indices[row]]?.toString() ?? null);
        expect(valuesIn(kernel, values, rows)).toEqual(expected);
        expect(nulls).toBe(expected.filter((value) => value === null).length);
      });
    }),
    { seed: 4, numRuns: 200 },
  );
});

function expectDecimalsOf(doubles) {
  withKernelNow((kernel) => {
    const [writer, rows] = [new ScalarWriter(kernel), [...doubles.keys()]];
    const first = kernel.store(bytesOf(Float64Array.from(doubles)));
    const order = {
      count: rows.length,
      scalars: kernel.storeNumbers(rows.map((row) => (doubles[row] === null ? 0 : first + 8 * row))),
      rows: writer.counting,
      cells: kernel.allocate(rows.length * VALUE_BYTES),
    };
    const expected = doubles.map((double) => (Number.isFinite(double) ? new Big(double || 0).toFixed() : null));
    const missing = writer.readValues({ kind: SCALAR_FLOAT, size: 8, scale: 0 }, order);
    expect(valuesIn(kernel, order.cells, rows)).toEqual(expected);
    expect(missing).toBe(expected.filter((value) => value === null).length);
  });
}

test('a double is read as the decimal that JavaScript prints for it, among long ones and among amounts', () => {
  const withBits = (exponent, fraction) =>
    new Float64Array(BigUint64Array.of((BigInt(1023 + exponent) << 52n) | fraction).buffer)[0];
  const exponent = fc.integer({ min: -17, max: 56 });
  const long = fc.tuple(exponent, fc.noBias(fc.bigInt(0n, 2n ** 52n - 1n))).map((parts) => withBits(...parts));
  const amount = fc.noBias(fc.integer({ min: 1, max: 1e9 })).map((cents) => cents / 100);
  const any = fc.oneof(
    long,
    // With few bits set, a double can lie halfway between two decimals.
    fc.tuple(exponent, fc.bigInt(0n, 4095n), fc.bigInt(0n, 40n)).map(([power, few, up]) => withBits(power, few << up)),
    fc
      .tuple(fc.noBias(fc.integer({ min: 1, max: 1e9 })), fc.nat(14))
      .map(([digits, scale]) => Number(`${digits}e-${scale}`)),
  );
  const odd = fc.constantFrom(null, null, 0, -0, Number.NaN, 1e-10, 1e17);
  const powersOfTwo = Array.from({ length: 78 }, (_, place) => 2 ** (place - 21));
  for (let seed = 0; seed < 12; seed++) {
    const usual = { arbitrary: [long, amount, any][seed % 3], weight: 8 };
    const doubles = fc.sample(fc.oneof(usual, any, odd), { seed, numRuns: 10_000 });
    const signed = [...doubles, ...powersOfTwo].map((double, place) => (place % 3 || !double ? double : -double));
    expectDecimalsOf([...fc.sample(long, { seed, numRuns: seed % 2 ? 10_000 : 0 }), ...signed]);
  }
});
