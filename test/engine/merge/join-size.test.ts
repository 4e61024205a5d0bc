import { expect, test, vi } from 'vitest';
import { estimateJoin } from '../../../functions/engine/merge/join-estimate.ts';
import { runOnFiles } from '../../support/run-job.ts';

vi.mock('../../../functions/engine/merge/join-estimate.ts', { spy: true });

const table = (header, count, row) =>
  `${header}\n${Array.from({ length: count }, (_, index) => `${row(index)}\n`).join('')}`;
const join = (input, keys, platform, mode = 'join') =>
  runOnFiles(
    { 'a.csv': input, 'k.csv': keys },
    { job: 'semi-join', input: 'a.csv', keys: 'k.csv', on: 'k', mode },
    { platform },
  );
const note = 'x'.repeat(300);

test.each([
  ['wide rows that meet many narrow ones', 'join', (id) => `k${id % 200},${note}`, (id) => `k${id % 200},${id}`],
  ['narrow rows that meet wide ones', 'join', (id) => `k${id % 400},${id}`, (id) => `k${id % 200},${note}`],
  ['rows of which few match', 'left-join', (id) => `k${id},${note}`, (id) => `k${id % 50},${id}`],
  [
    'a large key that no row has',
    'join',
    (id) => `k${id % 200},${note}`,
    (id) => `${id < 2000 ? `k${id % 200}` : 'none'},${id}`,
  ],
])('the estimate is near what is written for %s', async (_, mode, inputRow, keyRow) => {
  const { result } = await join(table('k,v', 2000, inputRow), table('k,w', 4000, keyRow), 'local', mode);
  const ratio = vi.mocked(estimateJoin).mock.results.at(-1).value / result.length;
  expect(ratio).toBeGreaterThan(0.85);
  expect(ratio).toBeLessThan(1.15);
});

test('on the stack, a join of too many pairs is refused before any is written', async () => {
  const rows = table('k,v', 150_000, () => `same,${note.slice(0, 150)}`);
  const { error, stages } = await join(rows, rows, 'lambda');
  expect(error.message).toContain("would write about 6.91 TB, past the stack's limit of 5 TB");
  expect(stages.map(({ name }) => name)).toEqual(['scan']);
});

test('on the stack, a key that averages hide is refused by an exact count', async () => {
  const rows = table('k,v', 120_000, (id) => (id % 4 ? `k${id},${id}` : `0,${note.slice(0, 37)}`));
  const { summary, result } = await join(rows, rows, 'lambda');
  expect(result).toBeUndefined();
  expect(summary.error).toMatchObject({ name: 'LimitPassed', excerpt: 'The key: 0' });
  expect(summary.error.message).toMatch(
    /write 70.2 GB of the join, .* 30,000 rows in the input and 30,000 rows in the key/,
  );
});

test('a join that is measured and fits gives the same bytes as locally', async () => {
  const rows = table('k,v', 3000, (id) => `k${id % 70},${id}${note}`);
  const [measured, local] = [await join(rows, rows, 'lambda'), await join(rows, rows, 'local')];
  expect(local.result.length).toBeGreaterThan(70e6);
  expect(measured.result === local.result).toBe(true);
});
