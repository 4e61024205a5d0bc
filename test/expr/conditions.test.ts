import Big from 'big.js';
import { parse } from 'csv-parse/sync';
import { describe, expect, test } from 'vitest';
import { runAtEverySplit, runOnFiles } from '../support/run-job.ts';

const JOB = { job: 'top-n', by: 'id', order: 'asc', n: 'all', select: 'id' };

async function idsWhere(where, files, more = {}) {
  const { result, error } = await runOnFiles(files, { ...JOB, input: Object.keys(files), where, ...more });
  return error?.message ?? result.trim().split('\n').slice(1).join(' ');
}

const TABLE = {
  'a.csv':
    'id,n,m,land,day,other\n1,10,9,NA,2025-01-02,x\n2,NA,1, SE ,31/12/2024,SE\n3,007,7,,-,y\n4,-,,-,2025-01-01,-\n',
};

test.each([
  ['n > m', '1'],
  ['n = m', '3'],
  ['not (n > m)', '3'],
  ['n is null', '2 4'],
  ['land is null', '3'],
  ['day is null', '3'],
  ['coalesce(n, 0) = 0', '2 4'],
  ["coalesce(land, 'none') = 'NA'", '1'],
  ["n = '7'", ''],
  ["n in ('NA', 7)", '2 3'],
  ["land = 'SE'", '2'],
  ["land like 'SE'", ''],
  ['land = other', '2 4'],
  ["land >= 'O'", '2'],
  ["n >= '8'", '1'],
  ["cast(n as varchar) >= '8'", '2'],
  ["day >= '2025-01-01'", '1 4'],
  ["date_trunc('year', day) = '2024-01-01'", '2'],
  ['n not in (10, null)', ''],
  ['true', '1 2 3 4'],
  ['null', ''],
  [['n > 0', { land: { not: 'NA' } }], '3'],
  [[], '1 2 3 4'],
])('%j', async (where, ids) => {
  expect(await idsWhere(where, TABLE)).toBe(ids);
});

describe('in JSON', () => {
  const files = { 'a.json': '{"id":1,"v":24.0}\n{"id":2,"v":"24.0"}\n{"id":3,"v":null}\n{"id":4}\n{"id":5,"v":""}\n' };

  test.each([
    ["v = '24'", '1'],
    [{ v: '24.00' }, '1'],
    ["v = '024'", ''],
    ["v = ''", '5'],
    [{ v: '' }, '3 4 5'],
    ["lower(v) <> 'x'", '1 2 5'],
    ["coalesce(v, '') <> 'x'", '1 2 3 4 5'],
    ["v || 'x' is null", '3 4'],
  ])('%j', async (where, ids) => {
    expect(await idsWhere(where, files)).toBe(ids);
  });
});

describe('a value that cannot be read', () => {
  const files = { 'a.csv': 'id,n,kind,gap\n1,5,a,1\n2,lots,b,\n3,9,a,1\n' };

  test.each([
    ["n > 6 and kind = 'a'", '3'],
    ["kind = 'a' and n > 6", '3'],
    ["n > 6 or kind = 'b'", '2 3'],
    ["not (n > 6 and kind = 'a')", '1 2'],
    ['(n > 6 and gap > 0) or id = 1', '1 3'],
    ["case when kind = 'a' then n > 6 end", '3'],
    ['coalesce(id, n * 2) = 2', '2'],
  ])('spoils no row that %s settles without it', async (where, ids) => {
    expect(await idsWhere(where, files)).toBe(ids);
  });

  test.each(["n > 6 or kind = 'a'", "n > 6 and kind = 'b'", 'not (n > 6 and gap > 0)', 'if(n > 6, 1, 1) = 1'])(
    'is bad in %s',
    async (where) => {
      expect(await idsWhere(where, files)).toContain('line 3');
    },
  );

  test('has the cause that the job names first, in whatever order the tests have come to run', async () => {
    const rows = Array.from({ length: 40_000 }, (_, id) => (id % 10_000 === 9999 ? `${id},x,y` : `${id},1,${id % 50}`));
    const job = { ...JOB, input: 'a.csv', where: 'a * 1 * 1 > 0 and b = 7', maxBadRows: 9 };
    const { rejects } = await runOnFiles({ 'a.csv': `id,a,b\n${rows.join('\n')}\n` }, job);
    expect(
      parse(rejects)
        .slice(1)
        .map((row) => row[2]),
    ).toEqual(Array(4).fill(expect.stringContaining('column "a"')));
  });
});

test.each([
  ['id,a,b\n1,10,x\n2,9,y\n', 'both', 'cast(a as'],
  ['id,a,b\n1,,\n2,,\n', 'no value', 'cast(a as decimal) < b'],
  ['id,a,b\n1,x,\n2,y,\n', 'no value', 'a < cast(b as varchar)'],
])('two columns of %j are put in order only after a question', async (text, words, fix) => {
  const { error } = await runOnFiles({ 'a.csv': text }, { ...JOB, input: 'a.csv', where: ['id > 0', 'a < b'] });
  expect(error.message).toContain(words);
  expect(error.fixes[0]).toEqual({ where: ['id > 0', expect.stringContaining(fix)] });
});

test('a later file with no values compares its columns as the first does', async () => {
  expect(await idsWhere('a < b or id = 2', { '1.csv': 'id,a,b\n1,9,10\n', '2.csv': 'id,a,b\n2,-,\n3,,\n' })).toBe(
    '1 2',
  );
});

test.each([
  ['1740787200', 'hour(from_unixtime(t))'],
  ['1740787200123', 'hour(from_unixtime(t / 1000))'],
])('a date function over %s suggests from_unixtime', async (cell, h) => {
  const { error } = await runOnFiles(
    { 'a.csv': `id,t\n1,${cell}\n` },
    { ...JOB, input: 'a.csv', derive: { h: 'hour(t)' } },
  );
  expect(error.message).toContain('from_unixtime');
  expect(error.fixes).toEqual([{ derive: { h } }]);
});

test('the fix for a misspelt column corrects it in every expression', async () => {
  const job = { ...JOB, input: 'a.csv', derive: { x: 'unitprice * 2' }, where: "unitprice > 1 or 'unitprice' = id" };
  const { error } = await runOnFiles({ 'a.csv': 'id,unit price\n1,2\n' }, job);
  expect(error.fixes).toEqual([{ derive: { x: '"unit price" * 2' }, where: `"unit price" > 1 or 'unitprice' = id` }]);
});

test.each([
  ["dt = '2025-03-02' or (dt < '2025-03-02' and v > 5)", 1, '1 2'],
  ["not (dt <= '2025-03-02' or v is null)", 2, '3'],
  ["day(dt) = 3 or dt = '{{now-1d:%Y-%m-%d}}'", 1, '1 3'],
  ["dt = '2025-03-02' or v = 9", 0, '1 2'],
])('%s skips the files that their paths rule out', async (where, skipped, ids) => {
  const files = Object.fromEntries(
    [9, 1, 1].map((v, place) => [`t/dt=2025-03-0${place + 1}/a.csv`, `id,v\n${place + 1},${v}\n`]),
  );
  const { summary, result } = await runOnFiles(files, { ...JOB, input: 't/', where, asOf: '2025-03-02' });
  expect([summary.skippedFiles ?? 0, result.trim().split('\n').slice(1).join(' ')]).toEqual([skipped, ids]);
});

test('the keys have conditions of their own', async () => {
  const files = { 'a.csv': 'id,v\n1,a\n2,b\n3,c\n', 'k.csv': 'id,score\n1,5\n2,50\n3,500\n' };
  const keys = { file: 'k.csv', where: ['score > 10', { id: { not: '3' } }] };
  expect((await runAtEverySplit(files, { job: 'semi-join', on: 'id', keys })).result).toBe('id,v\n2,b\n');
});

test('a derived column that is computed between two key columns leaves their matches alone', async () => {
  const files = { 'a.csv': 'a,b\nx,p\nq,y\nq,p\n', 'k.csv': 'x\nz\n' };
  const job = { job: 'semi-join', keys: 'k.csv', onAny: ['a', 'c'], derive: { c: "if(b in ('y', 'w'), 'z', b)" } };
  expect((await runAtEverySplit(files, job)).result).toBe('a,b\nx,p\nq,y\n');
});

test.each([
  ['coalesce(null, a)', 'id,a,null\n1,x,y\n', 'y'],
  ['coalesce(null, a)', 'id,a\n1,x\n', 'x'],
  ['true - 1', 'id,true\n1,5\n', '4'],
  ['a = true', 'id,a,true\n1,1,0\n', 'true'],
])('in %s over %j a keyword is a column only where it could always be one', async (x, text, cell) => {
  expect((await runAtEverySplit({ 'a.csv': text }, { ...JOB, derive: { x }, select: 'x' })).result).toBe(
    `x\n${cell}\n`,
  );
});

test.each([
  ["date_trunc('hour', t at time zone 'Europe/Oslo')", '2025-10-26T02:00:00+02:00 2025-10-26T02:00:00+01:00'],
  ["date_trunc('hour', t at time zone 'Asia/Kathmandu')", '2025-10-26T06:00:00+05:45 2025-10-26T07:00:00+05:45'],
  ["hour(date_trunc('minute', t at time zone '-03:30'))", '21 22'],
  ["date_trunc('day', t at time zone 'America/New_York')", '2025-10-25 2025-10-25'],
  ["date_diff('month', date '2025-08-31', t)", '1 1'],
  [
    "json_extract_scalar('{\"a\":[12345678901234567890.10]}', '$.a[0]')",
    '12345678901234567890.10 12345678901234567890.10',
  ],
])('%s around a change of clocks', async (x, cells) => {
  const files = { 'a.csv': 'id,t\n1,2025-10-26T00:30:00Z\n2,2025-10-26T01:30:00Z\n' };
  const { result } = await runAtEverySplit(files, { ...JOB, derive: { x }, select: 'x' });
  expect(result.trim().split('\n').slice(1).join(' ')).toBe(cells);
});

test.each([
  ["regexp_like(s, '^(a+)+$')", 'false'],
  ["regexp_like(s, '(a|aa)*c')", 'false'],
  ["length(regexp_replace(s, 'a*c|a', 'xy'))", '600001'],
  ["s like '%a%a%a%a_%c'", 'false'],
])('%s ends on a text that would make a backtracker run for ever', async (x, cell) => {
  const { result } = await runOnFiles(
    { 'a.csv': `id,s\n1,${'a'.repeat(300_000)}b\n` },
    { ...JOB, input: 'a.csv', derive: { x }, select: 'x' },
  );
  expect(result).toBe(`x\n${cell}\n`);
});

test.each([
  ['GET,HEAD', 'looks like several'],
  ['10.0.0.0/8', 'range of addresses'],
  ['Hello there, world', undefined],
  ['/a/1', undefined],
])('a not of %j', async (not, words) => {
  const { summary } = await runOnFiles(TABLE, { ...JOB, input: 'a.csv', where: { other: { not } } });
  expect(summary.warnings).toEqual(words ? [expect.stringContaining(words)] : []);
});

test('a time with spaces in its braces is refused', async () => {
  expect(await idsWhere({ other: '{{ now-1d:%Y }}' }, TABLE)).toContain('which is not a time');
});

test('sums that differ by a number are those of each row, missing values and filters included', async () => {
  const totals = {
    a: 'sum(v + 1)',
    b: 'sum(2.5 - v)',
    c: 'sum(v * 3)',
    d: 'sum(v)',
    e: 'sum(v + 1) filter (where v > 1)',
  };
  const files = { 'a.csv': 'g,v\nx,1\nx,NA\nx,2.5\ny,\n' };
  const { result } = await runAtEverySplit(files, { job: 'top-n', groupBy: 'g', totals });
  expect(result).toBe('g,a,b,c,d,e\nx,5.5,1.5,10.5,3.5,3.5\ny,,,,,\n');
});

test('products past 64 bits are summed, ranked and written exactly, and an infinite choice is not summed', async () => {
  const files = {
    'a.csv': 'id,a,b\n1,0.12345678901234567,1234567.891\n2,-98765432.123456789,0.00012345678901234\n3,1e-20,3e-15\n',
  };
  const totals = { s: 'sum(a * b)', m: 'min(a * b)', tiny: 'sum(a * b) filter (where id = 3)' };
  const exact = files['a.csv']
    .split('\n')
    .slice(1, -1)
    .map((line) => new Big(line.split(',')[1]).times(line.split(',')[2]));
  const cells = [exact[0].plus(exact[1]).plus(exact[2]), exact[1], exact[2]].map((value) => value.toFixed());
  expect((await runAtEverySplit(files, { job: 'top-n', totals })).result).toBe(`s,m,tiny\n${cells}\n`);
  const scaled = exact[0].plus(exact[1]).plus(exact[2]).times('-0.9').plus(6).toFixed();
  expect((await runAtEverySplit(files, { job: 'top-n', totals: { s: 'sum(2 - a * b * (1 - 0.1))' } })).result).toBe(
    `s\n${scaled}\n`,
  );
  const { error } = await runAtEverySplit(
    { 'a.csv': 'id,a\n1,2\n2,inf\n' },
    { job: 'top-n', totals: { s: 'sum(if(id > 0, a))' } },
  );
  expect(error.message).toContain('is infinite and cannot be summed');
});

test.each([
  ['a < b', ['0,,1', '1,1,2', '2,9,10'], '1 2'],
  ['a is null', ['0,,y', '1,6,y', '2,-,1\n3,5,1'], '0 2'],
  ['a is null', ['0,5,y', '1,6,y', '2,-,1'], '2'],
])('%s over small files that look alike does not depend on which share a task', async (where, rows, ids) => {
  const files = Object.fromEntries(rows.map((row, place) => [`in/${place}.csv`, `id,a,b\n${row}\n`]));
  const { result } = await runAtEverySplit(files, { ...JOB, input: 'in/', where });
  expect(result.trim().split('\n').slice(1).join(' ')).toBe(ids);
});

test('small files that differ in kind are a question, whichever share a task', async () => {
  const rows = ['0,,y', '1,x,y', '2,-,1\n3,5,1'];
  const files = Object.fromEntries(rows.map((row, place) => [`in/${place}.csv`, `id,a,b\n${row}\n`]));
  const { error } = await runAtEverySplit(files, { ...JOB, input: 'in/', where: 'a is null' });
  expect(error.fixes).toEqual(['varchar', 'decimal'].map((type) => ({ where: `cast(a as ${type}) is null` })));
});

test('two columns are not put in order as text in one file and as numbers in the next', async () => {
  const files = Object.fromEntries(
    ['0,x,y', '1,x,y', '2,9,10'].map((row, place) => [`in/${place}.csv`, `id,a,b\n${row}\n`]),
  );
  const { error } = await runAtEverySplit(files, { ...JOB, input: 'in/', where: 'a < b' });
  expect(error.message).toMatch(/2\.csv.*both.*cast/);
});

test.each([
  ['Australia/Lord_Howe', '2024-10-05T15:29:59Z', '2024-10-06T01:00:00+10:30'],
  ['Australia/Lord_Howe', '2024-10-05T15:45:00Z', '2024-10-06T02:30:00+11:00'],
  ['Australia/Lord_Howe', '2024-10-05T16:00:00Z', '2024-10-06T03:00:00+11:00'],
  ['Australia/Lord_Howe', '2024-04-06T14:45:00Z', '2024-04-07T01:00:00+11:00'],
  ['Australia/Lord_Howe', '2024-04-06T15:15:00Z', '2024-04-07T01:00:00+11:00'],
  ['Australia/Lord_Howe', '2024-04-06T15:30:00Z', '2024-04-07T02:00:00+10:30'],
  ['Pacific/Chatham', '2024-09-28T14:05:00Z', '2024-09-29T03:45:00+13:45'],
  ['Pacific/Chatham', '2024-04-06T14:05:00Z', '2024-04-07T02:45:00+12:45'],
  ['Asia/Pyongyang', '2018-05-04T14:45:00Z', '2018-05-04T23:00:00+08:30'],
  ['Europe/Oslo', '2024-10-27T00:30:00Z', '2024-10-27T02:00:00+02:00'],
  ['Europe/Oslo', '2024-10-27T01:30:00Z', '2024-10-27T02:00:00+01:00'],
])('in %s, the hour of %s starts when the clocks came to show it', async (zone, time, start) => {
  const derive = { hour: `date_trunc('hour', t at time zone '${zone}')` };
  const files = { 'a.csv': `id,t\n1,${time}\n2,\n3,${time}\n` };
  const { result } = await runAtEverySplit(files, { ...JOB, derive, select: ['id', 'hour'] });
  expect(result.trim().split('\n').slice(1).sort()).toEqual([`1,${start}`, '2,', `3,${start}`]);
});
