import Big from 'big.js';
import { afterEach, describe, expect, test } from 'vitest';
import { withKernelNow } from '../../functions/kernel/kernel.ts';
import { FIRST_FREE_ADDRESS } from '../../functions/kernel/memory-map.ts';
import { memoryBudget } from '../../functions/sort/sort-buffer.ts';
import { quotient } from '../../functions/values/numbers.ts';
import { diceFor } from '../support/dice.ts';
import { lines } from '../support/lines.ts';
import { runAtEverySplit, runOnFiles } from '../support/run-job.ts';

const usualBudget = memoryBudget.bytes;
afterEach(() => {
  memoryBudget.bytes = usualBudget;
});

const ORDERS = `shop,item,qty,price,day,buyer
north,nails,2,1.50,2024-03-01,ann
north,glue,NA,4,2024-03-02,bo
south,nails,10,1.25,2024-02-28,ann
north,nails,1,1.5,2024-03-09,
south,saw,1,30,2024-03-01,cy
east,glue,,,,bo
`;

const top = { job: 'top-n', input: 'a.csv' };

/** Runs the job as one task, which ranks its groups itself, and as one for about each row, and requires one outcome. */
async function run(job, table = ORDERS) {
  const whole = await runOnFiles({ 'a.csv': table }, { ...top, ...job });
  const split = await runOnFiles({ 'a.csv': table }, { ...top, ...job, splitBytes: 20 });
  expect([split.result, split.error?.message]).toEqual([whole.result, whole.error?.message]);
  return whole;
}

async function resultOf(job, table = ORDERS) {
  const { result, error } = await run(job, table);
  expect(error).toBeUndefined();
  return result;
}

describe('each aggregate passes over missing values', () => {
  test.each([
    ['count(*)', 1, 3, 2],
    ['count(qty)', 0, 2, 2],
    ['count(buyer)', 1, 2, 2],
    ['count(distinct qty)', 0, 2, 2],
    ['count(distinct price)', 0, 3, 2],
    ['count(distinct price * 2)', 0, 2, 2],
    ["count(distinct item) filter (where buyer = 'ann')", 0, 1, 1],
    ['count_if(price > 2)', 0, 1, 1],
    ["count(*) filter (where item = 'nails')", 0, 2, 1],
    ['sum(qty * price)', '', 4.5, 42.5],
    ["sum(qty) filter (where item = 'saw')", '', '', 1],
    ['avg(price)', '', 2.333333333333, 15.625],
    ['min(price)', '', 1.5, 1.25],
    ['max(day)', '', '2024-03-09', '2024-03-01'],
    ['min(buyer)', 'bo', 'ann', 'ann'],
    ['max(upper(item))', 'GLUE', 'NAILS', 'SAW'],
    ['max(cast(qty as varchar))', '', 'NA', 10],
    ['percentile(price, 0.7)', '', 4, 30],
    ['percentile(day, 0.5)', '', '2024-03-02', '2024-02-28'],
    ["date_diff('day', min(day), max(day))", '', 8, 2],
    ["upper(shop) || ':' || count(*)", 'EAST:1', 'NORTH:3', 'SOUTH:2'],
    ['coalesce(max(qty), 0) * 2', 0, 4, 20],
    ['sum(qty) > 5', '', false, true],
  ])('%s', async (total, east, north, south) => {
    const job = { groupBy: 'shop', totals: { x: total }, by: 'shop', order: 'asc' };
    expect(await resultOf(job)).toBe(`shop,x\neast,${east}\nnorth,${north}\nsouth,${south}\n`);
  });
});

test('a total may use those before it, and take the name of the column that it totals', async () => {
  const totals = { qty: 'sum(qty)', rows: 'count(*)', each: 'qty / rows', twice: 'each * 2', again: 'rows' };
  const { result, summary } = await run({ groupBy: 'shop', totals, by: 'twice' });
  expect(result).toBe('shop,qty,rows,each,twice,again\nsouth,11,2,5.5,11,2\nnorth,3,3,1,2,3\neast,,1,,,1\n');
  expect(summary.rows).toMatchObject({ kept: 6, missing: 0 });
});

test.each([
  ['rows > 1', 'north,3\nsouth,2\n'],
  ['max(price) >= 30 or min(price) is null', 'south,2\neast,1\n'],
  ["shop like '%th' and not rows = 3", 'south,2\n'],
  ['sum(qty) < 100', 'north,3\nsouth,2\n'],
])('having %s', async (having, rows) => {
  expect(await resultOf({ groupBy: 'shop', totals: { rows: 'count(*)' }, having })).toBe(`shop,rows\n${rows}`);
});

describe('ranking', () => {
  const job = { groupBy: ['item', 'shop'], totals: { rows: 'count(*)', top: 'max(price)' }, select: ['item', 'shop'] };
  const order = async (fields) => (await resultOf({ ...job, ...fields })).trim().split('\n').slice(1).join(' ');

  test('ties come in key order, and "all" keeps them', async () => {
    expect(await order({ n: 2 })).toBe('nails,north glue,east');
    expect(await order({ n: 2, ties: 'all' })).toBe('nails,north glue,east glue,north nails,south saw,south');
  });

  test('no value is last in either order, even where it is the n-th', async () => {
    expect(await order({ by: 'top', order: 'asc', offset: 3 })).toBe('saw,south glue,east');
    expect(await order({ by: ['rows', 'top'], offset: 1, n: 'all' })).toBe(
      'saw,south glue,north nails,south glue,east',
    );
    const table = `g,v\n${lines(3000, (row) => `g${row},${row === 2900 ? 5 : ''}`)}`;
    const rare = { groupBy: 'g', totals: { v: 'max(cast(v as decimal))' }, n: 2 };
    expect((await runOnFiles({ 'a.csv': table }, { ...top, ...rare })).result).toBe('g,v\ng2900,5\ng0,\n');
  });

  test('a group column ranks as numbers, times or text, as its cells show or the job says', async () => {
    const totals = { rows: 'count(*)' };
    const column = async (groupBy, type?) =>
      resultOf({ groupBy, totals, by: { column: groupBy, type }, select: groupBy });
    expect(await column('qty')).toBe('qty\n10\n2\n1\n""\nNA\n');
    expect(await column('qty', 'text')).toBe('qty\nNA\n2\n10\n1\n""\n');
    expect(await column('buyer')).toBe('buyer\ncy\nbo\nann\n""\n');
    const days = 'day,v\n31.01.2024,1\n01.02.2024,1\n31.01.2024,1\n';
    expect(await resultOf({ groupBy: 'day', totals, by: 'day' }, days)).toBe('day,rows\n01.02.2024,1\n31.01.2024,2\n');
  });

  test('offset counts within each per group, for totals and for rows', async () => {
    const totals = { per: 'shop', groupBy: 'item', totals: { rows: 'count(*)' }, offset: 1 };
    expect(await resultOf(totals)).toBe('shop,item,rows\nnorth,glue,1\nsouth,saw,1\n');
    const rows = { per: 'shop', by: 'price', offset: 1, n: 1, select: ['shop', 'day'] };
    expect(await resultOf(rows)).toBe('shop,day\nnorth,2024-03-01\nsouth,2024-02-28\n');
    expect(await resultOf({ ...rows, ties: 'all' })).toBe(
      'shop,day\nnorth,2024-03-01\nnorth,2024-03-09\nsouth,2024-02-28\n',
    );
  });
});

describe('with no groupBy', () => {
  const totals = { rows: 'count(*)', buyers: 'count(distinct buyer)', p50: 'percentile(price, 0.5)', more: 'rows + 1' };

  test('there is one row, or one for each per group', async () => {
    expect(await resultOf({ totals })).toBe('rows,buyers,p50,more\n6,3,1.5,7\n');
    expect(await resultOf({ totals, per: 'shop', select: ['shop', 'p50'] })).toBe(
      'shop,p50\neast,\nnorth,1.5\nsouth,1.25\n',
    );
  });

  test.each([
    ['no row passes', ORDERS, { where: { shop: 'west' } }],
    ['the file has only a header', 'buyer,price\n', {}],
    ['the file is empty', '', {}],
  ])('the row is there even if %s', async (_name, table, fields) => {
    expect(await resultOf({ totals, ...fields }, table)).toBe('rows,buyers,p50,more\n0,0,,1\n');
  });
});

test('an input with no rows needs no cast, and its keys are found by the name in "on"', async () => {
  const job = { ...top, totals: { rows: 'count(*)', last: 'max(day)' }, keys: 'k.csv', on: 'id' };
  for (const table of ['id,day\n', '']) {
    expect((await runOnFiles({ 'a.csv': table, 'k.csv': 'name,id\nann,1\n' }, job)).result).toBe('rows,last\n0,\n');
  }
});

test.each([
  [
    { totals: { next: 'max(item) + 1' } },
    '"totals.next" cannot be worked out: a group has a value in column "max(item)"',
  ],
  [
    { totals: { rows: 'count(*)' }, having: 'shop > 3' },
    '"having" cannot be worked out: a group has a value in column "shop"',
  ],
])('%j fails alike in the scan, the reducer and a merge task', async (fields, message) => {
  for (const sizes of [{}, { splitBytes: 20 }, { splitBytes: 20, mergeBytes: 50 }]) {
    const { summary } = await runOnFiles({ 'a.csv': ORDERS }, { ...top, groupBy: 'shop', ...fields, ...sizes });
    expect(summary.error).toMatchObject({ name: 'BadInput', message: expect.stringContaining(message) });
  }
});

test('a misspelt column is reported in the total that names it', async () => {
  const { error } = await runOnFiles({ 'a.csv': ORDERS }, { ...top, totals: { all: 'sum(qtty)' } });
  expect(error?.message).toContain('In "totals.all", at character 5');
  expect(error?.fixes).toEqual([{ totals: { all: 'sum(qty)' } }]);
});

test('anti ranks the rows that have none of the keys', async () => {
  const job = { ...top, keys: 'k.txt', on: 'buyer', mode: 'anti', groupBy: 'shop', totals: { rows: 'count(*)' } };
  const { result, summary } = await runAtEverySplit({ 'a.csv': ORDERS, 'k.txt': 'ann\nbo\n' }, job);
  expect([result, summary.rows.dropped]).toEqual(['shop,rows\nnorth,1\nsouth,1\n', 4]);
});

test("totals keep the input's decimal comma, and are numbers in JSON", async () => {
  const job = { groupBy: 'g', totals: { all: 'sum(v)', half: 'all / 2', last: 'max(g)' } };
  const table = 'g;v\na;1\na;2,5\n';
  expect(await resultOf(job, table)).toBe('g;all;half;last\na;3,5;1,75;a\n');
  const computed = { totals: { squares: 'sum(v * v)', some: 'max(v) filter (where v > 2)' } };
  expect(await resultOf(computed, table)).toBe('squares;some\n7,25;2,5\n');
  expect(await resultOf({ ...job, outputFormat: 'jsonl' }, table)).toBe('{"g":"a","all":3.5,"half":1.75,"last":"a"}\n');
});

test('a row that is bad for one total counts in none, and a filter spares it', async () => {
  const table = `g,kind,v\n${lines(50, () => 'a,size,1')}a,name,ann\n`;
  const totals = { rows: 'count(*)', named: "count_if(kind = 'name')", size: 'sum(v)' };
  const { result, summary } = await run({ totals, maxBadRows: 1 }, table);
  expect([result, summary.rows.bad]).toEqual(['rows,named,size\n50,0,50\n', 1]);
  const distinct = await run({ totals: { kinds: "count(distinct v + 1 || '')" }, maxBadRows: 1 }, table);
  expect([distinct.result, distinct.summary.rows.bad]).toEqual(['kinds\n1\n', 1]);
  const filtered = { ...totals, size: "sum(v) filter (where kind = 'size')" };
  expect(await resultOf({ totals: filtered }, table)).toBe('rows,named,size\n51,1,50\n');
});

test('a typed number is one group and one distinct value however it is spelled, and shows its first spelling', async () => {
  const records = [
    '{"k":2.50,"v":1}',
    '{"k":7,"v":1.0}',
    '{"k":2.5,"v":1e0}',
    '{"k":7.0,"v":"1.0"}',
    '{"k":"7.0","v":2}',
  ];
  const files = { 'a.json': `${records.join('\n')}\n` };
  const totals = { rows: 'count(*)', values: 'count(distinct v)' };
  for (const groupBy of ['k', ['k', 'one']]) {
    const job = { input: 'a.json', derive: { one: '1' }, groupBy, totals, select: ['k', 'rows', 'values'] };
    expect((await runAtEverySplit(files, { ...top, ...job })).result).toBe('k,rows,values\n2.50,2,1\n7,2,2\n7.0,1,1\n');
  }
});

test('whole numbers in keys are their text, at every length', async () => {
  const limit = 2n ** 63n;
  const numbers = [
    0n,
    7n,
    -7n,
    99_999_999n,
    100_000_000n,
    limit - 1n,
    limit,
    5n - limit,
    -limit,
    2n ** 64n + 7n,
    10n ** 19n - 1n,
  ];
  const keys = [...numbers.map(String), '07', '-0', '+7', '7.0', '-', '1234567x9', ''];
  const table = `k,j\n${keys.map((key) => `${key},1\n" ${key}",1\n`).join('')}`;
  const job = { groupBy: ['k', 'j'], totals: { rows: 'count(*)' }, n: 'all' };
  expect(await resultOf(job, table)).toBe(
    `k,j,rows\n${keys
      .toSorted()
      .map((key) => `${key},1,2\n`)
      .join('')}`,
  );
  expect(await resultOf({ totals: { keys: 'count(distinct cast(k as varchar))' } }, table)).toBe(
    `keys\n${keys.length - 1}\n`,
  );
});

test('many totals of numbers of every length are exact, whether ranked at once or spilled and merged', async () => {
  const dice = diceFor('many totals');
  const digits = (most) => dice.times(1 + dice.below(most), () => dice.pick([0, 9, dice.below(10)])).join('');
  for (const most of [4, 9, 18, 24]) {
    const number = () => {
      const text = digits(most);
      const shifted = new Big(`${dice.pick(['', '-'])}${text}e-${dice.below(most + 4)}`);
      return shifted.eq(0) ? '0' : shifted.toFixed();
    };
    const groups = dice.times(150, (group) => ({
      name: `g${1000 + group}`,
      values: dice.times(1 + dice.below(60), number),
    }));
    const table = dice
      .shuffled(groups.flatMap(({ name, values }) => values.map((value) => `${name},${value}\n`)))
      .join('');
    const expected = groups.map(({ name, values }) => {
      const sorted = values.map((value) => new Big(value)).sort((a, b) => a.cmp(b));
      const sum = sorted.reduce((a, b) => a.plus(b));
      const at = (share) => sorted[Math.ceil(share * sorted.length) - 1];
      const mean = quotient(sum, new Big(sorted.length));
      const totals = [mean, sum, sorted[0], at(1), at(0.25), at(0.5)].map((total) =>
        total.eq(0) ? '0' : total.toFixed(),
      );
      return { mean, row: `${name},${totals},${new Set(values).size},${values.toSorted().at(-1)}\n` };
    });
    const rows = expected.sort((a, b) => b.mean.cmp(a.mean)).map(({ row }) => row);
    const totals = {
      mean: 'avg(v)',
      sum: 'sum(v)',
      low: 'min(v)',
      high: 'max(v)',
      p25: 'percentile(v, 0.25)',
      p50: 'percentile(v, 0.5)',
      kinds: 'count(distinct v)',
      last: 'max(cast(v as varchar))',
    };
    for (const [budget, fields] of [
      [usualBudget, { n: 'all' }],
      [2000, { n: 100 }],
      [usualBudget, { n: 'all', splitBytes: 9000, mergeBytes: 30_000 }],
    ]) {
      memoryBudget.bytes = budget;
      const job = { ...top, groupBy: 'g', totals, format: { decimal: '.' }, ...fields };
      const { result, error } = await runOnFiles({ 'a.csv': `g,v\n${table}` }, job);
      const kept = fields.n === 'all' ? rows : rows.slice(0, fields.n);
      expect([error, result]).toEqual([undefined, `g,${Object.keys(totals)}\n${kept.join('')}`]);
    }
  }
});

test('groups that hardly repeat are spilled batch by batch, and still merge', async () => {
  const table = `a,v\n${lines(70_000, (row) => `k${row % 50_000},${row}`)}`;
  memoryBudget.bytes = 300_000;
  const totals = { rows: 'count(*)', kinds: 'count(distinct v)', sum: 'sum(v)' };
  const { result } = await runOnFiles({ 'a.csv': table }, { ...top, groupBy: 'a', totals, by: 'sum', n: 2 });
  expect(result).toBe('a,rows,kinds,sum\nk19999,2,2,89998\nk19998,2,2,89996\n');
});

test('more groups than a batch holds give the same at once as through the merge', async () => {
  const table = `a,b,v\n${lines(90_000, (row) => `${(row * 7919) % 40_000},${'x'.repeat(row % 40)},${row % 1000}`)}`;
  const totals = { sum: 'sum(v)', kinds: 'count(distinct v)', p50: 'percentile(v, 0.5)', last: 'max(b)' };
  const job = { ...top, groupBy: ['a', 'b'], totals, having: 'sum > 10', n: 'all' };
  const atOnce = await runOnFiles({ 'a.csv': table }, job);
  // A group has one v. It fails `having` with three rows of up to 3, as 40 do, or with two of up to 5, as 180 do.
  expect(atOnce.summary.rows.written).toBe(40_000 - 220);
  memoryBudget.bytes = 500_000;
  expect((await runOnFiles({ 'a.csv': table }, job)).result).toBe(atOnce.result);
});

test.each([
  ['mixed', 'v\n1\nabc\nde\n'],
  ['empty', 'v,w\n,1\n'],
])('the least of a column whose sample is %s is a question', async (_name, table) => {
  const { error } = await runOnFiles({ 'a.csv': table }, { ...top, totals: { least: 'min(v)' } });
  expect(error?.message).toContain('cast(');
  expect(error?.fixes).toContainEqual({ totals: { least: 'min(cast(v as varchar))' } });
});

test.each([
  [{ totals: { x: 'qty + count(*)' } }, '"totals.x", at character 1 (qty + count(*)): "qty" is neither a total'],
  [{ totals: { x: 'y + 1', y: 'count(*)' } }, '"y" is a later total'],
  [{ totals: { rows: 'count(*)' }, having: 'rowz > 1' }, 'did you mean "rows"?'],
  [{ totals: { rows: 'count(*)' }, having: 'rows + 1' }, 'in "having"'],
  [{ totals: { x: 'sum(count(*))' } }, 'at character 5'],
  [{ totals: { rows: 'count(*)' }, by: 'qty' }, '"qty" is neither'],
  [{ totals: { shop: 'count(*)' } }, "the name of one of the group's columns"],
  [{ totals: { a: 'count(*)', A: 'sum(qty)' } }, '"totals" names "A" twice'],
  [{ totals: { 7: 'count(*)' } }, '"totals" cannot name a column "7"'],
  [{ totals: {} }, '"totals" is empty'],
  [{ totals: { rows: 'count(*)' }, minCount: 2 }, 'Write "having": "count(*) >= 2"'],
  [{ totals: { rows: 'count(*)' }, aggregate: 'count' }, 'cannot go with "totals"'],
  [{ having: 'count > 1' }, '"having" needs "totals"'],
  [{ mode: 'anti' }, '"mode" needs "keys"'],
])('%j is not a valid job', async (fields, message) => {
  const { error } = await runOnFiles({ 'a.csv': ORDERS }, { ...top, groupBy: 'shop', ...fields });
  expect(error).toMatchObject({ name: 'InvalidJob', message: expect.stringContaining(message) });
});

describe('the empty group', () => {
  const job = { ...top, input: 'a.jsonl', groupBy: 'g', totals: { n: 'count(*)', tag: "upper(g) || '!'" } };
  const nulls = '{"g":"a"}\n{"g":null}\n{"h":1}\n{"g":"b"}\n';

  test.each([
    ["g <> 'a'", nulls, 'b,1,B!\n'],
    ["lower(g) not like 'a%'", nulls, 'b,1,B!\n'],
    ["g not in ('a', 'b') or g is null", nulls, ',2,\n'],
    ["g <> 'a'", `${nulls}{"g":""}\n`, ',3,!\nb,1,B!\n'],
  ])('is null to %s unless it has an empty text', async (having, table, rows) => {
    expect((await runAtEverySplit({ 'a.jsonl': table }, { ...job, having })).result).toBe(`g,n,tag\n${rows}`);
  });

  test('is null for the rows that a lookup does not match', async () => {
    const files = { 'a.csv': ORDERS, 'teams.csv': 'shop,team\nnorth,red\nsouth,blue\n' };
    const lookup = { owner: { file: 'teams.csv', on: 'shop' } };
    const totals = { n: 'count(*)' };
    const { result } = await runOnFiles(files, {
      ...top,
      lookup,
      groupBy: 'owner.team',
      totals,
      having: "owner.team <> 'red'",
    });
    expect(result).toBe('owner.team,n\nblue,2\n');
  });
});

test("a total has the input's decimal mark, whatever a lookup's table has", async () => {
  const files = { 'a.csv': 'unit;cost\nEUR;1,25\n', 'rates.csv': 'unit,rate\nEUR,1.5\n' };
  const lookup = { fx: { file: 'rates.csv', on: 'unit' } };
  const { result } = await runOnFiles(files, {
    ...top,
    lookup,
    groupBy: 'unit',
    totals: { usd: 'sum(fx.rate * cost)' },
  });
  expect(result).toBe('unit;usd\nEUR;1,875\n');
});

describe('what the first sample does not show', () => {
  const onFiles = (tables, totals) =>
    runOnFiles(
      Object.fromEntries(
        tables.map((cells, place) => [`d/${place}.csv`, `x,y\n${cells.map((cell) => `${cell},m\n`).join('')}`]),
      ),
      {
        ...top,
        input: 'd/',
        totals,
      },
    );

  test.each([
    [['200', '-'], 'decimal'],
    [['2025-01-31', '-'], 'timestamp'],
  ])('dashes before %j are a question, and its fix counts the values', async (later, type) => {
    const { error } = await onFiles([['-', 'NA'], later], { n: 'count(x)' });
    expect(error.fixes).toEqual([type, 'varchar'].map((each) => ({ totals: { n: `count(cast(x as ${each}))` } })));
    expect((await onFiles([['-', 'NA'], later], error.fixes[0].totals)).result).toBe('n\n1\n');
  });

  test.each([
    [[['-'], ['10.0.10.1', '-']], 3],
    [[['NA'], ['EU', '7', 'US']], 4],
    [[['NA'], ['-']], 2],
    [[[''], ['5', 'NA']], 1],
  ])('%j need no question', async (tables, count) => {
    expect((await onFiles(tables, { n: 'count(x)' })).result).toBe(`n\n${count}\n`);
  });

  test('numbers that start past the sample are a question too, in "where" and at any split', async () => {
    const files = { 'a.csv': `x,y\n${`,${'m'.repeat(200)}\n`.repeat(15_000)}NA,m\n5,m\n` };
    for (const splitBytes of [undefined, 1_000_000]) {
      const { error } = await runOnFiles(files, { ...top, where: 'x is null', totals: { n: 'count(*)' }, splitBytes });
      expect(error.fixes[0]).toEqual({ where: 'cast(x as decimal) is null' });
    }
  });

  test.each(['max(x)', 'count_if(x < y)'])('%s asks where a later file has numbers in place of text', async (total) => {
    const { error } = await onFiles([['b'], ['9', '10']], { n: total });
    expect(error.message).toMatch(/1\.csv.*both.*cast/);
  });
});

test("a constant among the group's columns does not depend on what an earlier task left in memory", async () => {
  withKernelNow(({ words }) => words.fill(100_003, FIRST_FREE_ADDRESS / 4, (FIRST_FREE_ADDRESS + 20e6) / 4));
  const job = { ...top, derive: { one: '1' }, groupBy: ['one', 'shop'], totals: { orders: 'count(*)' } };
  expect((await runOnFiles({ 'a.csv': ORDERS }, job)).result).toBe('one,shop,orders\n1,north,3\n1,south,2\n1,east,1\n');
});
