import { describe, expect, test } from 'vitest';
import { binary, i32, i64, struct } from '../../../../functions/parquet/thrift.ts';
import { dataPage, element, handMade, int32s, oneColumn, parquetOf, queryParquet } from '../../../support/parquet.ts';
import { runOnFiles } from '../../../support/run-job.ts';
import { cellsOf, rowsOf, runOn } from './run.ts';

const GROUP_ROWS = 10_240;
const ROWS = 40 * GROUP_ROWS;
const table = parquetOf(
  `SELECT i AS id, (hash(i) % 1000000000)::BIGINT AS amount, CASE WHEN i % 7 > 0 THEN i // 30000 END AS step, i % 3 AS kind,
     'n' || hash(i, 1) AS name, md5(i::VARCHAR) || md5(i || '+') AS padding
   FROM range(${ROWS}) AS numbers(i)`,
  `ROW_GROUP_SIZE ${GROUP_ROWS}, COMPRESSION uncompressed`,
);

describe('twenty tasks read little more than one', () => {
  test.each([
    [{ by: 'amount' }, 0.35],
    [{ by: 'amount', n: 1 }, 0.05],
    [{ by: 'id' }, 0.05],
    [{ by: 'id', order: 'asc' }, 0.05],
    [{ by: 'name', type: 'text' }, 0.5],
    [{ by: 'twice', derive: { twice: 'amount * 2' } }, 0.35],
  ])('%j', async (fields, mostShare) => {
    const file = await table;
    const job = { job: 'top-n', ...fields };
    const one = await runOn(file, job);
    const many = await runOn(file, { ...job, splitBytes: 8 * GROUP_ROWS * 2 });
    expect(one.summary.tasks).toBe(1);
    if (mostShare > 0.05) expect(many.summary.tasks).toBeGreaterThanOrEqual(fields.by === 'amount' ? 4 : 20);
    expect(many.result).toBe(one.result);
    expect(many.summary.rows).toEqual({
      read: ROWS,
      kept: ROWS,
      dropped: 0,
      missing: 0,
      bad: 0,
      written: fields.n ?? 10,
    });
    expect(one.summary.bytes.read).toBeLessThan(mostShare * file.length);
    expect(many.summary.bytes.read).toBeLessThan(1.3 * one.summary.bytes.read);
  });
});

test.each([
  [{ by: 'name', order: 'asc' }, 'name'],
  [{ by: 'name', n: 1000 }, 'name DESC'],
  [{ by: 'kind', n: 300, order: 'asc' }, 'kind'],
])('texts rank alike among the rows that set the first limit and among the others: %j', async (fields, order) => {
  const file = await table;
  const expected = await queryParquet({ file }, `SELECT id FROM $file ORDER BY ${order}, id LIMIT ${fields.n ?? 10}`);
  const job = { job: 'top-n', select: 'id', type: 'text', splitBytes: 2_000_000, ...fields };
  expect(await rowsOf(file, job)).toEqual(expected);
});

describe('row groups that cannot rank are skipped', () => {
  test.each([
    [{ by: 'step' }, 'true', 'step DESC'],
    [{ by: ['step', 'amount'], order: 'asc' }, 'true', 'step, amount'],
    [{ by: 'step', where: { kind: 1 }, n: 1000 }, 'kind = 1', 'step DESC'],
    [{ by: 'amount', where: { kind: 1 } }, 'kind = 1', 'amount DESC'],
  ])('and ties keep their order: %j', async (fields, where, order) => {
    const file = await table;
    const query = `SELECT id FROM $file WHERE ${where} ORDER BY ${order}, id LIMIT ${fields.n ?? 10}`;
    const expected = await queryParquet({ file }, query);
    for (const splitBytes of [undefined, 200_000]) {
      expect(await rowsOf(file, { job: 'top-n', select: 'id', splitBytes, ...fields })).toEqual(expected);
    }
  });

  test('their nulls count as missing', async () => {
    const { summary } = await runOn(await table, { job: 'top-n', by: 'step' });
    const missing = Math.ceil(ROWS / 7);
    expect(summary.rows).toEqual({ read: ROWS, kept: ROWS - missing, dropped: 0, missing, bad: 0, written: 10 });
  });

  test('under a filter, their rows count as dropped and as outranked', async () => {
    const file = await table;
    const { rows, bytes } = (await runOn(file, { job: 'top-n', by: 'id', where: { kind: 1 } })).summary;
    const scanned = GROUP_ROWS;
    expect(rows).toMatchObject({ read: ROWS, kept: Math.floor(scanned / 3), outranked: ROWS - scanned });
    expect(rows.kept + rows.dropped).toBe(ROWS);
    expect(bytes.read).toBeLessThan(0.08 * file.length);
  });

  test('unless one could hold a bad row', async () => {
    const file = await parquetOf(
      "SELECT i, CASE WHEN i = 5000 THEN 'many' ELSE '1' END AS v FROM range(120000) AS numbers(i)",
      'ROW_GROUP_SIZE 10240',
    );
    for (const fields of [{ by: ['i', 'v'] }, { by: 'i', where: { v: { gt: 0 } } }]) {
      expect((await runOn(file, { job: 'top-n', ...fields })).error?.message).toContain('5001');
    }
  });

  test('bounds that no row reaches hide no row', async () => {
    const group = (value: number, least: number, most: number) => {
      const statistics = struct({ 3: i64(0), 5: binary(int32s(most)), 6: binary(int32s(least)) });
      return {
        rows: 1,
        chunks: [{ physical: 1, entries: 1, pages: [dataPage(1, int32s(value))], metadata: { 12: statistics } }],
      };
    };
    const file = handMade([element('v', 0, { 1: i32(1) })], [group(1, 0, 100), group(50, 50, 50)]);
    expect(await cellsOf(file, { job: 'top-n', by: 'v', n: 1 })).toEqual(['50']);
  });
});

test('a flood of ties is written whole', async () => {
  const { summary } = await runOn(await table, {
    job: 'top-n',
    by: 'kind',
    ties: 'all',
    select: 'id',
    splitBytes: 50_000,
  });
  expect(summary.rows.written).toBe(Math.floor(ROWS / 3));
});

test('the best rows may lie in files of other types', async () => {
  const files = {
    'in/a.parquet': await parquetOf("SELECT 'a' || i AS name, i AS v FROM range(4) AS numbers(i)"),
    'in/b.csv': 'name,v\nb1,1\n"b\n3",3\nb9,9\nb0,0\n',
    'in/c.jsonl': '{"name":"c0","v":0}\n{"name":"c3","v":3}\n',
  };
  for (const splitBytes of [undefined, 5]) {
    const { result } = await runOnFiles(files, {
      job: 'top-n',
      input: 'in/',
      by: 'v',
      n: 4,
      select: 'name',
      splitBytes,
    });
    expect(result).toBe('name\nb9\na3\n"b\n3"\nc3\n');
  }
});

test.each(['snappy', 'zstd'])(
  'a row is found in the start of a long page, however uneven its values: %s',
  async (codec) => {
    const file = await parquetOf(
      `SELECT i, CASE WHEN i % 9 > 0 THEN repeat(md5(i::VARCHAR), CASE WHEN i < 3000 THEN 20 ELSE 1 END) END AS v
     FROM range(60000) AS numbers(i)`,
      `COMPRESSION ${codec}, DICTIONARY_SIZE_LIMIT 1`,
    );
    for (const row of [1, 2999, 40_000, 59_999]) {
      const expected = await queryParquet({ file }, `FROM $file WHERE i = ${row}`);
      expect(await rowsOf(file, { job: 'top-n', by: 'i', n: 1, where: { i: { lte: row } } })).toEqual(expected);
    }
  },
);

test.each(['asc', 'desc'])(
  'a text ranks as it is once trimmed and normalised, however late it comes: %s',
  async (order) => {
    const parts = [
      'e',
      'f',
      'é',
      'e\u0301',
      '\u0301',
      ' ',
      '\u00a0',
      '"',
      'Å',
      '\u212b',
      'я',
      '\u1100\u1161',
      '가',
      '😀',
      '\u0001',
    ];
    const part = (seed: number) =>
      `[${parts.map((text) => `'${text}'`)}][1 + (hash(i * 8 + ${seed}) % ${parts.length})::INT]`;
    const file = await parquetOf(
      `SELECT i, ${part(0)} || ${part(1)} || ${part(2)} || ${part(3)} AS v FROM range(20480) AS numbers(i)`,
      'ROW_GROUP_SIZE 2048',
    );
    const job = { job: 'top-n', by: 'v', type: 'text', order, select: 'i' };
    const all = await cellsOf(file, { ...job, n: 'all' });
    for (const n of [3, 70, 300, 900, 1500]) expect(await cellsOf(file, { ...job, n })).toEqual(all.slice(0, n));
  },
);

test.each([1, 7, 8, 9, 15, 16])('decimals of %i bytes rank by their values', async (size) => {
  const bits = BigInt(8 * size - 1);
  for (const most of [2n ** bits - 1n, 2n ** (bits > 62n ? 62n : bits - 1n)]) {
    const values = [-1n, most, 0n, -most, 1n];
    const stored = values.map((value) =>
      Buffer.from(
        BigInt.asUintN(8 * size, value)
          .toString(16)
          .padStart(2 * size, '0'),
        'hex',
      ),
    );
    const file = oneColumn(
      { physical: 7, 2: i32(size), 6: i32(5), 7: i32(0), 8: i32(38) },
      5,
      dataPage(5, Buffer.concat(stored)),
    );
    expect(await cellsOf(file, { job: 'top-n', totals: { sum: 'sum(v) filter (where v > 0)' } })).toEqual([
      `${most + 1n}`,
    ]);
    expect(await cellsOf(file, { job: 'top-n', by: 'v' })).toEqual([most, 1n, 0n, -1n, -most].map(String));
  }
});
