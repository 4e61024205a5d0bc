import Big from 'big.js';
import { afterEach, describe, expect, test } from 'vitest';
import { parseJob } from '../../functions/schema/job.ts';
import { memoryBudget } from '../../functions/sort/sort-buffer.ts';
import { quotient } from '../../functions/values/numbers.ts';
import { diceFor } from '../support/dice.ts';
import { runAtEverySplit, runOnFiles } from '../support/run-job.ts';

const usualBudget = memoryBudget.bytes;
afterEach(() => {
  memoryBudget.bytes = usualBudget;
});

const byGroup = { job: 'top-n', input: 'a.csv', groupBy: 'g', by: 'v', n: 'all' };
const tableOf = (groups: Record<string, (string | number | bigint)[]>) =>
  `g,v\n${Object.entries(groups)
    .flatMap(([group, values]) => values.map((value) => `${group},${value}\n`))
    .join('')}`;
const totals = async (groups, job) =>
  (await runAtEverySplit({ 'a.csv': tableOf(groups) }, { ...byGroup, ...job })).result;

describe('each aggregate', () => {
  const groups = { a: [3, '1.50', 'NA', 3], b: [-2, '-2.0'], c: [''] };

  test.each([
    ['sum', 'g,sum_v\na,7.5\nb,-4\n'],
    ['count', 'g,count\na,3\nb,2\n'],
    ['avg', 'g,avg_v\na,2.5\nb,-2\n'],
    ['min', 'g,min_v\na,1.5\nb,-2\n'],
    ['max', 'g,max_v\na,3\nb,-2\n'],
    ['count-distinct', 'g,count_distinct_v\na,3\nb,2\n'],
    ['p33.3', 'g,p33.3_v\na,1.5\nb,-2\n'],
    ['p33.4', 'g,p33.4_v\na,3\nb,-2\n'],
    ['p0', 'g,p0_v\na,1.5\nb,-2\n'],
    ['p100', 'g,p100_v\na,3\nb,-2\n'],
  ])('%s', async (aggregate, expected) => {
    expect(await totals(groups, { aggregate })).toBe(expected);
    expect(await totals(groups, { aggregate, minCount: 3 })).toBe(expected.replace(/b,.*\n/, ''));
  });
});

test('an average is rounded to 12 places, half to even', async () => {
  const groups = {
    down: ['0.000000000001', 0],
    up: ['0.000000000003', 0],
    past: ['0.000000000001000001', 0],
    carry: ['1.999999999999', 0],
    thirds: [-1, -1, 0],
    nothing: ['-0.0000000000001'],
  };
  expect(await totals(groups, { aggregate: 'avg' })).toBe(
    'g,avg_v\ncarry,1\nup,0.000000000002\npast,0.000000000001\ndown,0\nnothing,0\nthirds,-0.666666666667\n',
  );
});

test('a percentile takes its share exactly, where floats would be one out', async () => {
  const values = Array.from({ length: 100 }, (_, index) => index + 1);
  for (const share of [7, 14, 28, 55, 56]) {
    const { result } = await runOnFiles({ 'a.csv': tableOf({ a: values }) }, { ...byGroup, aggregate: `p${share}` });
    expect(result).toBe(`g,p${share}_v\na,${share}\n`);
  }
});

test('a percentile of many values is the one that a sort finds, whatever their order, ties and last digits', async () => {
  const count = 70_000;
  const spread = (index: number) => (index * 7919) % count;
  const kinds: Record<string, (index: number) => bigint> = {
    equal: () => 5n,
    falling: (index) => BigInt(count - index),
    few: (index) => BigInt((spread(index) % 3) - 1),
    long: (index) => 123_456_789_012_340_000n + BigInt(spread(index) % 5000),
    signed: (index) => BigInt(spread(index) - 40_000) ** 3n,
  };
  const groups = Object.entries(kinds).map(
    ([name, of]) => [name, Array.from({ length: count }, (_, at) => of(at))] as const,
  );
  const shares = [0, 1, 50, 99, 100];
  const job = {
    job: 'top-n',
    input: 'a.csv',
    groupBy: 'g',
    totals: Object.fromEntries(shares.map((share) => [`p${share}`, `percentile(v, ${share / 100})`])),
  };
  const { result } = await runOnFiles({ 'a.csv': tableOf(Object.fromEntries(groups)) }, job);
  const expected = groups.map(([name, values]) => {
    const sorted = values.toSorted((a, b) => Number(a - b));
    return [name, ...shares.map((share) => sorted[Math.max(1, (share * count) / 100) - 1])].join(',');
  });
  expect(result.trimEnd().split('\n').slice(1).sort()).toEqual(expected);
});

test('dates are written in ISO 8601, and as days where the column has no times', async () => {
  const days = { a: ['3 Jan 2024', '5 Feb 1960'] };
  expect(await totals(days, { aggregate: 'min' })).toBe('g,min_v\na,1960-02-05\n');
  const times = { a: ['2024-01-01T01:00:00.000000250+01:00', '2023-01-01'], b: ['2024-01-01'] };
  expect(await totals(times, { aggregate: 'max' })).toBe(
    'g,max_v\na,2024-01-01T00:00:00.00000025Z\nb,2024-01-01T00:00:00Z\n',
  );
  expect(await totals(days, { aggregate: 'p50', outputFormat: 'jsonl' })).toBe('{"g":"a","p50_v":"1960-02-05"}\n');
});

test.each(['avg', 'max', 'p50'])('%s keeps the decimal comma', async (aggregate) => {
  const { result } = await runAtEverySplit({ 'a.csv': 'g;v\na;1,25\na;1,25\n' }, { ...byGroup, aggregate });
  expect(result).toBe(`g;${aggregate}_v\na;1,25\n`);
});

test('numbers of every length give what plain decimal arithmetic gives, however often a task spills', async () => {
  const dice = diceFor('lengths');
  const digits = (most: number) => dice.times(1 + dice.below(most), () => dice.pick([0, 9, dice.below(10)])).join('');
  const number = (most: number) => `${dice.pick(['', '-'])}${digits(most)}${dice.pick(['', `.${digits(most)}`])}`;
  const groups = Object.fromEntries(
    dice.times(300, (group) => {
      const most = dice.pick([3, 9, 15, 19, 30]);
      return [`g${1000 + group}`, dice.times(1 + dice.below(12), () => number(most))];
    }),
  );
  const sum = (values: Big[]) => values.reduce((a, b) => a.plus(b));
  const plainly = {
    sum,
    avg: (values: Big[]) => quotient(sum(values), new Big(values.length)),
    min: (values: Big[]) => values[0],
    max: (values: Big[]) => values.at(-1),
    p75: (values: Big[]) => values[Math.ceil(0.75 * values.length) - 1],
  };
  for (const [aggregate, total] of Object.entries(plainly)) {
    const expected = Object.entries(groups)
      .map(([group, values]) => [group, total(values.map((value) => new Big(value)).sort((a, b) => a.cmp(b)))])
      .sort(([, a], [, b]) => b.cmp(a))
      .map(([group, value]) => `${group},${value.plus(0).toFixed().replace(/^-0$/, '0')}`);
    for (const [budget, splitBytes] of [[usualBudget], [2000, 3000]]) {
      memoryBudget.bytes = budget;
      const job = { ...byGroup, aggregate, splitBytes, format: { decimal: '.' } };
      const { result } = await runOnFiles({ 'a.csv': tableOf(groups) }, job);
      expect(result?.trim().split('\n').slice(1), aggregate).toEqual(expected);
    }
  }
});

test('one huge addend among many long ones', async () => {
  const addend = 12_345_678_901_234_567_891n;
  const text = `g,v\na,1e9999\n${`a,${addend}\n`.repeat(20_000)}`;
  const { result } = await runOnFiles({ 'a.csv': text }, byGroup);
  expect(result).toBe(`g,sum_v\na,${10n ** 9999n + 20_000n * addend}\n`);
});

test('a sum too near to zero for a key is refused', async () => {
  const { error } = await runOnFiles({ 'a.csv': tableOf({ a: [-1, `1.${'0'.repeat(17_000)}1`] }) }, byGroup);
  expect(error).toMatchObject({ name: 'LimitPassed', message: expect.stringContaining('near to zero') });
});

test.each(['p99', 'count-distinct'])('%s of one group that is far larger than memory', async (aggregate) => {
  memoryBudget.bytes = 20_000;
  const values = Array.from({ length: 100_000 }, (_, row) => (row * 7919) % 50_000);
  const { result } = await runOnFiles({ 'a.csv': tableOf({ a: values }) }, { ...byGroup, aggregate });
  expect(result?.split('\n')[1]).toBe(aggregate === 'p99' ? 'a,49499' : 'a,50000');
});

test.each([
  [{ aggregate: 'median' }, 'a percentile such as "p50"'],
  [{ aggregate: 'p101' }, 'a percentile such as "p50"'],
  [{ aggregate: 'avg', by: undefined }, '"aggregate": "avg" needs "by"'],
  [{ aggregate: 'max', type: 'text' }, '"max" takes numbers or dates'],
  [{ aggregate: 'count-distinct', type: 'number' }, 'compared as text'],
  [{ groupBy: undefined, minCount: 2 }, '"minCount" needs "groupBy"'],
  [{ n: 'every' }, '"n" must be a number or "all"'],
])('%j is not a valid job', (fields, message) => {
  expect(() => parseJob({ ...byGroup, ...fields })).toThrow(message);
});

test.each([
  ['avg', '2024-01-01', 'cannot be averaged'],
  ['p50', 'word', '"aggregate" to "count-distinct"'],
])('%s of %s is refused with advice', async (aggregate, value, message) => {
  const { error } = await runOnFiles({ 'a.csv': tableOf({ a: [value] }) }, { ...byGroup, aggregate });
  expect(error?.message).toContain(message);
});
