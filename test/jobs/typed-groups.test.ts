/* Groups of Parquet's typed and dictionary columns, which are found without their text. */
import { afterEach, describe, expect, test } from 'vitest';
import { memoryBudget } from '../../functions/sort/sort-buffer.ts';
import { parquetOf, queryParquet } from '../support/parquet.ts';
import { runOnFiles } from '../support/run-job.ts';

const usualBudget = memoryBudget.bytes;
afterEach(() => {
  memoryBudget.bytes = usualBudget;
});

const top = { job: 'top-n', input: 'in/', n: 'all' };

/** Each row group meets the items in another order, so no code means the same in two. */
const table = await parquetOf(
  `SELECT nullif((i * 7 + i // 9000) % 23, 3)::INTEGER - 5 AS small, 'w' || (i // 3 + i // 5000) % 31 AS word,
    (hash(i // 4) >> 1)::BIGINT % 1000000000000 AS id, (nullif(i % 13, 0) / 4)::DECIMAL(9, 2) AS price,
    TIMESTAMP '2024-01-01' + to_seconds(i * 7919 % 400000) AS time
  FROM range(40000) t(i)`,
  'ROW_GROUP_SIZE 20000',
);

test.each([
  ['small'],
  ['word'],
  ['id'],
  ['price'],
  ['hour'],
  ['small', 'word'],
  ['small', 'next', 'one'],
  ['price', 'word', 'small'],
  ['id', 'hour'],
])('groups by %s, case %#, are those that DuckDB finds, whether or not they are spilled', async (...groupBy) => {
  const derive = { next: 'small + 1', one: '1', hour: "date_trunc('hour', time)" };
  const totals = { n: 'count(*)', ids: 'count(distinct id)', prices: 'count(distinct price)', total: 'sum(id)' };
  const inSql = { ...derive, hour: "strftime(time, '%Y-%m-%dT%H:00:00Z')" };
  const cells = groupBy.map((name) => `coalesce((${inSql[name] ?? name})::VARCHAR, '')`);
  const query = `SELECT ${cells}, ${Object.values(totals)} FROM $a GROUP BY ${cells} ORDER BY sum(id) DESC, ${cells}`;
  const expected = await queryParquet({ a: table }, query);
  for (const budget of [usualBudget, 20_000]) {
    memoryBudget.bytes = budget;
    const { result } = await runOnFiles({ 'in/a.parquet': table }, { ...top, derive, groupBy, totals, by: 'total' });
    expect(result).toBe(`${[[...groupBy, ...Object.keys(totals)], ...expected].join('\n')}\n`);
  }
});

test('a distinct count of the whole input meets each item in whichever batch its filter first takes it', async () => {
  const totals = { all: 'count(distinct word)', late: 'count(distinct word) filter (where small = 17 and price = 3)' };
  const query = 'SELECT count(distinct word), count(distinct word) FILTER (small = 17 AND price = 3) FROM $a';
  const [counts] = await queryParquet({ a: table }, query);
  expect((await runOnFiles({ 'in/a.parquet': table }, { ...top, totals })).result).toBe(`all,late\n${counts}\n`);
});

test("the whole input's extremes are found in whichever batch their items first come", async () => {
  const totals = {
    least: 'min(small)',
    most: 'max(price)',
    first: 'min(word)',
    late: 'max(small) filter (where price = 3 and small < 9)',
  };
  const [extremes] = await queryParquet({ a: table }, `SELECT ${Object.values(totals)} FROM $a`);
  expect((await runOnFiles({ 'in/a.parquet': table }, { ...top, totals })).result).toBe(
    `least,most,first,late\n${extremes.map((cell) => cell.replace(/\.00$/, ''))}\n`,
  );
});

test.each([
  ['stay close', 'i % 50 - 20'],
  ['spread with each batch', '(i % 50) * (1 + i // 2048) - 1000'],
  ['come to share their low bits', '(i % 8) + (i // 9000) * 1024'],
  ['end up far apart', '(i % 8) + (i // 9000) * 4294967296'],
  ['span all 64 bits', '[9223372036854775807, -9223372036854775807, 1][1 + i % 3]'],
  ['are null at first', 'if(i < 5000, NULL, i % 3)'],
])('integers with no dictionary that %s make the groups that DuckDB finds', async (_, integer) => {
  const a = await parquetOf(
    `SELECT if(i % 97 = 0, NULL, ${integer})::BIGINT AS k, i % 3 AS j FROM range(12000) t(i)`,
    'ROW_GROUP_SIZE 2048, DICTIONARY_SIZE_LIMIT 0',
  );
  expect(await queryParquet({ a }, 'SELECT DISTINCT encodings FROM parquet_metadata($a)')).toEqual([['PLAIN']]);
  for (const groupBy of [['k'], ['j', 'k']]) {
    const cells = groupBy.map((name) => `coalesce(${name}::VARCHAR, '')`);
    const expected = await queryParquet(
      { a },
      `SELECT ${cells}, count(*) n FROM $a GROUP BY ALL ORDER BY n DESC, ${cells}`,
    );
    const { result } = await runOnFiles({ 'in/a.parquet': a }, { ...top, groupBy, totals: { n: 'count(*)' } });
    expect(result).toBe(`${[[...groupBy, 'n'], ...expected].join('\n')}\n`);
  }
});

test('one value is one group in any type, and shows the spelling that came first', async () => {
  const files = {
    'in/a.parquet': await parquetOf('SELECT unnest([24, 1.5])::DECIMAL(9, 2) AS k'),
    'in/b.parquet': await parquetOf('SELECT unnest([24, 7])::INTEGER AS k'),
    'in/c.parquet': await parquetOf('SELECT unnest([7, 1.5, 24])::DOUBLE AS k'),
  };
  for (const splitBytes of [undefined, 1]) {
    const job = { ...top, splitBytes, totals: { n: 'count(*)', kinds: 'count(distinct k)' } };
    expect((await runOnFiles(files, { ...job, groupBy: 'k' })).result).toBe('k,n,kinds\n24.00,3,1\n1.50,2,1\n7,2,1\n');
    expect((await runOnFiles(files, job)).result).toBe('n,kinds\n7,3\n');
  }
});

describe('a typed cell keeps its type when it is picked', async () => {
  const json = ['{"x":5}', '{"x":5.0}', '{"x":50e-1}', '{"x":"5.0"}', '{"y":5.00,"s":"-"}', '{"s":"5.00"}'].join('\n');
  const lakes = {
    JSON: { 'in/a': json },
    Parquet: {
      'in/a': await parquetOf('SELECT 5 AS x'),
      'in/b': await parquetOf('SELECT unnest([5, 5])::DECIMAL(9, 3) AS x'),
      'in/c': await parquetOf("SELECT '5.0' AS x"),
      'in/d': await parquetOf("SELECT unnest([5, null])::DECIMAL(9, 2) AS y, unnest(['-', '5.00']) AS s"),
    },
  };
  const base = { ...top, missingColumns: 'empty' };

  test.each(
    Object.keys(lakes).flatMap((lake) => [
      [lake, 'if(length(_file) > 0, x)', 2],
      [lake, "nullif(x, 'none')", 2],
      [lake, 'case when x is null then y else x end', 2],
      [lake, 'coalesce(x, y, 5)', 2],
      [lake, "coalesce(x, y, '5.00')", 3],
      [lake, 'coalesce(x, coalesce(y, s))', 3],
      [lake, 'coalesce(x, y, trim(s))', 3],
    ]),
  )('%s: %s', async (lake, k, kinds) => {
    const counted = await runOnFiles(lakes[lake], { ...base, totals: { n: `count(distinct ${k})` } });
    expect(counted.result).toBe(`n\n${kinds}\n`);
    const grouped = await runOnFiles(lakes[lake], { ...base, derive: { k }, groupBy: 'k', where: "k <> ''" });
    expect(grouped.result.split('\n').slice(1, -1)).toHaveLength(kinds);
    expect(grouped.result).toMatch(/^k,count\n5,[345]\n/);
  });

  test.each(Object.keys(lakes))('%s: and is matched by value, and written as it is', async (lake) => {
    const job = { job: 'semi-join', input: 'in/', missingColumns: 'empty', keys: 'keys', on: 'k', select: 'k' };
    const derive = { k: 'coalesce(y, trim(s))' };
    expect((await runOnFiles({ ...lakes[lake], keys: '5\n' }, { ...job, derive })).result).toBe('k\n5.00\n');
    expect((await runOnFiles({ ...lakes[lake], keys: '5.00\n' }, { ...job, derive })).result).toBe('k\n5.00\n5.00\n');
  });

  test('binary cells are not trimmed', async () => {
    const files = { 'in/a': await parquetOf("SELECT unnest(['a', ' a', null])::BLOB AS x, 'a '::BLOB AS y") };
    const totals = { n: 'count(distinct coalesce(x, y))', m: "count(distinct coalesce(x, 'none'))" };
    expect((await runOnFiles(files, { ...top, totals })).result).toBe('n,m\n3,3\n');
  });
});

test('NaN is a group of its own, and no value', async () => {
  const files = { 'in/a.parquet': await parquetOf("SELECT unnest(['nan', null, '2', 'nan'])::DOUBLE AS k") };
  const job = { ...top, groupBy: 'k', totals: { n: 'count(*)', values: 'count(k)', kinds: 'count(distinct k)' } };
  expect((await runOnFiles(files, job)).result).toBe('k,n,values,kinds\nNaN,2,0,0\n,1,0,0\n2,1,1,1\n');
});

test('binary cells are neither trimmed nor normalised', async () => {
  const cells = "unnest(['a', ' a', 'a ', ' 1', '1', ' ', 'caf\u00e9', 'cafe\u0301'])";
  const files = {
    'in/a.parquet': await parquetOf(`SELECT encode(text) AS bytes, text FROM (SELECT ${cells} AS text)`),
  };
  const totals = { b: 'count(distinct bytes)', t: 'count(distinct text)' };
  expect((await runOnFiles(files, { ...top, totals })).result).toBe('b,t\n8,3\n');
  for (const groupBy of ['bytes', ['bytes', 'text']]) {
    const { result } = await runOnFiles(files, { ...top, groupBy, select: ['bytes', 'count'] });
    expect(result).toBe('bytes,count\n ,1\n 1,1\n a,1\n1,1\na,1\na ,1\ncafe\u0301,1\ncaf\u00e9,1\n');
  }
});
