import { isUtf8 } from 'node:buffer';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { CellVector } from '../../../../../functions/batch/vectors.ts';
import { rowFault } from '../../../../../functions/input/formats/csv/faults.ts';
import type { TableFormat } from '../../../../../functions/input/formats/csv/format.ts';
import { RecordReader } from '../../../../../functions/input/formats/csv/record-reader.ts';
import { BatchReader } from '../../../../../functions/input/formats/csv/scan/batch-reader.ts';
import { withKernel } from '../../../../../functions/kernel/kernel.ts';
import { CELL_BYTES, ROW_BOUNDS } from '../../../../../functions/kernel/memory-map.ts';
import { tableFormat } from '../scan-bytes.ts';

/** How much the kernel scans in one step. */
const STEP_BYTES = 16_384;

function readPlainly(bytes: Buffer, format: TableFormat) {
  const record = new RecordReader(bytes, format);
  const rows: string[][] = [];
  let end = 0;
  let faults = 0;
  for (; record.read(end, bytes.length, false) === 'record'; end = record.next) {
    if (record.isBlank()) continue;
    if (rowFault(record, format)) faults++;
    else rows.push(record.texts().slice(0, format.width));
  }
  return { rows, end, faults, lineEnds: bytes.toString('latin1', 0, end).match(/\r\n|\r|\n/g)?.length ?? 0 };
}

/** What the kernel makes of the bytes as they lie, if it vouches for them, and as the plain scanner rewrites them. */
function readByKernel(bytes: Buffer, format: TableFormat) {
  return withKernel(undefined, async (kernel) => {
    const reader = new BatchReader(kernel);
    const cells = new CellVector(kernel);
    const start = kernel.store(Buffer.concat([bytes, Buffer.from('\0",\n')]));
    const batch = () => {
      const selected = [...reader.batch.selectedRows()];
      const rows = selected.map(() => [] as string[]);
      for (let column = 0; column < format.width; column++) {
        cells.locate(reader.batch, column);
        for (const row of selected) rows[row].push(cells.text(row));
      }
      const bounds = (row: number) => kernel.words.subarray((ROW_BOUNDS + row * CELL_BYTES) / 4);
      return {
        rows,
        places: selected.map((row) => [reader.originOf(row) - start, reader.endOf(row) - start]),
        texts: selected.map((row) => kernel.bytes.toString('utf8', bounds(row)[0], bounds(row)[1])),
      };
    };
    // Once asked for, the columns of long rows are gathered by the next scan.
    const unexpected = reader.readStrict(format, start, start + bytes.length) && batch();
    const stretch = reader.readStrict(format, start, start + bytes.length);
    expect(stretch && batch()).toEqual(unexpected);
    const strict = stretch && { ...batch(), end: stretch.end - start, lineEnds: stretch.lineEnds };
    const copied = reader.readWithStrayQuotes(format, start, start + bytes.length);
    const mended = copied && { ...batch(), end: copied.end - start, lineEnds: copied.lineEnds };
    reader.readPlainly(format, start, start + bytes.length, false);
    return { strict, mended, rewritten: batch() };
  });
}

const content = fc.array(fc.constantFrom('a', '12', 'é', ' ', 'a longer stretch of plain text'), { maxLength: 4 });
const inQuotes = fc.array(fc.constantFrom('a', ',', '""', '\n', '\r', '\r\n', ' ', 'some more text'), { maxLength: 6 });
const cell = fc.oneof(
  content.map((parts) => parts.join('')),
  inQuotes.map((parts) => `"${parts.join('')}"`),
);
const lineEnd = fc.constantFrom('\n', '\r\n', '\r', '\n\n', '\r\r\n', '\n , \n');
const damage = fc.array(fc.tuple(fc.nat(), fc.constantFrom('"', ',', '\n', ' ', '\\', 'x', '')), { maxLength: 2 });

const sample = fc.integer({ min: 1, max: 20 }).chain((width) =>
  fc.record({
    width: fc.constant(width),
    rows: fc.array(fc.tuple(fc.array(cell, { minLength: width, maxLength: width }), lineEnd), { maxLength: 12 }),
    tail: fc.constantFrom('', ',,', ',more'),
    dialect: fc.constantFrom({}, {}, {}, { backslash: true }, { quote: false }),
    damage,
  }),
);

test('the SIMD scanner equals the plain one, and refuses only what is not strict', async () => {
  const outcomes = { vouched: 0, mended: 0, refused: 0 };
  await fc.assert(
    fc.asyncProperty(sample, async ({ width, rows, tail, dialect, damage }) => {
      const further = { '': {}, ',,': { cellCounts: [width + 2, width] }, ',more': { furtherCells: 'ignored' } }[tail];
      const format = tableFormat(width, { ...dialect, ...further } as Partial<TableFormat>);
      let text = rows.map(([cells, end]) => cells.join() + tail + end).join('');
      for (const [place, put] of damage) {
        const at = place % (text.length + 1);
        text = text.slice(0, at) + put + text.slice(at + Number(put === ''));
      }
      const plain = readPlainly(Buffer.from(text), format);
      const { strict, mended, rewritten } = await readByKernel(Buffer.from(text), format);
      outcomes[strict ? 'vouched' : 'refused']++;
      if (mended) outcomes.mended++;
      expect(rewritten.rows).toEqual(plain.rows);
      if (damage.length === 0 && format.quote && tail !== ',more') expect(strict).toBeDefined();
      for (const quick of [strict, mended].filter(Boolean)) {
        expect(plain.faults).toBe(0);
        expect(quick).toEqual({ ...rewritten, rows: plain.rows, end: plain.end, lineEnds: plain.lineEnds });
      }
    }),
    { seed: 2, numRuns: 3000 },
  );
  expect(Math.min(outcomes.vouched, outcomes.refused)).toBeGreaterThan(500);
  expect(outcomes.mended).toBeGreaterThan(50);
});

test('the cells of long rows are found however far apart their separators lie', async () => {
  const size = fc.oneof(fc.nat(3), fc.nat(70), fc.nat(1500));
  const table = fc.integer({ min: 4, max: 150 }).chain((width) => {
    const sizes = fc.oneof(...[size, fc.nat(1)].map((each) => fc.array(each, { minLength: width, maxLength: width })));
    return fc.array(sizes, { minLength: 1, maxLength: 5 });
  });
  await fc.assert(
    fc.asyncProperty(table, lineEnd, async (sizes, end) => {
      const rows = sizes.map((row) => row.map((length, column) => `${column}`.repeat(column ? length : 200)));
      const text = Buffer.from(rows.map((row) => row.join() + end).join(''));
      expect((await readByKernel(text, tableFormat(rows[0].length))).strict?.rows).toEqual(rows);
    }),
    { seed: 3, numRuns: 200 },
  );
});

test.each(['\n', '\r\n'])('the scan goes on from step to step, at every byte of a row that ends in %j', async (end) => {
  const format = tableFormat(5);
  const row = `é,"a,""ж""${end}",,${'x'.repeat(160)},"b"${end}`;
  for (let offset = 0; offset < row.length + 64; offset++) {
    const first = `${'a'.repeat(STEP_BYTES - offset - 8)},,,,${end}`;
    const bytes = Buffer.from(first + row.repeat(2) + (offset % 2 ? end : '') + row);
    const { rows, end: whole, lineEnds } = readPlainly(bytes, format);
    expect((await readByKernel(bytes, format)).strict).toMatchObject({ rows, end: whole, lineEnds });
  }
});

test('a column is the same whatever was asked before, of this batch or the last', () =>
  withKernel(undefined, async (kernel) => {
    const [reader, cells] = [new BatchReader(kernel), new CellVector(kernel)];
    const step = fc.tuple(fc.nat(12), fc.oneof(fc.constant([0, 1, 2, 3]), fc.subarray([0, 1, 2, 3])));
    const start = kernel.allocate(8192);
    fc.assert(
      fc.property(
        fc.integer({ min: 2, max: 13 }),
        fc.nat(60),
        fc.array(step, { maxLength: 40, size: 'max' }),
        (width, padding, steps) => {
          const cellAt = (row: number, column: number) => `${row}-${column}`.padEnd(padding + row);
          const lines = [0, 1, 2, 3].map((row) => Array.from({ length: width }, (_, column) => cellAt(row, column)));
          const size = kernel.bytes.write(`${lines.join('\n')}\n`, start);
          reader.readStrict(tableFormat(width), start, start + size);
          for (const [column, rows] of steps.filter(([column]) => column < width)) {
            reader.batch.select(rows);
            cells.locate(reader.batch, column);
            expect(rows.map((row) => cells.text(row))).toEqual(rows.map((row) => cellAt(row, column)));
          }
        },
      ),
      { seed: 5, numRuns: 300 },
    );
  }));

test('one odd row in a wide window sends only its own part the slow way', () =>
  withKernel(undefined, async (kernel) => {
    const reader = new BatchReader(kernel);
    const slowReads = vi.spyOn(reader, 'readPlainly');
    const rows = `a,${'b'.repeat(1021)}\n`.repeat(3500);
    const text = Buffer.from(`${rows}ragged\n${rows}`);
    const start = kernel.store(text);
    let count = 0;
    for (let at = start; at < start + text.length; count += reader.batch.count) {
      at = reader.read(tableFormat(2), at, start + text.length).end;
    }
    expect([count, slowReads.mock.calls.length]).toEqual([7000, 1]);
  }));

test("the kernel's check of UTF-8 agrees with Node's", async () => {
  const valid = ['a', 'x'.repeat(61), 'é', 'ж'.repeat(31), '\u0080', '\u07ff', '€', '😀'].map((text) =>
    Buffer.from(text),
  );
  const invalid = ['80', 'bf', 'c3', 'c080', 'c1', 'c1bf', 'e282', 'e08080', 'eda080', 'f09f98', 'f4908080', 'ff'];
  const parts = fc.array(fc.constantFrom(...valid.slice(0, 6), ...valid), { maxLength: 12 });
  const lead = fc.constantFrom(0, 0, STEP_BYTES - 256);
  await withKernel(undefined, async (kernel) => {
    const [reader, format] = [new BatchReader(kernel), tableFormat(1)];
    const start = kernel.allocate(STEP_BYTES + 4096);
    const read = (bytes: Buffer) => {
      kernel.bytes.set(bytes, start);
      return reader.readStrict(format, start, start + bytes.length);
    };
    // After text that is not ASCII, the reader has the kernel list such blocks.
    kernel.writeText('é\n\0', start);
    reader.read(format, start, start + 3);
    fc.assert(
      fc.property(parts, fc.constantFrom('', ...invalid), parts, lead, (before, odd, after, leadBytes) => {
        for (let offset = 0; offset < 64; offset++) {
          const line = Buffer.concat([
            Buffer.alloc(leadBytes + offset, 'a'),
            ...before,
            Buffer.from(odd, 'hex'),
            ...after,
          ]);
          // A character that is cut short after the last record is no fault.
          read(Buffer.concat([line, Buffer.from('0ac3', 'hex')]));
          expect(kernel.call.isSurelyUtf8() !== 0, line.toString('hex', leadBytes)).toBe(isUtf8(line));
        }
      }),
      { seed: 4, numRuns: 1500 },
    );
  });
});

test('a stray quote is noticed at every offset of a block', async () => {
  for (let offset = 1; offset < 200; offset++) {
    for (const text of [`${'a'.repeat(offset)}"b",c\n`, `"${'a'.repeat(offset)}"b,c\n`]) {
      expect((await readByKernel(Buffer.from(text), tableFormat(2))).strict, text).toBeUndefined();
    }
  }
});
