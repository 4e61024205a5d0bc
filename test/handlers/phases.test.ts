import { gzipSync } from 'node:zlib';
import { beforeEach, describe, expect, test } from 'vitest';
import { lines } from '../support/lines.ts';
import { locationOf } from '../support/s3-stand-in.ts';
import { jsonAt, mapAll, plan, reduce, refuse, s3, tasksOf, textAt } from './mocked-aws.ts';
import { executionOf, SETTINGS } from './settings.ts';

const job = { job: 'top-n', input: 'a.csv', by: 'amount', n: 1 };
const SUMMARY = 's3://data/results/runs/my-run/_summary.json';
const planFor = (input) => plan({ execution: executionOf(input) });
const readsInput = (request) => locationOf(request) === 's3://data/a.csv';

beforeEach(() => s3.set('s3://data/a.csv', 'id,amount\na,1\nb,3\nc,2\n'));

test('the three handlers make the result', async () => {
  const state = await planFor(job);
  await mapAll(state);
  expect(await reduce(state)).toMatchObject({
    status: 'succeeded',
    result: 's3://data/results/runs/my-run/result.csv',
  });
  expect(textAt('s3://data/results/runs/my-run/result.csv')).toBe('id,amount\nb,3\n');
});

describe('the bytes asked of S3', () => {
  const rows = lines(2_400_000, (id) => `${id},${(id * 7919) % 99_991}`);

  /** As a share of the file's size. */
  async function askedBy(content, work) {
    s3.set('s3://data/a.csv', content);
    let asked = 0;
    const count = ({ headers }) => {
      const [first, last] = headers.range?.match(/\d+/g) ?? [0, -1];
      asked += last - first + 1;
    };
    refuse((request) => readsInput(request) && count(request));
    await work();
    return asked / content.length;
  }

  test("by a file's tasks are little more than the file", async () => {
    const share = await askedBy(`id,amount\n${rows}`, async () => mapAll(await planFor({ ...job, splitBytes: 4e6 })));
    expect(share).toBeGreaterThan(1);
    expect(share).toBeLessThan(1.25);
  });

  test.each([
    ['text', (text) => text],
    ['gzip', (text) => gzipSync(text, { level: 1 })],
  ])('for a sample of %s are a small part of it', async (_, store) => {
    const share = await askedBy(store(`id,amount\n${rows}`), () => planFor({ ...job, dryRun: true }));
    expect(share).toBeGreaterThan(0);
    expect(share).toBeLessThan(0.1);
  });
});

test('thousands of tasks pass by reference, and a job cannot raise the concurrency', async () => {
  s3.set('s3://data/a.csv', `id,amount\n${'a,1\n'.repeat(10_000)}`);
  const state = await planFor({ ...job, splitBytes: 1, maxConcurrency: 5000 });
  expect(tasksOf(state).length).toBeGreaterThan(5000);
  expect(JSON.stringify(state).length).toBeLessThan(500);
  expect(state.maxConcurrency).toBe(100);
});

test("a parent state machine's mark is no field of the job", async () => {
  const state = await planFor({ ...job, output: 'results/mine', AWS_STEP_FUNCTIONS_STARTED_BY_EXECUTION_ID: 'arn' });
  expect(state).toMatchObject({ status: 'map', run: { output: 's3://data/results/mine/' } });
});

test('Plan can be retried', async () => {
  const state = await planFor(job);
  expect(state.status).toBe('map');
  expect(await planFor(job)).toEqual(state);
});

test('an invalid job is refused in the default folder, and leaves the one that it names free', async () => {
  expect(await planFor({ ...job, output: 'results/mine', m: 1 })).toMatchObject({
    status: 'refused',
    name: 'InvalidJob',
  });
  expect(jsonAt(SUMMARY).error.message).toContain('unknown field "m"');
  expect(s3.locations('s3://data/results/mine')).toEqual([]);
});

test.each([
  [{ input: 'missing.csv' }, 'BadInput', 'missing.csv'],
  [{ input: 's3://elsewhere/a.csv' }, 'Denied', '"readFrom"'],
  [{ m: 1 }, 'InvalidJob', 'unknown field "m"'],
])('a dry run that fails over %j says why and writes nothing', async (change, name, words) => {
  const refusal = await planFor({ ...job, ...change, dryRun: true }).catch((error) => error);
  expect(refusal).toMatchObject({ name, message: expect.stringContaining(words) });
  expect(s3.locations()).toEqual(['s3://data/a.csv']);
});

test("a dry run's question is in a summary of its own, which leaves the job's folder free", async () => {
  const asked = { ...job, by: 'amont', output: 'results/mine', dryRun: true };
  const { message } = await planFor(asked).catch((error) => error);
  expect(message).toContain(`The details are in ${SUMMARY}`);
  expect(s3.locations('s3://data/results/mine')).toEqual([]);
  const { fixes } = jsonAt(SUMMARY).error;
  expect(fixes).toEqual([{ by: 'amount' }]);
  expect(await planFor({ ...asked, ...fixes[0] })).toMatchObject({ status: 'dry-run' });
});

test('a manifest cannot name the scratch files, though Plan may read them', async () => {
  const scratch = `s3://${SETTINGS.workBucket}/other-run/partial`;
  s3.set(scratch, 'v\n1\n');
  s3.set('s3://data/list.txt', `a.csv\n${scratch}\n`);
  await expect(planFor({ ...job, input: { manifest: 'list.txt' } })).rejects.toMatchObject({
    name: 'Denied',
    message: expect.stringContaining(scratch),
  });
});

test("an input that vanishes is raised by Reduce, since AWS would hide a task's own error", async () => {
  const state = await planFor(job);
  s3.delete('s3://data/a.csv');
  await mapAll(state);
  await expect(reduce(state)).rejects.toMatchObject({
    name: 'InputChanged',
    message: expect.stringContaining('a.csv'),
  });
  expect(jsonAt(SUMMARY).status).toBe('failed');
});

test('a task that S3 refuses names the props to set', async () => {
  const state = await planFor(job);
  refuse(readsInput, 403, 'AccessDenied');
  await expect(mapAll(state)).rejects.toMatchObject({
    name: 'Denied',
    message: expect.stringMatching(/"readFrom".*"kmsKeys"/),
  });
});

test('a fault of S3 fails the task under a name that is retried, and is not recorded', async () => {
  const state = await planFor(job);
  refuse(readsInput, 503, 'SlowDown');
  await expect(mapAll(state)).rejects.toMatchObject({ name: 'StorageError' });
  expect(jsonAt(SUMMARY)).toBeNull();
});
