/* Local runs on a real disk, of which each change in turn fails, or is the last before the process is killed. */

import {
  chmodSync,
  cpSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { beforeEach, describe, expect, test, vi } from 'vitest';
import { runLocally } from '../../cli/local-run.ts';
import { parseJob } from '../../functions/schema/job.ts';
import { lines } from '../support/lines.ts';
import { scratchFolder } from '../support/scratch-folder.ts';

const disk = vi.hoisted(() => ({ beforeChange: undefined }));

vi.mock('node:fs', async (original) => {
  const fs = await original();
  const changes = ['mkdtemp', 'mkdir', 'open', 'write', 'writeFile', 'rename', 'link', 'chmod', 'fchmod'];
  const watched = changes.map((call) => [
    `${call}Sync`,
    (...values) => {
      const { beforeChange } = disk;
      if (beforeChange && !(call === 'open' && values[1] === 'r')) {
        disk.beforeChange = undefined;
        try {
          beforeChange(call, String(values[0]));
        } finally {
          disk.beforeChange = beforeChange;
        }
      }
      return fs[`${call}Sync`](...values);
    },
  ]);
  return { ...fs, ...Object.fromEntries(watched) };
});

const rows = (count) => lines(count, (at) => `${at},${'x'.repeat(300)}`);
const FILES = { 'old.csv': 'v,w\n1,a\n2,b\nbad\n', 'new.csv': `v,w\n${rows(2000)}wrong\n`, 'clean.csv': 'v,w\n7,a\n' };
const TOP = { job: 'top-n', by: 'v', n: 1500, maxBadRows: 1 };

let root = '';
beforeEach(() => {
  root = scratchFolder(FILES);
  vi.stubEnv('TMPDIR', scratchFolder());
  return () => vi.unstubAllEnvs();
});

async function run(input, { overwrite = false, beforeChange = undefined, ...fields } = {}) {
  const settings = { threads: 1, mapMemoryMb: 1024, quiet: true, overwrite };
  disk.beforeChange = beforeChange;
  try {
    await runLocally(parseJob({ ...(!fields.job && TOP), output: 'out', input, ...fields }), { base: root }, settings);
  } catch (error) {
    return error;
  } finally {
    disk.beforeChange = undefined;
  }
}

function contentsOf(folder) {
  const read = (name) => (statSync(folder + name).isFile() ? readFileSync(folder + name, 'utf8') : 'a folder');
  mkdirSync(folder, { recursive: true });
  return Object.fromEntries(readdirSync(folder).map((name) => [name, read(name)]));
}

/** What two runs of a job agree on. */
function outcomeIn(folder) {
  const files = contentsOf(folder);
  const { status, rows } = JSON.parse(files['_summary.json']);
  return { names: Object.keys(files), result: files['result.csv'], rejects: files['_rejects.csv'], status, rows };
}

async function cleanOutcome(input) {
  expect(await run(input, { output: `clean-${input}` })).toBeUndefined();
  return outcomeIn(`${root}clean-${input}/`);
}

describe.each([
  ['once', (count, failing) => count === failing],
  // Renames need no room.
  ['and stays full', (count, failing, call) => count >= failing && call !== 'rename'],
])('a disk that is full %s', (_, fails) => {
  /** Runs the job with its first change failing, then its second, until it has no more. */
  async function failEachChange(overwrite, prepare, afterFailure) {
    const clean = await cleanOutcome('new.csv');
    const messages = new Set();
    for (let failing = 1, count = 0; count >= failing - 1; failing++) {
      rmSync(`${root}out`, { recursive: true, force: true });
      await prepare();
      const before = contentsOf(`${root}out/`);
      count = 0;
      const beforeChange = (call) => {
        if (fails(++count, failing, call)) throw Object.assign(new Error('ENOSPC'), { code: 'ENOSPC' });
      };
      const error = await run('new.csv', { overwrite, beforeChange });
      if (error) {
        expect(error.message, `change ${failing}`).toContain('the disk is full');
        messages.add(error.message.split('\n')[0].replace(root, '').replace(process.env.TMPDIR.slice(0, -1), 'TMP'));
        await afterFailure(before);
      }
      expect([outcomeIn(`${root}out/`), readdirSync(process.env.TMPDIR)]).toEqual([clean, []]);
    }
    const advice = 'the disk is full. Free some space, or';
    expect([...messages]).toEqual(
      expect.arrayContaining([
        `Cannot write scratch files in TMP: ${advice} set TMPDIR to a folder on another disk.`,
        ...clean.names.map((name) => `Cannot write out/${name}: ${advice} choose a folder on another disk.`),
      ]),
    );
  }

  test('leaves the earlier result as it was', () =>
    failEachChange(
      true,
      () => run('old.csv'),
      async (before) => {
        // With no room, the claim cannot be handed back.
        expect({ ...contentsOf(`${root}out/`), '_claim.json': '' }).toEqual({ ...before, '_claim.json': '' });
        await run('new.csv', { overwrite: true });
      },
    ));

  test('leaves a new folder with no result, and free for the next run', () =>
    failEachChange(
      false,
      () => {},
      async () => {
        const files = contentsOf(`${root}out/`);
        expect(Object.keys(files).filter((name) => !name.startsWith('_'))).toEqual([]);
        expect(files['_summary.json'] ?? '').not.toContain('succeeded');
        await run('new.csv');
      },
    ));
});

test('a run killed at any moment leaves one whole result, and the next run clears the rest', async () => {
  const [earlier, later, last] = [
    await cleanOutcome('old.csv'),
    await cleanOutcome('new.csv'),
    await cleanOutcome('clean.csv'),
  ];
  await run('old.csv');
  const moments = [];
  const beforeChange = () =>
    cpSync(`${root}out`, `${root}killed-${moments.push(moments.length + 1)}`, { recursive: true });
  await run('new.csv', { overwrite: true, beforeChange });

  const seen = new Set();
  for (const output of moments.map((moment) => `killed-${moment}/`)) {
    const files = contentsOf(root + output);
    const owner = [earlier, later].find(({ result }) => result === files['result.csv']);
    expect([undefined, owner.rejects]).toContain(files['_rejects.csv']);
    if (files['_report.html']) expect(files['_report.html']).toContain(owner === earlier ? 'old.csv' : 'new.csv');
    if (files['_summary.json']) expect({ ...outcomeIn(root + output), names: owner.names }).toEqual(owner);
    seen.add(`${owner === earlier ? 'earlier' : 'later'}${files['_summary.json'] ? '' : ' with no summary'}`);
    // A lock would only be waited out, which the storage's own tests cover.
    rmSync(`${root}${output}._claim.json.lock`, { force: true });
    expect(await run('clean.csv', { overwrite: true, output })).toBeUndefined();
    expect(outcomeIn(root + output)).toEqual(last);
  }
  expect([...seen]).toEqual(['earlier', 'earlier with no summary', 'later with no summary']);
});

test('a mirror replaces an earlier one whole, or not at all', async () => {
  const files = {
    'a/in/1.csv': 'k\nx\ny\n',
    'a/in/gone.csv': 'k\nz\n',
    'b/in/1.csv': 'k\nx\nw\n',
    'b/in/sub/2.csv': 'k\nv\n',
  };
  root = scratchFolder({ ...files, 'keys.txt': 'x\n' });
  const mirror = { job: 'semi-join', keys: 'keys.txt', on: 'k', mode: 'anti', layout: 'mirror', overwrite: true };
  const mirrored = () => readdirSync(`${root}out/result`, { recursive: true }).sort();
  let failures = 0;
  for (let failing = 1, count = 0; count >= failing - 1; failing++) {
    await run('a/in', mirror);
    const before = [contentsOf(`${root}out/`), mirrored()];
    count = 0;
    const beforeChange = () => {
      if (++count === failing) throw Object.assign(new Error('ENOSPC'), { code: 'ENOSPC' });
    };
    if (await run('b/in', { ...mirror, beforeChange })) {
      expect([contentsOf(`${root}out/`), mirrored()], `change ${failing}`).toEqual(before);
      failures++;
    } else
      expect([mirrored(), contentsOf(`${root}out/result/`)['1.csv']]).toEqual([
        ['1.csv', 'sub', 'sub/2.csv'],
        'k\nw\n',
      ]);
  }
  expect(failures).toBeGreaterThan(30);
});

describe('publishing', () => {
  const first = { output: undefined, publish: 'pub/latest.csv', asOf: '2025-01-01' };
  const second = { ...first, asOf: '2025-01-02' };

  test('on a full disk leaves the published file whole, and a rerun replaces it', async () => {
    const { result } = await cleanOutcome('new.csv');
    const messages = new Set();
    for (let failing = 1, count = 0; count >= failing - 1; failing++) {
      rmSync(`${root}pub`, { recursive: true, force: true });
      await run('clean.csv', first);
      count = 0;
      const beforeChange = () => {
        if (++count === failing) throw Object.assign(new Error('ENOSPC'), { code: 'ENOSPC' });
      };
      const error = await run('new.csv', { ...second, beforeChange });
      if (error) {
        messages.add(error.message.replace(root, '').split(':')[0]);
        expect(contentsOf(`${root}pub/`)['latest.csv']).toBe(FILES['clean.csv']);
        await run('new.csv', second);
      }
      expect(contentsOf(`${root}pub/`)).toEqual({ 'latest.csv': result, '.latest.csv.published': expect.any(String) });
    }
    expect([...messages]).toContain('Cannot write pub/latest.csv');
  });

  test('that is killed at any moment leaves a whole file, which the next run knows and tidies around', async () => {
    const { result } = await cleanOutcome('new.csv');
    await run('clean.csv', first);
    let moments = 0;
    const beforeChange = () => cpSync(`${root}pub`, `${root}killed-${moments++}`, { recursive: true });
    await run('new.csv', { ...second, beforeChange });
    for (let moment = 0; moment < moments; moment++) {
      const folder = `${root}killed-${moment}/`;
      expect([FILES['clean.csv'], result]).toContain(contentsOf(folder)['latest.csv']);
      for (const name of readdirSync(folder)) {
        utimesSync(folder + name, 0, 0);
        if (name.endsWith('.lock')) rmSync(folder + name);
      }
      expect(await run('new.csv', { ...second, publish: `${folder}latest.csv` })).toBeUndefined();
      expect(contentsOf(folder)).toEqual({ 'latest.csv': result, '.latest.csv.published': expect.any(String) });
    }
  });
});

test('a run whose folder is claimed by another, however late, fails and changes nothing', async () => {
  let overtaken = 0;
  for (let moment = 1; overtaken === moment - 1; moment++) {
    await run('old.csv', { overwrite: true });
    const earlier = contentsOf(`${root}out/`);
    let count = 0;
    const beforeChange = () => {
      const files = contentsOf(`${root}out/`);
      const mayClaim = files['_claim.json'] !== earlier['_claim.json'] && !('._claim.json.lock' in files);
      if (!mayClaim || ++count !== moment) return;
      writeFileSync(`${root}out/_claim.json`, '{"runId": "rival"}');
      for (const name of Object.keys(files))
        if (name.includes('draft')) rmSync(`${root}out/${name}`, { recursive: true });
    };
    const error = await run('new.csv', { overwrite: true, beforeChange });
    if (count < moment) break;
    overtaken++;
    expect(error?.name).toBe('OutputTaken');
    expect(contentsOf(`${root}out/`)).toEqual({ ...earlier, '_claim.json': '{"runId": "rival"}' });
  }
  expect(overtaken).toBeGreaterThan(20);
});

test.each([undefined, 10])('a mirror keeps private files private, in splits of %s', async (splitBytes) => {
  const originals = {
    'cut.csv': ['a,1\nb,2\n', 0o600],
    'copied.csv': ['c,3\nd,4\n', 0o640],
    'open.csv': ['c,5\n', 0o666],
  };
  mkdirSync(`${root}lake`);
  writeFileSync(`${root}keys.txt`, 'a\n');
  for (const [name, [rows, mode]] of Object.entries(originals)) {
    writeFileSync(`${root}lake/${name}`, `k,v\n${rows.repeat(5)}`);
    chmodSync(`${root}lake/${name}`, mode);
  }
  const mirror = { job: 'semi-join', keys: 'keys.txt', on: 'k', mode: 'anti', layout: 'mirror', splitBytes };
  expect(await run('lake', mirror)).toBeUndefined();
  const modeOf = (name) => statSync(`${root}out/${name}`).mode & 0o777;
  for (const [name, [, mode]] of Object.entries(originals)) {
    expect(modeOf(`result/${name}`), name).toBe(modeOf('_files.csv') & mode);
  }
});

test('each file keeps its mode, a new one takes the strictest, and the draft is private', async () => {
  await run('clean.csv');
  chmodSync(`${root}out/result.csv`, 0o640);
  chmodSync(`${root}out/_report.html`, 0o666);
  const modeOf = (name) => (statSync(`${root}out/${name}`).mode & 0o777).toString(8);
  const draftModes = new Set();
  const beforeChange = () => {
    for (const name of readdirSync(`${root}out`)) if (name.includes('draft')) draftModes.add(modeOf(name));
  };
  await run('new.csv', { overwrite: true, beforeChange });
  expect(['result.csv', '_report.html', '_rejects.csv'].map(modeOf)).toEqual(['640', '666', '640']);
  expect([...draftModes]).toEqual(['700']);
});

test.each([
  [
    'files named like results, which no run wrote, stay',
    ['result.tsv', 'result.parquet'],
    ['result.tsv', 'result.parquet'],
  ],
  ['a mirror goes', ['_files.csv', 'result/a/b.csv'], []],
  [
    "the user's own files stay",
    ['result/notes.txt', 'result.tsv/a', '.result.csv.swp'],
    ['.result.csv.swp', 'result', 'result.tsv'],
  ],
])('with --overwrite, %s', async (_, earlier, kept) => {
  const { names } = await cleanOutcome('clean.csv');
  const output = scratchFolder(Object.fromEntries(earlier.map((name) => [name, 'earlier'])));
  expect(await run('clean.csv', { overwrite: true, output })).toBeUndefined();
  expect(readdirSync(output).sort()).toEqual([...names, ...kept].sort());
});

test("an earlier run's result of another format goes, even if a run was killed in between", async () => {
  const names = (await cleanOutcome('clean.csv')).names;
  await run('old.csv', { outputFormat: 'tsv' });
  let moments = 0;
  const beforeChange = () => cpSync(`${root}out`, `${root}killed-${moments++}`, { recursive: true });
  await run('old.csv', { outputFormat: 'jsonl', overwrite: true, beforeChange });
  for (const output of ['out', ...Array.from({ length: moments }, (_, moment) => `killed-${moment}`)]) {
    rmSync(`${root}${output}/._claim.json.lock`, { force: true });
    expect(await run('clean.csv', { overwrite: true, output })).toBeUndefined();
    expect(readdirSync(root + output)).toEqual(names);
  }
});

test('after a failed overwrite, the message says whose result the folder holds', async () => {
  await run('old.csv');
  const { startedAt } = JSON.parse(contentsOf(`${root}out/`)['_summary.json']);
  expect((await run('none.csv', { overwrite: true })).message).toContain(
    `are those of an earlier run, started at ${startedAt}`,
  );
  expect((await run('none.csv', { output: 'fresh' })).message).not.toContain('earlier run');
});

test('a folder in the way of the report undoes the swap', async () => {
  await run('old.csv');
  rmSync(`${root}out/_report.html`);
  mkdirSync(`${root}out/_report.html`);
  const before = contentsOf(`${root}out/`);
  expect((await run('new.csv', { overwrite: true })).message).toContain('_report.html: a folder has that name');
  expect(contentsOf(`${root}out/`)).toEqual(before);
});
