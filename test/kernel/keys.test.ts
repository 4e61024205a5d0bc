import Big from 'big.js';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { HashTable, slotsFor } from '../../functions/batch/hash-table.ts';
import { RowKeys } from '../../functions/batch/key-columns.ts';
import { KEY_END, numberKeyPart, type Part, Recipe, textKeyPart } from '../../functions/batch/recipe.ts';
import { CellVector, ValueVector } from '../../functions/batch/vectors.ts';
import { BatchReader } from '../../functions/input/formats/csv/scan/batch-reader.ts';
import { type Kernel, withKernel } from '../../functions/kernel/kernel.ts';
import { normalizeKey, numberKey, readTextKey, roughNumber, textKey } from '../../functions/kernel/keys.ts';
import { KEY_SLOT_BYTES, MISSING_KEY } from '../../functions/kernel/memory-map.ts';
import { quoteCell } from '../../functions/kernel/strict-text.ts';
import { pointAt } from '../../functions/sort/entries.ts';
import type { ValueStyle } from '../../functions/values/styles.ts';
import { readValue } from '../../functions/values/values.ts';
import { tableFormat } from '../input/formats/csv/scan-bytes.ts';

/** A batch with the texts in its first column. */
function batchOf(kernel: Kernel, texts: string[]) {
  const cells = texts.map((text, row) => (row % 2 || /[";\r\n]/.test(text) ? quoteCell(text) : text));
  const bytes = Buffer.from(cells.map((cell) => `${cell};x\n`).join(''));
  const reader = new BatchReader(kernel);
  const start = kernel.store(bytes);
  reader.read(tableFormat(2, { delimiter: ';' }), start, start + bytes.length);
  expect(reader.batch.count).toBe(texts.length);
  return reader.batch;
}

function writtenKeys(batch: ReturnType<typeof batchOf>, part: Part) {
  const { kernel } = batch;
  const recipe = new Recipe(kernel, [part, KEY_END]);
  const start = kernel.allocate(recipe.bytesFor(batch));
  const end = kernel.call.writeEntries(batch.count, recipe.address, start, 0, 0, 0);
  expect(end - start).toBeLessThanOrEqual(recipe.bytesFor(batch));
  const entry = { bytes: kernel.bytes, keyStart: 0, keyEnd: 0, valueEnd: start };
  return Array.from({ length: batch.count }, () => {
    pointAt(entry, entry.valueEnd);
    return kernel.bytes.toString('hex', entry.keyStart, entry.keyEnd);
  });
}

async function expectSameValues(texts: string[], style: ValueStyle, descending: boolean) {
  for (const warmUps of [0, 2])
    await withKernel(undefined, async (kernel) => {
      const values = new ValueVector(kernel);
      // Batches of a few texts come first, after which the vector may expect every value to have a known outline.
      const source = { column: 0, label: 'it', style };
      for (const few of Array(warmUps).fill(texts.slice(0, 3))) values.read(batchOf(kernel, few), source);
      const batch = batchOf(kernel, texts);
      values.read(batch, source);
      const keys = writtenKeys(batch, numberKeyPart(values, descending));
      const found = texts.map((text, row) => [text, values.causes.has(row) ? 'unreadable' : keys[row]]);
      const expected = texts.map((text) => {
        const value = readValue(text, style);
        if (typeof value === 'object') return [text, 'unreadable'];
        return [text, value === undefined ? MISSING_KEY.toString(16) : numberKey(value, descending).toString('hex')];
      });
      expect(found).toEqual(expected);
    });
}

const joined = (parts: string[], maxLength: number) =>
  fc.array(fc.constantFrom(...parts), { maxLength }).map((chosen) => chosen.join(''));
const many = <T>(item: fc.Arbitrary<T>) => fc.array(item, { minLength: 50, maxLength: 50 });

test('the kernel reads numbers as the slow path does', () => {
  const text = fc.oneof(
    joined(['0', '1', '9', '25', '000', '123', '.', ',', '-', ' ', 'e', '99999999'], 7),
    fc.double().map(String),
    fc.bigInt({ min: -(10n ** 22n), max: 10n ** 22n }).map(String),
    fc.integer().map((number) => (number / 100).toLocaleString('en')),
  );
  return fc.assert(
    fc.asyncProperty(many(text), fc.constantFrom('.', ',', undefined), fc.boolean(), (texts, decimal, descending) =>
      expectSameValues(texts, { type: 'number', decimal, unit: undefined } as ValueStyle, descending),
    ),
    { seed: 3, numRuns: 400 },
  );
});

test('whole numbers of every length are read as the slow path does, with any one byte spoiled', async () => {
  const limits = [-2n, -1n, 0n, 1n].map((step) => `${2n ** 63n + step}`);
  const digits = Array.from({ length: 21 }, (_, length) => '9182736450918273645091'.slice(0, length + 1));
  const texts = [...digits, ...limits, '9'.repeat(19), `${'0'.repeat(18)}7`].flatMap((whole) => [
    whole,
    ...[...whole].flatMap((_, at) => [...'/:.é'].map((odd) => whole.slice(0, at) + odd + whole.slice(at + 1))),
  ]);
  const style = { type: 'number', decimal: '.', unit: undefined } as ValueStyle;
  await expectSameValues([...texts, ...texts.map((text) => `-${text}`)], style, false);
});

test('the kernel reads ISO dates as the slow path does', () => {
  const digits = (max: number, length = 2) => fc.nat(max).map((number) => String(number).padStart(length, '0'));
  const day = fc.tuple(
    fc.oneof(digits(9999, 4), fc.constantFrom('1900', '1969', '2000', '2024')),
    digits(13),
    digits(32),
  );
  const time = fc
    .tuple(fc.constantFrom('T', ' '), digits(24), digits(60), digits(60))
    .map(([mark, ...parts]) => mark + parts.join(':'));
  const fraction = fc.constantFrom('', '', '.', '.5', '.120', '.1234', '.000001', '.999999999', '.1234567891');
  const zone = fc.constantFrom('', 'Z', '+02:00', '-09:30', '+13:59', '+0200', 'x');
  const text = fc
    .tuple(day, fc.option(fc.tuple(time, fraction, zone)))
    .map(([date, rest]) => date.join('-') + (rest?.join('') ?? ''));
  return fc.assert(
    fc.asyncProperty(many(text), (texts) => expectSameValues(texts, { type: 'date', dateOrder: undefined }, false)),
    { seed: 4, numRuns: 300 },
  );
});

/** Texts of one outline: each `#` becomes any digit, and each `%` a small one, as the tens of a day or an hour are. */
const filledIn = (outlines: string[]) =>
  fc
    .tuple(fc.constantFrom(...outlines), fc.infiniteStream(fc.noBias(fc.nat(29))))
    .map(([outline, digits]) =>
      Array.from({ length: 40 }, () =>
        outline.replace(/[#%]/g, (mark) => String(digits.next().value % (mark === '#' ? 10 : 3))),
      ),
    );

const NUMBER_OUTLINES = [
  ...[
    '$#,###.##',
    '-$###',
    '($##.##)',
    '$-#.#',
    '$ #.###.###,##',
    "#'###",
    '# ###,#',
    '#\u202f###',
    '##-',
    '−##',
    '+###',
    '-.#',
    ',##',
    '#.',
  ],
  ...[
    '#.#E-#',
    '#e%#',
    '-#.##e+%##',
    '#.###e-%##',
    '#e0000#',
    '#,###',
    '#.###',
    '## €',
    'NA',
    ' - ',
    '\\N',
    'inf',
    '-Infinity',
  ],
  ...['#'.repeat(19), `0.${'#'.repeat(24)}`, `${'#'.repeat(17)}e#`, '#'.repeat(70), `#${',###'.repeat(15)}`],
];

test('numbers that share an outline are read as the slow path reads each', () =>
  fc.assert(
    fc.asyncProperty(
      filledIn(NUMBER_OUTLINES),
      fc.constantFrom('.', ',', undefined),
      fc.boolean(),
      (texts, decimal, pointIsDecimal) =>
        expectSameValues(texts, { type: 'number', decimal, unit: '$', pointIsDecimal } as ValueStyle, false),
    ),
    { seed: 8, numRuns: 600 },
  ));

const DAY_OUTLINES = [
  ...['####/#/%#', '####-%#', '####', '####-W##-#', '####W##', '####-###', '####年#月%#日', '####%#%#', '000%-%#-%#'],
  ...[
    '%# Feb ####',
    '#-sep-####',
    'January %#, ####',
    'Wed, %# Mar ####',
    '%#/Dec/####',
    '#th of May ####',
    '#### Jun #',
  ],
  ...['%#.%#.####', '#/%#/####', '%#-%#-####', '#/#/##', '%#.%#.##', '%#-Feb-##'],
];
const TIME_OUTLINES = [
  '',
  '',
  ' %#:##',
  'T%#',
  'T%#%###Z',
  ' #:%# PM',
  ' %# a.m.',
  ':%#:%#:%# +%#%#',
  ' %#:%#:##.###-#:##',
  'T%#:%#:%#,########### −%#',
];

test('dates that share an outline are read as the slow path reads each', () =>
  fc.assert(
    fc.asyncProperty(
      filledIn(DAY_OUTLINES.flatMap((day) => TIME_OUTLINES.map((time) => day + time))),
      fc.constantFrom('dmy', 'mdy', undefined),
      fc.constantFrom(1950, 2000, undefined),
      (texts, dateOrder, firstYear) =>
        expectSameValues(texts, { type: 'date', dateOrder, dottedOrder: dateOrder, firstYear } as ValueStyle, false),
    ),
    { seed: 9, numRuns: 1200 },
  ));

test.each([
  [{ type: 'number', decimal: '.', unit: '$' }, ['$1,234.56', '($7.00)', '2.5E-1', 'NULL', '1'.repeat(25)]],
  [{ type: 'date', dateOrder: 'mdy' }, ['3 Jan 2024', '1/31/2024 2:05 PM', '2024-W05-3', '-']],
])('only the first cell of each outline leaves the kernel: %j', (style, texts) =>
  withKernel(undefined, async (kernel) => {
    const values = new ValueVector(kernel);
    const slowReads = vi.spyOn(values.cells, 'text');
    values.read(batchOf(kernel, [...texts, ...texts, ...texts]), {
      column: 0,
      label: 'it',
      style: style as ValueStyle,
    });
    expect(slowReads).toHaveBeenCalledTimes(texts.length);
  }),
);

test('number keys sort as the numbers do, and give their value back', () => {
  const literal = fc
    .tuple(fc.bigInt({ min: -(10n ** 24n), max: 10n ** 24n }), fc.integer({ min: -30, max: 5 }))
    .map(([digits, exponent]) => `${digits}e${exponent}`);
  const near = fc
    .tuple(literal, fc.constantFrom('0', '1e-40', '-1e-40'))
    .map(([a, step]) => [a, new Big(a).plus(step).toString()]);
  fc.assert(
    fc.property(fc.oneof(fc.tuple(literal, literal), near), fc.boolean(), ([a, b], descending) => {
      const order = Buffer.compare(numberKey(a, descending), numberKey(b, descending));
      expect(order).toBe(descending ? new Big(b).cmp(a) : new Big(a).cmp(b));
      const rough = roughNumber(numberKey(a, descending), 0, descending);
      expect(Math.abs(rough - Number(a))).toBeLessThanOrEqual(Math.abs(rough) * 1e-15);
    }),
    { seed: 5, numRuns: 2000 },
  );
  const ascending = ['-Infinity', '-1e9999', '-1e-9999', '-0', '1e-9999', '1e9999', 'Infinity'].map((text) =>
    numberKey(text),
  );
  expect(ascending.toSorted(Buffer.compare)).toEqual(ascending);
});

const TEXT_PARTS = [
  'a',
  'Z',
  '7',
  ' ',
  '\t',
  '"',
  '\0',
  'é',
  'e\u0301',
  '\u0301',
  'É',
  'Σ',
  'ς',
  'İ',
  '\u00a0',
  '\u212b',
  '北',
  '가',
  '\u11a8',
  '😀',
  'twelve bytes',
];

test('the kernel writes text keys as the slow path does, before and after it has met their characters', () =>
  fc.assert(
    fc.asyncProperty(many(joined(TEXT_PARTS, 5)), fc.boolean(), (texts, lowerCase) =>
      withKernel(undefined, async (kernel) => {
        const batch = batchOf(kernel, texts);
        const cells = new CellVector(kernel);
        cells.locate(batch, 0);
        const normal = texts.map((text) => normalizeKey(text, lowerCase));
        expect(writtenKeys(batch, textKeyPart(cells, lowerCase))).toEqual(
          normal.map((text) => textKey([text]).toString('hex')),
        );
        expect(readTextKey(textKey(normal), 0, normal.length)).toEqual(normal);
      }),
    ),
    { seed: 6, numRuns: 300 },
  ));

test('a key set finds the keys it was given, short or long, and no others', () =>
  fc.assert(
    fc.asyncProperty(many(joined(TEXT_PARTS, 3)), many(joined(TEXT_PARTS, 3)), (members, texts) =>
      withKernel(undefined, async (kernel) => {
        const table = new HashTable(kernel, KEY_SLOT_BYTES);
        table.resize(slotsFor(members.length));
        for (const member of members) table.insertOne(textKey([normalizeKey(member)]));
        table.finishSet();
        const asked = [...texts, ...members];
        const batch = batchOf(kernel, asked);
        const cells = new CellVector(kernel);
        cells.locate(batch, 0);
        new RowKeys(new Recipe(kernel, [textKeyPart(cells)])).write(batch);
        table.markFound(batch);
        batch.keepMarked(true);
        const set = new Set(members.map((member) => normalizeKey(member)));
        expect([...batch.selectedRows()]).toEqual([...asked.keys()].filter((row) => set.has(normalizeKey(asked[row]))));
        expect(table.count).toBe(set.size);
      }),
    ),
    { seed: 7, numRuns: 200 },
  ));
