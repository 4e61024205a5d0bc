import { expect, test } from 'vitest';
import { runOnFiles } from '../support/run-job.ts';

const quoted = (text) => (/[",\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);

/** Groups `rows` of a key and a value, and compares the result with one made the plain way. */
async function expectGroups(rows, keys, splitBytes?) {
  const files = {
    'a.csv': `k,v\n${rows.map((row) => `${row.map(quoted).join()}\n`).join('')}`,
    'k.csv': `k\n${keys.join('\n')}\n`,
  };
  const lists = new Map(keys.toSorted().map((key) => [key, []]));
  for (const [key, value] of rows) lists.get(key)?.push(quoted(value));
  const lines = [...lists]
    .filter(([, list]) => list.length > 0)
    .map(([key, list]) => `${key},${quoted(list.join())}\n`);
  const job = { job: 'semi-join', input: 'a.csv', keys: 'k.csv', on: 'k', mode: 'group', splitBytes };
  const { result, error } = await runOnFiles(files, job);
  expect(error).toBeUndefined();
  expect(result === `k,values\n${lines.join('')}`).toBe(true);
}

test('values of every length keep their order, beside keys of every length', async () => {
  const keys = Array.from({ length: 40 }, (_, index) => 'k'.repeat(index + 1));
  const rows = Array.from({ length: 5000 }, (_, index) => [
    index % 11 ? keys[(index * 7) % 40] : 'other',
    ['', 'a,b', 'say "hi"', 'two\nlines'][index % 9] ?? String(index).padEnd(index % 37, 'x'),
  ]);
  for (const splitBytes of [undefined, 20_000]) await expectGroups(rows, keys, splitBytes);
});

test('a key whose only value is empty still has its row', async () => {
  const rows = [
    ['b', '1'],
    ['a', ''],
    ['c', ''],
    ['c', ''],
  ];
  await expectGroups(rows, ['a', 'b', 'c']);
});

test('a list that is ended for its length goes on in order', async () => {
  const rows = Array.from({ length: 120_000 }, (_, index) => [index % 4 ? 'busy' : `k${index % 100}`, `v${index}`]);
  await expectGroups(rows, ['busy', 'k0', 'k4', 'k96']);
});

test('lists go on in order when there are more values than are noted at once', async () => {
  const keys = Array.from({ length: 3000 }, (_, index) => `k${index}`);
  const rows = Array.from({ length: 100_000 }, (_, index) => [
    keys[(index * 13) % 3000],
    String(index).padEnd(100, '.'),
  ]);
  await expectGroups(rows, keys);
});
