/* Room is reserved for worst cases, and that of hundreds of steps must not add up to a task's 4 GiB. */
import { expect, test } from 'vitest';
import { AddedVectors } from '../../functions/expr/added-vectors.ts';
import { Kernel } from '../../functions/kernel/kernel.ts';
import { runOnFiles } from '../support/run-job.ts';

const text = 'ab'.repeat(40);
const ids = Array.from({ length: 13_000 }, (_, id) => id);
const files = { 'a.csv': `a,b\n${ids.map((id) => `${id},${text}\n`).join('')}` };

async function lastOf(steps, first, next) {
  const columns = Array.from({ length: steps }, (_, step) => [`d${step}`, step ? next(`d${step - 1}`) : first]);
  const last = `d${steps - 1}`;
  const job = { job: 'top-n', input: 'a.csv', by: 'a', n: 'all', order: 'asc', select: ['a', last] };
  const where = { [last]: { not: '' } };
  const { result, error } = await runOnFiles(files, { ...job, derive: Object.fromEntries(columns), where });
  expect(error).toBeUndefined();
  return result.slice(result.indexOf('\n') + 1);
}

test('keys take room for one column, however many are derived', async () => {
  const result = await lastOf(450, 'upper(b)', (before) => `substr(${before}, 1)`);
  expect(result === ids.map((id) => `${id},${text.toUpperCase()}\n`).join('')).toBe(true);
});

test('steps share the room that they do not fill', async () => {
  const result = await lastOf(300, 'length(b)', (before) => `length(coalesce(${before}, b, b, b, b))`);
  expect(result === ids.map((id) => `${id},1\n`).join('')).toBe(true);
});

const condition = { operation: 'is null', operands: [0], gives: 'verdicts', label: '' };

test.each([
  ['derived conditions', (column) => ({ name: `d${column}`, isCondition: true, formula: condition }), 0.1],
  ['columns of a lookup', (column) => ({ name: `l.${column}`, lookup: { table: 0, column, on: [0] } }), 0.1],
  ['the tests within a condition', () => ({ isCondition: true, formula: condition }), 1],
])('a batch has room for the cells of hundreds of %s', (_name, columnAt, share) => {
  const kernel = new Kernel();
  const columns = Array.from({ length: 320 }, (_, column) => columnAt(column));
  new AddedVectors(kernel).open(1, columns);
  expect(kernel.batchShare).toBe(share);
});

test.each([
  [Array(1000).fill('a').join('+'), '2000'],
  [`${'if(a>0,'.repeat(200)}a${')'.repeat(200)}`, '2'],
  [`${'not '.repeat(498)}a>0`, 'true'],
])('the deepest expressions within the limit are computed', async (x, cell) => {
  const job = { job: 'top-n', input: 'a.csv', by: 'a', derive: { x }, select: 'x' };
  const { result, error } = await runOnFiles({ 'a.csv': 'a\n2\n' }, job);
  expect([error, result]).toEqual([undefined, `x\n${cell}\n`]);
});
