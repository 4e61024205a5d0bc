/* Whether `NA` is null goes by the whole column, in whatever order its files come. */
import { describe, expect, test } from 'vitest';
import { mergePatch } from '../support/follow-fixes.ts';
import { parquetOf } from '../support/parquet.ts';
import { runOnFiles } from '../support/run-job.ts';

const count = (operand: string, job = {}) => ({ job: 'top-n', input: 't', totals: { n: `count(${operand})` }, ...job });
const column = (...cells: string[]) => `id,v\n${cells.map((cell, row) => `r${row},${cell}\n`).join('')}`;

/** The result and, if it took a question, that of its first fix. */
async function outcome(files, job, options = {}) {
  const { result, error } = await runOnFiles(files, job, options);
  if (result !== undefined) return result;
  expect(error.message).toContain('"NA"');
  return `asked, then ${(await runOnFiles(files, mergePatch(job, error.fixes[0]), options)).result}`;
}

describe.each([undefined, 9])('with splitBytes %s', (splitBytes) => {
  const derive = { d: "replace(v, 'z', '')", e: "if(id <> '', v)" };

  test.each([
    ['numbers', column('1', '2', 'NA'), column('x', 'y')],
    ['numbers, where the text has it', column('1', '2', '3'), column('x', '-')],
    ['dates', column('2024-01-01', '11 Jan 2024', 'NA'), column('x', 'y')],
    ['JSON', '{"id":"a","v":1}\n{"id":"a","v":2}\n{"id":"a","v":"NA"}\n', column('x', 'y')],
  ])('text in another file than %s makes it a text, or a question', async (_, values, text) => {
    for (const operand of ['v', 'distinct v', 'd', 'e', 'coalesce(v, null)']) {
      const job = count(operand, { derive, splitBytes });
      expect(await outcome({ 't/a': text, 't/b': values }, job)).toBe('n\n5\n');
      const { error } = await runOnFiles({ 't/a': values, 't/b': text }, job);
      expect(error?.message).toContain('but it has other text too');
    }
    expect(await outcome({ 't/a': values, 't/b': text }, count('v', { splitBytes }))).toBe('asked, then n\n5\n');
  });

  test('numbers in any spelling, and text with no NA beside it, are no question', async () => {
    const files = { 't/a': column('1', '2', 'NA'), 't/b': column('"1,234.5"', '(7)', '$3', ' ', '1e400', '5%') };
    expect(await outcome(files, count('v', { splitBytes }))).toBe('n\n7\n');
    expect(await outcome({ 't/a': column('1', ''), 't/b': column('x') }, count('v', { splitBytes }))).toBe('n\n2\n');
  });

  test('a derived column that starts with no value is a question', async () => {
    const files = { 't/a': column('NA'), 't/b': column('1') };
    expect(await outcome(files, count('e', { derive, splitBytes }))).toBe('asked, then n\n1\n');
  });

  test('so is a column whose only numbers are typed', async () => {
    const files = { 't/a': column('NA'), 't/b': await parquetOf('SELECT 1 AS v') };
    for (const operand of ['v', 'distinct v'])
      expect(await outcome(files, count(operand, { splitBytes }))).toBe('asked, then n\n1\n');
  });

  test.each([{}, { where: "o.w is null or id <> ''" }, { where: "id <> 'none'" }])(
    'a looked-up column, with %j',
    async (more) => {
      const files = { t: column('a', 'b', 'c'), 'o/1': 'v,w\na,1\nb,NA\n', 'o/2': 'v,w\nc,x\n' };
      const job = count('o.w', { lookup: { o: { file: 'o', on: 'v' } }, splitBytes, ...more });
      expect((await runOnFiles(files, job)).error?.message).toContain('"o.w" was taken for numbers');
      expect(await outcome({ ...files, 'o/2': 'v,w\nc,3\n' }, job)).toBe('n\n2\n');
      const startsEmpty = { ...files, 'o/1': 'v,w\na,\nb,NA\n', 'o/2': 'v,w\nc,3\n' };
      expect((await runOnFiles(startsEmpty, job)).error?.message).toContain('"o.w" has numbers');
    },
  );
});

test('text past the sample counts too', async () => {
  const files = { t: `id,v\na,NA\n${'a,1234567\n'.repeat(120_000)}a,x\n` };
  expect(await outcome(files, count('v'))).toBe('asked, then n\n120002\n');
});

test('a column that is read as numbers has nulls, whatever else the first file holds', async () => {
  const files = { 't/a': 'id,v\nname,x\nname,y\n', 't/b': 'id,v\nsize,NA\nsize,5\n' };
  const job = { job: 'top-n', input: 't', where: { id: 'size' }, totals: { n: 'sum(coalesce(v, 100))' } };
  expect(await outcome(files, job)).toBe('n\n105\n');
});

test('a folder named NA is not ruled out before its column is known', async () => {
  const files = { 't/p=1/a': column('1'), 't/p=NA/a': column('2', '3') };
  expect(await outcome(files, count('*', { where: 'p is null' }))).toBe('n\n2\n');
  expect(await outcome({ ...files, 't/p=x/a': column('4') }, count('*', { where: 'p is null' }))).toBe(
    'asked, then n\n0\n',
  );
});

test('the columns of key files are held to the same', async () => {
  const files = { t: 'id\na\nb\n', 'k/1': 'id,w\na,NA\n', 'k/2': 'id,w\nb,1\n' };
  const job = { job: 'semi-join', input: 't', on: 'id', keys: { file: 'k', where: 'w is not null' } };
  for (const options of [{}, { mapMemoryMb: 0.00001 }])
    expect(await outcome(files, job, options)).toBe('asked, then id\nb\n');
});

test('so are the columns of groups', async () => {
  const job = count('*', { groupBy: 'v', having: 'v is null' });
  expect(await outcome({ 't/a': column('1', 'NA'), 't/b': column('2') }, job)).toBe('v,n\nNA,1\n');
  expect(await outcome({ 't/a': column('1', 'NA'), 't/b': column('x') }, job)).toBe('asked, then v,n\n');
  expect(await outcome({ 't/a': column('NA'), 't/b': column('2') }, job)).toBe('asked, then v,n\nNA,1\n');
});

test('a file of text counts, though the first has no value', async () => {
  const files = { 't/a': column(''), 't/b': column('1', 'NA'), 't/c': column('x') };
  expect(await outcome(files, count('distinct v'))).toBe('asked, then n\n3\n');
});
