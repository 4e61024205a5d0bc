import { describe, expect, test } from 'vitest';
import { parseJob } from '../../functions/schema/job.ts';
import { lines } from '../support/lines.ts';
import { parquetOf, queryParquet } from '../support/parquet.ts';
import { runAtEverySplit, runOnFiles } from '../support/run-job.ts';

const FILES = {
  'a.csv': 'shop,sold\ns1,5\ns2,7\ns1,1.5\ns9,2\n,4\n',
  'shops.csv': 'id,town,region\ns1,"Oslo, east",n\ns2,Rome,s\ns3,Bern,\n',
  'regions.json': '{"id":"n","vat":0.25,"open":true}\n{"id":"s","vat":null,"open":false}\n',
};
const SHOP = { file: 'shops.csv', column: 'id', on: 'shop' };
const REGION = { file: 'regions.json', column: 'id', on: 'shop.region' };
const top = (job: object, files = {}) =>
  runAtEverySplit({ ...FILES, ...files }, { job: 'top-n', lookup: { shop: SHOP }, by: 'sold', ...job });

test('looked-up columns are written only if they are named, and are empty where nothing matches', async () => {
  const { result, summary } = await top({ select: ['*', 'shop.TOWN'] });
  expect(result).toBe('shop,sold,shop.town\ns2,7,Rome\ns1,5,"Oslo, east"\n,4,\ns9,2,\ns1,1.5,"Oslo, east"\n');
  expect(summary.lookups).toMatchObject({ shop: { file: 'shops.csv', keys: 3, matchedRows: 3, nearMisses: 0 } });
  const unused = await top({ n: 1 });
  expect([unused.result, unused.summary.warnings]).toEqual([
    'shop,sold\ns2,7\n',
    [expect.stringContaining('Nothing uses')],
  ]);
});

test('a required lookup drops the rows with no match, though none of its columns is used', async () => {
  const { summary } = await top({ lookup: { shop: { ...SHOP, required: true, where: { town: { not: 'Rome' } } } } });
  expect([summary.rows, summary.warnings]).toMatchObject([{ kept: 2, dropped: 3 }, []]);
});

test('lookups and derived columns use one another, in any order', async () => {
  const { result } = await top({
    lookup: { region: { ...REGION, on: 'code', ignoreCase: true }, shop: SHOP },
    derive: { code: 'upper(shop.region)', tax: 'sold * region.vat' },
    by: 'tax',
    select: ['code', 'tax'],
  });
  expect(result).toBe('code,tax\nN,1.25\nN,0.375\n');
});

test('no match is null, as is a null of the table, but its empty text is not', async () => {
  const shops = async (where: string) =>
    (
      await top(
        { lookup: { shop: SHOP, region: REGION }, where, select: 'shop' },
        { 'a.csv': 'shop,sold\ns1,4\ns2,3\ns3,2\ns9,1\n' },
      )
    ).result;
  expect(await shops("shop.region <> 'n'")).toBe('shop\ns2\ns3\n');
  expect(await shops('not region.vat > 1')).toBe('shop\ns1\n');
  expect(await shops("region.vat = '0.250'")).toBe('shop\ns1\n');
  expect(await shops('shop.town is null')).toBe('shop\ns9\n');
});

test("a table's numbers are read as it writes them, and its types reach the result", async () => {
  const lookup = { rate: { file: 'rates.csv', column: 'shop', on: 'shop' }, shop: SHOP, region: REGION };
  const job = {
    lookup,
    by: undefined,
    groupBy: ['region.open'],
    totals: { paid: 'sum(sold * rate.each)' },
    outputFormat: 'jsonl',
    n: 2,
  };
  const { result } = await top(job, { 'rates.csv': 'shop;each\ns1;1.000,5\ns2;0,25\n' });
  expect(result).toBe('{"region.open":true,"paid":6503.25}\n{"region.open":false,"paid":1.75}\n');
});

test('the files of one table must write their numbers alike', async () => {
  const files = { 'rates/1.csv': 'shop,each\ns1,1.5\n', 'rates/2.csv': 'shop;each\ns2;1.000,5\n' };
  const { error } = await top({ lookup: { rate: { file: 'rates', on: 'shop' } }, by: 'rate.each' }, files);
  expect(error?.message).toMatch(/rates\/1.csv and rates\/2.csv have different decimal marks/);
});

test('keys of several columns, from the path, and typed', async () => {
  const files = {
    't/day=1/a.json': '{"id":7.0,"v":1}\n{"id":"7.0","v":2}\n',
    't/day=2/a.json': '{"id":7,"v":3}\n',
    'names/day=1/n.csv': 'id,name\n7,first\n',
    'names/day=2/n.csv': 'id,name\n7,second\n',
  };
  const job = {
    job: 'top-n',
    input: 't',
    by: 'v',
    lookup: { n: { file: 'names', column: ['day', 'id'], on: ['day', 'id'] } },
  };
  const { result, summary } = await runOnFiles(files, {
    ...job,
    derive: { both: "n.name || '@' || day" },
    select: ['v', 'both'],
  });
  expect(result).toBe('v,both\n3,second@2\n2,\n1,first@1\n');
  expect(summary.warnings).toEqual([expect.stringMatching(/lookup "n" would match.*"lookup.n.match"/)]);
});

test('the narrowest range wins, and of a list the first address that has one', async () => {
  const ranges = [
    '10.0.0.0/8',
    '10.1.0.0/16',
    '10.1.2.0/24',
    '10.1.2.3',
    '10.200.0.0/16',
    '::/0',
    '2001:db8::/32',
    '10.1.0.0/16',
  ];
  const cells = [
    '10.1.2.3',
    '10.1.2.4',
    '10.1.3.0',
    '10.199.0.0',
    '10.201.0.0',
    '11.0.0.0',
    '2001:db8::1',
    '2001:db9::',
    '"9.9.9.9, 10.2.0.0, 10.1.2.3"',
  ];
  const files = {
    'a.csv': `ip,v\n${lines(cells.length, (row) => `${cells[row]},${-row}`)}`,
    'feed.csv': `net,by\n${ranges.join(',x\n')},x\n`,
  };
  const lookup = { feed: { file: 'feed.csv', column: 'net', on: 'ip', match: 'ip' } };
  const { result } = await top({ lookup, by: 'v', select: ['feed.net', 'v'] }, files);
  const found = result
    ?.split('\n')
    .slice(1, -1)
    .map((line) => line.split(',')[0]);
  expect(found).toEqual([3, 2, 1, 0, 0, -1, 6, 5, 0].map((range) => ranges[range] ?? ''));
  const { error } = await top(
    { lookup, by: 'v', select: 'feed.by' },
    { ...files, 'feed.csv': `${files['feed.csv']}10.1.9.9/16,y\n` },
  );
  expect([error?.message, error?.excerpt]).toEqual([expect.stringContaining('differ in "by"'), 'The key: 10.1.0.0/16']);
});

test('a key may have two rows only if they agree in the columns in use', async () => {
  const files = { 'shops.csv': `${FILES['shops.csv']}s2,"Rome",n\n` };
  expect((await top({ select: 'shop.town', n: 1 }, files)).result).toBe('shop.town\nRome\n');
  const { error } = await top({ select: ['shop.town', 'shop.region'] }, files);
  expect([error?.message, error?.excerpt]).toEqual([
    expect.stringMatching(/shops.csv, line 5.*"region"/),
    'The key: s2',
  ]);
});

test('Parquet on both sides, with rows that are fetched again for the result', async () => {
  const files = {
    a: await parquetOf('SELECT i, i % 50 AS shop FROM range(10000) t(i)', 'ROW_GROUP_SIZE 2048'),
    shops: await parquetOf(
      "SELECT i::DECIMAL(9,2) AS id, {town: 't' || i} AS place, DATE '2025-01-01' + i::INT AS opened FROM range(49) t(i)",
    ),
  };
  const lookup = { shop: { file: 'shops', column: 'id', on: 'shop' } };
  const job = { job: 'top-n', input: 'a', lookup, by: 'i', n: 2, select: ['i', 'shop.place.town', 'shop.opened'] };
  expect((await runOnFiles(files, job)).result).toBe('i,shop.place.town,shop.opened\n9999,,\n9998,t48,2025-02-18\n');
  const { storage } = await runOnFiles(files, {
    ...job,
    outputFormat: 'parquet',
    where: "shop.opened < date '2025-01-03'",
  });
  const result = (await storage.get('/out/result.parquet'))?.content;
  expect(await queryParquet({ result }, 'SELECT i, typeof("shop.opened") FROM $result')).toEqual([
    ['9951', 'DATE'],
    ['9950', 'DATE'],
  ]);
});

test.each([
  ['lie close', 'i % 60 - 5'],
  ['lie close, far from zero', '9000000000000000000 + i % 60'],
  ['are null at first', 'CASE WHEN i > 5000 AND i % 7 > 0 THEN i % 60 END'],
  ['span all the codes', 'CASE WHEN i % 2 = 0 THEN 0 ELSE 65535 END'],
  ['come to share their low bits', 'i % 60 + i // 6000 * 65536'],
  ['lie at both ends of their type', 'CASE WHEN i % 2 = 0 THEN -9223372036854775807 ELSE 9223372036854710273 END'],
  ['have decimals', '(i % 120 / 2)::DECIMAL(9, 1)'],
])('stored ids that %s find the rows that a join gives them', async (_, id) => {
  const files = {
    a: await parquetOf(`SELECT ${id} AS shop FROM range(10000) t(i)`, 'ROW_GROUP_SIZE 2048, DICTIONARY_SIZE_LIMIT 0'),
    shops: await parquetOf(
      `SELECT DISTINCT id, 't' || id AS town FROM (SELECT ${id} AS id FROM range(10000) t(i)) WHERE id % 4 <> 2`,
    ),
  };
  const lookup = { shop: { file: 'shops', column: 'id', on: 'shop' } };
  const { result } = await runOnFiles(files, { job: 'top-n', input: 'a', lookup, groupBy: 'shop.town', n: 'all' });
  const joined = await queryParquet(
    files,
    "SELECT concat(town, ',', count(*)) FROM $a LEFT JOIN $shops ON shop = id GROUP BY town",
  );
  expect(result.trimEnd().split('\n').slice(1).sort()).toEqual(joined.flat().sort());
});

test('a stored id that nearly matches is counted in each of its rows', async () => {
  const files = {
    a: await parquetOf(
      'SELECT 16777216 + i % 2 AS shop FROM range(10000) t(i)',
      'ROW_GROUP_SIZE 2048, DICTIONARY_SIZE_LIMIT 0',
    ),
    shops: await parquetOf("SELECT 16777216::FLOAT AS id, 'Oslo' AS town"),
  };
  const lookup = { shop: { file: 'shops', column: 'id', on: 'shop' } };
  const { summary } = await runOnFiles(files, { job: 'top-n', input: 'a', lookup, groupBy: 'shop.town' });
  expect(summary.lookups).toMatchObject({ shop: { matchedRows: 5000, nearMisses: 5000 } });
});

describe('in a semi-join', () => {
  const join = (job: object, files = {}) =>
    runOnFiles(
      { ...FILES, 'k.csv': 'region,boss\nn,Ann\n', ...files },
      {
        job: 'semi-join',
        input: 'a.csv',
        lookup: { shop: SHOP },
        keys: { file: 'k.csv', column: 'region' },
        on: 'shop.region',
        ...job,
      },
    );

  test.each([
    [{ mode: 'anti', select: ['sold', 'shop.town'] }, 'sold,shop.town\n7,Rome\n2,\n4,\n'],
    [{ mode: 'group', value: 'shop.id' }, 'shop.region,values\nn,"s1,s1"\n'],
    [{ mode: 'join', select: ['shop.town', 'boss'] }, 'shop.town,boss\n"Oslo, east",Ann\n"Oslo, east",Ann\n'],
  ])('%j', async (job, expected) => {
    expect((await join(job)).result).toBe(expected);
  });

  test('a mirror erases by a looked-up key, and asks about a near miss on the way', async () => {
    const mirror = { mode: 'anti', layout: 'mirror' };
    const { storage } = await join(mirror);
    expect((await storage.get('/out/result/a.csv'))?.content.toString()).toBe('shop,sold\ns2,7\ns9,2\n,4\n');
    const { error } = await join(mirror, { 'a.csv': 'shop,sold\nS1,5\n' });
    expect(error?.fixes?.[0]).toEqual({ lookup: { shop: { ignoreCase: true } } });
  });
});

test("an input's folder passes over a lookup's file, whose path may hold a time", async () => {
  const files = { 't/a.csv': FILES['a.csv'], 't/shops-2025-02.csv': FILES['shops.csv'] };
  const lookup = { shop: { ...SHOP, file: 't/shops-{{now-1mo:%Y-%m}}.csv' } };
  const { result } = await runOnFiles(files, {
    job: 'top-n',
    input: 't',
    lookup,
    groupBy: 'shop.region',
    asOf: '2025-03-05',
  });
  expect(result).toBe('shop.region,count\n,2\nn,2\ns,1\n');
});

test.each([
  [{ select: 'shop.tonw' }, { select: 'shop.town' }],
  [{ where: "shop.tonw = 'x'" }, { where: "shop.town = 'x'" }],
  [{ lookup: { shop: { ...SHOP, column: 'regoin' } } }, { lookup: { shop: { column: 'region' } } }],
  [{ lookup: { shop: { ...SHOP, on: 'shpo' } } }, { lookup: { shop: { on: 'shop' } } }],
  [{ lookup: { shop: { ...SHOP, column: undefined } }, select: 'shop.town' }, { lookup: { shop: { column: 1 } } }],
])('%j is a question', async (job, fix) => {
  expect((await top(job)).error?.fixes?.[0]).toEqual(fix);
});

test('lookups share a limit, and keys that do not fit beside them are sorted', async () => {
  const files = {
    'a.csv': 'k,v\n5,1\n7,2\n',
    'wide.csv': `k,text\n${lines(3000, (key) => `${key},${String(key).padEnd(1000, 'x')}`)}`,
    'k.csv': `k\n${lines(60_000, (key) => `${2 * key + 5}${key > 0 ? 'z' : ''}`)}`,
  };
  const wide = { file: 'wide.csv', on: 'k' };
  const job = { job: 'semi-join', input: 'a.csv', keys: 'k.csv', on: 'k', select: ['v', 'size'] };
  const run = (more: object) => runOnFiles(files, { ...job, ...more }, { mapMemoryMb: 8 });
  const one = await run({ lookup: { a: wide }, derive: { size: 'length(a.text)' } });
  expect([one.result, one.stages[0].name]).toEqual(['v,size\n1,1000\n', 'keys']);
  expect((await run({ select: 'v' })).stages[0].name).toBe('scan');
  const two = { lookup: { a: wide, b: wide }, derive: { size: 'length(a.text || b.text)' } };
  expect((await run(two)).error?.message).toMatch(/lookup "b" passes the limit of 4 MiB/);
  expect((await run({ ...two, dryRun: true })).outcome.report.limitsPassed).toEqual([
    expect.stringContaining('lookup "b"'),
  ]);
});

test.each([
  [{ lookup: { 'a.b': SHOP } }, 'no dot'],
  [{ lookup: { a: SHOP, A: SHOP } }, 'twice'],
  [{ lookup: { a: { ...SHOP, column: ['x', 'y'] } } }, 'pair up'],
  [{ lookup: { a: { ...SHOP, on: 'x' } }, derive: { x: 'lower(a.y)' } }, 'which that lookup gives'],
  [{ lookup: { a: { ...SHOP, on: 'b.x' }, b: { ...SHOP, on: 'a.x' } } }, 'which that lookup gives'],
  [{ lookup: { a: { file: 'x' } } }, 'lookup.a.on'],
  [
    { job: 'semi-join', keys: 'k', mode: 'anti', layout: 'changed', lookup: { a: { ...SHOP, required: true } } },
    'cannot be "required"',
  ],
])('%j is not valid', (job, words) => {
  expect(() => parseJob({ job: 'top-n', input: 'a.csv', ...job })).toThrow(words);
});
