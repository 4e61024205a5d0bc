/* Keys that do not fit in memory give what they give when they do. More seeds: KEY_SEEDS=1000 npx vitest run test/keys/sorted-keys. */

import { gzipSync } from 'node:zlib';
import { afterEach, describe, expect, test } from 'vitest';
import { plan } from '../../functions/engine/plan.ts';
import { Kernel } from '../../functions/kernel/kernel.ts';
import { MOST_MET_RANGES } from '../../functions/keys/sorted/coarse-search.ts';
import { BlockSet } from '../../functions/keys/sorted/partial-sets.ts';
import { i32, struct } from '../../functions/parquet/thrift.ts';
import { parseJob } from '../../functions/schema/job.ts';
import { memoryBudget } from '../../functions/sort/sort-buffer.ts';
import { diceFor } from '../support/dice.ts';
import { lines } from '../support/lines.ts';
import { MemoryStorage } from '../support/memory-storage.ts';
import { byteArrays, dataPage, element, handMade, parquetOf } from '../support/parquet.ts';
import { runOnFiles } from '../support/run-job.ts';

const usualBudget = memoryBudget.bytes;
afterEach(() => {
  memoryBudget.bytes = usualBudget;
});

/** Room for a few keys. */
const TINY = { mapMemoryMb: 0.0002 };
const semiJoin = { job: 'semi-join', on: 'k' };
const mirror = { ...semiJoin, layout: 'mirror', match: 'text' };
const top = { job: 'top-n', on: 'k', by: 'v' };
const JOBS = [
  semiJoin,
  { ...semiJoin, mode: 'anti' },
  { ...semiJoin, mode: 'anti', on: ['k', 'g'], where: { v: { gt: 2 } } },
  { ...semiJoin, on: undefined, onAny: ['k', 'other'] },
  { ...semiJoin, mode: 'group', value: 'id' },
  { ...semiJoin, mode: 'join' },
  { ...semiJoin, mode: 'left-join' },
  { ...semiJoin, mode: 'unmatched-keys' },
  { ...mirror, mode: 'anti' },
  { ...mirror, mode: 'anti', layout: 'changed' },
  { ...mirror, mode: 'anti', match: undefined },
  mirror,
  { ...top, n: 7, ties: 'all' },
  { ...top, n: 2, per: 'g', mode: 'anti' },
  { ...top, groupBy: 'g' },
];

/** One key has up to half the rows of either side. Others differ only in case, spaces or zeros, or hold line breaks. */
function keyMaker(dice) {
  const hotShare = dice.pick([0, 0.1, 0.5]);
  const spellings = dice.some(
    [(n) => `k${n}`, (n) => `K${n}`, (n) => `${n}`, (n) => `0${n}`, (n) => `${n}.0`, (n) => `é ${n}`, (n) => `é  ${n}`],
    4,
  );
  const odd = [(n) => `${'long/'.repeat(40)}${n}`, (n) => `${n}\n1,g1,2,k1,k1\n"x"`, () => ''];
  return () => (dice.chance(hotShare) ? 'k5' : dice.pick(dice.chance(0.15) ? odd : spellings)(dice.below(50)));
}

const WRITERS = {
  csv: (rows) =>
    [Object.keys(rows[0]), ...rows.map(Object.values)]
      .map((cells) => `${cells.map((cell) => (/["\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell))}\n`)
      .join(''),
  'csv.gz': (rows) => gzipSync(WRITERS.csv(rows)),
  // Keys that are plain numbers are JSON's own.
  jsonl: (rows) => rows.map((row) => `${JSON.stringify(row).replace(/"([1-9]\d*(?:\.0)?)"/g, '$1')}\n`).join(''),
  parquet(rows) {
    const literal = (cell) => (typeof cell === 'number' ? cell : `'${cell}'`);
    const values = rows.map((row) => `(${Object.values(row).map(literal)})`);
    return parquetOf(`FROM (VALUES ${values}) t(${Object.keys(rows[0])})`);
  },
};

async function randomJob(dice, fields) {
  const key = keyMaker(dice);
  const files = {};
  const writeTable = async (folder: string, type: string, row: (id: number) => object) => {
    for (const file of dice.times(1 + dice.below(4), Number)) {
      files[`${folder}/${file}.${type}`] = await WRITERS[type](
        dice.times(30 + dice.below(90), (id) => row(1000 * file + id)),
      );
    }
  };
  const [inputType, keyType] = dice.times(2, () => dice.pick(['csv', 'csv', ...Object.keys(WRITERS)]));
  const group = () => `g${dice.below(3)}`;
  await writeTable('in', inputType, (id) => ({ id, g: group(), v: dice.below(9), k: key(), other: key() }));
  await writeTable('keys', keyType, (w) => ({ k: key(), g: group(), w }));
  const job = {
    input: 'in/',
    keys: { file: 'keys/', column: fields.on ?? 'k', ...(dice.chance(0.3) && { where: { g: { not: 'g0' } } }) },
    ...dice.pick([
      {},
      {},
      { ignoreCase: true },
      { match: 'exact' },
      { match: 'value' },
      { match: 'value', ignoreCase: true },
    ]),
    select: inputType === 'jsonl' && /join/.test(fields.mode) ? ['id', 'k', 'w'] : undefined,
    splitBytes: dice.pick([400, 3000, 1e6]),
    ...fields,
  };
  return { files, job: JSON.parse(JSON.stringify(job)) };
}

/** All that users see of a run, but for its times and cost. */
async function outcomeOf({ storage, summary, error }) {
  const names = storage.locations().filter((location) => /^\/out\/(result|_files|_rejects)/.test(location));
  const files = await Promise.all(
    names.sort().map(async (name) => [name, (await storage.get(name)).content.toString('latin1')]),
  );
  const { rows, keyFile, warnings } = summary;
  return { error: error && { ...summary.error }, files, rows, keyFile, warnings };
}

const stagesOf = ({ stages }) => stages.map(({ name, round }) => (round > 1 ? `${name} again` : name));

async function runBothWays(files, job, settings = TINY) {
  const inMemory = await runOnFiles(files, job);
  const sorted = await runOnFiles(files, job, settings);
  expect(await outcomeOf(sorted)).toEqual(await outcomeOf(inMemory));
  expect([inMemory, sorted].map((run) => stagesOf(run).includes('keys'))).toEqual([false, true]);
  return sorted;
}

const seeds = Array.from({ length: Number(process.env.KEY_SEEDS ?? 3 * JOBS.length) }, (_, seed) => seed);
const seen = new Set<string>();

test.each(seeds)('the result and its counts do not depend on whether the keys fit, seed %i', async (seed) => {
  const dice = diceFor(`sorted keys ${seed}`);
  const { files, job } = await randomJob(dice, JOBS[seed % JOBS.length]);
  memoryBudget.bytes = dice.pick([usualBudget, 2000]);
  const platform = dice.pick(['local', 'lambda']);
  const run = await runBothWays(
    files,
    { ...job, mergeBytes: dice.pick([undefined, 3000, 20_000]) },
    { ...TINY, platform },
  );
  for (const stage of stagesOf(run)) seen.add(stage);
  if (!run.error) seen.add(`job ${seed % JOBS.length}`);
  if (run.summary.keyFile.nearMisses > 0) seen.add(run.error ? 'a question' : 'near misses');
});

test('the seeds went through every stage and job', () => {
  const jobs = JOBS.flatMap((job, place) => ('match' in job && !job.match ? [] : `job ${place}`));
  const stages = ['keys', 'probe', 'gather', 'match', 'scan', 'merge', 'rewrite'];
  expect([...seen]).toEqual(expect.arrayContaining([...stages, ...jobs, 'near misses', 'a question']));
});

const JOB = { ...semiJoin, input: 'a.csv', keys: 'k.csv' };

test.each([
  ['local', false],
  ['lambda', true],
])('%s: a task holds the keys of one block of its rows at a time', async (platform, isMerged) => {
  memoryBudget.bytes = 600_000;
  const key = (id: number) => `k${id}`.padEnd(60, 'x');
  const files = {
    'a.csv': `k\n${lines(70_000, (row) => key((row * 7) % 50_000))}`,
    'k.csv': `k\n${lines(30_000, (id) => key(2 * id))}`,
  };
  const { storage, summary } = await runBothWays(files, JOB, { mapMemoryMb: 1, platform });
  expect(summary).toMatchObject({ tasks: 1, keyFile: { keys: 30_000, matchedRows: 35_000 } });
  const sorted = JSON.parse(
    storage.text(storage.locations().find((location) => location.endsWith('matched-plan.json'))),
  ).keys.set;
  const [ends] = sorted.blockEnds;
  expect(ends.length).toBeGreaterThan(3);
  expect(sorted.candidates[0].segments === 1, 'its segments of candidates became one').toBe(isMerged);

  // Every other row matches, and the first 50,000 rows have different keys.
  const set = await BlockSet.open(storage, new Kernel(), { sorted, task: 0, matching: {}, loadBytes: 0 });
  expect(set.table.count).toBe(Math.ceil(ends[0] / 2));
  await set.advance(ends[0] - 1);
  await set.advance(ends[0] + 1);
  expect(set.table.count, 'a batch with rows of two blocks').toBe(Math.ceil(ends[1] / 2));
});

test('tasks that start inside a quoted cell are repaired in each stage that scans', async () => {
  const decoys = `"\n${lines(90, (id) => `d${id},decoy`)}d,decoy"`;
  const table = (step: number) =>
    `k,note\n${lines(60, (id) => `k${step * id},${id % 20 ? 'plain' : decoys}`)}d7,real\n`;
  const run = await runBothWays({ 'a.csv': `${table(1)}d8,real\n`, 'k.csv': table(2) }, { ...JOB, splitBytes: 400 });
  expect(stagesOf(run)).toEqual(expect.arrayContaining(['keys again', 'probe again', 'scan again']));
  expect(run.summary.keyFile).toMatchObject({ keys: 61, matchedRows: 31 });
});

test('a key that fills both sides is sorted once for each block', async () => {
  const table = (others: number) => `k\n${lines(40_000, (row) => (row < others ? `k${row}` : 'hot'))}`;
  const { storage } = await runBothWays({ 'a.csv': table(10), 'k.csv': table(100) }, { ...JOB, mode: 'anti' });
  const scratch = storage.locations().filter((location) => /^\/work.*(probes|keys|candidates)$/.test(location));
  const sizes = await Promise.all(scratch.map(async (location) => (await storage.stat(location)).bytes));
  expect(sizes.length).toBeGreaterThanOrEqual(3);
  expect(Math.max(...sizes)).toBeLessThan(3000);
});

test('what is known of a dictionary is forgotten with each block, and a rescan finds the rows that rank', async () => {
  memoryBudget.bytes = 2000;
  const files = {
    'a.parquet': await parquetOf(
      `SELECT 'k' || (i // 100 + i % 3) AS k, (i * 7919) % 50000 AS v FROM range(50000) t(i)`,
    ),
    'k.csv': `k\n${lines(200, (id) => `k${3 * id}`)}`,
  };
  const job = { ...JOB, input: 'a.parquet' };
  expect(stagesOf(await runBothWays(files, { ...job, ...top }))).toContain('rescan');
  expect((await runBothWays(files, { ...job, mode: 'unmatched-keys' })).summary.rows.written).toBe(32);
  expect((await runBothWays(files, { ...job, outputFormat: 'parquet' })).summary.rows.written).toBeGreaterThan(16_000);
});

test('a lookup can give the key, and keys that do not fit beside it are sorted', async () => {
  const files = {
    'a.csv': `id\n${lines(50, String)}`,
    'names.csv': `id,name\n${lines(50, (id) => `${id},k${id}`)}`,
    'k.csv': `k\n${lines(60_000, (id) => `k${2 * id}`)}`,
  };
  const job = {
    ...JOB,
    on: 'user.name',
    keys: { file: 'k.csv', column: 'k' },
    lookup: { user: { file: 'names.csv', on: 'id' } },
  };
  expect((await runBothWays(files, job, { mapMemoryMb: 2 })).summary.rows.written).toBe(25);
});

describe('near misses that no hash finds', () => {
  const ids = `k\n${lines(50, (id) => `${1234567000000 + 1e7 * id}`)}`;
  const nearMisses = async (input, keys) =>
    (await runBothWays({ a: input, k: keys }, { ...JOB, input: 'a', keys: 'k' })).summary.keyFile.nearMisses;

  test('floats that have lost digits, on either side', async () => {
    const floats = `k\n1.23457E+12\n1.23460E+12\n9.87654E+12\n${lines(9, String)}`;
    expect(await nearMisses(floats, ids)).toBe(2);
    expect(await nearMisses(ids, floats)).toBe(2);
  });

  test('past the number of them that can be looked for, each counts, and the count is given as a bound', async () => {
    const files = { 'a.csv': `k\n${lines(MOST_MET_RANGES + 1, (id) => `9.${10_000 + id}E+12`)}`, 'k.csv': ids };
    const { summary } = await runOnFiles(files, JOB, TINY);
    expect(summary.keyFile.nearMisses).toBe(MOST_MET_RANGES + 1);
    const { error } = await runOnFiles(files, { ...JOB, mode: 'anti', layout: 'mirror' }, TINY);
    for (const message of [summary.warnings[0], error.message])
      expect(message).toMatch(/^Up to 10,001 rows.* may match.*too many to compare/);
  });

  test("a UUID's text beside its bytes", async () => {
    const uuid = (id: number) => `${`${id}`.padStart(8, 'f')}-e89b-12d3-a456-426614174000`;
    const bytes = await parquetOf(
      `SELECT unhex(lpad(i::VARCHAR, 8, 'f') || 'e89b12d3a456426614174000') AS k FROM range(9) t(i)`,
    );
    const texts = `k\n${lines(9, (id) => uuid(2 * id))}`;
    expect([await nearMisses(bytes, texts), await nearMisses(texts, bytes)]).toEqual([5, 5]);
  });
});

describe('an erasure finds a key that is in no key cell', () => {
  const keys = `k\n${lines(20, (id) => `user-${id}`)}`;
  const erase = (lake) =>
    runBothWays({ ...lake, 'k.csv': keys }, { ...mirror, input: 'lake/', keys: 'k.csv', mode: 'anti' });
  const listed = ({ storage }) => storage.text('/out/_files.csv');

  test.each([
    ['a title', 'a.csv', 'Export for user-7\nk,v\nx,1\ny,2\n', 'taken for a title'],
    ['a column named like the key', 'a.csv', 'k,k_\nx,y\nz,user-7\n', '"k_" holds a key'],
    ['a member', 'a.jsonl', '{"k": "x"}\n{"k": "y", "more": {"n": 1}, "K_": "user-7"}\n', 'holds a key'],
  ])('%s', async (_, name, content, problem) => {
    expect((await erase({ [`lake/${name}`]: content })).error.message).toContain(problem);
  });

  test('a folder', async () => {
    const run = await erase({ 'lake/k=x/a.csv': 'v,w\n1,2\n', 'lake/k=user-7/a.csv': '' });
    expect(listed(run)).toMatch(/k=user-7\/a.csv,.*to delete/);
  });

  test("a Parquet file's dictionary", async () => {
    const dictionary = dataPage(2, byteArrays('kept', 'user-7'), 0, {
      1: i32(2),
      5: undefined,
      7: struct({ 1: i32(2), 2: i32(0) }),
    });
    const chunk = { physical: 6, entries: 2, pages: [dictionary, dataPage(2, Buffer.of(1, 4, 0), 8)] };
    const file = handMade([element('k', 0, { 1: i32(6), 6: i32(0) })], [{ rows: 2, chunks: [chunk] }]);
    expect(listed(await erase({ 'lake/a.parquet': file }))).toContain('a.parquet,2,2,rewritten,its dictionary');
  });
});

describe('faults are those of a set that fits', () => {
  const keys = `k,w\n${lines(200, (id) => `k${id},"a\nb"`)}`;
  const input = `k,v\n${lines(200, (id) => `k${id},${id}`)}`;
  const cut = { ...JOB, splitBytes: 300 };

  test('a bad row far into a key file has its line', async () => {
    const { error } = await runBothWays({ 'a.csv': input, 'k.csv': `${keys}k,1,2\n${keys.slice(4)}` }, cut);
    expect(error.message).toMatch(/^k\.csv, line 402: .*A key file can have no bad rows/);
  });

  test('a later key file that lacks the column is a question whose fix keeps the file', async () => {
    const files = { 'a.csv': input, 'k/1.csv': keys, 'k/2.csv': 'x,y\na,1\n' };
    const { error } = await runBothWays(files, { ...cut, keys: 'k/' });
    expect(error.fixes[0]).toEqual({ keys: { file: 'k/', column: 1 } });
  });

  test('a key file with no key gets a warning', async () => {
    const files = {
      'a.csv': input,
      'k/1.csv': `${keys}${',1\n'.repeat(200)}`,
      'k/2.csv': `k,w\n${',1\n'.repeat(200)}`,
    };
    const { summary } = await runBothWays(files, { ...cut, keys: 'k/' });
    expect(summary.warnings).toEqual([expect.stringContaining('No row has a key in k/2.csv:')]);
  });

  test('a value that cannot be ranked is bad only in a row that has a key', async () => {
    const files = { 'a.csv': `${input}k5,x\nother,y\nk,1,2\n${input.slice(4)}`, 'k.csv': keys };
    const job = { ...cut, ...top };
    expect((await runBothWays(files, job)).error.message).toContain('line 202');
    expect((await runBothWays(files, { ...job, maxBadRows: 5 })).summary.rows.bad).toBe(2);
  });

  test('with no input, every key is unmatched', async () => {
    const { summary } = await runBothWays({ 'a.csv': '', 'k.csv': keys }, { ...cut, mode: 'unmatched-keys' });
    expect(summary.rows.written).toBe(200);
  });
});

describe('the choice of a way', () => {
  const input = 'k\nk1\nnone\n';
  const distinct = `k\n${lines(200_000, (id) => `k${id}`)}`;
  const dice = diceFor('repeats');
  const draws = dice.times(997, () => dice.below(2 ** 30));
  const repeated = `k\n${lines(400_000, (id) => `k${(draws[id % 997] + draws[Math.floor(id / 997)]) % 30_000}`)}`;
  const oneMib = { mapMemoryMb: 2 };

  test('a large file whose keys repeat stays in memory', async () => {
    expect(stagesOf(await runOnFiles({ 'a.csv': input, 'k.csv': repeated }, JOB, oneMib))).toEqual(['scan']);
  });

  test('a set that its start makes look small changes course', async () => {
    const files = { 'a.csv': input, 'k.csv': gzipSync(`k\n${'k1\n'.repeat(400_000)}${distinct.slice(2)}`) };
    const run = await runOnFiles(files, JOB, oneMib);
    expect([run.result, stagesOf(run)]).toEqual(['k\nk1\n', ['keys', 'probe', 'match', 'scan']]);
  });

  test('a dry run says which it will be, and prices that', async () => {
    const dryRun = async (keys, settings) =>
      (await runOnFiles({ 'a.csv': input, 'k.csv': keys }, { ...JOB, dryRun: true }, settings)).outcome.report;
    const [fits, sorts] = [await dryRun(repeated, oneMib), await dryRun(distinct, oneMib)];
    expect([fits.keySet.way, sorts.keySet.way]).toEqual(['in memory', 'sorted']);
    expect(sorts.limitsPassed).toEqual([]);
    expect(sorts.cost.totalUsd).toBeGreaterThan(1.5 * fits.cost.totalUsd);

    const maxCostUsd = (fits.cost.totalUsd + sorts.cost.totalUsd) / 2;
    const refused = await runOnFiles({ 'a.csv': input, 'k.csv': distinct }, { ...JOB, maxCostUsd }, oneMib);
    expect([refused.error.message, refused.stages]).toEqual([expect.stringContaining('"maxCostUsd"'), []]);
  });
});

describe('at sizes that only a listing can have', () => {
  const name = (id: number) => `${'photos/'.repeat(8)}${1e9 + id}.jpg`;
  const table = `k\n${lines(20_000, name)}`;

  /** Plan reads the files' samples, and nothing past them. */
  function planFor(rows: number, job = {}, keys = table) {
    const storage = new MemoryStorage({ '/in/a.csv': table, '/in/k.csv': keys });
    const stat = storage.stat.bind(storage);
    storage.stat = async (location) => {
      const file = await stat(location);
      return file && location.startsWith('/in/') ? { ...file, bytes: 71 * rows } : file;
    };
    const capacity = { platform: 'lambda', concurrency: 100, mapMemoryMb: 1024 } as const;
    const run = { id: 'run', work: '/work/', output: '/out/' };
    return plan(storage, parseJob({ ...JOB, ...job }), { run, place: { base: '/in/' }, capacity });
  }

  test('a billion keys are shared among tasks at once', async () => {
    expect(await planFor(1e9)).toMatchObject({ stage: { name: 'keys', taskCount: 100 } });
  });

  test('past 2 TB to match, the stack refuses before any task starts, unless a filter may leave less', async () => {
    await expect(planFor(1.1e10)).rejects.toThrow(/would sort about 2.09 TB, past the stack's limit of 2 TB/);
    expect((await planFor(1.1e10, { dryRun: true })).report.limitsPassed).toEqual([expect.stringContaining('2 TB')]);
    expect(await planFor(1.1e10, { where: { k: { startsWith: 'a' } } })).toMatchObject({ stage: { name: 'keys' } });
  });

  test('so it does a join with more JSON than Plan could search for members', async () => {
    const records = lines(20_000, (id) => JSON.stringify({ k: name(id) }));
    await expect(planFor(1e9, { mode: 'join' }, records)).rejects.toThrow('Store the keys as CSV or Parquet');
  });
});
