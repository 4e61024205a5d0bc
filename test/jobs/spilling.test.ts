import { afterEach, expect, test, vi } from 'vitest';
import { Groups } from '../../functions/jobs/top-n/totals/groups.ts';
import { memoryBudget } from '../../functions/sort/sort-buffer.ts';
import { parquetOf } from '../support/parquet.ts';
import { runOnFiles } from '../support/run-job.ts';

const usualBudget = memoryBudget.bytes;
afterEach(() => {
  memoryBudget.bytes = usualBudget;
  vi.restoreAllMocks();
});

const rows = Array.from({ length: 60_000 }, (_, id) => ({
  id,
  key: `a-rather-long-key-${(id * 7919) % 20_011}`,
  value: (id * 31) % 97,
}));
const files = {
  'a.csv': `id,k,v,same\n${rows.map(({ id, key, value }) => `${id},${key},${value},1\n`).join('')}`,
  'k.csv': `k,w\n${rows
    .map(({ id, key }) => `${id % 3 ? key : rows[1].key},${id}\n`)
    .slice(0, 9000)
    .join('')}`,
};

test.each([
  { job: 'top-n', by: 'same', ties: 'all' },
  { job: 'top-n', by: 'v', n: 25_000 },
  { job: 'top-n', by: 'k', type: 'text', distinct: true, n: 15_000 },
  { job: 'top-n', by: 'v', per: 'k', n: 2 },
  { job: 'top-n', by: 'v', groupBy: 'k', n: 15_000 },
  { job: 'top-n', groupBy: 'v', per: 'k', n: 1 },
  { job: 'semi-join', keys: 'k.csv', on: 'k', mode: 'group' },
  { job: 'semi-join', keys: 'k.csv', on: 'k', mode: 'left-join' },
])('%j gives the same bytes however little memory it has', async (job) => {
  const roomy = await runOnFiles(files, { ...job, input: 'a.csv' });
  expect(roomy.summary.rows.written).toBeGreaterThan(5000);
  memoryBudget.bytes = 20_000;
  for (const splitBytes of [undefined, 30_000]) {
    const tight = await runOnFiles(files, { ...job, input: 'a.csv', splitBytes });
    expect(tight.result === roomy.result, `splitBytes ${splitBytes}: ${tight.error}`).toBe(true);
  }
});

test('the limit that turns rows away loses none, whichever way the values run', async () => {
  for (const order of ['asc', 'desc']) {
    const best = rows.toSorted((a, b) => (order === 'asc' ? a.value - b.value : b.value - a.value) || b.id - a.id);
    const { result } = await runOnFiles(files, {
      job: 'top-n',
      input: 'a.csv',
      by: [{ column: 'v', order }, 'id'],
      n: 700,
      select: 'id',
    });
    expect(result).toBe(
      `id\n${best
        .slice(0, 700)
        .map(({ id }) => `${id}\n`)
        .join('')}`,
    );
  }
});

// The largest addend that a tally takes depends on the size of a batch, so these lie on both sides of it.
test.each([1, 2, 3, 5, 9])('a sum of addends near %i × 10^14 goes on past 64 bits', async (leading) => {
  const whole = BigInt(leading) * 10n ** 14n - 1n;
  const text = `g,v\n${`a,${whole}.999\n`.repeat(100_000)}`;
  const { result } = await runOnFiles({ 'a.csv': text }, { job: 'top-n', input: 'a.csv', groupBy: 'g', by: 'v' });
  expect(result).toBe(`g,sum_v\na,${100_000n * whole + 99_900n}\n`);
});

const uniqueIds = await parquetOf(
  "SELECT i * 1000003 AS id, if(i = 7, 'none', id::VARCHAR) AS code FROM range(100000) t(i)",
  'ROW_GROUP_SIZE 4096',
);

test.each([
  ['keeps its groups if all its later rows would fit', {}, 100, false],
  ['spills them if the process has no room for those', {}, 480, true],
  ['spills them if ranking them needs a sort buffer', { n: 2000 }, 100, true],
  ['spills them if it holds a text, as later ones may be longer', { groupBy: 'code' }, 100, true],
  ['spills them if a later file has rows that it has not counted', { input: ['a.parquet', 'b.parquet'] }, 100, true],
])("a run's only task that has passed its usual share of memory %s", async (_, more, processMb, spills) => {
  memoryBudget.bytes = 500_000;
  vi.spyOn(process.memoryUsage, 'rss').mockReturnValue(processMb * 2 ** 20);
  const cleared = vi.spyOn(Groups.prototype, 'clear');
  const { result } = await runOnFiles(
    { 'a.parquet': uniqueIds, 'b.parquet': await parquetOf('SELECT 9::BIGINT AS id') },
    { job: 'top-n', input: 'a.parquet', groupBy: 'id', totals: { n: 'count(*)' }, ...more },
  );
  expect(result).toMatch(/^\w+,n\n0,1\n1000003,1\n10000030,1\n/);
  expect(cleared.mock.calls.length > 0).toBe(spills);
});
